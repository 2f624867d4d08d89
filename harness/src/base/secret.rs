//! Which settings may hold a secret, and what is shown in their place.

use std::sync::LazyLock;

use regex::Regex;

pub const HIDDEN: &str = "[hidden]";

/// Whether a setting of this name, in any library's spelling, may hold a secret.
pub fn is_secret(name: &str) -> bool {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let endings =
            r"password|passwd|passphrase|secret|token|credentials?|jaas.?config|key.?pem|user.?info|oauthbearer.config";
        Regex::new(&format!(r"(?i)({endings}|(keystore|ssl|private|secret|api|access|cert|master).?key)$"))
            .expect("a valid pattern")
    });
    SECRET.is_match(name.trim())
}

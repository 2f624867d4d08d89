//! Versions as people name them: prefixes, globs, ranges, and vendors' names for Kafka releases.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::base::{Problem, Version};
use crate::cluster::releases::{self, line};
use crate::cluster::{ClusterSpec, Metadata};

/// Bounds that must all hold, such as `>=0.10, <1.0`, `3.*` or `2.8`. A prefix in a bound covers all its patches.
#[derive(Clone, Debug)]
pub struct Range(Vec<(&'static [Ordering], Vec<u32>)>);

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        use Ordering::{Equal, Greater, Less};
        static BOUND: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(<=|>=|!=|==|<|>|=|)\s*[vV]?(?:(\d+(?:\.\d+)*)(?:\.[*xX])*|\*)(?:\s*,\s*|\s+|$)")
                .expect("a valid pattern")
        });
        let (mut bounds, mut rest) = (Vec::new(), text.trim());
        while bounds.is_empty() || !rest.is_empty() {
            let bound = BOUND.captures(rest)?;
            let allowed: &[Ordering] = match &bound[1] {
                "<" => &[Less],
                "<=" => &[Less, Equal],
                ">" => &[Greater],
                ">=" => &[Greater, Equal],
                "!=" => &[Less, Greater],
                _ => &[Equal],
            };
            let prefix = bound.get(2).map(|found| found.as_str().parse::<Version>()).transpose().ok()?;
            bounds.push((allowed, prefix.map(|prefix| prefix.parts().to_vec()).unwrap_or_default()));
            rest = &rest[bound[0].len()..];
        }
        Some(Self(bounds))
    }

    pub fn contains(&self, version: &[u32]) -> bool {
        self.0.iter().all(|(allowed, prefix)| {
            let head = version.iter().chain(std::iter::repeat(&0)).take(prefix.len());
            allowed.contains(&head.cmp(prefix))
        })
    }
}

/// The Kafka releases that an entry under `brokers` means, oldest first.
pub fn resolve(text: &str) -> Result<Vec<Version>, Problem> {
    let word = text.trim().to_ascii_lowercase();
    let known = releases::all();
    let apache = apache_name(&word)?;
    if apache == "latest" {
        return Ok(known.last().cloned().into_iter().collect());
    }
    let nothing = |hint: String| Problem::new(format!("no known Kafka release matches `{text}`"), hint);
    let span = match (known.first(), known.last()) {
        (Some(oldest), Some(newest)) => format!("`kmatrix list brokers` shows them, {oldest} to {newest}"),
        _ => String::new(),
    };
    let Ok(version) = apache.parse::<Version>() else {
        let range = Range::parse(&apache).ok_or_else(|| {
            let hint =
                "write a release (2.8.2), a prefix (2.8), \"3.*\", a range (\">=0.10, <1.0\"), cp-7.4 or msk-2.8.1";
            Problem::new(format!("`{text}` is not a Kafka version"), hint)
        })?;
        let matching = known.into_iter().filter(|release| range.contains(release.parts()));
        let by_line: BTreeMap<_, _> = matching.map(|release| (line(&release), release)).collect();
        return if by_line.is_empty() { Err(nothing(span)) } else { Ok(by_line.into_values().collect()) };
    };
    if releases::is_of_scala(&version) {
        let hint = "in a name such as kafka_2.12-2.8.2, Kafka's version is the second number";
        return Err(Problem::new(format!("`{text}` is a version of Scala, not of Kafka"), hint));
    }
    if releases::is_exact(&version) && version.at_least(&[0, 10]) {
        return Ok(vec![version]);
    }
    releases::newest(&version).map(|release| vec![release]).ok_or_else(|| match version.parts() {
        [0, 1] => nothing("if you mean 0.10, something has dropped its zero; quote it".to_owned()),
        [major @ 5..=8, minor, ..] => nothing(format!("if you mean Confluent Platform, write cp-{major}.{minor}")),
        [(3..), _] => nothing(format!("{span}; name a newer one in full, as {version}.0")),
        _ => nothing(span),
    })
}

/// The one release that `text` means.
pub fn one(text: &str) -> Result<Version, Problem> {
    <[Version; 1]>::try_from(resolve(text)?).map(|[release]| release).map_err(|several| {
        Problem::new(format!("`{text}` means {} releases", several.len()), "name one, by its version or a prefix")
    })
}

/// One plaintext node of the one release that `text` means.
pub fn cluster(text: &str) -> Result<ClusterSpec, Problem> {
    let usual = ClusterSpec::of(one(text)?);
    Ok(ClusterSpec { metadata: vendors_metadata(text, &usual.version).unwrap_or(usual.metadata), ..usual })
}

/// The vendor's name, where `text` is one.
pub fn vendor(text: &str) -> Option<String> {
    Some(text.trim().to_ascii_lowercase()).filter(|word| word.starts_with("cp-") || word.starts_with("msk-"))
}

/// The metadata mode that a vendor's name stands for. Amazon MSK runs ZooKeeper wherever Kafka has it, unless the name
/// ends in `.kraft`.
pub fn vendors_metadata(text: &str, version: &Version) -> Option<Metadata> {
    let name = vendor(text).filter(|name| name.starts_with("msk-"))?;
    let has_zookeeper = releases::metadata_modes(version).contains(&Metadata::Zookeeper);
    Some(if has_zookeeper && !name.ends_with(".kraft") { Metadata::Zookeeper } else { Metadata::Kraft })
}

/// Takes a vendor's name, or the name of a download, to what Apache calls it.
fn apache_name(word: &str) -> Result<String, Problem> {
    static DOWNLOAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:kafka[_ -]?)?(?:2\.1[0-3]-)?v?(\d[\d.]*?)(?:\.tgz|\.jar)?$").expect("a valid pattern")
    });
    let numbers = |text: &str| text.split(['.', '-']).map_while(|part| part.parse().ok()).take(3).collect::<Vec<u32>>();
    if let Some(release) = word.strip_prefix("msk-") {
        // Amazon adds to Apache's number: 2.4.1.1, 2.8.2.tiered, 3.7.x.
        let version = Version::new(&numbers(release));
        if word.ends_with(".kraft") && !releases::metadata_modes(&version).contains(&Metadata::Kraft) {
            return Err(Problem::new(format!("`{word}` names KRaft, which that release lacks"), "leave `.kraft` out"));
        }
        return Ok(version.to_string());
    }
    let Some(platform) = word.strip_prefix("cp-") else {
        return Ok(DOWNLOAD.replace(word, "$1").into_owned());
    };
    // Confluent numbers its patches on its own, so only the line carries over.
    let line = match numbers(platform)[..] {
        [3, minor @ 0..=2, ..] => vec![0, 10, minor],
        [3, 3, ..] => vec![0, 11],
        [4, minor @ 0..=1, ..] => vec![1, minor],
        [5, minor @ 0..=5, ..] => vec![2, minor],
        [6, minor @ 0..=2, ..] => vec![2, minor + 6],
        [major @ (7..), minor, ..] => vec![major - 4, minor],
        _ => {
            let hint = "write its first two numbers, from cp-3.0 on, as in cp-7.4";
            return Err(Problem::new(format!("`{word}` is not a release of Confluent Platform"), hint));
        }
    };
    Ok(Version::new(&line).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(text: &str) -> String {
        resolve(text).map_or_else(|problem| problem.what, |all| all.iter().map(|one| format!("{one} ")).collect())
    }

    #[test]
    fn names_mean_releases() {
        for (text, releases) in [
            ("0.10", "0.10.2.2"),
            ("0.10.1", "0.10.1.1"),
            ("2.4.0", "2.4.0"),
            ("9.1.0", "9.1.0"),
            ("v2.8", "2.8.2"),
            ("1.*", "1.0.2 1.1.1"),
            ("1.x", "1.0.2 1.1.1"),
            (">=0.10, <1.0", "0.10.0.1 0.10.1.1 0.10.2.2 0.11.0.3"),
            (">2.5 <=2.7", "2.6.3 2.7.2"),
            (">=2.4, <=2.4.0", "2.4.0"),
            ("kafka_2.11-0.10.2.2", "0.10.2.2"),
            ("kafka_2.13-2.8.1.tgz", "2.8.1"),
            ("CP-7.4.3", "3.4.1"),
            ("cp-6.2", "2.8.2"),
            ("cp-3.2", "0.10.2.2"),
            ("msk-2.8.1", "2.8.1"),
            ("msk-2.4.1.1", "2.4.1"),
            ("msk-3.7.x", "3.7.2"),
            ("msk-3.7.x.kraft", "3.7.2"),
        ] {
            assert_eq!(meaning(text).trim(), releases, "{text}");
        }
        assert_eq!(resolve("*").unwrap(), releases::lines());
    }

    #[test]
    fn msk_runs_zookeeper_unless_its_name_says_kraft() {
        for text in ["msk-2.8.1", "msk-3.3.1", "MSK-3.6.0", "msk-3.9.x"] {
            assert_eq!(cluster(text).unwrap().metadata, Metadata::Zookeeper, "{text}");
        }
        for text in ["msk-3.7.x.kraft", "msk-4.0.x.kraft", "msk-4.0", "3.7", "cp-7.7"] {
            assert_eq!(cluster(text).unwrap().metadata, Metadata::Kraft, "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_release() {
        assert!(meaning("2.12").contains("Scala") && meaning("2.13.8").contains("Scala"));
        assert!(meaning("msk-2.8.1.kraft").contains("KRaft"));
        assert!(meaning("3.10").contains("`3.10`"));
        for text in ["0.1", "0.9.0.1", "2.8.2.1", ">99", "cp-5.9", "cp-", "msk-", "", "two", "2..8", "99999999999"] {
            assert!(resolve(text).is_err(), "{text}");
        }
    }
}

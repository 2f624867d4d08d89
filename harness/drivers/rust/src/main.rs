//! The driver as a program of its own. With the argument `librdkafka`, it reports that library instead of the crate.

#[cfg_attr(feature = "before-0-29", allow(dead_code, reason = "these releases take no token"))]
mod driver;
#[cfg(feature = "shared-librdkafka")]
mod shared;

use driver::Subject;

fn main() {
    #[cfg(feature = "shared-librdkafka")]
    if let Err(reason) = shared::check_loaded() {
        eprintln!("{reason}");
        std::process::exit(1);
    }
    match std::env::args().nth(1).as_deref() {
        Some("librdkafka") => driver::main(Subject::Librdkafka),
        // The crate does not know its own version, so the build takes it from the lock file.
        _ => driver::main(Subject::Crate(env!("KMATRIX_RDKAFKA_VERSION"))),
    }
}

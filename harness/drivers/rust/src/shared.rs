//! What lets one build of the driver load any release of librdkafka.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The loader falls back to the system's copy without a word, and that may well have the same version.
pub fn check_loaded() -> Result<(), String> {
    let wanted = std::env::var_os("KMATRIX_LIBRDKAFKA").ok_or("KMATRIX_LIBRDKAFKA does not name the library")?;
    // SAFETY: `Dl_info` is plain data, and on success its file name is a C string that the loader keeps.
    let loaded = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(libc::dlsym(libc::RTLD_NEXT, c"rd_kafka_version".as_ptr()), &mut info) == 0 {
            return Err("cannot tell which librdkafka was loaded".into());
        }
        Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()))
    };
    match (loaded.canonicalize(), Path::new(&wanted).canonicalize()) {
        (Ok(loaded), Ok(wanted)) if loaded == wanted => Ok(()),
        _ => Err(format!("the system loaded {} instead of {}", loaded.display(), Path::new(&wanted).display())),
    }
}

/// Defines functions that older releases lack, which would keep the driver from starting.
/// Each calls the library's own where there is one.
macro_rules! optional {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $fallback:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            type Real = unsafe extern "C" fn($($type),*) -> $result;
            // SAFETY: the name ends in NUL, and the signature is the one in rdkafka.h.
            unsafe {
                let real = libc::dlsym(libc::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
                match std::mem::transmute::<Pointer, Option<Real>>(real) {
                    Some(real) => real($($argument),*),
                    None => $fallback,
                }
            }
        }
    )*};
}

type Pointer = *mut c_void;

/// For a function that is reached only through an option which such a release has already refused.
fn missing<T>() -> T {
    panic!("this librdkafka is too old for what was asked of it")
}

optional! {
    // From 1.1
    fn rd_kafka_conf_set_oauthbearer_token_refresh_cb(config: Pointer, callback: Pointer) -> () = ();
    fn rd_kafka_oauthbearer_set_token_failure(client: Pointer, reason: Pointer) -> c_int = missing();
    fn rd_kafka_oauthbearer_set_token(
        client: Pointer, token: Pointer, expiry: i64, principal: Pointer, extensions: Pointer, count: usize,
        error: Pointer, size: usize
    ) -> c_int = missing();
    // From 1.4
    fn rd_kafka_init_transactions(client: Pointer, timeout: c_int) -> Pointer = missing();
    fn rd_kafka_begin_transaction(client: Pointer) -> Pointer = missing();
    fn rd_kafka_commit_transaction(client: Pointer, timeout: c_int) -> Pointer = missing();
    fn rd_kafka_abort_transaction(client: Pointer, timeout: c_int) -> Pointer = missing();
    fn rd_kafka_send_offsets_to_transaction(
        client: Pointer, offsets: Pointer, group: Pointer, timeout: c_int
    ) -> Pointer = missing();
    fn rd_kafka_consumer_group_metadata(client: Pointer) -> Pointer = missing();
    fn rd_kafka_consumer_group_metadata_destroy(group: Pointer) -> () = missing();
    fn rd_kafka_error_code(error: Pointer) -> c_int = missing();
    fn rd_kafka_error_name(error: Pointer) -> Pointer = missing();
    fn rd_kafka_error_string(error: Pointer) -> Pointer = missing();
    fn rd_kafka_error_destroy(error: Pointer) -> () = missing();
    // From 1.6
    fn rd_kafka_rebalance_protocol(client: Pointer) -> *const c_char = c"EAGER".as_ptr();
    fn rd_kafka_incremental_assign(client: Pointer, partitions: Pointer) -> Pointer = missing();
    fn rd_kafka_incremental_unassign(client: Pointer, partitions: Pointer) -> Pointer = missing();
}

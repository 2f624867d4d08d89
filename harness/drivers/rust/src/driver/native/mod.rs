//! The calls of librdkafka that the crate does not bind, used where librdkafka itself is under test.

mod acls;
mod admin;
mod batch;
mod call;
mod functions;
mod groups;

use std::ffi::{CStr, CString, c_char};

pub use admin::administer;
pub use batch::consume_batch;
use functions::Pointer;
pub use functions::has;

use super::protocol::Failure;

/// An object of librdkafka, with the function that frees it.
struct Owned(Pointer, unsafe fn(Pointer));

impl Drop for Owned {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: an `Owned` is made only from a new object and its own destructor.
            unsafe { self.1(self.0) }
        }
    }
}

fn c_text(text: &str) -> Result<CString, Failure> {
    CString::new(text).map_err(|_| Failure::unsupported("librdkafka takes no NUL in a name or value"))
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// # Safety
/// `start` is null or points to `count` items that outlive `'a`.
unsafe fn slice<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, count) })
}

/// The array that an accessor of librdkafka finds in `owner`.
///
/// # Safety
/// `owner` is of the accessor's type, and outlives the use of the items.
unsafe fn items(accessor: unsafe fn(Pointer, *mut usize) -> *const Pointer, owner: Pointer) -> Vec<Pointer> {
    let mut count = 0;
    unsafe {
        let start = accessor(owner, &mut count);
        slice(start, count).unwrap_or_default().to_vec()
    }
}

//! The names of APIs and error codes.

/// Such as `FindCoordinator`, or `API 99` for one that is not known.
pub fn api_name(_key: i16) -> String {
    todo!()
}

pub fn api_key(_name: &str) -> Option<i16> {
    todo!()
}

/// Such as `MESSAGE_TOO_LARGE`.
pub fn error_name(_code: i16) -> String {
    todo!()
}

pub fn error_code(_name: &str) -> Option<i16> {
    todo!()
}

//! A project's file as text.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use super::{wrong, wrong_at};
use crate::base::InputError;

const LARGEST_FILE: u64 = 64 << 20;

/// The file's text with plain newlines, or `None` where there is no such file.
pub fn read(file: &Path) -> Result<Option<String>, InputError> {
    let mut bytes = Vec::new();
    match File::open(file).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)) {
        Ok(size) if size as u64 <= LARGEST_FILE => {}
        Ok(_) => return Err(wrong(file, format!("it is larger than {} MiB", LARGEST_FILE >> 20))),
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(wrong(file, error)),
    }
    // A byte order mark overrides the encoding.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') {
        return Err(wrong(file, "it is not text in UTF-8: save it as that"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        Some(index) => Err(wrong_at(file, index + 1, "a merge conflict is not resolved")),
        None => Ok(Some(text)),
    }
}

/// Whatever text a file has, for one that `read` or its parser refuses.
pub fn lossy(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(LARGEST_FILE).read_to_end(&mut bytes).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.replace('\0', ""))
}

/// A TOML file that only adds to what another says, and so may be absent or broken.
pub fn toml(file: &Path) -> Option<toml::Table> {
    read(file).ok()??.parse().ok()
}

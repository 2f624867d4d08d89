//! Drivers' sources, as they are embedded in the binary.

use include_dir::Dir;

/// Every file's contents, subfolders included, for a fingerprint.
pub fn contents(dir: &'static Dir<'static>) -> Vec<&'static [u8]> {
    dir.files().map(|file| file.contents()).chain(dir.dirs().flat_map(contents)).collect()
}

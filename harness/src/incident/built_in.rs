//! The incidents that are embedded in the binary: the files in `scenarios/incidents/`.

use include_dir::{Dir, include_dir};

static FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scenarios/incidents");

/// Each one's name and text.
pub fn all() -> Vec<(&'static str, &'static str)> {
    let named = FOLDER.files().filter_map(|file| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?)));
    let mut all: Vec<_> = named.collect();
    all.sort();
    all
}

pub fn find(name: &str) -> Option<&'static str> {
    all().into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, text)| text)
}

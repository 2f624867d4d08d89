//! The Kafka releases that kmatrix knows of.

use super::Metadata;
use crate::base::Version;
use crate::model::kafka::trace::ApiVersions;

/// Each release line's releases, and the words that follow them.
fn rows() -> impl Iterator<Item = (Vec<Version>, impl Iterator<Item = &'static str>)> {
    include_str!("releases.txt").lines().filter(|row| !row.starts_with('#')).map(|row| {
        let mut words = row.split(' ').peekable();
        let releases = std::iter::from_fn(|| words.next_if(|word| !word.contains(':')));
        (releases.map(|release| release.parse().expect("a test reads the list")).collect(), words)
    })
}

fn table() -> impl Iterator<Item = Vec<Version>> {
    rows().map(|(releases, _)| releases)
}

/// The newest known release of each line, oldest line first.
pub fn lines() -> Vec<Version> {
    table().filter_map(|mut line| line.pop()).collect()
}

/// Every known release, oldest first.
pub fn all() -> Vec<Version> {
    table().flatten().collect()
}

/// The newest known release that begins with `prefix`.
pub fn newest(prefix: &Version) -> Option<Version> {
    table().flatten().filter(|release| release.starts_with(prefix)).last()
}

/// The newest known release of each line, oldest line first, with the API versions that it advertises.
pub fn advertised() -> Vec<(Version, ApiVersions)> {
    let range = |word: &str| {
        let (key, (low, high)) = word.split_once(':').and_then(|(key, range)| Some((key, range.split_once('-')?)))?;
        Some((key.parse().ok()?, (low.parse().ok()?, high.parse().ok()?)))
    };
    let rows = rows().map(|(mut releases, words)| releases.pop().zip(words.map(range).collect()));
    rows.map(|row| row.expect("a test reads the list")).collect()
}

/// `0.10.2` or `2.8`.
pub fn line(release: &Version) -> Version {
    let parts = release.parts();
    Version::new(&parts[..parts.len().min(line_length(release))])
}

/// Whether it names one release, such as `0.10.2.2` or `2.8.2`, known or not.
pub fn is_exact(version: &Version) -> bool {
    version.parts().len() == line_length(version) + 1
}

fn line_length(version: &Version) -> usize {
    if version.at_least(&[1]) { 2 } else { 3 }
}

/// Kafka's jars carry Scala's version too, and Kafka skipped these numbers.
pub fn is_of_scala(version: &Version) -> bool {
    matches!(version.parts(), [2, 10..=13, ..])
}

/// The metadata modes that a release can run in; the first is its default.
pub fn metadata_modes(version: &Version) -> &'static [Metadata] {
    if version.at_least(&[4]) {
        &[Metadata::Kraft]
    } else if version.at_least(&[3, 3]) {
        &[Metadata::Kraft, Metadata::Zookeeper]
    } else {
        &[Metadata::Zookeeper]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_in_order_with_one_release_line_on_each_line() {
        assert!(all().is_sorted_by(|older, newer| older < newer));
        assert!(all().iter().all(is_exact));
        assert!(table().all(|row| row.iter().all(|release| line(release) == line(&row[0]))));
        assert!(lines().is_sorted_by(|older, newer| line(older) < line(newer)));
    }

    #[test]
    fn every_line_has_its_api_versions() {
        for (release, apis) in advertised() {
            assert!(!apis.is_empty(), "add what `scripts/record_api_versions.py {release}` prints");
        }
    }
}

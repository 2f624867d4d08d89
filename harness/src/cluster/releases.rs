//! The Kafka releases that kmatrix knows of.

use super::Metadata;
use crate::version::Version;

fn table() -> impl Iterator<Item = Vec<Version>> {
    let lines = include_str!("releases.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split(' ').map(|release| release.parse().expect("a test reads the list")).collect())
}

/// The newest known release of each line, oldest line first.
pub fn lines() -> Vec<Version> {
    table().filter_map(|mut line| line.pop()).collect()
}

/// Every known release, oldest first.
pub fn all() -> Vec<Version> {
    table().flatten().collect()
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
        let line_of = |release: &Version| release.parts().split_last().unwrap().1.to_vec();
        assert!(table().all(|line| line.iter().all(|release| line_of(release) == line_of(&line[0]))));
        assert!(lines().is_sorted_by(|older, newer| line_of(older) < line_of(newer)));
    }
}

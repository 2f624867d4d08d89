//! A binary search over releases, some of which cannot be tried.

use std::collections::BTreeSet;

/// Places in a list whose first entry is as before and whose last has changed.
pub struct Search {
    pub before: usize,
    pub changed: usize,
    skipped: BTreeSet<usize>,
}

impl Search {
    pub fn over(length: usize) -> Self {
        Self { before: 0, changed: length - 1, skipped: BTreeSet::new() }
    }

    /// The middle one of those that are still open.
    pub fn next(&self) -> Option<usize> {
        let open: Vec<_> = self.between().filter(|place| !self.skipped.contains(place)).collect();
        open.get(open.len() / 2).copied()
    }

    /// `None` where the release could not be tried.
    pub fn learn(&mut self, place: usize, has_changed: Option<bool>) {
        match has_changed {
            Some(true) => self.changed = place,
            Some(false) => self.before = place,
            None => drop(self.skipped.insert(place)),
        }
    }

    pub fn between(&self) -> std::ops::Range<usize> {
        self.before + 1..self.changed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(length: usize, first_changed: usize, missing: &[usize]) -> (Search, u32) {
        let (mut search, mut runs) = (Search::over(length), 0);
        while let Some(place) = search.next() {
            search.learn(place, (!missing.contains(&place)).then_some(place >= first_changed));
            runs += 1;
        }
        (search, runs)
    }

    #[test]
    fn finds_every_boundary_in_a_logarithmic_number_of_runs() {
        for first_changed in 1..129 {
            let (found, runs) = search(129, first_changed, &[]);
            assert_eq!((found.before, found.changed), (first_changed - 1, first_changed));
            assert!(runs <= 7);
        }
    }

    #[test]
    fn steps_round_releases_that_cannot_be_had() {
        let (found, _) = search(21, 15, &[9, 10, 11]);
        assert_eq!((found.before, found.changed), (14, 15));
        let (found, _) = search(21, 10, &[9, 10, 11]);
        assert_eq!(found.between(), 9..12);
    }
}

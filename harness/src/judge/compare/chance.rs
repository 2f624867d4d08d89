//! Whether two counts differ beyond chance, and how many runs it takes to tell.

use crate::model::report::comparison::{Count, Difference, DifferenceStanding, Subject};

/// The share of gates that may block for nothing.
const FALSE_ALARMS: f64 = 0.01;
/// A gate looks at the counts after its first repeats, after twice as many and after four times as many. It goes on
/// to each look only if chance alone is less likely than this to give the counts so far.
const LOOKS: [(u32, f64); 3] = [(1, 1.0), (2, 0.25), (4, 0.05)];

/// What a difference has to show.
#[derive(Clone, Copy, Debug)]
pub struct Threshold {
    /// The greatest probability of the counts, under chance alone, that blocks.
    level: f64,
    /// The fewest runs of each side that can reach `level`. Absent where nothing can be run again.
    runs: Option<u32>,
}

impl Threshold {
    /// `comparisons` is the number of variants of all cells: each is one more chance of a false alarm.
    pub fn new(comparisons: usize, can_repeat: bool) -> Self {
        let level = FALSE_ALARMS / comparisons.max(1) as f64;
        let enough = |&runs: &u32| by_chance(Count { seen: runs, runs }, Count { seen: 0, runs }) <= level;
        Self { level, runs: (1..).find(enough).filter(|_| can_repeat) }
    }

    pub fn can_repeat(self) -> bool {
        self.runs.is_some()
    }

    /// The standing of a difference after `made` runs of each side, and how many runs each should have had.
    pub fn weigh(self, difference: &Difference, made: u32) -> (DifferenceStanding, u32) {
        let Difference { old, new, subject, damage, .. } = *difference;
        if !difference.is_for_the_worse() {
            let better = is_clean(old, new) || by_chance(old, new) <= self.level;
            let wanted = if self.runs.is_some() && subject != Subject::Setting { 2 } else { 0 };
            return (if better { DifferenceStanding::Better } else { DifferenceStanding::Flaky }, wanted);
        }
        let chance = by_chance(new, old);
        if subject == Subject::Setting || chance <= self.level {
            return (DifferenceStanding::Worse, 0);
        }
        let fact = damage && old.seen == 0;
        let Some(runs) = self.runs else {
            return (if fact || is_clean(new, old) { DifferenceStanding::Worse } else { DifferenceStanding::Flaky }, 0);
        };
        // Damage blocks at once, but the old side is given every run to show it too.
        let next = LOOKS.iter().find(|(times, _)| times * runs > made).filter(|(_, most)| fact || chance <= *most);
        match (next.map(|(times, _)| times * runs), fact) {
            (wanted, true) => (DifferenceStanding::Worse, wanted.unwrap_or(0)),
            (Some(wanted), false) => (DifferenceStanding::Unsettled, wanted),
            (None, false) => (DifferenceStanding::Flaky, 0),
        }
    }
}

/// One side shows it in every run, and the other in none.
pub fn is_clean(always: Count, never: Count) -> bool {
    always.seen == always.runs && never.seen == 0
}

/// Fisher's exact test: the probability that `more` gets at least its share of all sightings, were the sides alike.
fn by_chance(more: Count, fewer: Count) -> f64 {
    let ln_choose = |n: u32, k: u32| (1..=k).map(|i| (f64::from(n - k + i) / f64::from(i)).ln()).sum::<f64>();
    let seen = more.seen + fewer.seen;
    let ways = |share| ln_choose(more.runs, share) + ln_choose(fewer.runs, seen - share);
    (more.seen..=seen.min(more.runs)).map(|share| (ways(share) - ln_choose(more.runs + fewer.runs, seen)).exp()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probabilities_are_those_of_drawing_without_replacement() {
        let chance = |a, of_a, b, of_b| by_chance(Count { seen: a, runs: of_a }, Count { seen: b, runs: of_b });
        for (found, right) in
            [(chance(4, 4, 0, 4), 1. / 70.), (chance(3, 4, 1, 4), 17. / 70.), (chance(0, 3, 2, 3), 1.)]
        {
            assert!((found - right).abs() < 1e-12, "{found} is not {right}");
        }
    }

    #[test]
    fn more_cells_need_more_runs() {
        assert_eq!([1, 11, 100, 20_000].map(|cells| Threshold::new(cells, true).runs), [5, 7, 8, 12].map(Some));
    }
}

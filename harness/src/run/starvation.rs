//! How starved of processor time an attempt was, and what that means for its verdict.

use std::fmt;
use std::time::Duration;

/// From this slowdown on, deadlines that suit an idle machine may be too short.
const BUSY: f64 = 2.0;
/// How much longer deadlines are on a busy machine.
pub const BUSY_FACTOR: u32 = 3;

/// How much of this time does not count towards a deadline.
pub fn time_lost(time: Duration, slowdown: f64) -> Duration {
    if slowdown < BUSY { Duration::ZERO } else { time - time.div_f64(slowdown.min(BUSY_FACTOR.into())) }
}

/// How many times longer than on an idle machine processor work took during an attempt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Starvation {
    /// The median, which is what stretches a step towards its deadline.
    pub typical: f64,
    /// Of the worst two seconds, which is what trips a short timeout inside a library.
    pub peak: f64,
}

impl Starvation {
    /// From one slowdown a second.
    pub fn of(mut slowdowns: Vec<f64>) -> Self {
        let pairs = slowdowns.windows(2).map(|pair| f64::midpoint(pair[0], pair[1]));
        let peak = pairs.reduce(f64::max).or(slowdowns.first().copied()).unwrap_or(1.0);
        slowdowns.sort_by(f64::total_cmp);
        Self { typical: slowdowns.get(slowdowns.len() / 2).copied().unwrap_or(1.0), peak }
    }

    /// Deadlines that suit an idle machine may have been too short.
    pub fn shortens_deadlines(self) -> bool {
        self.typical >= BUSY
    }

    /// One failure is not enough to blame the client.
    pub fn casts_doubt(self) -> bool {
        self.shortens_deadlines() || self.trips_timeouts()
    }

    /// A library's own timeouts may have run out, which no deadline of a step makes up for.
    pub fn trips_timeouts(self) -> bool {
        self.peak.max(self.typical) >= 8.0
    }

    /// No number of failures is enough: longer deadlines do not lengthen a library's own timeouts.
    pub fn is_severe(self) -> bool {
        self.typical >= 8.0 || self.peak >= 16.0
    }
}

impl fmt::Display for Starvation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (typical, peak) = (self.typical, self.peak.max(self.typical));
        write!(f, "The machine was starved: work took {typical:.1} times as long as it should, and {peak:.1} at worst.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_calm(burst: &[f64]) -> Starvation {
        Starvation::of([burst, &[1.0; 20]].concat())
    }

    #[test]
    fn a_burst_counts_however_calm_the_rest_of_the_attempt_was() {
        assert!(!after_calm(&[5.0, 6.0, 4.0]).casts_doubt());
        let burst = after_calm(&[21.0, 22.0]);
        assert!(burst.casts_doubt() && burst.is_severe() && !burst.shortens_deadlines());
    }

    #[test]
    fn a_busy_machine_is_not_a_starved_one() {
        let busy = Starvation::of(vec![4.0, 9.0, 5.0, 4.0]);
        assert!(busy.shortens_deadlines() && !busy.is_severe());
        assert!(Starvation::of(vec![21.0]).is_severe());
    }

    #[test]
    fn a_deadline_grows_with_the_slowdown_up_to_threefold() {
        let lost = |slowdown| time_lost(Duration::from_secs(6), slowdown).as_secs();
        assert_eq!([1.0, 1.9, 2.0, 3.0, 50.0].map(lost), [0, 0, 3, 4, 4]);
    }
}

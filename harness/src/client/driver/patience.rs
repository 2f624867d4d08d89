//! Waiting that does not blame a driver for a starved or suspended machine.

use std::time::Duration;

use crate::machine::load;

const TICK: Duration = Duration::from_millis(250);
const MOST_STRETCH: f64 = 20.0;

/// Ends after `time` on an idle machine, and later by as much as processor work is slower.
pub async fn wait(time: Duration) {
    let mut left = time;
    // A tick counts once however late it comes, so time in which this process did not run is not counted.
    while !left.is_zero() {
        tokio::time::sleep(TICK.min(time)).await;
        left = left.saturating_sub(worth(TICK.min(time), load::slowdown()));
    }
}

fn worth(tick: Duration, slowdown: f64) -> Duration {
    tick.div_f64(slowdown.clamp(1.0, MOST_STRETCH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_counts_for_less_under_load_but_always_counts() {
        let second = Duration::from_secs(1);
        assert_eq!(worth(second, 1.0), second);
        assert_eq!(worth(second, 4.0), second / 4);
        assert_eq!(worth(second, 900.0), second / 20);
    }
}

//! Waiting that does not blame a driver for a starved or suspended machine.

use std::time::Duration;

const TICK: Duration = Duration::from_millis(250);
const MOST_STRETCH: f64 = 8.0;

/// Ends after `time` on an idle machine, and later by as much as there are more busy threads than processors.
pub async fn wait(time: Duration) {
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let mut left = time;
    // A tick counts once however late it comes, so time in which this process did not run is not counted.
    while !left.is_zero() {
        tokio::time::sleep(TICK.min(time)).await;
        left = left.saturating_sub(worth(TICK.min(time), load(), processors));
    }
}

fn worth(tick: Duration, load: f64, processors: usize) -> Duration {
    tick.div_f64((load / processors as f64).clamp(1.0, MOST_STRETCH))
}

fn load() -> f64 {
    let mut load = 0.0;
    // SAFETY: it writes at most the one value that it is asked for.
    unsafe { libc::getloadavg(&raw mut load, 1) };
    load
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_counts_for_less_under_load_but_always_counts() {
        let second = Duration::from_secs(1);
        assert_eq!(worth(second, 0.3, 2), second);
        assert_eq!(worth(second, 8.0, 2), second / 4);
        assert_eq!(worth(second, 900.0, 2), second / 8);
    }
}

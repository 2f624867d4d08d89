//! Measures, once a second, whether this machine has processor time to give.

use std::collections::VecDeque;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::base::locked;

/// Longer than a scheduler's time slice, which a thread that has slept is given at once.
const PROBE: Duration = Duration::from_millis(20);
const EVERY: Duration = Duration::from_secs(1);
/// A system that saves power may wake a thread this late. Any later, the process was stopped or swapped out.
const TIMER_SLACK: Duration = Duration::from_millis(200);
/// Two hours' worth.
const MOST_SAMPLES: usize = 7200;

/// When each measurement ended, and its slowdown. The first use starts the thread that takes them.
static SAMPLES: LazyLock<Mutex<VecDeque<(Instant, f64)>>> = LazyLock::new(|| {
    std::thread::spawn(sample_for_ever);
    Mutex::default()
});

/// How many times longer than on an idle machine processor work takes now. A single bad sample does not count.
pub fn slowdown() -> f64 {
    locked(&SAMPLES).iter().rev().take(2).map(|(_, slowdown)| *slowdown).reduce(f64::min).unwrap_or(1.0)
}

/// The slowdown in each second from `since` on, ending with one that is measured now.
pub async fn slowdowns_since(since: Instant) -> Vec<f64> {
    let now = tokio::task::spawn_blocking(|| probe(Instant::now())).await.unwrap_or(1.0);
    let samples = locked(&SAMPLES);
    samples.iter().filter(|(at, _)| *at >= since).map(|(_, slowdown)| *slowdown).chain([now]).collect()
}

fn sample_for_ever() {
    loop {
        let due = Instant::now() + EVERY + TIMER_SLACK;
        std::thread::sleep(EVERY);
        let slowdown = probe(due.min(Instant::now()));
        let mut samples = locked(&SAMPLES);
        if samples.len() == MOST_SAMPLES {
            samples.pop_front();
        }
        samples.push_back((Instant::now(), slowdown));
    }
}

/// Does a fixed piece of pure processor work that should have begun at `due`, and returns its slowdown.
fn probe(due: Instant) -> f64 {
    let began = thread_time();
    while thread_time().zip(began).is_some_and(|(now, began)| now - began < PROBE) {}
    due.elapsed().div_duration_f64(PROBE).max(1.0)
}

fn thread_time() -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec, which is all that the call writes.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

//! Measures whether this machine has processor time to give.

use std::time::{Duration, Instant};

/// From here on, work takes at least twice as long as on an idle machine.
pub const STARVED: f64 = 2.0;

/// Longer than a scheduler's time slice, which a thread that has slept is given at once.
const PROBE: Duration = Duration::from_millis(20);

/// How many times longer a piece of pure processor work takes just now than it would on an idle machine.
pub async fn slowdown() -> f64 {
    let probe = || {
        let (wall, cpu) = (Instant::now(), thread_time()?);
        while thread_time()? - cpu < PROBE {}
        Some(wall.elapsed().div_duration_f64(PROBE))
    };
    tokio::task::spawn_blocking(probe).await.ok().flatten().unwrap_or(1.0)
}

fn thread_time() -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec, which is all that the call writes.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

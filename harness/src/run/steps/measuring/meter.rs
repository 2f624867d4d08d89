//! Reads the wire and the driver's process around each round, and turns the differences into samples.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::loads::Work;
use crate::base::group;
use crate::client::driver::process::{CallError, Driver};
use crate::judge::verdict::{Cause, Stop};
use crate::machine::usage::Holdings;
use crate::model::client::protocol::{Reply, Request};
use crate::model::kafka::Feature;
use crate::model::report::cost::{Measurements, Series, median, quantile};
use crate::model::report::measure::{Measure, rounded};
use crate::model::scenario::{Load, LoadClass};
use crate::run::steps::clients::retirement;
use crate::run::steps::{Ctx, Done};

const PINGS: u32 = 50;
/// A runtime with a heap of its own takes this much more from the system in a round without any leak.
const BESIDE_THE_HEAP: f64 = 4e6;

pub struct Meter<'a> {
    ctx: Ctx<'a>,
    driver: Arc<Driver>,
    load: Load,
    /// The processor time that the driver takes for a message.
    overhead: Duration,
    driver_percents: Vec<f64>,
    /// Before the first round, and after each.
    held: Vec<Held>,
    samples: IndexMap<Measure, Vec<f64>>,
    /// For each round of single operations, the milliseconds of each.
    latencies: Vec<Vec<f64>>,
    /// For each round, the requests a second of each API.
    by_api: Vec<BTreeMap<String, f64>>,
}

pub struct MeterReading {
    at: Instant,
    cpu: Option<Duration>,
    requests: BTreeMap<String, u64>,
    connections: u32,
}

impl MeterReading {
    /// Processor time, or wall time where that is not known.
    pub fn effort_since(&self, before: &Self) -> Duration {
        self.cpu_since(before).unwrap_or(self.at - before.at)
    }

    fn cpu_since(&self, before: &Self) -> Option<Duration> {
        Some(self.cpu?.saturating_sub(before.cpu?))
    }
}

/// What the process holds once its garbage is collected.
#[derive(Default)]
struct Held {
    process: Option<Holdings>,
    /// Absent where the driver cannot collect garbage.
    runtime: Option<Reply>,
}

impl<'a> Meter<'a> {
    pub fn new(ctx: Ctx<'a>, driver: Arc<Driver>, load: Load) -> Self {
        let (overhead, driver_percents, held, samples, latencies, by_api) = Default::default();
        Self { ctx, driver, load, overhead, driver_percents, held, samples, latencies, by_api }
    }

    pub fn read(&self) -> MeterReading {
        let by_api = group(self.ctx.watch.totals(), |used| used.api.clone()).into_iter();
        MeterReading {
            requests: by_api.map(|(api, uses)| (api, uses.iter().map(|used| used.count).sum())).collect(),
            connections: self.ctx.watch.connections(),
            cpu: self.driver.cpu_time(),
            at: Instant::now(),
        }
    }

    /// Comes between the warm-up and the first round.
    pub async fn begin(&mut self) -> Done {
        let mut costs = Vec::new();
        for _ in (0..PINGS).filter(|_| self.load.class() == LoadClass::Steady) {
            let before = self.read();
            self.call(Request::Ping).await?;
            costs.extend(self.read().cpu_since(&before).map(|cost| cost.as_secs_f64()));
        }
        self.overhead = Duration::from_secs_f64(median(&costs));
        self.note_holdings().await
    }

    async fn call(&self, request: Request) -> Result<Reply, Stop> {
        self.driver.call("", request).await.map_err(|error| match error {
            CallError::Retired(retired) => retirement(retired),
            CallError::Refused(error) => Cause::Harness(format!("The client's driver failed: {error}")).into(),
        })
    }

    async fn note_holdings(&mut self) -> Done {
        if matches!(self.load, Load::RecoverProducer | Load::RecoverMember | Load::Rebalance) {
            return Ok(());
        }
        self.ctx.recorder.await_harness();
        let collects = self.driver.hello().has(Feature::CollectGarbage);
        let runtime = if collects { Some(self.call(Request::CollectGarbage).await?) } else { None };
        let process = self.driver.family().as_ref().ok().and_then(|family| family.holdings().ok());
        self.held.push(Held { process, runtime });
        Ok(())
    }

    /// Takes the samples of a round that has just ended.
    pub async fn note(&mut self, before: &MeterReading, work: &Work) -> Done {
        let after = self.read();
        let (seconds, units) = ((after.at - before.at).as_secs_f64(), work.units as f64);
        let sent = |api: &String| (after.requests[api] - before.requests.get(api).unwrap_or(&0)) as f64;
        let requests: f64 = after.requests.keys().map(sent).sum();
        let (whole, drivers) = (after.cpu_since(before), self.overhead * work.messages as u32);
        let cpu_ms = whole.map(|whole| milliseconds(whole.saturating_sub(drivers)));
        let times = Vec::from_iter(work.times.iter().map(|(_, time)| milliseconds(*time)));
        let samples = match (self.load.class(), self.load) {
            (LoadClass::Lifecycle, _) => work.times.iter().map(|it| (it.0, Some(milliseconds(it.1)))).collect(),
            (LoadClass::Idle, _) => {
                self.by_api.push(after.requests.keys().map(|api| (api.clone(), sent(api) / seconds)).collect());
                vec![
                    (Measure::IdleCpu, cpu_ms.map(|ms| ms / 10.0 / seconds)),
                    (Measure::IdleRequests, Some(requests / seconds)),
                    (Measure::IdleConnections, Some(f64::from(after.connections - before.connections) / seconds)),
                ]
            }
            (_, Load::Write | Load::Read) => vec![
                (Measure::Rate, Some(1e3 * units / times[0].max(1e-3))),
                (Measure::CpuPerRecord, cpu_ms.map(|ms| ms / units)),
                (Measure::RequestsPerRecord, Some(requests / units)),
            ],
            _ => vec![
                (Measure::LatencyP50, Some(median(&times))),
                (Measure::CpuPerOperation, cpu_ms.map(|ms| ms / units)),
                (Measure::RequestsPerOperation, Some(requests / units)),
            ],
        };
        self.latencies.extend(matches!(work.times[..], [(Measure::LatencyP50, _), ..]).then_some(times));
        for (measure, sample) in samples {
            self.samples.entry(measure).or_default().extend(sample);
        }
        let whole = whole.filter(|whole| work.messages > 0 && !whole.is_zero());
        self.driver_percents.extend(whole.map(|whole| 100.0 * drivers.div_duration_f64(whole).min(1.0)));
        self.note_holdings().await
    }

    pub fn finish(mut self, situation: String, round: String) -> Measurements {
        // One round has too few operations to show how often they stall.
        for half in self.latencies.chunks(self.latencies.len().div_ceil(2).max(1)).map(<[_]>::concat) {
            let rate = 1e3 * half.len() as f64 / half.iter().sum::<f64>();
            for (measure, sample) in [(Measure::LatencyP99, quantile(&half, 0.99)), (Measure::OperationRate, rate)] {
                self.samples.entry(measure).or_default().push(sample);
            }
        }
        let series = |measure, api: &str, samples: Vec<f64>| {
            let samples = Vec::from_iter(samples.into_iter().map(|sample| rounded(sample, 3)));
            (!samples.is_empty()).then(|| Series { measure, api: api.to_owned(), samples })
        };
        let apis = self.by_api.last().into_iter().flat_map(BTreeMap::keys).filter_map(|api| {
            let rates = Vec::from_iter(self.by_api.iter().map(|round| round.get(api).copied().unwrap_or_default()));
            rates.iter().any(|rate| *rate > 0.0).then(|| series(Measure::IdleRequests, api, rates))?
        });
        let growth = GROWTH.map(|(measure, between)| (measure, sustained(&self.held, between)));
        let totals = self.samples.into_iter().chain(growth).filter_map(|(measure, all)| series(measure, "", all));
        let mut unmeasured = Vec::new();
        if let (Err(why), Some(first)) = (self.driver.family(), self.held.first()) {
            let memory = if first.runtime.as_ref().is_some_and(|it| it.heap_bytes.is_some()) { "native " } else { "" };
            unmeasured.push(format!("processor time, {memory}memory, threads and descriptors, as {why}"));
        } else if self.held.first().is_some_and(|first| first.runtime.is_none()) {
            unmeasured.push("memory, as the driver cannot be told to collect its garbage".to_owned());
        }
        let driver_percent = (!self.driver_percents.is_empty()).then(|| rounded(median(&self.driver_percents), 2));
        Measurements { situation, round, series: totals.chain(apis).collect(), driver_percent, unmeasured }
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// By how much something grew from one look to the next, where that is known.
type Growth = fn(&Held, &Held) -> Option<f64>;

const GROWTH: [(Measure, Growth); 4] = [
    (Measure::MemoryGrowth, |from, to| {
        let resident = more(from, to, |held| Some(held.process?.resident_bytes));
        match more(from, to, |held| held.runtime.as_ref()?.heap_bytes) {
            Some(heap) => Some(resident.filter(|resident| *resident > BESIDE_THE_HEAP).map_or(heap, |it| it.max(heap))),
            None => resident.filter(|_| to.runtime.is_some()),
        }
    }),
    (Measure::ThreadGrowth, |from, to| {
        // A runtime with tasks of its own starts threads for them as it sees fit.
        more(from, to, |held| held.runtime.as_ref().and_then(|it| it.tasks).or(held.process.map(|it| it.threads)))
    }),
    (Measure::DescriptorGrowth, |from, to| more(from, to, |held| Some(held.process?.descriptors))),
    (Measure::ConnectionGrowth, |from, to| more(from, to, |held| Some(held.process?.sockets))),
];

fn more(from: &Held, to: &Held, amount: fn(&Held) -> Option<u64>) -> Option<f64> {
    Some(amount(to)? as f64 - amount(from)? as f64)
}

/// The lesser growth of each two rounds in a row. A pool or a cache that fills does so once, and a leak goes on.
fn sustained(held: &[Held], between: Growth) -> Vec<f64> {
    let lesser = |three: &[Held]| Some(between(&three[0], &three[1])?.min(between(&three[1], &three[2])?).max(0.0));
    held.windows(3).filter_map(lesser).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each look has the resident memory and the live heap, in MB.
    fn memory_growth(looks: &[(u64, Option<u64>)], collects: bool) -> Vec<f64> {
        let held = looks.iter().map(|(resident, heap)| Held {
            process: Some(Holdings { resident_bytes: resident * 1_000_000, ..Holdings::default() }),
            runtime: collects.then(|| Reply { heap_bytes: heap.map(|mb| mb * 1_000_000), ..Reply::default() }),
        });
        sustained(&Vec::from_iter(held), GROWTH[0].1).iter().map(|bytes| bytes / 1e6).collect()
    }

    #[test]
    fn a_leak_grows_in_every_round_and_a_pool_once() {
        assert_eq!(memory_growth(&[(10, None), (11, None), (12, None), (13, None)], true), [1.0, 1.0]);
        assert_eq!(memory_growth(&[(10, None), (40, None), (40, None), (38, None)], true), [0.0, 0.0]);
    }

    #[test]
    fn garbage_is_no_leak_and_native_memory_is() {
        assert_eq!(memory_growth(&[(50, Some(9)), (53, Some(9)), (56, Some(9))], true), [0.0]);
        assert_eq!(memory_growth(&[(50, Some(9)), (50, Some(10)), (50, Some(11))], true), [1.0]);
        assert_eq!(memory_growth(&[(50, Some(9)), (60, Some(9)), (70, Some(9))], true), [10.0]);
        assert_eq!(memory_growth(&[(50, None), (60, None), (70, None)], false), [0.0; 0]);
    }
}

//! Divides an incident's long timeouts by one factor, so that they keep their proportions. Pure.

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;

use crate::model::scenario::{Step, StepTimes};
use crate::model::settings::Properties;
use crate::plan::Matrix;

const SESSION: &str = "session.timeout.ms";
const HEARTBEAT: &str = "heartbeat.interval.ms";
const TIMEOUTS: [&str; 6] =
    [SESSION, HEARTBEAT, "max.poll.interval.ms", "request.timeout.ms", "default.api.timeout.ms", "delivery.timeout.ms"];
/// Java's and librdkafka's default, which has to shrink with the session that it keeps alive.
const USUAL_HEARTBEAT_MS: u64 = 3000;

/// Returns a phrase for each value that it changed.
pub fn apply(matrix: &mut Matrix, factor: u32) -> Vec<String> {
    if factor == 1 {
        return Vec::new();
    }
    let mut scaler = Scaler { factor, changed: IndexSet::new() };
    for config in matrix.configs.iter_mut().map(Arc::make_mut) {
        let has = |wanted: &str| {
            config.common.keys().chain(config.consumer.keys()).any(|name| name.eq_ignore_ascii_case(wanted))
        };
        if has(SESSION) && !has(HEARTBEAT) {
            config.consumer.insert(HEARTBEAT.to_owned(), USUAL_HEARTBEAT_MS.to_string());
        }
        [&mut config.common, &mut config.producer, &mut config.consumer].into_iter().for_each(|it| scaler.settings(it));
    }
    for variant in matrix.scenarios.iter_mut().flat_map(|used| &mut Arc::make_mut(&mut used.scenario).variants) {
        scaler.settings(&mut variant.script.settings.producer);
        scaler.settings(&mut variant.script.settings.consumer);
        variant.script.steps.iter_mut().for_each(|step| scaler.step(step));
    }
    for broker in &mut matrix.brokers {
        // Not divided, so that parts with different factors share a cluster.
        broker.properties.insert("group.min.session.timeout.ms".to_owned(), "1".to_owned());
    }
    scaler.changed.into_iter().collect()
}

struct Scaler {
    factor: u32,
    changed: IndexSet<String>,
}

impl Scaler {
    fn scaled(&mut self, name: &str, given: Duration) -> Duration {
        let scaled = Duration::from_millis((given / self.factor).as_millis().max(1) as u64);
        let seconds = |time: Duration| time.as_millis() as f64 / 1e3;
        self.changed.insert(format!("{name} from {} s to {} s", seconds(given), seconds(scaled)));
        scaled
    }

    fn settings(&mut self, settings: &mut Properties) {
        for (name, value) in settings {
            let name = name.to_ascii_lowercase();
            let given = value.replace('_', "").parse().ok().filter(|ms| *ms > 0 && TIMEOUTS.contains(&name.as_str()));
            if let Some(ms) = given {
                *value = self.scaled(&name, Duration::from_millis(ms)).as_millis().to_string();
            }
        }
    }

    fn step(&mut self, step: &mut Step) {
        match step.times_mut() {
            StepTimes::Settings(settings) => self.settings(settings),
            StepTimes::Stall(time) => time.0 = self.scaled("a member's stall", time.0),
            StepTimes::Fixed => {}
        }
    }
}

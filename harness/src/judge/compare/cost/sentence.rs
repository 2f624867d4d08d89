//! A change of a measure, in words.

use crate::model::report::CellReport;
use crate::model::report::cost::{MeasureChange, Measurements};
use crate::model::report::measure::Measure::{self, *};

/// Such as `Idle, 2.4.0 sends 600 Fetch requests a second; 2.3.3 sent 2.`
pub fn of(change: &MeasureChange, measured: &Measurements, [old, new]: [&CellReport; 2]) -> String {
    let MeasureChange { variant, measure, api, .. } = change;
    let names = match (&*old.client_version, &*new.client_version) {
        (old, new) if old == new => ["the old side", "the new side"],
        (old, new) => [old, new],
    };
    let (does, did, what) = words(*measure);
    let api = if api.is_empty() { String::new() } else { format!("{api} ") };
    let round = if measure.is_growth() { format!(" after each round of {}", measured.round) } else { String::new() };
    let within = if variant.is_empty() { String::new() } else { format!(" ({variant})") };
    let [was, is] = [change.old, change.new].map(|value| measure.show(value));
    let what = if is == "1" { what.replacen("s ", " ", 1).trim_end_matches('s').to_owned() } else { what.to_owned() };
    format!("{}{within}, {} {does} {is} {api}{what}{round}; {} {did} {was}.", measured.situation, names[1], names[0])
}

/// The verb in the present and in the past, and what follows the figure.
fn words(measure: Measure) -> (&'static str, &'static str, &'static str) {
    let (takes, sends, keeps) =
        (|what| ("takes", "took", what), |what| ("sends", "sent", what), |what| ("keeps", "kept", what));
    match measure {
        IdleCpu => ("uses", "used", "of a core"),
        IdleRequests => sends("requests a second"),
        IdleConnections => ("opens", "opened", "connections a second"),
        Rate => ("handles", "handled", "records a second"),
        CpuPerRecord => takes("of processor time for each record"),
        RequestsPerRecord => sends("requests for each record"),
        OperationRate => ("finishes", "finished", "a second"),
        CpuPerOperation => takes("of processor time for each"),
        RequestsPerOperation => sends("requests for each"),
        LatencyP50 => takes("at the median"),
        LatencyP99 => takes("at p99"),
        MemoryGrowth => keeps("more memory"),
        ThreadGrowth => keeps("more threads"),
        DescriptorGrowth => keeps("more file descriptors"),
        ConnectionGrowth => keeps("more connections open"),
        Start => takes("to the first record"),
        Recovery => takes("to the next record"),
        Rebalance => takes("until both read"),
        Close => takes("to close"),
        Stall | Latency | UnpromptedMoves | Errors | Accepted | Stored => ("has", "had", measure.label()),
    }
}

//! Settings that libraries refuse, or that defeat each other, when they are given together.

/// A property's main name, and its canonical value.
pub type Setting<'a> = (&'a str, &'a str);

pub fn clash(a: Setting<'_>, b: Setting<'_>) -> bool {
    rules_out(a, b) || rules_out(b, a)
}

fn rules_out((name, value): Setting<'_>, (other, other_value): Setting<'_>) -> bool {
    let numbers = value.parse::<f64>().ok().zip(other_value.parse::<f64>().ok());
    let compare = |test: fn(f64, f64) -> bool| numbers.is_some_and(|(value, other)| value > 0.0 && test(value, other));
    let idempotent = name == "transactional.id" || (name, value) == ("enable.idempotence", "true");
    match (name, other) {
        // Under KIP-848 these belong to the broker.
        (
            "group.protocol",
            "heartbeat.interval.ms" | "session.timeout.ms" | "partition.assignment.strategy" | "group.protocol.type",
        ) => value == "consumer",
        ("group.protocol", "group.remote.assignor") => value == "classic",
        ("partition.assignment.strategy" | "session.timeout.ms", "group.remote.assignor") => true,
        ("session.timeout.ms", "heartbeat.interval.ms") => compare(|session, heartbeat| session < 2.0 * heartbeat),
        ("max.poll.interval.ms", "session.timeout.ms") => compare(|poll, session| poll < session),
        ("request.timeout.ms", "session.timeout.ms" | "fetch.max.wait.ms") => compare(|request, wait| request <= wait),
        ("delivery.timeout.ms", "request.timeout.ms" | "linger.ms") => compare(|delivery, part| delivery <= part),
        ("transaction.timeout.ms", "delivery.timeout.ms") => compare(|transaction, delivery| transaction < delivery),
        (_, "acks") => idempotent && other_value != "all",
        (_, "retries") => idempotent && other_value == "0",
        (_, "enable.idempotence") => idempotent && other_value == "false",
        (_, "max.in.flight.requests.per.connection") => {
            idempotent && other_value.parse().is_ok_and(|most: u64| most > 5)
        }
        _ => false,
    }
}

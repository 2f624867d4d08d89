//! Which brokers accept the requests that a program sent.

use std::collections::{BTreeMap, BTreeSet};

use crate::version::Version;
use crate::wire::names::{api, api_name};
use crate::wire::trace::{ApiUse, ApiVersions};

type Sent = BTreeMap<i16, BTreeSet<i16>>;

/// The newest release of each line, oldest first, with the versions that it accepts.
fn brokers() -> Vec<(Version, ApiVersions)> {
    let range = |word: &str| {
        let (key, (low, high)) = word.split_once(':').and_then(|(key, range)| Some((key, range.split_once('-')?)))?;
        Some((key.parse().ok()?, (low.parse().ok()?, high.parse().ok()?)))
    };
    let broker = |line: &str| {
        let mut words = line.split(' ');
        let version: Version = words.next()?.parse().ok()?;
        let mut apis: ApiVersions = words.map(range).collect::<Option<_>>()?;
        // From 4.0 a broker still advertises Produce from v0, for librdkafka's sake, and refuses it before v3.
        if version.at_least(&[4]) {
            apis.get_mut(&api::PRODUCE)?.0 = 3;
        }
        Some((version, apis))
    };
    let lines = include_str!("api-versions.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| broker(line).expect("a test reads the table")).collect()
}

/// The requests that a broker would refuse, as in `Fetch v12`.
fn refused(sent: &Sent, apis: &ApiVersions) -> Vec<String> {
    // A broker answers an ApiVersions that is too new, as that is how a client negotiates.
    let requests = sent.iter().filter(|(key, _)| **key != api::API_VERSIONS);
    (requests.flat_map(|(key, versions)| versions.iter().map(move |version| (key, version))))
        .filter(|(key, version)| !apis.get(key).is_some_and(|(low, high)| (low..=high).contains(version)))
        .map(|(key, version)| format!("{} v{version}", api_name(*key)))
        .collect()
}

/// What was sent, and the oldest and newest broker that accept all of it.
pub fn summary(used: &[ApiUse]) -> String {
    let mut sent = Sent::new();
    for used in used {
        sent.entry(used.key).or_default().insert(used.version);
    }
    if sent.is_empty() {
        return "The command sent no request to the cluster.\n".to_owned();
    }
    let mut text = "API versions sent:\n".to_owned();
    for (key, versions) in &sent {
        let versions: Vec<_> = versions.iter().map(|version| format!("v{version}")).collect();
        text += &format!("  {:<24} {}\n", api_name(*key), versions.join(", "));
    }
    let brokers: Vec<_> = brokers().into_iter().map(|(version, apis)| (version, refused(&sent, &apis))).collect();
    let accepts = |(_, refused): &(Version, Vec<String>)| refused.is_empty();
    let (Some(oldest), Some(newest)) = (brokers.iter().position(accepts), brokers.iter().rposition(accepts)) else {
        return text + "No known broker accepts them all.\n";
    };
    text += &format!("Oldest broker that accepts them all: {}\n", brokers[oldest].0);
    text += &format!("Newest broker that accepts them all: {}\n", brokers[newest].0);
    // Those just outside, and any gap between.
    for (version, refused) in brokers.iter().take(newest + 2).skip(oldest.saturating_sub(1)).filter(|it| !accepts(it)) {
        text += &format!("  {version} refuses {}\n", refused.join(", "));
    }
    text + "A client that negotiates may send other versions to another broker; `kmatrix run` finds out.\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(sent: &[(i16, i16)]) -> String {
        summary(&sent.iter().map(|&(key, version)| ApiUse { key, version, ..ApiUse::default() }).collect::<Vec<_>>())
    }

    #[test]
    fn the_table_has_every_release_line() {
        let line = crate::plan::release::line;
        let known: Vec<_> = crate::cluster::releases::lines().iter().map(line).collect();
        assert_eq!(brokers().iter().map(|(version, _)| line(version)).collect::<Vec<_>>(), known);
    }

    #[test]
    fn names_both_ends_and_what_lies_beyond_them() {
        let text = of(&[(api::FETCH, 12), (api::PRODUCE, 2), (api::API_VERSIONS, 4)]);
        for part in ["all: 2.7.2\nNewest", "all: 3.9.2\n", "2.6.3 refuses Fetch v12\n", "4.0.2 refuses Produce v2\n"] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        assert!(of(&[(api::FETCH, 2), (api::FETCH, 99)]).contains("No known broker"));
        assert!(of(&[]).contains("no request"));
    }
}

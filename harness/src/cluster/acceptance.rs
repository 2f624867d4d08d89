//! Which brokers accept the requests that a program sent.

use std::collections::{BTreeMap, BTreeSet};

use super::releases;
use crate::base::Version;
use crate::model::kafka::names::{api, api_name};
use crate::model::kafka::trace::{ApiUse, ApiVersions};

type Sent = BTreeMap<i16, BTreeSet<i16>>;

/// The newest release of each line, oldest first, with the versions that it accepts.
fn brokers() -> Vec<(Version, ApiVersions)> {
    let mut brokers = releases::advertised();
    // From 4.0 a broker still advertises Produce from v0, for librdkafka's sake, and refuses it before v3.
    for (_, apis) in brokers.iter_mut().filter(|(version, _)| version.at_least(&[4])) {
        apis.entry(api::PRODUCE).and_modify(|(lowest, _)| *lowest = 3);
    }
    brokers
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
    text += "Most clients negotiate: they send an older broker older versions, and may work with one that is not named\n\
             below. `kmatrix run` finds out. These lines hold only for a client that always sends the versions above.\n";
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
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(sent: &[(i16, i16)]) -> String {
        summary(&sent.iter().map(|&(key, version)| ApiUse { key, version, ..ApiUse::default() }).collect::<Vec<_>>())
    }

    #[test]
    fn names_both_ends_and_what_lies_beyond_them() {
        let text = of(&[(api::FETCH, 12), (api::PRODUCE, 2), (api::API_VERSIONS, 4)]);
        let [before, oldest, newest, after] =
            [[2, 6], [2, 7], [3, 9], [4, 0]].map(|line| releases::newest(&Version::new(&line)).unwrap());
        for part in [
            format!("all: {oldest}\nNewest"),
            format!("all: {newest}\n"),
            format!("{before} refuses Fetch v12\n"),
            format!("{after} refuses Produce v2\n"),
        ] {
            assert!(text.contains(&part), "{part} is not in {text}");
        }
        assert!(of(&[(api::FETCH, 2), (api::FETCH, 99)]).contains("No known broker"));
        assert!(of(&[]).contains("no request"));
    }

    #[test]
    fn says_that_a_client_may_go_lower_before_it_names_a_broker() {
        let text = of(&[(api::FETCH, 12), (api::API_VERSIONS, 3)]);
        assert!(text.find("negotiate").unwrap() < text.find("Oldest broker").unwrap(), "{text}");
    }
}

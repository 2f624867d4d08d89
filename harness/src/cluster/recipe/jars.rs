//! What a release needs on its class path to run on Java 17.

use crate::base::Version;
use crate::machine::maven::Dependency;

pub fn dependencies(version: &Version) -> Vec<Dependency> {
    let before = |parts: &[u32]| !version.at_least(parts);
    let scala = if before(&[0, 10, 1, 1]) {
        "2.11"
    } else if before(&[2, 4]) {
        "2.12"
    } else {
        "2.13"
    };
    let mut all = vec![Dependency::new("org.apache.kafka", &format!("kafka_{scala}"), &version.to_string())];
    if before(&[2, 4]) {
        // ZooKeeper 3.4's client cannot connect on Java 17.
        all.push(Dependency::new("org.apache.zookeeper", "zookeeper", "3.5.9").without("*:*"));
        all.push(Dependency::new("org.apache.zookeeper", "zookeeper-jute", "3.5.9").without("*:*"));
    }
    if before(&[1]) {
        // JAXB was part of Java until 11.
        all.push(Dependency::new("javax.xml.bind", "jaxb-api", "2.3.1"));
    }
    // From 1.1, Kafka leaves the choice of a logger to whoever runs it.
    if !before(&[4]) {
        all.extend(["slf4j-api", "slf4j-simple"].map(|artifact| Dependency::new("org.slf4j", artifact, "2.0.17")));
    } else if !before(&[1, 1]) {
        all.push(Dependency::new("org.slf4j", "slf4j-reload4j", "1.7.36"));
    }
    all
}

//! The client libraries that kmatrix has drivers for.

use crate::supply::{Ecosystem, cargo, gem, go, java, librdkafka, npm, pip};

pub struct Library {
    pub name: &'static str,
    pub language: &'static str,
    pub ecosystem: &'static dyn Ecosystem,
    /// The values that `api:` takes; the first is the default.
    pub apis: &'static [&'static str],
    /// The file in `harness/drivers/libraries` that translates settings for it, without `.yaml`.
    pub settings: &'static str,
}

const fn library(
    name: &'static str,
    language: &'static str,
    ecosystem: &'static dyn Ecosystem,
    settings: &'static str,
) -> Library {
    Library { name, language, ecosystem, apis: &[], settings }
}

pub static LIBRARIES: &[Library] = &[
    Library { apis: &["stream", "poll"], ..library("rdkafka", "Rust", &cargo::Cargo, "librdkafka") },
    library("librdkafka", "C", &librdkafka::Librdkafka, "librdkafka"),
    library("java", "Java", &java::Java, "java"),
    library("confluent-kafka", "Python", &pip::Pip, "librdkafka"),
    library("kafka-python", "Python", &pip::Pip, "kafka-python"),
    library("aiokafka", "Python", &pip::Pip, "aiokafka"),
    Library { apis: &["sync", "async"], ..library("sarama", "Go", &go::Go, "sarama") },
    library("franz-go", "Go", &go::Go, "franz-go"),
    library("kafka-go", "Go", &go::Go, "kafka-go"),
    library("kafkajs", "JavaScript", &npm::Npm, "kafkajs"),
    Library { apis: &["sync", "async"], ..library("ruby-kafka", "Ruby", &gem::Gem, "ruby-kafka") },
    library("rdkafka-ruby", "Ruby", &gem::Gem, "librdkafka"),
];

pub fn find(name: &str) -> Option<&'static Library> {
    LIBRARIES.iter().find(|library| library.name.eq_ignore_ascii_case(name))
}

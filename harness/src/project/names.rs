//! Which packages are Kafka clients, going by their names. Most of them have no driver here.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::model::client::libraries::LIBRARIES;

/// The words by which a client is known, in any ecosystem.
static CLIENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)kafka|karafka|sarama|franz-go|\b(brod|kaffe|kayrock|erlkaf|faust|quixstreams|goka|samsa|racecar|waterdrop|phobos)\b",
    )
});

/// Packages about Kafka that send no records: types, test tools, telemetry, cloud APIs, formats and logins.
static TOOLING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) (^|[^a-z]) (types?|stubs?|(py)?test\w*|junit\d?|mock\w*|fake|embedded|instrumentation|opentelemetry|otel\w*
          |opentracing|tracing|dd-trace\w*|newrelic|prometheus|metrics|exporter|aws\w*|azure|google|boto3?|pulumi|cdk
          |aliyun|alibabacloud|botocore|\w*sdk|terraform|strimzi|schema\w*|serde|seriali[sz]ers?|avro|protobuf|protocol|msk|iam|oauth|gradle|maven|bom
          ) ($|[^a-z])",
    )
});

/// Frameworks that reach Kafka through another client, which their lock file then lists too.
static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix) ^org\.apache\.kafka: | (^|[^a-z]) (spring\w*|quarkus|micronaut|smallrye|reactor|vertx|camel|flink|spark|beam
          |akka|pekko|zio|fs2|nestjs|kafkajs|watermill|goka|django|flask|fastapi|airflow|faust|quixstreams|fluent|logstash
          |plugin|providers?|adapter|transport|aiokafka|racecar|waterdrop|phobos|karafka($|-core|-web)|rdkafka-sys|franz-go/|sarama[-/]) ",
    )
});

pub fn mentions_a_client(text: &str) -> bool {
    CLIENT.is_match(text)
}

pub fn is_client(package: &str) -> bool {
    // A Maven group such as org.apache.kafka says nothing of its artifacts.
    let name = package.rsplit(':').next().unwrap_or(package);
    CLIENT.is_match(name) && !TOOLING.is_match(name)
}

pub fn is_wrapper(package: &str) -> bool {
    WRAPPER.is_match(package)
}

/// The library with a driver that this package is.
pub fn library(package: &str, language: &str) -> Option<&'static str> {
    let spelt = |name: &str| name.rsplit(':').next().unwrap_or(name).to_lowercase().replace('_', "-");
    let is_it = |own: &str| spelt(own) == spelt(package);
    LIBRARIES.iter().find(|library| library.language == language && library.packages().any(is_it)).map(|it| it.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clients_are_told_from_tools_and_frameworks() {
        let clients = "kafka-python-ng pykafka node-rdkafka @confluentinc/kafka-javascript @platformatic/kafka rskafka \
                       github.com/confluentinc/confluent-kafka-go/v2 Confluent.Kafka karafka-rdkafka brod kafka_ex";
        for name in clients.split_whitespace() {
            assert!(is_client(name) && !is_wrapper(name), "{name}");
        }
        let others = "flask brotli types-confluent-kafka @types/kafkajs pytest-kafka kafka-protocol mypy-boto3-kafka \
                      opentelemetry-instrumentation-kafka-python github.com/aws/aws-sdk-go-v2/service/kafka \
                      io.confluent:kafka-avro-serializer Confluent.SchemaRegistry org.apache.kafka:connect-api";
        for name in others.split_whitespace() {
            assert!(!is_client(name), "{name}");
        }
        for name in ["org.springframework.kafka:spring-kafka", "karafka", "github.com/twmb/franz-go/pkg/kadm"] {
            assert!(is_client(name) && is_wrapper(name), "{name}");
        }
    }
}

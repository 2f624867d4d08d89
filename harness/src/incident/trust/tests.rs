use super::Risk::{self, *};
use crate::incident::Incident;

/// The risk whose flag, and no other, lets this file past the guard. It names nothing that exists.
fn needs(text: &str) -> Option<Risk> {
    let refused = |allowed: &[Risk]| {
        let error = Incident::parse("i.yaml", text, allowed).err()?;
        assert!(error.message.starts_with("i.yaml:") || !allowed.is_empty(), "{error}");
        assert!(error.message.contains("not trusted") || !allowed.is_empty(), "{error}");
        error.message.contains("not trusted").then_some(())
    };
    refused(&[])?;
    assert_eq!(refused(&[All]), None, "{text}");
    let risks = [Commands, Images, Classes, Sources, Paths, Addresses, Settings];
    let enough: Vec<_> = risks.into_iter().filter(|risk| refused(&[*risk]).is_none()).collect();
    assert_eq!(enough.len(), 1, "{text}");
    Some(enough[0])
}

#[test]
fn a_client_cannot_name_code_or_paths_wherever_it_stands() {
    for (client, risk) in [
        ("command: ./driver", Commands),
        ("COMMAND: ./driver", Commands),
        ("library: java, interpreter: ./java", Commands),
        ("name: a, application: { producer: { run: tool } }", Commands),
        ("library: java, image: some/image", Images),
        ("library: sarama, git: ./repository, rev: main", Sources),
        ("library: kafkajs, with: { left-pad: 1.0.0 }", Sources),
        ("library: rdkafka, features: [ssl]", Sources),
        ("library: java, path: ./no-such.jar", Paths),
        ("library: java, from: ./no-such/pom.xml", Paths),
    ] {
        let base = "broker: 2.8\nscenario: commit\n";
        for rest in [
            format!("client: {{ {client} }}"),
            format!("clients: [{{ {client} }}]"),
            format!("client: [{{ {client} }}]"),
            format!("client: rdkafka\nremedies: [{{ name: a, client: {{ {client} }} }}]"),
            format!("client: rdkafka\nparts: [{{ name: a, client: {{ {client} }} }}]"),
            format!("client: rdkafka\nstand-in: {{ client: {{ {client} }} }}"),
        ] {
            assert_eq!(needs(&format!("{base}{rest}")), Some(risk), "{rest}");
        }
    }
    assert_eq!(needs("{ broker: 2.8, client: java, scenario: ./no-such.yaml }"), Some(Paths));
}

#[test]
fn an_allowed_application_still_cannot_name_paths_or_packages() {
    for (application, flag) in [
        ("producer: { run: a, config: ./no-such }", "paths"),
        ("fluentd: { fluentd: ./no-such }, producer: { files: { a: b } }", "paths"),
        ("fluentd: { fluentd: 1.3.1 }, producer: { files: { a: b } }", "sources"),
        ("connect: { version: 3.9, plugins: ['a:b:1'] }, producer: { files: { a: b } }", "sources"),
    ] {
        let text =
            format!("{{ broker: 2.8, scenario: commit, client: {{ name: a, application: {{ {application} }} }} }}");
        let error = Incident::parse("i.yaml", &text, &[Commands]).unwrap_err();
        assert!(error.message.contains(&format!("--allow {flag}")), "{error}");
    }
}

fn with_settings(settings: &str) -> Option<Risk> {
    needs(&format!("broker: 2.8\nclient: java\nscenario: commit\nsettings: {{ {settings} }}"))
}

#[test]
fn client_settings_cannot_load_code_or_files_or_name_addresses() {
    let login = |entry: &str| format!("sasl.jaas.config: '{entry};'");
    for (setting, risk) in [
        ("sasl.kerberos.kinit.cmd: 'true'", Commands),
        ("partitioner.class: com.example.Mine", Classes),
        ("partitioner.class: Mine", Classes),
        ("partition.assignment.strategy: 'range,com.example.Mine'", Classes),
        ("interceptor.classes: com.example.Mine", Classes),
        ("metric.reporters: org.apache.kafka.common.metrics.JmxReporter", Classes),
        ("value.deserializer: com.example.Mine", Classes),
        ("config.providers: file", Classes),
        ("plugin.library.paths: mine", Classes),
        ("ssl.engine.location: mine", Classes),
        ("sasl.login.callback.handler.class: com.example.Mine", Classes),
        (&login("com.sun.security.auth.module.JndiLoginModule required"), Classes),
        (
            &login("org.apache.kafka.common.security.plain.PlainLoginModule required; com.example.Mine required"),
            Classes,
        ),
        (&login("com.sun.security.auth.module.Krb5LoginModule required keyTab=\"no-such\""), Paths),
        ("SSL.Truststore.Location: no-such", Paths),
        ("ssl.key.location: 1", Paths),
        ("offset.store.method: file", Paths),
        ("client.rack: '${file:no-such:key}'", Paths),
        ("bootstrap.servers: kafka.invalid", Addresses),
        ("sasl.oauthbearer.token.endpoint.url: 'https://login.invalid'", Addresses),
    ] {
        assert_eq!(with_settings(&format!("common: {{ {setting} }}")), Some(risk), "{setting}");
        assert_eq!(with_settings(&format!("native: {{ java: {{ {setting} }} }}")), Some(risk), "{setting}");
    }
    for (option, risk) in [
        ("kafka-python: { consumer: { ssl_cafile: no-such } }", Paths),
        ("kafkajs: { brokers: [kafka.invalid] }", Addresses),
        ("sarama: { Net: { Proxy: { Dialer: 'kafka.invalid:1' } } }", Addresses),
        ("ruby-kafka: { seed_brokers: kafka }", Addresses),
        ("franz-go: { Unheard: ./no-such }", Paths),
        ("franz-go: { Unheard: kafka }", Settings),
    ] {
        assert_eq!(with_settings(&format!("native: {{ {option} }}")), Some(risk), "{option}");
    }
}

#[test]
fn nor_can_those_of_a_broker_a_topic_or_a_step_even_through_a_parameter() {
    let plain = "broker: 2.8\nclient: java\ntopics: { a: {} }\n";
    for (text, risk) in [
        (
            "client: java\nscenario: commit\nbroker: { version: 2.8, properties: { authorizer.class.name: a.B } }",
            Classes,
        ),
        ("client: java\nscenario: commit\nbroker: { version: 2.8, properties: { kafka.csv.metrics.dir: a } }", Paths),
        (
            "client: java\nbroker: 2.8\nscenario: { use: commit, cluster: { properties: { metric.reporters: a } } }",
            Classes,
        ),
        (&format!("{plain}steps: [alter-topic: {{ config: {{ a.class: b }} }}]"), Classes),
        (&format!("{plain}steps: [produce: {{ settings: {{ partitioner.class: a.B }} }}]"), Classes),
        (&format!("{plain}steps: [produce]\nprefer: {{ producer: {{ partitioner.class: a.B }} }}"), Classes),
        (
            &format!("{plain}params: {{ p: partitioner }}\nsteps: [produce: {{ settings: {{ $p.class: a.B }} }}]"),
            Classes,
        ),
    ] {
        assert_eq!(needs(text), Some(risk), "{text}");
    }
}

#[test]
fn kafkas_own_classes_and_plain_values_need_no_flag() {
    for setting in [
        "partition.assignment.strategy: org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
        "partition.assignment.strategy: 'range,roundrobin'",
        "partitioner.class: org.apache.kafka.clients.producer.RoundRobinPartitioner",
        "key.serializer: org.apache.kafka.common.serialization.StringSerializer",
        "value.deserializer: org.apache.kafka.common.serialization.ByteArrayDeserializer",
        r#"sasl.jaas.config: 'org.apache.kafka.common.security.plain.PlainLoginModule required username="a" password="b";'"#,
        r#"sasl.jaas.config: 'org.apache.kafka.common.security.scram.ScramLoginModule required username="a" password="b";'"#,
        "sasl.jaas.config: 'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;'",
        "sasl.jaas.config: 'com.sun.security.auth.module.Krb5LoginModule required useTicketCache=true;'",
        "security.protocol: SASL_SSL, sasl.mechanism: SCRAM-SHA-512, group.id: billing, interceptor.classes: ''",
        "group.instance.id: '{member}', broker.version.fallback: 0.10.2.1, broker.address.ttl: 5, acks: all",
    ] {
        assert_eq!(with_settings(&format!("common: {{ {setting} }}")), None, "{setting}");
    }
    assert_eq!(with_settings("native: { sarama: { Version: 2.1.0, Net: { ReadTimeout: 5s } } }"), None);
    let properties =
        "log.message.format.version: 0.10.2, log.cleanup.policy: 'compact,delete', log.dir.failure.timeout.ms: 9";
    assert_eq!(
        needs(&format!("client: java\nscenario: commit\nbroker: {{ version: 2.8, properties: {{ {properties} }} }}")),
        None
    );
}

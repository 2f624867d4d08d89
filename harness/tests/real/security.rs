//! Secured clusters: that their listeners enforce their modes, and what is said of clients that do not get in.

use std::path::Path;
use std::pin::Pin;
use std::time::Duration;

use kafka_protocol::messages::{MetadataRequest, SaslHandshakeRequest};
use kmatrix::cluster::recipe::security::{lack, stands_apart};
use kmatrix::cluster::{Cluster, ClusterSpec, Launcher, RuntimeChoice};
use kmatrix::machine::Machine;
use kmatrix::model::report::Verdict;
use kmatrix::model::security::{Mechanism, SecurityMode, Transport};
use kmatrix::wire::observer::BrokerConnection;
use openssl::ssl::{SslConnector, SslFiletype, SslMethod};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use crate::support::{kmatrix, run};

trait Stream: AsyncRead + AsyncWrite + Unpin {}
impl<S: AsyncRead + AsyncWrite + Unpin> Stream for S {}

async fn connect(
    cluster: &Cluster,
    port: u16,
    transport: Transport,
) -> anyhow::Result<BrokerConnection<Box<dyn Stream>>> {
    let plain = TcpStream::connect(("127.0.0.1", port)).await?;
    let Some(tls) = cluster.client_security(SecurityMode { sasl: None, transport }).and_then(|all| all.tls) else {
        return BrokerConnection::open(Box::new(plain) as Box<dyn Stream>).await;
    };
    let mut connector = SslConnector::builder(SslMethod::tls())?;
    connector.set_ca_file(&tls.ca)?;
    if let Some((certificate, key)) = tls.cert.zip(tls.key) {
        connector.set_certificate_chain_file(certificate)?;
        connector.set_private_key_file(key, SslFiletype::PEM)?;
    }
    let mut secured = tokio_openssl::SslStream::new(connector.build().configure()?.into_ssl("localhost")?, plain)?;
    Pin::new(&mut secured).connect().await?;
    BrokerConnection::open(Box::new(secured) as Box<dyn Stream>).await
}

async fn succeeds(work: impl Future<Output = anyhow::Result<()>>) -> bool {
    // A broker that is sent TLS in place of Kafka may wait for the rest of what it takes for a request.
    tokio::time::timeout(Duration::from_secs(20), work).await.is_ok_and(|done| done.is_ok())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Java and Maven"]
async fn each_listener_enforces_its_mode() {
    let machine = Machine::new(env!("CARGO_BIN_EXE_kmatrix").into(), false).unwrap();
    let launcher = Launcher::choose(machine, RuntimeChoice::Process).await.unwrap();
    for (version, apart) in [("4.4.0", false), ("1.1.1", false), ("1.1.1", true)] {
        let mut spec = ClusterSpec::of(version.parse().unwrap());
        spec.security = SecurityMode::all()
            .filter(|&mode| lack(&spec.version, spec.metadata, mode).is_none())
            .filter(|&mode| stands_apart(&spec.version, mode) == apart)
            .collect();
        let cluster = launcher.start(&spec).await.unwrap();
        for &mode in &spec.security {
            let door = cluster.direct_tls_port(mode, false).unwrap();
            for transport in [Transport::Plain, Transport::Tls, Transport::MutualTls] {
                let served = succeeds(async {
                    let mut connection = connect(&cluster, door.port(), transport).await?;
                    connection.call(|_| MetadataRequest::default()).await.map(drop)
                });
                let fits = transport == mode.transport
                    || (transport, mode.transport) == (Transport::MutualTls, Transport::Tls);
                assert_eq!(served.await, fits && mode.sasl.is_none(), "{transport:?} to {mode} on {version}");
            }
            // Before 2.0, a broker's listeners share their mechanisms.
            for mechanism in Mechanism::ALL.into_iter().filter(|_| mode.sasl.is_some() && spec.version.at_least(&[2])) {
                let request = SaslHandshakeRequest::default().with_mechanism(mechanism.wire_name().into());
                let reply =
                    connect(&cluster, door.port(), mode.transport).await.unwrap().send(&request, 1).await.unwrap();
                assert_eq!(reply.error_code == 0, mode.sasl == Some(mechanism), "{mechanism:?} to {mode}");
            }
        }
        cluster.shut_down().await;
    }
}

#[test]
#[ignore = "needs real brokers"]
fn a_client_works_in_all_modes_and_is_refused_where_it_must_be() {
    let run = run("
brokers: [4.4]
clients:
  - { library: java, version: 4.4.0, security: [all], scenarios: [produce-consume] }
  - library: rdkafka
security: [plaintext, mtls, sasl-scram-512+tls, sasl-oauthbearer]
scenarios: [wrong-password, expired-token, untrusted-ca, wrong-host-name, no-client-certificate, denied-acl, encrypted-key]");
    assert_eq!(run.exit, Some(0), "{}", run.output);
    assert_eq!((run.report.clusters.len(), run.report.cells.len()), (1, 13 + 11), "{}", run.output);
    assert!(run.report.cells.iter().all(|cell| cell.verdict == Verdict::Pass), "{}", run.output);
}

fn all_text(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| all_text(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    }
}

#[test]
#[ignore = "needs real brokers"]
fn the_cause_is_named_and_no_secret_is_shown() {
    let run = run("
brokers:
  - { version: 2.8, properties: { ssl.enabled.protocols: TLSv1.2, password.encoder.secret: brokers-own-secret } }
clients:
  - { library: rdkafka, name: lax, configs: [lax], security: [tls], scenarios: [wrong-host-name] }
  - { library: rdkafka, name: idempotent, configs: [talkative], security: [sasl-plain+tls, sasl-oauthbearer], scenarios: [group-join] }
  - { library: java, version: 3.9.1, configs: [modern], security: [tls], scenarios: [produce-consume] }
configs:
  lax: { common: { ssl.endpoint.identification.algorithm: none } }
  modern: { common: { ssl.enabled.protocols: TLSv1.3 } }
  talkative:
    common: { sasl.password: users-own-secret }
    native: { rdkafka: { debug: all } }
acls: { topic: [read, write] }");
    run.assert_says("lax", Verdict::Fail, &["got in", "another host"]);
    run.assert_says("sasl-plain+tls", Verdict::Fail, &["`describe` on the group"]);
    run.assert_says("java", Verdict::Fail, &["broker's own TLS stack"]);
    let shown = all_text(&run.dir.path().join("out")) + &run.output;
    assert!(shown.contains("SaslAuthenticate"));
    // The run's passwords, its tokens and its keys each have a known beginning.
    for secret in ["kmpw[0-9a-f]{8}", "eyJhbGci", "PRIVATE KEY", "own-secret"] {
        assert!(!regex::Regex::new(secret).unwrap().is_match(&shown), "{secret}");
    }
}

#[test]
#[ignore = "needs real brokers and PyPI"]
fn a_right_password_that_is_refused_is_not_called_wrong() {
    let run = run("
brokers: [3.9.1, 4.0.0]
clients: [{ library: confluent-kafka, versions: [2.6.0, 2.6.1] }]
security: [sasl-scram-256, sasl-scram-512+tls]
scenarios: [group-join]");
    for (mode, mechanism) in [("sasl-scram-256", "SCRAM-SHA-256"), ("sasl-scram-512+tls", "SCRAM-SHA-512")] {
        let broken = format!("4.0.0 confluent-kafka@2.6.0 {mode}");
        run.assert_says(&broken, Verdict::Fail, &[mechanism, "step 2 of 2", "password is right"]);
        assert!(!run.cell(&broken).summary.to_lowercase().contains("invalid credentials"));
        run.assert(&format!("4.0.0 confluent-kafka@2.6.1 {mode}"), Verdict::Pass);
        run.assert(&format!("3.9.1 confluent-kafka@2.6.0 {mode}"), Verdict::Pass);
    }
}

#[test]
#[ignore = "needs real brokers and kcat"]
fn up_hands_its_credentials_to_a_command_and_then_removes_them() {
    let script = r#"kcat -F "$KAFKA_LIBRDKAFKA_PROPERTIES" -b "$KAFKA_BOOTSTRAP_SERVERS" -L -m 60 && echo "$KAFKA_SSL_CA_LOCATION" >&3"#;
    let dir = tempfile::tempdir().unwrap();
    let up = ["up", "2.8", "--security", "sasl-scram-512+tls", "--", "sh", "-c", &format!("exec 3>ca; {script}")];
    let ran = kmatrix().args(up).current_dir(&dir).output().unwrap();
    let output = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    assert!(ran.status.success() && output.contains("kmatrix-ready") && !output.contains("kmpw"), "{output}");
    let authority = std::fs::read_to_string(dir.path().join("ca")).unwrap();
    assert!(authority.trim().ends_with("ca.pem") && !Path::new(authority.trim()).exists(), "{authority}");
}

//! Drivers and tools in images. An image named in `KMATRIX_JAVA_IMAGE` must have `bash` and `javac`.

use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use kmatrix::client::driver::process::Driver;
use kmatrix::client::install::Installed;
use kmatrix::machine::Machine;
use kmatrix::machine::java::JAVA;
use kmatrix::machine::maven::MAVEN;
use kmatrix::machine::relay::Relay;
use kmatrix::machine::running::Running;
use kmatrix::machine::toolchain::Launch;
use kmatrix::model::client::Retired;
use kmatrix::model::client::protocol::Request;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpSocket;
use tokio::time::timeout;

const KMATRIX: &str = env!("CARGO_BIN_EXE_kmatrix");

fn bash(script: &str) -> Launch {
    Launch { program: "bash".into(), image: Some(JAVA.image()), ..Launch::default() }.args(["-c", script])
}

fn machine() -> Arc<Machine> {
    Machine::new(KMATRIX.into(), true).unwrap()
}

#[tokio::test]
#[ignore = "needs a container engine"]
async fn a_container_gets_bytes_closes_and_refusals_through_the_relay() {
    let machine = machine();
    let relay = Relay::of(&machine).await.unwrap();
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let port = socket.local_addr().unwrap().port();
    let _relayed = relay.open(port).await.unwrap();
    let inside = async |script: &str| {
        let script = format!("exec 2>&1; dial() {{ exec 3<>/dev/tcp/127.0.0.1/{port}; }}; {script}");
        let (_running, mut pipes) = Running::start(&machine, &bash(&script), relay.network()).await.unwrap();
        let mut output = String::new();
        timeout(Duration::from_secs(60), pipes.stdout.read_to_string(&mut output)).await.unwrap().unwrap();
        output
    };

    // Bound and not listening, as the tap's port is while its node is down.
    assert!(inside("dial && cat <&3").await.contains("reset"));
    assert!(inside("dial").await.contains("refused"));

    let listener = socket.listen(16).unwrap();
    tokio::spawn(async move {
        loop {
            let (mut stream, _) = listener.accept().await.unwrap();
            if stream.read_exact(&mut vec![0; 3_000_000]).await.is_ok() {
                stream.write_all(&vec![7; 5_000_000]).await.unwrap();
            }
        }
    });
    // `wc` ends only when the server's close comes through.
    let exchange = "until dial; do sleep 0.1; done; head -c 3000000 /dev/zero >&3; wc -c <&3";
    assert_eq!(inside(exchange).await.lines().last(), Some("5000000"));
}

#[tokio::test]
#[ignore = "needs a container engine"]
async fn a_driver_in_a_container_can_be_frozen_killed_and_hung_up_on() {
    let machine = machine();
    let script = r#"touch "$HOME/.written" && echo '{"event":"hello","protocol":1}'
        while read -r line; do id=${line#*:}; echo "{\"id\":${id%%,*},\"ok\":{}}"; done; exit 7"#;
    let installed = Installed { launch: bash(script), version: None, packages: Default::default() };
    let start = async || Driver::start(&machine, &installed, &[]).await.unwrap();
    let containers = || {
        let (name, value) = machine.reaper.label();
        let listed = Command::new("docker").args(["ps", "-aq", "--filter", &format!("label={name}={value}")]).output();
        listed.unwrap().stdout.iter().filter(|byte| **byte == b'\n').count()
    };

    let driver = start().await;
    driver.freeze(true).await.unwrap();
    assert!(timeout(Duration::from_millis(500), driver.call("a", Request::Begin)).await.is_err());
    driver.freeze(false).await.unwrap();
    driver.call("a", Request::Begin).await.unwrap();
    driver.freeze(true).await.unwrap();
    assert_eq!(containers(), 2);
    driver.kill().await;
    assert_eq!(containers(), 1, "only the relay is left");

    let driver = start().await;
    driver.hang_up();
    assert_eq!(driver.retirement().await, Retired::Exited("exit status: 7".into()));
}

/// An empty cache and an empty `PATH`; the user's settings point Maven at a folder, which stands in for its registry.
#[test]
#[ignore = "needs a container engine, and `kmatrix fetch` of images.yaml"]
fn a_container_engine_is_all_that_the_java_client_needs() {
    let cache = machine().cache.root().to_owned();
    let home = tempfile::tempdir_in(&cache).unwrap();
    let prepare = r#"set -e
        mkdir -p .m2 image
        cp -al "$1/maven/repository" .m2/mirror
        cp -rL "$(dirname "$(readlink -f "$(command -v mvn)")")/.." image/maven
        printf 'FROM %s\nCOPY maven /opt/maven\nENV PATH=/opt/maven/bin:$PATH\n' "$2" >image/Dockerfile
        docker build --quiet --network none --tag kmatrix-test/maven image"#;
    // A stock Java image has no compiler.
    let jdk = std::env::var("KMATRIX_JAVA_IMAGE").unwrap_or_else(|_| MAVEN.image());
    let mut shell = Command::new("sh");
    assert!(shell.args(["-c", prepare, "sh"]).arg(&cache).arg(jdk).current_dir(&home).status().unwrap().success());
    let mirror = format!("<id>m</id><mirrorOf>*</mirrorOf><url>file://{}/.m2/mirror</url>", home.path().display());
    let settings = format!("<settings><mirrors><mirror>{mirror}</mirror></mirrors></settings>");
    fs::write(home.path().join(".m2/settings.xml"), settings).unwrap();
    fs::write(home.path().join("matrix.yaml"), include_str!("images.yaml")).unwrap();

    let mut run = Command::new(KMATRIX);
    run.args(["run", "matrix.yaml", "--out", "out"]).current_dir(&home).env("PATH", "").env("HOME", home.path());
    run.env("KMATRIX_CACHE", home.path().join("cache")).env("KMATRIX_MAVEN_IMAGE", "kmatrix-test/maven");
    let ran = run.output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()));
    let report = fs::read_to_string(home.path().join("out/report.json")).unwrap();
    let cell = &serde_json::from_str::<serde_json::Value>(&report).unwrap()["cells"][0];
    assert_eq!([&cell["verdict"], &cell["client_version"]], ["pass", "3.9.1"]);
}

#[test]
#[ignore = "needs a container engine, and `kmatrix fetch` of images.yaml"]
fn a_driver_in_a_container_is_measured_or_says_why_not() {
    let client = format!("{{ library: java, version: 3.9.1, image: {:?} }}", JAVA.image());
    let matrix = format!("{{ brokers: [2.8.2], clients: [{client}], scenarios: [cost-write-small] }}");
    let ran = crate::support::run_with(&matrix, &[], &["--runtime", "process", "--offline"]);
    let figures = &ran.assert("java", kmatrix::model::report::Verdict::Pass).detail.figures;
    assert!(figures["records_per_second"] > 0.0 && figures.contains_key("memory_growth_bytes"));
    let is_measured = figures.get("cpu_per_record_ms").is_some_and(|time| *time > 0.0);
    assert_ne!(is_measured, ran.output.contains("not measured: processor time"), "{}", ran.output);
    println!("{}", ran.output);
}

#[test]
#[ignore = "needs a container engine, and `kmatrix fetch` of images.yaml"]
fn a_driver_in_a_container_reaches_brokers_that_are_processes() {
    let mut check = Command::new(KMATRIX);
    check.args(["check-driver", "java@3.9.1", "--broker", "2.8.2", "--runtime", "process", "--offline", "--image"]);
    let checked = check.arg(JAVA.image()).output().unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&[checked.stdout, checked.stderr].concat()));
}

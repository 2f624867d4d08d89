//! `kmatrix doctor`: what this machine has and lacks. It fetches and pulls nothing.

use anyhow::Result;

use super::Session;
use super::table::{columns, print};
use crate::client::install::{cargo, gem, go, librdkafka, npm, pip};
use crate::cluster::runtime::JvmRuntime;
use crate::machine::java::{JAVA, JAVAC};
use crate::machine::toolchain::{Tool, on_host};
use crate::machine::trouble::free_mib;
use crate::machine::{Machine, maven};
use crate::model::report::Exit;

/// Less than this, and the jars of a wide matrix or the logs of its brokers may not fit.
const ROOM_GIB: u64 = 2;

/// Fails only where no broker could be fetched and started: nobody needs every language.
pub async fn run(session: Session) -> Result<Exit> {
    let machine = &session.machine;
    let engine = match machine.engine().await {
        Ok(engine) => {
            let image = JAVA.image();
            let state = if engine.has_image(&image).await? { "is there" } else { "will be pulled" };
            Ok(format!("engine {}; the image {image} {state}", engine.version))
        }
        Err(error) => Err(format!("{error:#}")),
    };
    let host_java = JvmRuntime::processes(machine.clone()).await;
    let host_java = host_java.map(|found| found.java().to_owned()).map_err(|error| format!("{error:#}"));
    let has_engine = engine.is_ok();
    let tool = |tool: &Tool| match on_host(tool.program) {
        Some(path) => Ok(path.display().to_string()),
        None if has_engine => Ok(format!("`{}` in the image {}", tool.program, tool.image())),
        None => Err(format!("install {}, or Docker", tool.install)),
    };
    let jars = tool(&maven::MAVEN);
    let (can_run, verdict) = match (has_engine, host_java.is_ok(), jars.is_ok()) {
        (true, ..) => (true, "Brokers can run; `--runtime auto` tries containers first."),
        (false, true, true) => (true, "Brokers can run; `--runtime auto` picks processes."),
        (false, true, false) => (false, "No broker can be fetched: install Maven, or Docker."),
        (false, false, _) => (false, "No broker can run: install Docker, or Java 17 and Maven."),
    };

    let findings = [
        ("cache", room(machine)),
        ("container runtime", engine),
        ("process runtime", host_java),
        ("jars", jars),
        ("Java clients", tool(&JAVAC)),
        ("Python clients", tool(&pip::PYTHON)),
        ("Go clients", tool(&go::GO)),
        ("JavaScript clients", tool(&npm::NODE)),
        ("Ruby clients", tool(&gem::RUBY)),
        ("other rdkafka versions", tool(&cargo::CARGO)),
        ("librdkafka releases", tool(&librdkafka::conda_tool())),
    ];
    let rows = findings.map(|(what, finding)| match finding {
        Ok(detail) => vec!["ok".into(), what.into(), detail],
        Err(detail) => vec!["lacks".into(), what.into(), detail],
    });
    print(&format!("{}\n{verdict}\n", columns(rows)))?;
    Ok(if can_run { Exit::Success } else { Exit::NoAnswer })
}

fn room(machine: &Machine) -> Result<String, String> {
    let root = machine.cache.root();
    let free_gib = free_mib(root).map_err(|error| format!("{}: {error}", root.display()))? >> 10;
    if free_gib >= ROOM_GIB {
        Ok(format!("{}, {free_gib} GiB free", root.display()))
    } else {
        Err(format!("{} has less than {ROOM_GIB} GiB free", root.display()))
    }
}

//! Nothing outlives `kmatrix up`, however it ends. These tests read `/proc`, so they need Linux.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use futures::future::join_all;
use kmatrix::cluster::RuntimeChoice;
use kmatrix::cluster::runtime::marker;
use kmatrix::machine::ContainerEngine;
use kmatrix::machine::engine::RUN_LABEL;
use kmatrix::wire::observer::Observer;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use testcontainers::bollard::models::ContainerSummary;
use testcontainers::bollard::query_parameters::ListContainersOptions;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::cluster::on_both_runtimes;

on_both_runtimes!(
    runs_at_once_leave_nothing_after_any_signal,
    clean_removes_an_orphaned_run_and_spares_a_live_one,
    up_exits_as_its_command_did
);

const RELEASE: &str = "0.10.2.2";

fn arguments(pid: i32) -> Vec<String> {
    fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap_or_default().split('\0').map(String::from).collect()
}

/// The live processes that have exactly this argument.
pub fn processes_with(argument: &str) -> Vec<i32> {
    let pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| arguments(pid).iter().any(|each| each == argument)).collect()
}

pub async fn containers_of(scratch: &Path) -> Vec<ContainerSummary> {
    let filters = Some([("label".to_owned(), vec![format!("{RUN_LABEL}={}", scratch.display())])].into());
    let options = ListContainersOptions { all: true, filters, ..Default::default() };
    ContainerEngine::connect().await.unwrap().docker.list_containers(Some(options)).await.unwrap()
}

fn kmatrix_up(runtime: RuntimeChoice, script: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kmatrix"));
    command.args([
        "up",
        RELEASE,
        "--runtime",
        runtime.to_possible_value().unwrap().get_name(),
        "--",
        "sh",
        "-c",
        script,
    ]);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).kill_on_drop(true);
    command
}

struct Run {
    runtime: RuntimeChoice,
    up: Child,
    reaper: i32,
    /// A grandchild, which the command of `up` left in the background.
    sleeper: i32,
    scratch: PathBuf,
    bootstrap: String,
}

impl Run {
    async fn start(runtime: RuntimeChoice) -> Self {
        let mut up = kmatrix_up(runtime, "sleep 600 & echo $KAFKA_BOOTSTRAP_SERVERS $!; wait").spawn().unwrap();
        let said = BufReader::new(up.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
        let (bootstrap, sleeper) = said.split_once(' ').unwrap();
        let parent = format!("PPid:\t{}\n", up.id().unwrap());
        let is_child =
            |pid: &i32| fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|it| it.contains(&parent));
        let reaper = processes_with("--scratch").into_iter().find(is_child).unwrap();
        let scratch = PathBuf::from(&arguments(reaper)[3]);
        let run = Self { runtime, up, reaper, sleeper: sleeper.parse().unwrap(), scratch, bootstrap: bootstrap.into() };
        assert!(run.answers().await && run.brokers().await >= 2);
        run
    }

    async fn answers(&self) -> bool {
        let client = Observer::new();
        client.route(1, Some(self.bootstrap.parse().unwrap()));
        client.probe(1).await.is_ok()
    }

    async fn brokers(&self) -> usize {
        match self.runtime {
            RuntimeChoice::Container => containers_of(&self.scratch).await.len(),
            _ => processes_with(&marker(&self.scratch)).len(),
        }
    }

    async fn pause_brokers(&self) {
        if self.runtime == RuntimeChoice::Container {
            let docker = ContainerEngine::connect().await.unwrap().docker;
            for container in containers_of(&self.scratch).await {
                // One that makes a class-data archive may just have ended.
                let _ = docker.pause_container(&container.id.unwrap()).await;
            }
        }
        for pid in processes_with(&marker(&self.scratch)) {
            let _ = kill(Pid::from_raw(pid), Signal::SIGSTOP);
        }
    }

    async fn end(&mut self, signal: Signal) -> ExitStatus {
        kill(Pid::from_raw(self.up.id().unwrap() as i32), signal).unwrap();
        self.up.wait().await.unwrap()
    }

    async fn await_nothing_left(&self) {
        let began = Instant::now();
        let alive = |pid| arguments(pid).len() > 1;
        while self.brokers().await > 0 || self.scratch.exists() || alive(self.reaper) || alive(self.sleeper) {
            assert!(began.elapsed() < Duration::from_secs(60), "something of {} is left", self.scratch.display());
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}

async fn runs_at_once_leave_nothing_after_any_signal(runtime: RuntimeChoice) {
    let runs = join_all([runtime; 3].map(Run::start)).await;
    for (mut run, signal) in runs.into_iter().zip([Signal::SIGKILL, Signal::SIGINT, Signal::SIGTERM]) {
        assert!(run.answers().await, "the end of another run harmed this one");
        run.pause_brokers().await;
        assert_eq!(run.end(signal).await.code(), (signal != Signal::SIGKILL).then_some(130));
        run.await_nothing_left().await;
    }
}

async fn clean_removes_an_orphaned_run_and_spares_a_live_one(runtime: RuntimeChoice) {
    let (mut orphan, mut live) = tokio::join!(Run::start(runtime), Run::start(runtime));
    for pid in [orphan.reaper, orphan.sleeper] {
        kill(Pid::from_raw(pid), Signal::SIGKILL).unwrap();
    }
    orphan.end(Signal::SIGKILL).await;
    assert!(orphan.brokers().await >= 2);

    assert!(Command::new(env!("CARGO_BIN_EXE_kmatrix")).arg("clean").status().await.unwrap().success());
    orphan.await_nothing_left().await;
    assert!(live.answers().await && live.scratch.exists());
    live.end(Signal::SIGTERM).await;
}

async fn up_exits_as_its_command_did(runtime: RuntimeChoice) {
    let output = kmatrix_up(runtime, "echo $KAFKA_BOOTSTRAP_SERVERS; exit 42").output().await.unwrap();
    assert_eq!(output.status.code(), Some(42));
    assert!(output.stdout.starts_with(b"127.0.0.1:"));
}

#[tokio::test]
#[ignore = "needs a broker"]
async fn on_a_terminal_the_command_and_its_children_do_not_outlive_a_sigkill() {
    let terminal = fs::File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    let mut up = kmatrix_up(RuntimeChoice::Process, "sleep 600 & echo $$ $!; wait").stdin(terminal).spawn().unwrap();
    let said = BufReader::new(up.stdout.take().unwrap()).lines().next_line().await.unwrap().unwrap();
    let pids: Vec<i32> = said.split(' ').map(|pid| pid.parse().unwrap()).collect();
    up.kill().await.unwrap();
    let began = Instant::now();
    while pids.iter().any(|&pid| arguments(pid).len() > 1) {
        assert!(began.elapsed() < Duration::from_secs(60), "one of {pids:?} is left");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

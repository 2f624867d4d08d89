//! One process of an application, and what it prints.

use std::collections::VecDeque;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use tokio::fs::File;
use tokio::io::{AsyncRead, AsyncWriteExt, BufReader};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Order, Refusal, say};
use crate::base::limits::RECORD_BYTES;
use crate::base::{HIDDEN, locked};
use crate::client::driver::output::read_line;
use crate::machine::Machine;
use crate::machine::relay::Relay;
use crate::machine::running::{Control, InputPipe, Network, Running};
use crate::machine::toolchain::Launch;
use crate::model::client::Envelope;
use crate::model::client::protocol::{Delivered, Digest, ErrorKind};

const LONGEST_LINE: usize = 2 * RECORD_BYTES;
const LONGEST_LOG_LINE: usize = 1000;
const LAST_WORDS: usize = 20;
const LOOK_EVERY: Duration = Duration::from_millis(25);

/// Tells the harness what a client's programs print.
pub struct Voice {
    client: String,
    line: Envelope,
    secrets: Vec<String>,
    last_words: Mutex<VecDeque<String>>,
}

impl Voice {
    pub fn new(client: &str, created: &Order, line: Envelope) -> Self {
        let of_tls = created.security.tls.iter().flat_map(|tls| [Some(&tls.store_password), tls.key_password.as_ref()]);
        let of_sasl = created.security.sasl.iter().flat_map(|sasl| [sasl.password.as_ref(), sasl.token.as_ref()]);
        let secrets = of_tls.chain(of_sasl).flatten().filter(|secret| !secret.is_empty()).cloned().collect();
        Self { client: client.to_owned(), line, secrets, last_words: Mutex::default() }
    }

    /// Applications like to print their config.
    pub fn hide(&self, text: &str) -> String {
        let mut text = self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, HIDDEN));
        text.truncate(text.floor_char_boundary(LONGEST_LOG_LINE));
        text
    }

    fn log(&self, line: &[u8]) {
        let text = self.hide(&String::from_utf8_lossy(line));
        say(&json!({ "event": "log", "client": self.client, "message": text }));
        // The frames of a stack trace are indented.
        if !text.starts_with(char::is_whitespace) {
            let mut words = locked(&self.last_words);
            words.truncate(LAST_WORDS - 1);
            words.push_front(text);
        }
    }

    fn record(&self, line: &[u8]) {
        let value = self.line.open(line);
        if value.is_none() {
            self.log(&[b"kmatrix: this does not fit `line`: ", line].concat());
        }
        let record = Delivered { value: value.as_deref().map(Digest::of), ..Delivered::default() };
        say(&json!({ "event": "records", "client": self.client, "records": [record] }));
    }

    fn ended(&self, status: Result<ExitStatus>) -> Refusal {
        let status = match status {
            Ok(status) => status.to_string(),
            Err(error) => return error.into(),
        };
        let words = locked(&self.last_words);
        let naming = |word| words.iter().find(|line| line.to_lowercase().contains(word));
        let telling = naming("exception").or(naming("error")).or(words.front());
        // No program sends itself SIGKILL; the kernel does when memory runs out.
        let kind = if status.contains("SIGKILL") { ErrorKind::Driver } else { ErrorKind::Client };
        Refusal::new(
            kind,
            format!("the application ended ({status}){}", telling.map_or(String::new(), |line| format!(": {line}"))),
        )
    }
}

pub enum Task {
    /// The program runs until it is stopped, and all that it prints is its log.
    Serve,
    /// The same, with records on its standard output.
    Print,
    /// The same, with records in this file.
    Write(File),
    /// The program ends by itself.
    Finish,
}

/// Dropping it kills the process.
pub struct RunningProgram {
    stdin: InputPipe,
    control: Control,
    /// Cancelled once the program's end is expected.
    may_end: CancellationToken,
    end: AbortOnDropHandle<Result<(), Refusal>>,
}

impl RunningProgram {
    pub async fn start(machine: &Machine, launch: &Launch, voice: Arc<Voice>, task: Task) -> Result<Self> {
        let relay = if launch.image.is_some() { Some(Relay::of(machine).await?) } else { None };
        let (mut running, pipes) =
            Running::start(machine, launch, relay.as_ref().map_or(Network::Outside, |relay| relay.network())).await?;
        let (control, may_end) = (running.control(), CancellationToken::new());
        if matches!(task, Task::Finish) {
            may_end.cancel();
        }
        let expected = may_end.clone();
        let watch = async move {
            let (voice, gone) = (&*voice, CancellationToken::new());
            let wait = async {
                let status = running.wait().await;
                running.kill().await;
                gone.cancel();
                status
            };
            let on_stdout = if matches!(task, Task::Print) { Voice::record } else { Voice::log };
            let written = async {
                if let Task::Write(file) = task {
                    follow(file, Some(&gone), |line| voice.record(line)).await;
                }
            };
            let (status, ..) = tokio::join!(
                wait,
                written,
                follow(pipes.stdout, None, |line| on_stdout(voice, line)),
                follow(pipes.stderr, None, |line| voice.log(line)),
            );
            if expected.is_cancelled() && status.as_ref().is_ok_and(ExitStatus::success) {
                return Ok(());
            }
            let refusal = voice.ended(status);
            if !expected.is_cancelled() {
                say(&json!({ "event": "error", "client": voice.client, "fatal": true, "error": refusal.0 }));
            }
            Err(refusal)
        };
        Ok(Self { stdin: pipes.stdin, control, may_end, end: AbortOnDropHandle::new(tokio::spawn(watch)) })
    }

    pub async fn feed(&mut self, text: &[u8]) -> Result<(), Refusal> {
        if self.stdin.write_all(text).await.is_ok() && self.stdin.flush().await.is_ok() {
            return Ok(());
        }
        // The program is probably ending, and how it ends says more.
        tokio::time::sleep(Duration::from_secs(1)).await;
        Err(Refusal::new(ErrorKind::Client, "the application has closed its standard input".to_owned()))
    }

    /// Gives it all its input, and waits for its end.
    pub async fn finish(mut self, text: &[u8]) -> Result<(), Refusal> {
        // If it does not take them, its exit status or the log shows that.
        let _ = self.stdin.write_all(text).await;
        drop(self.stdin);
        self.end.await?
    }

    /// Asks it to end, as a service manager would, and waits until all that it wrote has been passed on.
    pub async fn stop(self) {
        self.may_end.cancel();
        // The program may have ended already, and its status says nothing now.
        let _ = self.control.terminate().await;
        let _ = self.end.await;
    }
}

/// Hands on each line of a pipe, or of a file that grows until its writer is `gone`.
async fn follow(source: impl AsyncRead + Unpin, gone: Option<&CancellationToken>, take: impl Fn(&[u8])) {
    let (mut source, mut line) = (BufReader::with_capacity(64 << 10, source), Vec::new());
    loop {
        let last_look = gone.is_none_or(CancellationToken::is_cancelled);
        let part = read_line(&mut source, LONGEST_LINE).await;
        let at_end = part.is_empty();
        line.extend(part);
        if line.ends_with(b"\n") || line.len() >= LONGEST_LINE || (at_end && last_look) {
            let text = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(&line);
            if !text.is_empty() {
                take(text);
            }
            line.clear();
        }
        match (at_end, last_look) {
            (true, true) => return,
            (true, false) => tokio::time::sleep(LOOK_EVERY).await,
            (false, _) => {}
        }
    }
}

//! The tasks that serve a driver's pipes, and the state that they share with its callers.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::{CallError, Crash};
use crate::base::locked;
use crate::client::driver::output::{self, DriverLine, DriverLog, FloodGauge, LONGEST_LOG_LINE, LONGEST_MESSAGE};
use crate::client::driver::patience;
use crate::machine::running::{InputPipe, OutputPipe, Pipes, Running};
use crate::model::client::Retired;
use crate::model::client::protocol::{ClientError, Event, Hello, Reply, Request};

const PING_EVERY: Duration = Duration::from_secs(1);

type Sinks = HashMap<String, Box<dyn FnMut(Event) + Send>>;

pub struct DriverLink {
    /// Unbounded, so that a driver which does not read blocks nobody.
    requests: mpsc::UnboundedSender<Vec<u8>>,
    calls: Mutex<Calls>,
    sinks: Mutex<Sinks>,
    log: Mutex<DriverLog>,
    flood: Mutex<FloodGauge>,
    frozen: AtomicBool,
    /// A reply, or a freeze or thaw: silence is counted afresh.
    stirred: Notify,
    pub hang_up: CancellationToken,
    /// Asks for the process to be killed.
    pub stop: CancellationToken,
    /// The process is gone and its output has been read.
    pub ended: CancellationToken,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    /// A cancelled call stays here, so that its late reply is told from an invented one.
    pending: HashMap<u64, Pending>,
    retired: Option<Retired>,
    /// As it was retired.
    last_clients: Crash,
}

struct Pending {
    client: String,
    caller: oneshot::Sender<Result<Reply, ClientError>>,
    results_due: Option<usize>,
}

#[derive(Serialize)]
struct Envelope<'a, R> {
    id: u64,
    #[serde(skip_serializing_if = "str::is_empty")]
    client: &'a str,
    #[serde(flatten)]
    request: &'a R,
}

impl DriverLink {
    pub fn open(running: Running, pipes: Pipes) -> (Arc<Self>, oneshot::Receiver<Hello>) {
        let (requests, queue) = mpsc::unbounded_channel();
        let (greet, hello) = oneshot::channel();
        let link = Arc::new(Self {
            requests,
            calls: Mutex::default(),
            sinks: Mutex::default(),
            log: Mutex::default(),
            flood: Mutex::new(FloodGauge::new()),
            frozen: AtomicBool::new(false),
            stirred: Notify::new(),
            hang_up: CancellationToken::new(),
            stop: CancellationToken::new(),
            ended: CancellationToken::new(),
        });
        tokio::spawn(link.hang_up.clone().run_until_cancelled_owned(write_requests(queue, pipes.stdin)));
        let mut readers = JoinSet::new();
        readers.spawn(link.clone().read_messages(pipes.stdout, greet));
        readers.spawn(link.clone().read_log(pipes.stderr));
        tokio::spawn(link.clone().supervise(running, readers));
        (link, hello)
    }

    pub fn sinks(&self) -> MutexGuard<'_, Sinks> {
        locked(&self.sinks)
    }

    pub fn log(&self) -> MutexGuard<'_, DriverLog> {
        locked(&self.log)
    }

    pub fn retired(&self) -> Option<Retired> {
        locked(&self.calls).retired.clone()
    }

    /// The first reason stands.
    pub fn retire(&self, reason: Retired) {
        let clients = self.sinks().keys().cloned().collect();
        let mut calls = locked(&self.calls);
        if calls.retired.is_none() {
            calls.retired = Some(reason);
            let in_call = calls.pending.drain().map(|(_, pending)| pending.client).collect();
            calls.last_clients = Crash { clients, in_call };
        }
        self.stop.cancel();
    }

    pub fn last_clients(&self) -> Crash {
        locked(&self.calls).last_clients.clone()
    }

    pub fn is_frozen(&self) -> bool {
        self.frozen.load(Ordering::SeqCst)
    }

    pub fn set_frozen(&self, frozen: bool) {
        self.frozen.store(frozen, Ordering::SeqCst);
        self.stirred.notify_one();
    }

    pub async fn call(&self, client: &str, request: &Request) -> Result<Reply, CallError> {
        match request {
            Request::Ping => self.exchange("", request, None).await,
            Request::Send { records, .. } => self.exchange(client, request, Some(records.len())).await,
            _ => self.exchange(client, request, None).await,
        }
    }

    pub async fn exchange(
        &self,
        client: &str,
        request: &impl Serialize,
        results_due: Option<usize>,
    ) -> Result<Reply, CallError> {
        let (caller, reply) = oneshot::channel();
        let id = {
            let mut calls = locked(&self.calls);
            if let Some(retired) = &calls.retired {
                return Err(CallError::Retired(retired.clone()));
            }
            calls.last_id += 1;
            let id = calls.last_id;
            calls.pending.insert(id, Pending { client: client.to_owned(), caller, results_due });
            id
        };
        match serde_json::to_vec(&Envelope { id, client, request }) {
            // If the pipe has closed, the driver is about to be retired, which ends this call.
            Ok(line) => drop(self.requests.send(line)),
            Err(cause) => self.retire(Retired::Protocol(format!("a request cannot be written: {cause}"))),
        }
        match reply.await {
            Ok(reply) => reply.map_err(CallError::Refused),
            Err(_) => Err(CallError::Retired(self.retired().unwrap_or(Retired::Killed))),
        }
    }

    /// Retires a driver that leaves a ping unanswered. Other replies show that it is only behind with its reading.
    pub async fn watch(self: Arc<Self>, patience: Duration) {
        loop {
            tokio::time::sleep(PING_EVERY).await;
            let mut pong = std::pin::pin!(self.call("", &Request::Ping));
            loop {
                tokio::select! {
                    biased;
                    _ = &mut pong => break,
                    () = self.stirred.notified() => {}
                    () = patience::wait(patience), if !self.is_frozen() => return self.retire(Retired::Unresponsive),
                }
            }
        }
    }

    async fn supervise(self: Arc<Self>, mut running: Running, readers: JoinSet<()>) {
        let status = self.stop.run_until_cancelled(running.wait()).await;
        running.kill().await;
        // The driver's last replies and events count, but a child outside its group could hold the pipes for ever.
        tokio::select! {
            _ = readers.join_all() => {}
            () = patience::wait(Duration::from_secs(2)) => {}
        }
        self.retire(match status {
            Some(Ok(status)) => Retired::Exited(status.to_string()),
            // Not knowing how it ended is no fault of the library.
            Some(Err(cause)) => Retired::Protocol(format!("{cause:#}")),
            None => Retired::Killed,
        });
        self.hang_up.cancel();
        self.ended.cancel();
    }

    async fn read_messages(self: Arc<Self>, stdout: OutputPipe, greet: oneshot::Sender<Hello>) {
        let (mut stdout, mut greet) = (BufReader::with_capacity(64 << 10, stdout), Some(greet));
        loop {
            let line = output::read_line(&mut stdout, LONGEST_MESSAGE).await;
            let text = String::from_utf8_lossy(&line);
            let outcome = match line.last() {
                None => return,
                Some(b'\n') => self.take(text.trim(), &mut greet),
                // Cut short by the end of the process, which is the thing to report.
                _ if line.len() < LONGEST_MESSAGE => self.note(&text),
                _ if text.starts_with('{') => {
                    Err(Retired::Protocol(format!("a line is longer than {} MiB", LONGEST_MESSAGE >> 20)))
                }
                _ => Err(Retired::Flooded),
            };
            if let Err(reason) = outcome {
                return self.retire(reason);
            }
            tokio::task::consume_budget().await;
        }
    }

    async fn read_log(self: Arc<Self>, stderr: OutputPipe) {
        let mut stderr = BufReader::new(stderr);
        loop {
            let line = output::read_line(&mut stderr, LONGEST_LOG_LINE).await;
            if line.is_empty() {
                return;
            }
            if let Err(reason) = self.note(String::from_utf8_lossy(&line).trim_end()) {
                return self.retire(reason);
            }
            tokio::task::consume_budget().await;
        }
    }

    fn take(&self, line: &str, greet: &mut Option<oneshot::Sender<Hello>>) -> Result<(), Retired> {
        let broke = |text: &str| Retired::Protocol(text.to_owned());
        match output::parse(line).map_err(Retired::Protocol)? {
            DriverLine::Stray => self.note(line),
            DriverLine::Event(None, Event::Log { level, message }) => self.note(format!("{level} {message}").trim()),
            DriverLine::Hello(hello) => {
                let _ = greet.take().ok_or_else(|| broke("a second hello"))?.send(hello);
                Ok(())
            }
            _ if greet.is_some() => Err(broke("its first message is not the hello")),
            DriverLine::Reply(id, reply) => self.answer(id, reply),
            DriverLine::Event(client, mut event) => {
                if matches!(event, Event::Log { .. } | Event::Error { .. }) {
                    self.charge(line)?;
                }
                if let Event::Log { message, .. } = &mut event {
                    message.truncate(message.floor_char_boundary(LONGEST_LOG_LINE));
                }
                if let Some(sink) = self.sinks().get_mut(&client.unwrap_or_default()) {
                    sink(event);
                }
                Ok(())
            }
        }
    }

    fn answer(&self, id: u64, reply: Result<Reply, ClientError>) -> Result<(), Retired> {
        let mut calls = locked(&self.calls);
        // The call stays pending on a breach, so that it ends only when the reason is known.
        match (calls.pending.get(&id).map(|pending| pending.results_due), &reply) {
            (None, _) if calls.retired.is_none() => {
                return Err(Retired::Protocol(format!("a reply to request {id}, which is not open")));
            }
            (Some(Some(due)), Ok(reply)) if reply.results.len() != due => {
                return Err(Retired::Protocol(format!("{} results for {due} records", reply.results.len())));
            }
            _ => {}
        }
        if let Some(pending) = calls.pending.remove(&id) {
            let _ = pending.caller.send(reply);
        }
        self.stirred.notify_one();
        Ok(())
    }

    fn note(&self, line: &str) -> Result<(), Retired> {
        if !line.is_empty() {
            self.log().push(line);
        }
        self.charge(line)
    }

    fn charge(&self, line: &str) -> Result<(), Retired> {
        if locked(&self.flood).overflows(line.len(), Instant::now()) { Err(Retired::Flooded) } else { Ok(()) }
    }
}

async fn write_requests(mut queue: mpsc::UnboundedReceiver<Vec<u8>>, mut stdin: InputPipe) -> std::io::Result<()> {
    while let Some(mut line) = queue.recv().await {
        line.push(b'\n');
        stdin.write_all(&line).await?;
    }
    Ok(())
}

//! The driver for the rdkafka crate and for librdkafka, as `docs/driver-protocol.md` and
//! `docs/driver-features.md` describe it.
//!
//! It is compiled into kmatrix, and also built alone against other releases, so it uses nothing of the harness.

mod admin;
mod compat;
mod config;
mod consumer;
mod context;
mod features;
mod handle;
mod native;
mod offsets;
mod producer;
mod protocol;
mod request;

use std::collections::HashMap;
use std::io::BufRead;

use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use protocol::{Failure, emit, reply};
use request::{Op, Request};

/// What is under test.
#[derive(Clone, Copy)]
pub enum Subject {
    /// The crate, at this version.
    Crate(&'static str),
    /// The C library that was loaded, with the crate as a thin binding.
    #[allow(dead_code, reason = "only the dynamically linked build tests librdkafka")]
    Librdkafka,
}

type Requests = UnboundedReceiver<Request>;

pub fn main(subject: Subject) -> ! {
    // A panic on one client's thread would otherwise look like a hang.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        exit(101)
    }));
    hello(subject);
    let mut clients = HashMap::new();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(request) => route(request, &mut clients, subject),
            Err(error) => {
                // The error's own text could quote a password.
                let failure = Failure::driver(format!("cannot read the request at column {}", error.column()));
                let id = serde_json::from_str::<serde_json::Value>(&line).ok().and_then(|line| line["id"].as_u64());
                match id {
                    Some(id) => reply(id, Err(failure)),
                    None => eprintln!("{}", failure.message),
                }
            }
        }
    }
    exit(0)
}

/// Skips exit handlers, which would free OpenSSL under librdkafka's running threads.
fn exit(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

fn hello(subject: Subject) {
    let (_, librdkafka) = rdkafka::util::get_rdkafka_version();
    let (library, version, runtime, underlying) = match subject {
        Subject::Crate(version) => ("rdkafka", version, "Rust", json!({ "librdkafka": librdkafka })),
        Subject::Librdkafka => ("librdkafka", librdkafka.as_str(), "C", json!({})),
    };
    emit(&json!({
        "event": "hello", "protocol": 1, "library": library, "version": version, "runtime": runtime,
        "underlying": underlying, "features": features::of(subject),
    }));
}

fn route(request: Request, clients: &mut HashMap<String, UnboundedSender<Request>>, subject: Subject) {
    let (id, name) = (request.id, request.client.clone());
    match request.op {
        // Rust and C leave no garbage.
        Op::Ping | Op::CollectGarbage => reply(id, Ok(json!({}))),
        Op::Unknown => reply(id, Err(Failure::unsupported("the driver has no such verb"))),
        Op::Producer(_) | Op::Consumer(_) | Op::Admin(_) => {
            let (sender, requests) = unbounded_channel();
            clients.insert(name, sender);
            if let Err(error) = start(request, requests, subject) {
                reply(id, Err(Failure::driver(format!("cannot start a thread for the client: {error}"))));
            }
        }
        _ => {
            let closes = matches!(request.op, Op::Close);
            if clients.get(&name).is_none_or(|client| client.send(request).is_err()) {
                reply(id, Err(Failure::driver(format!("there is no client {name}"))));
            }
            if closes {
                clients.remove(&name);
            }
        }
    }
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_time().build()
}

/// Each client has a thread and a runtime of its own, so its blocking calls hold up no other.
fn start(Request { id, client, op }: Request, mut requests: Requests, subject: Subject) -> std::io::Result<()> {
    let runtime = runtime()?;
    let life = async move {
        let created = match op {
            Op::Producer(connection) => producer::serve(id, &client, &connection, &mut requests).await,
            Op::Consumer(subscription) => consumer::serve(id, &client, &subscription, subject, &mut requests).await,
            Op::Admin(connection) => admin::serve(id, &client, *connection, subject, &mut requests).await,
            _ => Err(Failure::driver("this verb creates no client")),
        };
        if let Err(failure) = created {
            reply(id, Err(failure));
        }
        while let Some(request) = requests.recv().await {
            let outcome = match request.op {
                Op::Close => Ok(json!({})),
                _ => Err(Failure::driver(format!("the client {client} is not open"))),
            };
            reply(request.id, outcome);
        }
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(life)).map(drop)
}

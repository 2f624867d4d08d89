//! Gives a distributed Kafka Connect worker its connector.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, anyhow};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::Refusal;
use crate::model::client::protocol::ErrorKind;

const RETRY: Duration = Duration::from_millis(250);

/// Tries until the worker takes or rejects it. The step's deadline ends the wait.
pub async fn submit(port: u16, config: &str) -> Result<(), Refusal> {
    let mut json: Value = serde_json::from_str(config).context("a distributed worker takes its connector as JSON")?;
    // People keep either the settings alone, or the whole request that creates the connector.
    let settings = if json.get("config").is_some_and(Value::is_object) { json["config"].take() } else { json };
    let Value::Object(mut settings) = settings else {
        return Err(anyhow!("the connector's config is no JSON object").into());
    };
    settings.remove("name");
    let body = Value::Object(settings).to_string();
    let request = format!(
        "PUT /connectors/kmatrix/config HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    loop {
        let reply = exchange(port, &request).await.unwrap_or_default();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap_or_default();
        match head.split(' ').nth(1) {
            Some("200" | "201") => return Ok(()),
            // Not listening, not started, rebalancing, or still waiting for Kafka.
            None | Some("404" | "409" | "503") => {}
            Some("500") if body.contains("timed out") => {}
            Some(_) => {
                return Err(Refusal::new(ErrorKind::Client, format!("the worker refused the connector: {body}")));
            }
        }
        tokio::time::sleep(RETRY).await;
    }
}

async fn exchange(port: u16, request: &str) -> std::io::Result<String> {
    let (mut stream, mut reply) = (TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?, String::new());
    stream.write_all(request.as_bytes()).await?;
    stream.read_to_string(&mut reply).await?;
    Ok(reply)
}

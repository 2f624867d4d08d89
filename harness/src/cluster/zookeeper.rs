//! The few ZooKeeper requests that stand in for admin APIs which old releases lack.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bytes::{Buf, BufMut};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::wire::observer::TopicSpec;

const CREATE: i32 = 1;
const EXISTS: i32 = 3;
const NO_NODE: i32 = -101;
const NODE_EXISTS: i32 = -110;
const ALL_PERMISSIONS: i32 = 31;
const PATIENCE: Duration = Duration::from_secs(30);

pub struct ZooKeeper(TcpStream);

impl ZooKeeper {
    pub async fn connect(address: SocketAddr) -> Result<Self> {
        let mut session = Self(TcpStream::connect(address).await.context("cannot connect to ZooKeeper")?);
        let mut request = Vec::new();
        request.put_i32(0); // protocol version
        request.put_i64(0); // last transaction seen
        request.put_i32(PATIENCE.as_millis() as i32);
        request.put_i64(0); // a new session
        put_bytes(&mut request, &[0; 16]); // its password
        session.exchange(&request).await?;
        Ok(session)
    }

    pub async fn exists(&mut self, path: &str) -> Result<bool> {
        match self.call(EXISTS, path, &[0]).await? {
            0 => Ok(true),
            NO_NODE => Ok(false),
            code => bail!("ZooKeeper answered with error {code} for {path}"),
        }
    }

    /// A persistent node that anyone may change. Its parent must exist.
    pub async fn create(&mut self, path: &str, data: &[u8]) -> Result<()> {
        let mut rest = Vec::new();
        put_bytes(&mut rest, data);
        rest.put_i32(1); // one access rule
        rest.put_i32(ALL_PERMISSIONS);
        put_bytes(&mut rest, b"world");
        put_bytes(&mut rest, b"anyone");
        rest.put_i32(0); // persistent
        match self.call(CREATE, path, &rest).await? {
            0 => Ok(()),
            NODE_EXISTS => bail!("{path} already exists in ZooKeeper"),
            code => bail!("ZooKeeper answered with error {code} when asked to create {path}"),
        }
    }

    /// Spreads the topic's replicas over nodes 1 to `nodes`.
    pub async fn create_topic(&mut self, topic: &TopicSpec, nodes: u8) -> Result<()> {
        let (name, nodes, replicas) = (&topic.name, i32::from(nodes), i32::from(topic.replicas));
        ensure!((1..=nodes).contains(&replicas), "the topic {name} cannot have {replicas} replicas on {nodes} nodes");
        let placed = |partition: i32| (0..replicas).map(|replica| (partition + replica) % nodes + 1).collect();
        let partitions: BTreeMap<i32, Vec<i32>> = (0..topic.partitions).map(|each| (each, placed(each))).collect();
        // The settings first: a broker reads them when it sees the topic.
        let config = json!({ "version": 1, "config": topic.config });
        self.create(&format!("/config/topics/{name}"), config.to_string().as_bytes()).await?;
        let assignment = json!({ "version": 1, "partitions": partitions });
        self.create(&format!("/brokers/topics/{name}"), assignment.to_string().as_bytes()).await
    }

    /// Returns the reply's error code.
    async fn call(&mut self, operation: i32, path: &str, rest: &[u8]) -> Result<i32> {
        let mut request = Vec::new();
        request.put_i32(1); // an id for the reply; only one request is ever open
        request.put_i32(operation);
        put_bytes(&mut request, path.as_bytes());
        request.put_slice(rest);
        let reply = self.exchange(&request).await?;
        Ok(reply.get(12..16).context("ZooKeeper's reply is too short")?.get_i32())
    }

    async fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        let mut frame = Vec::new();
        put_bytes(&mut frame, request);
        let exchange = async {
            self.0.write_all(&frame).await?;
            let length = self.0.read_u32().await?;
            ensure!(length < 1 << 20, "a reply of {length} bytes is not ZooKeeper's");
            let mut reply = vec![0; length as usize];
            self.0.read_exact(&mut reply).await?;
            Ok(reply)
        };
        tokio::time::timeout(PATIENCE, exchange).await.context("ZooKeeper does not answer")?
    }
}

fn put_bytes(buffer: &mut Vec<u8>, bytes: &[u8]) {
    buffer.put_u32(bytes.len() as u32);
    buffer.put_slice(bytes);
}

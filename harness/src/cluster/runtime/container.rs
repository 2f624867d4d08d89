//! JVMs in containers of one stock Java image.
//!
//! An idle container holds each cluster's network and publishes its ports on the host's loopback, and the JVMs join
//! that network. So they reach one another on 127.0.0.1, and a node that is replaced keeps its published port.

use std::collections::HashMap;
use std::mem::ManuallyDrop;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::StreamExt;
use testcontainers::bollard::exec::{CreateExecOptions, StartExecResults};
use testcontainers::bollard::models::{HostConfigLogConfig, PortBinding};
use testcontainers::bollard::query_parameters::LogsOptions;
use testcontainers::core::ContainerPort;
use testcontainers::runners::AsyncRunner;
use testcontainers::{ContainerRequest, GenericImage, ImageExt};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{Control, Ended, Java, Jvm, Runtime, SMALL_MALLOC, Site};
use crate::cluster::log::Log;
use crate::machine::{Engine, Machine, endpoint};
use crate::supply::java::JAVA;

/// The image that brokers run in.
pub fn image() -> String {
    JAVA.image()
}

#[derive(Clone)]
pub struct Containers {
    machine: Arc<Machine>,
    engine: Engine,
    image: String,
    description: String,
}

impl Containers {
    /// Pulls the image, unless the engine has it.
    pub async fn find(machine: Arc<Machine>) -> Result<Self> {
        endpoint::ensure_local(&std::env::var(endpoint::VARIABLE).unwrap_or_default()).await?;
        let (engine, image) = (machine.engine().await?.clone(), image());
        engine.ensure_image(&image, machine.cache.offline()).await?;
        let id = engine.docker.inspect_image(&image).await?.id.unwrap_or_default();
        let description = format!("the image {image} ({:.12})", id.trim_start_matches("sha256:"));
        Ok(Self { machine, engine, image, description })
    }

    async fn start(&self, request: ContainerRequest<GenericImage>) -> Result<Container> {
        let engine = self.engine.clone();
        // A task of its own, so that a container is not left half made when the caller gives up.
        let start = tokio::spawn(async move {
            // testcontainers' own drop blocks its thread, and needs a runtime that may be shutting down.
            let started = ManuallyDrop::new(request.start().await?);
            anyhow::Ok(Container { engine, id: started.id().to_owned() })
        });
        start.await?.with_context(|| format!("cannot start a container of {}", self.image))
    }
}

#[async_trait]
impl Runtime for Containers {
    fn name(&self) -> &'static str {
        "container"
    }

    fn java(&self) -> &str {
        &self.description
    }

    fn isolated(&self) -> bool {
        true
    }

    async fn site(&self, published: &[u16], private: &[u16]) -> Result<Box<dyn Site>> {
        let all = published.iter().chain(private).map(u16::to_string).collect::<Vec<_>>().join(",");
        let idle = self.engine.request(&self.machine, &self.image, "cat").with_open_stdin(true);
        let request =
            published.iter().fold(idle, |request, &port| request.with_mapped_port(0, ContainerPort::Tcp(port)));
        let request = request.with_host_config_modifier(move |host| {
            host.publish_all_ports = Some(false);
            for bindings in host.port_bindings.iter_mut().flat_map(HashMap::values_mut) {
                *bindings = Some(vec![PortBinding { host_ip: Some("127.0.0.1".into()), host_port: None }]);
            }
            // Or an outgoing connection could take the port of a node that is not listening yet.
            host.sysctls = Some([("net.ipv4.ip_local_reserved_ports".to_owned(), all.clone())].into());
        });
        let holder = self.start(request).await?;

        let settings = self.engine.docker.inspect_container(&holder.id, None).await?.network_settings;
        let bindings = settings.and_then(|settings| settings.ports).unwrap_or_default();
        let on_host = |port| bindings.get(&format!("{port}/tcp"))?.as_ref()?.first()?.host_port.as_ref()?.parse().ok();
        let ports = published.iter().map(|&port| Some((port, on_host(port)?))).collect::<Option<_>>();
        let ports = ports.context("the engine did not publish the cluster's ports")?;
        Ok(Box::new(Network { runtime: self.clone(), holder, ports }))
    }
}

struct Network {
    runtime: Containers,
    holder: Container,
    /// From a port inside to its port on the host.
    ports: HashMap<u16, u16>,
}

#[async_trait]
impl Site for Network {
    fn address(&self, port: u16) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.ports[&port]).into()
    }

    async fn spawn(&self, java: Java, log: Log) -> Result<Jvm> {
        let Containers { machine, engine, image, .. } = &self.runtime;
        let network = format!("container:{}", self.holder.id);
        let mut request = engine.request(machine, image, "java").with_cmd(java.args);
        if java.small {
            request = request.with_env_var(SMALL_MALLOC.0, SMALL_MALLOC.1);
        }
        let request = request.with_working_dir(java.dir.to_string_lossy()).with_host_config_modifier(move |host| {
            host.network_mode = Some(network.clone());
            host.publish_all_ports = Some(false);
            host.cpu_shares = java.background.then_some(2);
            let cap = [("max-size".to_owned(), "50m".to_owned())];
            host.log_config = Some(HostConfigLogConfig { typ: Some("json-file".into()), config: Some(cap.into()) });
        });
        let container = Arc::new(self.runtime.start(request).await?);

        let (kill, (report, ended)) = (CancellationToken::new(), watch::channel(None));
        let jvm = Jvm::new(container.clone(), kill.clone(), ended);
        tokio::spawn(async move {
            let ended = kill.run_until_cancelled(container.follow(log)).await;
            container.remove().await;
            report.send_replace(Some(ended.unwrap_or(Ended { success: false, how: "killed".into() })));
        });
        Ok(jvm)
    }

    async fn close(&self) {
        self.holder.remove().await;
    }
}

/// Dropping it removes it; where that is too late, the reaper does.
struct Container {
    engine: Engine,
    id: String,
}

impl Container {
    /// Copies the output until the container ends.
    async fn follow(&self, log: Log) -> Ended {
        let options = LogsOptions { follow: true, stdout: true, stderr: true, ..Default::default() };
        let mut output = self.engine.docker.logs(&self.id, Some(options));
        while let Some(Ok(chunk)) = output.next().await {
            log.write(chunk.as_ref());
        }
        match self.engine.exit_code(&self.id).await {
            Ok(code) => Ended { success: code == 0, how: format!("exit status: {code}") },
            Err(error) => Ended { success: false, how: error.to_string() },
        }
    }

    async fn remove(&self) {
        if let Err(error) = self.engine.remove(&self.id).await {
            tracing::warn!("{error:#}");
        }
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let (engine, id) = (self.engine.clone(), self.id.clone());
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move { engine.remove(&id).await });
        }
    }
}

#[async_trait]
impl Control for Arc<Container> {
    async fn terminate(&self) -> Result<()> {
        self.engine.terminate(&self.id).await
    }

    async fn set_paused(&self, paused: bool) -> Result<()> {
        self.engine.set_paused(&self.id, paused).await
    }

    async fn status(&self) -> Option<String> {
        let cmd = Some(vec!["cat", "/proc/1/status"]);
        let options = CreateExecOptions { cmd, attach_stdout: Some(true), ..Default::default() };
        let exec = self.engine.docker.create_exec(&self.id, options).await.ok()?;
        let StartExecResults::Attached { output, .. } = self.engine.docker.start_exec(&exec.id, None).await.ok()?
        else {
            return None;
        };
        Some(output.filter_map(async |chunk| Some(chunk.ok()?.to_string())).collect().await)
    }
}

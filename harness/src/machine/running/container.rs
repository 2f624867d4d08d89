//! A program in an image, with its pipes attached. testcontainers cannot write to a container's input.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use anyhow::{Context, Result};
use futures::StreamExt;
use testcontainers::bollard::container::{AttachContainerResults, LogOutput};
use testcontainers::bollard::models::{
    ContainerCreateBody, HostConfig, HostConfigLogConfig, Mount, MountType, PortBinding,
};
use testcontainers::bollard::query_parameters::AttachContainerOptions;
use tokio::io::{AsyncWriteExt, duplex};

use super::Pipes;
use crate::machine::toolchain::Launch;
use crate::machine::{Engine, Machine};

const PIPE_SIZE: usize = 64 << 10;

/// The user's variables that tell a tool how to reach its registry, in either letter case.
const CARRIED_OVER: [&str; 13] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST",
    "GOPROXY",
    "GOPRIVATE",
    "GOSUMDB",
    "GONOSUMDB",
    "NPM_CONFIG_REGISTRY",
    "CONDA_CHANNEL_ALIAS",
];

#[derive(Clone, Copy)]
pub enum Network<'a> {
    /// The engine's usual one, for a tool that fetches.
    Outside,
    /// One of its own, with this port published on the host's loopback. Its ephemeral ports lie below any host's.
    Publishing(u16),
    /// That of another container.
    Of(&'a Container),
}

#[derive(Clone)]
pub struct Container {
    engine: Box<Engine>,
    id: String,
}

impl Container {
    pub(super) async fn create(machine: &Machine, image: &str, launch: &Launch, network: Network<'_>) -> Result<Self> {
        let engine = machine.engine().await?;
        engine.ensure_image(image, machine.cache.offline()).await?;
        // The image knows nothing of the calling user, and so has no home for them.
        let home = machine.cache.root().join("home");
        std::fs::create_dir_all(&home)?;
        let mut env = vec![format!("HOME={}", home.display()), "USER=kmatrix".to_owned()];
        let (label, run) = machine.reaper.label();
        let mut host = HostConfig {
            mounts: Some(mounts(machine, launch)?),
            // Or the engine would keep a flood on its disk.
            log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
            ..HostConfig::default()
        };
        let mut exposed_ports = None;
        match network {
            Network::Outside => {
                let names = CARRIED_OVER.iter().flat_map(|name| [(*name).to_owned(), name.to_lowercase()]);
                env.extend(names.filter_map(|name| Some(format!("{name}={}", std::env::var(&name).ok()?))));
            }
            Network::Publishing(port) => {
                let binding = PortBinding { host_ip: Some("127.0.0.1".into()), host_port: None };
                exposed_ports = Some(vec![format!("{port}/tcp")]);
                host.port_bindings = Some([(format!("{port}/tcp"), Some(vec![binding]))].into());
                host.sysctls = Some([("net.ipv4.ip_local_port_range".into(), "10000 30000".into())].into());
            }
            Network::Of(other) => host.network_mode = Some(format!("container:{}", other.id)),
        }
        env.extend(launch.env.iter().map(|(name, value)| format!("{name}={value}")));
        let body = ContainerCreateBody {
            image: Some(image.to_owned()),
            entrypoint: Some(vec![launch.program.clone()]),
            cmd: Some(launch.args.clone()),
            env: Some(env),
            working_dir: Some(launch.dir.as_ref().unwrap_or(&home).to_string_lossy().into_owned()),
            user: Some(engine.user.clone()),
            labels: Some([(label.to_owned(), run)].into()),
            open_stdin: Some(true),
            stdin_once: Some(true),
            exposed_ports,
            host_config: Some(host),
            ..ContainerCreateBody::default()
        };
        Ok(Self { id: engine.docker.create_container(None, body).await?.id, engine: Box::new(engine.clone()) })
    }

    pub(super) async fn start(&self) -> Result<Pipes> {
        let all =
            AttachContainerOptions { stream: true, stdin: true, stdout: true, stderr: true, ..Default::default() };
        let AttachContainerResults { mut output, mut input } =
            self.engine.docker.attach_container(&self.id, Some(all)).await?;
        self.engine.docker.start_container(&self.id, None).await?;
        let [(stdin, mut from_stdin), (stdout, mut to_stdout), (stderr, mut to_stderr)] = [PIPE_SIZE; 3].map(duplex);
        tokio::spawn(async move {
            tokio::io::copy(&mut from_stdin, &mut input).await?;
            input.shutdown().await
        });
        tokio::spawn(async move {
            while let Some(Ok(chunk)) = output.next().await {
                let pipe = if matches!(chunk, LogOutput::StdErr { .. }) { &mut to_stderr } else { &mut to_stdout };
                // Read on when nobody listens, as the engine cannot remove a container whose output is stuck.
                let _ = pipe.write_all(chunk.as_ref()).await;
            }
        });
        Ok(Pipes { stdin: Box::new(stdin), stdout: Box::new(stdout), stderr: Box::new(stderr) })
    }

    /// The port on the host's loopback that leads to this one inside.
    pub async fn published(&self, port: u16) -> Result<u16> {
        let settings = self.engine.docker.inspect_container(&self.id, None).await?.network_settings;
        let on_host = || settings?.ports?.remove(&format!("{port}/tcp"))??.pop()?.host_port?.parse().ok();
        on_host().context("the engine did not publish the port")
    }

    pub(super) async fn wait(&self) -> Result<ExitStatus> {
        let code = self.engine.exit_code(&self.id).await?;
        // An engine tells of SIGKILL, as from the kernel when memory runs out, the way a shell does.
        Ok(ExitStatus::from_raw(if code == 128 + libc::SIGKILL { libc::SIGKILL } else { code << 8 }))
    }

    pub(super) async fn freeze(&self, frozen: bool) -> Result<()> {
        self.engine.set_paused(&self.id, frozen).await
    }

    pub(super) async fn terminate(&self) -> Result<()> {
        self.engine.terminate(&self.id).await
    }

    pub(super) async fn remove(&self) {
        if let Err(error) = self.engine.remove(&self.id).await {
            tracing::warn!("{error:#}");
        }
    }
}

/// The cache, which holds the scratch folder, and whatever else the program names; each at its own path.
fn mounts(machine: &Machine, launch: &Launch) -> Result<Vec<Mount>> {
    let named = launch.mounts.iter().chain(&launch.dir).map(std::path::absolute);
    let mut paths = named.collect::<Result<BTreeSet<_>, _>>()?;
    paths.retain(|path| !path.starts_with(machine.cache.root()));
    paths.insert(machine.cache.root().to_owned());
    let bind = |path: std::path::PathBuf| {
        let path = Some(path.to_string_lossy().into_owned());
        Mount { source: path.clone(), target: path, typ: Some(MountType::BIND), ..Mount::default() }
    };
    Ok(paths.into_iter().map(bind).collect())
}

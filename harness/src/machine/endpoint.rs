//! Where the container engine listens. testcontainers knows `DOCKER_HOST` and Docker's own sockets, but neither the
//! contexts by which Colima, OrbStack and Rancher Desktop announce theirs, nor that of a rootless engine.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const VARIABLE: &str = "DOCKER_HOST";

/// What `DOCKER_HOST` has to be for testcontainers to reach the engine that `docker` would, unless it is set.
pub fn of_docker_command() -> Option<String> {
    if env::var_os(VARIABLE).is_some() {
        return None;
    }
    let config = env::var_os("DOCKER_CONFIG").map(PathBuf::from).or_else(|| Some(dirs::home_dir()?.join(".docker")));
    let chosen = env::var("DOCKER_CONTEXT").ok().filter(|name| !name.is_empty());
    let rootless = || dirs::runtime_dir().filter(|_| !Path::new("/var/run/docker.sock").exists());
    let socket = config.and_then(|config| context_socket(&config, chosen));
    let socket = socket.or_else(|| Some(rootless()?.join("docker.sock"))).filter(|socket| socket.exists())?;
    Some(format!("unix://{}", socket.display()))
}

fn context_socket(config: &Path, chosen: Option<String>) -> Option<PathBuf> {
    let read = |file: PathBuf| serde_json::from_slice::<Value>(&std::fs::read(file).ok()?).ok();
    let name = chosen.or_else(|| Some(read(config.join("config.json"))?["currentContext"].as_str()?.to_owned()))?;
    let context = read(config.join("contexts/meta").join(hex::encode(Sha256::digest(name))).join("meta.json"))?;
    Some(context["Endpoints"]["docker"]["Host"].as_str()?.strip_prefix("unix://")?.into())
}

/// Brokers' ports are published on the engine's loopback, which has to be ours.
pub async fn ensure_local(endpoint: &str) -> Result<()> {
    let Some(("tcp" | "http" | "https", address)) = endpoint.split_once("://") else { return Ok(()) };
    // An address that does not resolve fails later, with the engine's own error.
    let Ok(mut resolved) = tokio::net::lookup_host(address.trim_end_matches('/')).await else { return Ok(()) };
    ensure!(resolved.any(|address| address.ip().is_loopback()), "the engine in {VARIABLE} is on another machine");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_current_context_names_the_socket_unless_another_is_chosen() {
        let config = tempfile::tempdir().unwrap();
        // The SHA-256 of `colima`.
        let folder =
            config.path().join("contexts/meta/f24fd3749c1368328e2b149bec149cb6795619f244c5b584e844961215dadd16");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("meta.json"), r#"{"Endpoints":{"docker":{"Host":"unix:///vm/docker.sock"}}}"#)
            .unwrap();
        assert_eq!(context_socket(config.path(), None), None);
        std::fs::write(config.path().join("config.json"), r#"{"currentContext":"colima"}"#).unwrap();
        assert_eq!(context_socket(config.path(), None), Some("/vm/docker.sock".into()));
        assert_eq!(context_socket(config.path(), Some("default".into())), None);
    }

    /// Numeric addresses are only parsed: nothing is looked up or contacted.
    #[tokio::test]
    async fn an_engine_on_another_machine_is_refused() {
        for local in ["", "unix:///run/docker.sock", "tcp://127.0.0.1:2375", "tcp://[::1]:2375/"] {
            assert!(ensure_local(local).await.is_ok(), "{local}");
        }
        assert!(ensure_local("tcp://192.0.2.1:2375").await.is_err());
    }
}

//! What all of a run's secured clusters share: the keyring, and a Kerberos KDC. Each is made when first needed.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tokio::sync::OnceCell;

use super::jvm_setup::JvmSetup;
use super::log::NodeLog;
use super::recipe::jvm::{self, JavaProgram};
use super::runtime::{JavaCommand, Jvm, JvmNetwork};
use crate::credentials::{Keyring, kerberos};
use crate::machine::Machine;
use crate::machine::maven::{self, Dependency};
use crate::model::security::{CLIENT, HOST};

const START_DEADLINE: Duration = Duration::from_secs(180);

#[derive(Default)]
pub struct Realm {
    keyring: OnceCell<Arc<Keyring>>,
    kdc: OnceCell<Kdc>,
}

/// Apache Kerby, behind the launcher that Hadoop has for it. It runs where the brokers do.
struct Kdc {
    /// On the host.
    port: u16,
    jvm: Jvm,
    _network: JvmNetwork,
}

impl Realm {
    pub async fn keyring(&self, machine: &Machine) -> Result<Arc<Keyring>> {
        let scratch = machine.reaper.scratch().to_owned();
        let make = async || tokio::task::spawn_blocking(move || Keyring::make(&scratch).map(Arc::new)).await?;
        Ok(self.keyring.get_or_try_init(make).await.context("cannot make the run's certificates")?.clone())
    }

    pub fn secrets(&self) -> Vec<String> {
        self.keyring.get().map(|keyring| keyring.secrets()).unwrap_or_default()
    }

    pub async fn start_kdc(&self, setup: &JvmSetup, keyring: &Keyring) -> Result<()> {
        self.kdc.get_or_try_init(|| Kdc::start(setup, keyring)).await.context("the Kerberos KDC did not start")?;
        Ok(())
    }

    pub fn kdc_port(&self) -> Option<u16> {
        self.kdc.get().map(|kdc| kdc.port)
    }

    pub fn kdc_died(&self) -> Option<String> {
        Some(format!("the Kerberos KDC ended ({})", self.kdc.get()?.jvm.ended()?.how))
    }
}

pub async fn kdc_class_path(machine: &Machine) -> Result<String> {
    let launcher = Dependency::new("org.apache.hadoop", "hadoop-minikdc", "3.4.1").without("junit:*");
    let jars = maven::resolve(machine, "kdc", &[launcher]).await.context("cannot get Apache Kerby")?;
    Ok(std::env::join_paths(jars.into_iter().map(|jar| jar.path))?.to_string_lossy().into_owned())
}

impl Kdc {
    async fn start(setup: &JvmSetup, keyring: &Keyring) -> Result<Self> {
        let class_path = kdc_class_path(&setup.machine).await?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let interface = if setup.runtime.isolated() { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        let (name, domain) = kerberos::REALM.split_once('.').context("the realm has no domain")?;
        let dir = keyring.file("kdc");
        fs::create_dir_all(&dir)?;
        let settings = format!("org.name={name}\norg.domain={domain}\nkdc.bind.address={interface}\nkdc.port={port}\n");
        fs::write(dir.join("kdc.properties"), settings)?;
        fs::write(dir.join(jvm::LOG4J_FILE), jvm::log4j())?;

        let mut args = jvm::flags(JavaProgram::Formatter, false);
        args.push(format!("-Dlog4j.configuration=file:{}", jvm::LOG4J_FILE));
        let service = format!("{}/{}", kerberos::SERVICE, HOST);
        let main = "org.apache.hadoop.minikdc.MiniKdc";
        args.extend(
            ["-cp", &class_path, main, ".", "kdc.properties", "all.keytab", CLIENT, &service].map(String::from),
        );
        let (network, log, began) = (setup.runtime.network(&[port], &[]).await?, NodeLog::default(), Instant::now());
        let jvm =
            network.spawn(JavaCommand { args, dir: dir.clone(), small: true, background: false }, log.clone()).await?;
        while !log.since(began).iter().any(|(_, text)| text.contains("MiniKdc Running")) {
            if jvm.ended().is_some() || began.elapsed() > START_DEADLINE {
                bail!(log.cause(began).unwrap_or_else(|| "it logged no error".into()));
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }

        let (port, keytab) = (network.address(port).port(), fs::read(dir.join("all.keytab"))?);
        keyring.write(kerberos::CLIENT_KEYTAB, kerberos::keytab_of(&keytab, CLIENT)?)?;
        keyring.write(kerberos::BROKER_KEYTAB, kerberos::keytab_of(&keytab, kerberos::SERVICE)?)?;
        keyring.write(kerberos::CONFIG_FILE, kerberos::config(port))?;
        Ok(Self { port, jvm, _network: network })
    }
}

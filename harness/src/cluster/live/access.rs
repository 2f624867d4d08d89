//! How clients get into a secured cluster.

use anyhow::{Context, Result, ensure};

use super::Cluster;
use crate::cluster::recipe::properties_file;
use crate::credentials::{self, Keyring, export};
use crate::model::client::protocol::Security;
use crate::model::security::{Mechanism, SecurityMode};
use crate::model::settings::Properties;
use crate::wire::tap::{TapPort, Termination};

impl Cluster {
    /// All that a client in this mode connects to: the brokers, and the KDC.
    pub fn addresses(&self, mode: SecurityMode) -> String {
        let kdc = self.setup.realm.kdc_port().filter(|_| self.spec.uses_kerberos());
        self.bootstrap(mode) + &kdc.map_or(String::new(), |port| format!(",127.0.0.1:{port}"))
    }

    /// What a client needs to get in; `None` for plaintext. Its files lie in the run's scratch folder.
    pub fn client_security(&self, mode: SecurityMode) -> Option<Security> {
        self.keyring()?.client(mode, None)
    }

    /// What that client's process needs in its environment. It holds no secret.
    pub fn client_environment(&self, mode: SecurityMode) -> Vec<(String, String)> {
        let kerberos = mode.sasl == Some(Mechanism::Gssapi);
        if kerberos { credentials::driver_environment(self.setup.machine.reaper.scratch()) } else { Vec::new() }
    }

    pub fn keyring(&self) -> Option<&Keyring> {
        self.keyring.as_deref()
    }

    /// A further port, which refuses connections until it is routed to the listener whose address comes with it.
    pub fn closed_port(&self, mode: SecurityMode) -> Result<(TapPort, std::net::SocketAddr)> {
        let (&id, _) = self.nodes.iter().find(|(_, node)| node.is_up()).context("no node is running")?;
        ensure!(self.spec.security.contains(&mode), "the cluster has no `{mode}` listener");
        Ok((self.tap.bind(id)?, self.address(id, mode)))
    }

    /// A further port to a listener, through which a client meets the broker's own TLS stack; or an `impostor`, who
    /// has a properly signed certificate for another host.
    pub fn direct_tls_port(&self, mode: SecurityMode, impostor: bool) -> Result<TapPort> {
        let (port, listener) = self.closed_port(mode)?;
        if let Some(keyring) = self.keyring().filter(|_| impostor) {
            port.terminate(Termination::new(keyring, mode, true, &self.spec.properties)?);
        }
        port.route(Some(listener));
        Ok(port)
    }

    /// The credentials as environment variables. Three name files: of properties for Java and for librdkafka, and one
    /// that gives a shell all the variables. Plaintext has none.
    pub fn export(&self, mode: SecurityMode) -> Result<Properties> {
        let Some((keyring, security)) = self.keyring().zip(self.client_security(mode)) else {
            return Ok(Properties::new());
        };
        let file = |name: &str, text: String| {
            keyring.write(&format!("{mode}.{name}"), text).map(|path| path.display().to_string())
        };
        let java = properties_file(&export::for_java(mode, &security));
        let librdkafka =
            export::for_librdkafka(mode, &security).iter().map(|(name, value)| format!("{name}={value}\n")).collect();
        let mut variables = export::variables(mode, &security);
        variables.extend(self.client_environment(mode));
        variables.insert("KAFKA_JAVA_PROPERTIES".into(), file("java.properties", java)?);
        variables.insert("KAFKA_LIBRDKAFKA_PROPERTIES".into(), file("librdkafka.properties", librdkafka)?);
        let script =
            variables.iter().map(|(name, value)| format!("export {name}={}\n", shell_words::quote(value))).collect();
        variables.insert("KAFKA_ENV_FILE".into(), file("env", script)?);
        Ok(variables)
    }
}

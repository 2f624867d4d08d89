//! What every format calls a cell, and says of it.

use crate::model::report::CellReport;

impl CellReport {
    /// Such as `2.8.2` or `old-format (2.8.2)`.
    pub fn broker_label(&self) -> String {
        if self.broker == self.broker_version {
            self.broker.clone()
        } else {
            format!("{} ({})", self.broker, self.broker_version)
        }
    }

    /// Such as `billing 3.9.1`.
    pub fn client_label(&self) -> String {
        format!("{} {}", self.client, self.client_version).trim_end().to_owned()
    }

    /// Such as `sarama 1.45.0 on 2.8.2`.
    pub fn pairing_label(&self) -> String {
        format!("{} on {}", self.client_label(), self.broker_label())
    }

    /// What tells it from the other cells of its pairing, such as `commit [tuned, tls]`.
    pub fn case_label(&self) -> String {
        let axes = [(&self.config, "default"), (&self.security, "plaintext")];
        let unusual = axes.into_iter().filter(|(value, usual)| value != usual).map(|(value, _)| value.clone());
        let notes: Vec<_> = unusual.chain(self.roles.iter().map(|(role, client)| format!("{role}={client}"))).collect();
        if notes.is_empty() { self.scenario.clone() } else { format!("{} [{}]", self.scenario, notes.join(", ")) }
    }

    /// The same for all cells that share a problem.
    pub fn cause(&self) -> &str {
        let title = self.detail.diagnosis.as_ref().map(|diagnosis| diagnosis.title.as_str());
        title.filter(|title| !title.is_empty()).unwrap_or(&self.summary)
    }

    pub fn remedy(&self) -> Option<&str> {
        self.detail.diagnosis.as_ref().map(|diagnosis| diagnosis.remedy.as_str()).filter(|remedy| !remedy.is_empty())
    }
}

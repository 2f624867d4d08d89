//! What a report keeps of a cell's entries in its matrix, so that the cell can be saved as an incident.

use serde_json::{Map, Value, json};

use crate::base::is_secret;
use crate::base::yaml::{self, Node};
use crate::model::client::ClientSource;
use crate::model::report::Setup;
use crate::model::settings::{Config, Resolved, hide_secrets};
use crate::plan::files::built_in;
use crate::plan::{Cell, ClusterPlan};
use crate::settings;

pub fn of(cell: &Cell, cluster: &ClusterPlan) -> Setup {
    let (client, scenario) = (&cell.client, &cell.scenario);
    let built_in = built_in::templates().unwrap_or_default().iter().find(|each| each.source() == scenario.source);
    let can_be_shown = || yaml::parse(&scenario.name, &scenario.source).is_ok_and(|root| !holds_secret(&root));
    Setup {
        published: matches!(
            client.request.source,
            ClientSource::BuiltIn | ClientSource::Release(_) | ClientSource::Pom(_)
        ),
        api: client.api.clone(),
        with: client.request.with.clone(),
        features: client.request.features.clone(),
        settings: config(&cell.config, client.dialect()),
        acls: cluster.spec.acls.clone(),
        built_in: built_in.map(|template| template.name.clone()),
        source: (built_in.is_none() && can_be_shown()).then(|| scenario.source.clone()),
        params: hide_secrets(&scenario.params),
        players: cell.roles.iter().map(|(role, client)| (role.clone(), client.request.library.clone())).collect(),
    }
}

fn config(config: &Config, library: &str) -> Map<String, Value> {
    let mut sections = Map::new();
    for (name, properties) in
        [("common", &config.common), ("producer", &config.producer), ("consumer", &config.consumer)]
    {
        // These never reach a client, and are where addresses and credentials stand.
        let mut properties = hide_secrets(properties);
        properties.retain(|name, _| !settings::is_harness_own(name));
        if !properties.is_empty() {
            sections.insert(name.to_owned(), json!(properties));
        }
    }
    if let Some(native) = config.native.get(library) {
        let shown = Resolved { native: native.clone(), ..Resolved::default() }.without_secrets().native;
        sections.insert("native".to_owned(), json!({ library: shown }));
    }
    sections
}

fn holds_secret(node: &Node) -> bool {
    match &node.value {
        yaml::Value::Scalar { .. } => false,
        yaml::Value::List(items) => items.iter().any(holds_secret),
        yaml::Value::Map(entries) => {
            entries.iter().any(|(key, value)| key.text().is_some_and(is_secret) || holds_secret(value))
        }
    }
}

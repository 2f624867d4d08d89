//! A topic's access list.

use anyhow::Result;
use kafka_protocol::messages::DescribeAclsRequest;

use super::retry::accept_with;
use super::{Observer, text};
use crate::model::client::protocol::Acl;
use crate::model::security::{Operation, Resource};

const ANY: i8 = 1;
const ALLOW: i8 = 3;
const LITERAL: i8 = 3;

impl Observer {
    /// The entries for exactly this name, whether as a literal or as a prefix. One for a prefix ends in `*`.
    pub async fn acls(&self, topic: &str) -> Result<Vec<Acl>> {
        let request = |version| {
            DescribeAclsRequest::default()
                .with_resource_type_filter(Resource::Topic as i8)
                .with_resource_name_filter(Some(text(topic)))
                .with_pattern_type_filter(if version == 0 { LITERAL } else { ANY })
                .with_principal_filter(None)
                .with_host_filter(None)
                .with_operation(ANY)
                .with_permission_type(ANY)
        };
        let reply = self
            .retry(&format!("read the ACLs of {topic}"), || async {
                let reply = self.call(self.any_node()?, request).await?;
                accept_with(reply.error_code, &reply.error_message).map(|()| reply)
            })
            .await?;
        let entries = reply.resources.iter().flat_map(|resource| resource.acls.iter().map(move |acl| (resource, acl)));
        Ok(entries
            .map(|(resource, acl)| Acl {
                topic: format!("{}{}", resource.resource_name, if resource.pattern_type == LITERAL { "" } else { "*" }),
                principal: acl.principal.to_string(),
                operation: match acl.operation {
                    read if read == Operation::Read as i8 => "read".to_owned(),
                    other => format!("do operation {other} on"),
                },
                permission: if acl.permission_type == ALLOW { "allow" } else { "deny" }.to_owned(),
            })
            .collect())
    }
}

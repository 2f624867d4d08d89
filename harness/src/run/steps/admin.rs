//! The step `admin`: one call of the library's admin client, held against what the broker says to the observer.

mod groups;
mod topics;

use std::time::Duration;

use super::clients::{ClientHandle, ClientSpec, OpenClients};
use super::{Ctx, Done};
use crate::judge::verdict::Stop;
use crate::model::client::protocol::{Acl, AdminRequest, Reply, Request};
use crate::model::scenario::{ADMIN, AdminCall, AdminStep, Expect};
use crate::model::settings::{Properties, Role};

const POLL: Duration = Duration::from_millis(40);
const PRINCIPAL: &str = "User:auditor";

/// An admin client at one step.
struct Call<'a> {
    ctx: Ctx<'a>,
    step: &'a AdminStep,
    client: ClientHandle,
    topic: String,
}

/// Why a call is not checked any further.
enum Ended {
    /// The library gave an error, as the step allows.
    Refused,
    Stopped(Stop),
}

impl<T: Into<Stop>> From<T> for Ended {
    fn from(stop: T) -> Self {
        Self::Stopped(stop.into())
    }
}

type Checked = Result<(), Ended>;

pub async fn call(ctx: Ctx<'_>, clients: &mut OpenClients, admin: &mut Option<ClientHandle>, step: &AdminStep) -> Done {
    let client = match admin {
        Some(client) => client,
        None => {
            let settings = Properties::new();
            let spec =
                ClientSpec { name: ADMIN, role: None, kind: Role::Producer, settings, member: None, probe: None };
            admin.insert(clients.open(ctx, spec, Request::Admin).await?.0)
        }
    };
    let client = ClientHandle { uses: vec![step.call.feature()], ..client.clone() };
    let call = Call { ctx, step, client, topic: ctx.names.topic(step.topic.as_deref()) };
    ctx.recorder.await_harness();
    let checked = match step.call {
        AdminCall::CreateTopic => call.create_topic().await,
        AdminCall::ListTopics => call.list_topics().await,
        AdminCall::DescribeTopic => call.describe_topic().await,
        AdminCall::AddPartitions => call.add_partitions().await,
        AdminCall::DeleteTopic => call.delete_topic().await,
        AdminCall::DescribeConfig => call.describe_config().await,
        AdminCall::AlterConfig => call.alter_config().await,
        AdminCall::ListOffsets => call.list_offsets().await,
        AdminCall::DeleteRecords => call.delete_records().await,
        AdminCall::ListGroups => call.list_groups().await,
        AdminCall::DescribeGroup => call.describe_group().await,
        AdminCall::ListGroupOffsets => call.list_group_offsets().await,
        AdminCall::AlterGroupOffsets => call.alter_group_offsets().await,
        AdminCall::CreateAcl => call.change_acl(true).await,
        AdminCall::DeleteAcl => call.change_acl(false).await,
        AdminCall::DescribeAcls => call.describe_acls().await,
    };
    match checked {
        Ok(()) | Err(Ended::Refused) => Ok(()),
        Err(Ended::Stopped(stop)) => Err(stop),
    }
}

pub async fn close(ctx: Ctx<'_>, clients: &mut OpenClients, admin: &mut Option<ClientHandle>) -> Done {
    let Some(client) = admin.take() else { return Ok(()) };
    ctx.recorder.await_clients([&client], "the admin client's close had not returned");
    let closed = client.call("Closing the admin client", Request::Close).await;
    clients.forget(&client);
    closed.map(drop)
}

impl Call<'_> {
    async fn ask(&self, request: AdminRequest) -> Result<Reply, Ended> {
        let (recorder, call) = (&self.ctx.recorder, self.step.call);
        recorder.await_clients([&self.client], format!("the admin call {call} had not returned"));
        let answer = self.client.call(&format!("The admin call {call}"), Request::Administer(request)).await;
        recorder.await_harness();
        match (answer, self.step.expect) {
            (Ok(_), Expect::Refused) => {
                Err(self.wrong(format!("The admin call {call} reported success, though the broker had to refuse it.")))
            }
            (Err(ref stop), Expect::Refused | Expect::Either) if let Some(error) = stop.client_error() => {
                recorder.handed(ADMIN, error.clone());
                Err(Ended::Refused)
            }
            (answer, _) => Ok(answer?),
        }
    }

    fn wrong(&self, sentence: String) -> Ended {
        self.client.misreported("the result of an admin call", sentence).into()
    }

    /// `what` is such as `the partitions of orders`.
    fn same<T: PartialEq + std::fmt::Debug>(&self, what: &str, told: T, held: T) -> Checked {
        if told == held {
            return Ok(());
        }
        Err(self.wrong(format!(
            "The admin call {} gave {told:?} as {what}, where the broker has {held:?}.",
            self.step.call
        )))
    }

    /// Waits until `lacking` names nothing that the call has yet to bring about, as brokers learn of a change late.
    async fn takes_effect<F>(&self, lacking: impl Fn() -> F) -> Checked
    where
        F: Future<Output = anyhow::Result<Option<String>>>,
    {
        while let Some(lack) = lacking().await? {
            let state = format!("{lack}, though the admin call {} had reported success", self.step.call);
            self.ctx.recorder.await_clients([&self.client], state);
            tokio::time::sleep(POLL).await;
        }
        self.ctx.recorder.await_harness();
        Ok(())
    }

    async fn change_acl(&self, create: bool) -> Checked {
        let (topic, principal) = (self.topic.clone(), PRINCIPAL.to_owned());
        let acl = Acl {
            topic: topic.clone(),
            principal: principal.clone(),
            operation: "read".into(),
            permission: "allow".into(),
        };
        self.ask(if create {
            AdminRequest::CreateAcl { topic, principal }
        } else {
            AdminRequest::DeleteAcl { topic, principal }
        })
        .await?;
        let wanted = Vec::from_iter(create.then_some(acl));
        self.takes_effect(|| async {
            let held = self.ctx.observer().acls(&self.topic).await?;
            Ok((held != wanted).then(|| format!("the ACLs of {} were {:?}", self.topic, in_words(&held))))
        })
        .await
    }

    async fn describe_acls(&self) -> Checked {
        let told = self.ask(AdminRequest::DescribeAcls { topic: self.topic.clone() }).await?.acls;
        let held = self.ctx.observer().acls(&self.topic).await?;
        self.same(&format!("the ACLs of {}", self.topic), in_words(&told), in_words(&held))
    }
}

fn in_words(acls: &[Acl]) -> Vec<String> {
    let words = |Acl { topic, principal, operation, permission }: &Acl| {
        format!("{} {principal} to {} {topic}", permission.to_lowercase(), operation.to_lowercase())
    };
    let mut all: Vec<_> = acls.iter().map(words).collect();
    all.sort();
    all
}

//! Admin calls on groups and their offsets.

use std::collections::{BTreeMap, BTreeSet};

use super::{Call, Checked};
use crate::judge::history::label;
use crate::model::client::protocol::{AdminRequest, Position, ToldOffsets};
use crate::model::kafka::TopicPartition;
use crate::run::steps::groups::offsets::wrong_offset;
use crate::run::steps::groups::positions::note_set;

impl Call<'_> {
    pub(super) fn group(&self) -> String {
        self.ctx.names.group(self.step.group.as_deref())
    }

    pub(super) async fn list_groups(&self) -> Checked {
        let names = self.ask(AdminRequest::ListGroups).await?.names;
        let own = |names: Vec<String>| -> BTreeSet<_> {
            names.into_iter().filter(|name| name.starts_with(self.ctx.names.prefix)).collect()
        };
        self.same("the scenario's groups", own(names), own(self.ctx.observer().groups().await?))
    }

    pub(super) async fn describe_group(&self) -> Checked {
        let group = self.group();
        let told = self.ask(AdminRequest::DescribeGroup { group: group.clone() }).await?;
        let held = self.ctx.observer().group(&group).await?;
        // Libraries spell a state as `PreparingRebalance` or as `PREPARING_REBALANCE`.
        let plain = |state: &str| state.replace('_', "").to_lowercase();
        self.same(&format!("the state of {group}"), plain(&told.state), plain(&held.state))?;
        let held: BTreeMap<_, _> = held.members.iter().map(|member| (&member.client_id, &member.partitions)).collect();
        let ids = told.members.iter().map(|member| &member.client_id).collect::<BTreeSet<_>>();
        self.same(&format!("the members of {group}"), ids, held.keys().copied().collect())?;
        let labels = |places: &[TopicPartition]| places.iter().map(label).collect::<BTreeSet<_>>();
        told.members.iter().filter_map(|it| Some((&it.client_id, it.partitions.as_ref()?))).try_for_each(
            |(id, places)| self.same(&format!("the partitions of member {id}"), labels(places), labels(held[id])),
        )
    }

    pub(super) async fn list_group_offsets(&self) -> Checked {
        let (group, partitions) = (self.group(), self.ctx.recorder.partitions(std::slice::from_ref(&self.topic)));
        let request = AdminRequest::ListGroupOffsets { group: group.clone(), partitions: partitions.clone() };
        let told = self.ask(request).await?.offsets;
        // A library may leave out a partition that has no commit.
        let of = |place: &TopicPartition| {
            let committed = told.iter().find(|told| told.place == *place).and_then(|told| told.committed).or(Some(-1));
            ToldOffsets { place: place.clone(), committed, position: None, start: None, end: None }
        };
        let wrong = wrong_offset(self.ctx, &group, &partitions, &Vec::from_iter(partitions.iter().map(of))).await?;
        wrong.map_or(Ok(()), |sentence| Err(self.wrong(sentence)))
    }

    pub(super) async fn alter_group_offsets(&self) -> Checked {
        let (group, offsets) = (self.group(), self.offsets());
        self.ask(AdminRequest::AlterGroupOffsets { group: group.clone(), offsets: Position::all(&offsets) }).await?;
        let held = self.ctx.observer().committed(&group, &Vec::from_iter(offsets.keys().cloned())).await?;
        if let Some((place, wanted)) = offsets.iter().find(|(place, wanted)| held.get(place) != Some(wanted)) {
            let held = held.get(place).map_or("none".to_owned(), i64::to_string);
            let sentence = format!(
                "The admin client set the offset of {} to {wanted}, but the broker holds {held}.",
                label(place)
            );
            return Err(self.wrong(sentence));
        }
        Ok(note_set(self.ctx, &group, offsets).await?)
    }
}

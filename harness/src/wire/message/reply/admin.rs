//! The error codes in the replies to the admin requests that applications commonly send.

use super::super::super::reader::Reader;
use super::super::width;
use super::Walk;
use crate::model::kafka::names::api;

/// Whether this version has compact lengths and tagged fields; `None` for an API that is not read here.
pub fn flexible(key: i16, version: i16) -> Option<bool> {
    let since = match key {
        api::DESCRIBE_CLUSTER => 0,
        api::INCREMENTAL_ALTER_CONFIGS => 1,
        api::DELETE_RECORDS | api::CREATE_PARTITIONS | api::DELETE_GROUPS | api::ALTER_CONFIGS => 2,
        api::DESCRIBE_ACLS | api::CREATE_ACLS => 2,
        api::LIST_GROUPS => 3,
        api::DELETE_TOPICS | api::DESCRIBE_CONFIGS => 4,
        api::CREATE_TOPICS | api::DESCRIBE_GROUPS => 5,
        _ => return None,
    };
    Some(version >= since)
}

impl Walk {
    pub(super) fn admin(&mut self, r: &mut Reader, key: i16, v: i16) -> Option<()> {
        let throttled = match key {
            api::DESCRIBE_GROUPS | api::LIST_GROUPS | api::DELETE_TOPICS => v >= 1,
            api::CREATE_TOPICS => v >= 2,
            _ => true,
        };
        r.skip(width([(throttled, 4)]))?;
        match key {
            api::CREATE_TOPICS => r.each(|r| self.created_topic(r, v))?,
            api::DELETE_TOPICS => r.each(|r| {
                r.string()?;
                r.skip(width([(v >= 6, 16)]))?;
                self.error(r, v >= 5)
            })?,
            api::CREATE_PARTITIONS => r.each(|r| r.string().and_then(|_| self.error(r, true)))?,
            api::DELETE_GROUPS => r.each(|r| r.string().and_then(|_| self.code(r)))?,
            api::DELETE_RECORDS => r.each(|r| {
                r.string()?;
                r.each(|r| r.skip(12).and_then(|()| self.code(r)))
            })?,
            api::CREATE_ACLS => r.each(|r| self.error(r, true))?,
            api::ALTER_CONFIGS | api::INCREMENTAL_ALTER_CONFIGS => r.each(|r| self.resource(r))?,
            api::DESCRIBE_CONFIGS => r.each(|r| self.resource(r).and_then(|()| r.each(|r| config(r, v))))?,
            api::DESCRIBE_GROUPS => r.each(|r| self.described_group(r, v))?,
            // The others lead with their one code.
            _ => return self.error(r, key != api::LIST_GROUPS),
        }
        r.tags()?;
        r.rest().is_empty().then_some(())
    }

    fn error(&mut self, r: &mut Reader, has_message: bool) -> Option<()> {
        self.code(r)?;
        if has_message { self.message(r) } else { Some(()) }
    }

    fn created_topic(&mut self, r: &mut Reader, v: i16) -> Option<()> {
        r.string()?;
        r.skip(width([(v >= 7, 16)]))?;
        self.error(r, v >= 1)?;
        if v >= 5 {
            r.skip(6)?;
            r.each(|r| strings(r, 2).and_then(|()| r.skip(3)))?;
        }
        Some(())
    }

    /// An error, and the kind and name of what it is about.
    fn resource(&mut self, r: &mut Reader) -> Option<()> {
        self.error(r, true)?;
        r.skip(1)?;
        strings(r, 1)
    }

    fn described_group(&mut self, r: &mut Reader, v: i16) -> Option<()> {
        self.error(r, v >= 6)?;
        strings(r, 4)?;
        r.each(|r| {
            strings(r, if v >= 4 { 4 } else { 3 })?;
            r.bytes().and(r.bytes()).map(drop)
        })?;
        r.skip(width([(v >= 3, 4)]))
    }
}

fn config(r: &mut Reader, v: i16) -> Option<()> {
    strings(r, 2)?;
    r.skip(3)?;
    if v >= 1 {
        r.each(|r| strings(r, 2).and_then(|()| r.skip(1)))?;
    }
    if v >= 3 {
        r.skip(1)?;
        strings(r, 1)?;
    }
    Some(())
}

fn strings(r: &mut Reader, count: usize) -> Option<()> {
    (0..count).try_for_each(|_| r.string().map(drop))
}

//! Writes the reply with which a broker would refuse a request.

use super::request::{Header, TopicRef, WireRequest};
use super::{flexible, uses_topic_ids, width};
use crate::model::kafka::names::{api, code};

/// The newest version of each API whose reply can be written.
fn newest(key: i16) -> Option<i16> {
    Some(match key {
        api::PRODUCE | api::METADATA => 13,
        api::FETCH => 18,
        api::LIST_OFFSETS => 11,
        api::OFFSET_COMMIT | api::OFFSET_FETCH => 10,
        api::JOIN_GROUP => 9,
        api::FIND_COORDINATOR | api::INIT_PRODUCER_ID | api::TXN_OFFSET_COMMIT => 6,
        api::SYNC_GROUP | api::LEAVE_GROUP | api::END_TXN => 5,
        api::HEARTBEAT | api::ADD_OFFSETS_TO_TXN => 4,
        api::ADD_PARTITIONS_TO_TXN => 3,
        api::CONSUMER_GROUP_HEARTBEAT => 1,
        _ => return None,
    })
}

/// Whether the tap can answer requests of this API with an error code.
pub fn can_refuse(key: i16) -> bool {
    newest(key).is_some()
}

/// Whether a broker could answer this very request with the error, given that it can for some request of the API.
pub fn could_give(request: &WireRequest, error: i16) -> bool {
    match (request.header.key, error) {
        // A broker waits for its followers only under `acks=all`.
        (
            api::PRODUCE,
            code::NOT_ENOUGH_REPLICAS | code::NOT_ENOUGH_REPLICAS_AFTER_APPEND | code::REQUEST_TIMED_OUT,
        ) => request.facts.acks == Some(-1),
        (api::FETCH, code::FETCH_SESSION_ID_NOT_FOUND | code::INVALID_FETCH_SESSION_EPOCH) => request.in_session,
        (api::FETCH, code::FENCED_LEADER_EPOCH | code::UNKNOWN_LEADER_EPOCH) => request.names_epoch,
        // A fetch within a session may name no partition, and these errors are a partition's.
        (api::FETCH, _) => !request.topics.is_empty(),
        _ => true,
    }
}

/// A whole frame. `None` where the version is too new, or the reply would have no place for the code.
pub fn refusal(request: &WireRequest, error: i16) -> Option<Vec<u8>> {
    let Header { key, version, correlation, .. } = request.header;
    if !request.understood || version > newest(key)? {
        return None;
    }
    let mut writer = Writer {
        out: vec![0; 4],
        flexible: flexible(key, version)?,
        topic_ids: uses_topic_ids(key, version),
        error,
        has_error: false,
    };
    writer.raw(&correlation.to_be_bytes()).tags();
    writer.body(request, key, version).tags();
    let length = u32::try_from(writer.out.len() - 4).ok()?;
    writer.out[..4].copy_from_slice(&length.to_be_bytes());
    writer.has_error.then_some(writer.out)
}

struct Writer {
    out: Vec<u8>,
    flexible: bool,
    topic_ids: bool,
    error: i16,
    has_error: bool,
}

impl Writer {
    fn body(&mut self, request: &WireRequest, key: i16, v: i16) -> &mut Self {
        let topics = &request.topics;
        match key {
            api::PRODUCE => {
                self.partitions(topics, |w| {
                    w.code().absent(width([(true, 8), (v >= 2, 8), (v >= 5, 8)]));
                    w.when(v >= 8, |w| w.count(0).null())
                });
                self.throttle(v >= 1)
            }
            api::FETCH => self.fetch(topics, v),
            api::LIST_OFFSETS => self.throttle(v >= 2).partitions(topics, |w| {
                w.code().when(v == 0, |w| w.count(0)).absent(width([(v >= 1, 16), (v >= 4, 4)]))
            }),
            api::METADATA => self.metadata(topics, v),
            api::OFFSET_COMMIT => self.throttle(v >= 3).partitions(topics, Self::code),
            api::OFFSET_FETCH if v <= 1 => self.partitions(topics, |w| w.absent(8).string(b"").code()),
            api::OFFSET_FETCH if v <= 7 => self.throttle(v >= 3).count(0).code(),
            api::OFFSET_FETCH => self.throttle(true).each(&request.keys, |w, group| w.string(group).count(0).code()),
            api::FIND_COORDINATOR if v <= 3 => self.throttle(v >= 1).code().when(v >= 1, Self::null).no_node(),
            api::FIND_COORDINATOR => {
                self.throttle(true).each(&request.keys, |w, key| w.string(key).no_node().code().null())
            }
            api::JOIN_GROUP => {
                self.throttle(v >= 2).code().absent(4);
                if v >= 7 {
                    self.null().null()
                } else {
                    self.string(b"")
                };
                self.string(b"").zeros(width([(v >= 9, 1)])).string(b"").count(0)
            }
            api::SYNC_GROUP => self.throttle(v >= 1).code().when(v >= 5, |w| w.null().null()).count(0),
            api::HEARTBEAT => self.throttle(v >= 1).code(),
            api::LEAVE_GROUP => self.throttle(v >= 1).code().when(v >= 3, |w| w.count(0)),
            api::INIT_PRODUCER_ID => self.throttle(true).code().absent(width([(true, 10), (v >= 6, 10)])),
            api::END_TXN => self.throttle(true).code().absent(width([(v >= 5, 10)])),
            api::ADD_OFFSETS_TO_TXN => self.throttle(true).code(),
            api::ADD_PARTITIONS_TO_TXN | api::TXN_OFFSET_COMMIT => self.throttle(true).partitions(topics, Self::code),
            api::CONSUMER_GROUP_HEARTBEAT => self.throttle(true).code().null().null().zeros(8).absent(1),
            _ => self,
        }
    }

    /// Session id 0 ends a fetch session, so the client does not count an epoch that the broker never saw.
    fn fetch(&mut self, topics: &[TopicRef], v: i16) -> &mut Self {
        self.throttle(v >= 1);
        let of_session = matches!(self.error, code::FETCH_SESSION_ID_NOT_FOUND | code::INVALID_FETCH_SESSION_EPOCH);
        if v >= 7 && (of_session || topics.is_empty()) {
            return self.code().zeros(4).count(0);
        }
        self.zeros(width([(v >= 7, 6)])).partitions(topics, |w| {
            w.code().absent(width([(true, 8), (v >= 4, 8), (v >= 5, 8)])).when(v >= 4, |w| w.count(0));
            w.absent(width([(v >= 11, 4)])).count(0)
        })
    }

    /// The reply lists no brokers, as Kafka's own refusal of this request does not.
    fn metadata(&mut self, topics: &[TopicRef], v: i16) -> &mut Self {
        let no_operations = i32::MIN.to_be_bytes();
        self.throttle(v >= 3).count(0).when(v >= 2, Self::null).absent(width([(v >= 1, 4)]));
        self.each(topics, |w, topic| {
            w.code().string(topic.name).when(v >= 10, |w| w.raw(&topic.id)).zeros(width([(v >= 1, 1)]));
            w.count(0).when(v >= 8, |w| w.raw(&no_operations))
        });
        let of_all = topics.is_empty() || self.error == code::REBOOTSTRAP_REQUIRED;
        self.when((8..=10).contains(&v), |w| w.raw(&no_operations));
        self.when(v >= 13, |w| if of_all { w.code() } else { w.zeros(2) })
    }

    fn partitions(&mut self, topics: &[TopicRef], rest: impl Fn(&mut Self) -> &mut Self) -> &mut Self {
        self.each(topics, |w, topic| {
            if w.topic_ids {
                w.raw(&topic.id)
            } else {
                w.string(topic.name)
            };
            w.each(&topic.partitions, |w, index| rest(w.raw(&index.to_be_bytes())))
        })
    }

    fn each<T>(&mut self, items: &[T], write: impl for<'w> Fn(&'w mut Self, &T) -> &'w mut Self) -> &mut Self {
        self.count(items.len());
        for item in items {
            write(self, item).tags();
        }
        self
    }

    fn when(&mut self, present: bool, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        if present { write(self) } else { self }
    }

    fn code(&mut self) -> &mut Self {
        self.has_error = true;
        self.raw(&self.error.to_be_bytes())
    }

    fn throttle(&mut self, present: bool) -> &mut Self {
        self.zeros(width([(present, 4)]))
    }

    fn no_node(&mut self) -> &mut Self {
        self.absent(4).string(b"").absent(4)
    }

    fn tags(&mut self) -> &mut Self {
        self.zeros(width([(self.flexible, 1)]))
    }

    fn null(&mut self) -> &mut Self {
        if self.flexible { self.zeros(1) } else { self.absent(2) }
    }

    fn string(&mut self, text: &[u8]) -> &mut Self {
        if self.flexible { self.count(text.len()) } else { self.raw(&(text.len() as u16).to_be_bytes()) }.raw(text)
    }

    /// The length of an array or of bytes.
    fn count(&mut self, count: usize) -> &mut Self {
        if !self.flexible {
            return self.raw(&(count as u32).to_be_bytes());
        }
        let mut rest = count + 1;
        while rest >= 0x80 {
            self.out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.raw(&[rest as u8])
    }

    /// Numbers that are -1, whatever their widths.
    fn absent(&mut self, bytes: usize) -> &mut Self {
        self.out.resize(self.out.len() + bytes, 0xff);
        self
    }

    fn zeros(&mut self, bytes: usize) -> &mut Self {
        self.out.resize(self.out.len() + bytes, 0);
        self
    }

    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self
    }
}

//! What a stream holds besides fields and values.

use std::fmt;

use crate::Str;

/// A stream's bookkeeping. The variants are in file order; the nodes, which hold the entries, come first.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StreamItem<'a> {
    /// The start of a live entry inside a node. Its fields follow as elements.
    Entry {
        /// The entry's ID.
        id: StreamId,
        /// How many fields follow.
        fields: u64,
    },
    /// The length and the IDs of note.
    Info(StreamInfo),
    /// The start of a consumer group.
    Group(Group<'a>),
    /// An entry that the current group delivered and nobody has acknowledged. IDs ascend.
    Pending {
        /// The entry's ID.
        id: StreamId,
        /// When it was last delivered, in Unix milliseconds.
        delivered_at: i64,
        /// How often it was delivered.
        deliveries: u64,
    },
    /// The start of a consumer in the current group.
    Consumer(Consumer<'a>),
    /// A pending entry that belongs to the current consumer. IDs ascend.
    Owned(StreamId),
    /// A pending entry that `XNACK` gave back to the current group, in order of release (Redis 8.8 on).
    Released(StreamId),
    /// The settings for idempotent `XADD` (Redis 8.6 on).
    Idempotency {
        /// How long an ID is remembered.
        window_seconds: u64,
        /// How many IDs are remembered for each producer.
        max_ids: u64,
    },
    /// The start of an idempotent producer, by name.
    Producer(Str<'a>),
    /// An ID that the current producer used.
    Produced {
        /// The producer's own ID for the message.
        message: Str<'a>,
        /// The entry that it became.
        id: StreamId,
    },
    /// Counters of idempotent `XADD`.
    IdempotencyTotals {
        /// IDs ever added.
        added: u64,
        /// Duplicates detected.
        duplicates: u64,
    },
}

/// An entry's ID. It displays as `milliseconds-sequence`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamId {
    /// Usually the Unix time of the entry.
    pub ms: u64,
    /// The order within one millisecond.
    pub sequence: u64,
}

impl From<[u8; 16]> for StreamId {
    fn from(bytes: [u8; 16]) -> Self {
        let id = u128::from_be_bytes(bytes);
        Self { ms: (id >> 64) as u64, sequence: id as u64 }
    }
}

impl From<StreamId> for u128 {
    fn from(id: StreamId) -> Self {
        Self::from(id.ms) << 64 | Self::from(id.sequence)
    }
}

impl fmt::Display for StreamId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.ms, self.sequence)
    }
}

/// A stream's length and IDs of note. What is optional came with Redis 7.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamInfo {
    /// Which layout the dump uses for the stream: 1 (Redis 5.0) to 5 (Redis 8.8).
    pub version: u8,
    /// Live entries, as `XLEN` counts them.
    pub len: u64,
    /// The highest ID ever added.
    pub last_id: StreamId,
    /// The lowest live ID.
    pub first_id: Option<StreamId>,
    /// The highest ID that `XDEL` removed.
    pub max_deleted_id: Option<StreamId>,
    /// Entries ever added.
    pub entries_added: Option<u64>,
    /// How many groups follow.
    pub groups: u64,
}

/// A consumer group.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Group<'a> {
    /// Any bytes.
    pub name: Str<'a>,
    /// The highest ID that it has delivered.
    pub last_delivered_id: StreamId,
    /// How many entries it has read, if the server knew.
    pub entries_read: Option<u64>,
    /// How many [`StreamItem::Pending`] follow.
    pub pending: u64,
}

/// A member of a consumer group.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Consumer<'a> {
    /// Any bytes.
    pub name: Str<'a>,
    /// Its last attempt to read, in Unix milliseconds.
    pub seen_at: i64,
    /// Its last successful read, if there was one and the server (7.2 on) recorded it.
    pub active_at: Option<i64>,
    /// How many [`StreamItem::Owned`] follow.
    pub pending: u64,
}

//! The events of a dump, and the visitor that takes them.

use std::ops::RangeInclusive;

use crate::{DataType, Element, Fault, Header, Item, ModuleId, Packed, Storage, Str};

/// One step through a dump.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The first nine bytes.
    Header(Header),
    /// A named fact about the writer. Those that are known are also gathered in [`Origin`](crate::Origin).
    Aux {
        /// Any bytes; names may repeat.
        name: Str<'a>,
        /// Numbers are decimal text.
        value: Str<'a>,
    },
    /// The writer's hint at the size of the database whose keys follow.
    DatabaseSize {
        /// The database number.
        database: u32,
        /// Its keys.
        keys: u64,
        /// Those of them that have an expiry.
        expiring: u64,
    },
    /// The size of the cluster slot whose keys follow (Redis 7.4 and Valkey 8.0 on).
    SlotSize {
        /// The slot number.
        slot: u16,
        /// Its keys.
        keys: u64,
        /// Those of them that have an expiry.
        expiring: u64,
    },
    /// Slots that this Valkey node was still receiving. Their keys are in the sending node's dump too.
    SlotImport(Vec<RangeInclusive<u16>>),
    /// The source of one function library.
    Function(Str<'a>),
    /// Data that a module keeps outside any key. Its body is skipped.
    ModuleAux(ModuleId),
    /// The start of a key. Its items follow, then [`EndKey`](Self::EndKey).
    Key(Key<'a>),
    /// A part of the current key's value.
    Item(Item<'a>),
    /// The end of the current key.
    EndKey {
        /// The bytes that the key takes in the file: its expiry and other prefixes, type, name and value.
        stored_len: u64,
    },
}

/// What is known of a key before its value is read.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Key<'a> {
    /// The database number. Names are unique only within a database.
    pub database: u32,
    /// Any bytes, or none.
    pub name: Str<'a>,
    /// What the value is.
    pub data_type: DataType,
    /// How the dump stores it, which follows from its encoding on the server that wrote it.
    pub storage: Storage,
    /// Whether the storage has room for an expiry on each field or member.
    pub element_expiries: bool,
    /// How many elements (for [`Storage::Elements`]) or nodes (for [`Storage::Nodes`]) follow; otherwise 1.
    pub count: u64,
    /// When the key expires, in Unix milliseconds.
    pub expiry: Option<i64>,
    /// Seconds since the last access, under an LRU policy.
    pub idle_seconds: Option<u64>,
    /// The logarithmic access counter, under an LFU policy.
    pub frequency: Option<u8>,
    /// Whether a module attached metadata to it (Redis 8.6 on). The metadata itself is skipped.
    pub has_metadata: bool,
}

impl Key<'_> {
    /// The same key under another name, and so free of the input.
    pub fn renamed(self, name: Str<'_>) -> Key<'_> {
        let Self { database, data_type, storage, element_expiries, count, expiry, .. } = self;
        let Self { idle_seconds, frequency, has_metadata, .. } = self;
        Key {
            database,
            name,
            data_type,
            storage,
            element_expiries,
            count,
            expiry,
            idle_seconds,
            frequency,
            has_metadata,
        }
    }
}

/// Why a [`Visitor`] wants no more events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It has what it came for. The rest of the dump, and so its checksum, goes unchecked.
    Enough,
    /// It failed to decode a value. The caller gets an [`Error`](crate::Error) that says where.
    Fault(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

/// Takes events in file order. Any fitting closure is a visitor.
///
/// The four events that nearly every key consists of have methods of their own. For speed, override those and mark them
/// `#[inline(always)]`: no [`Event`] is then built, and what you do not look at is never stored.
pub trait Visitor<'a> {
    /// Takes any event that no other method took.
    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop>;

    /// Takes an [`Event::Key`].
    #[inline(always)]
    fn key(&mut self, key: Key<'a>) -> Result<(), Stop> {
        self.visit(Event::Key(key))
    }

    /// Takes an [`Item::Element`].
    #[inline(always)]
    fn element(&mut self, element: Element<'a>) -> Result<(), Stop> {
        self.visit(Event::Item(Item::Element(element)))
    }

    /// Takes an [`Item::Packed`].
    #[inline(always)]
    fn packed(&mut self, packed: Packed<'a>) -> Result<(), Stop> {
        self.visit(Event::Item(Item::Packed(packed)))
    }

    /// Takes an [`Event::EndKey`].
    #[inline(always)]
    fn end_key(&mut self, stored_len: u64) -> Result<(), Stop> {
        self.visit(Event::EndKey { stored_len })
    }
}

impl<'a, F: FnMut(Event<'a>) -> Result<(), Stop>> Visitor<'a> for F {
    #[inline(always)]
    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop> {
        self(event)
    }
}

/// The visitor that only finds where events end.
pub(crate) struct Skip;

impl Visitor<'_> for Skip {
    fn visit(&mut self, _: Event<'_>) -> Result<(), Stop> {
        Ok(())
    }

    #[inline(always)]
    fn key(&mut self, _: Key<'_>) -> Result<(), Stop> {
        Ok(())
    }

    #[inline(always)]
    fn element(&mut self, _: Element<'_>) -> Result<(), Stop> {
        Ok(())
    }

    #[inline(always)]
    fn packed(&mut self, _: Packed<'_>) -> Result<(), Stop> {
        Ok(())
    }

    #[inline(always)]
    fn end_key(&mut self, _: u64) -> Result<(), Stop> {
        Ok(())
    }
}

//! Strings, and what every key costs: its name and its object.

use keyweight_rdb::{Key, Str};

use super::allocator::LARGEST;
use super::facts::{Cluster, Embedding, ExpiryRoom, Keys};
use super::footprint::{Cost, Encoding};
use super::model::Model;

/// `redisObject`.
const OBJECT: u64 = 16;
/// `dictEntry`: a key, a value and the next entry.
pub(super) const DICT_ENTRY: u64 = 24;
pub(super) const POINTER: u64 = 8;
const EXPIRY: u64 = 8;
/// An `sdshdr8` and the terminator, which is how a value is embedded whatever its length.
pub(super) const EMBEDDED_OVERHEAD: u64 = 4;
/// The byte ahead of an embedded name that gives the size of its header.
const NAME_PREFIX: u64 = 1;

/// The length of a string, cut so that no formula overflows.
#[inline(always)]
pub(super) fn length(text: &Str<'_>) -> u64 {
    text.len().min(LARGEST)
}

/// What the size of a key depends on, besides its value: twice the length of its name, plus 1 if it expires.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Head(pub u64);

impl Head {
    #[inline(always)]
    pub fn of(key: &Key<'_>) -> Self {
        Self(2 * length(&key.name) + u64::from(key.expiry.is_some()))
    }

    fn name(self) -> u64 {
        self.0 / 2
    }

    fn expires(self) -> bool {
        self.0 % 2 == 1
    }
}

/// What the size of a string depends on.
#[derive(Clone, Copy, Debug)]
pub(super) enum Content {
    Integer {
        shared: bool,
    },
    /// Text of this length.
    Text(u64),
}

impl Model {
    #[inline(always)]
    pub(super) fn string_header(&self, len: u64) -> u64 {
        let [wide, wider] = self.line.strings.wider_from;
        1 + 2 * u64::from(len >= 32) + 2 * u64::from(len >= wide) + 4 * u64::from(len >= wider)
    }

    /// A string with its header and terminator.
    #[inline(always)]
    pub(super) fn string_bytes(&self, len: u64) -> u64 {
        self.string_header(len) + len + 1
    }

    /// A string in an allocation of its own.
    #[inline(never)]
    pub(super) fn work_out_string(&self, len: u64) -> Cost {
        self.allocation(self.string_bytes(len), len.wrapping_sub(1) < self.line.strings.unrounded_up_to)
    }

    /// The name and the object of a key whose value is not embedded.
    #[inline(never)]
    pub(super) fn work_out_key(&self, head: Head) -> Cost {
        let name = self.string_bytes(head.name());
        match self.line.keys {
            Keys::Apart => {
                let (reported_links, links) = match self.line.keyspace.cluster {
                    Cluster::Links { reported } if self.settings.cluster => (reported, 2 * POINTER),
                    _ => (0, 0),
                };
                let branch = if self.has_slot_tree() { self.slot_tree_branch(head.name()) } else { 0 };
                let entry =
                    Cost { reported: DICT_ENTRY + reported_links, held: self.round(DICT_ENTRY + links) + branch };
                Cost::both(OBJECT + self.round(name)) + entry
            }
            Keys::InEntry => Cost::both(OBJECT + self.round(2 * POINTER + NAME_PREFIX + name)),
            Keys::InObject(embedding) => {
                // A long name comes with room for an expiry, to save moving it later.
                let expiry = EXPIRY * u64::from(head.expires() | (head.name() >= 128));
                let held = self.round(OBJECT + NAME_PREFIX + name + expiry);
                Cost { reported: if embedding.reports_name { held } else { OBJECT }, held }
            }
        }
    }

    /// A whole key with `count` elements or nodes. Whether a mean comes out a byte short depends on all that is added up
    /// ahead of it, which is the object but not a name outside it.
    pub(super) fn total(&self, key: Cost, fixed: Cost, elements: Cost, count: u64) -> Cost {
        if !self.line.tables.averaged {
            return key + fixed + elements;
        }
        let object = if matches!(self.line.keys, Keys::InObject(_)) { key.reported } else { OBJECT };
        let ahead = Cost { reported: object, held: 0 } + fixed;
        ahead.plus_averaged(elements, count) + Cost { reported: key.reported - object, ..key }
    }

    /// Whether keys that hold the same small integer can share one object, depending on the settings.
    pub fn has_shared_integers(&self) -> bool {
        !matches!(self.line.keys, Keys::InObject(_))
    }

    /// A whole key of the type `string`.
    #[inline(never)]
    pub(super) fn work_out_string_key(&self, head: Head, content: Content) -> (Cost, Encoding) {
        let key = self.key(head);
        match (content, &self.line.keys) {
            (Content::Integer { shared: true }, Keys::Apart | Keys::InEntry) => {
                (Cost { held: key.held - OBJECT, ..key }, Encoding::Int)
            }
            (Content::Integer { .. }, _) => (key, Encoding::Int),
            (Content::Text(len), Keys::InObject(embedding))
                if let Some(bytes) = self.embedded(embedding, head, len) =>
            {
                (Cost::both(bytes), Encoding::Embstr)
            }
            (Content::Text(len @ ..=44), Keys::Apart | Keys::InEntry) => {
                let held = self.round(OBJECT + EMBEDDED_OVERHEAD + len) - OBJECT;
                let reported = if self.line.strings.embedded_unrounded { len + 2 } else { held };
                (key + Cost { reported, held }, Encoding::Embstr)
            }
            (Content::Text(len), _) => (key + self.string(len), Encoding::Raw),
        }
    }

    /// The one allocation of object, name and value, if they fit in one.
    #[inline(always)]
    fn embedded(&self, embedding: &Embedding, head: Head, len: u64) -> Option<u64> {
        let name = self.string_bytes(head.name());
        let room = embedding.limit.checked_sub(len + if embedding.counts_header { name } else { head.name() })?;
        let value = len + EMBEDDED_OVERHEAD;
        let value = if embedding.reuses_pointer { value.saturating_sub(POINTER) } else { value };
        let bytes = OBJECT + NAME_PREFIX + name + value;
        let expiry = EXPIRY * u64::from(head.expires());
        let fits = match embedding.expiry {
            ExpiryRoom::Free => true,
            ExpiryRoom::Counted => expiry <= room,
            ExpiryRoom::CountedBeyondSlack => expiry <= room || self.round(bytes) >= bytes + expiry,
        };
        fits.then(|| self.round(bytes + expiry))
    }
}

//! Strings, and what every key costs: its name and its object.

use keyweight_rdb::{Key, Str};

use super::allocator::{Allocator, LARGEST};
use super::facts::{Cluster, Embedding, Keys, Line};
use super::footprint::{Cost, Encoding, Footprint};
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
/// Integers below this are shared objects where names are kept apart.
const SHARED_INTEGERS: u64 = 10_000;

/// The length of a string, cut so that no formula overflows.
#[inline(always)]
pub(super) fn length(text: &Str<'_>) -> u64 {
    text.len().min(LARGEST)
}

/// What the size of a key depends on, besides its value.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Head {
    name: u64,
    expires: bool,
    /// Whether the dump has its idle time or frequency, which shows an eviction policy that rules out sharing.
    use_tracked: bool,
}

impl Head {
    #[inline(always)]
    pub fn of(key: &Key<'_>) -> Self {
        Self {
            name: length(&key.name),
            expires: key.expiry.is_some(),
            use_tracked: key.idle_seconds.is_some() | key.frequency.is_some(),
        }
    }
}

/// The object and the table entry of a key whose name is a string of its own.
pub(super) fn key_overhead(line: &Line, allocator: &Allocator, cluster: bool) -> Cost {
    let (reported, links) = match line.keyspace.cluster {
        Cluster::Links { reported } if cluster => (reported, 2 * POINTER),
        _ => (0, 0),
    };
    Cost { reported: OBJECT + DICT_ENTRY + reported, held: OBJECT + allocator.round(DICT_ENTRY + links) }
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
    #[inline(always)]
    pub(super) fn string(&self, len: u64) -> Cost {
        self.allocation(self.string_bytes(len), len.wrapping_sub(1) < self.line.strings.unrounded_up_to)
    }

    /// The name and the object of a key whose value is not embedded.
    #[inline(always)]
    pub(super) fn key(&self, head: Head) -> Cost {
        let name = self.string_bytes(head.name);
        match self.line.keys {
            Keys::Apart => {
                let (name, overhead) = (self.round(name), self.key_overhead);
                let index = if self.has_slot_tree() { self.slot_tree_branch(head.name) } else { 0 };
                Cost { reported: overhead.reported + name, held: overhead.held + name + index }
            }
            Keys::InEntry => Cost::both(OBJECT + self.round(2 * POINTER + NAME_PREFIX + name)),
            Keys::InObject(embedding) => {
                // A long name comes with room for an expiry, to save moving it later.
                let expiry = EXPIRY * u64::from(head.expires | (head.name >= 128));
                let held = self.round(OBJECT + NAME_PREFIX + name + expiry);
                Cost { reported: if embedding.reports_name { held } else { OBJECT }, held }
            }
        }
    }

    /// Whether keys that hold the same small integer can share one object, depending on the settings.
    pub fn has_shared_integers(&self) -> bool {
        !matches!(self.line.keys, Keys::InObject(_))
    }

    /// A whole key of the type `string`.
    #[inline(always)]
    pub(super) fn string_key(&self, head: Head, value: &Str<'_>) -> Footprint {
        let len = length(value);
        let (cost, encoding) = match (value.as_int(), &self.line.keys) {
            (Some(_), Keys::InObject(_)) => (self.key(head), Encoding::Int),
            (Some(number), _) => {
                let shares = self.shares_integers & !(self.keeps_encodings & head.use_tracked);
                let shared = shares & (number.cast_unsigned() < SHARED_INTEGERS);
                let key = self.key(head);
                (Cost { held: key.held - OBJECT * u64::from(shared), ..key }, Encoding::Int)
            }
            (None, Keys::InObject(embedding)) if let Some(bytes) = self.embedded(embedding, head, len) => {
                (Cost::both(bytes), Encoding::Embstr)
            }
            (None, Keys::Apart | Keys::InEntry) if len <= 44 => {
                let held = self.round(OBJECT + EMBEDDED_OVERHEAD + len) - OBJECT;
                let reported = if self.line.strings.embedded_unrounded { len + 2 } else { held };
                (self.key(head) + Cost { reported, held }, Encoding::Embstr)
            }
            (None, _) => (self.key(head) + self.string(len), Encoding::Raw),
        };
        cost.labelled(encoding, self.best_estimate)
    }

    /// The one allocation of object, name and value, if they fit in one.
    #[inline(always)]
    fn embedded(&self, embedding: &Embedding, head: Head, len: u64) -> Option<u64> {
        let name = self.string_bytes(head.name);
        let room = embedding.limit.checked_sub(len + if embedding.counts_header { name } else { head.name })?;
        let value = len + EMBEDDED_OVERHEAD;
        let value = if embedding.reuses_pointer { value.saturating_sub(POINTER) } else { value };
        let bytes = OBJECT + NAME_PREFIX + name + value;
        let expiry = EXPIRY * u64::from(head.expires);
        let fits = !embedding.counts_expiry | (expiry <= room) || self.round(bytes) >= bytes + expiry;
        fits.then(|| self.round(bytes + expiry))
    }
}

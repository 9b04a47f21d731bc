//! A report's rows for shards, slots and hash tags.

use serde::{Deserialize, Serialize};

use super::merge::{Row, merge_rows};
use super::patterns::share;
use super::{KeyRef, Source};
use crate::Weight;
use crate::slot::SLOTS;

/// How many slots and hash tags a report lists.
pub(crate) const LISTED: usize = 32;
/// A slot names this many tags and keys at most, and only those with one part in [`NOTABLE`] of its memory.
const CAUSES: usize = 3;
const NOTABLE: u64 = 10;

/// How the keys spread over shards, slots and hash tags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Skew {
    /// Each dump, if there are several.
    pub shards: Vec<ShardRow>,
    /// How many slots have keys. Null if slots were not counted, as for one dump that shows no sign of cluster mode.
    pub used_slots: Option<u64>,
    /// The heaviest slots, without those that were being imported.
    pub slots: Vec<SlotRow>,
    /// The heaviest hash tags.
    pub hash_tags: Vec<TagRow>,
}

/// One dump, or one shard of a preview.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ShardRow {
    /// The name of its dump. In a preview, its first and last slot.
    pub name: String,
    /// Its keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// How many of its slots have keys. Null in a report.
    pub used_slots: Option<u64>,
    /// Its part of all allocated bytes, from 0 to 1.
    pub share: f64,
    /// Its allocated bytes as a multiple of the mean shard's.
    pub skew: f64,
}

/// One cluster slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SlotRow {
    /// Its number. Null if redacted, since a slot is a hash of a name without a secret.
    pub slot: Option<u16>,
    /// Its keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// Its part of all allocated bytes, from 0 to 1.
    pub share: f64,
    /// Its allocated bytes as a multiple of the mean of the slots that have keys.
    pub skew: f64,
    /// The dumps that have keys in it, up to three.
    pub sources: Vec<String>,
    /// Up to three hash tags that hold a tenth of it or more.
    pub hash_tags: Vec<TagRow>,
    /// Up to three keys that do.
    pub largest_keys: Vec<KeyRef>,
}

/// The keys with one hash tag. Among more than 8,192 tags in a dump, a light one's figures can be too low.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TagRow {
    /// The tag without its braces, as printable text or redacted.
    pub tag: String,
    /// Its slot. Null if redacted.
    pub slot: Option<u16>,
    /// Its keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// Its part of all allocated bytes, from 0 to 1.
    pub share: f64,
}

impl Skew {
    /// One dump's. If slots were counted, `slots` says how many have keys and has the heaviest.
    pub(crate) fn of_dump(slots: Option<(u64, Vec<SlotRow>)>, tags: impl Iterator<Item = TagRow>) -> Self {
        let (used_slots, slots) = slots.unzip();
        Self { shards: Vec::new(), used_slots, slots: slots.unwrap_or_default(), hash_tags: tags.collect() }
    }

    /// The sum of several. Slots are known only if they are known in all.
    pub(crate) fn sum<'s>(parts: impl Iterator<Item = &'s Self> + Clone) -> Self {
        let used_slots = parts.clone().try_fold(0u64, |sum, part| Some(sum.saturating_add(part.used_slots?)));
        let slots = parts.clone().filter(|_| used_slots.is_some()).flat_map(|part| part.slots.clone());
        let (numbered, hidden): (Vec<_>, Vec<_>) = slots.partition(|row| row.slot.is_some());
        Self {
            shards: Vec::new(),
            used_slots: used_slots.map(|used| used.min(SLOTS as u64)),
            slots: [merge_rows(numbered), hidden].concat(),
            hash_tags: parts.flat_map(|part| part.hash_tags.clone()).collect(),
        }
    }

    /// Cuts the lists, and works out what follows from the sums.
    pub(super) fn derive(&mut self, sources: &[Source], total: Weight, is_redacted: bool) {
        let shards = sources.iter().filter(|_| sources.len() > 1);
        self.shards = shards.map(|source| ShardRow::new(source.name.clone(), source.weight, None)).collect();
        derive_shards(&mut self.shards);
        derive_slots(&mut self.slots, self.used_slots.unwrap_or(0), total, is_redacted);
        self.slots.truncate(LISTED);
        self.slots.shrink_to_fit();
        self.hash_tags = merge_rows(self.hash_tags.drain(..));
        self.hash_tags.truncate(LISTED);
        self.hash_tags.shrink_to_fit();
        self.hash_tags.iter_mut().for_each(|tag| tag.derive(total));
    }
}

fn times_mean(part: Weight, total: Weight, parts: u64) -> f64 {
    (part.allocated_bytes as f64 * parts as f64 / total.allocated_bytes.max(1) as f64 * 1e3).round() / 1e3
}

pub(crate) fn derive_shards(shards: &mut [ShardRow]) {
    let (total, count) = (shards.iter().map(|shard| shard.weight).sum(), shards.len() as u64);
    for shard in shards {
        (shard.share, shard.skew) = (share(shard.weight, total), times_mean(shard.weight, total, count));
    }
}

/// Puts the heaviest first, and leaves each only the tags and keys that make it heavy.
pub(crate) fn derive_slots(slots: &mut [SlotRow], used: u64, total: Weight, is_redacted: bool) {
    for row in slots.iter_mut() {
        (row.share, row.skew) = (share(row.weight, total), times_mean(row.weight, total, used));
        row.keep_heaviest_causes();
        row.hash_tags.retain(|tag| tag.weight.allocated_bytes >= row.weight.allocated_bytes / NOTABLE);
        row.largest_keys.retain(|key| key.size_in_bytes >= row.weight.size_in_bytes / NOTABLE);
        row.hash_tags.iter_mut().for_each(|tag| tag.derive(total));
        row.slot = row.slot.filter(|_| !is_redacted);
    }
    slots.sort_by_key(|row| (std::cmp::Reverse(row.heft()), row.slot));
}

impl ShardRow {
    pub(crate) fn new(name: String, weight: Weight, used_slots: Option<u64>) -> Self {
        Self { name, weight, used_slots, share: 0.0, skew: 0.0 }
    }
}

impl SlotRow {
    pub(crate) fn new(slot: u16, weight: Weight, source: &str) -> Self {
        let (hash_tags, largest_keys) = Default::default();
        Self { slot: Some(slot), weight, share: 0.0, skew: 0.0, sources: vec![source.into()], hash_tags, largest_keys }
    }

    fn keep_heaviest_causes(&mut self) {
        self.hash_tags = merge_rows(self.hash_tags.drain(..));
        self.hash_tags.truncate(CAUSES);
        self.largest_keys.sort_by(|left, right| left.rank().cmp(&right.rank()));
        self.largest_keys.truncate(CAUSES);
    }
}

impl Row for SlotRow {
    type Label = Option<u16>;

    fn label(&self) -> Option<u16> {
        self.slot
    }

    fn heft(&self) -> u64 {
        self.weight.allocated_bytes
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
        self.sources.extend(other.sources.into_iter().take(CAUSES.saturating_sub(self.sources.len())));
        self.hash_tags.extend(other.hash_tags);
        self.largest_keys.extend(other.largest_keys);
        self.keep_heaviest_causes();
    }
}

impl TagRow {
    pub(crate) fn new(tag: String, slot: Option<u16>, weight: Weight) -> Self {
        Self { tag, slot, weight, share: 0.0 }
    }

    pub(crate) fn derive(&mut self, total: Weight) {
        self.share = share(self.weight, total);
    }
}

impl Row for TagRow {
    type Label = String;

    fn label(&self) -> String {
        self.tag.clone()
    }

    fn heft(&self) -> u64 {
        self.weight.allocated_bytes
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
    }
}

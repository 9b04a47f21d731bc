//! One dump's keys by slot and by hash tag.

use std::cmp::Reverse;
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use foldhash::quality::FixedState;

use crate::Weight;
use crate::heavy::{Heavy, Sightings};
use crate::naming::Naming;
use crate::ranking::RankedKey;
use crate::report::{KeyRef, SlotRow, TagRow};
use crate::scan::Dump;
use crate::slot::{SLOTS, slot_of};
use crate::units::{bytes, counted};

/// Up to this many tags in a dump, all are counted exactly.
const MOST_TAGS: usize = 8192;
/// Of a longer tag only this much is kept, and then its slot.
const LONGEST_TAG: usize = 100;

/// A weight for each slot.
#[derive(Clone)]
pub(crate) struct SlotWeights(Vec<Weight>);

impl Default for SlotWeights {
    fn default() -> Self {
        Self(vec![Weight::default(); SLOTS])
    }
}

impl SlotWeights {
    #[inline(always)]
    pub fn add(&mut self, slot: u16, weight: Weight) {
        self.0[usize::from(slot)] += weight;
    }

    pub fn of(&self, slots: &RangeInclusive<u16>) -> Weight {
        slots.clone().map(|slot| self.0[usize::from(slot)]).sum()
    }

    /// The slots that have keys, in order.
    pub fn used(&self) -> impl Iterator<Item = (u16, Weight)> {
        (0..).zip(self.0.iter().copied()).filter(|(_, weight)| weight.keys > 0)
    }

    /// Empties the slots that the node was still receiving, and returns what they held.
    pub fn take_imports(&mut self, dump: &Dump) -> Weight {
        let slots = dump.origin.importing_slots.iter().copied();
        slots.map(|slot| std::mem::take(&mut self.0[usize::from(slot)])).sum()
    }
}

/// Keys on their way into [`SlotWeights`]. The dump pushes that table out of the cache, so each sum is a long wait, and
/// only in a loop of their own do the waits overlap.
#[derive(Default)]
pub(crate) struct SlotCounter {
    waiting: Vec<(u16, Weight)>,
    weights: SlotWeights,
}

impl SlotCounter {
    #[inline(always)]
    pub fn add(&mut self, slot: u16, weight: Weight) {
        const MOST_WAITING: usize = 512;
        self.waiting.push((slot, weight));
        if self.waiting.len() == MOST_WAITING {
            self.catch_up();
        }
    }

    #[inline(never)]
    fn catch_up(&mut self) {
        self.waiting.drain(..).for_each(|(slot, weight)| self.weights.add(slot, weight));
    }

    pub fn merge(&mut self, other: Self) {
        self.weights.0.iter_mut().zip(other.finish().0).for_each(|(sum, weight)| *sum += weight);
    }

    pub fn finish(mut self) -> SlotWeights {
        self.catch_up();
        self.weights
    }
}

/// The start of a notice about the keys that [`SlotWeights::take_imports`] took, if there are any.
pub(crate) fn import_notice(dump: &Dump, imported: Weight) -> Option<String> {
    let (keys, size) = (counted(imported.keys, "key"), bytes(imported.allocated_bytes));
    let notice =
        format!("{}: slots that were being imported hold {keys} ({size}) that the sending node has too", dump.name);
    (imported.keys > 0).then_some(notice)
}

fn is_imported(dump: &Dump, slot: u16) -> bool {
    dump.origin.importing_slots.contains(&slot)
}

/// Notes a key that has a hash tag, for [`Tags::absorb`].
#[inline(never)]
pub(crate) fn sight_tag(tag: &[u8], key: Weight, batch: &mut Sightings) {
    batch.push(FixedState::default().hash_one(tag), key);
    match tag.first_chunk::<LONGEST_TAG>().filter(|_| tag.len() > LONGEST_TAG) {
        Some(start) => {
            let mut text = [0; LONGEST_TAG + 2];
            text[..LONGEST_TAG].copy_from_slice(start);
            text[LONGEST_TAG..].copy_from_slice(&slot_of(tag).to_le_bytes());
            batch.push_text(&text);
        }
        None => batch.push_text(tag),
    }
}

/// The heaviest hash tags of one dump.
pub(crate) struct Tags(Heavy);

impl Default for Tags {
    fn default() -> Self {
        Self(Heavy::new(MOST_TAGS))
    }
}

impl Tags {
    pub fn absorb(&mut self, batch: &mut Sightings) {
        self.0.absorb(batch);
    }

    /// Each with its slot, the heaviest first, and without those of slots that are being imported.
    pub fn finish(self, dump: &Dump, naming: &Naming) -> Vec<(u16, TagRow)> {
        let rows = self.0.finish().into_iter().map(|tracked| {
            let (slot, tag) = match tracked.text.split_at_checked(LONGEST_TAG) {
                Some((start, &[low, high])) => (u16::from_le_bytes([low, high]), naming.other(start) + "…"),
                // A tag has no `}`, so it has no tag of its own and is hashed whole.
                _ => (slot_of(&tracked.text), naming.other(&tracked.text)),
            };
            (slot, TagRow::new(tag, (!naming.is_redacted()).then_some(slot), tracked.weight))
        });
        rows.filter(|(slot, _)| !is_imported(dump, *slot)).collect()
    }
}

/// Each key with its slot, without those of slots that are being imported.
pub(crate) fn keys_by_slot(keys: &[RankedKey], dump: &Dump, naming: &Naming) -> Vec<(u16, KeyRef)> {
    let slotted = keys.iter().map(|key| (slot_of(&key.name), key)).filter(|(slot, _)| !is_imported(dump, *slot));
    let reference = |RankedKey { name, stats, .. }: &RankedKey| KeyRef {
        key: naming.key(name),
        database: stats.database,
        source: dump.name.clone(),
        size_in_bytes: stats.footprint.size_in_bytes,
        num_elements: stats.elements.unwrap_or(0),
    };
    slotted.map(|(slot, key)| (slot, reference(key))).collect()
}

/// One dump's rows for its `most` heaviest slots, in order of slot.
pub(crate) fn slot_rows(
    weights: &SlotWeights,
    most: usize,
    tags: &[(u16, TagRow)],
    keys: Vec<(u16, KeyRef)>,
    dump: &Dump,
) -> Vec<SlotRow> {
    let mut used: Vec<_> = weights.used().collect();
    used.sort_by_key(|(_, weight)| Reverse(weight.allocated_bytes));
    used.truncate(most);
    used.sort_by_key(|(slot, _)| *slot);
    let mut rows: Vec<_> = used.into_iter().map(|(slot, weight)| SlotRow::new(slot, weight, &dump.name)).collect();
    let place = |rows: &[SlotRow], slot| rows.binary_search_by_key(&Some(slot), |row| row.slot).ok();
    for (slot, tag) in tags {
        if let Some(place) = place(&rows, *slot) {
            rows[place].hash_tags.push(tag.clone());
        }
    }
    for (slot, key) in keys {
        if let Some(place) = place(&rows, slot) {
            rows[place].largest_keys.push(key);
        }
    }
    rows
}

//! The heaviest of very many labels, such as hash tags or expiry seconds, in bounded memory.
//!
//! Keys are taken in windows of a fixed length, so the cuts between batches do not matter. Once there have been too
//! many labels, a new one is tracked only if it stands out in its window, and is then counted from that window's start.
//! Sums are never too high. They are exact for a label that stands out in the first window that has it, as a heavy one
//! does in the hashed order of a dump.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use crate::Weight;

const WINDOW: usize = 16 << 10;
/// A label stands out with one part in this many of its window's load.
const STANDS_OUT: u64 = 256;
/// A key's load beside its bytes, so that many small keys stand out as well as a few large ones.
const KEY_LOAD: u64 = 512;
/// No key raises the bar for the others by more than this.
const MOST_LOAD: u64 = 16 << 10;
const CELL_BITS: u32 = 11;
const FILTER_BITS: u32 = 17;

#[derive(Clone, Copy)]
struct Sighting {
    label: u64,
    size_in_bytes: u64,
    allocated_bytes: u64,
}

/// Labelled keys in file order. Either all have a text or none has.
#[derive(Default)]
pub(crate) struct Sightings {
    list: Vec<Sighting>,
    texts: Vec<u8>,
    text_ends: Vec<usize>,
}

impl Sightings {
    #[inline(always)]
    pub fn push(&mut self, label: u64, key: Weight) {
        self.list.push(Sighting { label, size_in_bytes: key.size_in_bytes, allocated_bytes: key.allocated_bytes });
    }

    /// Gives the next key without one its text.
    pub fn push_text(&mut self, text: &[u8]) {
        self.texts.extend_from_slice(text);
        self.text_ends.push(self.texts.len());
    }

    fn text(&self, index: usize) -> &[u8] {
        let start = || index.checked_sub(1).map_or(0, |previous| self.text_ends[previous]);
        self.text_ends.get(index).map_or(&[], |&end| &self.texts[start()..end])
    }

    fn extend(&mut self, other: &Self, range: Range<usize>) {
        self.list.extend_from_slice(&other.list[range.clone()]);
        if !other.text_ends.is_empty() {
            range.for_each(|index| self.push_text(other.text(index)));
        }
    }

    fn clear(&mut self) {
        self.list.clear();
        self.texts.clear();
        self.text_ends.clear();
    }
}

/// A label and the keys that were counted for it.
pub(crate) struct Tracked {
    pub label: u64,
    pub text: Box<[u8]>,
    pub weight: Weight,
}

pub(crate) struct Heavy {
    /// Up to this many labels, all are tracked.
    capacity: usize,
    has_overflowed: bool,
    window: Sightings,
    tracked: HashMap<u64, Tracked>,
    /// A bit for each tracked label, which spares most other keys the map.
    filter: Box<[u64; 1 << (FILTER_BITS - 6)]>,
}

/// A place for a label in a table of `1 << bits`.
#[inline(always)]
pub(crate) fn place(label: u64, bits: u32) -> usize {
    (label.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize
}

/// What ranks labels: their bytes, and something for each key.
pub(crate) fn load(weight: Weight) -> u64 {
    weight.allocated_bytes.saturating_add(weight.keys.saturating_mul(KEY_LOAD))
}

impl Heavy {
    pub fn new(capacity: usize) -> Self {
        let (window, tracked) = Default::default();
        Self { capacity, has_overflowed: false, window, tracked, filter: Box::new([0; _]) }
    }

    /// Takes in a batch and empties it. Batches must come in file order.
    pub fn absorb(&mut self, batch: &mut Sightings) {
        let mut start = 0;
        while start < batch.list.len() {
            let end = batch.list.len().min(start + WINDOW - self.window.list.len());
            self.window.extend(batch, start..end);
            if self.window.list.len() == WINDOW {
                self.count_window();
            }
            start = end;
        }
        batch.clear();
    }

    /// The tracked labels, the heaviest first.
    pub fn finish(mut self) -> Vec<Tracked> {
        self.count_window();
        self.take_sorted()
    }

    fn count_window(&mut self) {
        let (mut cells, mut total) = ([0u64; 1 << CELL_BITS], 0);
        for key in &self.window.list {
            let cell = &mut cells[place(key.label, CELL_BITS)];
            *cell = cell.wrapping_add(key.allocated_bytes).wrapping_add(KEY_LOAD);
            total += key.allocated_bytes.min(MOST_LOAD) + KEY_LOAD;
        }
        let bar = if self.has_overflowed { total / STANDS_OUT } else { 0 };
        if !self.tracked.is_empty() || cells.iter().any(|&cell| cell >= bar) {
            self.track(&cells, bar);
        }
        self.window.clear();
        if self.tracked.len() > self.capacity {
            self.keep_heavier_half();
        }
    }

    /// Counts the window's keys whose labels are tracked, or lie in a cell that reaches `bar`.
    fn track(&mut self, cells: &[u64; 1 << CELL_BITS], bar: u64) {
        for (index, key) in self.window.list.iter().enumerate() {
            let bit = place(key.label, FILTER_BITS);
            let stands_out = cells[place(key.label, CELL_BITS)] >= bar;
            if stands_out || self.filter[bit / 64] >> (bit % 64) & 1 == 1 {
                let Sighting { label, size_in_bytes, allocated_bytes } = *key;
                let weight = Weight { keys: 1, size_in_bytes, allocated_bytes };
                if let Some(tracked) = self.tracked.get_mut(&label) {
                    tracked.weight += weight;
                } else if stands_out {
                    self.filter[bit / 64] |= 1 << (bit % 64);
                    self.tracked.insert(label, Tracked { label, text: self.window.text(index).into(), weight });
                }
            }
        }
    }

    /// Labels with a small key or two go in any case: where all are such, later windows then need no second look.
    fn keep_heavier_half(&mut self) {
        self.has_overflowed = true;
        self.filter.fill(0);
        for tracked in
            self.take_sorted().into_iter().take(self.capacity / 2).filter(|it| load(it.weight) >= 3 * KEY_LOAD)
        {
            let bit = place(tracked.label, FILTER_BITS);
            self.filter[bit / 64] |= 1 << (bit % 64);
            self.tracked.insert(tracked.label, tracked);
        }
    }

    fn take_sorted(&mut self) -> Vec<Tracked> {
        let mut all: Vec<_> = std::mem::take(&mut self.tracked).into_values().collect();
        all.sort_unstable_by_key(|tracked| (Reverse(load(tracked.weight)), tracked.label));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every key has a label of its own, but for one in a hundred and a run near the end.
    fn heaviest(batch_len: u64) -> Vec<(u64, u64)> {
        let (mut heavy, mut batch) = (Heavy::new(512), Sightings::default());
        for key in 0..400_000 {
            let label = match key {
                _ if key % 100 == 99 => 1,
                300_000..303_000 => 2,
                _ => key + 10,
            };
            batch.push(label, Weight { keys: 1, size_in_bytes: 60, allocated_bytes: 64 + key % 7 * 100 });
            if key % batch_len == 0 {
                heavy.absorb(&mut batch);
                assert!(heavy.tracked.len() <= 512);
            }
        }
        heavy.absorb(&mut batch);
        heavy.finish().iter().map(|tracked| (tracked.label, tracked.weight.keys)).collect()
    }

    #[test]
    fn heavy_labels_are_exact_among_unique_ones_at_any_batch_size() {
        let found = heaviest(777);
        assert_eq!(found[..2], [(1, 4000), (2, 2970)]);
        assert_eq!(found, heaviest(50_000));
    }
}

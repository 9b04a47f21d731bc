//! How keys and memory spread over a cluster's shards, slots and hash tags.
//!
//! ```
//! use keyweight_analysis::naming::Naming;
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//! use keyweight_analysis::slots::{DumpSlots, SlotSum};
//!
//! let file: &[u8] = b"REDIS0003\x00\x05{b}:1\x01v\x00\x05{b}:2\x01v\xff";
//! let mut sum = SlotSum::default();
//! sum.add(DumpSlots::count(Scan::open("dump.rdb", file, &ScanOptions::default())?, &Naming::default())?);
//! let spread = sum.finish(None);
//! assert_eq!((spread.slots[0].slot, spread.slots[0].hash_tags[0].tag.as_str()), (Some(3300), "b"));
//! # Ok::<(), keyweight_analysis::Error>(())
//! ```

pub(crate) mod tally;

use std::io::Read;
use std::num::NonZeroU16;
use std::ops::RangeInclusive;

use serde::Serialize;

use self::tally::{SlotCounter, SlotWeights, Tags};
use crate::heavy::Sightings;
use crate::naming::Naming;
use crate::ranking::Ranking;
use crate::report::{ShardRow, SlotRow, TagRow, merge_rows, skew};
use crate::scan::{Dump, KeyStats, Scan, Sink, Worker};
use crate::slot::{SLOTS, hash_tag, slot_of};
use crate::{Error, Weight};

/// A key that makes a slot heavy is among this many of its dump's largest.
const LARGEST_KEYS: usize = 500;

/// The spread of one or more dumps.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// What the reader should know to judge the figures.
    pub notices: Vec<String>,
    /// All keys, but for those of slots that were being imported.
    pub totals: Weight,
    /// How many slots have keys.
    pub used_slots: u64,
    /// The mean of their allocated bytes, rounded down.
    pub mean_slot_bytes: u64,
    /// Each dump, in the order given.
    pub shards: Vec<ShardRow>,
    /// The shards of a new cluster, if one was asked for.
    pub preview: Option<Vec<ShardRow>>,
    /// The slots that have keys, the heaviest first.
    pub slots: Vec<SlotRow>,
    /// What the slots hold that [`cut`](Self::cut) took off the list.
    pub other_slots: Weight,
    /// The hash tags, the heaviest first.
    pub hash_tags: Vec<TagRow>,
}

impl Spread {
    /// Keeps the first `slots` slots and the first `tags` hash tags.
    pub fn cut(&mut self, slots: usize, tags: usize) {
        self.other_slots += self.slots.drain(slots.min(self.slots.len())..).map(|row| row.weight).sum();
        self.hash_tags.truncate(tags);
    }
}

/// One dump's part of a [`Spread`].
pub struct DumpSlots {
    notices: Vec<String>,
    shard: ShardRow,
    slots: Vec<SlotRow>,
    tags: Vec<TagRow>,
    is_redacted: bool,
}

impl DumpSlots {
    /// Reads a dump once.
    pub fn count<R: Read + Send>(scan: Scan<R>, naming: &Naming) -> Result<Self, Error> {
        let mut sink = SlotSink { tags: Tags::default(), sum: SlotWorker::new() };
        let scanned = scan.run(&mut sink)?;
        let (dump, SlotWorker { weights, largest, has_other_databases, .. }) = (&scanned.dump, sink.sum);
        let mut weights = weights.finish();

        let mut notices = scanned.notices();
        let imported = tally::import_notice(dump, weights.take_imports(dump));
        notices.extend(imported.map(|notice| notice + "; they are left out"));
        if has_other_databases {
            notices.push(format!("{}: keys outside database 0 count too; use --db 0 to leave them out", dump.name));
        }
        let tags = sink.tags.finish(dump, naming);
        let slots =
            tally::slot_rows(&weights, SLOTS, &tags, tally::keys_by_slot(&largest.into_sorted(), dump, naming), dump);
        let shard =
            ShardRow::new(dump.name.clone(), slots.iter().map(|row| row.weight).sum(), Some(slots.len() as u64));
        let tags = tags.into_iter().map(|(_, tag)| tag).collect();
        Ok(Self { notices, shard, slots, tags, is_redacted: naming.is_redacted() })
    }
}

/// Adds dumps up, in memory that does not grow with their number.
#[derive(Default)]
pub struct SlotSum {
    notices: Vec<String>,
    shards: Vec<ShardRow>,
    slots: Vec<SlotRow>,
    tags: Vec<TagRow>,
    is_redacted: bool,
}

impl SlotSum {
    /// Takes in the next dump.
    pub fn add(&mut self, dump: DumpSlots) {
        const MOST_TAGS: usize = 10_000;
        self.notices.extend(dump.notices);
        self.shards.push(dump.shard);
        self.slots = merge_rows(self.slots.drain(..).chain(dump.slots));
        self.tags = merge_rows(self.tags.drain(..).chain(dump.tags));
        self.tags.truncate(MOST_TAGS);
        self.is_redacted |= dump.is_redacted;
    }

    /// The spread, with a preview of a new cluster of this many `shards`.
    pub fn finish(self, shards: Option<NonZeroU16>) -> Spread {
        let Self { notices, shards: mut dumps, mut slots, tags: mut hash_tags, is_redacted } = self;
        let totals: Weight = dumps.iter().map(|shard| shard.weight).sum();
        let preview = shards.map(|shards| {
            let mut weights = SlotWeights::default();
            slots.iter().for_each(|row| weights.add(row.slot.unwrap_or(0), row.weight));
            let shard = |range: RangeInclusive<u16>| {
                let used = range.clone().filter(|&slot| weights.of(&(slot..=slot)).keys > 0).count();
                ShardRow::new(format!("{}-{}", range.start(), range.end()), weights.of(&range), Some(used as u64))
            };
            let mut rows: Vec<_> = even_ranges(shards).map(shard).collect();
            skew::derive_shards(&mut rows);
            rows
        });
        let used_slots = slots.len() as u64;
        skew::derive_shards(&mut dumps);
        skew::derive_slots(&mut slots, used_slots, totals, is_redacted);
        hash_tags.iter_mut().for_each(|tag| tag.derive(totals));
        let (mean_slot_bytes, other_slots) = (totals.allocated_bytes / used_slots.max(1), Weight::default());
        Spread { notices, totals, used_slots, mean_slot_bytes, shards: dumps, preview, slots, other_slots, hash_tags }
    }
}

/// The slots that `redis-cli --cluster create` gives each of this many primaries, up to 16,384 of them.
///
/// ```
/// use keyweight_analysis::slots::even_ranges;
///
/// assert_eq!(Vec::from_iter(even_ranges(3.try_into()?)), [0..=5460, 5461..=10922, 10923..=16383]);
/// # Ok::<(), std::num::TryFromIntError>(())
/// ```
pub fn even_ranges(shards: NonZeroU16) -> impl Iterator<Item = RangeInclusive<u16>> {
    let shards = shards.get().min(SLOTS as u16);
    // The client adds up in single precision, and its rounding decides the bounds.
    let width = SLOTS as f32 / f32::from(shards);
    (0..shards).rev().scan((0, 0.0), move |(first, position): &mut (u16, f32), shards_left| {
        *position += width;
        let highest = SLOTS as u16 - 1 - shards_left;
        let last = if shards_left == 0 { highest } else { ((*position - 1.0).round() as u16).clamp(*first, highest) };
        Some(std::mem::replace(first, last + 1)..=last)
    })
}

struct SlotSink {
    tags: Tags,
    sum: SlotWorker,
}

struct SlotWorker {
    weights: SlotCounter,
    tags: Sightings,
    largest: Ranking,
    has_other_databases: bool,
}

impl SlotWorker {
    fn new() -> Self {
        let (weights, tags) = Default::default();
        Self { weights, tags, largest: Ranking::new(LARGEST_KEYS), has_other_databases: false }
    }
}

impl Worker for SlotWorker {
    #[inline(always)]
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        if let Some(tag) = hash_tag(name) {
            tally::sight_tag(tag, key.weight(), &mut self.tags);
        }
        self.weights.add(slot_of(name), key.weight());
        self.largest.offer(key.footprint.size_in_bytes, name, key, 0);
        self.has_other_databases |= key.database != 0;
    }
}

impl Sink for SlotSink {
    type Worker = SlotWorker;

    fn worker(&mut self, _: &Dump) -> SlotWorker {
        SlotWorker::new()
    }

    fn commit(&mut self, worker: &mut SlotWorker) -> Result<(), Error> {
        self.tags.absorb(&mut worker.tags);
        self.sum.largest.absorb(&mut worker.largest);
        Ok(())
    }

    fn retire(&mut self, worker: SlotWorker) {
        self.sum.weights.merge(worker.weights);
        self.sum.largest.merge(worker.largest);
        self.sum.has_other_databases |= worker.has_other_databases;
    }
}

//! The index by which a hash table finds the fields that expire next.

use super::facts::{Design, FieldExpiries};
use super::footprint::Cost;
use super::model::Model;
use super::object::POINTER;
use super::radix::Tree;
use super::sample::Sample;
use super::table::{Shape, Step};

/// Valkey files expiries under windows of 8192 ms, and splits a full window down to ticks of 16 ms.
const TICK_BITS: u32 = 4;
const TICKS_PER_WINDOW_BITS: u32 = 9;
/// The most fields that Valkey keeps in one vector.
const LONGEST_VECTOR: u64 = 127;
/// The mean length of the vectors that splitting leaves.
const SPLIT_VECTOR: u64 = 90;

/// What Redis adds to the header of a table that has expiries.
const BUCKETS_METADATA: u64 = 32;
/// The most fields that Redis keeps in one plain chain.
const SEGMENT: u64 = 16;
/// A hash's average share of the database's index of hashes with expiries, on Redis and on Valkey.
pub(super) const BUCKETS_LISTING: u64 = 6;
const VOLATILE_LISTING: u64 = 14;

/// The expiries of one hash.
#[derive(Debug, Default)]
pub(super) struct ExpiryIndex {
    fields: u64,
    /// The earliest and the latest expiry.
    range: [i64; 2],
    ticks: Sample<TICKS_PER_WINDOW_BITS>,
    tree: Tree,
}

impl ExpiryIndex {
    #[inline]
    pub fn clear(&mut self) {
        (self.fields, self.range) = (0, [i64::MAX, i64::MIN]);
        self.ticks.clear();
    }

    #[inline(never)]
    pub fn add(&mut self, model: &Model, expiry: i64) {
        self.fields += 1;
        self.range = [self.range[0].min(expiry), self.range[1].max(expiry)];
        if model.line.field_expiries == FieldExpiries::VolatileSet {
            self.ticks.add((expiry.cast_unsigned() >> TICK_BITS).into());
        }
    }

    pub fn cost(&mut self, model: &Model) -> Cost {
        match model.line.field_expiries {
            FieldExpiries::Unsupported => Cost::default(),
            FieldExpiries::Buckets { .. } => Cost::unreported(BUCKETS_METADATA + BUCKETS_LISTING + self.buckets()),
            FieldExpiries::VolatileSet => {
                let set = match self.fields {
                    // A vector starts with room for two, and learns the size of its allocation only when it grows.
                    2 => model.structure(3 * POINTER),
                    ..=LONGEST_VECTOR => Cost::both(vector(model, self.fields)),
                    _ => Cost::both(self.windows(model)),
                };
                set + Cost::unreported(VOLATILE_LISTING)
            }
        }
    }

    /// Redis chains fields in segments, and files the segments in a tree unless they expire together. The bytes for
    /// every ten fields are measured averages.
    fn buckets(&self) -> u64 {
        let is_crowded = self.fields / SEGMENT > self.range[1].abs_diff(self.range[0]);
        let for_ten = if is_crowded { 16 } else { 55 };
        if self.fields <= SEGMENT { 0 } else { self.fields.saturating_mul(for_ten) / 10 }
    }

    fn windows(&mut self, model: &Model) -> u64 {
        let ticks = self.ticks.sorted();
        let fields = |ticks: &[(u128, u32)]| ticks.iter().map(|&(_, fields)| u64::from(fields)).sum::<u64>();
        let mut bytes = 0;
        self.tree.clear();
        let mut file = |last_tick: u128, piece: u64| {
            bytes += piece;
            self.tree.add_number(model, (last_tick + 1) << TICK_BITS, 8);
        };
        for window in ticks.chunk_by(|a, b| a.0 >> TICKS_PER_WINDOW_BITS == b.0 >> TICKS_PER_WINDOW_BITS) {
            let longest = if fields(window) <= LONGEST_VECTOR { u64::MAX } else { SPLIT_VECTOR };
            let mut waiting = 0;
            for &(tick, fields) in window {
                if u64::from(fields) > LONGEST_VECTOR {
                    file(tick, table(model, fields.into()));
                    continue;
                }
                waiting += u64::from(fields);
                if waiting >= longest {
                    file(tick, vector(model, std::mem::take(&mut waiting)));
                }
            }
            if waiting > 0 {
                file(window[0].0 | ((1 << TICKS_PER_WINDOW_BITS) - 1), vector(model, waiting));
            }
        }
        let sampled = bytes + self.tree.finish(model).bytes;
        (sampled as f64 * (self.fields as f64 / fields(&ticks).max(1) as f64)) as u64
    }
}

/// One field is kept in place of the pointer to a vector.
fn vector(model: &Model, fields: u64) -> u64 {
    if fields <= 1 { 0 } else { model.round(POINTER * (1 + fields)) }
}

fn table(model: &Model, fields: u64) -> u64 {
    let (shape, _) = Shape::after(Design::Bucketed, false, &[Step::Insert(fields)]);
    let overflow = shape.overflow_buckets() * Design::Bucketed.bucket_bytes() as f64;
    model.line.tables.set.header + shape.bucket_bytes() + overflow as u64
}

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

/// The expiries of one hash.
#[derive(Debug, Default)]
pub(super) struct ExpiryIndex {
    fields: u64,
    ticks: Sample<TICKS_PER_WINDOW_BITS>,
    tree: Tree,
}

impl ExpiryIndex {
    #[inline]
    pub fn clear(&mut self) {
        self.fields = 0;
        self.ticks.clear();
    }

    #[inline(never)]
    pub fn add(&mut self, model: &Model, expiry: i64) {
        self.fields += 1;
        if model.line.field_expiries == FieldExpiries::VolatileSet {
            self.ticks.add((expiry.cast_unsigned() >> TICK_BITS).into());
        }
    }

    pub fn cost(&mut self, model: &Model) -> Cost {
        match model.line.field_expiries {
            FieldExpiries::Unsupported => Cost::default(),
            // A larger table header, and a measured share of `ebuckets` for each field.
            FieldExpiries::Buckets { .. } => Cost::unreported(32 + self.fields.saturating_mul(6)),
            FieldExpiries::VolatileSet if self.fields <= LONGEST_VECTOR => Cost::both(vector(model, self.fields)),
            FieldExpiries::VolatileSet => Cost::both(self.windows(model)),
        }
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

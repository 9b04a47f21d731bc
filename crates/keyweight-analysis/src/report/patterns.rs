//! A report's rows for key families.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::merge::{Row, merge_rows};
use super::{CliffRow, KeyRef, Sign, SignRow};
use crate::Weight;
use crate::histogram::Histogram;
use crate::pattern::Pattern;

/// One key family, or all those that a cut list leaves out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PatternRow {
    /// It matches all of the family's keys. In the row for the rest it is `*`.
    pub pattern: Pattern,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// Its part of all allocated bytes, from 0 to 1, to six places.
    pub share: f64,
    /// The types of its keys, in alphabetical order.
    pub types: Vec<String>,
    /// The sum of their `num_elements`, which for strings is bytes.
    pub elements: u64,
    /// The mean `size_in_bytes`, rounded down.
    pub mean_size_in_bytes: u64,
    /// The 99th percentile, rounded down by less than 1 part in 32.
    pub p99_size_in_bytes: u64,
    /// The size of the largest key.
    pub max_size_in_bytes: u64,
    /// Keys that never expire.
    pub keys_without_ttl: u64,
    /// The sum of their `MEMORY USAGE`.
    #[serde(default)]
    pub size_in_bytes_without_ttl: u64,
    /// What the allocator holds for those.
    pub allocated_bytes_without_ttl: u64,
    /// In the row for the rest, how many patterns it stands for.
    pub rest_of: Option<u64>,
    /// The largest key, if examples were asked for.
    pub example: Option<KeyRef>,
    /// Its keys over a threshold, by type.
    pub big_keys: Vec<BigGroup>,
    /// Its keys with something amiss, by what.
    #[serde(default)]
    pub signs: Vec<SignRow>,
    /// Its tables that higher limits would pack, from the lowest raise up.
    #[serde(default)]
    pub cliffs: Vec<CliffRow>,
    /// How many keys there are of each size.
    pub size_histogram: Histogram,
}

/// A family's big keys of one type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BigGroup {
    /// The server's answer to `TYPE`.
    #[serde(rename = "type")]
    pub data_type: String,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// How many of them are severe.
    pub severe_keys: u64,
    /// The most bytes of fields and values that one full read of such a key moves.
    #[serde(default)]
    pub read_bytes: u64,
    /// The largest of them.
    pub largest: KeyRef,
}

impl Row for BigGroup {
    type Label = String;

    fn label(&self) -> String {
        self.data_type.clone()
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
        self.severe_keys = self.severe_keys.saturating_add(other.severe_keys);
        self.read_bytes = self.read_bytes.max(other.read_bytes);
        if other.largest.rank() < self.largest.rank() {
            self.largest = other.largest;
        }
    }
}

/// What to sort patterns by. Numbers go from high to low, and ties by pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatternOrder {
    /// `allocated_bytes`
    #[default]
    Allocated,
    /// `size_in_bytes`
    Size,
    /// `keys`
    Keys,
    /// `elements`
    Elements,
    /// `mean_size_in_bytes`
    Mean,
    /// `p99_size_in_bytes`
    P99,
    /// `max_size_in_bytes`
    Largest,
    /// `allocated_bytes_without_ttl`
    WithoutTtl,
    /// The pattern alone.
    Name,
}

impl PatternRow {
    /// Its keys with this sign, if it has any.
    pub fn sign(&self, sign: Sign) -> Option<&SignRow> {
        self.signs.iter().find(|row| row.sign == sign)
    }

    pub(crate) fn empty(pattern: Pattern) -> Self {
        Self {
            pattern,
            weight: Weight::default(),
            share: 0.0,
            types: Vec::new(),
            elements: 0,
            mean_size_in_bytes: 0,
            p99_size_in_bytes: 0,
            max_size_in_bytes: 0,
            keys_without_ttl: 0,
            size_in_bytes_without_ttl: 0,
            allocated_bytes_without_ttl: 0,
            rest_of: None,
            example: None,
            big_keys: Vec::new(),
            signs: Vec::new(),
            cliffs: Vec::new(),
            size_histogram: Histogram::default(),
        }
    }

    /// One row for all of `rows`. It needs [`derive`](Self::derive).
    pub(crate) fn sum(pattern: Pattern, rows: impl IntoIterator<Item = Self>) -> Self {
        let mut sum = Self::empty(pattern);
        for row in rows {
            sum.weight += row.weight;
            let new_types: Vec<_> = row.types.into_iter().filter(|name| !sum.types.contains(name)).collect();
            sum.types.extend(new_types);
            sum.elements = sum.elements.saturating_add(row.elements);
            sum.max_size_in_bytes = sum.max_size_in_bytes.max(row.max_size_in_bytes);
            sum.keys_without_ttl = sum.keys_without_ttl.saturating_add(row.keys_without_ttl);
            sum.size_in_bytes_without_ttl = sum.size_in_bytes_without_ttl.saturating_add(row.size_in_bytes_without_ttl);
            sum.allocated_bytes_without_ttl =
                sum.allocated_bytes_without_ttl.saturating_add(row.allocated_bytes_without_ttl);
            sum.example = sum.example.into_iter().chain(row.example).min_by(|a, b| a.rank().cmp(&b.rank()));
            sum.big_keys = merge_rows(sum.big_keys.into_iter().chain(row.big_keys));
            sum.signs = merge_rows(sum.signs.into_iter().chain(row.signs));
            sum.cliffs = merge_rows(sum.cliffs.into_iter().chain(row.cliffs));
            sum.size_histogram.merge(&row.size_histogram);
        }
        sum
    }

    /// The row for the rest, unless there is none. It needs [`derive`](Self::derive).
    pub(crate) fn rest(mut rows: Vec<Self>) -> Option<Self> {
        for row in &mut rows {
            row.signs.extend(crate::findings::relative_signs(row));
        }
        let patterns = crate::weight::total(rows.iter().map(|row| row.rest_of.unwrap_or(1)));
        (patterns > 0).then(|| Self { rest_of: Some(patterns), ..Self::sum(Pattern::anything(), rows) })
    }

    /// Works out what follows from the sums.
    pub(crate) fn derive(&mut self, total: Weight) {
        self.types.sort_unstable();
        self.share = share(self.weight, total);
        self.mean_size_in_bytes = self.weight.size_in_bytes / self.weight.keys.max(1);
        self.p99_size_in_bytes = match self.weight.keys {
            // Among so few keys it is the largest, which is known exactly.
            ..100 => self.max_size_in_bytes,
            _ => self.size_histogram.quantile(990).unwrap_or(0),
        };
    }
}

pub(super) fn share(part: Weight, total: Weight) -> f64 {
    (part.allocated_bytes as f64 / total.allocated_bytes.max(1) as f64 * 1e6).round() / 1e6
}

pub(super) fn sort(rows: &mut [PatternRow], order: PatternOrder) {
    let rank = |row: &PatternRow| {
        let number = match order {
            PatternOrder::Allocated => row.weight.allocated_bytes,
            PatternOrder::Size => row.weight.size_in_bytes,
            PatternOrder::Keys => row.weight.keys,
            PatternOrder::Elements => row.elements,
            PatternOrder::Mean => row.mean_size_in_bytes,
            PatternOrder::P99 => row.p99_size_in_bytes,
            PatternOrder::Largest => row.max_size_in_bytes,
            PatternOrder::WithoutTtl => row.allocated_bytes_without_ttl,
            PatternOrder::Name => 0,
        };
        (row.rest_of.is_some(), Reverse(number))
    };
    rows.sort_by(|left, right| (rank(left), &left.pattern).cmp(&(rank(right), &right.pattern)));
}

pub(super) fn cut(rows: &mut Vec<PatternRow>, keep: usize, total: Weight) {
    if let Some(mut rest) = PatternRow::rest(rows.split_off(keep.min(rows.len()))) {
        rest.derive(total);
        rows.push(rest);
    }
}

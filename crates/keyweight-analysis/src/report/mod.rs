//! The report: the one value that every format renders, and the one stored format.
//!
//! Its fields are either sums, which [`Report::merge`] can add up, or derived from those sums.

mod consistency;
mod merge;
mod patterns;
mod rows;
mod saved;
mod scope;
mod signs;
pub(crate) mod skew;
mod tree;
mod ttl;

pub use merge::Merged;
pub(crate) use merge::merge_rows;
pub use patterns::{BigGroup, PatternOrder, PatternRow};
pub use rows::{DatabaseRow, EncodingRow, Failure, KeyRef, KeyRow, Source, TypeRow, WhatIf};
pub use saved::SavedError;
pub(crate) use saved::as_utf8;
pub use scope::{Choice, Mismatch, Scope};
use serde::{Deserialize, Serialize};
pub use signs::{CliffRow, ExpirySecond, Sign, SignRow};
pub use skew::{ShardRow, Skew, SlotRow, TagRow};
pub use tree::Branch;
pub use ttl::{TtlBucket, TtlRow};

use crate::Weight;
use crate::big::Thresholds;
use crate::findings::{self, Finding};
use crate::histogram::Histogram;
use crate::weight::total;

/// The version of the stored format that this release writes.
pub const SCHEMA_VERSION: u32 = 1;

/// All that one pass learns about one dump or a fleet of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub schema_version: u32,
    /// What the reader should know to judge the figures.
    pub notices: Vec<String>,
    /// Whether keys are missing because an input failed.
    #[serde(default)]
    pub partial: bool,
    /// The inputs that failed.
    #[serde(default)]
    pub failures: Vec<Failure>,
    /// The sums over all keys that passed the filters.
    pub totals: Totals,
    /// What is wrong, the worst first.
    pub findings: Vec<Finding>,
    /// The dumps.
    pub sources: Vec<Source>,
    /// Whether key names are hidden.
    pub redacted: bool,
    /// The filters and the options for families that it was made with.
    #[serde(default)]
    pub scope: Scope,
    /// What counted as a big key.
    pub thresholds: Thresholds,
    /// In a what-if, the same keys as the dumps record them. All other figures are then for the target server.
    pub recorded: Option<WhatIf>,
    /// By database, in order of number.
    pub databases: Vec<DatabaseRow>,
    /// By type, the heaviest first.
    pub types: Vec<TypeRow>,
    /// How `size_in_bytes` is spread over the keys.
    pub sizes: Sizes,
    /// By time left to live, as of the save.
    pub ttl: Vec<TtlRow>,
    /// The seconds in which the most keys or bytes expire, the busiest first.
    #[serde(default)]
    pub busiest_expiries: Vec<ExpirySecond>,
    /// By shard, slot and hash tag.
    #[serde(default)]
    pub skew: Skew,
    /// By family, the heaviest first. They add up to the totals.
    pub patterns: Vec<PatternRow>,
    /// The keys with the highest `size_in_bytes`.
    pub largest_keys: Vec<KeyRow>,
    /// The collections with the most elements.
    pub longest_keys: Vec<KeyRow>,
}

/// The sums over all keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Totals {
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The allocated bytes plus the keyspace tables: how far `used_memory` grows on a load.
    pub dataset_bytes: u64,
    /// The bytes that the keys take in the dumps.
    pub serialized_bytes: u64,
    /// Keys with an expiry, past or future.
    pub keys_with_ttl: u64,
    /// Keys that had expired but were still held. They count in every figure.
    pub expired_keys: u64,
    /// Keys that the filters left out of every figure.
    pub skipped_keys: u64,
    /// The servers' own `used_memory` when they saved, if every dump records it.
    pub used_memory: Option<u64>,
    /// How much of that the data does not explain: the server's own needs, buffers, and spare room in live values.
    /// Null if keys were filtered out.
    pub unexplained_bytes: Option<i64>,
}

/// Percentiles of `size_in_bytes`, rounded down by less than 1 part in 32. Null without keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Sizes {
    /// The median.
    pub p50: Option<u64>,
    /// The 90th percentile.
    pub p90: Option<u64>,
    /// The 99th percentile.
    pub p99: Option<u64>,
    /// The 99.9th percentile.
    pub p999: Option<u64>,
    /// The largest, exactly.
    pub max: Option<u64>,
    /// How many keys there are of each size.
    pub histogram: Histogram,
}

impl Report {
    /// The report on no dumps.
    pub fn empty(thresholds: Thresholds, redacted: bool) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            notices: Vec::new(),
            partial: false,
            failures: Vec::new(),
            scope: Scope::default(),
            totals: Totals::default(),
            findings: Vec::new(),
            sources: Vec::new(),
            redacted,
            thresholds,
            recorded: None,
            databases: Vec::new(),
            types: Vec::new(),
            sizes: Sizes::default(),
            ttl: Vec::new(),
            busiest_expiries: Vec::new(),
            skew: Skew::default(),
            patterns: Vec::new(),
            largest_keys: Vec::new(),
            longest_keys: Vec::new(),
        }
    }

    /// Keeps the first `patterns` rows and one for the rest, and the first `keys` of each list of keys.
    pub fn cut(&mut self, patterns: usize, keys: usize) {
        patterns::cut(&mut self.patterns, patterns, self.totals.weight);
        self.largest_keys.truncate(keys);
        self.longest_keys.truncate(keys);
    }

    /// Puts the patterns in another order. A row for the rest stays last.
    pub fn sort_patterns(&mut self, order: PatternOrder) {
        patterns::sort(&mut self.patterns, order);
    }

    /// Works out everything that follows from the sums.
    pub(crate) fn derive(&mut self) {
        self.totals = self.totals();
        self.patterns.iter_mut().for_each(|row| row.derive(self.totals.weight));
        self.sort_patterns(PatternOrder::Allocated);
        self.sizes = self.sizes();
        self.skew.derive(&self.sources, self.totals.weight, self.redacted);
        self.findings = findings::diagnose(self);
    }

    fn sizes(&self) -> Sizes {
        let mut histogram = Histogram::default();
        self.patterns.iter().for_each(|row| histogram.merge(&row.size_histogram));
        let [p50, p90, p99, p999] = [500, 900, 990, 999].map(|per_mille| histogram.quantile(per_mille));
        let max = self.patterns.iter().map(|row| row.max_size_in_bytes).max();
        Sizes { p50, p90, p99, p999, max, histogram }
    }

    fn totals(&self) -> Totals {
        let sum = |field: fn(&Source) -> u64| total(self.sources.iter().map(field));
        let (dataset_bytes, skipped_keys) = (sum(|source| source.dataset_bytes), sum(|source| source.skipped_keys));
        let used_memory = self.sources.iter().map(|source| source.used_memory).collect::<Option<Vec<_>>>().map(total);
        let explained = self.recorded.as_ref().map_or(dataset_bytes, |recorded| recorded.dataset_bytes);
        Totals {
            weight: self.sources.iter().map(|source| source.weight).sum(),
            dataset_bytes,
            serialized_bytes: sum(|source| source.serialized_bytes),
            keys_with_ttl: total(self.databases.iter().map(|row| row.keys_with_ttl)),
            expired_keys: total(self.ttl.iter().filter(|row| row.ttl == TtlBucket::Expired).map(|row| row.weight.keys)),
            skipped_keys,
            used_memory,
            unexplained_bytes: used_memory
                .filter(|_| skipped_keys == 0)
                .and_then(|used| used.checked_signed_diff(explained)),
        }
    }
}

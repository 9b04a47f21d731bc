//! What grew, shrank, came and went between two reports.
//!
//! ```
//! use keyweight_analysis::diff::{Diff, Status};
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//! use keyweight_analysis::summary::{SummaryOptions, summarize};
//!
//! let report = |file: &[u8]| {
//!     summarize(Scan::open("dump.rdb", file, &ScanOptions::default())?, &SummaryOptions::default())
//! };
//! let old = report(b"REDIS0003\x00\x06user:1\x01a\x00\x06user:2\x01b\xff")?.report;
//! let new = report(b"REDIS0003\x00\x06user:1\x01a\x00\x06user:2\x01b\x00\x06user:3\x01c\xff")?.report;
//!
//! let grown = &Diff::between(&old, &new)?.patterns[0];
//! assert_eq!((grown.pattern.as_str(), grown.status, grown.change.keys_delta), ("user:<int>", Status::Grew, 1));
//! assert!(Diff::between(&old, &old)?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod keys;
mod lookup;
mod patterns;

use std::collections::BTreeSet;

pub use keys::KeyChange;
pub use lookup::Lookup;
pub use patterns::PatternChange;
use serde::Serialize;

use crate::Weight;
use crate::report::{Choice, Failure, Mismatch, Report, SCHEMA_VERSION};

/// The changes from one report to another. What did not change is left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The version of this format.
    pub schema_version: u32,
    /// What the reader should know to judge the figures, with the notices of both reports.
    pub notices: Vec<String>,
    /// Whether either side lacks keys because an input failed.
    pub partial: bool,
    /// Those inputs.
    pub failures: Vec<Failure>,
    /// The earlier report.
    pub old: Side,
    /// The later report.
    pub new: Side,
    /// The time from the last save of one side to that of the other, if both are known.
    pub seconds: Option<i64>,
    /// The change in all keys.
    pub totals: TotalChange,
    /// Families, by the absolute change in their allocated bytes. They add up to the totals.
    pub patterns: Vec<PatternChange>,
    /// Keys that are big on either side, by the absolute change in their size.
    pub keys: Vec<KeyChange>,
}

/// One of the two reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Side {
    /// The names of its dumps.
    pub sources: Vec<String>,
    /// When the last of them was saved, in Unix seconds.
    pub ctime: Option<i64>,
}

/// Which way something changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It takes more memory.
    Grew,
    /// It takes less.
    Shrank,
    /// It takes as much, with other counts.
    Changed,
    /// It is certain that it did not exist before.
    New,
    /// It is certain that it exists no more.
    Gone,
}

impl Status {
    /// The word for it in results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Grew => "grew",
            Self::Shrank => "shrank",
            Self::Changed => "changed",
            Self::New => "new",
            Self::Gone => "gone",
        }
    }

    fn of(delta: i64) -> Self {
        match delta {
            1.. => Self::Grew,
            0 => Self::Changed,
            ..0 => Self::Shrank,
        }
    }
}

/// A group of keys before and after. Each delta is new minus old.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are those of a Weight")]
pub struct Change {
    pub keys_old: u64,
    pub keys_new: u64,
    pub keys_delta: i64,
    pub size_in_bytes_old: u64,
    pub size_in_bytes_new: u64,
    pub size_in_bytes_delta: i64,
    pub allocated_bytes_old: u64,
    pub allocated_bytes_new: u64,
    pub allocated_bytes_delta: i64,
    /// Null unless the new side was saved later than the old.
    pub keys_per_day: Option<i64>,
    /// Null unless the new side was saved later than the old.
    pub allocated_bytes_per_day: Option<i64>,
}

/// The change in all keys, and in all that they take with the keyspace tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are those of a report's totals")]
pub struct TotalChange {
    #[serde(flatten)]
    pub change: Change,
    pub dataset_bytes_old: u64,
    pub dataset_bytes_new: u64,
    pub dataset_bytes_delta: i64,
    pub dataset_bytes_per_day: Option<i64>,
}

impl Change {
    fn new(old: Weight, new: Weight, seconds: Option<i64>) -> Self {
        let keys_delta = delta(old.keys, new.keys);
        let allocated_bytes_delta = delta(old.allocated_bytes, new.allocated_bytes);
        Self {
            keys_old: old.keys,
            keys_new: new.keys,
            keys_delta,
            size_in_bytes_old: old.size_in_bytes,
            size_in_bytes_new: new.size_in_bytes,
            size_in_bytes_delta: delta(old.size_in_bytes, new.size_in_bytes),
            allocated_bytes_old: old.allocated_bytes,
            allocated_bytes_new: new.allocated_bytes,
            allocated_bytes_delta,
            keys_per_day: per_day(keys_delta, seconds),
            allocated_bytes_per_day: per_day(allocated_bytes_delta, seconds),
        }
    }

    /// The keys before.
    pub fn before(&self) -> Weight {
        Weight { keys: self.keys_old, size_in_bytes: self.size_in_bytes_old, allocated_bytes: self.allocated_bytes_old }
    }

    /// The keys after.
    pub fn after(&self) -> Weight {
        Weight { keys: self.keys_new, size_in_bytes: self.size_in_bytes_new, allocated_bytes: self.allocated_bytes_new }
    }
}

fn delta(old: u64, new: u64) -> i64 {
    saturate(i128::from(new) - i128::from(old))
}

fn per_day(delta: i64, seconds: Option<i64>) -> Option<i64> {
    seconds.filter(|&seconds| seconds > 0).map(|seconds| saturate(i128::from(delta) * 86_400 / i128::from(seconds)))
}

fn saturate(number: i128) -> i64 {
    number.clamp((-i64::MAX).into(), i64::MAX.into()) as i64
}

impl Diff {
    /// Compares two reports, unless they were made with different filters, patterns or redaction.
    pub fn between(old: &Report, new: &Report) -> Result<Self, Mismatch> {
        Self::with_lookups(old, new, [None, None])
    }

    /// The same, with a [`Lookup`] that has been run over all the dumps of the old side, of the new side, or of each.
    pub fn with_lookups(old: &Report, new: &Report, lookups: [Option<&Lookup>; 2]) -> Result<Self, Mismatch> {
        Self::check(old, new)?;
        let [old_side, new_side] = [old, new].map(|report| Side {
            sources: report.sources.iter().map(|source| source.name.clone()).collect(),
            ctime: report.sources.iter().filter_map(|source| source.ctime).max(),
        });
        let seconds = old_side.ctime.zip(new_side.ctime).map(|(old, new)| new.saturating_sub(old));
        let dataset_bytes_delta = delta(old.totals.dataset_bytes, new.totals.dataset_bytes);
        let mut notices = notices(old, new, seconds);
        let patterns = patterns::compare(old, new, seconds, &mut notices);
        let keys = keys::compare([old, new], lookups, &patterns, seconds, &mut notices);
        Ok(Self {
            schema_version: SCHEMA_VERSION,
            notices,
            partial: old.partial || new.partial,
            failures: [&old.failures[..], &new.failures].concat(),
            old: old_side,
            new: new_side,
            seconds,
            totals: TotalChange {
                change: Change::new(old.totals.weight, new.totals.weight, seconds),
                dataset_bytes_old: old.totals.dataset_bytes,
                dataset_bytes_new: new.totals.dataset_bytes,
                dataset_bytes_delta,
                dataset_bytes_per_day: per_day(dataset_bytes_delta, seconds),
            },
            patterns,
            keys,
        })
    }

    /// Fails where [`between`](Self::between) would.
    pub fn check(old: &Report, new: &Report) -> Result<(), Mismatch> {
        old.agrees_with(new, &Choice::TO_COMPARE)
    }

    /// Whether nothing changed.
    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty() && self.keys.is_empty() && self.totals.dataset_bytes_delta == 0
    }

    /// Keeps the first `top` families and one row for the rest, and the first `top` keys.
    pub fn cut(&mut self, top: usize) {
        patterns::cut(&mut self.patterns, top, self.seconds);
        self.keys.truncate(top);
    }
}

fn notices(old: &Report, new: &Report, seconds: Option<i64>) -> Vec<String> {
    let mut notices = old.notices.clone();
    notices.extend(new.notices.iter().filter(|notice| !old.notices.contains(notice)).cloned());
    if seconds.is_some_and(|seconds| seconds < 0) {
        notices.push("the old side was saved after the new one: are they the wrong way round?".into());
    }
    if old.sources.len() != new.sources.len() {
        notices.push(format!(
            "the sides have {} and {} dumps: a missing shard looks like a change in every family",
            old.sources.len(),
            new.sources.len()
        ));
    }
    let [before, after] = [old, new].map(|report| {
        let models: BTreeSet<_> = report.sources.iter().map(|source| source.model.to_string()).collect();
        Vec::from_iter(models).join("; ")
    });
    if before != after {
        notices
            .push(format!("the old sizes are for {before}, and the new for {after}: the same data may differ in size"));
    }
    notices
}

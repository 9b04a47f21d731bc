//! How a series of numbers is spread.

use serde::Serialize;

use crate::histogram::Histogram;

/// The ends and the sum are exact. Percentiles above 63 are rounded down by less than 1 part in 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Spread {
    /// The least.
    pub min: u64,
    /// The median.
    pub p50: u64,
    /// The 90th percentile.
    pub p90: u64,
    /// The 99th percentile.
    pub p99: u64,
    /// The greatest.
    pub max: u64,
    /// The sum.
    pub total: u64,
}

#[derive(Debug)]
pub(super) struct Series {
    histogram: Histogram,
    min: u64,
    max: u64,
    total: u64,
}

impl Default for Series {
    fn default() -> Self {
        Self { histogram: Histogram::default(), min: u64::MAX, max: 0, total: 0 }
    }
}

impl Series {
    #[inline(always)]
    pub fn add(&mut self, number: u64) {
        self.histogram.add(number, 1);
        (self.min, self.max) = (self.min.min(number), self.max.max(number));
        self.total = self.total.saturating_add(number);
    }

    /// `None` without numbers.
    pub fn spread(&self) -> Option<Spread> {
        let Self { min, max, total, .. } = *self;
        let at = |per_mille| self.histogram.quantile(per_mille).map(|number| number.max(min));
        Some(Spread { min, p50: at(500)?, p90: at(900)?, p99: at(990)?, max, total })
    }
}

/// The entries with the highest scores, highest first. Of equal ones, the earlier stays ahead.
#[derive(Debug)]
pub(super) struct Top<T> {
    limit: usize,
    entries: Vec<(u64, T)>,
}

impl<T> Top<T> {
    pub fn new(limit: usize) -> Self {
        Self { limit, entries: Vec::new() }
    }

    #[inline(always)]
    pub fn admits(&self, score: u64) -> bool {
        self.entries.len() < self.limit || self.entries.last().is_some_and(|(lowest, _)| score > *lowest)
    }

    pub fn insert(&mut self, score: u64, entry: T) {
        self.entries.insert(self.entries.partition_point(|(other, _)| *other >= score), (score, entry));
        self.entries.truncate(self.limit);
    }

    pub fn into_entries(self) -> impl Iterator<Item = T> {
        self.entries.into_iter().map(|(_, entry)| entry)
    }
}

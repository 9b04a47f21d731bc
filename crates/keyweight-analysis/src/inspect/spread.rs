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

    pub fn merge(&mut self, other: &Self) {
        self.histogram.merge(&other.histogram);
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.total = self.total.saturating_add(other.total);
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
    /// The least score that can get in.
    bar: u64,
}

impl<T> Top<T> {
    pub fn new(limit: usize) -> Self {
        Self { limit, entries: Vec::new(), bar: if limit == 0 { u64::MAX } else { 0 } }
    }

    #[inline(always)]
    pub fn admits(&self, score: u64) -> bool {
        score >= self.bar
    }

    pub fn insert(&mut self, score: u64, entry: T) {
        self.entries.insert(self.entries.partition_point(|(other, _)| *other >= score), (score, entry));
        self.entries.truncate(self.limit);
        if let Some((lowest, _)) = self.entries.last().filter(|_| self.entries.len() == self.limit) {
            self.bar = lowest.saturating_add(1);
        }
    }

    /// Takes the entries of `later`, each after `adapt`, and tells it what to beat from now on.
    pub fn absorb(&mut self, later: &mut Self, adapt: impl Fn(T) -> T) {
        later.entries.drain(..).for_each(|(score, entry)| self.insert(score, adapt(entry)));
        later.bar = self.bar;
    }

    pub fn into_entries(self) -> impl Iterator<Item = T> {
        self.entries.into_iter().map(|(_, entry)| entry)
    }
}

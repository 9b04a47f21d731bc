//! The highest-ranking keys of a stream of keys.

use std::cmp::{Ordering, Reverse};

use crate::scan::KeyStats;

/// A key that was kept.
#[derive(Clone, Debug)]
pub struct RankedKey {
    /// Its name.
    pub name: Box<[u8]>,
    /// What is known of it.
    pub stats: KeyStats,
    /// The number of its dump, in the order of the scans.
    pub dump: usize,
    score: u64,
}

impl RankedKey {
    /// Lower comes first. Ties break by name, so the order of arrival does not matter.
    fn rank(&self) -> (Reverse<u64>, &[u8], u32, usize) {
        (Reverse(self.score), &self.name, self.stats.database, self.dump)
    }
}

/// Keeps the keys with the highest scores.
#[derive(Clone, Debug)]
pub(crate) struct Ranking {
    limit: usize,
    /// After a trim the first `limit` are the best, in order. It is trimmed again at twice that length.
    keys: Vec<RankedKey>,
    /// The score of the last of those.
    floor: u64,
    is_trimmed: bool,
}

impl Ranking {
    pub fn new(limit: usize) -> Self {
        Self { limit, keys: Vec::new(), floor: if limit == 0 { u64::MAX } else { 0 }, is_trimmed: false }
    }

    #[inline(always)]
    pub fn offer(&mut self, score: u64, name: &[u8], stats: &KeyStats, dump: usize) {
        if score >= self.floor {
            self.consider(score, name, stats, dump);
        }
    }

    #[inline(never)]
    fn consider(&mut self, score: u64, name: &[u8], stats: &KeyStats, dump: usize) {
        let rank = (Reverse(score), name, stats.database, dump);
        let last = self.limit.checked_sub(1).filter(|_| self.is_trimmed).map(|last| &self.keys[last]);
        if last.is_none_or(|last| rank.cmp(&last.rank()) == Ordering::Less) {
            self.push(RankedKey { name: name.into(), stats: *stats, dump, score });
        }
    }

    fn push(&mut self, key: RankedKey) {
        self.keys.push(key);
        if self.keys.len() / 2 >= self.limit {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.keys.sort_unstable_by(|left, right| left.rank().cmp(&right.rank()));
        self.keys.truncate(self.limit);
        if let Some(last) = self.keys.last().filter(|_| self.keys.len() == self.limit) {
            (self.floor, self.is_trimmed) = (last.score, true);
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.keys.into_iter().for_each(|key| self.push(key));
    }

    /// Merges a ranking whose dumps come after `earlier_dumps` others.
    pub fn merge_after(&mut self, other: Self, earlier_dumps: usize) {
        other.keys.into_iter().for_each(|key| self.push(RankedKey { dump: key.dump + earlier_dumps, ..key }));
    }

    /// The best first.
    pub fn into_sorted(mut self) -> Vec<RankedKey> {
        self.trim();
        self.keys
    }
}

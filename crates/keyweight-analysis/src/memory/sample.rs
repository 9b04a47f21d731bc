//! Counts of distinct numbers in bounded memory.

use std::collections::HashMap;

use foldhash::fast::RandomState;

/// The most numbers that are kept. The table then takes about 1 MiB.
const CAPACITY: usize = 28_000;

/// Counts every number while they are few, and then those of an ever smaller share of the groups. Numbers that differ
/// only in their lowest `GROUP_BITS` are one group. What is kept depends on the numbers alone, not on their order.
#[derive(Debug, Default)]
pub(super) struct Sample<const GROUP_BITS: u32> {
    counts: HashMap<u128, u32, RandomState>,
    /// One group in two to this power is kept.
    halvings: u32,
}

impl<const GROUP_BITS: u32> Sample<GROUP_BITS> {
    #[inline]
    pub fn clear(&mut self) {
        self.counts.clear();
        self.halvings = 0;
    }

    pub fn add(&mut self, number: u128) {
        if Self::rank(number) < self.halvings {
            return;
        }
        let count = self.counts.entry(number).or_default();
        *count = count.saturating_add(1);
        while self.counts.len() > CAPACITY {
            self.halvings += 1;
            // A fresh table, since one that had entries removed would double before it filled again.
            self.counts = self.counts.drain().filter(|&(number, _)| Self::rank(number) >= self.halvings).collect();
        }
    }

    /// How many halvings the number's group outlasts.
    fn rank(number: u128) -> u32 {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let mix = |bits: u64| (bits ^ (bits >> 32)).wrapping_mul(GOLDEN_RATIO);
        let group = number >> GROUP_BITS;
        mix(mix(mix((group >> 64) as u64) ^ group as u64)).leading_zeros()
    }

    pub fn is_complete(&self) -> bool {
        self.halvings == 0
    }

    /// An estimate of how many distinct numbers were added.
    pub fn distinct(&self) -> u64 {
        (self.counts.len() as u64).saturating_mul(2u64.saturating_pow(self.halvings))
    }

    /// The numbers that were kept, in order, with their counts.
    pub fn sorted(&self) -> Vec<(u128, u32)> {
        let mut counts: Vec<_> = self.counts.iter().map(|(&number, &count)| (number, count)).collect();
        counts.sort_unstable();
        counts
    }
}

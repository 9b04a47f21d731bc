//! Percentiles in fixed memory, whatever the order of the values.

use serde::{Deserialize, Serialize};

/// Each power of two is cut into 2^5 buckets.
const PRECISION: u32 = 5;

/// Counts of values. Values below 64 are kept exactly, and larger ones are rounded down by less than 1 part in 32.
///
/// It is stored as `[lowest value of the bucket, count]` pairs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "Vec<(u64, u64)>", into = "Vec<(u64, u64)>")]
pub struct Histogram {
    counts: Vec<u64>,
}

impl Histogram {
    /// Counts `value` this many times.
    #[inline(always)]
    pub fn add(&mut self, value: u64, times: u64) {
        let shift = (value | 1 << PRECISION).ilog2() - PRECISION;
        let bucket = ((shift as usize) << PRECISION) + (value >> shift) as usize;
        match self.counts.get_mut(bucket) {
            Some(count) => *count = count.saturating_add(times),
            None => self.add_highest(bucket, times),
        }
    }

    #[cold]
    fn add_highest(&mut self, bucket: usize, times: u64) {
        self.counts.resize(bucket + 1, 0);
        self.counts[bucket] = times;
    }

    /// Counts all of another histogram's values.
    pub fn merge(&mut self, other: &Self) {
        other.buckets().for_each(|(value, count)| self.add(value, count));
    }

    /// The lowest value and the count of each bucket in use, in ascending order.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> + '_ {
        self.counts.iter().enumerate().filter(|(_, count)| **count > 0).map(|(bucket, &count)| {
            let shift = (bucket >> PRECISION).saturating_sub(1);
            (((bucket - (shift << PRECISION)) as u64) << shift, count)
        })
    }

    /// The value that `per_mille` thousandths of the values do not exceed (nearest rank). `None` without values.
    pub fn quantile(&self, per_mille: u32) -> Option<u64> {
        let total: u128 = self.counts.iter().map(|&count| u128::from(count)).sum();
        let rank = (total * u128::from(per_mille)).div_ceil(1000);
        let mut seen = 0;
        self.buckets().find_map(|(value, count)| {
            seen += u128::from(count);
            (seen >= rank).then_some(value)
        })
    }
}

impl From<Vec<(u64, u64)>> for Histogram {
    fn from(buckets: Vec<(u64, u64)>) -> Self {
        let mut histogram = Self::default();
        buckets.into_iter().for_each(|(value, count)| histogram.add(value, count));
        histogram
    }
}

impl From<Histogram> for Vec<(u64, u64)> {
    fn from(histogram: Histogram) -> Self {
        histogram.buckets().collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn quantiles_are_within_a_32nd_of_the_sorted_values(
            mut values in prop::collection::vec((any::<u64>(), 0..64u32).prop_map(|(v, s)| v >> s), 1..200),
            per_mille in 1..=1000u32,
        ) {
            let mut histogram = Histogram::default();
            values.iter().for_each(|&value| histogram.add(value, 1));
            values.sort_unstable();
            let truth = values[(values.len() * per_mille as usize).div_ceil(1000) - 1];
            let found = histogram.quantile(per_mille).unwrap();
            prop_assert!(found <= truth && truth - found <= truth / 32);
            prop_assert_eq!(Histogram::from(Vec::from(histogram.clone())), histogram);
        }
    }
}

//! jemalloc's size classes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The step between jemalloc's smallest size classes. `MEMORY MALLOC-STATS` prints it as `Quantum size`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(into = "u64", try_from = "u64")]
pub enum Quantum {
    /// The jemalloc that Redis and Valkey bundle.
    #[default]
    Eight,
    /// The system's jemalloc, which Debian and Ubuntu link.
    Sixteen,
}

/// A quantum other than 8 or 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the quantum is 8 (the servers' own builds) or 16 (Debian's and Ubuntu's)")]
pub struct QuantumError;

impl From<Quantum> for u64 {
    fn from(quantum: Quantum) -> Self {
        match quantum {
            Quantum::Eight => 8,
            Quantum::Sixteen => 16,
        }
    }
}

impl TryFrom<u64> for Quantum {
    type Error = QuantumError;

    fn try_from(bytes: u64) -> Result<Self, QuantumError> {
        [Self::Eight, Self::Sixteen].into_iter().find(|&quantum| u64::from(quantum) == bytes).ok_or(QuantumError)
    }
}

impl FromStr for Quantum {
    type Err = QuantumError;

    fn from_str(text: &str) -> Result<Self, QuantumError> {
        text.trim().parse::<u64>().map_err(|_| QuantumError)?.try_into()
    }
}

impl fmt::Display for Quantum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        u64::from(*self).fmt(f)
    }
}

/// Lengths and counts are cut to this, which no server reaches, so that a formula over a few of them cannot overflow.
pub(super) const LARGEST: u64 = 1 << 44;

/// Expected sizes are whole numbers of this fraction of a byte, so that their sums do not depend on rounding.
pub(super) const FRACTION: u64 = 256;

/// Requests of up to this many 8-byte words are looked up.
const WORDS: usize = 1024;

/// Rounds requests as one build of jemalloc does.
pub(super) struct Allocator {
    quantum: u64,
    /// The most that two neighbouring size classes are apart.
    widest_step: u64,
    classes: [u16; WORDS + 1],
}

impl Allocator {
    /// Without large size classes, large requests are rounded to pages.
    pub fn of(quantum: Quantum, has_large_classes: bool) -> &'static Self {
        const PAGE: u64 = 4096;
        static EIGHT: [Allocator; 2] = [Allocator::new(8, PAGE), Allocator::new(8, u64::MAX)];
        static SIXTEEN: [Allocator; 2] = [Allocator::new(16, PAGE), Allocator::new(16, u64::MAX)];
        match quantum {
            Quantum::Eight => &EIGHT[usize::from(has_large_classes)],
            Quantum::Sixteen => &SIXTEEN[usize::from(has_large_classes)],
        }
    }

    const fn new(quantum: u64, widest_step: u64) -> Self {
        let mut this = Self { quantum, widest_step, classes: [0; _] };
        let mut words = 0;
        while words <= WORDS {
            this.classes[words] = this.size_class(8 * words as u64) as u16;
            words += 1;
        }
        this
    }

    /// What a request for `bytes` is given.
    #[inline(always)]
    pub fn round(&self, bytes: u64) -> u64 {
        match self.classes.get(words(bytes)) {
            Some(&class) => class.into(),
            None => self.size_class(bytes),
        }
    }

    /// There are four classes for each doubling.
    #[inline(never)]
    const fn size_class(&self, bytes: u64) -> u64 {
        if bytes <= 8 {
            return 8;
        }
        let step = 1 << ((bytes - 1).ilog2() - 2);
        let step = if step < self.widest_step { step } else { self.widest_step };
        ((bytes - 1) | (step - 1) | (self.quantum - 1)).saturating_add(1)
    }

    /// The mean allocation, in [`FRACTION`]s, of a skip list's node that takes `bytes` without its levels. A node has
    /// one level of 16 bytes, and each further one with a chance of a quarter.
    pub fn skiplist_node(&self, bytes: u64) -> u64 {
        const TALLEST: u64 = 10;
        let weighted =
            (1..TALLEST).map(|levels| (3 * u128::from(self.round(bytes + 16 * levels))) << (2 * (TALLEST - levels)));
        let sum = weighted.sum::<u128>() + 4 * u128::from(self.round(bytes + 16 * TALLEST));
        ((sum * u128::from(FRACTION) + (1 << (2 * TALLEST - 1))) >> (2 * TALLEST)) as u64
    }
}

#[inline(always)]
fn words(bytes: u64) -> usize {
    usize::try_from(bytes.saturating_add(7) / 8).unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_classes_are_jemallocs() {
        let classes = |quantum| {
            let mut classes: Vec<_> = (0..=320).map(|bytes| Allocator::of(quantum, true).round(bytes)).collect();
            classes.dedup();
            classes
        };
        assert_eq!(classes(Quantum::Eight), [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320]);
        assert_eq!(classes(Quantum::Sixteen), [8, 16, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320]);
        let round = |bytes| Allocator::of(Quantum::Eight, true).round(bytes);
        assert_eq!([8192, 8193, (1 << 20) + 1, u64::MAX].map(round), [8192, 10240, 1310720, u64::MAX]);
    }

    #[test]
    fn a_skiplist_node_has_its_mean_size() {
        for (quantum, mean) in [(Quantum::Eight, 45.836), (Quantum::Sixteen, 53.336)] {
            assert!((Allocator::of(quantum, true).skiplist_node(24) as f64 / FRACTION as f64 - mean).abs() < 0.003);
        }
    }
}

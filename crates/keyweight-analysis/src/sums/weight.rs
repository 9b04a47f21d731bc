//! The three sums that every rollup has.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// How many keys there are in some group, and their memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Weight {
    /// The number of keys.
    pub keys: u64,
    /// The sum of their `MEMORY USAGE`.
    pub size_in_bytes: u64,
    /// What the allocator really holds for them.
    pub allocated_bytes: u64,
}

impl AddAssign for Weight {
    /// Unchecked, since it runs several times a key and no dump is long enough to overflow it.
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.keys = self.keys.wrapping_add(other.keys);
        self.size_in_bytes = self.size_in_bytes.wrapping_add(other.size_in_bytes);
        self.allocated_bytes = self.allocated_bytes.wrapping_add(other.allocated_bytes);
    }
}

impl Sum for Weight {
    /// Saturates, since the rows of a damaged saved report can claim any size.
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        weights.fold(Self::default(), |sum, weight| Self {
            keys: sum.keys.saturating_add(weight.keys),
            size_in_bytes: sum.size_in_bytes.saturating_add(weight.size_in_bytes),
            allocated_bytes: sum.allocated_bytes.saturating_add(weight.allocated_bytes),
        })
    }
}

/// A sum that saturates, for the same reason.
pub(crate) fn total(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(0, u64::saturating_add)
}

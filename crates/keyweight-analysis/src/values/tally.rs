//! The counts of one pass.

use std::collections::BTreeSet;

/// What a pass wrote, and what it did not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The keys that were written.
    pub keys: u64,
    /// The keys that were not chosen.
    pub skipped_keys: u64,
    /// The written keys that expire by [`Choice::expired_by`](super::Choice::expired_by).
    pub expired_keys: u64,
    /// The fields and members of the other written keys that do.
    pub expired_fields: u64,
    /// The function libraries in the dump, written or not.
    pub functions: u64,
    /// The modules that keep data outside any key, which is never written.
    pub modules: BTreeSet<String>,
    /// Those of [`Choice::names`](super::Choice::names) that were written.
    pub found: BTreeSet<Vec<u8>>,
}

impl Tally {
    /// The sum of two.
    pub fn merge(mut self, other: Self) -> Self {
        self.keys += other.keys;
        self.skipped_keys += other.skipped_keys;
        self.expired_keys += other.expired_keys;
        self.expired_fields += other.expired_fields;
        self.functions += other.functions;
        self.modules.extend(other.modules);
        self.found.extend(other.found);
        self
    }
}

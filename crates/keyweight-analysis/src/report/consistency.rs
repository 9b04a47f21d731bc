//! Whether a saved report's figures agree with each other. JSON has no checksum, but a report says most things twice.

use super::{PatternRow, Report, TypeRow};
use crate::Weight;
use crate::slot::SLOTS;
use crate::weight::total;

/// An exbibyte. Below it, no sum or difference of a few totals can overflow.
const LARGEST_TOTAL: u64 = 1 << 60;

impl Report {
    /// Names the first disagreement. Writers rely on there being none.
    pub(super) fn check_figures(&self) -> Result<(), String> {
        self.check_sums()?;
        self.check_parts()?;
        self.check_derived()
    }

    fn check_sums(&self) -> Result<(), String> {
        let Self { totals, sources, databases, types, ttl, patterns, recorded, .. } = self;
        let as_recorded = recorded.iter().map(|recorded| (recorded.weight, recorded.dataset_bytes));
        for (weight, dataset_bytes) in as_recorded.chain([(totals.weight, totals.dataset_bytes)]) {
            if weight.keys.max(weight.size_in_bytes).max(weight.allocated_bytes).max(dataset_bytes) > LARGEST_TOTAL {
                return Err("its totals are beyond what any server holds".into());
            }
        }
        let lists: [(_, Weight); 4] = [
            ("databases", databases.iter().map(|row| row.weight).sum()),
            ("types", types.iter().map(|row| row.weight).sum()),
            ("ttl rows", ttl.iter().map(|row| row.weight).sum()),
            ("patterns", patterns.iter().map(|row| row.weight).sum()),
        ];
        if let Some((list, _)) = lists.iter().find(|(_, sum)| *sum != totals.weight) {
            return Err(format!("its {list} do not add up to its totals"));
        }
        if self.totals() != *totals {
            return Err(format!("its totals do not follow from its {} sources", sources.len()));
        }
        if recorded
            .as_ref()
            .is_some_and(|recorded| recorded.weight != recorded.types.iter().map(|row| row.weight).sum())
        {
            return Err("its recorded types do not add up to their totals".into());
        }
        let is_uneven = |row: &TypeRow| row.weight != row.encodings.iter().map(|part| part.weight).sum();
        if types.iter().chain(recorded.iter().flat_map(|recorded| &recorded.types)).any(is_uneven) {
            return Err("a type's encodings do not add up".into());
        }
        if patterns.iter().any(|row| total(row.size_histogram.buckets().map(|(_, keys)| keys)) != row.weight.keys) {
            return Err("a size_histogram does not add up to its family's keys".into());
        }
        Ok(())
    }

    /// No part is larger than its whole.
    fn check_parts(&self) -> Result<(), String> {
        let Self { totals, skew, .. } = self;
        let keys = self.largest_keys.iter().chain(&self.longest_keys);
        let keys =
            keys.map(|key| Weight { keys: 1, size_in_bytes: key.size_in_bytes, allocated_bytes: key.allocated_bytes });
        if !are_within(keys, totals.weight) {
            return Err("one key is larger than all keys together".into());
        }
        let tags = skew.hash_tags.iter().chain(skew.slots.iter().flat_map(|row| &row.hash_tags));
        let groups = (skew.slots.iter().map(|row| row.weight).chain(tags.map(|row| row.weight)))
            .chain(self.busiest_expiries.iter().map(|row| row.weight));
        if !are_within(groups, totals.weight) || skew.used_slots > Some(SLOTS as u64) {
            return Err("its slots, hash tags or expiries are more than its totals allow".into());
        }
        if !self.patterns.iter().all(holds_its_parts) {
            return Err("a part of a family is larger than the family".into());
        }
        Ok(())
    }

    /// Findings are left out, since each release has its own rules for them.
    fn check_derived(&self) -> Result<(), String> {
        let mut skew = self.skew.clone();
        skew.derive(&self.sources, self.totals.weight, self.redacted);
        let is_derived = |row: &PatternRow| {
            let mut derived = row.clone();
            derived.derive(self.totals.weight);
            derived == *row
        };
        let lists = [
            ("shares and means", self.patterns.iter().all(is_derived)),
            ("sizes", self.sizes() == self.sizes),
            ("shards and slots", skew == self.skew),
        ];
        match lists.iter().find(|(_, follows)| !follows) {
            Some((list, _)) => Err(format!("its {list} do not follow from its sums")),
            None => Ok(()),
        }
    }
}

fn are_within(parts: impl IntoIterator<Item = Weight>, whole: Weight) -> bool {
    parts.into_iter().all(|part| {
        part.keys <= whole.keys
            && part.size_in_bytes <= whole.size_in_bytes
            && part.allocated_bytes <= whole.allocated_bytes
    })
}

fn holds_its_parts(family: &PatternRow) -> bool {
    let lasting = Weight {
        keys: family.keys_without_ttl,
        size_in_bytes: family.size_in_bytes_without_ttl,
        allocated_bytes: family.allocated_bytes_without_ttl,
    };
    let largest = Weight { size_in_bytes: family.max_size_in_bytes, ..Weight::default() };
    let big = family.big_keys.iter().map(|row| row.weight).sum();
    let cliffs = family.cliffs.iter().map(|row| row.weight).sum();
    are_within(family.signs.iter().map(|row| row.weight).chain([lasting, largest, big, cliffs]), family.weight)
}

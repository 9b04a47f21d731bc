//! Adding reports up.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::{ExpirySecond, KeyRow, PatternRow, Report, Skew, WhatIf};
use crate::family::{self, Joined};
use crate::naming::Naming;
use crate::pattern::Pattern;
use crate::summary::SummaryOptions;

/// A row that can take in another with the same label.
pub(crate) trait Row: Sized {
    type Label: Ord;

    fn label(&self) -> Self::Label;

    /// Rows are listed from the highest of these down, and then by label.
    fn heft(&self) -> u64 {
        0
    }

    fn absorb(&mut self, other: Self);
}

/// One row for each label.
pub(crate) fn merge_rows<R: Row>(rows: impl IntoIterator<Item = R>) -> Vec<R> {
    let mut by_label = BTreeMap::new();
    for row in rows {
        match by_label.entry(row.label()) {
            Entry::Vacant(entry) => drop(entry.insert(row)),
            Entry::Occupied(mut entry) => entry.get_mut().absorb(row),
        }
    }
    let mut rows: Vec<R> = by_label.into_values().collect();
    rows.sort_by_key(|row| Reverse(row.heft()));
    rows
}

/// A report over several dumps.
pub struct Merged {
    /// The sum of the reports.
    pub report: Report,
    /// The family that each of their patterns became part of.
    families: BTreeMap<Pattern, Pattern>,
}

impl Merged {
    /// Makes one dump's naming give the patterns of the merged report.
    pub fn rename(&self, naming: &mut Naming) {
        naming.rename(|pattern| self.families.get(pattern).cloned());
    }
}

impl Report {
    /// The report on all the dumps of `reports`, which must have been made with the same options.
    pub fn merge(mut reports: Vec<Self>, options: &SummaryOptions) -> Merged {
        if reports.len() == 1 {
            return Merged { report: reports.remove(0), families: BTreeMap::new() };
        }
        let mut sum = Self::empty(options.thresholds, options.redactor.is_some());
        sum.skew = Skew::sum(reports.iter().map(|report| &report.skew));
        for report in reports {
            sum.notices.extend(report.notices);
            sum.sources.extend(report.sources);
            sum.recorded = sum.recorded.into_iter().chain(report.recorded).reduce(WhatIf::plus);
            sum.databases.extend(report.databases);
            sum.types.extend(report.types);
            sum.ttl.extend(report.ttl);
            sum.busiest_expiries.extend(report.busiest_expiries);
            sum.patterns.extend(report.patterns);
            sum.largest_keys.extend(report.largest_keys);
            sum.longest_keys.extend(report.longest_keys);
        }
        (sum.databases, sum.types, sum.ttl) = (merge_rows(sum.databases), merge_rows(sum.types), merge_rows(sum.ttl));

        let (rest, named): (Vec<_>, Vec<_>) = sum.patterns.drain(..).partition(|row| row.rest_of.is_some());
        let named = named.into_iter().map(|row| (row.pattern.clone(), row.weight.keys, row));
        let mut families = BTreeMap::new();
        for Joined { pattern, rows } in family::join(named, &options.inference()) {
            families.extend(rows.iter().map(|row| (row.pattern.clone(), pattern.clone())));
            sum.patterns.push(PatternRow::sum(pattern, rows));
        }
        sum.patterns.extend(PatternRow::rest(rest));
        sum.busiest_expiries = ExpirySecond::busiest(sum.busiest_expiries.drain(..).map(|row| row.renamed(&families)));

        keep_top(&mut sum.largest_keys, options.top_keys, &families, |key| key.size_in_bytes);
        keep_top(&mut sum.longest_keys, options.top_keys, &families, |key| key.num_elements.unwrap_or(0));
        sum.derive();
        Merged { report: sum, families }
    }
}

fn keep_top(keys: &mut Vec<KeyRow>, top: usize, families: &BTreeMap<Pattern, Pattern>, score: fn(&KeyRow) -> u64) {
    keys.sort_by_cached_key(|key| (Reverse(score(key)), key.key.clone(), key.database, key.source.clone()));
    keys.truncate(top);
    for pattern in keys.iter_mut().filter_map(|key| key.pattern.as_mut()) {
        *pattern = families.get(pattern).unwrap_or(pattern).clone();
    }
}

impl WhatIf {
    fn plus(mut self, other: Self) -> Self {
        self.weight += other.weight;
        self.dataset_bytes = self.dataset_bytes.saturating_add(other.dataset_bytes);
        Self { types: merge_rows(self.types.into_iter().chain(other.types)), ..self }
    }
}

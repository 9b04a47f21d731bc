//! Adding reports up.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::{ExpirySecond, KeyRow, PatternRow, Report, Skew, WhatIf};
use crate::family::{self, Joined};
use crate::naming::Naming;
use crate::pattern::Pattern;
use crate::summary::SummaryOptions;
use crate::weight::total;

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
    /// The report on all the dumps of `reports`, which must have been made with the same options (see
    /// [`agrees_with`](Self::agrees_with)). Lists of keys end where a key could be missing because a list was cut.
    pub fn merge(mut reports: Vec<Self>, options: &SummaryOptions) -> Merged {
        if reports.len() == 1 {
            return Merged { report: reports.remove(0), families: BTreeMap::new() };
        }
        let mut sum = match reports.first() {
            Some(first) => Self { scope: first.scope.clone(), ..Self::empty(first.thresholds, first.redacted) },
            None => Self::empty(options.thresholds, options.redactor.is_some()),
        };
        // These rows keep only their heaviest causes at each step, so the order of the steps is fixed.
        let mut by_name = Vec::from_iter(&reports);
        by_name.sort_by_key(|report| report.sources.iter().map(|source| &source.name).min());
        sum.skew = Skew::sum(by_name.iter().map(|report| &report.skew));
        sum.busiest_expiries = by_name.iter().flat_map(|report| report.busiest_expiries.clone()).collect();
        let (mut largest, mut longest) =
            (TopKeys::new(|key| key.size_in_bytes), TopKeys::new(|key| key.num_elements.unwrap_or(0)));
        for report in reports {
            sum.partial |= report.partial;
            sum.failures.extend(report.failures);
            sum.scope.redaction_id.take_if(|id| Some(&*id) != report.scope.redaction_id.as_ref());
            let collections = report.types.iter().filter(|row| row.data_type != "string" && row.elements > 0);
            longest.add(report.longest_keys, total(collections.map(|row| row.weight.keys)));
            largest.add(report.largest_keys, report.totals.weight.keys);
            sum.notices.extend(report.notices);
            sum.sources.extend(report.sources);
            sum.recorded = sum.recorded.into_iter().chain(report.recorded).reduce(WhatIf::plus);
            sum.databases.extend(report.databases);
            sum.types.extend(report.types);
            sum.ttl.extend(report.ttl);
            sum.patterns.extend(report.patterns);
        }
        (sum.databases, sum.types, sum.ttl) = (merge_rows(sum.databases), merge_rows(sum.types), merge_rows(sum.ttl));

        let (rest, named): (Vec<_>, Vec<_>) = sum.patterns.drain(..).partition(|row| row.rest_of.is_some());
        let named = named.into_iter().map(|row| (row.pattern.clone(), row.weight.keys, row));
        let mut families = BTreeMap::new();
        for Joined { pattern, rows } in family::join(named, &sum.family_options()) {
            families.extend(rows.iter().map(|row| (row.pattern.clone(), pattern.clone())));
            sum.patterns.push(PatternRow::sum(pattern, rows));
        }
        sum.patterns.extend(PatternRow::rest(rest));
        sum.busiest_expiries = ExpirySecond::busiest(sum.busiest_expiries.drain(..).map(|row| row.renamed(&families)));

        sum.largest_keys = largest.finish(options.top_keys, &families);
        sum.longest_keys = longest.finish(options.top_keys, &families);
        sum.derive();
        Merged { report: sum, families }
    }
}

/// The highest scores of several lists, each of which is the top of its own report.
struct TopKeys {
    score: fn(&KeyRow) -> u64,
    keys: Vec<KeyRow>,
    /// Below this, a list that was cut may have left a key out.
    floor: u64,
}

impl TopKeys {
    fn new(score: fn(&KeyRow) -> u64) -> Self {
        Self { score, keys: Vec::new(), floor: 0 }
    }

    fn add(&mut self, list: Vec<KeyRow>, out_of: u64) {
        if (list.len() as u64) < out_of {
            self.floor = self.floor.max(list.last().map_or(u64::MAX, self.score));
        }
        self.keys.extend(list);
    }

    fn finish(self, top: usize, families: &BTreeMap<Pattern, Pattern>) -> Vec<KeyRow> {
        let Self { score, mut keys, floor } = self;
        keys.retain(|key| score(key) >= floor);
        keys.sort_by_cached_key(|key| (Reverse(score(key)), key.key.clone(), key.database, key.source.clone()));
        keys.truncate(top);
        for pattern in keys.iter_mut().filter_map(|key| key.pattern.as_mut()) {
            *pattern = families.get(pattern).unwrap_or(pattern).clone();
        }
        keys
    }
}

impl WhatIf {
    fn plus(mut self, other: Self) -> Self {
        self.weight += other.weight;
        self.dataset_bytes = self.dataset_bytes.saturating_add(other.dataset_bytes);
        Self { types: merge_rows(self.types.into_iter().chain(other.types)), ..self }
    }
}

//! What each budget's keys took before.

use super::{Budget, Budgets, Usage};
use crate::pattern::Pattern;
use crate::report::Report;

/// The earlier total size of each budget's keys. It must have the same filters as the usage that it is held against.
pub struct Baseline {
    pub(super) sizes: Vec<Earlier>,
    /// Each dump's name, and how many AOF commands follow it.
    pub(super) dumps: Vec<(String, u64)>,
    pub(super) notices: Vec<String>,
    pub(super) is_filtered: bool,
    pub(super) is_what_if: bool,
}

/// A size that lies between `certain` and `certain + doubtful`.
#[derive(Default)]
pub(super) struct Earlier {
    pub certain: u64,
    /// The size of saved rows whose keys may or may not match.
    pub doubtful: u64,
    /// The first of those rows.
    pub doubtful_row: Option<Pattern>,
}

impl Baseline {
    /// Exact for any pattern.
    pub fn of_dumps(usage: Usage) -> Self {
        let Usage { tallies, dumps, notices, is_filtered, is_what_if, .. } = usage;
        let sizes = tallies.iter().map(|tally| Earlier { certain: tally.weight.size_in_bytes, ..Earlier::default() });
        Self { sizes: sizes.collect(), dumps, notices, is_filtered, is_what_if }
    }

    /// A row counts for a budget only if all of its keys must match. One that may match in part leaves a range.
    pub fn of_report(report: &Report, budgets: &Budgets) -> Self {
        let earlier = |budget: &Budget| {
            let mut earlier = Earlier::default();
            for row in report.patterns.iter().filter(|_| budget.max_growth.is_some()) {
                if budget.pattern.covers(&row.pattern) {
                    earlier.certain = earlier.certain.saturating_add(row.weight.size_in_bytes);
                } else if budget.pattern.overlaps(&row.pattern) {
                    earlier.doubtful = earlier.doubtful.saturating_add(row.weight.size_in_bytes);
                    earlier.doubtful_row.get_or_insert_with(|| row.pattern.clone());
                }
            }
            earlier
        };
        Self {
            sizes: budgets.list.iter().map(earlier).collect(),
            dumps: report.sources.iter().map(|source| (source.name.clone(), source.unread_commands)).collect(),
            notices: Vec::new(),
            is_filtered: !report.scope.filters.is_empty(),
            is_what_if: report.recorded.is_some(),
        }
    }

    /// The earlier size of the budget at `place`, or why it does not compare with `usage`.
    pub(super) fn size(&self, place: usize, usage: &Usage) -> Result<&Earlier, &'static str> {
        if self.is_filtered != usage.is_filtered {
            Err("the baseline was made with other filters")
        } else if self.is_what_if != usage.is_what_if {
            Err("the baseline was sized for another server or other settings")
        } else {
            Ok(&self.sizes[place])
        }
    }
}

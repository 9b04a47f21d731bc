//! What each budget's keys took before.

use super::{Budgets, Usage};
use crate::pattern::Pattern;
use crate::report::Report;

/// The earlier total size of each budget's keys, from dumps and saved reports.
pub struct Baseline {
    pub(super) sizes: Vec<Earlier>,
    /// Each dump's name, and how many AOF commands follow it.
    pub(super) dumps: Vec<(String, u64)>,
    pub(super) notices: Vec<String>,
}

/// A size that lies between `certain` and `certain + doubtful`.
#[derive(Clone, Default)]
pub(super) struct Earlier {
    pub certain: u64,
    /// The size of saved rows whose keys may or may not match.
    pub doubtful: u64,
    /// The first of those rows.
    pub doubtful_row: Option<Pattern>,
    /// A saved report left keys out, so it sets no upper bound.
    pub is_filtered: bool,
}

impl Baseline {
    /// From the usage of dumps, which may be none.
    pub fn new(usage: Usage) -> Self {
        let sizes = usage.tallies.iter().map(|tally| tally.weight.size_in_bytes);
        let sizes = sizes.map(|certain| Earlier { certain, ..Earlier::default() }).collect();
        Self { sizes, dumps: usage.dumps, notices: usage.notices }
    }

    /// Adds the dumps of a saved report. A row counts for a budget only if all of its keys must match.
    pub fn add_report(&mut self, report: &Report, budgets: &Budgets) {
        let growing = budgets.list.iter().zip(&mut self.sizes).filter(|(budget, _)| budget.max_growth.is_some());
        for (budget, earlier) in growing {
            earlier.is_filtered |= report.totals.skipped_keys > 0;
            for row in &report.patterns {
                if budget.pattern.covers(&row.pattern) {
                    earlier.certain = earlier.certain.saturating_add(row.weight.size_in_bytes);
                } else if budget.pattern.overlaps(&row.pattern) {
                    earlier.doubtful = earlier.doubtful.saturating_add(row.weight.size_in_bytes);
                    earlier.doubtful_row.get_or_insert_with(|| row.pattern.clone());
                }
            }
        }
        self.dumps.extend(report.sources.iter().map(|source| (source.name.clone(), source.unread_commands)));
    }
}

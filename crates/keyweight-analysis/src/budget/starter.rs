//! A first budget file, from a dump.

use super::usage::Tally;
use super::{Budget, Budgets, Usage};
use crate::pattern::Pattern;
use crate::report::Report;
use crate::units::{bytes, counted};

const MOST_FAMILIES: usize = 20;
const LEAST_SHARE: f64 = 0.005;
/// If fewer keys than this all expire, a healthy dump may well have none of them.
const FEW_KEYS: u64 = 20;

const PREAMBLE: &str = "\
# Budgets for `keyweight check --budget`. Every budget that matches a key applies to it.
# Each limit is half as much again as was measured, rounded up: lower those that should not grow.
# A budget can also have:
#   owner = \"team-name\"
#   max_growth = \"10%\"    or a size; needs --baseline
#   optional = true       if it may match no key
";

impl Budgets {
    /// One budget for all keys, and one for each of the heaviest families. They have no limits yet.
    ///
    /// A family's pattern may match keys of other families too, so the limits need a [`Usage`] of their own.
    pub fn for_families(report: &Report) -> Self {
        let rows = report.patterns.iter().filter(|row| row.share >= LEAST_SHARE && row.pattern != Pattern::anything());
        let patterns = rows.take(MOST_FAMILIES).map(|row| row.pattern.clone()).chain([Pattern::anything()]);
        let budget = |pattern| Budget {
            pattern,
            owner: None,
            line: 0,
            optional: false,
            max_key_size: None,
            max_elements: None,
            max_total_size: None,
            max_keys: None,
            require_ttl: false,
            max_growth: None,
        };
        Self::new(patterns.map(budget).collect())
    }

    /// A budget file for these patterns, with limits that leave room above `usage`.
    pub fn starter_file(&self, usage: &Usage) -> String {
        let tables = self.list.iter().zip(&usage.tallies).map(|(budget, tally)| table(&budget.pattern, tally));
        PREAMBLE.to_owned() + &String::from_iter(tables)
    }
}

fn table(pattern: &Pattern, tally: &Tally) -> String {
    let Tally { weight, largest_size, most_elements, without_ttl, .. } = tally;
    let may_vanish = weight.keys < FEW_KEYS && without_ttl.keys == 0;
    let lines = [
        Some(format!("\n# Measured: {}, {}", counted(weight.keys, "key"), bytes(weight.size_in_bytes))),
        Some(format!("[[budget]]\npattern = {}", toml::Value::from(pattern.as_str()))),
        may_vanish.then(|| "optional = true".into()),
        Some(format!("max_key_size = \"{}\"", size_above(*largest_size))),
        most_elements.map(|most| format!("max_elements = {}", above(most, 1))),
        Some(format!("max_total_size = \"{}\"", size_above(weight.size_in_bytes))),
        Some(format!("max_keys = {}", above(weight.keys, 1))),
        (weight.keys > 0 && without_ttl.keys == 0).then(|| "require_ttl = true".into()),
    ];
    lines.into_iter().flatten().map(|line| line + "\n").collect()
}

/// Half as much again, in `unit`s, rounded up to two digits.
fn above(measured: u64, unit: u64) -> u64 {
    let units = measured.saturating_add(measured.div_ceil(2)).div_ceil(unit).max(1);
    units.checked_next_multiple_of(10u64.pow(units.ilog10().saturating_sub(1))).unwrap_or(units)
}

fn size_above(measured: u64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let (unit, name) = units.into_iter().find(|(unit, _)| measured / 4 >= *unit).unwrap_or((1, "B"));
    format!("{} {name}", above(measured, unit))
}

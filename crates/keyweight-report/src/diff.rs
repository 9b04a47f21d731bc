//! A diff for spreadsheets.

use std::io::{self, Write};

use keyweight_analysis::diff::Diff;

use crate::data::{inert, write_csv};

const HEADER: [&str; 18] = [
    "kind",
    "pattern",
    "status",
    "keys_old",
    "keys_new",
    "keys_delta",
    "allocated_bytes_old",
    "allocated_bytes_new",
    "allocated_bytes_delta",
    "allocated_bytes_per_day",
    "size_in_bytes_old",
    "size_in_bytes_new",
    "size_in_bytes_delta",
    "database",
    "type",
    "key",
    "approximate",
    "partial",
];

/// Families and then keys, in one table. Keys leave the counts and allocated bytes empty, so those columns add up to
/// the change in the totals.
pub fn write_diff_csv(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let families = diff.patterns.iter().map(|row| {
        let change = &row.change;
        (
            (if row.is_rest { "rest" } else { "pattern" }, Some(inert(row.pattern.as_str())), row.status.as_str()),
            (Some(change.keys_old), Some(change.keys_new), Some(change.keys_delta)),
            (Some(change.allocated_bytes_old), Some(change.allocated_bytes_new), Some(change.allocated_bytes_delta)),
            change.allocated_bytes_per_day,
            (Some(change.size_in_bytes_old), Some(change.size_in_bytes_new), change.size_in_bytes_delta),
            (None, None, None),
            (row.approximate, diff.partial),
        )
    });
    let keys = diff.keys.iter().map(|row| {
        (
            ("key", row.pattern.as_ref().map(|pattern| inert(pattern.as_str())), row.status.as_str()),
            (None, None, None),
            (None, None, None),
            None,
            (row.size_in_bytes_old, row.size_in_bytes_new, row.size_in_bytes_delta),
            (Some(row.database), Some(inert(&row.data_type)), Some(inert(&row.key))),
            (row.approximate, diff.partial),
        )
    });
    write_csv(&HEADER, families.chain(keys), out)
}

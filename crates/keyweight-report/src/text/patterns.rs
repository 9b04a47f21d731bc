//! Key families.

use std::io::{self, Write};

use keyweight_analysis::report::{Branch, PatternRow};
use keyweight_analysis::units::{bytes, count, counted, percent};

use super::page::Column::{Left, Right};
use super::page::{Colour, LIST_WIDTH, Page, visible};
use crate::patterns::paths;

/// The families, with all of their figures.
pub fn write_patterns(rows: &[PatternRow], colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    let [allocated, share_of, keys, mean, p99, largest, no_ttl] =
        ["allocated", "share", "keys", "mean", "p99", "largest", "no TTL"].map(Right);
    let columns = [allocated, share_of, keys, mean, p99, largest, no_ttl, Left("types"), Left("pattern")];
    let row = |row: &PatternRow| {
        let mut cells = vec![bytes(row.weight.allocated_bytes), share(row.share), count(row.weight.keys)];
        cells.extend([row.mean_size_in_bytes, row.p99_size_in_bytes, row.max_size_in_bytes].map(bytes));
        cells.extend([percent(row.keys_without_ttl, row.weight.keys), types(row), subject(row)]);
        cells
    };
    Page::new(out, colour, LIST_WIDTH).table(&columns, rows.iter().map(row))
}

/// The families as a tree of prefixes.
pub fn write_tree(tree: &[Branch], colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    // A branch that only leads on to one other would repeat its figures.
    let only_leads_on = |branch: &Branch| matches!(&branch.branches[..], [only] if only.weight == branch.weight);
    let rows = paths(tree).into_iter().filter_map(|path| {
        let (branch, above) = path.split_last().filter(|(branch, _)| !only_leads_on(branch))?;
        let indent = "  ".repeat(above.iter().filter(|branch| !only_leads_on(branch)).count());
        let prefix = format!("{indent}{}", visible(&branch.prefix));
        Some(vec![bytes(branch.weight.allocated_bytes), share(branch.share), count(branch.weight.keys), prefix])
    });
    let columns = [Right("allocated"), Right("share"), Right("keys"), Left("prefix")];
    Page::new(out, colour, LIST_WIDTH).table(&columns, rows)
}

/// The report's narrower table.
pub(super) fn write_brief(page: &mut Page<'_>, rows: &[PatternRow]) -> io::Result<()> {
    page.heading("Key families")?;
    let columns = [Right("allocated"), Right("share"), Right("keys"), Right("no TTL"), Left("types"), Left("pattern")];
    let row = |row: &PatternRow| {
        let (weight, no_ttl) = (row.weight, percent(row.keys_without_ttl, row.weight.keys));
        vec![bytes(weight.allocated_bytes), share(row.share), count(weight.keys), no_ttl, types(row), subject(row)]
    };
    page.table(&columns, rows.iter().map(row))
}

fn share(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn types(row: &PatternRow) -> String {
    match &row.types[..] {
        [only] => only.clone(),
        several => format!("{} types", several.len()),
    }
}

fn subject(row: &PatternRow) -> String {
    match (row.rest_of, &row.example) {
        (Some(patterns), _) => format!("({})", counted(patterns, "more pattern")),
        (None, Some(example)) if row.weight.keys > 1 => format!("{}  e.g. {}", row.pattern, example.key),
        (None, _) => visible(row.pattern.as_str()),
    }
}

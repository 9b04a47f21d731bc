//! What grew, shrank, came and went.

use std::io::{self, Write};

use keyweight_analysis::diff::{Diff, KeyChange, PatternChange, Side};
use keyweight_analysis::time;
use keyweight_analysis::units::{bytes, count, counted, growth};

use super::page::Column::{Left, Right};
use super::page::{Colour, LIST_WIDTH, Page, visible};

/// Writes a diff with `top` rows in each list.
pub fn write_diff(diff: &Diff, top: usize, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    write_page(diff, top, &mut Page::new(out, colour, LIST_WIDTH))
}

/// Writes the same diff as Markdown.
pub fn write_diff_as_markdown(diff: &Diff, top: usize, out: &mut dyn Write) -> io::Result<()> {
    write_page(diff, top, &mut Page::markdown(out))
}

fn write_page(whole: &Diff, top: usize, page: &mut Page<'_>) -> io::Result<()> {
    let mut diff = whole.clone();
    diff.cut(top);
    overview(page, &diff)?;
    if whole.is_empty() {
        page.line("")?;
        return page.line("Nothing changed.");
    }
    if !diff.patterns.is_empty() {
        families(page, &diff.patterns)?;
    }
    if !diff.keys.is_empty() {
        keys(page, &diff.keys)?;
    }
    match whole.keys.len() - diff.keys.len() {
        0 => Ok(()),
        more => page.paragraph("  ", &format!("{} changed; see --top.", counted(more as u64, "more big key"))),
    }
}

fn overview(page: &mut Page<'_>, diff: &Diff) -> io::Result<()> {
    let (totals, change) = (&diff.totals, &diff.totals.change);
    page.title(if diff.partial { "Changes (partial)" } else { "Changes" })?;
    page.paragraph("  Old      ", &side(&diff.old))?;
    let later = diff.seconds.filter(|&seconds| seconds > 0).map(|seconds| format!(", {} later", span(seconds)));
    page.paragraph("  New      ", &(side(&diff.new) + &later.unwrap_or_default()))?;
    let movement = |old: u64, new: u64, per_day: Option<i64>, unit: fn(u64) -> String| {
        if old == new {
            return format!("{}, unchanged", unit(new));
        }
        let (sign, size) = (if new < old { '-' } else { '+' }, new.abs_diff(old));
        let relative = if old > 0 { format!(" ({})", growth(old, new)) } else { String::new() };
        let rate = per_day.map(|rate| format!(", or {} a day", signed(rate, unit))).unwrap_or_default();
        format!("{} to {}: {sign}{}{relative}{rate}", unit(old), unit(new), unit(size))
    };
    page.paragraph("  Keys     ", &movement(change.keys_old, change.keys_new, change.keys_per_day, count))?;
    let memory = movement(totals.dataset_bytes_old, totals.dataset_bytes_new, totals.dataset_bytes_per_day, bytes);
    page.paragraph("  Memory   ", &memory)?;
    diff.notices.iter().try_for_each(|notice| page.paragraph("  Notice   ", notice))
}

fn side(side: &Side) -> String {
    let name = match &side.sources[..] {
        [only] => only.clone(),
        several => counted(several.len() as u64, "dump"),
    };
    let saved = side.ctime.map(|seconds| format!(", saved {}", time::readable(seconds)));
    name + &saved.unwrap_or_default()
}

fn span(seconds: i64) -> String {
    match seconds {
        ..120 => counted(seconds.unsigned_abs(), "second"),
        120..7200 => format!("{} minutes", seconds / 60),
        7200..172_800 => format!("{:.1} hours", seconds as f64 / 3600.0),
        _ => format!("{:.1} days", seconds as f64 / 86_400.0),
    }
}

fn families(page: &mut Page<'_>, rows: &[PatternChange]) -> io::Result<()> {
    let cells = |row: &PatternChange| {
        let change = &row.change;
        let held = |keys, allocated| if row.approximate && keys == 0 { "(cut)".into() } else { bytes(allocated) };
        vec![
            format!("{}{}", if row.approximate { "≈" } else { "" }, signed(change.allocated_bytes_delta, bytes)),
            change.allocated_bytes_per_day.map(|rate| signed(rate, bytes)).unwrap_or_default(),
            held(change.keys_old, change.allocated_bytes_old),
            held(change.keys_new, change.allocated_bytes_new),
            signed(change.keys_delta, count),
            row.status.as_str().into(),
            if row.is_rest { "(the other families)".into() } else { visible(row.pattern.as_str()) },
        ]
    };
    page.heading("Key families, by allocated bytes")?;
    let columns =
        [Right("change"), Right("a day"), Right("old"), Right("new"), Right("keys"), Left("status"), Left("pattern")];
    page.sparse_table(&columns, rows.iter().map(cells))
}

fn keys(page: &mut Page<'_>, rows: &[KeyChange]) -> io::Result<()> {
    let has_databases = rows.iter().any(|row| row.database != 0);
    let cells = |row: &KeyChange| {
        let size = |size: Option<u64>| size.map_or_else(|| "(cut)".into(), bytes);
        let length = row.num_elements_old.zip(row.num_elements_new);
        vec![
            format!("{}{}", if row.approximate { "≈" } else { "" }, signed(row.size_in_bytes_delta, bytes)),
            row.size_in_bytes_per_day.map(|rate| signed(rate, bytes)).unwrap_or_default(),
            size(row.size_in_bytes_old),
            size(row.size_in_bytes_new),
            length.and_then(|(old, new)| new.checked_signed_diff(old)).map(|by| signed(by, count)).unwrap_or_default(),
            row.status.as_str().into(),
            row.data_type.clone(),
            if has_databases { row.database.to_string() } else { String::new() },
            visible(&row.key),
        ]
    };
    let columns = [
        Right("change"),
        Right("a day"),
        Right("old"),
        Right("new"),
        Right("length"),
        Left("status"),
        Left("type"),
        Right("db"),
        Left("key"),
    ];
    page.heading("Big keys, by MEMORY USAGE")?;
    page.sparse_table(&columns, rows.iter().map(cells))?;
    if rows.iter().any(|row| row.approximate) {
        page.paragraph(
            "  ",
            "(cut): smaller than the keys that the saved report lists, or absent. The change is at least this.",
        )?;
    }
    Ok(())
}

fn signed(number: i64, unit: fn(u64) -> String) -> String {
    let sign = ["-", "", "+"][(number.signum() + 1) as usize];
    format!("{sign}{}", unit(number.unsigned_abs()))
}

//! The whole report, with what is wrong first.

use std::io::{self, Write};

use keyweight_analysis::report::{KeyRow, Report, Source, TypeRow, WhatIf};
use keyweight_analysis::units::{bytes, count, counted, growth, percent};
use keyweight_analysis::{Weight, time};

use super::page::Column::{Left, Right};
use super::page::{Colour, Page, REPORT_WIDTH, visible};
use super::{findings, patterns};

/// Writes a report in 100 columns, with about `top` rows in each list.
pub fn write_report(report: &Report, top: usize, colour: Colour, out: &mut dyn Write) -> io::Result<()> {
    write_page(report, top, &mut Page::new(out, colour, REPORT_WIDTH))
}

/// Writes the same report as Markdown.
pub fn write_report_as_markdown(report: &Report, top: usize, out: &mut dyn Write) -> io::Result<()> {
    write_page(report, top, &mut Page::markdown(out))
}

fn write_page(report: &Report, top: usize, page: &mut Page<'_>) -> io::Result<()> {
    let mut report = report.clone();
    report.cut(top, top);
    let (report, half) = (&report, top.div_ceil(2));
    overview(page, report)?;
    if report.totals.weight.keys == 0 {
        return Ok(());
    }
    if let Some(recorded) = &report.recorded {
        what_if(page, report, recorded)?;
    }
    findings::write(page, &report.findings, half)?;
    patterns::write_brief(page, &report.patterns)?;
    keys(page, report, "Largest keys", &report.largest_keys)?;
    keys(page, report, "Longest collections", &report.longest_keys[..half.min(report.longest_keys.len())])?;
    types(page, report)?;

    let expiring = report.ttl.iter().filter(|row| row.weight.keys > 0);
    shares(page, report, "Expiry", "expires", expiring.map(|row| (row.ttl.label().into(), row.weight)), usize::MAX)?;
    if report.databases.iter().any(|row| row.database != 0) {
        let databases = report.databases.iter().map(|row| (row.database.to_string(), row.weight));
        shares(page, report, "Databases", "database", heaviest_first(databases), top)?;
    }
    if report.sources.len() > 1 {
        let sources = report.sources.iter().map(|source| (source.name.clone(), source.weight));
        shares(page, report, "Dumps", "source", heaviest_first(sources), top)?;
    }
    Ok(())
}

fn overview(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let totals = &report.totals;
    let distinct = |text: fn(&Source) -> String| {
        let texts: std::collections::BTreeSet<_> = report.sources.iter().map(text).collect();
        Vec::from_iter(texts).join("; ")
    };
    page.title(&match &report.sources[..] {
        [only] => only.name.clone(),
        several => counted(several.len() as u64, "dump"),
    })?;
    let saved = report.sources.iter().filter_map(|source| source.ctime).max().map(|seconds| {
        let time = time::readable(seconds);
        format!(", {}saved {time}", if report.sources.len() > 1 { "last " } else { "" })
    });
    page.paragraph("  Source   ", &(distinct(|source| source.server.clone()) + &saved.unwrap_or_default()))?;
    page.paragraph("  Sizes    ", &format!("for {}", distinct(|source| source.model.to_string())))?;

    let mut keys = format!("{}, {} with a TTL", count(totals.weight.keys), count(totals.keys_with_ttl));
    for (number, what) in [(totals.expired_keys, "already expired"), (totals.skipped_keys, "more left out by filters")]
    {
        if number > 0 {
            keys += &format!(", {} {what}", count(number));
        }
    }
    page.paragraph("  Keys     ", &keys)?;
    let memory = format!(
        "{}: {} in keys and {} in tables; MEMORY USAGE adds up to {}",
        bytes(totals.dataset_bytes),
        bytes(totals.weight.allocated_bytes),
        bytes(totals.dataset_bytes.saturating_sub(totals.weight.allocated_bytes)),
        bytes(totals.weight.size_in_bytes),
    );
    page.paragraph("  Memory   ", &memory)?;
    if let Some(used) = totals.used_memory {
        let remainder = match totals.unexplained_bytes {
            Some(more @ 0..) => format!("; the data does not explain {} of that", bytes(more.unsigned_abs())),
            Some(less) => format!(", {} less than the data takes after a load", bytes(less.unsigned_abs())),
            None => String::new(),
        };
        page.paragraph("  Server   ", &format!("used {} when it saved{remainder}", bytes(used)))?;
    }
    let sizes = &report.sizes;
    if let [Some(p50), Some(p90), Some(p99), Some(max)] =
        [sizes.p50, sizes.p90, sizes.p99, sizes.max].map(|size| size.map(bytes))
    {
        page.paragraph("  Per key  ", &format!("median {p50}, p90 {p90}, p99 {p99}, largest {max}"))?;
    }
    report.notices.iter().try_for_each(|notice| page.paragraph("  Notice   ", notice))
}

fn what_if(page: &mut Page<'_>, report: &Report, recorded: &WhatIf) -> io::Result<()> {
    page.heading("What if")?;
    if let Some(Source { model, recorded_model: Some(recorded), .. }) = report.sources.first() {
        page.paragraph("  Now      ", &format!("as the dump records it, on {recorded}"))?;
        page.paragraph("  Then     ", &format!("after a fresh load into {model}. All figures below are for then."))?;
    }
    let row = |what: &str, now: u64, then: u64| {
        let (sign, change) = (if then < now { '-' } else { '+' }, then.abs_diff(now));
        vec![bytes(now), bytes(then), format!("{sign}{}", bytes(change)), growth(now, then), what.into()]
    };
    let by_type = recorded.types.iter().map(|now| {
        let then = report.types.iter().find(|then| then.data_type == now.data_type);
        row(&now.data_type, now.weight.allocated_bytes, then.map_or(0, |then| then.weight.allocated_bytes))
    });
    let tables = |dataset: u64, weight: Weight| dataset.saturating_sub(weight.allocated_bytes);
    let totals = &report.totals;
    let last = [
        row(
            "keyspace tables",
            tables(recorded.dataset_bytes, recorded.weight),
            tables(totals.dataset_bytes, totals.weight),
        ),
        row("in all", recorded.dataset_bytes, totals.dataset_bytes),
    ];
    page.table(&[Right("now"), Right("then"), Right("difference"), Right(""), Left("")], by_type.chain(last))
}

fn keys(page: &mut Page<'_>, report: &Report, heading: &str, keys: &[KeyRow]) -> io::Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let has_databases = report.databases.iter().any(|row| row.database != 0);
    let mut columns = vec![Right("size"), Right("length"), Left("type"), Left("encoding")];
    columns.extend(has_databases.then_some(Right("db")));
    columns.push(Left("key"));
    let row = |key: &KeyRow| {
        let length = key.num_elements.map(count).unwrap_or_default();
        let mut cells = vec![bytes(key.size_in_bytes), length, key.data_type.clone(), key.encoding.as_str().into()];
        cells.extend(has_databases.then(|| key.database.to_string()));
        cells.push(visible(&key.key));
        cells
    };
    page.heading(heading)?;
    page.table(&columns, keys.iter().map(row))
}

fn types(page: &mut Page<'_>, report: &Report) -> io::Result<()> {
    let row = |row: &TypeRow| {
        let encodings = row.encodings.iter().map(|row| format!("{} {}", count(row.weight.keys), row.encoding.as_str()));
        let mut cells = weight_cells(row.weight, report);
        cells.extend([row.data_type.clone(), Vec::from_iter(encodings).join(", ")]);
        cells
    };
    page.heading("Types")?;
    let columns = [Right("allocated"), Right("share"), Right("keys"), Left("type"), Left("encodings")];
    page.table(&columns, report.types.iter().map(row))
}

fn heaviest_first(rows: impl Iterator<Item = (String, Weight)>) -> Vec<(String, Weight)> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|(_, weight)| std::cmp::Reverse(weight.allocated_bytes));
    rows
}

/// A table of groups that add up to the total, with one row for all after the first `top`.
fn shares(
    page: &mut Page<'_>,
    report: &Report,
    heading: &str,
    label: &'static str,
    rows: impl IntoIterator<Item = (String, Weight)>,
    top: usize,
) -> io::Result<()> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    let rest = rows.split_off(top.min(rows.len()));
    if !rest.is_empty() {
        rows.push((format!("({} more)", count(rest.len() as u64)), rest.iter().map(|(_, weight)| *weight).sum()));
    }
    page.heading(heading)?;
    let rows = rows.into_iter().map(|(label, weight)| [weight_cells(weight, report), vec![label]].concat());
    page.table(&[Right("allocated"), Right("share"), Right("keys"), Left(label)], rows)
}

fn weight_cells(weight: Weight, report: &Report) -> Vec<String> {
    let share = percent(weight.allocated_bytes, report.totals.weight.allocated_bytes);
    vec![bytes(weight.allocated_bytes), share, count(weight.keys)]
}

//! The report as gauges in Prometheus's text format, for the node exporter's textfile collector.
//!
//! No label holds a key or a path, so the series stay the same from one night to the next.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};

use keyweight_analysis::Weight;
use keyweight_analysis::findings::Severity;
use keyweight_analysis::report::{PatternRow, Report};
use serde::Serialize;

/// The most databases and the most types that get series of their own.
const MOST_GROUPS: usize = 16;
/// Prometheus keeps every label in memory, and can be set to refuse long ones.
const LONGEST_LABEL: usize = 200;
/// The label of all that has none of its own.
const REST: &str = "(other)";

/// Writes gauges for the totals, and for the `top` heaviest patterns and the rest.
///
/// Fails for a report that is not redacted, since a family of one is then named by its key.
pub fn write_report(report: &Report, top: usize, out: &mut dyn Write) -> io::Result<()> {
    if !report.redacted {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "metrics need a report that was made with --redact"));
    }
    let mut gauges = Gauges(out);
    totals(&mut gauges, report)?;

    let types = report.types.iter().map(|row| (row.data_type.clone(), row.weight));
    gauges.weights("type", "type", &bounded(types))?;
    let databases = report.databases.iter().map(|row| (row.database.to_string(), row.weight));
    gauges.weights("database", "database", &bounded(databases))?;
    gauges.weights(
        "ttl",
        "time left to live",
        &Vec::from_iter(report.ttl.iter().map(|row| (word(row.ttl), row.weight))),
    )?;
    patterns(&mut gauges, report, top)?;

    // Every severity has a series, so that an alert on one sees a zero and not a gap.
    let findings = [Severity::Info, Severity::Warning, Severity::Severe].map(|severity| {
        (severity.as_str(), report.findings.iter().filter(|finding| finding.severity == severity).count())
    });
    gauges.labelled("findings", "Findings, by severity.", "severity", findings)
}

fn totals(gauges: &mut Gauges<'_>, report: &Report) -> io::Result<()> {
    let (totals, sources) = (&report.totals, &report.sources);
    let unread = sources.iter().map(|source| source.unread_commands).fold(0, u64::saturating_add);
    let oldest = sources.iter().filter_map(|source| u64::try_from(source.ctime?).ok()).min();
    let heaviest = sources.iter().map(|source| source.dataset_bytes).max();
    let figures = [
        ("dumps", "Dumps that were read.", Some(sources.len() as u64)),
        ("failed_inputs", "Inputs that were left out or read in part.", Some(report.failures.len() as u64)),
        ("oldest_dump_timestamp_seconds", "When the oldest dump was saved.", oldest),
        ("unread_commands", "AOF commands that follow the dumps and were not analysed.", Some(unread)),
        ("keys", "Keys in all.", Some(totals.weight.keys)),
        ("size_bytes", "The sum of MEMORY USAGE.", Some(totals.weight.size_in_bytes)),
        ("allocated_bytes", "What the allocator holds for the keys.", Some(totals.weight.allocated_bytes)),
        ("dataset_bytes", "The allocated bytes plus the keyspace tables.", Some(totals.dataset_bytes)),
        ("heaviest_dump_dataset_bytes", "The dataset bytes of the heaviest dump.", heaviest),
        ("used_memory_bytes", "The used_memory of the servers when they saved.", totals.used_memory),
        ("largest_key_bytes", "The MEMORY USAGE of the largest key.", Some(report.sizes.max.unwrap_or(0))),
        ("big_keys", "Keys over a threshold.", Some(big_keys(&report.patterns))),
    ];
    for (name, help, value) in figures {
        if let Some(value) = value {
            gauges.head(name, help)?;
            writeln!(gauges.0, "keyweight_{name} {value}")?;
        }
    }
    Ok(())
}

fn patterns(gauges: &mut Gauges<'_>, report: &Report, top: usize) -> io::Result<()> {
    // Rows that come to the same label are added up, since one repeated series makes the collector drop the file.
    let mut groups: BTreeMap<String, Vec<PatternRow>> = BTreeMap::new();
    for (place, row) in report.patterns.iter().enumerate() {
        let label = if place < top && row.rest_of.is_none() { row.pattern.as_str() } else { REST };
        let (kept, cut) = label.split_at(label.floor_char_boundary(LONGEST_LABEL));
        groups.entry(format!("{kept}{}", if cut.is_empty() { "" } else { "…" })).or_default().push(row.clone());
    }
    let weights = groups.iter().map(|(label, rows)| (label.clone(), rows.iter().map(|row| row.weight).sum()));
    gauges.weights("pattern", "key family", &Vec::from_iter(weights))?;

    let mut gauge = |name: &str, help: &str, value: fn(&[PatternRow]) -> u64| {
        gauges.labelled(name, help, "pattern", groups.iter().map(|(label, rows)| (label.as_str(), value(rows))))
    };
    gauge("pattern_keys_without_ttl", "Keys that never expire, by key family.", |rows| {
        rows.iter().map(|row| row.keys_without_ttl).fold(0, u64::saturating_add)
    })?;
    gauge("pattern_largest_key_bytes", "The MEMORY USAGE of the largest key, by key family.", |rows| {
        rows.iter().map(|row| row.max_size_in_bytes).max().unwrap_or(0)
    })?;
    gauge("pattern_big_keys", "Keys over a threshold, by key family.", big_keys)
}

fn big_keys(rows: &[PatternRow]) -> u64 {
    rows.iter().flat_map(|row| &row.big_keys).map(|group| group.weight).sum::<Weight>().keys
}

/// The heaviest groups, and one for the rest.
fn bounded(groups: impl Iterator<Item = (String, Weight)>) -> Vec<(String, Weight)> {
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|(_, weight)| std::cmp::Reverse(weight.allocated_bytes));
    if groups.len() > MOST_GROUPS {
        let rest = groups.drain(MOST_GROUPS..).map(|(_, weight)| weight).sum();
        groups.push((REST.into(), rest));
    }
    groups
}

/// What a variant is called in JSON.
fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| value.as_str().map(String::from)).unwrap_or_default()
}

struct Gauges<'o>(&'o mut dyn Write);

impl Gauges<'_> {
    fn head(&mut self, name: &str, help: &str) -> io::Result<()> {
        writeln!(self.0, "# HELP keyweight_{name} {help}\n# TYPE keyweight_{name} gauge")
    }

    fn labelled<'l>(
        &mut self,
        name: &str,
        help: &str,
        label: &str,
        series: impl IntoIterator<Item = (&'l str, impl Display)>,
    ) -> io::Result<()> {
        for (place, (text, value)) in series.into_iter().enumerate() {
            if place == 0 {
                self.head(name, help)?;
            }
            let text = text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            writeln!(self.0, "keyweight_{name}{{{label}=\"{text}\"}} {value}")?;
        }
        Ok(())
    }

    fn weights(&mut self, label: &str, by: &str, groups: &[(String, Weight)]) -> io::Result<()> {
        let mut gauge = |name: &str, help: &str, value: fn(&Weight) -> u64| {
            let series = groups.iter().map(|(text, weight)| (text.as_str(), value(weight)));
            self.labelled(&format!("{label}_{name}"), &format!("{help}, by {by}."), label, series)
        };
        gauge("keys", "Keys", |weight| weight.keys)?;
        gauge("allocated_bytes", "What the allocator holds", |weight| weight.allocated_bytes)
    }
}

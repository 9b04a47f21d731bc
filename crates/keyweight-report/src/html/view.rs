//! What the templates are given: the report, with every list cut to length.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use keyweight_analysis::Weight;
use keyweight_analysis::diff::Diff;
use keyweight_analysis::findings::{Finding, Severity, shortlist};
use keyweight_analysis::report::{DatabaseRow, Failure, KeyRow, Report, ShardRow, Source, TypeRow};
use serde::Serialize;

use super::charts::{self, ExpiryStep, SizeColumn};
use super::commands::Commands;
use super::treemap::{self, Tile};

/// How many findings the first screen names.
const LEADING_FINDINGS: usize = 4;
const MOST_FINDINGS: usize = 100;
const MOST_CHANGES: usize = 100;

#[derive(Serialize)]
pub(super) struct View<'r> {
    pub report: Report,
    top: usize,
    failures: Vec<String>,
    /// Without those that repeat a failure.
    notices: Vec<&'r String>,
    servers: BTreeSet<String>,
    models: BTreeSet<String>,
    recorded_models: BTreeSet<String>,
    saved: Option<i64>,
    families: u64,
    findings: Findings<'r>,
    keys: Vec<KeyView>,
    types: Heaviest<'r, TypeRow>,
    databases: Heaviest<'r, DatabaseRow>,
    shards: Heaviest<'r, ShardRow>,
    sizes: Vec<SizeColumn>,
    timeline: Vec<ExpiryStep>,
    treemap: Tile,
    growth: Option<Growth>,
}

impl<'r> View<'r> {
    pub fn new(whole: &'r Report, growth: Option<&Diff>, top: usize) -> Self {
        let mut report = whole.clone();
        report.cut(top, top);
        // The page has no use for these, which are most of a large report.
        report.findings.clear();
        for row in &mut report.patterns {
            (row.size_histogram, row.big_keys, row.signs, row.cliffs) = Default::default();
        }
        let repeats: BTreeSet<_> = whole.failures.iter().map(ToString::to_string).collect();
        let distinct = |text: fn(&Source) -> Option<String>| whole.sources.iter().filter_map(text).collect();
        Self {
            top,
            failures: whole.failures.iter().map(outcome).collect(),
            notices: whole.notices.iter().filter(|notice| !repeats.contains(*notice)).collect(),
            servers: distinct(|source| Some(source.server.clone())),
            models: distinct(|source| Some(source.model.to_string())),
            recorded_models: distinct(|source| source.recorded_model.as_ref().map(ToString::to_string)),
            saved: whole.sources.iter().filter_map(|source| source.ctime).max(),
            families: whole.patterns.iter().fold(0, |sum: u64, row| sum.saturating_add(row.rest_of.unwrap_or(1))),
            findings: Findings::new(whole, top.min(MOST_FINDINGS)),
            keys: keys(&report),
            types: Heaviest::new(&whole.types, |row| row.weight, top),
            databases: Heaviest::new(&whole.databases, |row| row.weight, top),
            shards: Heaviest::new(&whole.skew.shards, |row| row.weight, top),
            sizes: charts::sizes(&whole.sizes.histogram),
            timeline: charts::timeline(&whole.ttl),
            treemap: treemap::root(&report),
            growth: growth.map(|diff| Growth::new(diff, whole, top.min(MOST_CHANGES))),
            report,
        }
    }
}

fn outcome(Failure { source, error, salvaged }: &Failure) -> String {
    format!("{source} {}: {error}", if *salvaged { "counts only as far as its damage" } else { "is left out" })
}

/// The top of a list, and the sum of the rows after it.
#[derive(Serialize)]
struct Heaviest<'r, Row> {
    rows: Vec<&'r Row>,
    more: usize,
    rest: Weight,
}

impl<'r, Row> Heaviest<'r, Row> {
    fn new(rows: &'r [Row], weight: fn(&Row) -> Weight, top: usize) -> Self {
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_by_key(|row| Reverse(weight(row).allocated_bytes));
        let rest = rows.split_off(top.min(rows.len()));
        Self { rows, more: rest.len(), rest: rest.into_iter().map(weight).sum() }
    }
}

#[derive(Serialize)]
struct Findings<'r> {
    rows: Vec<FindingView<'r>>,
    more: usize,
    /// How many there are of each severity that occurs, the worst first.
    counts: Vec<(Severity, usize)>,
}

#[derive(Serialize)]
struct FindingView<'r> {
    #[serde(flatten)]
    finding: &'r Finding,
    is_leading: bool,
    commands: Commands,
}

impl<'r> Findings<'r> {
    fn new(report: &'r Report, top: usize) -> Self {
        // What is only good to know must not take the place of what needs fixing.
        let serious = report.findings.partition_point(|finding| finding.severity > Severity::Info);
        let candidates = &report.findings[..serious.max(LEADING_FINDINGS).min(report.findings.len())];
        let (leading, _) = shortlist(candidates, LEADING_FINDINGS);
        let (shown, others) = shortlist(&report.findings, top);
        let view = |finding| FindingView {
            finding,
            is_leading: leading.contains(&finding),
            commands: Commands::for_finding(finding, report),
        };
        let counts = [Severity::Severe, Severity::Warning, Severity::Info]
            .map(|severity| (severity, report.findings.iter().filter(|finding| finding.severity == severity).count()));
        Self {
            rows: shown.into_iter().map(view).collect(),
            more: others.len(),
            counts: counts.into_iter().filter(|&(_, number)| number > 0).collect(),
        }
    }
}

#[derive(Serialize)]
struct KeyView {
    #[serde(flatten)]
    key: KeyRow,
    commands: Commands,
}

/// The largest and the longest keys in one list.
fn keys(report: &Report) -> Vec<KeyView> {
    let mut seen = BTreeSet::new();
    let mut keys: Vec<_> = report.largest_keys.iter().chain(&report.longest_keys).collect();
    keys.retain(|&key| seen.insert((key.database, &key.key, &key.source)));
    keys.sort_by_key(|key| Reverse(key.size_in_bytes));
    keys.into_iter().map(|key| KeyView { key: key.clone(), commands: Commands::for_key(key, report) }).collect()
}

#[derive(Serialize)]
struct Growth {
    #[serde(flatten)]
    diff: Diff,
    more_keys: usize,
}

impl Growth {
    fn new(whole: &Diff, report: &Report, top: usize) -> Self {
        let mut diff = whole.clone();
        diff.cut(top);
        diff.notices.retain(|notice| !report.notices.contains(notice));
        Self { more_keys: whole.keys.len() - diff.keys.len(), diff }
    }
}

//! Holds the output of `keyweight keys` against a server's answers.

use std::collections::BTreeMap;

use anyhow::Result;
use keyweight_analysis::name::unescape;

use crate::answers::{Answer, ByKey};
use crate::release::Release;

pub const HEADER: &str = "| Case | Encoding | Keys | Exact | 95% within | Sum |\n|---|---|--:|--:|--:|--:|";

#[derive(serde::Deserialize)]
struct Row {
    database: u32,
    key: String,
    r#type: String,
    encoding: String,
    size_in_bytes: i64,
    num_elements: Option<usize>,
    len_largest_element: Option<usize>,
    expiry: Option<String>,
    estimate: String,
}

impl Row {
    fn agrees_with(&self, answer: &Answer) -> Result<bool> {
        let expiry = self.expiry.as_deref().map(str::parse::<jiff::Timestamp>).transpose()?;
        Ok((&self.r#type, &self.encoding, self.num_elements) == (&answer.kind, &answer.encoding, answer.num_elements)
            && self.len_largest_element.unwrap_or(0) == answer.len_largest_element.unwrap_or(0)
            && expiry.map(|time| time.as_millisecond()) == answer.expiry_ms
            && (self.estimate != "exact" || self.size_in_bytes == answer.size_in_bytes))
    }
}

#[derive(Default)]
struct Tally {
    errors: Vec<f64>,
    exact: f64,
    estimated: f64,
    actual: f64,
}

/// Prints a table row for each encoding, and returns what fell short.
pub fn keys(
    case: &str,
    release: Release,
    table: &[u8],
    truth: &ByKey<Answer>,
    reloads: &[ByKey<i64>],
) -> Result<Vec<String>> {
    let mut unseen = truth.clone();
    let mut misses = Vec::new();
    let mut tallies = BTreeMap::<_, Tally>::new();
    for row in csv::Reader::from_reader(table).deserialize() {
        let row: Row = row?;
        let key = (row.database, unescape(row.key.as_bytes())?);
        let Some(answer) = unseen.remove(&key) else {
            misses.push(format!("{} is listed twice or is not on the server", row.key));
            continue;
        };
        if !row.agrees_with(&answer)? {
            misses.push(format!("{} ({} bytes) differs from {answer:?}", row.key, row.size_in_bytes));
        }
        let sizes: Vec<_> = reloads.iter().map(|load| load[&key]).chain([answer.size_in_bytes]).collect();
        let mean = sizes.iter().sum::<i64>() as f64 / sizes.len() as f64;
        let tally = tallies.entry((answer.kind, answer.encoding)).or_default();
        tally.errors.push((row.size_in_bytes as f64 / mean - 1.0).abs() * 100.0);
        tally.exact += f64::from(sizes.contains(&row.size_in_bytes));
        tally.estimated += row.size_in_bytes as f64;
        tally.actual += mean;
    }
    misses.truncate(5);
    misses.extend((!unseen.is_empty()).then(|| format!("{} keys are missing", unseen.len())));
    for ((kind, encoding), mut tally) in tallies {
        tally.errors.sort_by(f64::total_cmp);
        let keys = tally.errors.len();
        let (exact, p95) = (tally.exact / keys as f64 * 100.0, tally.errors[keys * 95 / 100]);
        let sum = (tally.estimated / tally.actual - 1.0) * 100.0;
        println!("| {case} | {kind}/{encoding} | {keys} | {exact:.1}% | {p95:.2}% | {sum:+.2}% |");
        let least_exact = match encoding.as_str() {
            "hashtable" | "skiplist" if case == super::CORNERS => continue,
            "hashtable" if release.is_redis() => 97.0,
            "hashtable" | "skiplist" => 0.0,
            _ => 100.0,
        };
        misses.extend(
            (exact < least_exact || p95 > 4.0 || sum.abs() > 0.5).then(|| format!("{kind}/{encoding} falls short")),
        );
    }
    Ok(misses)
}

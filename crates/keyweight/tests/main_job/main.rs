//! `report`, `keys`, `big` and `patterns`, run as users run them.

#[path = "../common/mod.rs"]
mod common;
mod failures;
mod families;
mod listings;
mod paths;
mod report;

use std::collections::BTreeMap;

use common::{testdata, text};

type Row = BTreeMap<String, String>;

fn parse_csv(text: &str) -> Vec<Row> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn rows(words: &[&str]) -> Vec<Row> {
    parse_csv(&text(&[words, &["--format", "csv"]].concat()))
}

/// What a server said about each key of a dump, such as `shop`.
fn answers(dump: &str) -> Vec<Row> {
    parse_csv(&std::fs::read_to_string(testdata(&format!("{dump}.keys.csv"))).unwrap())
}

fn number(row: &Row, column: &str) -> u64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} of {row:?}"))
}

fn sum(rows: &[Row], column: &str) -> u64 {
    rows.iter().map(|row| number(row, column)).sum()
}

/// The sorted names of some rows, as bytes.
fn names<'r>(rows: impl IntoIterator<Item = &'r Row>) -> Vec<Vec<u8>> {
    let mut names: Vec<_> = rows.into_iter().map(name).collect();
    names.sort();
    names
}

fn name(row: &Row) -> Vec<u8> {
    keyweight_analysis::name::unescape(row["key"].as_bytes()).unwrap()
}

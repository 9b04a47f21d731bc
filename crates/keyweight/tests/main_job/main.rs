//! `report`, `keys`, `big` and `patterns`, run as users run them.

mod failures;
mod families;
mod listings;
mod paths;
mod report;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

type Row = BTreeMap<String, String>;

fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata").join(path)
}

/// The command, run in `testdata`.
fn keyweight(words: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keyweight"));
    command.args(words).current_dir(testdata("")).env("KEYWEIGHT_REDACT_KEY", "a secret");
    command
}

fn piped(words: &[&str], input: &[u8]) -> Output {
    let mut child =
        keyweight(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A refusal may come before all of the input is taken.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    })
}

fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn text(words: &[&str]) -> String {
    stdout(keyweight(words).output().unwrap())
}

fn json(words: &[&str]) -> Value {
    serde_json::from_str(&text(&[words, &["--format", "json"]].concat())).unwrap()
}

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

/// A Redis 7.2 dump, without a checksum, of strings with these names and values of under 16 KiB.
fn dump_of(strings: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut dump = b"REDIS0011\xfa\x09redis-ver\x067.2.11".to_vec();
    for (name, value) in strings {
        dump.push(0);
        for string in [name.as_ref(), value.as_ref()] {
            dump.extend((0x4000 | string.len() as u16).to_be_bytes());
            dump.extend(string);
        }
    }
    dump.extend(b"\xff\0\0\0\0\0\0\0\0");
    dump
}

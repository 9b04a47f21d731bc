//! `inspect` and `plan`, against the recorded answers of real servers.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod inspect;
mod plan;

use std::fs::{self, File};
use std::num::NonZeroUsize;

use common::testdata;
use keyweight_analysis::name::unescape;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::scan::{Filter, Scan, ScanOptions};
use serde_json::Value;

/// Between them they have every encoding.
const DUMPS: [&str; 4] = ["redis-6.2.6/types", "redis-8.8.0/types", "valkey-9.1.0/types", "special/no-compression"];

/// One key as a server gave it back.
struct Recorded {
    dump: &'static str,
    name: Vec<u8>,
    answer: Value,
}

fn recorded() -> impl Iterator<Item = Recorded> {
    DUMPS.into_iter().flat_map(|dump| {
        let lines = fs::read_to_string(testdata(&format!("{dump}.values.jsonl"))).unwrap();
        let answers = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        Vec::from_iter(answers.map(|answer| Recorded { dump, name: bytes(&answer["key"]), answer }))
    })
}

impl Recorded {
    fn scan(&self, threads: usize, batch_bytes: usize) -> Scan<File> {
        let options = ScanOptions {
            filter: Filter { databases: vec![self.answer["database"].as_u64().unwrap() as u32], ..Filter::default() },
            parallelism: Parallelism::new(NonZeroUsize::new(threads).unwrap()).with_batch_bytes(batch_bytes),
            ..ScanOptions::default()
        };
        Scan::open("dump", File::open(testdata(&format!("{}.rdb", self.dump))).unwrap(), &options).unwrap()
    }

    fn is(&self, types: &[&str]) -> bool {
        types.iter().any(|name| self.answer["type"] == *name)
    }

    /// `None` for a module's value and for a bulky one.
    fn elements(&self) -> Option<Vec<Vec<Vec<u8>>>> {
        let parts = |element: &Value| element.as_array().unwrap().iter().map(bytes).collect();
        Some(self.answer["elements"].as_array()?.iter().map(parts).collect())
    }

    fn label(&self) -> String {
        format!("{} in {}", self.answer["key"], self.dump)
    }
}

fn bytes(printed: &Value) -> Vec<u8> {
    unescape(printed.as_str().unwrap().as_bytes()).unwrap()
}

/// A stream ID as a pair that sorts.
fn id(text: impl AsRef<[u8]>) -> (u64, u64) {
    let (ms, sequence) = str::from_utf8(text.as_ref()).unwrap().split_once('-').unwrap();
    (ms.parse().unwrap(), sequence.parse().unwrap())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

//! Findings and slots, on dumps in which real servers planted the problems. See `crates/xtask/workloads`.

#[path = "../common/mod.rs"]
mod common;
mod planted;
mod slots;

use keyweight_analysis::findings::{Finding, Kind};
use keyweight_analysis::report::Report;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{SummaryOptions, summarize};

const SHARDS: [&str; 3] = ["shard-1.rdb", "shard-2.rdb", "shard-3.rdb"];

fn read(name: &str) -> Vec<u8> {
    common::read(&format!("findings/{name}"))
}

fn answers() -> serde_json::Value {
    serde_json::from_slice(&read("answers.json")).unwrap()
}

fn report_with(name: &str, dump: &[u8], scan: &ScanOptions, options: &SummaryOptions) -> Report {
    summarize(Scan::open(name, dump, scan).unwrap(), options).unwrap().report
}

fn report(name: &str) -> Report {
    report_with(name, &read(name), &ScanOptions::default(), &SummaryOptions::default())
}

/// The one finding of a kind about a family, or with `""` about no single family.
#[track_caller]
fn finding<'r>(report: &'r Report, kind: Kind, pattern: &str) -> &'r Finding {
    let is_wanted = |it: &&Finding| it.kind == kind && it.pattern.as_ref().map_or("", |it| it.as_str()) == pattern;
    let found: Vec<_> = report.findings.iter().filter(is_wanted).collect();
    assert_eq!(found.len(), 1, "{kind:?} in {pattern:?} among {:#?}", report.findings);
    found[0]
}

/// A dump of short strings, each with a name and perhaps an expiry in seconds, saved at 1,800,000,000.
fn handmade(keys: impl Iterator<Item = (String, Option<u64>)>) -> Vec<u8> {
    let mut dump = b"REDIS0011\xfa\x09redis-ver\x067.2.11\xfa\x05ctime\x0a1800000000".to_vec();
    for (name, expiry) in keys {
        dump.extend(expiry.into_iter().flat_map(|second| [0xfc].into_iter().chain((second * 1000).to_le_bytes())));
        dump.extend([0, 0x40 | (name.len() >> 8) as u8, name.len() as u8]);
        dump.extend(name.bytes().chain(*b"\x01v"));
    }
    dump.extend(b"\xff\0\0\0\0\0\0\0\0");
    dump
}

//! The committed JSON Schema follows the report's types, and real reports follow it.

use std::fs::File;
use std::path::{Path, PathBuf};

use keyweight_analysis::family::Redactor;
use keyweight_analysis::memory::Target;
use keyweight_analysis::report::Report;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{SummaryOptions, summarize};
use serde_json::{Value, json};

const SCHEMA: &str = "docs/report.schema.json";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(in_repository(path)).unwrap()).unwrap()
}

#[test]
fn the_schema_is_current_and_real_reports_follow_it() {
    let mut current = schemars::schema_for!(Report);
    current.insert("title".into(), "keyweight report".into());
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(in_repository(SCHEMA), serde_json::to_string_pretty(&current).unwrap() + "\n").unwrap();
    }
    assert!(read(SCHEMA) == current.to_value(), "run `UPDATE_SCHEMA=1 cargo test -p xtask --test schema`");

    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:keyweight:report", read(SCHEMA)).unwrap();
    let schema = compiler.compile("urn:keyweight:report", &mut schemas).unwrap();
    let validate = |report: &Value| schemas.validate(report, schema).map_err(|error| format!("{error:#}"));

    let what_if = ScanOptions { target: Some(Target::default()), ..ScanOptions::default() };
    let redacted = SummaryOptions { redactor: Some(Redactor::from_secret(b"x")), examples: true, ..Default::default() };
    for (scan_options, options) in [Default::default(), (what_if, redacted)] {
        let report = |name| {
            let scan = Scan::open(name, File::open(in_repository(name)).unwrap(), &scan_options).unwrap();
            summarize(scan, &options).unwrap().report
        };
        let dumps = ["testdata/shop.rdb", "testdata/redis-8.8.0/types.rdb", "testdata/valkey-9.1.0/types.rdb"];
        let reports = dumps.map(report).to_vec();
        let mut merged = Report::merge(reports.clone(), &options).report;
        merged.cut(5, 5);
        for report in reports.iter().chain([&merged]) {
            assert_eq!(validate(&serde_json::to_value(report).unwrap()), Ok(()));
        }
    }

    let saved = read("testdata/report-v1.json");
    assert_eq!(validate(&saved), Ok(()));
    for (place, wrong) in
        [("/totals/keys", json!(-1)), ("/findings/0/severity", json!("bad")), ("/patterns/0", json!({}))]
    {
        let mut report = saved.clone();
        *report.pointer_mut(place).unwrap() = wrong;
        assert!(validate(&report).is_err(), "{place}");
    }
}

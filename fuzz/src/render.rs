//! Writes results in every format.

use std::io::sink;

use keyweight_analysis::diff::Diff;
use keyweight_analysis::report::Report;
use keyweight_report::text::{self, Colour};
use keyweight_report::{data, diff, html, patterns, prometheus};

/// Low, so that lists are cut.
const TOP: usize = 3;

/// Writes a report, and its families as a list and as a tree.
pub fn report(report: &Report, growth: Option<&Diff>) {
    let out = &mut sink();
    text::write_report(report, TOP, Colour::On, out).unwrap();
    text::write_report_as_markdown(report, TOP, out).unwrap();
    html::write_report(report, growth, TOP, out).unwrap();
    assert_eq!(prometheus::write_report(report, TOP, out).is_ok(), report.redacted);

    let mut report = report.clone();
    report.cut(TOP, TOP);
    data::write_json(&report, out).unwrap();
    let tree = report.pattern_tree(&report.family_options().separators, None);
    text::write_patterns(&report.patterns, Colour::On, out).unwrap();
    text::write_tree(&tree, Colour::On, out).unwrap();
    patterns::write_rows_csv(&report.patterns, out).unwrap();
    patterns::write_tree_csv(&tree, out).unwrap();
    patterns::write_folded(&tree, out).unwrap();
}

/// Writes a comparison.
pub fn diff(mut changes: Diff) {
    let out = &mut sink();
    text::write_diff(&changes, TOP, Colour::On, out).unwrap();
    text::write_diff_as_markdown(&changes, TOP, out).unwrap();
    changes.cut(TOP);
    diff::write_diff_csv(&changes, out).unwrap();
    data::write_json(&changes, out).unwrap();
}

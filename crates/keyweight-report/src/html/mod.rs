//! The report as one HTML file that needs no network.
//!
//! The templates print the fields of the [`Report`]; the modules here only choose and arrange its rows.

mod charts;
mod commands;
mod engine;
mod treemap;
mod view;

use std::io::{self, Write};

use keyweight_analysis::diff::Diff;
use keyweight_analysis::report::Report;

use view::View;

/// A page is smaller than this, so that it can go with a mail.
pub const MOST_BYTES: usize = 2_000_000;

/// Writes a page with up to `top` rows in each list, and fewer if it would otherwise reach [`MOST_BYTES`].
///
/// `growth` is the change from a baseline to this report.
pub fn write_report(report: &Report, growth: Option<&Diff>, top: usize, out: &mut dyn Write) -> io::Result<()> {
    // No page has room for more.
    let mut top = top.min(5000);
    loop {
        let page = engine::render(&View::new(report, growth, top)).map_err(io::Error::other)?;
        if page.len() < MOST_BYTES || top == 0 {
            return out.write_all(page.as_bytes());
        }
        top = top * 2 / 3;
    }
}

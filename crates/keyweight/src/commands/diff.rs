//! `keyweight diff`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use keyweight_analysis::diff::Diff;
use keyweight_analysis::report::Report;
use keyweight_analysis::summary::SummaryOptions;
use keyweight_report::{data, diff, text};

use crate::UsageError;
use crate::cli::Global;
use crate::input::printable;
use crate::options::{FamilyOptions, ThresholdOptions};
use crate::output::OutputOptions;
use crate::session::{Reading, Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight diff monday.rdb tuesday.rdb
  keyweight diff yesterday.json backups/today/
  keyweight diff old.json new.json -o growth.md";

/// How many of a dump's largest keys, and of its longest, are compared, unless more rows are asked for.
const KEYS_COMPARED: usize = 1000;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The earlier side: a dump, a directory, a saved JSON report, or - for stdin
    old: PathBuf,
    /// The later side
    new: PathBuf,
    /// How many rows each list has [default: 20 as text or Markdown, otherwise all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    output: OutputOptions<Format>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    thresholds: ThresholdOptions,
    #[command(flatten)]
    families: FamilyOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
    Markdown,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let mut before = Session::new(Selection { inputs: vec![self.old.clone()], reading: self.reading }, global)?;
        before.insist_on_thresholds(!self.thresholds.is_empty());
        let mut after = before.beside(&self.new)?;
        let (format, output) = self.output.open(&[&before.inputs[..], &after.inputs].concat())?;
        let options = SummaryOptions {
            thresholds: self.thresholds.resolve(),
            top_keys: self.top.unwrap_or(0).max(KEYS_COMPARED),
            ..before.summary_options(self.families.resolve())
        };
        before.expect_doubts()?;
        after.expect_doubts()?;
        let [old, new] = Session::on_both([(&mut before, ()), (&mut after, ())], |side, ()| side.report(&options))?;

        let sides = format!("{} and {}", printable(&self.old), printable(&self.new));
        let mut diff = compare(&sides, (&mut before, &old), (&mut after, &new), &options)?;

        // The text has the notices too, and one screen need not show them twice.
        if !(format == Format::Text && output.is_terminal() && io::stderr().is_terminal()) {
            after.notify(&diff.notices);
        }
        if let (Some(top), Format::Csv | Format::Json) = (self.top, format) {
            diff.cut(top);
        }
        let (top, colour) = (self.top.unwrap_or(20), output.colour());
        output.finish(|out| match format {
            Format::Text => text::write_diff(&diff, top, colour, out),
            Format::Markdown => text::write_diff_as_markdown(&diff, top, out),
            Format::Csv => diff::write_diff_csv(&diff, out),
            Format::Json => data::write_json(&diff, out),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

/// What changed from one report to the next. `sides` names the two in a refusal.
pub(super) fn compare(
    sides: &str,
    (before, old): (&mut Session, &Report),
    (after, new): (&mut Session, &Report),
    options: &SummaryOptions,
) -> anyhow::Result<Diff> {
    let refuse = |odd| UsageError(format!("{sides} cannot be compared: {odd}"));
    Diff::check(old, new).map_err(refuse)?;
    let [in_old, in_new] = match [before.doubts(old, new, options), after.doubts(new, old, options)] {
        [ours @ Some(_), theirs @ Some(_)] => Session::on_both([(before, ours), (after, theirs)], Session::look_up)?,
        [ours, theirs] => [before.look_up(ours)?, after.look_up(theirs)?],
    };
    Ok(Diff::with_lookups(old, new, [in_old.as_ref(), in_new.as_ref()]).map_err(refuse)?)
}

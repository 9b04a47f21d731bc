//! `keyweight report`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use keyweight_analysis::diff::Diff;
use keyweight_analysis::family::Redactor;
use keyweight_analysis::report::Report;
use keyweight_analysis::summary::SummaryOptions;
use keyweight_report::{data, html, partial, prometheus, text};

use super::diff::compare;
use crate::UsageError;
use crate::cli::Global;
use crate::options::{FamilyOptions, ThresholdOptions};
use crate::output::OutputOptions;
use crate::session::{Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight report dump.rdb
  keyweight report shard-*.rdb -o report.json
  keyweight report dump.rdb --baseline yesterday.json -o report.html
  keyweight report dump.rdb --redact
  keyweight report backups/ -o keyweight.prom   (metrics, which imply --redact)
  keyweight report dump.rdb --set hash-max-listpack-entries=1024";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// How many rows each list has [default: 10 as text; 50 patterns as metrics; 1000 patterns and 100 keys as JSON or
    /// HTML]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Name the largest key of each family; it may be a live token
    #[arg(long)]
    examples: bool,
    /// Show growth in the HTML page, counted from a dump, a directory or a saved JSON report
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOptions<Format>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    thresholds: ThresholdOptions,
    #[command(flatten)]
    families: FamilyOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
    Prometheus,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let mut session = Session::new(self.selection, global)?;
        session.insist_on_thresholds(!self.thresholds.is_empty());
        let earlier = self.baseline.map(|path| session.beside(&path)).transpose()?;
        let read: Vec<_> = [&session].into_iter().chain(&earlier).flat_map(|side| side.inputs.clone()).collect();
        let (format, output) = self.output.open(&read)?;
        if earlier.is_some() && format != Format::Html {
            return Err(UsageError("--baseline is for --format html; for the others, see keyweight diff".into()).into());
        }
        let mut usual = session.summary_options(self.families.resolve());
        if format == Format::Prometheus && usual.redactor.is_none() {
            // Otherwise a family of one would be labelled with its key.
            usual.redactor = Some(Redactor::random()?);
        }
        let top_keys = self.top.unwrap_or(usual.top_keys);
        let slots = session.inputs.len() > 1;
        let options =
            SummaryOptions { thresholds: self.thresholds.resolve(), examples: self.examples, top_keys, slots, ..usual };
        if earlier.is_some() {
            session.expect_doubts()?;
        }
        let mut report = session.report(&options)?;
        let growth = earlier.map(|earlier| growth(earlier, &mut session, &report, &options)).transpose()?;

        // The text has the notices too, and one screen need not show them twice.
        if !(format == Format::Text && output.is_terminal() && io::stderr().is_terminal()) {
            session.notify(&report.notices);
        }
        let colour = output.colour();
        output.finish(|out| match format {
            Format::Text => text::write_report(&report, self.top.unwrap_or(10), colour, out),
            Format::Markdown => text::write_report_as_markdown(&report, self.top.unwrap_or(10), out),
            Format::Html => html::write_report(&report, growth.as_ref(), self.top.unwrap_or(1000), out),
            Format::Prometheus => partial::commented(&report.failures, out, |out| {
                prometheus::write_report(&report, self.top.unwrap_or(50), out)
            }),
            Format::Json => {
                report.cut(self.top.unwrap_or(1000), top_keys);
                data::write_json(&report, out)
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn growth(mut earlier: Session, session: &mut Session, new: &Report, options: &SummaryOptions) -> anyhow::Result<Diff> {
    earlier.expect_doubts()?;
    let old = earlier.report_to_compare(options)?;
    let diff = compare("the baseline and the input", (&mut earlier, &old), (session, new), options)?;
    session.notify(&diff.notices);
    Ok(diff)
}

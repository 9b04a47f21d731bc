//! `keyweight report`

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use keyweight_analysis::family::Redactor;
use keyweight_analysis::summary::SummaryOptions;
use keyweight_report::{data, prometheus, text};

use crate::cli::Global;
use crate::options::{FamilyOptions, ThresholdOptions};
use crate::output::OutputOptions;
use crate::session::{Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight report dump.rdb
  keyweight report shard-*.rdb -o report.json
  keyweight report dump.rdb --redact
  keyweight report backups/ -o keyweight.prom   (metrics, which imply --redact)
  keyweight report dump.rdb --set hash-max-listpack-entries=1024";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// How many rows each list has [default: 10 as text; 50 patterns as metrics; 1000 patterns and 100 keys as JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Name the largest key of each family; it may be a live token
    #[arg(long)]
    examples: bool,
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
    Prometheus,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let mut session = Session::new(self.selection, global)?;
        session.insist_on_thresholds(!self.thresholds.is_empty());
        let (format, output) = self.output.open(&session.inputs)?;
        let mut usual = session.summary_options(self.families.resolve());
        if format == Format::Prometheus && usual.redactor.is_none() {
            // Otherwise a family of one would be labelled with its key.
            usual.redactor = Some(Redactor::random()?);
        }
        let top_keys = self.top.unwrap_or(usual.top_keys);
        let slots = session.inputs.len() > 1;
        let options =
            SummaryOptions { thresholds: self.thresholds.resolve(), examples: self.examples, top_keys, slots, ..usual };
        let mut report = session.report(&options)?;

        // The text has the notices too, and one screen need not show them twice.
        if !(format == Format::Text && output.is_terminal() && io::stderr().is_terminal()) {
            session.notify(&report.notices);
        }
        let colour = output.colour();
        output.finish(|out| match format {
            Format::Text => text::write_report(&report, self.top.unwrap_or(10), colour, out),
            Format::Markdown => text::write_report_as_markdown(&report, self.top.unwrap_or(10), out),
            Format::Prometheus => prometheus::write_report(&report, self.top.unwrap_or(50), out),
            Format::Json => {
                report.cut(self.top.unwrap_or(1000), top_keys);
                data::write_json(&report, out)
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

//! `keyweight big`

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use keyweight_analysis::big::BigKeys;
use keyweight_report::rows::{Listing, RowFormat};
use keyweight_report::{partial, text};

use crate::cli::Global;
use crate::options::{FamilyOptions, ThresholdOptions};
use crate::output::OutputOptions;
use crate::session::{Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight big dump.rdb
  keyweight big dump.rdb --big-string 100kb --big-elements 1000
  keyweight big shard-*.rdb --patterns -o big.csv";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// How many keys to list [default: 20 as text, otherwise all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Add each key's pattern; the input is read twice
    #[arg(long)]
    patterns: bool,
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
    Csv,
    Json,
    Jsonl,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let mut session = Session::new(self.selection, global)?;
        let (format, output) = self.output.open(&session.inputs)?;
        let with_patterns = self.patterns || !self.families.is_empty();
        let namings = session.namings(self.families.resolve(), with_patterns)?;

        let (thresholds, top) = (self.thresholds.resolve(), self.top.or((format == Format::Text).then_some(20)));
        let mut all = BigKeys::new(thresholds, top, 0);
        let notices = session.each(|number, scan| {
            let mut found = BigKeys::new(thresholds, top, number);
            let scanned = scan.run(&mut found)?;
            all.merge(found);
            Ok(scanned.notices())
        })?;
        session.notify(&notices.concat());

        let (list, colour) = (all.finish(), output.colour());
        let dumps: Vec<_> = session.inputs.iter().map(|input| input.name.as_str()).zip(&namings).collect();
        output.finish(|out| match format {
            Format::Text => partial::text(&session.failures(), out, |out| {
                text::write_big(&list, &dumps, with_patterns, colour, out)
            }),
            Format::Csv => Listing::new(RowFormat::Csv, with_patterns, out).finish_with_big_keys(&list, &dumps),
            Format::Json => Listing::new(RowFormat::Json, with_patterns, out).finish_with_big_keys(&list, &dumps),
            Format::Jsonl => Listing::new(RowFormat::JsonLines, with_patterns, out).finish_with_big_keys(&list, &dumps),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

//! `keyweight keys`

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use keyweight_analysis::Error;
use keyweight_report::parquet::ParquetListing;
use keyweight_report::rows::{Listing, RowFormat};

use crate::UsageError;
use crate::cli::Global;
use crate::options::FamilyOptions;
use crate::output::OutputOptions;
use crate::session::{Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight keys dump.rdb -o keys.csv
  keyweight keys backups/ --patterns -o keys.parquet
  keyweight keys dump.rdb --match 'session:*' --ttl none
  keyweight keys dump.rdb --patterns --format jsonl";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Add each key's pattern; the input is read twice
    #[arg(long)]
    patterns: bool,
    #[command(flatten)]
    output: OutputOptions<Format>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    families: FamilyOptions,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Csv,
    Jsonl,
    Json,
    Parquet,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let mut session = Session::new(self.selection, global)?;
        let (format, mut output) = self.output.open(&session.inputs)?;
        if format == Format::Parquet && output.is_terminal() {
            return Err(UsageError("Parquet is binary; give -o FILE, or a pipe".into()).into());
        }
        let with_patterns = self.patterns || !self.families.is_empty();
        let namings = session.namings(self.families.resolve(), with_patterns)?;
        session.shows_progress &= !output.is_terminal();

        let text_format = match format {
            Format::Csv => Some(RowFormat::Csv),
            Format::Jsonl => Some(RowFormat::JsonLines),
            Format::Json => Some(RowFormat::Json),
            Format::Parquet => None,
        };
        let notices;
        if let Some(format) = text_format {
            let mut listing = Listing::new(format, with_patterns, output.stream());
            notices = session.each(|number, scan| Ok(listing.add_dump(scan, &namings[number])?.notices()))?;
            listing.finish()
        } else {
            let mut listing = ParquetListing::new(with_patterns, output.stream())?;
            notices = session.each(|number, scan| Ok(listing.add_dump(scan, &namings[number])?.notices()))?;
            listing.finish()
        }
        .map_err(Error::Output)?;
        session.notify(&notices.concat());
        output.finish(|_| Ok(()))?;
        Ok(ExitCode::SUCCESS)
    }
}

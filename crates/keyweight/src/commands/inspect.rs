//! `keyweight inspect`

use std::process::ExitCode;

use clap::{Args, ValueEnum, value_parser};
use keyweight_analysis::inspect::{InspectOptions, Inspector};
use keyweight_analysis::naming::Naming;
use keyweight_report::{data, text};

use crate::UsageError;
use crate::cli::Global;
use crate::options::KeyOptions;
use crate::output::OutputOptions;

const EXAMPLES: &str = "\
Examples:
  keyweight inspect dump.rdb cart:42
  keyweight inspect dump.rdb orders --db 3 --values --top 20
  keyweight inspect backups/ 'blob:\\xff\\x00' -o blob.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Show values too: of strings and fields, and members and list elements
    #[arg(long)]
    values: bool,
    /// How many of the largest elements, patterns and consumers to list, up to 1000
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u16).range(1..=1000))]
    top: u16,
    #[command(flatten)]
    key: KeyOptions,
    #[command(flatten)]
    output: OutputOptions<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        if self.values && global.redact {
            return Err(UsageError("--values would show what --redact hides; use one of them".into()).into());
        }
        let (session, name) = self.key.open(global)?;
        let (format, output) = self.output.open(&session.inputs)?;

        let naming = Naming::new(None, session.summary_options(Default::default()).redactor);
        let mut inspector = Inspector::new(&name, InspectOptions { top: self.top.into(), values: self.values }, naming);
        session.each(|_, scan| inspector.add_dump(scan))?;
        session.notify(inspector.notices());
        let mut inspection = inspector.finish().map_err(UsageError::from)?;
        inspection.notices.extend(session.notices());

        let colour = output.colour();
        output.finish(|out| match format {
            Format::Text => text::write_inspection(&inspection, colour, out),
            Format::Json => data::write_json(&inspection, out),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

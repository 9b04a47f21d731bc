//! `keyweight export`

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::UNIX_EPOCH;

use clap::{Args, ValueEnum};
use keyweight_analysis::name;
use keyweight_analysis::values::KeySet;
use keyweight_report::export::{Export, ExportFormat};
use keyweight_report::partial;

use crate::UsageError;
use crate::cli::Global;
use crate::input::Input;
use crate::output::OutputOptions;
use crate::session::{Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight export dump.rdb --key user:42 | jq .value
  keyweight export dump.rdb --match 'order:*' -o orders.jsonl
  keyweight export dump.rdb --key cart:7 --drop-ttl --format resp | redis-cli -p 6380 --pipe

A replay replaces the keys of the same names on the server that takes it.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Only the key of this exact name, with \\ for a backslash and \xNN for any byte (repeatable)
    #[arg(long, value_name = "KEY", allow_negative_numbers = true)]
    key: Vec<OsString>,

    /// Leave out the expiries of keys and fields, so that a server keeps those of an old backup
    #[arg(long)]
    drop_ttl: bool,
    #[command(flatten)]
    output: OutputOptions<Format>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Jsonl,
    Resp,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        if global.redact {
            return Err(UsageError("export writes names and values as they are, so it refuses --redact".into()).into());
        }
        let read =
            |key: &OsString| name::unescape(key.as_encoded_bytes()).map_err(|e| UsageError(format!("--key: {e}")));
        let names = self.key.iter().map(read).collect::<Result<_, _>>()?;
        let mut session = Session::new(self.selection, global)?;
        let (format, mut output) = self.output.open(&session.inputs)?;
        let mut export = Export::new(match format {
            Format::Jsonl => ExportFormat::JsonLines,
            Format::Resp if output.is_terminal() => {
                let advice =
                    "RESP holds raw bytes that could act on a terminal; pipe it to redis-cli --pipe, or use -o";
                return Err(UsageError(advice.into()).into());
            }
            Format::Resp => ExportFormat::Resp,
        });
        export.names = names;
        export.drops_expiries = self.drop_ttl;
        export.has_source = session.inputs.len() > 1 || !session.failures().is_empty();
        export.now = UNIX_EPOCH.elapsed().ok().and_then(|since| since.as_millis().try_into().ok());

        let mut chosen = BTreeMap::new();
        if session.chooses_after_values() {
            session.inputs.iter_mut().try_for_each(Input::pin)?;
            chosen.extend(session.each(|number, scan| Ok((number, KeySet::gather(scan)?)))?);
        }
        session.survey()?;
        session.shows_progress &= !output.is_terminal();
        session.each(|number, scan| export.add_dump(scan, chosen.get(&number), output.stream()))?;
        output.finish(|out| match format {
            Format::Jsonl => Ok(()),
            Format::Resp => partial::echo(&session.failures(), out),
        })?;
        session.notify(&export.notices());
        Ok(ExitCode::SUCCESS)
    }
}

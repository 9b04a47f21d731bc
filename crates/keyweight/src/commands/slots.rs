//! `keyweight slots`

use std::num::NonZeroU16;
use std::process::ExitCode;

use clap::{Args, ValueEnum, value_parser};
use keyweight_analysis::slot::SLOTS;
use keyweight_analysis::slots::{DumpSlots, SlotSum};
use keyweight_report::{partial, slots, text};

use crate::cli::Global;
use crate::output::OutputOptions;
use crate::session::{Selection, Session};

const EXAMPLES: &str = "\
Examples:
  keyweight slots shard-*.rdb
  keyweight slots dump.rdb --shards 6
  keyweight slots shard-*.rdb -o slots.csv
  keyweight slots shard-*.rdb --by tag --top 50 --format csv";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Preview how the keys would spread over a new cluster with this many primaries
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=SLOTS as i64))]
    shards: Option<u16>,
    /// How many slots and hash tags to list [default: 10 as text; otherwise every slot that has keys, and 100 tags]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// What a CSV row stands for [default: slot, or shard with --shards]
    #[arg(long, value_name = "ROW", ignore_case = true)]
    by: Option<Unit>,
    #[command(flatten)]
    output: OutputOptions<Format>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Csv,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Unit {
    Slot,
    Shard,
    Tag,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let mut session = Session::new(self.selection, global)?;
        let (format, output) = self.output.open(&session.inputs)?;
        let namings = session.namings(Default::default(), false)?;
        let mut sum = SlotSum::default();
        session.each(|number, scan| DumpSlots::count(scan, &namings[number]).map(|dump| sum.add(dump)))?;
        let mut spread = sum.finish(self.shards.and_then(NonZeroU16::new));
        spread.notices.splice(..0, session.notices());
        session.notify(&spread.notices);

        let top = self.top.or((format == Format::Text).then_some(10));
        spread.cut(top.unwrap_or(SLOTS), top.unwrap_or(100));
        let unit = self.by.unwrap_or(if self.shards.is_some() { Unit::Shard } else { Unit::Slot });
        let (colour, failures) = (output.colour(), &session.failures());
        output.finish(|out| match (format, unit) {
            (Format::Text, _) => partial::text(failures, out, |out| text::write_slots(&spread, colour, out)),
            (Format::Csv, Unit::Slot) => partial::csv(failures, out, |out| slots::write_slots_csv(&spread, out)),
            (Format::Csv, Unit::Shard) => partial::csv(failures, out, |out| {
                slots::write_shards_csv(spread.preview.as_ref().unwrap_or(&spread.shards), out)
            }),
            (Format::Csv, Unit::Tag) => {
                partial::csv(failures, out, |out| slots::write_tags_csv(&spread.hash_tags, out))
            }
            (Format::Json, _) => partial::json(failures, &spread, out),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

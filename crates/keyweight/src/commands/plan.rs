//! `keyweight plan`

use std::process::ExitCode;

use anyhow::Context;
use clap::{Args, ValueEnum, value_parser};
use keyweight_analysis::plan::{MOST_SHARDS, PlanOptions, Planner};
use keyweight_report::data;
use keyweight_report::plan::{write_runbook, write_script};

use crate::UsageError;
use crate::cli::Global;
use crate::input::Input;
use crate::options::KeyOptions;
use crate::output::OutputOptions;

const EXAMPLES: &str = "\
Examples:
  keyweight plan dump.rdb user:profiles -o runbook.md
  keyweight plan dump.rdb user:profiles --script -o split.py
  keyweight plan backups/ '{eu}:scores' --shards 64 --keep-tag --format json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Write a Python script that carries the plan out, and not the runbook; -o FILE.py does too
    #[arg(long, conflicts_with = "format")]
    script: bool,
    /// How many keys to split it into [default: enough for about 2,500 elements or 1 MiB in each]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(2..=MOST_SHARDS))]
    shards: Option<u64>,
    /// Keep the name's hash tag in the new names, and so all of them in one cluster slot
    #[arg(long)]
    keep_tag: bool,
    #[command(flatten)]
    key: KeyOptions,
    #[command(flatten)]
    output: OutputOptions<Format>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Markdown,
    Json,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        if global.redact {
            return Err(
                UsageError("a plan needs the key's exact name, so it cannot be made with --redact".into()).into()
            );
        }
        let (mut session, name) = self.key.open(global)?;
        let is_script = self.script || self.output.asks_for("py");
        let (format, output) = self.output.open(&session.inputs)?;
        session.inputs.iter_mut().try_for_each(Input::pin)?;

        let mut planner = Planner::new(&name, PlanOptions { shards: self.shards, keep_tag: self.keep_tag });
        session.each(|_, scan| planner.add_dump(scan))?;
        session.notify(planner.notices());
        let mut draft = planner.draft().map_err(UsageError::from)?;
        let mut plan = match draft.take_plan() {
            Some(plan) => plan,
            None => {
                let measure = |number, scan| (number == draft.dump()).then(|| draft.measure(scan)).transpose();
                let plan = session.each(measure)?.into_iter().flatten().next();
                plan.context("the dump with the key could not be read again")?
            }
        };
        plan.notices.extend(session.notices());

        output.finish(|out| match format {
            _ if is_script => write_script(&plan, out),
            Format::Markdown => write_runbook(&plan, out),
            Format::Json => data::write_json(&plan, out),
        })?;
        Ok(ExitCode::SUCCESS)
    }
}

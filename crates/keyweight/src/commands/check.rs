//! `keyweight check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use clap::{ArgGroup, Args, ValueEnum};
use keyweight_analysis::backup::Form;
use keyweight_analysis::budget::{Baseline, Budgets, Usage};
use keyweight_analysis::naming::Naming;
use keyweight_report::{data, junit, partial, text};

use crate::cli::Global;
use crate::input::{Input, printable};
use crate::output::OutputOptions;
use crate::session::{Selection, Session};
use crate::{UsageError, is_closed_pipe};

const BUDGET_BROKEN: u8 = 1;

const EXAMPLES: &str = "\
Examples:
  keyweight check --init dump.rdb -o budgets.toml
  keyweight check --budget budgets.toml dump.rdb
  keyweight check --budget budgets.toml backups/ --baseline yesterday.json -o result.xml

A budget file has tables like this one, each with at least one limit:
  [[budget]]
  pattern = \"session:*\"
  owner = \"identity\"
  max_key_size = \"10kb\"
  max_elements = 5000
  max_total_size = \"2gb\"
  max_keys = 1_000_000
  require_ttl = true
  max_growth = \"10%\"    # or a size; needs --baseline
  optional = true       # it may match no key

Exit codes: 0 passed, 1 a budget is broken or data went unchecked, 2 wrong usage, 3 input or output failed.";

#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("task").required(true))]
pub struct Arguments {
    /// The budgets, as TOML
    #[arg(long, value_name = "FILE", group = "task")]
    budget: Option<PathBuf>,
    /// Print a starter budget file for the inputs; they are read twice
    #[arg(long, group = "task", conflicts_with_all = ["baseline", "top"])]
    init: bool,
    /// What max_growth counts from: a dump, a directory or a saved JSON report
    #[arg(long, value_name = "OLD")]
    baseline: Option<PathBuf>,
    /// How many keys to name for each broken limit
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    #[command(flatten)]
    output: OutputOptions<Format>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Junit,
}

impl Arguments {
    pub fn run(self, global: &Global) -> anyhow::Result<ExitCode> {
        let Some(path) = &self.budget else { return self.init(global) };
        let budgets = read_budgets(path, self.baseline.is_some())?;
        let session = Session::new(self.selection, global)?;
        let earlier = self.baseline.map(|path| session.beside(&path)).transpose()?;
        if earlier.is_some() && budgets.list().iter().all(|budget| budget.max_growth.is_none()) {
            session.notify(&["no budget has a max_growth, so growth since the baseline is not checked".into()]);
        }
        let sessions = || [&session].into_iter().chain(&earlier);
        let read: Vec<_> = sessions().flat_map(|it| it.inputs.clone()).chain([Input::new(path)?]).collect();
        let (format, output) = self.output.open(&read)?;

        let baseline = earlier.as_ref().map(|earlier| baseline(earlier, &budgets)).transpose()?;
        let naming = Naming::new(None, session.summary_options(Default::default()).redactor);
        let mut verdict = budgets.judge(measure(&session, &budgets, self.top)?, baseline, &naming);
        let failures: Vec<_> = sessions().flat_map(Session::failures).map(|failure| failure.to_string()).collect();
        verdict.notices.extend(sessions().flat_map(Session::notices).filter(|notice| !failures.contains(notice)));
        failures.into_iter().for_each(|failure| verdict.add_gap(failure));
        session.notify(&verdict.notices);
        // A job's log should say why it failed, even when the result is for a program.
        if !verdict.passed && format != Format::Text {
            session.notify(std::slice::from_ref(&verdict.summary));
        }

        let colour = output.colour();
        let written = output.finish(|out| match format {
            Format::Text => text::write_verdict(&verdict, colour, out),
            Format::Json => data::write_json(&verdict, out),
            Format::Markdown => text::write_verdict_as_markdown(&verdict, out),
            Format::Junit => junit::write_verdict(&verdict, out),
        });
        // A reader that stops early must not turn a breach into a pass.
        written.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
        Ok(if verdict.passed { ExitCode::SUCCESS } else { BUDGET_BROKEN.into() })
    }

    fn init(self, global: &Global) -> anyhow::Result<ExitCode> {
        let mut session = Session::new(self.selection, global)?;
        let (format, output) = self.output.open(&session.inputs)?;
        if format != Format::Text {
            return Err(UsageError("--init writes TOML and no other format".into()).into());
        }
        let (report, _) = session.report_and_namings(&session.summary_options(Default::default()))?;
        let budgets = Budgets::for_families(&report);
        let usage = measure(&session, &budgets, 0)?;
        session.notify(&usage.notices);
        let starter = budgets.starter_file(&usage);
        output.finish(|out| partial::commented(&session.failures(), out, |out| out.write_all(starter.as_bytes())))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn read_budgets(path: &Path, has_baseline: bool) -> anyhow::Result<Budgets> {
    let name = printable(path);
    let bytes = std::fs::read(path).with_context(|| format!("{name}: cannot read"))?;
    let budgets = Budgets::parse(&bytes).map_err(|error| UsageError(format!("{name}: {error}")))?;
    match budgets.list().iter().find(|budget| budget.max_growth.is_some() && !has_baseline) {
        Some(budget) => {
            Err(UsageError(format!("{name}: line {}: this budget's max_growth needs --baseline", budget.line)).into())
        }
        None => Ok(budgets),
    }
}

fn measure(session: &Session, budgets: &Budgets, top: usize) -> anyhow::Result<Usage> {
    let mut usage = Usage::empty(budgets, top);
    session.each(|_, scan| Usage::measure(scan, budgets, top).map(|more| usage.merge(more)))?;
    Ok(usage)
}

fn baseline(session: &Session, budgets: &Budgets) -> anyhow::Result<Baseline> {
    if !session.inputs.iter().any(|input| input.form == Some(Form::Report)) {
        return Ok(Baseline::of_dumps(measure(session, budgets, 0)?));
    }
    Ok(Baseline::of_report(&session.report(&session.summary_options(Default::default()))?, budgets))
}

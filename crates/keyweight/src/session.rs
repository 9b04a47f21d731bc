//! Passes over the inputs of one run, with their progress, notices and errors.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keyweight_analysis::Error;
use keyweight_analysis::family::{self, Redactor};
use keyweight_analysis::naming::Naming;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::report::Report;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{SummaryOptions, summarize};

use crate::UsageError;
use crate::cli::Global;
use crate::input::{Input, Source};
use crate::options::{FilterOptions, ModelOptions};

/// Which keys a command looks at, and for which server.
#[derive(Args)]
pub struct Selection {
    /// A dump, or - for stdin
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    filters: FilterOptions,
    #[command(flatten)]
    model: ModelOptions,
}

/// The inputs, and how to read them.
pub struct Session {
    pub inputs: Vec<Input>,
    /// Off where rows stream to the terminal that the bar would be drawn on.
    pub shows_progress: bool,
    scan: ScanOptions,
    redactor: Option<Redactor>,
    quiet: bool,
}

impl Session {
    pub fn new(selection: Selection, global: &Global) -> anyhow::Result<Self> {
        let (quantum, target) = selection.model.resolve()?;
        let parallelism = global.threads.map_or_else(Parallelism::default, Parallelism::new);
        Ok(Self {
            scan: ScanOptions { filter: selection.filters.resolve(), quantum, target, parallelism },
            redactor: global.redact.then(redactor).transpose()?,
            inputs: selection.inputs.iter().map(|path| Input::new(path)).collect::<Result<_, _>>()?,
            shows_progress: !global.quiet,
            quiet: global.quiet,
        })
    }

    /// One pass over each input, in order. `task` also gets the input's number.
    pub fn each<T>(&self, mut task: impl FnMut(usize, Scan<Source>) -> Result<T, Error>) -> anyhow::Result<Vec<T>> {
        let progress = self.progress_bar()?;
        let pass = |(number, input): (usize, &Input)| {
            progress.set_message(input.name.clone());
            let source: Source = Box::new(progress.wrap_read(input.open()?));
            let scan = Scan::open(&input.name, source, &self.scan);
            scan.and_then(|scan| task(number, scan)).map_err(|error| self.explain(input, error))
        };
        self.inputs.iter().enumerate().map(pass).collect()
    }

    /// The options for a report, with this run's redaction.
    pub fn summary_options(&self, families: family::Options) -> SummaryOptions {
        SummaryOptions { families, redactor: self.redactor.clone(), ..SummaryOptions::default() }
    }

    /// The report on all inputs.
    pub fn report(&self, options: &SummaryOptions) -> anyhow::Result<Report> {
        let reports = self.each(|_, scan| Ok(summarize(scan, options)?.report))?;
        Ok(Report::merge(reports, options).report)
    }

    /// How to name each input's keys in a later pass. Patterns and redaction cost a pass of their own.
    pub fn namings(&mut self, families: family::Options, with_patterns: bool) -> anyhow::Result<Vec<Naming>> {
        if !with_patterns && self.redactor.is_none() {
            return Ok(self.inputs.iter().map(|_| Naming::default()).collect());
        }
        self.inputs.iter_mut().try_for_each(Input::pin)?;
        let options = self.summary_options(families);
        let summaries = self.each(|_, scan| summarize(scan, &options))?;
        let (reports, mut namings): (_, Vec<_>) =
            summaries.into_iter().map(|found| (found.report, found.naming)).unzip();
        let merged = Report::merge(reports, &options);
        namings.iter_mut().for_each(|naming| merged.rename(naming));
        Ok(namings)
    }

    /// Tells the user what they should know to judge the results.
    pub fn notify(&self, notices: &[String]) {
        for notice in notices.iter().filter(|_| !self.quiet) {
            // A result is not lost because its notices could not be shown.
            let _ = writeln!(io::stderr(), "notice: {notice}");
        }
    }

    fn progress_bar(&self) -> anyhow::Result<ProgressBar> {
        let (bar, template) = match self.inputs.iter().map(|input| input.len).sum() {
            _ if !self.shows_progress => return Ok(ProgressBar::hidden()),
            Some(len) => (ProgressBar::new(len), "{bar:30} {bytes} of {total_bytes}, {eta} left  {wide_msg}"),
            None => (ProgressBar::no_length(), "{spinner} {bytes} at {bytes_per_sec}  {wide_msg}"),
        };
        Ok(bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear))
    }

    /// Names the input and the last good key.
    fn explain(&self, input: &Input, error: Error) -> anyhow::Error {
        const LONGEST_NAME: usize = 200;
        let Error::Dump(error) = error else { return error.into() };
        let last_key = error.last_key().map(|name| {
            let mut key = Naming::new(None, self.redactor.clone()).key(name);
            if key.len() > LONGEST_NAME {
                key.replace_range(key.floor_char_boundary(LONGEST_NAME).., "…");
            }
            format!("; the last good key is \"{key}\"")
        });
        anyhow!("{}: {error}{}", input.name, last_key.unwrap_or_default())
    }
}

fn redactor() -> anyhow::Result<Redactor> {
    match std::env::var_os("KEYWEIGHT_REDACT_KEY") {
        // An unset secret in a CI job often comes as an empty one, and anyone could repeat those hashes.
        Some(secret) if secret.is_empty() => {
            Err(UsageError("KEYWEIGHT_REDACT_KEY is empty; give it a secret, or unset it for a random one".into())
                .into())
        }
        Some(secret) => Ok(Redactor::from_secret(secret.as_encoded_bytes())),
        None => Redactor::random().context("cannot make a random key for --redact"),
    }
}

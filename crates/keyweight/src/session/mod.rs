//! Passes over the inputs of one run, with their progress, notices and errors.

mod failures;
mod log;
mod pass;
mod reports;
mod saved;
mod sides;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use clap::Args;
use keyweight_analysis::family::{self, Redactor};
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::report::Failure;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::summary::{Census, SummaryOptions};
use keyweight_analysis::{Error, copies};
pub use log::Log;

use crate::UsageError;
use crate::cli::Global;
use crate::input::{Input, Source, discover};
use crate::options::{FilterOptions, ModelOptions};

/// Which keys a command looks at, and for which server.
#[derive(Args)]
pub struct Selection {
    /// A dump, plain or compressed; a directory of them; an AOF directory; or - for stdin
    #[arg(value_name = "INPUT", required = true, help_heading = None)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

/// A [`Selection`] without its inputs, for a command that names them in its own way.
#[derive(Args, Default)]
pub struct Reading {
    /// Leave out inputs that fail and report on the others; the exit code is still 3
    #[arg(long, help_heading = "Bad inputs")]
    pub keep_going: bool,
    /// Also count what precedes the damage in a dump; the result is marked partial, and the exit code is still 3
    #[arg(long, help_heading = "Bad inputs")]
    pub salvage: bool,
    #[command(flatten)]
    pub filters: FilterOptions,
    #[command(flatten)]
    pub model: ModelOptions,
}

/// The inputs, and how to read them.
pub struct Session {
    pub inputs: Vec<Input>,
    /// Off where rows stream to the terminal that the bar would be drawn on.
    pub shows_progress: bool,
    settings: Settings,
    learnt: Mutex<Learnt>,
    /// For a side of a comparison that is one dump.
    census: Option<Mutex<Census>>,
}

#[derive(Clone)]
struct Settings {
    scan: ScanOptions,
    redactor: Option<Redactor>,
    keeps_going: bool,
    salvages: bool,
    /// Whether these were given, so that a saved report must have them even if they are the usual ones.
    has_quantum: bool,
    has_thresholds: bool,
    config_files: Vec<PathBuf>,
    log: Arc<Log>,
}

/// What has become known about the inputs as a whole.
#[derive(Default)]
struct Learnt {
    notices: Vec<String>,
    failures: Vec<Failure>,
    /// The numbers of the inputs that have failed.
    left_out: BTreeSet<usize>,
    /// Whether a pass has been over all inputs, so that it is known which fail and which are copies.
    is_surveyed: bool,
    has_saved_reports: bool,
}

impl Session {
    pub fn new(selection: Selection, global: &Global) -> anyhow::Result<Self> {
        let Reading { keep_going, salvage, filters, model } = selection.reading;
        let has_quantum = model.quantum.is_some();
        let (quantum, target, config_files) = model.resolve()?;
        let parallelism = global.threads.map_or_else(Parallelism::default, Parallelism::new);
        global.log.set_quiet(global.quiet);
        let settings = Settings {
            scan: ScanOptions { filter: filters.resolve(), quantum, target, parallelism },
            redactor: global.redact.then(redactor).transpose()?,
            keeps_going: keep_going || salvage,
            salvages: salvage,
            has_quantum,
            has_thresholds: false,
            config_files,
            log: global.log.clone(),
        };
        Self::start(&selection.inputs, settings)
    }

    /// A session on another input, such as a baseline, with the same options and the same secret for redaction.
    pub fn beside(&self, path: &Path) -> anyhow::Result<Self> {
        if path == "-" && self.inputs.iter().any(|input| input.path.is_none()) {
            return Err(UsageError("stdin can be only one of the two sides".into()).into());
        }
        Self::start(&[path.into()], self.settings.clone())
    }

    fn start(paths: &[PathBuf], settings: Settings) -> anyhow::Result<Self> {
        let found = discover(paths);
        let learnt = Mutex::new(Learnt { notices: found.notices, ..Learnt::default() });
        let mut session =
            Self { inputs: found.inputs, shows_progress: !settings.log.is_quiet(), settings, learnt, census: None };
        found.errors.into_iter().try_for_each(|error| session.tolerate(None, error.into()))?;
        session.require_survivor()?;
        // No output may replace these either.
        session.inputs[0].companions.extend(found.orphans.into_iter().chain(session.settings.config_files.clone()));
        if session.settings.salvages {
            session.find_damage()?;
        } else if session.settings.keeps_going && session.inputs.len() > 1 {
            session.pin()?;
        }
        Ok(session)
    }

    /// One pass over each input, in order. `task` also gets the input's number. A saved report is refused.
    ///
    /// Under `--keep-going`, an input that fails has no result. The inputs are then verified first, so that `task` sees
    /// no key of such an input.
    pub fn each<T>(&self, mut task: impl FnMut(usize, Scan<Source>) -> Result<T, Error>) -> anyhow::Result<Vec<T>> {
        self.inputs.iter().try_for_each(|input| input.form.map_or(Ok(()), |form| pass::require_keys(input, form)))?;
        self.verify()?;
        let results = self.scan_each(&mut task)?;
        self.notify(&self.notices());
        Ok(results)
    }

    /// What there is to say about the inputs as a whole: files passed over, copies and failures. After
    /// [`each`](Self::each) they have been said on stderr, and a [`report`](Self::report) has them.
    pub fn notices(&self) -> Vec<String> {
        let learnt = self.learnt();
        learnt.failures.iter().map(Failure::to_string).chain(learnt.notices.iter().cloned()).collect()
    }

    /// The inputs that `--keep-going` or `--salvage` got past. With any, the run ends in exit code 3 by itself.
    pub fn failures(&self) -> Vec<Failure> {
        self.learnt().failures.clone()
    }

    /// Whether it takes a key's whole value to tell if the key counts: for its size, or as damage may cut it short.
    pub fn chooses_after_values(&self) -> bool {
        self.settings.scan.filter.min_size > 0 || self.settings.salvages
    }

    /// The options for a report, with this run's redaction.
    pub fn summary_options(&self, families: family::Options) -> SummaryOptions {
        SummaryOptions { families, redactor: self.settings.redactor.clone(), ..SummaryOptions::default() }
    }

    /// Tells the user what they should know to judge the results. Nothing is said twice.
    pub fn notify(&self, notices: &[String]) {
        notices.iter().for_each(|notice| self.settings.log.notice(notice));
    }

    /// Ends a pass over all inputs.
    fn surveyed(&self, fingerprints: &[copies::Fingerprint]) -> anyhow::Result<()> {
        self.require_survivor()?;
        let mut learnt = self.learnt();
        if !std::mem::replace(&mut learnt.is_surveyed, true) {
            learnt.notices.extend(copies::notices(fingerprints));
        }
        Ok(())
    }

    /// Prepares for more than one pass.
    pub fn pin(&mut self) -> anyhow::Result<()> {
        self.inputs.iter_mut().try_for_each(Input::pin)
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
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

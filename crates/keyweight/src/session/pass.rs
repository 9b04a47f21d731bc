//! Opening each input for a pass, one at a time or several at once.

use std::io::Read;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keyweight_analysis::Error;
use keyweight_analysis::backup::{Backup, Form};
use keyweight_analysis::naming::Naming;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::report::Report;
use keyweight_analysis::scan::{Scan, ScanOptions};

use super::Session;
use crate::UsageError;
use crate::input::{Input, Source};

/// What the inputs of one pass share.
pub(super) struct Pass<'s> {
    session: &'s Session,
    progress: ProgressBar,
    /// How many inputs are read at once.
    lanes: usize,
}

/// An input whose form is known.
pub(super) struct Opened<'p> {
    pass: &'p Pass<'p>,
    pub input: &'p Input,
    backup: Backup,
}

impl Session {
    /// The inputs that have not failed, with their numbers.
    pub(super) fn survivors(&self) -> Vec<(usize, &Input)> {
        let learnt = self.learnt();
        self.inputs.iter().enumerate().filter(|(number, _)| !learnt.left_out.contains(number)).collect()
    }

    pub(super) fn wants_fingerprints(&self) -> bool {
        self.inputs.len() > 1 && !self.learnt().is_surveyed
    }

    /// Runs `task` on each dump in order, on this thread.
    pub(super) fn scan_each<T>(
        &self,
        task: &mut dyn FnMut(usize, Scan<Source>) -> Result<T, Error>,
    ) -> anyhow::Result<Vec<T>> {
        let (pass, mut results, mut fingerprints) = (Pass::new(self, 1)?, Vec::new(), Vec::new());
        for (number, input) in self.survivors() {
            let scanned = pass.open(input).and_then(|opened| {
                opened.scan(|mut scan| {
                    fingerprints.extend(self.wants_fingerprints().then(|| scan.take_fingerprint()));
                    task(number, scan)
                })
            });
            match scanned {
                Ok(result) => results.push(result),
                Err(error) => pass.progress.suspend(|| self.tolerate(Some(number), error))?,
            }
        }
        drop(pass);
        self.surveyed(&Vec::from_iter(fingerprints.iter().filter_map(|taken| taken.get().cloned())))?;
        Ok(results)
    }

    /// Runs `task` on each input, on several at once where that pays. Results and errors come in the inputs' order.
    pub(super) fn open_all<T: Send>(
        &self,
        task: impl Fn(Opened<'_>) -> anyhow::Result<T> + Sync,
    ) -> anyhow::Result<Vec<(usize, T)>> {
        let survivors = self.survivors();
        let (pass, next) = (Pass::new(self, self.lanes())?, AtomicUsize::new(0));
        let lane = || {
            let mut done = Vec::new();
            while let Some(&(number, input)) = survivors.get(next.fetch_add(1, Ordering::Relaxed)) {
                let result = pass.open(input).and_then(&task);
                // Every earlier input has been taken, so the first error is the same with any number of lanes.
                if result.as_ref().is_err_and(|error| !self.is_tolerable(error)) {
                    next.store(survivors.len(), Ordering::Relaxed);
                }
                done.push((number, result));
            }
            done
        };
        let mut done = std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, lane);
            let others = (1..pass.lanes).map(spawn).collect::<Result<Vec<_>, _>>().context("cannot start threads")?;
            let mut done = lane();
            for other in others {
                done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            anyhow::Ok(done)
        })?;
        drop(pass);
        done.sort_by_key(|&(number, _)| number);
        let mut results = Vec::new();
        for (number, result) in done {
            match result {
                Ok(result) => results.push((number, result)),
                Err(error) => self.tolerate(Some(number), error)?,
            }
        }
        Ok(results)
    }

    /// Decompressing a stream is serial, and so is finding a dump's families, so several inputs at once keep more cores
    /// busy. But each has fewer threads, which costs time if one input is most of the work.
    fn lanes(&self) -> usize {
        /// Each takes the memory of a whole run.
        const MOST_LANES: usize = 4;

        let Some(lens) = self.inputs.iter().map(|input| input.len).collect::<Option<Vec<_>>>() else { return 1 };
        let longest = lens.iter().copied().max().unwrap_or(0).max(1);
        let shares = ((lens.iter().sum::<u64>() + longest / 2) / longest) as usize;
        let worthwhile = if self.inputs.iter().any(|input| input.is_compressed) { shares } else { shares / 3 };
        worthwhile.clamp(1, self.settings.scan.parallelism.threads().min(MOST_LANES))
    }

    /// The cause of a dump's error, with the last good key.
    pub(super) fn explain(&self, error: &keyweight_analysis::rdb::Error) -> String {
        const LONGEST_NAME: usize = 200;
        let last_key = error.last_key().map(|name| {
            let mut key = Naming::new(None, self.settings.redactor.clone()).key(name);
            if key.len() > LONGEST_NAME {
                key.replace_range(key.floor_char_boundary(LONGEST_NAME).., "…");
            }
            format!("; the last good key is \"{key}\"")
        });
        format!("{error}{}", last_key.unwrap_or_default())
    }
}

impl<'s> Pass<'s> {
    pub fn new(session: &'s Session, lanes: usize) -> anyhow::Result<Self> {
        let (bar, template) = match session.survivors().iter().map(|(_, input)| input.len).sum() {
            _ if !session.shows_progress => return Ok(Self { session, progress: ProgressBar::hidden(), lanes }),
            Some(len) => (ProgressBar::new(len), "{bar:30} {bytes} of {total_bytes}, {eta} left  {wide_msg}"),
            None => (ProgressBar::no_length(), "{spinner} {bytes} at {bytes_per_sec}  {wide_msg}"),
        };
        let progress = bar.with_style(ProgressStyle::with_template(template)?).with_finish(ProgressFinish::AndClear);
        Ok(Self { session, progress, lanes })
    }

    pub fn open<'p>(&'p self, input: &'p Input) -> anyhow::Result<Opened<'p>> {
        self.progress.set_message(input.name.clone());
        let backup = Backup::open(self.progress.wrap_read(input.open()?));
        Ok(Opened {
            pass: self,
            input,
            backup: backup.map_err(|error| input.error(format_args!("cannot read: {error}")))?,
        })
    }
}

impl Drop for Pass<'_> {
    /// A decompressor's thread may still hold the bar.
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

impl Opened<'_> {
    pub fn is_saved_report(&self) -> bool {
        matches!(self.backup.form(), Form::Report | Form::Json)
    }

    pub fn read_report(self) -> anyhow::Result<Report> {
        Ok(Report::read(self.backup.into_reader()).map_err(|error| self.input.error(error))?)
    }

    /// The bytes of the dump.
    pub fn into_source(self) -> Source {
        self.backup.into_reader()
    }

    pub fn scan<T>(self, task: impl FnOnce(Scan<Source>) -> Result<T, Error>) -> anyhow::Result<T> {
        let (session, input) = (self.pass.session, self.input);
        self.try_scan(task)?.map_err(|error| match error {
            Error::Dump(error) => input.error(session.explain(&error)).into(),
            error => error.into(),
        })
    }

    /// The outer error is for an input that is no dump at all.
    pub fn try_scan<T>(self, task: impl FnOnce(Scan<Source>) -> Result<T, Error>) -> anyhow::Result<Result<T, Error>> {
        let Self { pass, input, backup } = self;
        require_keys(input, backup.form())?;
        require_dump(input, backup.form())?;
        let usual = &pass.session.settings.scan;
        let threads = usual.parallelism.threads() / pass.lanes;
        let (source, threads) = match threads {
            2.. if backup.is_compressed() => {
                (backup.into_reader_with_thread().context("cannot start threads")?, threads - 1)
            }
            _ => (backup.into_reader(), threads),
        };
        let parallelism = Parallelism::new(NonZeroUsize::new(threads).unwrap_or(NonZeroUsize::MIN));
        let options = ScanOptions { parallelism, ..usual.clone() };
        let scan = match input.sound_len {
            Some(len) => {
                Scan::open(&input.name, Box::new(source.take(len)) as Source, &options).map(Scan::ending_early)
            }
            None => Scan::open(&input.name, source, &options),
        };
        Ok(scan.and_then(|scan| task(scan.followed_by(input.later_commands))))
    }
}

pub(super) fn require_keys(input: &Input, form: Form) -> Result<(), UsageError> {
    match form {
        Form::Report => Err(UsageError(format!(
            "{}: a saved report will not do, as this command needs the keys themselves; give it the dump",
            input.name
        ))),
        _ => Ok(()),
    }
}

/// Names what an input is instead. The parser has the words for the other forms.
fn require_dump(input: &Input, form: Form) -> Result<(), crate::input::InputError> {
    Err(input.error(match form {
        Form::Archive { format, unpacker } => {
            format!("it is in {format} format, which cannot be read; unpack it, or run `{unpacker} FILE | keyweight -`")
        }
        Form::Commands => "it holds AOF commands and no snapshot; give an RDB file, or an AOF directory that was \
                           written with aof-use-rdb-preamble on"
            .into(),
        Form::Compressed(_) => "it is compressed more than twice over".into(),
        Form::Json => "it is JSON, and not an RDB file".into(),
        Form::Unknown if input.is_named_like_report() => {
            "it is neither an RDB file nor a saved report, which starts with `{`".into()
        }
        _ => return Ok(()),
    }))
}

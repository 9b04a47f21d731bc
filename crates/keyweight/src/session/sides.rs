//! The two sides of a comparison.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use keyweight_analysis::backup::Form;
use keyweight_analysis::diff::Lookup;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::report::Report;
use keyweight_analysis::summary::{Census, SummaryOptions};

use super::Session;

impl Session {
    /// Prepares for a report that will be compared with another.
    pub fn expect_doubts(&mut self) -> anyhow::Result<()> {
        self.census = (self.inputs.len() == 1 && self.settings.redactor.is_none()).then(Mutex::default);
        self.pin()
    }

    pub(super) fn census(&self) -> Option<MutexGuard<'_, Census>> {
        self.census.as_ref().map(|census| census.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Runs `task` on both sides, each with its own argument. An error of the first side comes first.
    ///
    /// Two dumps of like size are read at once, each on half of the threads, since reading one is partly serial.
    pub fn on_both<A: Send, T: Send>(
        [(first, one), (second, other)]: [(&mut Self, A); 2],
        task: impl Fn(&Self, A) -> anyhow::Result<T> + Sync,
    ) -> anyhow::Result<[T; 2]> {
        let (whole, showed_progress) = (first.settings.scan.parallelism, second.shows_progress);
        let lens = first.only_dump_len().zip(second.only_dump_len());
        let are_alike = lens.is_some_and(|(one, other)| one.abs_diff(other) <= one.min(other) / 2);
        let half = NonZeroUsize::new(whole.threads() / 2).filter(|_| are_alike && whole.threads() % 2 == 0);
        let Some(half) = half.map(Parallelism::new) else { return Ok([task(first, one)?, task(second, other)?]) };

        (first.settings.scan.parallelism, second.settings.scan.parallelism, second.shows_progress) =
            (half, half, false);
        let results = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, || task(second, other));
            let (theirs, ours) = (thread.context("cannot start threads")?, task(first, one));
            let theirs = theirs.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok([ours?, theirs?])
        });
        (first.settings.scan.parallelism, second.settings.scan.parallelism) = (whole, whole);
        second.shows_progress = showed_progress;
        results
    }

    fn only_dump_len(&self) -> Option<u64> {
        match &self.inputs[..] {
            [only] if only.form == Some(Form::Dump) => only.len,
            _ => None,
        }
    }

    /// The big keys of `other` that a second look at this side's dumps could find, if there are any.
    pub fn doubts(&self, own: &Report, other: &Report, options: &SummaryOptions) -> Option<Lookup> {
        Lookup::new(own, other, options.redactor.clone()).filter(|_| !self.has_saved_reports())
    }

    /// Takes that second look, unless the census has the answers.
    pub fn look_up(&self, mut doubts: Option<Lookup>) -> anyhow::Result<Option<Lookup>> {
        if let Some(lookup) = &mut doubts
            && !self.census().is_some_and(|census| lookup.settle(&census))
        {
            self.each(|_, scan| scan.run(lookup).map(drop))?;
        }
        Ok(doubts)
    }
}

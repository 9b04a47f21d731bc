//! What a run says on stderr, and whether its result is whole.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use keyweight_analysis::report::Failure;

/// Shared by all the sessions of a run. It decides the exit code, so that no command can forget a failure.
#[derive(Default)]
pub struct Log {
    is_quiet: AtomicBool,
    is_partial: AtomicBool,
    said: Mutex<HashSet<String>>,
}

impl Log {
    /// Whether an input failed and the run went on.
    pub fn is_partial(&self) -> bool {
        self.is_partial.load(Ordering::Relaxed)
    }

    pub(super) fn set_quiet(&self, is_quiet: bool) {
        self.is_quiet.store(is_quiet, Ordering::Relaxed);
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.is_quiet.load(Ordering::Relaxed)
    }

    pub(super) fn notice(&self, notice: &str) {
        if !self.is_quiet() {
            self.say("notice", notice);
        }
    }

    /// An error is shown even under `--quiet`.
    pub(super) fn failure(&self, failure: &Failure) {
        self.is_partial.store(true, Ordering::Relaxed);
        self.say("error", &failure.to_string());
    }

    fn say(&self, label: &str, text: &str) {
        if self.said.lock().unwrap_or_else(PoisonError::into_inner).insert(text.into()) {
            // A result is not lost because its notices could not be shown.
            let _ = writeln!(io::stderr(), "{label}: {text}");
        }
    }
}

//! Key families, found from the keys alone.
//!
//! Each thread has a [`Worker`], which counts the keys of known families and leaves the rest in a [`Batch`]. One
//! [`Collector`] absorbs the batches in file order. The result is the same for any number of workers and any cuts
//! between batches.
//!
//! ```
//! use keyweight_analysis::family::{Batch, Collector, KeyCount, Options};
//!
//! let mut collector = Collector::<KeyCount>::new(&Options::default());
//! let (mut worker, mut batch) = (collector.worker(), Batch::default());
//! for key in ["user:1:cart", "user:22:cart", "user:info:all"] {
//!     worker.add(key.as_bytes(), (), &mut batch);
//! }
//! collector.absorb(&mut batch);
//! let families = collector.finish([worker]);
//!
//! let rows: Vec<_> = families.rows.iter().map(|(pattern, count)| (pattern.as_str(), count.0)).collect();
//! assert_eq!(rows, [("user:<int>:cart", 2), ("user:info:all", 1)]);
//! assert_eq!(families.classifier.row(b"user:22:cart"), Some(0));
//! ```

mod absorb;
mod alphabet;
mod coarsen;
mod collector;
mod combine;
mod conceal;
mod held;
pub(crate) mod index;
mod infer;
mod outline;
mod redactor;
mod refine;
mod rules;
mod shapes;
mod source;
mod words;
mod worker;

pub use collector::{Classifier, Collector, Families};
pub use combine::{Aligned, Joined, align, join};
pub use redactor::{RedactedId, Redactor};
pub(crate) use rules::RuleSet;
pub use worker::{Batch, Worker};

use crate::pattern::Pattern;

/// The marks that no word runs over, unless [`Options::separators`] says otherwise.
pub const DEFAULT_SEPARATORS: &str = ":/|#{}()[]<>,;=&?@\"";

/// What steers inference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The marks that no word runs over. A colon is always one; letters, digits and non-ASCII bytes never are.
    pub separators: Vec<u8>,
    /// The user's patterns. A key goes to the first that matches, and only the other keys are inferred from.
    pub patterns: Vec<Pattern>,
    /// Leave in inferred patterns only the structure that at least 20 keys share.
    pub redact: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { separators: DEFAULT_SEPARATORS.into(), patterns: Vec::new(), redact: false }
    }
}

/// The caller's statistics for one family. They must not depend on the order of calls.
pub trait Tally: Default + Send {
    /// What is known of one key beside its name.
    type Sample: Copy + Send;

    /// Counts one key.
    fn add(&mut self, key: &[u8], sample: &Self::Sample);

    /// Counts all the keys of `other`, which may have none.
    fn merge(&mut self, other: Self);

    /// How many keys have been counted.
    fn keys(&self) -> u64;
}

/// The simplest tally: how many keys there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeyCount(pub u64);

impl Tally for KeyCount {
    type Sample = ();

    fn add(&mut self, _key: &[u8], _sample: &()) {
        self.0 += 1;
    }

    fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }

    fn keys(&self) -> u64 {
        self.0
    }
}

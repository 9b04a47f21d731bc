//! Limits on groups of keys, checked exactly in one pass.
//!
//! ```
//! use keyweight_analysis::budget::{Budgets, Usage};
//! use keyweight_analysis::naming::Naming;
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//!
//! let budgets = Budgets::parse(b"[[budget]]\npattern = 'user:*'\nrequire_ttl = true")?;
//! let file: &[u8] = b"REDIS0011\xfa\x09redis-ver\x067.2.11\x00\x06user:1\x05hello\xff\0\0\0\0\0\0\0\0";
//! let usage = Usage::measure(Scan::open("dump.rdb", file, &ScanOptions::default())?, &budgets, 5)?;
//! let verdict = budgets.judge(usage, None, &Naming::default());
//!
//! assert!(!verdict.passed);
//! assert_eq!(verdict.budgets[0].checks[0].worst_keys[0].key, "user:1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod file;
mod judge;
mod starter;
mod usage;
mod verdict;

pub use baseline::Baseline;
pub use file::BudgetError;
pub use usage::Usage;
pub use verdict::{BudgetResult, Check, Rule, Verdict};

use crate::family::index::{Index, Landmarks};
use crate::pattern::{Matcher, Pattern, Subject};

/// Limits on the keys that match a pattern. Sizes are `size_in_bytes`, and a figure equal to its limit is within it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// Which keys it applies to.
    pub pattern: Pattern,
    /// Whom to tell, as printable text.
    pub owner: Option<String>,
    /// Where it starts in its file.
    pub line: usize,
    /// Whether it may match no key.
    pub optional: bool,
    /// The size of any one key.
    pub max_key_size: Option<u64>,
    /// The elements of any one collection.
    pub max_elements: Option<u64>,
    /// The size of all keys together.
    pub max_total_size: Option<u64>,
    /// The number of keys.
    pub max_keys: Option<u64>,
    /// Whether every key must expire.
    pub require_ttl: bool,
    /// How far the total size may exceed the baseline's.
    pub max_growth: Option<Growth>,
}

/// An allowance for growth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Growth {
    /// A size.
    Bytes(u64),
    /// A percentage of the baseline.
    Percent(f64),
}

impl Growth {
    fn bytes_over(self, baseline: u64) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes,
            // In whole millionths of a percent, so that rounding cannot move the limit by a byte.
            Self::Percent(percent) => {
                let scaled = u128::from(baseline).saturating_mul((percent * 1e6).round() as u128);
                (scaled / 100_000_000).try_into().unwrap_or(u64::MAX)
            }
        }
    }
}

/// The budgets of one file, ready to be matched.
pub struct Budgets {
    list: Vec<Budget>,
    matchers: Vec<Matcher>,
    index: Index,
}

impl Budgets {
    fn new(list: Vec<Budget>) -> Self {
        let steps: Vec<_> = list.iter().map(|budget| budget.pattern.steps()).collect();
        let landmarks: Vec<_> = steps.iter().map(|steps| Landmarks::new(steps)).collect();
        let matchers = steps.iter().map(|steps| Matcher::new(steps)).collect();
        Self { list, matchers, index: Index::new(&Vec::from_iter(&landmarks)) }
    }

    /// In the order of the file.
    pub fn list(&self) -> &[Budget] {
        &self.list
    }

    /// Calls `found` with the place of every budget that matches.
    #[inline(always)]
    fn each_match(&self, name: &[u8], mut found: impl FnMut(usize)) {
        let mut spare = [0; _];
        let subject = Subject::new(name, &mut spare);
        self.index.find(
            name,
            #[inline(always)]
            |place| {
                if self.matchers[place].matches(subject) {
                    found(place);
                }
                false
            },
        );
    }
}

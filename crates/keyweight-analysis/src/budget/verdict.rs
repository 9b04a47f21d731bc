//! The result of a check.

use serde::{Serialize, Serializer};

use crate::Weight;
use crate::pattern::Pattern;
use crate::report::KeyRef;

/// Whether every budget holds, and the evidence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The version of this format.
    pub schema_version: u32,
    /// Whether every budget holds and there are no `gaps`.
    pub passed: bool,
    /// The result in one sentence.
    pub summary: String,
    /// Data that no budget has seen. Any of it fails the gate.
    pub gaps: Vec<String>,
    /// What the reader should know to judge the figures.
    pub notices: Vec<String>,
    /// The names of the dumps.
    pub sources: Vec<String>,
    /// All keys, with or without a budget.
    pub totals: Weight,
    /// In the order of the file.
    pub budgets: Vec<BudgetResult>,
}

/// How one budget fared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BudgetResult {
    /// Which keys it applies to.
    pub pattern: Pattern,
    /// Whom to tell.
    pub owner: Option<String>,
    /// Where it starts in its file.
    pub line: usize,
    /// Whether all of its checks passed.
    pub passed: bool,
    /// Its keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// One for each limit, or without keys one for [`Rule::MatchesKeys`].
    pub checks: Vec<Check>,
}

/// How one limit fared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Which limit.
    pub rule: Rule,
    /// Whether it certainly holds.
    pub passed: bool,
    /// The highest figure that passes, in bytes, elements or keys. Null where `measured` is.
    pub limit: Option<u64>,
    /// The figure that is held against it. Null if there is none, or a saved baseline gives only bounds.
    pub measured: Option<i128>,
    /// For a limit on single keys, how many break it.
    pub keys_over: Option<u64>,
    /// The evidence, in one sentence.
    pub summary: String,
    /// If it failed, the keys most to blame.
    pub worst_keys: Vec<KeyRef>,
}

/// What a budget asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// Some key matches, unless the budget is optional.
    MatchesKeys,
    /// `max_key_size`
    MaxKeySize,
    /// `max_elements`
    MaxElements,
    /// `max_total_size`
    MaxTotalSize,
    /// `max_keys`
    MaxKeys,
    /// `require_ttl`
    RequireTtl,
    /// `max_growth`
    MaxGrowth,
}

impl Rule {
    /// The word for it in results: for a limit, its field.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::MatchesKeys => "matches_keys",
            Self::MaxKeySize => "max_key_size",
            Self::MaxElements => "max_elements",
            Self::MaxTotalSize => "max_total_size",
            Self::MaxKeys => "max_keys",
            Self::RequireTtl => "require_ttl",
            Self::MaxGrowth => "max_growth",
        }
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, target: S) -> Result<S::Ok, S::Error> {
        target.serialize_str(self.as_str())
    }
}

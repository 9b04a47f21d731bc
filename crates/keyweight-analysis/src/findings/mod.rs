//! What is wrong with the data, and what to do about it.

mod big_key;

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::Weight;
use crate::pattern::Pattern;
use crate::report::{KeyRef, Report};

/// One problem, for a whole family of keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of problem it is.
    pub kind: Kind,
    /// How urgent it is.
    pub severity: Severity,
    /// The family, unless it concerns the whole dump.
    pub pattern: Option<Pattern>,
    /// The keys concerned, and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The evidence, in one sentence.
    pub summary: String,
    /// What to do.
    pub remedy: String,
    /// The worst key, to look into.
    pub worst_key: Option<KeyRef>,
}

/// The kinds of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Keys over a threshold.
    BigKey,
}

impl Kind {
    /// The word for it in results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BigKey => "big-key",
        }
    }
}

/// How urgent a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Good to know.
    Info,
    /// Worth fixing.
    Warning,
    /// Can cause an outage.
    Severe,
}

impl Severity {
    /// The word for it in results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Severe => "severe",
        }
    }
}

/// The findings that follow from a report's sums, the worst first.
pub(crate) fn diagnose(report: &Report) -> Vec<Finding> {
    let mut findings: Vec<_> = report.patterns.iter().flat_map(big_key::diagnose).collect();
    findings.sort_by_key(|finding| Reverse((finding.severity, finding.weight.allocated_bytes)));
    findings
}

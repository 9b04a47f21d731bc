//! What is wrong with the data, and what to do about it.
//!
//! Findings follow from the sums in a [`Report`] alone, so merged and saved reports have them too.

mod big_key;
mod expiry;
mod hash_tag;
mod saving;
mod spike;
mod stream;
mod usage;

use std::cmp::Reverse;
use std::collections::BTreeMap;

pub(crate) use expiry::relative_signs;
use serde::{Deserialize, Serialize};

use crate::Weight;
use crate::pattern::Pattern;
use crate::report::{KeyRef, PatternRow, Report, SignRow};

const MIB: u64 = 1 << 20;

/// One problem, for a whole family of keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// What kind of problem it is.
    pub kind: Kind,
    /// How urgent it is.
    pub severity: Severity,
    /// The family, unless it concerns several.
    pub pattern: Option<Pattern>,
    /// The keys concerned, and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The evidence in words.
    pub summary: String,
    /// The figures behind those words, by name. Each kind has its own.
    #[serde(default)]
    pub evidence: BTreeMap<String, u64>,
    /// What else the words name, such as a `hash_tag`, `group` or `consumer`, as printable text or redacted.
    #[serde(default)]
    pub names: BTreeMap<String, String>,
    /// What to do.
    pub remedy: String,
    /// The server settings that the remedy changes, with their new values.
    #[serde(default)]
    pub settings: BTreeMap<String, u64>,
    /// The worst key, to look into.
    pub worst_key: Option<KeyRef>,
}

impl Finding {
    fn new(kind: Kind, severity: Severity, weight: Weight, summary: String, remedy: &str) -> Self {
        let (pattern, evidence, names, settings, worst_key) = Default::default();
        Self { kind, severity, pattern, weight, summary, evidence, names, remedy: remedy.into(), settings, worst_key }
    }

    /// For the keys of a family that have one sign.
    fn of_sign(kind: Kind, severity: Severity, row: &SignRow, summary: String, remedy: &str) -> Self {
        Self { worst_key: row.worst_key.clone(), ..Self::new(kind, severity, row.weight, summary, remedy) }
    }

    fn with<'e>(mut self, evidence: impl IntoIterator<Item = (&'e str, u64)>) -> Self {
        self.evidence.extend(evidence.into_iter().map(|(name, figure)| (name.into(), figure)));
        self
    }
}

/// The kinds of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Keys over a threshold.
    BigKey,
    /// Keys that are used very often.
    HotKey,
    /// Keys that have long been unused.
    ColdData,
    /// Keys without a TTL in a family where most have one.
    MissingTtl,
    /// Many keys or bytes that expire in the same second.
    ExpirySpike,
    /// Dead keys that are still held.
    Expired,
    /// Keys that expire decades from now.
    FarExpiry,
    /// Streams that are not trimmed, or whose readers do not keep up.
    StreamBacklog,
    /// A hash tag that pins a large share to one slot.
    HashTagSkew,
    /// Collections just over the limits for a packed encoding.
    EncodingCliff,
    /// Large strings that compress well.
    Compressible,
    /// The dump has neither counters nor idle times, so hot and cold keys cannot be told.
    NoUsageData,
}

impl Kind {
    /// The word for it in results.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BigKey => "big-key",
            Self::HotKey => "hot-key",
            Self::ColdData => "cold-data",
            Self::MissingTtl => "missing-ttl",
            Self::ExpirySpike => "expiry-spike",
            Self::Expired => "expired",
            Self::FarExpiry => "far-expiry",
            Self::StreamBacklog => "stream-backlog",
            Self::HashTagSkew => "hash-tag-skew",
            Self::EncodingCliff => "encoding-cliff",
            Self::Compressible => "compressible",
            Self::NoUsageData => "no-usage-data",
        }
    }
}

/// How urgent a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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

    fn of(is_warning: bool, is_severe: bool) -> Self {
        match (is_warning, is_severe) {
            (_, true) => Self::Severe,
            (true, false) => Self::Warning,
            (false, false) => Self::Info,
        }
    }
}

/// Splits findings into at most `most` to show and the others, both in their order. The worst of each kind is taken
/// before a second of any, and a severe one before a second that is not.
pub fn shortlist(findings: &[Finding], most: usize) -> (Vec<&Finding>, Vec<&Finding>) {
    let mut seen = BTreeMap::<Kind, usize>::new();
    let turn = |(place, finding): (usize, &Finding)| {
        let round = *seen.entry(finding.kind).and_modify(|round| *round += 1).or_default();
        (round > 0, Reverse(finding.severity), round, place)
    };
    let mut turns: Vec<_> = findings.iter().enumerate().map(turn).collect();
    turns.sort_unstable();
    let mut places: Vec<_> = turns.into_iter().map(|(.., place)| place).collect();
    let (shown, others) = places.split_at_mut(most.min(findings.len()));
    let in_order = |places: &mut [usize]| {
        places.sort_unstable();
        places.iter().map(|&place| &findings[place]).collect()
    };
    (in_order(shown), in_order(others))
}

/// Whether `part` is at least so many hundredths of `whole`.
fn is_share(part: u64, percent: u64, whole: u64) -> bool {
    u128::from(part) * 100 >= u128::from(whole) * u128::from(percent)
}

/// The findings that follow from a report's sums, the worst first.
pub(crate) fn diagnose(report: &Report) -> Vec<Finding> {
    const OF_FAMILY: [fn(&PatternRow, Weight) -> Option<Finding>; 8] = [
        usage::hot,
        usage::cold,
        expiry::missing,
        expiry::expired,
        expiry::far,
        stream::backlog,
        saving::cliff,
        saving::compressible,
    ];
    let mut findings = Vec::new();
    for family in &report.patterns {
        let others = OF_FAMILY.iter().filter_map(|diagnose| diagnose(family, report.totals.weight));
        let pattern = family.rest_of.is_none().then_some(&family.pattern);
        let found = big_key::diagnose(family).chain(others);
        findings.extend(found.map(|finding| Finding { pattern: pattern.cloned(), ..finding }));
    }
    findings.extend(spike::diagnose(report));
    findings.extend(hash_tag::diagnose(report));
    findings.extend(usage::unrecorded(report));
    findings.sort_by_key(|finding| Reverse((finding.severity, finding.weight.allocated_bytes)));
    findings
}

/// Such as `1 key (96 B)`.
fn keys_of(weight: Weight) -> String {
    format!("{} ({})", crate::units::counted(weight.keys, "key"), crate::units::bytes(weight.allocated_bytes))
}

/// The form of a verb that agrees with a number of keys.
fn agreeing(weight: Weight, one: &'static str, many: &'static str) -> &'static str {
    if weight.keys == 1 { one } else { many }
}

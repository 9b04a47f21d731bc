//! What a report was asked for, and so which reports can be added up or compared.

use serde::{Deserialize, Serialize};

use super::Report;
use crate::family::{self, Redactor};
use crate::pattern::Pattern;
use crate::scan::{Filter, TtlFilter, TypeFilter};
use crate::summary::SummaryOptions;

/// The options that shaped a report and cannot be changed without its dumps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Scope {
    /// The filters, spelt as on the command line and sorted. If redacted, their patterns are keyed hashes.
    pub filters: Vec<String>,
    /// The user's own patterns.
    pub patterns: Vec<Pattern>,
    /// The marks that no word runs over, sorted.
    pub separators: String,
    /// The same in reports whose key names were hidden with the same secret, and null unless there is one such secret.
    pub redaction_id: Option<String>,
}

/// A way in which two reports do not measure the same thing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("one has {left} and the other has {right}")]
pub struct Mismatch {
    /// What the first was made with, such as `the filters --db 0`.
    pub left: String,
    /// What the second was made with.
    pub right: String,
}

impl Default for Scope {
    fn default() -> Self {
        Self::new(&Filter::default(), &SummaryOptions::default())
    }
}

impl Scope {
    /// The scope of a report that is made with these options.
    pub fn new(filter: &Filter, options: &SummaryOptions) -> Self {
        let marks: std::collections::BTreeSet<_> = options.families.separators.iter().chain(b":").collect();
        Self {
            filters: spell(filter, options.redactor.as_ref()),
            patterns: options.families.patterns.clone(),
            separators: crate::name::escape(&marks.into_iter().copied().collect::<Vec<_>>()),
            redaction_id: options.redactor.as_ref().map(|redactor| redactor.id(b"\0redaction id").to_string()),
        }
    }
}

fn spell(filter: &Filter, redactor: Option<&Redactor>) -> Vec<String> {
    let Filter { databases, types, include, exclude, min_size, ttl } = filter;
    let shown = |pattern: &Pattern| match redactor {
        Some(redactor) => format!("#{}", redactor.id(pattern.as_str().as_bytes())),
        None => format!("'{pattern}'"),
    };
    let mut words: Vec<_> = databases.iter().map(|number| format!("--db {number}")).collect();
    words.extend(types.iter().map(|wanted| match wanted {
        TypeFilter::Is(data_type) => format!("--type {data_type}"),
        TypeFilter::AnyModule => "--type module".into(),
        TypeFilter::Named(name) => format!("--type {}", crate::name::escape(name.to_lowercase().as_bytes())),
    }));
    words.extend(include.iter().map(|pattern| format!("--match {}", shown(pattern))));
    words.extend(exclude.iter().map(|pattern| format!("--exclude {}", shown(pattern))));
    words.extend((*min_size > 0).then(|| format!("--min-size {min_size}")));
    words.extend(ttl.map(|ttl| match ttl {
        TtlFilter::None => "--ttl none".into(),
        TtlFilter::Any => "--ttl any".into(),
        TtlFilter::Expired => "--ttl expired".into(),
    }));
    words.sort_unstable();
    words.dedup();
    words
}

/// One choice that shaped a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// Whether key names are hidden.
    Redaction,
    /// Which keys count.
    Filters,
    /// The user's own patterns.
    Patterns,
    /// The marks between words.
    Separators,
    /// What counts as a big key.
    Thresholds,
    /// Whether sizes are for another server or other settings.
    WhatIf,
}

impl Choice {
    /// Those that must agree for reports to be added up.
    pub const TO_MERGE: [Self; 6] =
        [Self::Redaction, Self::Filters, Self::Patterns, Self::Separators, Self::Thresholds, Self::WhatIf];
    /// Those that must agree for reports to be compared.
    pub const TO_COMPARE: [Self; 4] = [Self::Redaction, Self::Filters, Self::Patterns, Self::Separators];

    /// The choice in words. Equal choices have equal words.
    pub fn of(self, report: &Report) -> String {
        let Report { scope, thresholds, .. } = report;
        match self {
            Self::Redaction => if report.redacted { "key names hidden by --redact" } else { "plain key names" }.into(),
            Self::Filters if scope.filters.is_empty() => "no filters".into(),
            Self::Filters => scope.filters.join(" "),
            Self::Patterns if scope.patterns.is_empty() => "no --pattern".into(),
            Self::Patterns => Vec::from_iter(scope.patterns.iter().map(|own| format!("--pattern '{own}'"))).join(" "),
            Self::Separators => format!("--separators '{}'", scope.separators),
            Self::Thresholds => format!(
                "--big-string {} --severe-string {} --big-elements {} --severe-collection {}",
                thresholds.big_string_bytes,
                thresholds.severe_string_bytes,
                thresholds.big_elements,
                thresholds.severe_collection_bytes
            ),
            Self::WhatIf => if report.recorded.is_some() { "what-if sizes" } else { "recorded sizes" }.into(),
        }
    }
}

impl Report {
    /// Fails at the first of `choices` that was made differently for `other`.
    pub fn agrees_with(&self, other: &Self, choices: &[Choice]) -> Result<(), Mismatch> {
        let mut pairs = choices.iter().map(|choice| Mismatch { left: choice.of(self), right: choice.of(other) });
        pairs.find(|pair| pair.left != pair.right).map_or(Ok(()), Err)
    }

    /// The options under which its families were found.
    pub fn family_options(&self) -> family::Options {
        let separators = crate::name::unescape(self.scope.separators.as_bytes()).unwrap_or_default();
        family::Options { separators, patterns: self.scope.patterns.clone(), redact: self.redacted }
    }
}

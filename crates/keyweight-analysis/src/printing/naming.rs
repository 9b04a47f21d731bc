//! How keys appear in results: with their family, and perhaps redacted.

use crate::family::{Classifier, Redactor};
use crate::name;
use crate::pattern::Pattern;

/// Names the keys of one dump. The default knows no families and prints names as they are.
#[derive(Default)]
pub struct Naming {
    classifier: Option<Classifier>,
    /// For each of the classifier's rows, its pattern among all the dumps.
    patterns: Vec<Pattern>,
    redactor: Option<Redactor>,
}

impl Naming {
    /// With a redactor, the classifier must come from redacted inference, or its patterns will give names away.
    pub fn new(classifier: Option<Classifier>, redactor: Option<Redactor>) -> Self {
        let patterns = classifier.as_ref().map_or_else(Vec::new, |classifier| classifier.patterns().to_vec());
        Self { classifier, patterns, redactor }
    }

    /// Follows the families into a merged report.
    pub(crate) fn rename(&mut self, new_name: impl Fn(&Pattern) -> Option<Pattern>) {
        for pattern in &mut self.patterns {
            if let Some(new) = new_name(pattern) {
                *pattern = new;
            }
        }
    }

    /// Every pattern that a key can have.
    pub fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    /// Which of [`patterns`](Self::patterns) a key has.
    #[inline]
    pub fn family(&self, name: &[u8]) -> Option<usize> {
        self.classifier.as_ref()?.row(name)
    }

    /// The pattern of a key's family.
    pub fn pattern(&self, name: &[u8]) -> Option<&Pattern> {
        self.family(name).map(|row| &self.patterns[row])
    }

    /// Whether names are hidden.
    #[inline]
    pub fn is_redacted(&self) -> bool {
        self.redactor.is_some()
    }

    /// A key as printable text: its name, or if redacted its pattern, `#` and its keyed hash.
    pub fn key(&self, name: &[u8]) -> String {
        match &self.redactor {
            Some(redactor) => format!("{}#{}", self.pattern(name).map_or("*", Pattern::as_str), redactor.id(name)),
            None => name::escape(name),
        }
    }

    /// A hash tag, or a field, group or consumer name as printable text: itself, or if redacted `#` and its keyed hash.
    pub fn other(&self, name: &[u8]) -> String {
        self.redactor.as_ref().map_or_else(|| name::escape(name), |redactor| format!("#{}", redactor.id(name)))
    }
}

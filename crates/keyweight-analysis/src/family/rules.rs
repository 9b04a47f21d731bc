//! Rules: the compiled patterns that keys are counted under while a dump is read.
//!
//! Rules are only ever appended and the oldest match wins, so a worker that knows only some of them never disagrees
//! with one that knows them all.

use super::{
    alphabet::{Alphabet, Classes},
    index::{Index, Landmarks},
    outline::{Kind, Outline, Slot},
};
use crate::pattern::{ByteSet, Matcher, Pattern, Step, Subject};

#[derive(Clone)]
pub(super) struct Rule {
    matcher: Matcher,
    landmarks: Landmarks,
    guard: Option<Guard>,
}

/// Keeps a very wide rule from taking the keys of ordinary families that are still to come.
#[derive(Clone, Copy)]
enum Guard {
    Binary,
    Long,
}

impl Guard {
    fn admits(self, key: &[u8]) -> bool {
        match self {
            Self::Binary => key.iter().any(u8::is_ascii_control) || str::from_utf8(key).is_err(),
            Self::Long => key.len() >= LONG_KEY,
        }
    }
}

/// How closely a rule follows the keys that it was made from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// Identifiers have the lengths that were seen.
    Tight,
    Loose,
    /// Loose, but only for keys of at least [`LONG_KEY`] bytes.
    LongKeys,
}

/// A few keys of this length fill the collector, which must not cost the other keys their families.
pub(super) const LONG_KEY: usize = 1024;

impl Rule {
    fn new(steps: &[Step], guard: Option<Guard>) -> Self {
        Self { matcher: Matcher::new(steps), landmarks: Landmarks::new(steps), guard }
    }

    /// Whether any of its keys can have this byte.
    pub fn allows(&self, byte: u8) -> bool {
        self.landmarks.allows(byte)
    }

    pub fn of_pattern(pattern: &Pattern) -> Self {
        Self::new(&pattern.steps(), None)
    }

    /// Also widens the outline's slots to all that the rule will accept.
    pub fn of_outline(outline: &mut Outline, fit: Fit, alphabet: &Alphabet) -> Self {
        outline.slots.iter_mut().for_each(|slot| widen(slot, alphabet));
        let mut steps = Vec::new();
        for part in outline.view().parts() {
            match part.slots {
                [slot] => steps.extend(slot_steps(slot, fit, alphabet)),
                _ => steps.extend(part.literal().map(Step::Byte)),
            }
        }
        let is_bare = outline.view().letters() == 0 && outline.view().has(Kind::Bytes);
        let guard = match fit {
            Fit::Tight if is_bare => Some(Guard::Binary),
            Fit::LongKeys => Some(Guard::Long),
            _ => None,
        };
        Self::new(&steps, guard)
    }
}

fn widen(slot: &mut Slot, alphabet: &Alphabet) {
    slot.only_value = None;
    slot.classes = match slot.kind {
        kind if let Some(placeholder) = kind.structured() => Slot::of(placeholder, alphabet).classes,
        Kind::Token => slot.classes | Classes::ALPHANUMERIC,
        Kind::Hex => Classes::HEX,
        Kind::Bytes => Classes::ALL,
        _ => slot.classes,
    };
}

fn slot_steps(slot: &Slot, fit: Fit, alphabet: &Alphabet) -> Vec<Step> {
    /// A fixed length costs the automaton a bit for each byte.
    const LONGEST_FIXED: u16 = 256;

    let bytes = alphabet.bytes_within(slot.classes);
    let length = slot.fixed_length().filter(|&length| fit == Fit::Tight && length <= LONGEST_FIXED);
    match (slot.kind, length) {
        (kind, _) if let Some(placeholder) = kind.structured() => placeholder.steps(),
        (Kind::Anything, _) => vec![Step::any(ByteSet::ALL)],
        (Kind::Hex | Kind::Token, None) if fit == Fit::Tight => {
            vec![Step::Run { bytes, least: slot.shortest.clamp(1, 16).into(), most: Step::UNLIMITED }]
        }
        (Kind::Int, _) | (_, None) => vec![Step::some(bytes)],
        (_, Some(length)) => vec![Step::exactly(length.into(), bytes)],
    }
}

/// Rules in order of age.
pub(crate) struct RuleSet {
    rules: Vec<Rule>,
    index: Index,
}

impl RuleSet {
    pub(super) fn new(rules: Vec<Rule>) -> Self {
        let index = Index::new(&rules.iter().map(|rule| &rule.landmarks).collect::<Vec<_>>());
        Self { rules, index }
    }

    pub(super) fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The index of the oldest rule that matches.
    #[inline(never)]
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        self.find_inline(key)
    }

    /// The same, for the one caller that every key goes through.
    #[inline(always)]
    pub fn find_inline(&self, key: &[u8]) -> Option<usize> {
        self.index.find(
            key,
            #[inline(always)]
            move |candidate| {
                let (rule, mut spare) = (&self.rules[candidate], [0; _]);
                rule.matcher.matches(Subject::new(key, &mut spare)) && rule.guard.is_none_or(|guard| guard.admits(key))
            },
        )
    }
}

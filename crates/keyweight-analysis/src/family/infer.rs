//! The order of inference's steps, and what they share.

use foldhash::{HashMap, HashMapExt};

use super::{
    Options, absorb,
    alphabet::Alphabet,
    coarsen,
    conceal::{self, FirstWords},
    outline::{Outline, Symbol},
    refine,
    source::{Reader, Source},
    words::{self, Cut},
};
use crate::pattern::Pattern;

/// More rows than this are not read by anyone, and cost memory.
const MOST_ROWS: usize = 2000;

pub(super) struct Settings<'a> {
    pub alphabet: &'a Alphabet,
    pub redact: bool,
    pub stage: Stage,
}

/// When inference runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// More keys will follow, so a merge needs more evidence: it cannot be undone.
    Early,
    /// More keys will follow, and there is no room for them.
    Crowded,
    Final,
}

impl<'a> Settings<'a> {
    pub fn new(options: &Options, alphabet: &'a Alphabet, stage: Stage) -> Self {
        Self { alphabet, redact: options.redact, stage }
    }

    pub fn is_provisional(&self) -> bool {
        self.stage != Stage::Final
    }
}

/// Sources that belong together, under an outline that covers them all.
#[derive(Default)]
pub(super) struct Group {
    pub outline: Outline,
    pub keys: u64,
    /// Indexes of sources.
    pub members: Vec<u32>,
}

impl Group {
    /// Takes in a group whose outline has the same symbols.
    fn merge(&mut self, other: Self) {
        self.outline.slots.iter_mut().zip(&other.outline.slots).for_each(|(slot, other)| slot.include(other));
        self.adopt(other);
    }

    pub fn adopt(&mut self, other: Self) {
        self.keys = self.keys.saturating_add(other.keys);
        self.members.extend(other.members);
    }
}

/// Merges the groups that have the same symbols. They end up sorted, so no later step depends on the order of keys.
pub(super) fn regroup(groups: &mut Vec<Group>) {
    // Sorting first would compare long and equal outlines many times over.
    let (mut merged, mut places) = (Vec::<Group>::new(), HashMap::with_capacity(groups.len()));
    for mut group in groups.drain(..) {
        let place = *places.entry(std::mem::take(&mut group.outline.symbols)).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => first.merge(group),
            None => merged.push(group),
        }
    }
    *groups = sorted(merged, places);
}

/// Gives groups their symbols back from the map that found them.
fn sorted(mut groups: Vec<Group>, places: HashMap<Vec<Symbol>, usize>) -> Vec<Group> {
    places.into_iter().for_each(|(symbols, place)| groups[place].outline.symbols = symbols);
    groups.sort_unstable_by(|left, right| left.outline.symbols.cmp(&right.outline.symbols));
    groups
}

fn by_shape(sources: &[Source], members: Vec<u32>, alphabet: &Alphabet) -> Vec<Group> {
    let mut reader = Reader::new(alphabet);
    let mut groups: Vec<Group> = Vec::new();
    let mut places: HashMap<Vec<Symbol>, usize> = HashMap::new();
    for index in members {
        let source = sources[index as usize];
        let outline = reader.read(source);
        if let Some(&place) = places.get(&outline.symbols) {
            let group = &mut groups[place];
            group.outline.slots.iter_mut().zip(&outline.slots).for_each(|(slot, other)| slot.include(other));
            group.keys = group.keys.saturating_add(source.keys());
            group.members.push(index);
        } else {
            places.insert(outline.symbols.clone(), groups.len());
            let outline = Outline { symbols: Vec::new(), slots: outline.slots.clone() };
            groups.push(Group { outline, keys: source.keys(), members: vec![index] });
        }
    }
    sorted(groups, places)
}

/// Puts each source in one group.
pub(super) fn infer(sources: &[Source], settings: &Settings) -> Vec<Group> {
    let mut groups = Vec::new();
    let mut unplaced: Vec<_> = (0..sources.len() as u32).collect();
    while !unplaced.is_empty() {
        for group in generalise(by_shape(sources, std::mem::take(&mut unplaced), settings.alphabet), settings) {
            if settings.redact {
                groups.push(group);
            } else {
                groups.extend(refine::split(group, sources, settings, &mut unplaced));
            }
        }
    }
    groups
}

fn generalise(mut groups: Vec<Group>, settings: &Settings) -> Vec<Group> {
    absorb::strays(&mut groups, settings);
    let cuts = [Cut::Marks, Cut::Separators, Cut::Colons];
    for &cut in if settings.stage == Stage::Early { &cuts[..2] } else { &cuts } {
        if words::find(&mut groups, cut, settings) {
            absorb::strays(&mut groups, settings);
        }
        if words::join(&mut groups, settings.alphabet) {
            absorb::strays(&mut groups, settings);
        }
    }
    if settings.stage == Stage::Final {
        conceal::token_edges(&mut groups, settings);
    }
    groups
}

/// The final rows, sorted by pattern, each with the indexes of its sources.
pub(super) fn rows(sources: &[Source], mut first_words: FirstWords, settings: &Settings) -> Vec<(Pattern, Vec<u32>)> {
    let mut groups = infer(sources, settings);
    coarsen::to_at_most(MOST_ROWS, &mut groups);
    if settings.redact {
        first_words.note(&groups, sources, settings.alphabet);
        conceal::private_text(&mut groups, &first_words, settings);
    }
    let mut rows = std::collections::BTreeMap::<String, (Pattern, Vec<u32>)>::new();
    for group in groups {
        let pattern = group.outline.to_pattern();
        rows.entry(pattern.to_string()).or_insert((pattern, Vec::new())).1.extend(group.members);
    }
    rows.into_values().collect()
}

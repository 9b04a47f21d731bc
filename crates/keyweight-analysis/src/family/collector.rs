//! The ordered half of collection: it holds the keys that no rule matches, and makes rules from them when it is full.

use std::{cmp::Reverse, sync::Arc};

use foldhash::HashMap;

use super::{
    Batch, Options, Tally, Worker,
    alphabet::Alphabet,
    coarsen,
    conceal::FirstWords,
    held::{self, HeldKeys},
    infer::{self, Group, Settings, Stage},
    outline::{Kind, Outline, Slot, View},
    rules::{Fit, LONG_KEY, Rule, RuleSet},
    source::Source,
    worker::Noticeboard,
};
use crate::pattern::Pattern;

/// The load at which rules are first made, about 4,000 keys. It doubles each time, up to [`MOST_LOAD`].
const FIRST_LOAD: usize = 512 << 10;
const MOST_LOAD: usize = 2 << 20;

/// Rules for single families stop here, and those for prefixes at [`MOST_RULES`]. After that comes `*`.
const MOST_FAMILY_RULES: usize = 1200;
const MOST_RULES: usize = 1500;

/// Gathers keys into families, in one pass and in bounded memory.
pub struct Collector<T: Tally> {
    options: Options,
    alphabet: Alphabet,
    /// The user's patterns, then one for each of `learnt`.
    rules: Arc<RuleSet>,
    /// Each outline, and how many keys it was made from. Later counts lie with the workers, so they depend on timing.
    learnt: Vec<(Outline, u64)>,
    /// One for each rule.
    tallies: Vec<T>,
    held: HeldKeys<T::Sample>,
    capacity: usize,
    first_words: FirstWords,
    noticeboard: Arc<Noticeboard>,
}

/// The families of a dump.
pub struct Families<T> {
    /// Every key is in one row. The user's patterns that matched a key come first, in their order, and the rest are
    /// sorted by pattern.
    pub rows: Vec<(Pattern, T)>,
    /// Leads from a key to its row.
    pub classifier: Classifier,
}

/// Says which row a key was counted in.
pub struct Classifier {
    rules: Arc<RuleSet>,
    row_of_rule: Vec<Option<usize>>,
    row_of_key: HashMap<Box<[u8]>, usize>,
    patterns: Vec<Pattern>,
}

impl Classifier {
    /// The index in [`Families::rows`], as they were returned. `None` only for a key that was never added.
    #[inline]
    pub fn row(&self, key: &[u8]) -> Option<usize> {
        match self.rules.find(key) {
            Some(rule) => self.row_of_rule[rule],
            None => self.row_of_key.get(key).copied(),
        }
    }

    /// The pattern of the key's row.
    #[inline]
    pub fn pattern(&self, key: &[u8]) -> Option<&Pattern> {
        self.row(key).map(|row| &self.patterns[row])
    }

    pub(crate) fn rules(&self) -> Arc<RuleSet> {
        Arc::clone(&self.rules)
    }

    /// The pattern of each row.
    pub fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }
}

impl<T: Tally> Collector<T> {
    /// A collector that has seen no keys.
    pub fn new(options: &Options) -> Self {
        let rules = options.patterns.iter().map(Rule::of_pattern).collect();
        let rules = Arc::new(RuleSet::new(rules));
        Self {
            options: options.clone(),
            alphabet: Alphabet::new(&options.separators),
            noticeboard: Arc::new(Noticeboard::new(Arc::clone(&rules))),
            rules,
            learnt: Vec::new(),
            tallies: options.patterns.iter().map(|_| T::default()).collect(),
            held: HeldKeys::default(),
            capacity: FIRST_LOAD,
            first_words: FirstWords::default(),
        }
    }

    /// The state for one more thread. It must come back to [`finish`](Self::finish).
    pub fn worker(&self) -> Worker<T> {
        Worker::new(Arc::clone(&self.noticeboard))
    }

    /// Takes in a batch and empties it. Batches must come in the order of their keys.
    pub fn absorb(&mut self, batch: &mut Batch<T>) {
        batch.tallies.drain(..).for_each(|(rule, tally)| self.tallies[rule].merge(tally));
        for (key, (rule, sample)) in batch.keys.iter() {
            if let Some(rule) = rule.map(|rule| rule as usize).or_else(|| self.rules.find(key)) {
                self.tallies[rule].add(key, sample);
                continue;
            }
            self.held.push(key, *sample);
            if self.held.load() >= self.capacity {
                self.make_room();
            }
        }
        batch.keys.clear();
    }

    /// Infers the families, once every batch has been absorbed.
    pub fn finish(mut self, workers: impl IntoIterator<Item = Worker<T>>) -> Families<T> {
        for (rule, tally) in workers.into_iter().flat_map(|worker| worker.tallies) {
            self.tallies[rule].merge(tally);
        }
        let given = self.options.patterns.len();
        let mut row_of_rule = vec![None; self.tallies.len()];
        let mut row_of_key = HashMap::default();
        let mut rows = Vec::new();
        for (rule, pattern) in self.options.patterns.iter().enumerate() {
            if self.tallies[rule].keys() > 0 {
                row_of_rule[rule] = Some(rows.len());
                rows.push((pattern.clone(), std::mem::take(&mut self.tallies[rule])));
            }
        }

        self.learnt.iter_mut().zip(&self.tallies[given..]).for_each(|((_, keys), tally)| *keys = tally.keys());
        let settings = Settings::new(&self.options, &self.alphabet, Stage::Final);
        let sources = sources(&self.held, &self.learnt);
        for (pattern, members) in infer::rows(&sources, self.first_words, &settings) {
            let mut tally = T::default();
            for member in members.into_iter().map(|member| member as usize) {
                if let Some(learnt) = member.checked_sub(self.held.len()) {
                    row_of_rule[given + learnt] = Some(rows.len());
                    tally.merge(std::mem::take(&mut self.tallies[given + learnt]));
                } else {
                    let (key, sample) = self.held.get(member);
                    row_of_key.insert(key.into(), rows.len());
                    tally.add(key, sample);
                }
            }
            if tally.keys() == 0 {
                row_of_rule.iter_mut().filter(|row| **row == Some(rows.len())).for_each(|row| *row = None);
            } else {
                rows.push((pattern, tally));
            }
        }
        let patterns = rows.iter().map(|(pattern, _)| pattern.clone()).collect();
        Families { rows, classifier: Classifier { rules: self.rules, row_of_rule, row_of_key, patterns } }
    }

    /// Makes rules for the larger families among the held keys, and ever coarser ones until half the room is free.
    fn make_room(&mut self) {
        let mut groups = self.infer(Stage::Early);
        // A rule that names nothing could swallow families too small to have shown yet, so it waits as long as it can.
        let is_wide = |slot: &Slot| match slot.kind {
            Kind::Token => slot.fixed_length().is_none(),
            kind => matches!(kind, Kind::Word | Kind::Email),
        };
        let is_greedy = |outline: View| outline.letters() == 0 && outline.slots.iter().any(is_wide);
        // A rare one with words may be a corner of a larger family, and would slow that down.
        let rare = (self.held.len() / 16).min(150);
        let is_early = |group: &Group| group.outline.view().has(Kind::Word) && group.members.len() < rare;
        groups.retain(|group| self.capacity == MOST_LOAD || !(is_greedy(group.outline.view()) || is_early(group)));
        self.learn(groups, self.capacity / 256, Fit::Tight, MOST_FAMILY_RULES);
        if self.capacity == MOST_LOAD {
            self.relieve(Fit::LongKeys, MOST_LOAD / 8);
            self.relieve(Fit::Loose, MOST_LOAD / 2);
        }
        self.capacity = MOST_LOAD.min(2 * self.capacity);
        self.noticeboard.post(Arc::clone(&self.rules));
    }

    /// Makes ever coarser rules until the held keys that `fit` is meant for take no more than `most_load`.
    fn relieve(&mut self, fit: Fit, most_load: usize) {
        let is_meant = |key: &[u8]| fit != Fit::LongKeys || key.len() >= LONG_KEY;
        let is_crowded = |held: &HeldKeys<_>| {
            held.iter().map(|(key, _)| key).filter(|key| is_meant(key)).map(held::load).sum::<usize>() > most_load
        };
        // First whole families, then prefixes that one group in so many has.
        for share in [None, Some(512), Some(64), Some(8)] {
            if !is_crowded(&self.held) {
                return;
            }
            let mut groups = self.infer(Stage::Crowded);
            groups.retain(|group| group.members.iter().any(|&member| is_meant(self.held.get(member as usize).0)));
            if let Some(share) = share {
                coarsen::to_shared_prefixes((groups.len() / share).max(2), &mut groups);
                groups.retain(|group| group.outline.symbols.len() > 1);
                self.learn(groups, most_load / 2 / share, fit, MOST_RULES);
            } else {
                self.learn(groups, 0, fit, MOST_FAMILY_RULES);
            }
        }
        if is_crowded(&self.held) {
            let mut everything = Outline::default();
            everything.cut(0);
            self.append([everything], fit);
        }
    }

    /// Groups the held keys. Rules are evidence at first, but are no group's members.
    fn infer(&self, stage: Stage) -> Vec<Group> {
        let settings = Settings::new(&self.options, &self.alphabet, stage);
        let mut groups =
            infer::infer(&sources(&self.held, if stage == Stage::Early { &self.learnt } else { &[] }), &settings);
        groups.retain_mut(|group| {
            group.members.retain(|&member| (member as usize) < self.held.len());
            !group.members.is_empty()
        });
        groups
    }

    /// Makes rules of the groups that take at least `least_load`, while there are fewer than `most_rules`.
    fn learn(&mut self, mut groups: Vec<Group>, least_load: usize, fit: Fit, most_rules: usize) {
        const FEWEST_KEYS: usize = 8;

        let keys =
            |group: &Group| group.members.iter().map(|&member| self.held.get(member as usize).0).collect::<Vec<_>>();
        let load = |group: &Group| keys(group).into_iter().map(held::load).sum::<usize>();
        let room = most_rules.saturating_sub(self.learnt.len());
        groups.sort_by_cached_key(|group| Reverse(load(group)));
        let is_large = |group: &mut Group| group.members.len() >= FEWEST_KEYS && load(group) >= least_load;
        let mut chosen: Vec<_> = groups.extract_if(.., is_large).take(room).collect();

        // A small family that a new rule would swallow needs a rule too.
        let compile = |group: &Group| Rule::of_outline(&mut group.outline.clone(), fit, &self.alphabet);
        let is_prefix = |group: &&Group| group.outline.view().has(Kind::Anything);
        let trial = RuleSet::new(chosen.iter().filter(|group| !is_prefix(group)).map(compile).collect());
        let room = (room - chosen.len()).min(64);
        chosen.extend(
            groups.into_iter().filter(|group| keys(group).iter().any(|key| trial.find(key).is_some())).take(room),
        );

        if self.options.redact {
            self.first_words.note(&chosen, &sources(&self.held, &[]), &self.alphabet);
        }
        chosen.sort_by_cached_key(|group| group.outline.generality());
        self.append(chosen.into_iter().map(|group| group.outline), fit);
    }

    /// Adds a rule for each outline, and counts the held keys that they match.
    fn append(&mut self, outlines: impl IntoIterator<Item = Outline>, fit: Fit) {
        let mut rules = self.rules.rules().to_vec();
        for mut outline in outlines {
            rules.push(Rule::of_outline(&mut outline, fit, &self.alphabet));
            self.learnt.push((outline, 0));
            self.tallies.push(T::default());
        }
        if rules.len() == self.rules.rules().len() {
            return;
        }
        self.rules = Arc::new(RuleSet::new(rules));
        self.held.retain(|key, sample| {
            let Some(rule) = self.rules.find(key) else { return true };
            self.tallies[rule].add(key, sample);
            self.learnt[rule - self.options.patterns.len()].1 += 1;
            false
        });
    }
}

/// The held keys, and then the rules.
fn sources<'a, S: Copy>(held: &'a HeldKeys<S>, learnt: &'a [(Outline, u64)]) -> Vec<Source<'a>> {
    let rules = learnt.iter().map(|(outline, keys)| Source::Family { outline, keys: *keys });
    held.iter().map(|(key, _)| Source::Key(key)).chain(rules).collect()
}

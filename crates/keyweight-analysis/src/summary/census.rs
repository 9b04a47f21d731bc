//! The sizes of small keys that may be big in another dump, so that a diff seldom has to read this one again.
//!
//! Big keys gather in a few families. So a family's keys are noted until so many in a row have been small that it
//! seems to have none.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};

use crate::Weight;
use crate::big::Thresholds;
use crate::family::RuleSet;
use crate::scan::KeyStats;

/// 9 MiB. With more, the census is given up.
const MOST_ENTRIES: usize = 384 << 10;
/// How many small keys in a row make a worker give up on a family.
const PATIENCE: u16 = 2048;

/// A name is known by 64 bits of a hash with a random seed. Among the thousands that a diff looks for, a mix-up has a
/// chance of one in ten billion.
#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    database: u32,
    size_in_bytes: u32,
    allocated_bytes: u32,
    elements: u32,
}

/// A key that a census has.
pub(crate) struct Counted<'n> {
    pub name: &'n [u8],
    pub database: u32,
    pub weight: Weight,
    pub elements: u64,
}

/// Some of a dump's keys, for [`Lookup::settle`](crate::diff::Lookup::settle).
#[derive(Default)]
pub struct Census {
    hasher: RandomState,
    entries: Vec<Entry>,
    has_overflowed: bool,
    /// The rules that have keys which are not among the entries.
    given_up: HashSet<usize>,
    pub(super) rules: Option<Arc<RuleSet>>,
}

/// One worker's part of a [`Census`].
pub(super) struct Enumerator {
    hasher: RandomState,
    thresholds: Thresholds,
    /// For each rule, how many small keys it has had in a row.
    small_keys: Vec<u16>,
    entries: Vec<Entry>,
    has_overflowed: bool,
}

impl Enumerator {
    /// Takes a key, with its rule if the worker knows one.
    #[inline(always)]
    pub fn add(&mut self, name: &[u8], key: &KeyStats, rule: Option<usize>) {
        if rule.and_then(|rule| self.small_keys.get(rule)) != Some(&PATIENCE) {
            self.note(name, key, rule);
        }
    }

    #[inline(never)]
    fn note(&mut self, name: &[u8], key: &KeyStats, rule: Option<usize>) {
        if let Some(rule) = rule {
            self.small_keys.resize(self.small_keys.len().max(rule + 1), 0);
            self.small_keys[rule] = if self.thresholds.judge(key).is_some() { 0 } else { self.small_keys[rule] + 1 };
        }
        let figures = [key.footprint.size_in_bytes, key.footprint.allocated_bytes, key.elements.unwrap_or(0)];
        self.has_overflowed |= figures.iter().any(|&figure| figure > u32::MAX.into());
        let [size_in_bytes, allocated_bytes, elements] = figures.map(|figure| figure as u32);
        let (hash, database) = (self.hasher.hash_one(name), key.database);
        self.entries.push(Entry { hash, database, size_in_bytes, allocated_bytes, elements });
    }
}

impl Census {
    pub(super) fn enumerator(&self, thresholds: Thresholds) -> Enumerator {
        let hasher = self.hasher.clone();
        Enumerator { hasher, thresholds, small_keys: Vec::new(), entries: Vec::new(), has_overflowed: false }
    }

    /// Takes one batch's keys, and dismisses the enumerator if there is no more room.
    pub(super) fn absorb(&mut self, enumerator: &mut Option<Enumerator>) {
        let Some(Enumerator { entries, has_overflowed, .. }) = enumerator else { return };
        self.has_overflowed |= *has_overflowed || self.entries.len() + entries.len() > MOST_ENTRIES;
        if self.has_overflowed {
            (self.entries, *enumerator) = (Vec::new(), None);
        } else {
            self.entries.reserve_exact(MOST_ENTRIES - self.entries.len());
            self.entries.append(entries);
        }
    }

    pub(super) fn retire(&mut self, enumerator: Enumerator) {
        let counts = enumerator.small_keys.into_iter().enumerate();
        self.given_up.extend(counts.filter(|(_, small_keys)| *small_keys == PATIENCE).map(|(rule, _)| rule));
    }

    /// Every key that has one of these names, if that is known.
    pub(crate) fn find<'n>(&self, names: &'n HashSet<Vec<u8>>) -> Option<Vec<Counted<'n>>> {
        let rules = self.rules.as_ref().filter(|_| !self.has_overflowed)?;
        if names.iter().filter_map(|name| rules.find(name)).any(|rule| self.given_up.contains(&rule)) {
            return None;
        }
        let by_hash: HashMap<_, _> = names.iter().map(|name| (self.hasher.hash_one(&name[..]), &name[..])).collect();
        let found = self.entries.iter().filter_map(|entry| {
            let (size_in_bytes, allocated_bytes) = (entry.size_in_bytes.into(), entry.allocated_bytes.into());
            let weight = Weight { keys: 1, size_in_bytes, allocated_bytes };
            Some(Counted {
                name: by_hash.get(&entry.hash)?,
                database: entry.database,
                weight,
                elements: entry.elements.into(),
            })
        });
        Some(found.collect())
    }
}

//! The change in each big key.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Lookup, PatternChange, Status, delta, per_day};
use crate::Weight;
use crate::pattern::Pattern;
use crate::report::{KeyRow, Report};
use crate::units::count;
use crate::weight::total;

/// One key before and after. A side is null if the key was below the cut of its list, and 0 if it did not exist.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KeyChange {
    /// The database number.
    pub database: u32,
    /// The server's answer to `TYPE`, on the later side that lists it.
    #[serde(rename = "type")]
    pub data_type: String,
    /// The name as printable text, or redacted.
    pub key: String,
    /// Its family on that side.
    pub pattern: Option<Pattern>,
    /// Which way it changed.
    pub status: Status,
    /// Its `MEMORY USAGE` before.
    pub size_in_bytes_old: Option<u64>,
    /// Its `MEMORY USAGE` after.
    pub size_in_bytes_new: Option<u64>,
    /// New minus old. If a side is null, the least that the change can be.
    pub size_in_bytes_delta: i64,
    /// Null unless the new side was saved later than the old.
    pub size_in_bytes_per_day: Option<i64>,
    /// Its length before.
    pub num_elements_old: Option<u64>,
    /// Its length after.
    pub num_elements_new: Option<u64>,
    /// Whether a side is null.
    pub approximate: bool,
}

/// A database and a printed name, or if redacted its keyed hash alone, since the pattern before that may change.
pub(super) type Identity = (u32, String);

/// What one side holds under a name. Shards that are no cluster may each have a key of that name, and they add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Held {
    pub weight: Weight,
    pub elements: u64,
}

impl Held {
    pub fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.elements = self.elements.saturating_add(other.elements);
    }
}

/// The keys that a report names.
pub(super) struct Listed<'r> {
    pub keys: BTreeMap<Identity, (&'r KeyRow, Held)>,
    /// If there are other keys, none of them is larger than this.
    pub floor: Option<u64>,
}

impl<'r> Listed<'r> {
    pub fn of(report: &'r Report) -> Self {
        let (mut keys, mut seen) = (BTreeMap::new(), BTreeSet::new());
        let rows = report.largest_keys.iter().chain(&report.longest_keys);
        for row in rows.filter(|row| seen.insert((row.database, &row.key, &row.source))) {
            let name = row.key.rsplit_once('#').filter(|_| report.redacted).map_or(&row.key[..], |(_, id)| id);
            let KeyRow { size_in_bytes, allocated_bytes, .. } = *row;
            let weight = Weight { keys: 1, size_in_bytes, allocated_bytes };
            let (_, held) = keys.entry((row.database, name.into())).or_insert((row, Held::default()));
            held.add(Held { weight, elements: row.num_elements.unwrap_or(0) });
        }
        let smallest = report.largest_keys.iter().map(|row| row.size_in_bytes).min().unwrap_or(u64::MAX);
        Self { keys, floor: ((seen.len() as u64) < report.totals.weight.keys).then_some(smallest) }
    }

    pub fn big(&self) -> impl Iterator<Item = (&Identity, &'r KeyRow)> {
        self.keys.iter().map(|(identity, (row, _))| (identity, *row)).filter(|(_, row)| row.severity.is_some())
    }

    /// `None` if the key may be below the cut.
    fn find(&self, identity: &Identity, lookup: Option<&Lookup>) -> Option<Held> {
        let listed = || self.keys.get(identity).map(|&(_, held)| held);
        lookup.and_then(|lookup| lookup.find(identity)).or_else(listed).or(self.floor.is_none().then(Held::default))
    }
}

/// Whether equal names stand for the same key.
pub(super) fn can_pair(old: &Report, new: &Report) -> bool {
    !old.redacted || old.scope.redaction_id.is_some() && old.scope.redaction_id == new.scope.redaction_id
}

pub(super) fn compare(
    reports: [&Report; 2],
    lookups: [Option<&Lookup>; 2],
    families: &[PatternChange],
    seconds: Option<i64>,
    notices: &mut Vec<String>,
) -> Vec<KeyChange> {
    if !can_pair(reports[0], reports[1]) {
        notices.push(
            "keys are not compared, as their names were hidden with different secrets; set the same \
             KEYWEIGHT_REDACT_KEY for every run"
                .into(),
        );
        return Vec::new();
    }
    let [before, after] = reports.map(Listed::of);
    for (report, listed, side) in [(reports[0], &before, "old"), (reports[1], &after, "new")] {
        let big = total(report.patterns.iter().flat_map(|row| &row.big_keys).map(|group| group.weight.keys));
        let named = total(listed.big().map(|(identity, _)| listed.keys[identity].1.weight.keys));
        if named < big && !families.is_empty() {
            notices.push(format!("the {side} side names {} of its {} big keys", count(named), count(big)));
        }
    }
    // No key of a family existed on a side where the family did not.
    let one_sided = |status| families.iter().filter(move |family| family.status == status);
    let came: BTreeSet<_> = one_sided(Status::New).flat_map(|family| &family.new_patterns).collect();
    let went: BTreeSet<_> = one_sided(Status::Gone).flat_map(|family| &family.old_patterns).collect();

    let compare = |(identity, row): (&Identity, &KeyRow)| {
        let absent = |patterns: &BTreeSet<&Pattern>| patterns.contains(row.pattern.as_ref()?).then(Held::default);
        let old = before.find(identity, lookups[0]).or_else(|| absent(&came));
        let new = after.find(identity, lookups[1]).or_else(|| absent(&went));
        let size = |held: Option<Held>| held.map(|held| held.weight.size_in_bytes);
        let change = delta(size(old).or(before.floor)?, size(new).or(after.floor)?);
        let status = match (old, new) {
            (None, _) if change <= 0 => return None,
            (_, None) if change >= 0 => return None,
            _ if old == new => return None,
            (Some(old), _) if old.weight.keys == 0 => Status::New,
            (_, Some(new)) if new.weight.keys == 0 => Status::Gone,
            _ => Status::of(change),
        };
        let elements = |held: Option<Held>| row.num_elements.and(held).map(|held| held.elements);
        Some(KeyChange {
            database: row.database,
            data_type: row.data_type.clone(),
            key: row.key.clone(),
            pattern: row.pattern.clone(),
            status,
            size_in_bytes_old: size(old),
            size_in_bytes_new: size(new),
            size_in_bytes_delta: change,
            size_in_bytes_per_day: per_day(change, seconds),
            num_elements_old: elements(old),
            num_elements_new: elements(new),
            approximate: old.is_none() || new.is_none(),
        })
    };
    let big: BTreeMap<_, _> = before.big().chain(after.big()).collect();
    let mut changes: Vec<_> = big.into_iter().filter_map(compare).collect();
    changes.sort_by_key(|key| Reverse(key.size_in_bytes_delta.abs()));
    changes
}

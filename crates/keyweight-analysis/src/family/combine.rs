//! Putting finished sets of rows together, from their patterns and counts alone.

use std::collections::BTreeMap;

use super::{
    Options,
    alphabet::Alphabet,
    conceal::FirstWords,
    infer::{self, Settings, Stage},
    outline::Outline,
    source::Source,
};
use crate::pattern::Pattern;

/// Rows that are one family, under a pattern that covers them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Joined<R> {
    /// The family.
    pub pattern: Pattern,
    /// Its rows, in the order they were given.
    pub rows: Vec<R>,
}

/// One family on two days. Either side may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Aligned<R> {
    /// The family.
    pub pattern: Pattern,
    /// Its rows in the older set.
    pub old: Vec<R>,
    /// Its rows in the newer set.
    pub new: Vec<R>,
}

/// Groups rows from several shards or saved reports into the families that their keys make together, sorted by pattern.
///
/// Each row comes as its pattern, its number of keys, and whatever the caller wants back. A row that one of the user's
/// patterns covers goes to the first such pattern.
pub fn join<R>(rows: impl IntoIterator<Item = (Pattern, u64, R)>, options: &Options) -> Vec<Joined<R>> {
    let alphabet = Alphabet::new(&options.separators);
    let mut families = BTreeMap::<String, Joined<R>>::new();
    let mut place = |pattern: &Pattern, row| {
        let empty = || Joined { pattern: pattern.clone(), rows: Vec::new() };
        families.entry(pattern.to_string()).or_insert_with(empty).rows.push(row);
    };
    let (mut outlines, mut loose) = (Vec::new(), Vec::new());
    for (pattern, keys, row) in rows {
        let given = options.patterns.iter().find(|given| **given == pattern);
        if let Some(given) = given.or_else(|| options.patterns.iter().find(|given| given.covers(&pattern))) {
            place(given, row);
        } else if let Some(outline) = Outline::of_pattern(&pattern, &alphabet) {
            outlines.push((outline, keys));
            loose.push(Some(row));
        } else {
            place(&pattern, row);
        }
    }
    let sources: Vec<_> = outlines.iter().map(|(outline, keys)| Source::Family { outline, keys: *keys }).collect();
    for (pattern, mut members) in
        infer::rows(&sources, FirstWords::default(), &Settings::new(options, &alphabet, Stage::Final))
    {
        members.sort_unstable();
        members.into_iter().filter_map(|member| loose[member as usize].take()).for_each(|row| place(&pattern, row));
    }
    families.into_values().collect()
}

/// Pairs the rows of two days, so that a family is not new or gone merely because it was cut differently.
///
/// Rows are given as for [`join`], and the result is sorted by pattern.
pub fn align<R>(
    old: impl IntoIterator<Item = (Pattern, u64, R)>,
    new: impl IntoIterator<Item = (Pattern, u64, R)>,
    options: &Options,
) -> Vec<Aligned<R>> {
    let old = old.into_iter().map(|(pattern, keys, row)| (pattern, keys, (false, row)));
    let new = new.into_iter().map(|(pattern, keys, row)| (pattern, keys, (true, row)));
    let sort_sides = |Joined { pattern, rows }| {
        let mut family = Aligned { pattern, old: Vec::new(), new: Vec::new() };
        rows.into_iter().for_each(|(is_new, row)| if is_new { &mut family.new } else { &mut family.old }.push(row));
        family
    };
    let mut families: Vec<_> = join(old.chain(new), options).into_iter().map(sort_sides).collect();

    // A family on one side only may have been counted within a wider row on the other. A pattern that names nothing,
    // such as `<bytes>`, covers too much to be evidence of that.
    let alphabet = Alphabet::new(&options.separators);
    let outlines: Vec<_> = families.iter().map(|family| Outline::of_pattern(&family.pattern, &alphabet)).collect();
    let names_something = |outline: &Outline| outline.view().letters() > 0 && !outline.slots.is_empty();
    let mut hosts: Vec<_> =
        (0..families.len()).filter(|&host| outlines[host].as_ref().is_some_and(names_something)).collect();
    hosts.sort_by_cached_key(|&host| outlines[host].as_ref().map(Outline::generality));
    for guest in 0..families.len() {
        let Aligned { pattern, old, new } = &families[guest];
        if old.is_empty() == new.is_empty() || options.patterns.contains(pattern) {
            continue;
        }
        let has_other_side = |host: &Aligned<R>| !if old.is_empty() { &host.old } else { &host.new }.is_empty();
        if let Some(&host) =
            hosts.iter().find(|&&host| has_other_side(&families[host]) && families[host].pattern.covers(pattern))
        {
            let [host, guest] = families.get_disjoint_mut([host, guest]).expect("only the host has the other side");
            host.old.append(&mut guest.old);
            host.new.append(&mut guest.new);
        }
    }
    families.retain(|family| !(family.old.is_empty() && family.new.is_empty()));
    families
}

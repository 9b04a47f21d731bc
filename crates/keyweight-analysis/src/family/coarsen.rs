//! The last resort when there are too many groups: keep a shared prefix and end the pattern in `*`.

use foldhash::{HashMap, HashMapExt};

use super::{
    infer::{Group, regroup},
    outline::{Kind, Symbol},
};

/// The prefixes of `symbols` that end in a mark.
pub(super) fn prefixes(symbols: &[Symbol]) -> impl DoubleEndedIterator<Item = &[Symbol]> {
    (0..symbols.len()).filter(|&index| symbols[index].is_mark()).map(|index| &symbols[..=index])
}

/// Cuts each group back to the longest prefix that at least `peers` groups have.
pub(super) fn to_shared_prefixes(peers: usize, groups: &mut Vec<Group>) {
    const DEEPEST: usize = 8;

    fn heads(group: &Group) -> impl Iterator<Item = &[Symbol]> {
        prefixes(&group.outline.symbols).take(DEEPEST).filter(|prefix| !prefix.contains(&Symbol::Slot(Kind::Anything)))
    }

    let mut counts = HashMap::<&[Symbol], usize>::new();
    groups.iter().flat_map(heads).for_each(|prefix| *counts.entry(prefix).or_default() += 1);
    let shared = |group| heads(group).take_while(|prefix| counts[prefix] >= peers).last().map_or(0, <[_]>::len);
    let lengths: Vec<_> = groups.iter().map(shared).collect();
    groups.iter_mut().zip(lengths).for_each(|(group, length)| group.outline.cut(length));
    regroup(groups);
}

/// Folds the groups with the fewest keys together until at most `limit` are left.
pub(super) fn to_at_most(limit: usize, groups: &mut Vec<Group>) {
    if groups.len() <= limit {
        return;
    }
    let mut sizes: Vec<_> = groups.iter().map(|group| group.keys).collect();
    sizes.sort_unstable();
    let largest_folded = sizes[sizes.len() - limit * 3 / 4];
    let mut small: Vec<_> = groups.extract_if(.., |group| group.keys <= largest_folded).collect();
    let mut peers = 8;
    while groups.len() + small.len() > limit {
        to_shared_prefixes(peers, &mut small);
        peers *= 2;
    }
    groups.append(&mut small);
}

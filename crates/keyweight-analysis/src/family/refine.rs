//! Giving back to literal text what only looked like an identifier: `v1` and `v2`, `sha256`, a random cache prefix, a
//! word glued to a token.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use foldhash::HashMap;

use super::{
    infer::{Group, Settings},
    outline::{Kind, Outline, Slot, Symbol, View},
    source::{Reader, Source},
};

/// A slot with more values than this is an identifier.
const FEW_VALUES: usize = 6;
/// Fewer values than this may start alike by chance.
const FEWEST_VALUES: usize = 20;

/// The refined groups. Members that are left without one go to `unplaced`.
pub(super) fn split(group: Group, sources: &[Source], settings: &Settings, unplaced: &mut Vec<u32>) -> Vec<Group> {
    if group.outline.slots.is_empty() {
        return vec![group];
    }
    let (original, reader) = (group.outline.clone(), Reader::new(settings.alphabet));
    let mut refiner = Refiner { sources, settings, original: &original, reader, stretches: HashMap::default() };
    let mut groups = vec![group];
    for slot in 0..original.slots.len() {
        groups.iter_mut().for_each(|group| refiner.finish_word(group, slot));
        for end in [End::Front, End::Back] {
            groups = groups.into_iter().flat_map(|group| refiner.by_affix(group, slot, end, unplaced)).collect();
        }
    }
    groups.into_iter().flat_map(|group| refiner.by_value(group)).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Front,
    Back,
}

/// Where the slot with this index stands among the symbols.
fn place(outline: &Outline, slot: usize) -> usize {
    let mut places = (0..outline.symbols.len()).filter(|&index| outline.symbols[index].is_slot());
    places.nth(slot).expect("each slot has a symbol")
}

fn with_literal(outline: &mut Outline, range: Range<usize>, text: &[Symbol]) {
    outline.splice(range, View { symbols: text, slots: &[] });
}

struct Refiner<'a> {
    sources: &'a [Source<'a>],
    settings: &'a Settings<'a>,
    /// The outline before any text was given back. It has the same slots as the groups that are made from it.
    original: &'a Outline,
    reader: Reader<'a>,
    /// Of the first members that were read. Most slots are judged on a few dozen, and always the same.
    stretches: HashMap<u32, Vec<Range<usize>>>,
}

impl<'a> Refiner<'a> {
    fn group(&self, outline: Outline, members: Vec<u32>) -> Group {
        let keys = members.iter().map(|&member| self.sources[member as usize].keys()).fold(0, u64::saturating_add);
        Group { outline, keys, members }
    }

    fn values(&mut self, member: u32, slots: &[usize]) -> Option<Vec<Cow<'a, [Symbol]>>> {
        const MOST_KEPT: usize = 512;

        let source = self.sources[member as usize];
        let values = |all: &[Range<usize>]| slots.iter().map(|&slot| source.symbols(all[slot].clone())).collect();
        if let Some(known) = self.stretches.get(&member) {
            return Some(values(known));
        }
        let stretches = self.reader.stretches(source, self.original)?;
        let found = values(&stretches);
        if self.stretches.len() < MOST_KEPT {
            self.stretches.insert(member, stretches);
        }
        Some(found)
    }

    /// At most this much of each value has become a word in front of its slot.
    fn taken(&self, group: &Group, slot: usize) -> usize {
        let gap = |outline: &Outline| place(outline, slot) - slot.checked_sub(1).map_or(0, |last| place(outline, last));
        gap(&group.outline) - gap(self.original)
    }

    /// Whether a slot's values are structure, if there are `count` of them.
    fn is_structure(&self, group: &Group, slot: usize, count: usize) -> bool {
        let Slot { kind, longest, .. } = group.outline.slots[slot];
        // Long numbers are times and ids, and long tokens may be secrets.
        let is_short = kind == Kind::Int && longest <= 4 || matches!(kind, Kind::Hex | Kind::Token) && longest <= 20;
        let is_header = kind == Kind::Bytes && longest <= 20 && count == 1;
        let is_part_of_name = || {
            let at = place(&group.outline, slot);
            kind == Kind::Hex && longest <= 3
                || kind == Kind::Int && longest <= 3 && at > 0 && group.outline.symbols[at - 1].is_letter()
        };
        let is_part_of_number = || {
            let (before, after) = group.outline.symbols.split_at(place(&group.outline, slot));
            let (dot, number) = (Symbol::Byte(b'.'), Symbol::Slot(Kind::Int));
            kind == Kind::Int && (before.ends_with(&[number, dot]) || after[1..].starts_with(&[dot, number]))
        };
        if count > 1 && is_part_of_number() {
            return false;
        }
        let keys_each = if count == 1 || self.settings.is_provisional() { 8 } else { 24 };
        (is_short || is_header)
            && count <= FEW_VALUES
            && (group.keys >= keys_each * count as u64 || count == 1 && is_part_of_name())
    }

    /// One group for each value of the slots that have few.
    fn by_value(&mut self, group: Group) -> Vec<Group> {
        let mut slots: Vec<_> =
            (0..group.outline.slots.len()).filter(|&slot| self.is_structure(&group, slot, 1)).collect();
        // A value that has given a word would spell it twice.
        let may_give = |slot: usize| matches!(group.outline.slots[slot].kind, Kind::Hex | Kind::Token);
        slots.retain(|&slot| !may_give(slot) || self.taken(&group, slot) == 0);
        let mut seen = vec![Vec::new(); group.outline.slots.len()];
        for &member in &group.members {
            if slots.is_empty() {
                break;
            }
            let Some(values) = self.values(member, &slots) else { return vec![group] };
            let mut values = values.into_iter();
            slots.retain(|&slot| {
                let value = values.next().expect("each slot has a value");
                seen[slot].contains(&value) || {
                    let is_literal = value.iter().all(|symbol| !symbol.is_slot());
                    seen[slot].push(value);
                    is_literal && self.is_structure(&group, slot, seen[slot].len())
                }
            });
        }
        if slots.iter().map(|&slot| seen[slot].len()).fold(1, usize::saturating_mul) > 3 * FEW_VALUES {
            slots.retain(|&slot| seen[slot].len() == 1);
        }
        if slots.is_empty() {
            return vec![group];
        }
        let mut parts = BTreeMap::<_, Vec<u32>>::new();
        if slots.iter().all(|&slot| seen[slot].len() == 1) {
            parts.insert(slots.iter().map(|&slot| seen[slot][0].clone()).collect(), group.members);
        } else {
            for member in group.members {
                let values = self.values(member, &slots).expect("it was aligned above");
                parts.entry(values).or_default().push(member);
            }
        }
        let spell_out = |(values, members): (Vec<Cow<[Symbol]>>, _)| {
            let mut outline = group.outline.clone();
            for (&slot, value) in slots.iter().zip(values).rev() {
                let at = place(&outline, slot);
                with_literal(&mut outline, at..at + 1, &value);
            }
            self.group(outline, members)
        };
        parts.into_iter().map(spell_out).collect()
    }

    /// Gives a word back its last letters, which were taken for hexadecimal digits: `no<hex>` becomes `node<hex>`.
    fn finish_word(&mut self, group: &mut Group, slot: usize) {
        if group.outline.slots[slot].kind != Kind::Hex || group.members.len() < FEWEST_VALUES {
            return;
        }
        let at = place(&group.outline, slot);
        if at == 0 || !group.outline.symbols[at - 1].is_letter() {
            return;
        }
        let (mut shared, mut distinct) = (None::<Vec<Symbol>>, BTreeSet::new());
        for &member in &group.members {
            let Some(value) = self.values(member, &[slot]).and_then(|mut values| values.pop()) else { return };
            // Digits that all share are the top of a time or a counter, and will change.
            let is_no_digit = |symbol: &&Symbol| symbol.byte().is_some_and(|byte| byte.is_ascii_alphabetic());
            let letters = value[..value.len().saturating_sub(1)].iter().take_while(is_no_digit);
            let shared = shared.get_or_insert_with(|| letters.clone().copied().collect());
            shared.truncate(shared.iter().zip(letters).take_while(|(left, right)| left == right).count());
            if shared.is_empty() {
                return;
            }
            distinct.extend((distinct.len() < FEWEST_VALUES).then_some(value));
        }
        let Some(shared) = shared.filter(|_| distinct.len() == FEWEST_VALUES) else { return };
        let Slot { shortest, longest, .. } = &mut group.outline.slots[slot];
        [*shortest, *longest] = [*shortest, *longest].map(|length| length.saturating_sub(shared.len() as u16));
        with_literal(&mut group.outline, at..at, &shared);
    }

    /// One group for each word that is glued to one end of a slot.
    fn by_affix(&mut self, group: Group, slot: usize, end: End, unplaced: &mut Vec<u32>) -> Vec<Group> {
        const SHORTEST_AFFIX: usize = 3;
        const MOST_AFFIXES: usize = 24;

        let Slot { kind, shortest, longest, .. } = group.outline.slots[slot];
        let may_have_affix = kind == Kind::Word || end == End::Front && matches!(kind, Kind::Token | Kind::Email);
        if !may_have_affix || group.members.len() < FEWEST_VALUES {
            return vec![group];
        }
        let taken = self.taken(&group, slot);
        let mut clusters = BTreeMap::<Vec<Symbol>, Vec<(Vec<Symbol>, u32)>>::new();
        for &member in &group.members {
            let value = self.values(member, &[slot]).and_then(|mut values| values.pop());
            let is_hopeless = kind != Kind::Email && clusters.len() > MOST_AFFIXES;
            let Some(value) = value.filter(|_| !is_hopeless) else { return vec![group] };
            let value =
                if end == End::Back { value.iter().skip(taken).rev().copied().collect() } else { value.into_owned() };
            let first_mark = value.iter().position(|symbol| symbol.is_mark()).filter(|_| kind == Kind::Email);
            let head = value.iter().copied().take(first_mark.map_or(SHORTEST_AFFIX, |mark| mark + 1)).collect();
            clusters.entry(head).or_default().push((value, member));
        }

        let mut rare_heads = BTreeMap::<Symbol, usize>::new();
        for (head, cluster) in clusters.iter().filter(|(_, cluster)| cluster.len() < group.members.len() / 16) {
            if let Some(&mark) = head.last().filter(|symbol| symbol.is_mark()) {
                *rare_heads.entry(mark).or_default() += cluster.len();
            }
        }
        let (mut parts, mut marked, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for mut cluster in clusters.into_values() {
            cluster.sort_unstable();
            let members = cluster.iter().map(|(_, member)| *member);
            let values = cluster.chunk_by(|left, right| left.0 == right.0).count();
            let affix = affix(&cluster[0].0, &cluster[cluster.len() - 1].0, kind, end);
            // Where many names have a mark in them, what comes before it is a first name.
            let is_first_name =
                affix.last().and_then(|mark| rare_heads.get(mark)).is_some_and(|&names| names > 2 * values);
            if values < FEWEST_VALUES.max(group.members.len() / 64) || is_first_name || affix.len() < SHORTEST_AFFIX {
                others.extend(members);
                continue;
            }
            let mut outline = group.outline.clone();
            let lengths = cluster.iter().map(|(value, _)| u16::try_from(value.len() - affix.len()).unwrap_or(u16::MAX));
            outline.slots[slot].shortest = lengths.clone().min().unwrap_or(shortest);
            outline.slots[slot].longest = lengths.max().unwrap_or(longest);
            let at = place(&outline, slot) + usize::from(end == End::Back);
            with_literal(&mut outline, at..at, &affix);
            let is_glued = kind != Kind::Word || !affix.iter().any(|symbol| symbol.is_mark());
            if is_glued { &mut parts } else { &mut marked }.push(self.group(outline, members.collect()));
        }
        // Without a mark to end it, a common start is chance unless nearly every value has one.
        let other_keys = self.group(Outline::default(), others.clone()).keys;
        if parts.len() + marked.len() == 0 || kind != Kind::Email && other_keys > group.keys / 4 {
            return vec![group];
        }
        unplaced.extend(others);
        if parts.is_empty() {
            return marked;
        }
        // These were swept up by the glued words' slot, and may have more structure of their own.
        unplaced.extend(marked.into_iter().flat_map(|group| group.members));
        parts
    }
}

/// The word that the first and last of some sorted values start with, leaving something of each. Values for
/// [`End::Back`] come reversed, and the word is turned round again.
fn affix(first: &[Symbol], last: &[Symbol], kind: Kind, end: End) -> Vec<Symbol> {
    let shared =
        first.iter().zip(last).take_while(|(left, right)| left == right).count().min(first.len().saturating_sub(1));
    let in_word = |byte: &u8| !byte.is_ascii_digit() && *byte != b'@';
    let mut text: Vec<u8> = first[..shared].iter().map_while(|symbol| symbol.byte().filter(in_word)).collect();
    match text.iter().rposition(u8::is_ascii_punctuation) {
        Some(mark) => text.truncate(mark + 1),
        None if kind == Kind::Email => text.clear(),
        None => {}
    }
    if end == End::Back {
        text.reverse();
    }
    // Only whole characters, and only those that touch the end of the value.
    let mut chunks = text.utf8_chunks();
    let chunk = if end == End::Front { chunks.next() } else { chunks.last().filter(|last| last.invalid().is_empty()) };
    chunk.map_or("", |chunk| chunk.valid()).bytes().map(Symbol::Byte).collect()
}

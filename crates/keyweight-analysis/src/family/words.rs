//! Finding identifiers that have no shape: positions where keys that are otherwise alike have very many words.

use std::{cmp::Reverse, hash::BuildHasher, ops::Range};

use foldhash::{HashMap, HashMapExt, HashSet, quality::FixedState};

use super::{
    alphabet::{Alphabet, is_mark},
    infer::{Group, Settings, Stage, regroup},
    outline::{Kind, Symbol, View},
};

/// Where outlines are cut into fields. Fine cuts find `lock_<word>`; coarse ones pool words with differing marks.
#[derive(Clone, Copy)]
pub(super) enum Cut {
    Marks,
    Separators,
    Colons,
}

impl Cut {
    fn is_at(self, symbol: Symbol, alphabet: &Alphabet) -> bool {
        symbol.byte().is_some_and(|byte| match self {
            Self::Marks => is_mark(byte),
            Self::Separators => alphabet.separates(byte),
            Self::Colons => byte == b':',
        })
    }
}

/// No rule below accepts fewer values as very many.
const FEWEST_VALUES: usize = 3;

/// A field that may be a word.
#[derive(Clone, Copy)]
struct Field {
    start: u16,
    end: u16,
    /// A hash of its text and position.
    value: u64,
    /// It has a changing identifier of its own, as `order<int>` has.
    is_family: bool,
}

impl Field {
    fn range(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

/// One group, cut into fields.
struct Row {
    /// A hash of everything but the words.
    frame: u64,
    fields: Vec<Field>,
}

impl Row {
    fn new(mut rest: View, cut: Cut, alphabet: &Alphabet) -> Self {
        let hasher = FixedState::default();
        let mut row = Self { frame: 0, fields: Vec::new() };
        let mut start = 0;
        loop {
            let text;
            (text, rest) =
                rest.split_at(rest.symbols.iter().take_while(|&&symbol| !cut.is_at(symbol, alphabet)).count());
            let end = start + text.symbols.len() as u16;
            let value = hasher.hash_one((row.fields.len(), text.symbols));
            let has_letters = text.letters() > 0;
            let is_word = (has_letters || text.has(Kind::Word)) && !text.has(Kind::Anything);
            if is_word {
                row.fields.push(Field { start, end, value, is_family: has_letters && text.varies() });
            }
            let cut_at = rest.symbols.first().and_then(|symbol| symbol.byte()).map_or(u64::MAX, u64::from);
            row.frame = hasher.hash_one((row.frame ^ cut_at, if is_word { 0 } else { value }));
            if rest.symbols.is_empty() {
                return row;
            }
            (rest.symbols, start) = (&rest.symbols[1..], end + 1);
        }
    }
}

/// Blanks the positions with very many words, and says whether there were any.
pub(super) fn find(groups: &mut Vec<Group>, cut: Cut, settings: &Settings) -> bool {
    const MOST_PASSES: usize = 8;

    let mut found = false;
    for _ in 0..MOST_PASSES {
        let rows: Vec<_> = groups.iter().map(|group| Row::new(group.outline.view(), cut, settings.alphabet)).collect();
        let word_prefixes = word_prefixes(groups);
        let mut search = Search {
            groups,
            cut,
            word_prefixes,
            rows: &rows,
            settings,
            blanks: Vec::new(),
            taken: vec![false; rows.len()],
        };
        // With more keys to come, a coarse cut could pool small families that a fine one will yet tell apart.
        if matches!(cut, Cut::Marks) || settings.stage != Stage::Early {
            search.single_positions();
        }
        search.several_positions();
        let blanks = search.blanks;
        if blanks.is_empty() {
            break;
        }
        // Each row's are together, and from left to right.
        for own in blanks.chunk_by(|left, right| left.0 == right.0) {
            let ranges = own.iter().map(|(_, range)| range.clone());
            groups[own[0].0].outline.blank_each(ranges, Kind::Word, settings.alphabet);
        }
        drop(rows);
        regroup(groups);
        found = true;
    }
    found
}

/// What stands before each word slot, if that names something.
pub(super) fn word_prefixes(groups: &[Group]) -> HashSet<Vec<Symbol>> {
    let mut prefixes = HashSet::default();
    for symbols in groups.iter().map(|group| &group.outline.symbols) {
        let first_letter = symbols.iter().position(|symbol| symbol.is_letter()).unwrap_or(symbols.len());
        let slots = (first_letter..symbols.len()).filter(|&at| symbols[at] == Symbol::WORD);
        prefixes.extend(slots.map(|at| symbols[..at].to_vec()));
    }
    prefixes
}

struct Search<'a> {
    groups: &'a [Group],
    cut: Cut,
    word_prefixes: HashSet<Vec<Symbol>>,
    rows: &'a [Row],
    settings: &'a Settings<'a>,
    blanks: Vec<(usize, Range<usize>)>,
    taken: Vec<bool>,
}

impl Search<'_> {
    fn blank(&mut self, row: usize, field: usize) {
        self.taken[row] = true;
        self.blanks.push((row, self.rows[row].fields[field].range()));
    }

    /// Whether most of these rows are single keys, whose names say little about structure.
    fn are_lone(&self, rows: impl ExactSizeIterator<Item = usize>) -> bool {
        let count = rows.len();
        !self.settings.is_provisional() && 2 * rows.filter(|&row| self.groups[row].keys == 1).count() > count
    }

    /// Rows that differ in one field only. The largest sets choose first.
    fn single_positions(&mut self) {
        let mut contexts = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            let whole = row.fields.iter().fold(row.frame, |sum, field| sum.wrapping_add(field.value));
            let others =
                (0..).zip(&row.fields).map(|(place, field)| (whole.wrapping_sub(field.value), place, index as u32));
            contexts.extend(others);
        }
        // Most occur once, and counting them by hash is quicker than sorting them.
        let mut counts = vec![0u8; (2 * contexts.len()).next_power_of_two()];
        let cells = counts.len() - 1;
        let cell = |context: &(u64, u32, u32)| context.0 as usize & cells;
        contexts.iter().map(cell).for_each(|cell| counts[cell] = counts[cell].saturating_add(1));
        contexts.retain(|context| usize::from(counts[cell(context)]) >= FEWEST_VALUES);
        contexts.sort_unstable();
        let same_context = |left: &(u64, u32, u32), right: &(u64, u32, u32)| (left.0, left.1) == (right.0, right.1);
        let mut sets: Vec<_> = contexts.chunk_by(same_context).filter(|set| set.len() >= FEWEST_VALUES).collect();
        sets.sort_by_key(|set| (Reverse(set.len()), set[0].2, set[0].1));
        for set in sets {
            let (field, example) = (set[0].1 as usize, set[0].2 as usize);
            let mut rows: Vec<_> = set.iter().map(|entry| entry.2 as usize).filter(|&row| !self.taken[row]).collect();
            let needed = self.very_many(example, field, self.are_lone(rows.iter().copied()));
            let is_plain = |row: &usize| !self.rows[*row].fields[field].is_family;
            // `order<int>` is a family of its own, but `john<int>` among very many like it is not.
            let families = rows.iter().filter(|row| !is_plain(row)).count();
            if !matches!(self.cut, Cut::Marks) || families < needed || rows.len() < 2 * needed {
                rows.retain(is_plain);
            }
            if rows.len() >= needed {
                rows.into_iter().for_each(|row| self.blank(row, field));
            }
        }
    }

    /// How many values make a field an identifier. Applications have dozens of entity and attribute names, which stand
    /// first or last among a key's words, and far fewer names for what stands between two words.
    fn very_many(&self, row: usize, field: usize, lone: bool) -> usize {
        let outline = self.groups[row].outline.view();
        let range = self.rows[row].fields[field].range();
        let (before, after) = (outline.split_at(range.start).0, outline.split_at(range.end).1);
        let is_known_position = self.word_prefixes.contains(before.symbols);
        let is_between_words = before.letters() > 0 && after.letters() > 0;
        // One user with twenty attributes gives twenty single keys too.
        let lone = lone && (is_between_words || outline.slots.is_empty());
        match (before.letters() > 0, after.letters() > 0) {
            _ if is_known_position && lone => FEWEST_VALUES,
            _ if is_known_position && !self.settings.is_provisional() => 8,
            (true, true) if lone && !outline.slots.is_empty() => 5,
            (_, true) if lone => 10,
            (true, _) | (_, true) if lone || self.settings.redact => 16,
            (true, true) => 24,
            (false, true) => 32,
            (true, false) => 64,
            (false, false) if lone || self.settings.redact => 48,
            (false, false) => 100,
        }
    }

    /// Rows that differ in several fields at once, such as `follows:<word>:<word>`.
    fn several_positions(&mut self) {
        let mut rows: Vec<_> = (0..self.rows.len()).filter(|&row| !self.taken[row]).collect();
        rows.retain(|&row| self.rows[row].fields.len() > 1);
        let frame = |row: &usize| (self.rows[*row].frame, self.rows[*row].fields.len());
        rows.sort_by_key(frame);
        let mut tables: Vec<_> = rows.chunk_by(|left, right| frame(left) == frame(right)).map(<[_]>::to_vec).collect();
        while let Some(table) = tables.pop() {
            tables.extend(self.divide(table));
        }
    }

    /// Divides a table by a field that has structure. If none has, all that vary are identifiers.
    fn divide(&mut self, mut table: Vec<usize>) -> Vec<Vec<usize>> {
        /// A value in one of this many rows is taken for structure at first.
        const COMMON: usize = 16;

        let fewest_rows = if self.are_lone(table.iter().copied()) { 24 } else { 64 };
        if table.len() < fewest_rows {
            return Vec::new();
        }
        let rows = self.rows;
        let mut varying = Vec::new();
        for field in 0..rows[table[0]].fields.len() {
            let value = |row: &usize| rows[*row].fields[field].value;
            if table.iter().all(|row| value(row) == value(&table[0])) {
                continue;
            }
            let mut counts = HashMap::<u64, usize>::with_capacity(table.len());
            table.iter().for_each(|row| *counts.entry(value(row)).or_default() += 1);
            let is_narrow = counts.len() < fewest_rows;
            let common = (table.len() / COMMON).max(4);
            if is_narrow || counts.values().any(|&count| count >= common) {
                let part = |row: &usize| Some(value(row)).filter(|value| is_narrow || counts[value] >= common);
                table.sort_by_cached_key(part);
                return table.chunk_by(|left, right| part(left) == part(right)).map(<[_]>::to_vec).collect();
            }
            varying.push(field);
        }
        let is_anchored = varying.len() < rows[table[0]].fields.len();
        // A large application has hundreds of families that share no word, but each of those has many keys.
        let are_sparse =
            table.len() >= 2000 || 2 * table.iter().filter(|&&row| self.groups[row].keys <= 2).count() > table.len();
        if varying.len() > 1 && are_sparse && (is_anchored || table.len() >= 4 * fewest_rows) {
            table.iter().for_each(|&row| varying.iter().for_each(|&field| self.blank(row, field)));
        }
        Vec::new()
    }
}

/// Joins words that only marks within names keep apart, as in a slug, and says whether there were any.
pub(super) fn join(groups: &mut Vec<Group>, alphabet: &Alphabet) -> bool {
    let is_joint = |symbol: &&Symbol| symbol.byte().is_some_and(|byte| is_mark(byte) && !alphabet.separates(byte));
    let mut found = false;
    for outline in groups.iter_mut().map(|group| &mut group.outline) {
        for start in (0..outline.symbols.len()).rev() {
            if outline.symbols[start] == Symbol::WORD {
                let next = start + 1 + outline.symbols[start + 1..].iter().take_while(is_joint).count();
                if outline.symbols.get(next) == Some(&Symbol::WORD) {
                    outline.blank(start..next + 1, Kind::Word, alphabet);
                    found = true;
                }
            }
        }
    }
    if found {
        regroup(groups);
    }
    found
}

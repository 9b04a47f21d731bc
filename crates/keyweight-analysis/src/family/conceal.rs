//! Taking out of patterns the literal text that could identify someone.

use std::ops::Range;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{
    absorb,
    alphabet::Alphabet,
    infer::{Group, Settings, regroup},
    outline::{Kind, Outline, Symbol},
    shapes::{is_base64_mark, is_plain_word, might_be_random},
    source::{Reader, Source},
    words,
};

/// Under redaction, literal text needs this many keys.
const FEWEST_SHARING: u64 = 20;

/// Extends tokens over the scraps of base64 beside them, where there are too few keys to show that those are chance.
pub(super) fn token_edges(groups: &mut Vec<Group>, settings: &Settings) {
    let mut changed = false;
    for Group { outline, keys, .. } in groups.iter_mut() {
        changed |= settings.redact && possible_tokens(outline, settings.alphabet);
        let mut at = 0;
        while at < outline.symbols.len() {
            if outline.symbols[at] == Symbol::Slot(Kind::Token) && (*keys == 1 || settings.redact) {
                let start = at - scraps(outline.symbols[..at].iter().rev(), true);
                let end = at + 1 + scraps(outline.symbols[at + 1..].iter(), false);
                changed |= end - start > 1;
                outline.blank(start..end, Kind::Token, settings.alphabet);
                at = start;
            }
            at += 1;
        }
    }
    if changed {
        regroup(groups);
    }
}

/// A byte that stands for the symbol, if that may be part of a token.
fn as_base64(symbol: &Symbol) -> Option<u8> {
    match *symbol {
        Symbol::Byte(byte) => Some(byte).filter(|byte| byte.is_ascii_alphanumeric() || is_base64_mark(byte)),
        Symbol::Slot(kind) => [Kind::Int, Kind::Hex, Kind::Token].contains(&kind).then_some(b'0'),
    }
}

/// Blanks the runs of letters and digits that might be tokens, and says whether there were any.
fn possible_tokens(outline: &mut Outline, alphabet: &Alphabet) -> bool {
    let text: Vec<_> = outline.symbols.iter().map(|symbol| as_base64(symbol).unwrap_or(b' ')).collect();
    let (mut end, mut changed) = (text.len(), false);
    for run in text.rsplit(|byte| !byte.is_ascii_alphanumeric()) {
        if might_be_random(run) {
            outline.blank(end - run.len()..end, Kind::Token, alphabet);
            changed = true;
        }
        end = end.saturating_sub(run.len() + 1);
    }
    changed
}

/// How many of the symbols that lead away from a token are base64, up to a plain word and its mark.
fn scraps<'a>(symbols: impl Iterator<Item = &'a Symbol>, backwards: bool) -> usize {
    let text: Vec<u8> = symbols.map_while(as_base64).collect();
    let mut length: usize = 0;
    for piece in text.split(is_base64_mark) {
        let mut piece = piece.to_vec();
        if backwards {
            piece.reverse();
        }
        if is_plain_word(&piece) {
            return length.saturating_sub(1);
        }
        length += piece.len() + 1;
    }
    text.len()
}

/// The stretches between separators.
fn fields(outline: &Outline, alphabet: &Alphabet) -> Vec<Range<usize>> {
    let mut next = 0;
    let range = |field: &[Symbol]| {
        let start = next;
        next += field.len() + 1;
        start..start + field.len()
    };
    outline.symbols.split(|symbol| symbol.byte().is_some_and(|byte| alphabet.separates(byte))).map(range).collect()
}

/// Blanks the literal text in a range, keeping a final `*`.
fn hide(outline: &mut Outline, range: Range<usize>, alphabet: &Alphabet) -> bool {
    let text = outline.view().slice(range.clone());
    if text.letters() == 0 {
        return false;
    }
    if text.has(Kind::Anything) {
        outline.cut(range.start);
    } else {
        outline.blank(range, Kind::Word, alphabet);
    }
    true
}

/// Blanks the literal text that is not structure shared by many keys.
pub(super) fn private_text(groups: &mut Vec<Group>, first_words: &FirstWords, settings: &Settings) {
    first_words.hide(groups, settings.alphabet);
    while identifier_positions(groups, settings.alphabet) {
        regroup(groups);
    }
    absorb::strays(groups, settings);
    rare_text(groups, settings.alphabet);
}

/// Words that were seen in a slot at the start of a key. Every key has some first word, so there the position alone
/// does not make an identifier.
#[derive(Default)]
pub(super) struct FirstWords(HashSet<Vec<Symbol>>);

impl FirstWords {
    pub fn note<'s>(&mut self, groups: &[Group], sources: &[Source<'s>], alphabet: &Alphabet) {
        const MOST_WORDS: usize = 20_000;
        const LONGEST_WORD: usize = 64;

        let mut reader = Reader::new(alphabet);
        let leads_with_word =
            |group: &&Group| group.outline.symbols.iter().find(|symbol| !symbol.is_mark()) == Some(&Symbol::WORD);
        for Group { outline, members, .. } in groups.iter().filter(leads_with_word) {
            let first = |source: Source<'s>| Some(source.symbols(reader.stretches(source, outline)?.swap_remove(0)));
            let words = members.iter().map(|&member| sources[member as usize]).filter_map(first);
            for word in words.filter(|word| word.len() <= LONGEST_WORD) {
                if self.0.len() < MOST_WORDS {
                    self.0.insert(word.into_owned());
                }
            }
        }
    }

    fn hide(&self, groups: &mut Vec<Group>, alphabet: &Alphabet) {
        for Group { outline, .. } in groups.iter_mut() {
            let symbols = &outline.symbols;
            let start = symbols.iter().take_while(|symbol| symbol.is_mark()).count();
            let ends_word = |end: &usize| symbols.get(*end).is_none_or(|next| !next.is_letter());
            let mut ends = (start + 1..=symbols.len()).filter(ends_word);
            if let Some(end) = ends.rfind(|&end| self.0.contains(&symbols[start..end])) {
                hide(outline, start..end, alphabet);
            }
        }
        regroup(groups);
    }
}

/// Where one family has a word slot, blanks what others have after the same prefix. Says whether there was any.
fn identifier_positions(groups: &mut [Group], alphabet: &Alphabet) -> bool {
    let prefixes = words::word_prefixes(groups);
    let mut changed = false;
    for Group { outline, .. } in groups {
        for field in fields(outline, alphabet).into_iter().rev() {
            if let Some(start) = field.clone().find(|&start| prefixes.contains(&outline.symbols[..start])) {
                let is_known = outline.symbols[start] == Symbol::WORD;
                changed |= !is_known && hide(outline, start..field.end, alphabet);
            }
        }
    }
    changed
}

/// Blanks each field that too few keys share after the same earlier fields, from left to right.
fn rare_text(groups: &mut Vec<Group>, alphabet: &Alphabet) {
    for depth in 0.. {
        let field_of = |group: &Group| fields(&group.outline, alphabet).into_iter().nth(depth);
        let ranges: Vec<_> = groups.iter().map(field_of).collect();
        let mut sharing = HashMap::<Vec<Symbol>, u64>::new();
        for (group, range) in groups.iter().zip(&ranges) {
            if let Some(range) = range {
                let keys = sharing.entry(group.outline.symbols[..range.end].to_vec()).or_default();
                *keys = keys.saturating_add(group.keys);
            }
        }
        if sharing.is_empty() {
            break;
        }
        for (Group { outline, .. }, range) in groups.iter_mut().zip(ranges) {
            if let Some(range) = range.filter(|range| sharing[&outline.symbols[..range.end]] < FEWEST_SHARING) {
                hide(outline, range, alphabet);
            }
        }
    }
    regroup(groups);
}

//! What inference starts from, and how that becomes an outline.

use std::{borrow::Cow, ops::Range};

use super::{
    alphabet::Alphabet,
    outline::{Outline, Slot, Symbol},
    shapes::{self, Shape},
};

/// These bound memory and the length of printed patterns. A longer outline ends in `*`.
const MOST_SYMBOLS: usize = 400;
/// Of marks, and of slots.
const MOST_FIELDS: usize = 100;

/// One key, or many that an earlier inference has already put together.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Key(&'a [u8]),
    Family { outline: &'a Outline, keys: u64 },
}

impl<'a> Source<'a> {
    pub fn keys(self) -> u64 {
        if let Self::Family { keys, .. } = self { keys } else { 1 }
    }

    pub fn symbols(self, range: Range<usize>) -> Cow<'a, [Symbol]> {
        match self {
            Self::Key(key) => key[range].iter().copied().map(Symbol::Byte).collect(),
            Self::Family { outline, .. } => outline.symbols[range].into(),
        }
    }
}

/// Turns sources into outlines, one at a time, in buffers that it reuses.
pub(super) struct Reader<'a> {
    alphabet: &'a Alphabet,
    outline: Outline,
    /// Where in the source each symbol of the outline starts, and where the last one ends.
    origins: Vec<usize>,
    shapes: Vec<Shape>,
    spans: Vec<Range<usize>>,
}

impl<'a> Reader<'a> {
    pub fn new(alphabet: &'a Alphabet) -> Self {
        Self { alphabet, outline: Outline::default(), origins: Vec::new(), shapes: Vec::new(), spans: Vec::new() }
    }

    /// The source with each shape in its literal text replaced by a slot.
    pub fn read(&mut self, source: Source) -> &Outline {
        self.outline.symbols.clear();
        self.outline.slots.clear();
        self.origins.clear();
        self.origins.push(0);
        match source {
            Source::Key(key) => self.push_text(key),
            Source::Family { outline, .. } => {
                for part in outline.view().parts() {
                    match part.slots {
                        [slot] => self.push_slot(*slot, 1),
                        _ => self.push_text(&part.literal().collect::<Vec<_>>()),
                    }
                }
            }
        }
        if let Some(length) = cut_of(&self.outline.symbols) {
            self.outline.cut(length);
        }
        &self.outline
    }

    /// Which part of the source lies under each slot of an outline that covers it.
    pub fn stretches(&mut self, source: Source, outer: &Outline) -> Option<Vec<Range<usize>>> {
        self.read(source);
        outer.view().align(self.outline.view(), self.alphabet, &mut self.spans).then_some(())?;
        Some(self.spans.iter().map(|span| self.origins[span.start]..self.origins[span.end]).collect())
    }

    fn push_text(&mut self, text: &[u8]) {
        let mut shapes = std::mem::take(&mut self.shapes);
        shapes::find(text, &mut shapes);
        let mut at = 0;
        for (range, kind) in shapes.drain(..).take(MOST_SYMBOLS + 1) {
            self.push_literal(&text[at..range.start]);
            at = range.end;
            let value = &text[range];
            let length = u16::try_from(value.len()).unwrap_or(u16::MAX);
            let fingerprint = value.iter().fold(0u16, |sum, &byte| sum.wrapping_mul(251).wrapping_add(byte.into()));
            let classes = self.alphabet.of_all(value.iter().copied());
            let slot = Slot { kind, classes, shortest: length, longest: length, only_value: Some(fingerprint) };
            self.push_slot(slot, value.len());
        }
        self.push_literal(&text[at..]);
        self.shapes = shapes;
    }

    fn push_literal(&mut self, text: &[u8]) {
        let text = &text[..text.len().min(MOST_SYMBOLS + 1)];
        let start = self.origins[self.origins.len() - 1];
        self.outline.push_literal(text);
        self.origins.extend(start + 1..=start + text.len());
    }

    fn push_slot(&mut self, slot: Slot, width: usize) {
        self.outline.push_slot(slot);
        self.origins.push(self.origins[self.origins.len() - 1] + width);
    }
}

/// How much to keep of an outline that is too long. It ends at a round number of marks, or else the keys of one family
/// would be cut in as many places as their words have lengths.
fn cut_of(symbols: &[Symbol]) -> Option<usize> {
    const ROUND: usize = 16;

    if symbols.len() <= MOST_FIELDS {
        return None;
    }
    let places = |is_counted: fn(Symbol) -> bool| (0..symbols.len()).filter(move |&at| is_counted(symbols[at]));
    let limits = [Symbol::is_mark, Symbol::is_slot].map(|is_counted| places(is_counted).nth(MOST_FIELDS));
    let limit = limits.into_iter().flatten().chain((symbols.len() > MOST_SYMBOLS).then_some(MOST_SYMBOLS)).min()?;
    let marks = Vec::from_iter(places(Symbol::is_mark).take_while(|&at| at < limit));
    let kept = if marks.len() < ROUND { marks.len() } else { marks.len() / ROUND * ROUND };
    Some(marks[..kept].last().map_or(MOST_FIELDS / 2, |mark| mark + 1))
}

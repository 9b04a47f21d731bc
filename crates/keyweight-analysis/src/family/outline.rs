//! Inference's working form of a pattern: literal bytes, and slots that remember what has filled them.

use std::{
    hash::{Hash, Hasher},
    ops::Range,
};

use super::alphabet::{Alphabet, Classes, is_mark};
use crate::pattern::{Pattern, Piece, Placeholder};

/// What a slot holds, the narrow kinds first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Uuid,
    Ulid,
    Date,
    Ipv4,
    Ipv6,
    Email,
    Jwt,
    Int,
    Hex,
    Token,
    /// An identifier that only the data revealed.
    Word,
    Bytes,
    /// The rest of a key, which may be empty.
    Anything,
}

impl Kind {
    /// The placeholder of a kind that has an inner structure, and so is more than a run of bytes.
    pub fn structured(self) -> Option<Placeholder> {
        match self {
            Self::Uuid => Some(Placeholder::Uuid),
            Self::Ulid => Some(Placeholder::Ulid),
            Self::Date => Some(Placeholder::Date),
            Self::Ipv4 => Some(Placeholder::Ipv4),
            Self::Ipv6 => Some(Placeholder::Ipv6),
            Self::Email => Some(Placeholder::Email),
            Self::Jwt => Some(Placeholder::Jwt),
            _ => None,
        }
    }

    fn of(placeholder: Placeholder) -> Self {
        match placeholder {
            Placeholder::Uuid => Self::Uuid,
            Placeholder::Ulid => Self::Ulid,
            Placeholder::Date => Self::Date,
            Placeholder::Ipv4 => Self::Ipv4,
            Placeholder::Ipv6 => Self::Ipv6,
            Placeholder::Email => Self::Email,
            Placeholder::Jwt => Self::Jwt,
            Placeholder::Int => Self::Int,
            Placeholder::Hex => Self::Hex,
            Placeholder::Token => Self::Token,
            Placeholder::Word | Placeholder::Text => Self::Word,
            Placeholder::Bytes => Self::Bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Symbol {
    Byte(u8),
    Slot(Kind),
}

impl Symbol {
    pub const WORD: Self = Self::Slot(Kind::Word);

    pub fn byte(self) -> Option<u8> {
        if let Self::Byte(byte) = self { Some(byte) } else { None }
    }

    pub fn is_slot(self) -> bool {
        matches!(self, Self::Slot(_))
    }

    pub fn is_mark(self) -> bool {
        self.byte().is_some_and(is_mark)
    }

    /// A literal letter or digit, in any script.
    pub fn is_letter(self) -> bool {
        self.byte().is_some_and(|byte| !is_mark(byte))
    }
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Self::hash_slice(&[*self], state);
    }

    fn hash_slice<H: Hasher>(symbols: &[Self], state: &mut H) {
        let code = |symbol: &Self| match *symbol {
            Self::Byte(byte) => u64::from(byte),
            Self::Slot(kind) => 256 + kind as u64,
        };
        for few in symbols.chunks(4) {
            state.write_u64(few.iter().fold(0, |word, symbol| word << 16 | code(symbol)));
        }
    }
}

/// What is known of the values in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slot {
    pub kind: Kind,
    /// Every value is made of these.
    pub classes: Classes,
    /// The usual lengths: evidence, not a guarantee.
    pub shortest: u16,
    pub longest: u16,
    /// A fingerprint of the value, while there has been only one.
    pub only_value: Option<u16>,
}

impl Slot {
    pub const ANYTHING: Self = Self::unmeasured(Kind::Anything, Classes::ALL);

    const fn unmeasured(kind: Kind, classes: Classes) -> Self {
        Self { kind, classes, shortest: 1, longest: u16::MAX, only_value: None }
    }

    /// A slot that may hold anything that the placeholder matches.
    pub fn of(placeholder: Placeholder, alphabet: &Alphabet) -> Self {
        let classes = alphabet.of_all(placeholder.steps().iter().flat_map(|step| step.bytes().bytes()));
        Self::unmeasured(Kind::of(placeholder), classes)
    }

    pub fn fixed_length(&self) -> Option<u16> {
        (self.shortest == self.longest && self.longest < u16::MAX).then_some(self.longest)
    }

    pub fn include(&mut self, other: &Self) {
        self.classes = self.classes | other.classes;
        self.shortest = self.shortest.min(other.shortest);
        self.longest = self.longest.max(other.longest);
        self.only_value = self.only_value.filter(|_| self.only_value == other.only_value);
    }

    fn piece(&self) -> Piece {
        Piece::Placeholder(match self.kind {
            Kind::Anything => return Piece::Anything,
            Kind::Int => Placeholder::Int,
            Kind::Token if self.classes.within(Classes::TOKEN) => Placeholder::Token,
            Kind::Bytes => Placeholder::Bytes,
            kind => kind.structured().unwrap_or(self.classes.placeholder()),
        })
    }

    /// Whether a run in this slot may go on over something made of `classes`.
    fn admits(&self, classes: Classes) -> bool {
        match self.kind {
            Kind::Int => classes.within(Classes::DIGIT),
            Kind::Hex => classes.within(Classes::HEX),
            Kind::Token => classes.within(Classes::TOKEN),
            Kind::Word => [Classes::SEPARATOR, Classes::COLON].iter().all(|&c| self.classes.has(c) || !classes.has(c)),
            _ => true,
        }
    }
}

/// Symbols, and one [`Slot`] for each [`Symbol::Slot`] among them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Outline {
    pub symbols: Vec<Symbol>,
    pub slots: Vec<Slot>,
}

impl Outline {
    /// `None` for a pattern with `?` or a class, which only a user writes.
    pub fn of_pattern(pattern: &Pattern, alphabet: &Alphabet) -> Option<Self> {
        let mut outline = Self::default();
        for piece in pattern.pieces() {
            match piece {
                Piece::Literal(text) => outline.push_literal(text),
                Piece::Placeholder(placeholder) => outline.push_slot(Slot::of(*placeholder, alphabet)),
                Piece::Anything => outline.push_slot(Slot::ANYTHING),
                Piece::OneOf(_) => return None,
            }
        }
        Some(outline)
    }

    pub fn to_pattern(&self) -> Pattern {
        Pattern::from_pieces(self.view().parts().map(|part| match part.slots {
            [slot] => slot.piece(),
            _ => Piece::Literal(part.literal().collect()),
        }))
    }

    pub fn view(&self) -> View<'_> {
        View { symbols: &self.symbols, slots: &self.slots }
    }

    pub fn push_literal(&mut self, text: &[u8]) {
        self.symbols.extend(text.iter().copied().map(Symbol::Byte));
    }

    pub fn push_slot(&mut self, slot: Slot) {
        self.symbols.push(Symbol::Slot(slot.kind));
        self.slots.push(slot);
    }

    /// Replaces the symbols in `range`.
    pub fn splice(&mut self, range: Range<usize>, with: View) {
        let (before, rest) = self.view().split_at(range.start);
        let first_slot = before.slots.len();
        let slots = first_slot..first_slot + rest.split_at(range.len()).0.slots.len();
        self.slots.splice(slots, with.slots.iter().copied());
        self.symbols.splice(range, with.symbols.iter().copied());
    }

    /// Turns the symbols in `range` into one slot.
    pub fn blank(&mut self, range: Range<usize>, kind: Kind, alphabet: &Alphabet) {
        self.blank_each([range], kind, alphabet);
    }

    /// The same for several ranges, from left to right.
    pub fn blank_each(&mut self, ranges: impl IntoIterator<Item = Range<usize>>, kind: Kind, alphabet: &Alphabet) {
        let mut blanked = Self { symbols: Vec::with_capacity(self.symbols.len()), slots: Vec::new() };
        let (mut rest, mut at) = (self.view(), 0);
        for range in ranges {
            let (kept, after) = rest.split_at(range.start - at);
            let (stretch, after) = after.split_at(range.len());
            blanked.push_view(kept);
            blanked.push_slot(stretch.summary(kind, alphabet));
            (rest, at) = (after, range.end);
        }
        blanked.push_view(rest);
        *self = blanked;
    }

    fn push_view(&mut self, view: View) {
        self.symbols.extend_from_slice(view.symbols);
        self.slots.extend_from_slice(view.slots);
    }

    /// Keeps `length` symbols, and lets anything follow.
    pub fn cut(&mut self, length: usize) {
        let rest = View { symbols: &[Symbol::Slot(Kind::Anything)], slots: &[Slot::ANYTHING] };
        self.splice(length..self.symbols.len(), rest);
    }

    /// Sorts an outline before those that cover it.
    pub fn generality(&self) -> impl Ord + use<> {
        let widest = self.slots.iter().map(|slot| slot.kind).max();
        let breadth: usize = self.slots.iter().map(|slot| slot.kind as usize).sum();
        (std::cmp::Reverse(self.symbols.len() - self.slots.len()), widest, std::cmp::Reverse(self.slots.len()), breadth)
    }
}

/// A stretch of an outline.
#[derive(Clone, Copy, Debug)]
pub(super) struct View<'a> {
    pub symbols: &'a [Symbol],
    pub slots: &'a [Slot],
}

impl<'a> View<'a> {
    pub fn split_at(self, index: usize) -> (Self, Self) {
        let (head, tail) = self.symbols.split_at(index);
        let (head_slots, tail_slots) = self.slots.split_at(head.iter().filter(|symbol| symbol.is_slot()).count());
        (Self { symbols: head, slots: head_slots }, Self { symbols: tail, slots: tail_slots })
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        self.split_at(range.start).1.split_at(range.len()).0
    }

    /// Each slot alone, and each stretch of literal text.
    pub fn parts(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            self.symbols.first()?;
            let part;
            (part, self) = self.split_at(self.literal_prefix().len().max(1));
            Some(part)
        })
    }

    pub fn literal(self) -> impl Iterator<Item = u8> {
        self.symbols.iter().filter_map(|symbol| symbol.byte())
    }

    pub fn literal_prefix(self) -> &'a [Symbol] {
        &self.symbols[..self.symbols.iter().take_while(|symbol| !symbol.is_slot()).count()]
    }

    pub fn letters(self) -> usize {
        self.symbols.iter().filter(|symbol| symbol.is_letter()).count()
    }

    pub fn has(self, kind: Kind) -> bool {
        self.slots.iter().any(|slot| slot.kind == kind)
    }

    /// Whether it has stood for more than one text.
    pub fn varies(self) -> bool {
        self.slots.iter().any(|slot| slot.only_value.is_none())
    }

    /// The slot that holds whatever this stretch holds.
    pub fn summary(self, kind: Kind, alphabet: &Alphabet) -> Slot {
        if let ([_], [slot]) = (self.symbols, self.slots)
            && slot.kind == kind
        {
            return *slot;
        }
        let literal = u16::try_from(self.symbols.len() - self.slots.len()).unwrap_or(u16::MAX);
        let length = |of: fn(&Slot) -> u16| self.slots.iter().map(of).fold(literal, u16::saturating_add);
        let classes = self.slots.iter().fold(alphabet.of_all(self.literal()), |classes, slot| classes | slot.classes);
        let (shortest, longest) = (length(|slot| slot.shortest), length(|slot| slot.longest));
        Slot { kind, classes, shortest, longest, only_value: None }
    }

    /// Lays this outline over `other`. If it covers it, `spans` holds the symbols of `other` under each slot.
    pub fn align(self, other: View, alphabet: &Alphabet, spans: &mut Vec<Range<usize>>) -> bool {
        /// Bounds the search. Giving up only leaves two outlines apart.
        const EFFORT: usize = 4096;

        spans.clear();
        Alignment { alphabet, spans, length: other.symbols.len(), effort: EFFORT }.fit(self, other)
    }
}

struct Alignment<'a> {
    alphabet: &'a Alphabet,
    spans: &'a mut Vec<Range<usize>>,
    length: usize,
    effort: usize,
}

impl Alignment<'_> {
    fn fit(&mut self, mut outer: View, mut inner: View) -> bool {
        while let [byte @ Symbol::Byte(_), rest @ ..] = outer.symbols {
            if inner.symbols.first() != Some(byte) {
                return false;
            }
            (outer.symbols, inner.symbols) = (rest, &inner.symbols[1..]);
        }
        let Some(slot) = outer.slots.first() else { return inner.symbols.is_empty() };
        let outer = outer.split_at(1).1;
        let start = self.length - inner.symbols.len();
        while let Some(&symbol) = inner.symbols.first()
            && self.effort > 0
        {
            self.effort -= 1;
            let is_structured = slot.kind.structured().is_some();
            let admitted = match symbol {
                Symbol::Slot(kind) if kind == slot.kind && kind != Kind::Word => true,
                _ if is_structured => false,
                // A slash within a token separates nothing.
                Symbol::Slot(Kind::Token) if slot.kind == Kind::Word => true,
                Symbol::Slot(kind) => kind != Kind::Anything && slot.admits(inner.slots[0].classes),
                Symbol::Byte(byte) => slot.admits(self.alphabet.of(byte)),
            };
            if !admitted {
                break;
            }
            (inner.symbols, inner.slots) = (&inner.symbols[1..], &inner.slots[usize::from(symbol.is_slot())..]);
            if outer.symbols.first().is_none_or(|next| next.is_slot() || inner.symbols.first() == Some(next)) {
                self.spans.push(start..self.length - inner.symbols.len());
                if self.fit(outer, inner) {
                    return true;
                }
                self.spans.pop();
            }
            if is_structured {
                break;
            }
        }
        false
    }
}

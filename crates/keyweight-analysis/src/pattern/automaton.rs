//! Matching without backtracking. A pattern is a row of steps, and one bit for each says whether the bytes read so far
//! can lead to it, so all ways of matching advance together.

use std::collections::HashSet;

use super::{ByteSet, Piece};

/// One class of bytes, and how often it may occur.
#[derive(Clone, Copy)]
pub(super) struct Step {
    bytes: ByteSet,
    optional: bool,
    repeats: bool,
}

impl Step {
    pub fn one(bytes: ByteSet) -> Self {
        Self { bytes, optional: false, repeats: false }
    }

    pub fn byte(byte: u8) -> Self {
        Self::one(ByteSet::of(&[byte]))
    }

    pub fn optional(bytes: ByteSet) -> Self {
        Self { bytes, optional: true, repeats: false }
    }

    pub fn some(bytes: ByteSet) -> Self {
        Self { bytes, optional: false, repeats: true }
    }

    pub fn any(bytes: ByteSet) -> Self {
        Self { bytes, optional: true, repeats: true }
    }
}

fn steps(pieces: &[Piece]) -> Vec<Step> {
    let of_piece = |piece: &Piece| match piece {
        Piece::Literal(text) => text.iter().copied().map(Step::byte).collect(),
        Piece::Placeholder(placeholder) => placeholder.steps(),
        Piece::OneOf(bytes) => vec![Step::one(**bytes)],
        Piece::Anything => vec![Step::any(ByteSet::ALL)],
    };
    pieces.iter().flat_map(of_piece).collect()
}

/// The masks of 64 steps.
#[derive(Clone)]
struct Block {
    accepts: [u64; 256],
    optional: u64,
    repeats: u64,
}

#[derive(Clone)]
struct Automaton {
    blocks: Vec<Block>,
    /// The bit after the last step.
    end: usize,
}

impl Automaton {
    fn new(steps: &[Step]) -> Self {
        let mut blocks = vec![Block { accepts: [0; 256], optional: 0, repeats: 0 }; steps.len() / 64 + 1];
        for (index, step) in steps.iter().enumerate() {
            let (block, bit) = (&mut blocks[index / 64], index % 64);
            step.bytes.bytes().for_each(|byte| block.accepts[usize::from(byte)] |= 1 << bit);
            block.optional |= u64::from(step.optional) << bit;
            block.repeats |= u64::from(step.repeats) << bit;
        }
        Self { blocks, end: steps.len() }
    }

    /// Adds the steps that are reached by skipping optional ones: a carry runs through each row of them.
    #[inline(always)]
    fn skip(&self, state: &mut [u64]) {
        let mut carry = false;
        for (bits, block) in state.iter_mut().zip(&self.blocks) {
            let sum;
            (sum, carry) = (*bits & block.optional).carrying_add(block.optional, carry);
            *bits |= sum ^ block.optional;
        }
    }

    #[inline(always)]
    fn start(&self, state: &mut [u64]) {
        state[0] = 1;
        self.skip(state);
    }

    #[inline(always)]
    fn read(&self, state: &mut [u64], byte: u8) {
        let mut carry = 0;
        for (bits, block) in state.iter_mut().zip(&self.blocks) {
            let taken = *bits & block.accepts[usize::from(byte)];
            *bits = taken << 1 | carry | taken & block.repeats;
            carry = taken >> 63;
        }
        self.skip(state);
    }

    #[inline(always)]
    fn has_ended(&self, state: &[u64]) -> bool {
        state[state.len() - 1] >> (self.end % 64) & 1 == 1
    }

    #[inline(always)]
    fn run(&self, state: &mut [u64], text: &[u8]) -> bool {
        self.start(state);
        for &byte in text {
            self.read(state, byte);
            if state.iter().all(|&bits| bits == 0) {
                return false;
            }
        }
        self.has_ended(state)
    }

    fn matches(&self, text: &[u8]) -> bool {
        // A state of known size stays in registers.
        match self.blocks.len() {
            1 => self.run(&mut [0; 1], text),
            2 => self.run(&mut [0; 2], text),
            blocks @ ..=16 => self.run(&mut [0; 16][..blocks], text),
            blocks => self.run(&mut vec![0; blocks], text),
        }
    }
}

/// The literal text at the start, the pieces between, and the literal text at the end.
fn split_ends(pieces: &[Piece]) -> (&[u8], &[Piece], &[u8]) {
    let (prefix, pieces) = match pieces {
        [Piece::Literal(text), rest @ ..] => (&text[..], rest),
        _ => (&[][..], pieces),
    };
    match pieces {
        [rest @ .., Piece::Literal(text)] => (prefix, rest, text),
        _ => (prefix, pieces, &[]),
    }
}

/// A compiled pattern. Most keys fail on its literal ends.
#[derive(Clone)]
pub(super) struct Matcher {
    prefix: Box<[u8]>,
    suffix: Box<[u8]>,
    /// `None` if anything may lie between the ends.
    middle: Option<Automaton>,
}

impl Matcher {
    pub fn new(pieces: &[Piece]) -> Self {
        let (prefix, middle, suffix) = split_ends(pieces);
        let middle = (middle != [Piece::Anything]).then(|| Automaton::new(&steps(middle)));
        Self { prefix: prefix.into(), suffix: suffix.into(), middle }
    }

    #[inline]
    pub fn matches(&self, key: &[u8]) -> bool {
        // Comparing one byte first spares most keys the call to memcmp.
        if self.prefix.first().is_some_and(|first| key.first() != Some(first)) {
            return false;
        }
        let between = key.strip_prefix(&*self.prefix).and_then(|rest| rest.strip_suffix(&*self.suffix));
        between.is_some_and(|between| self.middle.as_ref().is_none_or(|middle| middle.matches(between)))
    }
}

/// Searches for a key that `inner` matches and `outer` does not.
pub(super) fn covers(outer: &[Piece], inner: &[Piece]) -> bool {
    const MOST_STATES: usize = 20_000;

    let ((outer_prefix, _, outer_suffix), (prefix, middle, suffix)) = (split_ends(outer), split_ends(inner));
    let suffix = if middle.is_empty() { prefix } else { suffix };
    let clashes = |(left, right): (&u8, &u8)| left != right;
    if outer_prefix.iter().zip(prefix).any(clashes) || outer_suffix.iter().rev().zip(suffix.iter().rev()).any(clashes) {
        return false;
    }

    let (outer, inner) = (Automaton::new(&steps(outer)), steps(inner));
    let mut start = vec![0; outer.blocks.len()];
    outer.start(&mut start);
    let mut seen = HashSet::new();
    let mut pending = vec![(0, start)];
    while let Some((index, state)) = pending.pop() {
        if !seen.insert((index, state.clone())) {
            continue;
        }
        if seen.len() > MOST_STATES || index == inner.len() && !outer.has_ended(&state) {
            return false;
        }
        let Some(step) = inner.get(index) else { continue };
        let mut previous = Vec::new();
        let mut next = state.clone();
        for byte in step.bytes.bytes() {
            next.copy_from_slice(&state);
            outer.read(&mut next, byte);
            if next != previous {
                previous.clone_from(&next);
                pending.extend(step.repeats.then(|| (index, next.clone())));
                pending.push((index + 1, next.clone()));
            }
        }
        pending.extend(step.optional.then_some((index + 1, state)));
    }
    true
}

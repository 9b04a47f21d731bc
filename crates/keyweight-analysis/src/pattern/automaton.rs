//! Matching without backtracking, where a pattern can be read in several ways. Each position in it has a bit that says
//! whether the bytes so far can lead there, so all readings advance together.

use std::collections::HashSet;

use super::{ByteSet, Step};

/// One class of bytes, which may be left out or repeated.
#[derive(Clone, Copy)]
struct Position {
    bytes: ByteSet,
    optional: bool,
    repeats: bool,
}

fn positions(steps: &[Step]) -> Vec<Position> {
    let of_step = |step: &Step| {
        let (bytes, least, most) = (step.bytes(), step.least(), step.most());
        let count = if most == Step::UNLIMITED { least.max(1) } else { most };
        (0..count).map(move |index| Position { bytes, optional: index >= least, repeats: most == Step::UNLIMITED })
    };
    steps.iter().flat_map(of_step).collect()
}

/// The masks of 64 positions.
#[derive(Clone)]
struct Block {
    accepts: [u64; 256],
    optional: u64,
    repeats: u64,
}

pub(super) struct Automaton {
    blocks: Vec<Block>,
    /// The bit after the last position.
    end: usize,
}

impl Automaton {
    pub fn new(steps: &[Step]) -> Self {
        let positions = positions(steps);
        let mut blocks = vec![Block { accepts: [0; 256], optional: 0, repeats: 0 }; positions.len() / 64 + 1];
        for (index, position) in positions.iter().enumerate() {
            let (block, bit) = (&mut blocks[index / 64], index % 64);
            position.bytes.bytes().for_each(|byte| block.accepts[usize::from(byte)] |= 1 << bit);
            block.optional |= u64::from(position.optional) << bit;
            block.repeats |= u64::from(position.repeats) << bit;
        }
        Self { blocks, end: positions.len() }
    }

    /// Adds the positions that are reached by skipping optional ones: a carry runs through each row of them.
    fn skip(&self, state: &mut [u64]) {
        let mut carry = false;
        for (bits, block) in state.iter_mut().zip(&self.blocks) {
            let sum;
            (sum, carry) = (*bits & block.optional).carrying_add(block.optional, carry);
            *bits |= sum ^ block.optional;
        }
    }

    fn start(&self) -> Vec<u64> {
        let mut state = vec![0; self.blocks.len()];
        state[0] = 1;
        self.skip(&mut state);
        state
    }

    fn read(&self, state: &mut [u64], byte: u8) {
        let mut carry = 0;
        for (bits, block) in state.iter_mut().zip(&self.blocks) {
            let taken = *bits & block.accepts[usize::from(byte)];
            *bits = taken << 1 | carry | taken & block.repeats;
            carry = taken >> 63;
        }
        self.skip(state);
    }

    fn has_ended(&self, state: &[u64]) -> bool {
        state[state.len() - 1] >> (self.end % 64) & 1 == 1
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        let mut state = self.start();
        text.iter().for_each(|&byte| self.read(&mut state, byte));
        self.has_ended(&state)
    }
}

/// Searches for a key that `inner` matches and `outer` does not.
pub(super) fn covers(outer: &[Step], inner: &[Step]) -> bool {
    const MOST_STATES: usize = 20_000;

    fn clash<'a>(pairs: impl Iterator<Item = (&'a Step, &'a Step)>) -> bool {
        let mut literals = pairs.take_while(|pair| matches!(pair, (Step::Byte(_), Step::Byte(_))));
        literals.any(|(left, right)| left != right)
    }

    if clash(outer.iter().zip(inner)) || clash(outer.iter().rev().zip(inner.iter().rev())) {
        return false;
    }

    let (outer, inner) = (Automaton::new(outer), positions(inner));
    let mut seen = HashSet::new();
    let mut pending = vec![(0, outer.start())];
    while let Some((index, state)) = pending.pop() {
        if !seen.insert((index, state.clone())) {
            continue;
        }
        if seen.len() > MOST_STATES || index == inner.len() && !outer.has_ended(&state) {
            return false;
        }
        let Some(position) = inner.get(index) else { continue };
        let mut previous = Vec::new();
        let mut next = state.clone();
        for byte in position.bytes.bytes() {
            next.copy_from_slice(&state);
            outer.read(&mut next, byte);
            if next != previous {
                previous.clone_from(&next);
                pending.extend(position.repeats.then(|| (index, next.clone())));
                pending.push((index + 1, next.clone()));
            }
        }
        pending.extend(position.optional.then_some((index + 1, state)));
    }
    true
}

/// Searches for a key that both match.
pub(super) fn overlaps(left: &[Step], right: &[Step]) -> bool {
    let (left, right) = (positions(left), positions(right));
    let mut seen = HashSet::new();
    let mut pending = vec![(0, 0)];
    while let Some((at_left, at_right)) = pending.pop() {
        if !seen.insert((at_left, at_right)) {
            continue;
        }
        let (one, other) = (left.get(at_left), right.get(at_right));
        pending.extend(one.is_some_and(|one| one.optional).then_some((at_left + 1, at_right)));
        pending.extend(other.is_some_and(|other| other.optional).then_some((at_left, at_right + 1)));
        match (one, other) {
            (None, None) => return true,
            (Some(one), Some(other)) if one.bytes.overlaps(other.bytes) => {
                pending.push((at_left + 1, at_right + 1));
                pending.extend(one.repeats.then_some((at_left, at_right + 1)));
                pending.extend(other.repeats.then_some((at_left + 1, at_right)));
            }
            _ => {}
        }
    }
    false
}

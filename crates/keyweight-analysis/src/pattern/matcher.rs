//! Matching a key in wide strides: eight literal bytes or sixteen bytes of a class at a time.
//!
//! That works as long as each run has only one place to end. What follows the first run with a choice is left to the
//! automaton.

use wide::u8x16;

use super::{ByteSet, Step, automaton::Automaton};

const LANES: usize = 16;

/// A key that is safe to load whole vectors from.
pub(crate) struct Subject<'a> {
    /// The key, padded to `LANES` bytes if it is shorter.
    padded: &'a [u8],
    length: usize,
}

impl<'a> Subject<'a> {
    #[inline(always)]
    pub fn new(key: &'a [u8], spare: &'a mut [u8; LANES]) -> Self {
        let length = key.len();
        if length >= LANES {
            return Self { padded: key, length };
        }
        // One whole store, because a load that spans several small ones has to wait for them.
        let value = match (key.first_chunk(), key.last_chunk()) {
            (Some(&first), Some(&last)) => {
                u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << (8 * (length - 8))
            }
            _ => key.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte)),
        };
        *spare = value.to_le_bytes();
        Self { padded: spare, length }
    }

    /// `N` bytes that include offset `at`, and how many of them lie before it.
    #[inline(always)]
    fn window<const N: usize>(&self, at: usize) -> ([u8; N], usize) {
        let start = at.min(self.padded.len() - N);
        (*self.padded[start..].first_chunk().expect("the window ends within the padding"), at - start)
    }
}

/// The bytes from `first` to `first + extent`, in every lane.
#[derive(Clone, Copy)]
struct ByteRange {
    first: u8x16,
    extent: u8x16,
}

impl ByteRange {
    /// Zero in the lanes that are in range.
    #[inline(always)]
    fn distance(&self, bytes: u8x16) -> u8x16 {
        (bytes - self.first).saturating_sub(self.extent)
    }
}

#[derive(Clone)]
struct Run {
    /// Three ranges hold digits and hexadecimal, and are tested without a loop.
    ranges: [ByteRange; 3],
    more_ranges: Box<[ByteRange]>,
    takes_all: bool,
    least: usize,
    most: usize,
    /// The fewest bytes that the rest of the pattern needs.
    reserved: usize,
}

impl Run {
    /// `None` for a class without members.
    fn new(step: &Step, reserved: usize) -> Option<Self> {
        let splat = |(first, last)| ByteRange { first: u8x16::splat(first), extent: u8x16::splat(last - first) };
        let ranges: Vec<_> = step.bytes().ranges().into_iter().map(splat).collect();
        let last = ranges.len().checked_sub(1)?;
        Some(Self {
            ranges: std::array::from_fn(|index| ranges[index.min(last)]),
            more_ranges: ranges.iter().skip(3).copied().collect(),
            takes_all: step.bytes() == ByteSet::ALL,
            least: step.least(),
            most: step.most(),
            reserved,
        })
    }

    /// Where the longest run from `at` ends.
    #[inline(always)]
    fn end(&self, key: &Subject, mut at: usize) -> usize {
        let limit = (at + self.most).min(key.length - self.reserved);
        if self.takes_all {
            return limit;
        }
        loop {
            let (bytes, before) = key.window(at);
            let bytes = u8x16::from_array(bytes);
            let [first, second, third] = &self.ranges;
            let distance = first.distance(bytes).min(second.distance(bytes)).min(third.distance(bytes));
            let distance = self.more_ranges.iter().fold(distance, |least, range| least.min(range.distance(bytes)));
            let outside = !distance.simd_eq(u8x16::splat(0)).to_bitmask();
            let taken = (outside >> before).trailing_zeros() as usize;
            at = (at + taken).min(limit);
            if (taken < LANES) | (at == limit) {
                return at;
            }
        }
    }
}

/// Up to eight literal bytes, and the run after them.
#[derive(Clone, Default)]
struct Stride {
    literal: u64,
    mask: u64,
    width: usize,
    run: Option<Box<Run>>,
}

/// A compiled pattern.
#[derive(Clone)]
pub(crate) struct Matcher {
    shortest: usize,
    longest: usize,
    strides: Box<[Stride]>,
    rest: Option<Box<Rest>>,
}

/// The part of a pattern that can be read in several ways.
#[derive(Clone)]
struct Rest {
    middle: Automaton,
    suffix: Box<[u8]>,
}

impl Rest {
    fn new(steps: &[Step]) -> Self {
        let literal = |step: &Step| if let Step::Byte(byte) = *step { Some(byte) } else { None };
        let (middle, suffix) = steps.split_at(steps.len() - steps.iter().rev().map_while(literal).count());
        Self { middle: Automaton::new(middle), suffix: suffix.iter().filter_map(literal).collect() }
    }

    #[inline(never)]
    fn matches(&self, text: &[u8]) -> bool {
        text.strip_suffix(&*self.suffix).is_some_and(|middle| self.middle.matches(middle))
    }
}

/// Whether taking as much as possible is the only way to match `run`.
fn has_one_end(run: &Step, following: &[Step]) -> bool {
    run.width().is_some()
        || following.first().is_some_and(|next| next.least() > 0 && !next.bytes().overlaps(run.bytes()))
        || following.iter().all(|step| step.width().is_some())
}

impl Matcher {
    pub fn new(steps: &[Step]) -> Self {
        let shortest = steps.iter().map(Step::least).sum();
        let longest = steps.iter().map(Step::most).fold(0, usize::saturating_add);
        let mut strides: Vec<Stride> = Vec::new();
        let mut reserved = shortest;
        let mut rest = None;
        for (index, step) in steps.iter().enumerate() {
            reserved -= step.least();
            let is_literal = matches!(step, Step::Byte(_));
            if strides.last().is_none_or(|last| last.run.is_some() || is_literal && last.width == 8) {
                strides.push(Stride::default());
            }
            let stride = strides.last_mut().expect("one was pushed");
            if let Step::Byte(byte) = *step {
                stride.literal |= u64::from(byte) << (8 * stride.width);
                stride.mask |= 0xff << (8 * stride.width);
                stride.width += 1;
            } else if has_one_end(step, &steps[index + 1..])
                && let Some(run) = Run::new(step, reserved)
            {
                stride.run = Some(Box::new(run));
            } else {
                rest = Some(Box::new(Rest::new(&steps[index..])));
                break;
            }
        }
        Self { shortest, longest, strides: strides.into(), rest }
    }

    #[inline(always)]
    pub fn matches(&self, key: &Subject) -> bool {
        if key.length < self.shortest || key.length > self.longest {
            return false;
        }
        // Runs leave what later steps need, so no literal reaches past the key.
        let mut at = 0;
        for stride in &self.strides {
            let (bytes, before) = key.window(at);
            if u64::from_le_bytes(bytes).wrapping_shr(8 * before as u32) & stride.mask != stride.literal {
                return false;
            }
            at += stride.width;
            if let Some(run) = &stride.run {
                let end = run.end(key, at);
                if end < at + run.least {
                    return false;
                }
                at = end;
            }
        }
        match &self.rest {
            None => at == key.length,
            Some(rest) => rest.matches(&key.padded[at..key.length]),
        }
    }
}

//! Matching a key in strides of sixteen bytes.
//!
//! A stride is some bytes in fixed places and the run after them, tested together with a class for each lane. Where a
//! run could end in several places, a few are tried from the right, and then the automaton takes over.

use std::sync::{Arc, OnceLock};

use wide::u8x16;

use super::{ByteSet, Step, automaton::Automaton};
use crate::block::{self, BLOCK as LANES};

/// How many ends are tried in all. Each try is linear in the key.
const MOST_TRIES: u32 = 16;

/// A key that is safe to load whole vectors from.
#[derive(Clone, Copy)]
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
        *spare = block::padded(key);
        Self { padded: spare, length }
    }
}

#[inline(always)]
fn load(bytes: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(*bytes[at..].first_chunk().expect("a whole vector is left"))
}

/// One range of bytes for each lane. The second half of each table is the stride's first sixteen bytes, and the first
/// half is its run, so that reading a table from an earlier offset suits a window that had to start earlier.
#[derive(Clone)]
#[repr(align(32))]
struct Ranges {
    negated_first: [u8; 2 * LANES],
    extent: [u8; 2 * LANES],
}

impl Ranges {
    /// Zero in the lanes that are in range.
    #[inline(always)]
    fn distance(&self, bytes: u8x16, offset: usize) -> u8x16 {
        (load(&self.negated_first, offset) + bytes).saturating_sub(load(&self.extent, offset))
    }
}

struct Stride {
    /// Three ranges hold digits and hexadecimal, and are tested without a loop.
    ranges: [Ranges; 3],
    more_ranges: Box<[[Ranges; 4]]>,
    /// Text and decimal digits, which most strides are, need only the first range.
    has_one_range: bool,
    least: usize,
    most: usize,
    /// The fewest bytes that the rest of the pattern needs.
    reserved: usize,
    takes_all: bool,
    ending: Ending,
}

/// Where a stride ends.
#[repr(u8)]
enum Ending {
    /// After its fixed bytes, which are tested in a window that starts this many bytes early and is inside every key.
    Window { back: usize },
    /// In a place that follows from lengths alone, so the processor can start on the next stride at once.
    AtLimit,
    /// Where its class does.
    WithRun,
    /// There or earlier, before one of these bytes.
    Before(Box<ByteSet>),
}

impl Stride {
    /// No class may be empty.
    fn new(fixed: &[ByteSet], run: Option<&Step>, following: &[Step], reserved: usize) -> Self {
        let run_bytes = run.map_or(ByteSet::of(&[0]), Step::bytes);
        let (run_ranges, fixed_ranges) =
            (run_bytes.ranges(), fixed.iter().map(|bytes| bytes.ranges()).collect::<Vec<_>>());
        let count = fixed_ranges.iter().map(Vec::len).fold(run_ranges.len(), usize::max);
        let ranges = |index: usize| {
            let range = |place: usize| {
                let lane = place.checked_sub(LANES).and_then(|lane| fixed_ranges.get(lane)).unwrap_or(&run_ranges);
                lane[index.min(lane.len() - 1)]
            };
            Ranges {
                negated_first: std::array::from_fn(|place| range(place).0.wrapping_neg()),
                extent: std::array::from_fn(|place| range(place).1 - range(place).0),
            }
        };
        let next = following.first().filter(|next| next.least() > 0).map_or(ByteSet::ALL, Step::bytes);
        let is_fixed = |step: &Step| step.width().is_some();
        let ending = if run.is_none_or(is_fixed) || following.iter().all(is_fixed) {
            Ending::AtLimit
        } else if next.overlaps(run_bytes) {
            Ending::Before(Box::new(next))
        } else {
            Ending::WithRun
        };
        Self {
            ranges: std::array::from_fn(ranges),
            more_ranges: (3..count)
                .step_by(4)
                .map(|first| std::array::from_fn(|index| ranges(first + index)))
                .collect(),
            has_one_range: count == 1,
            least: fixed.len() + run.map_or(0, Step::least),
            most: fixed.len() + run.map_or(0, Step::most),
            reserved,
            takes_all: run_bytes == ByteSet::ALL,
            ending,
        }
    }

    /// Fixed bytes that have `before` and `reserved` others around them, at least. `None` is for the start of a key.
    fn fixed(bytes: &[ByteSet], before: Option<usize>, reserved: usize) -> Self {
        // A key is padded, so a window at its very start needs no more bytes.
        let back = if before.is_none() { 0 } else { LANES.saturating_sub(bytes.len() + reserved) };
        if before.is_some_and(|before| back > before) {
            return Self::new(bytes, None, &[], reserved);
        }
        let mut window = [ByteSet::ALL; LANES];
        window[back..][..bytes.len()].copy_from_slice(bytes);
        Self { least: bytes.len(), ending: Ending::Window { back }, ..Self::new(&window, None, &[], reserved) }
    }

    /// A bit for each lane that is in its class.
    #[inline(always)]
    fn fits(&self, bytes: u8x16, offset: usize) -> u32 {
        let [first, second, third] = &self.ranges;
        let mut distance = first.distance(bytes, offset);
        if !self.has_one_range {
            distance = distance.min(second.distance(bytes, offset).min(third.distance(bytes, offset)));
            for more in &self.more_ranges {
                let [first, second, third, fourth] = more.each_ref().map(|ranges| ranges.distance(bytes, offset));
                distance = distance.min(first.min(second).min(third.min(fourth)));
            }
        }
        distance.simd_eq(u8x16::splat(0)).to_bitmask()
    }

    /// How many bytes from `at` are in their lanes' classes. Near the end of the key the count means nothing past it.
    #[inline(always)]
    fn fitting(&self, key: Subject, at: usize, is_first: bool) -> usize {
        let start = at.min(key.padded.len() - LANES);
        let (bytes, before) = (load(key.padded, start), (at - start) % LANES);
        let offset = if is_first { LANES - before } else { 0 };
        (!self.fits(bytes, offset) >> before).trailing_zeros() as usize
    }

    /// Where the bytes from `at` stop fitting, or any place from `limit` on if they fit that far.
    #[inline(always)]
    fn reach(&self, key: Subject, mut at: usize, limit: usize) -> usize {
        let mut taken = self.fitting(key, at, true);
        while self.most > LANES && taken == LANES && at + LANES < limit {
            if self.takes_all {
                return limit;
            }
            at += LANES;
            taken = self.fitting(key, at, false);
        }
        at + taken
    }
}

fn strides(steps: &[Step]) -> Vec<Stride> {
    /// A longer fixed run is cheaper as a loop than as a table.
    const LONGEST_UNROLLED: usize = 64;
    /// Fewer lanes than this would often leave a run unfinished.
    const LANES_FOR_RUN: usize = 9;

    let mut strides = Vec::new();
    let mut fixed = Vec::new();
    let shortest: usize = steps.iter().map(Step::least).sum();
    let mut reserved = shortest;
    let alone = |fixed: Vec<ByteSet>, reserved: usize, is_first: bool| {
        Stride::fixed(&fixed, (!is_first).then(|| shortest - reserved - fixed.len()), reserved)
    };
    for (index, step) in steps.iter().enumerate() {
        let unrolled = step.width().filter(|&width| width <= LONGEST_UNROLLED);
        for _ in 0..unrolled.unwrap_or(0) {
            if fixed.len() == LANES {
                strides.push(alone(std::mem::take(&mut fixed), reserved, strides.is_empty()));
            }
            fixed.push(step.bytes());
            reserved -= 1;
        }
        if unrolled.is_none() {
            if fixed.len() + step.most().min(LANES_FOR_RUN) > LANES {
                strides.push(alone(std::mem::take(&mut fixed), reserved, strides.is_empty()));
            }
            reserved -= step.least();
            strides.push(Stride::new(&std::mem::take(&mut fixed), Some(step), &steps[index + 1..], reserved));
        }
    }
    if !fixed.is_empty() {
        strides.push(alone(fixed, 0, strides.is_empty()));
    }
    strides
}

/// Whether the strides match from `at` to the end, or `None` if the tries ran out first.
#[inline(always)]
fn walk(mut strides: &[Stride], key: Subject, mut at: usize, tries: &mut u32) -> Option<bool> {
    while let [stride, rest @ ..] = strides {
        strides = rest;
        if let Ending::Window { back } = stride.ending {
            if stride.fits(load(key.padded, at - back), LANES) != 0xffff {
                return Some(false);
            }
            at += stride.least;
            continue;
        }
        let (earliest, limit) = (at + stride.least, (at + stride.most).min(key.length - stride.reserved));
        let reach = stride.reach(key, at, limit);
        at = match &stride.ending {
            Ending::AtLimit if reach >= limit => limit,
            Ending::WithRun if reach >= earliest => reach.min(limit),
            Ending::Before(next) => {
                return try_ends(rest, (key.padded, key.length), earliest..reach.min(limit) + 1, next, tries);
            }
            _ => return Some(false),
        };
    }
    Some(at == key.length)
}

#[inline(never)]
fn try_ends(
    rest: &[Stride],
    (padded, length): (&[u8], usize),
    ends: std::ops::Range<usize>,
    next: &ByteSet,
    tries: &mut u32,
) -> Option<bool> {
    let key = Subject { padded, length };
    for end in ends.rev().filter(|&end| key.padded.get(end).is_none_or(|&byte| next.contains(byte))) {
        *tries = tries.checked_sub(1)?;
        if walk(rest, key, end, tries)? {
            return Some(true);
        }
    }
    Some(false)
}

/// A compiled pattern. Clones share their tables.
#[derive(Clone)]
pub(crate) struct Matcher {
    shortest: usize,
    strides: Arc<[Stride]>,
    /// The steps, if any run has a choice, and the automaton that is built from them when it is first needed.
    fallback: Arc<(Box<[Step]>, OnceLock<Automaton>)>,
}

impl Matcher {
    pub fn new(steps: &[Step]) -> Self {
        let is_possible = steps.iter().all(|step| step.bytes() != ByteSet::NONE);
        let strides = if is_possible { strides(steps) } else { Vec::new() };
        let shortest = if is_possible { steps.iter().map(Step::least).sum() } else { usize::MAX };
        let has_choice = strides.iter().any(|stride| matches!(stride.ending, Ending::Before(_)));
        let fallback = Arc::new((if has_choice { steps.into() } else { Box::default() }, OnceLock::new()));
        Self { shortest, strides: strides.into(), fallback }
    }

    #[inline(always)]
    pub fn matches(&self, key: Subject) -> bool {
        // Checked once here, which spares each stride its bounds checks.
        assert!(key.padded.len() >= LANES, "short keys are padded");
        key.length >= self.shortest
            && walk(&self.strides, key, 0, &mut { MOST_TRIES })
                .unwrap_or_else(|| self.matches_by_automaton(&key.padded[..key.length]))
    }

    #[cold]
    fn matches_by_automaton(&self, key: &[u8]) -> bool {
        let (steps, automaton) = &*self.fallback;
        automaton.get_or_init(|| Automaton::new(steps)).matches(key)
    }
}

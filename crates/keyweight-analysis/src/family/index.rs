//! A decision tree that narrows many patterns down to the few that a key may match, by looking at single bytes.

use std::{collections::VecDeque, ops::RangeInclusive, sync::Arc};

use wide::u8x16;

use crate::block::{self, BLOCK};
use crate::pattern::{ByteSet, Step};

/// A place in a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Probe {
    FromStart(u8),
    FromEnd(u8),
    /// Counted from just after an occurrence of a mark, which finds text that lies between two identifiers.
    AfterMark {
        mark: u8,
        skipped: u8,
        offset: u8,
    },
    /// Not a place, but how often a mark occurs, which tells apart lists of different lengths.
    Count(u8),
}

impl Probe {
    #[inline(always)]
    fn read(self, key: &[u8]) -> Option<u8> {
        match self {
            Self::FromStart(offset) => key.get(usize::from(offset)).copied(),
            Self::FromEnd(offset) => key.iter().nth_back(offset.into()).copied(),
            _ => self.search(key),
        }
    }

    /// Out of line, so that the common probes need not save their registers.
    #[inline(never)]
    fn search(self, key: &[u8]) -> Option<u8> {
        match self {
            Self::AfterMark { mark, skipped, offset } => {
                key.get(memchr::memchr_iter(mark, key).nth(skipped.into())? + 1 + usize::from(offset)).copied()
            }
            Self::Count(mark) => Some(saturated(count(mark, key))),
            Self::FromStart(_) | Self::FromEnd(_) => self.read(key),
        }
    }
}

/// Exact below 255. `memchr` counts the ends of a name byte by byte, which takes longer than matching it.
fn count(mark: u8, key: &[u8]) -> usize {
    let (first, blocks) = block::right_aligned(key);
    let ones = |block: &[u8; BLOCK]| u8x16::from_array(*block).simd_eq(u8x16::splat(mark)) & u8x16::splat(1);
    let lanes = blocks.iter().map(ones).fold(ones(&first), u8x16::saturating_add);
    lanes.to_array().into_iter().map(u16::from).sum::<u16>().into()
}

fn saturated(count: usize) -> u8 {
    count.try_into().unwrap_or(u8::MAX)
}

/// The marks that are counted, and counted from.
const MARKS: [u8; 7] = *b":/._,&|";

/// The bytes that every key of a pattern has in known places.
#[derive(Clone)]
pub(crate) struct Landmarks {
    known: Arc<[(Probe, u8)]>,
    /// All that a key may have anywhere.
    bytes: ByteSet,
    /// How often a key has each of the [`MARKS`], at least.
    fewest_marks: [u8; MARKS.len()],
}

impl Landmarks {
    pub fn new(steps: &[Step]) -> Self {
        /// The literal bytes within `reach` of where `steps` begin.
        fn fixed<'a>(steps: impl Iterator<Item = &'a Step>, reach: usize) -> impl Iterator<Item = (u8, u8)> {
            let placed = steps.scan(0, move |next, step| {
                let offset = std::mem::replace(next, *next + step.width()?);
                (offset < reach).then_some((offset as u8, step))
            });
            placed.filter_map(|(offset, step)| if let Step::Byte(byte) = *step { Some((offset, byte)) } else { None })
        }

        let mut known = Vec::new();
        known.extend(fixed(steps.iter(), 128).map(|(offset, byte)| (Probe::FromStart(offset), byte)));
        known.extend(fixed(steps.iter().rev(), 64).map(|(offset, byte)| (Probe::FromEnd(offset), byte)));
        let fewest_marks = MARKS.map(|mark| saturated(steps.iter().filter(|step| **step == Step::Byte(mark)).count()));
        for (mark, count) in MARKS.into_iter().zip(fewest_marks) {
            let is_countable = |step: &&Step| matches!(step, Step::Byte(_)) || !step.bytes().contains(mark);
            if steps.iter().all(|step| is_countable(&step)) {
                known.push((Probe::Count(mark), count));
            }
            let marks =
                steps.iter().take_while(is_countable).enumerate().filter(|(_, step)| **step == Step::Byte(mark));
            for (skipped, (index, _)) in (0..8).zip(marks) {
                let after = fixed(steps[index + 1..].iter(), 8);
                known.extend(after.map(|(offset, byte)| (Probe::AfterMark { mark, skipped, offset }, byte)));
            }
        }
        known.sort_unstable();
        let bytes = steps.iter().fold(ByteSet::NONE, |all, step| all.union(step.bytes()));
        Self { known: known.into(), bytes, fewest_marks }
    }

    pub fn allows(&self, byte: u8) -> bool {
        self.bytes.contains(byte)
    }

    /// What the probe can find in a key of this pattern, where 256 is the end of the key.
    fn at(&self, probe: Probe) -> RangeInclusive<usize> {
        match self.known.binary_search_by_key(&probe, |known| known.0) {
            Ok(index) => self.known[index].1.into()..=self.known[index].1.into(),
            Err(_) => {
                let counted = MARKS.iter().position(|&mark| probe == Probe::Count(mark));
                counted.map_or(0, |place| self.fewest_marks[place].into())..=256
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Link {
    Branch(u32),
    /// The one pattern that is left.
    Only(u32),
    Leaf(u32),
}

/// Patterns that no probe tells apart.
struct Leaf {
    members: Box<[u32]>,
    /// If there are many: for each 64 of them and each byte, a bit for those that allow it.
    sieves: Box<[[u64; 256]]>,
}

impl Leaf {
    #[inline(never)]
    fn find(&self, key: &[u8], mut accepts: impl FnMut(usize) -> bool) -> Option<usize> {
        /// Identifiers, which set such patterns apart, mostly stand last.
        const SIFTED: usize = 48;

        for (part, members) in self.members.chunks(64).enumerate() {
            let mut left = u64::MAX >> (64 - members.len());
            if let Some(sieve) = self.sieves.get(part) {
                key[key.len().saturating_sub(SIFTED)..].iter().for_each(|&byte| left &= sieve[usize::from(byte)]);
            }
            while left != 0 {
                let member = members[left.trailing_zeros() as usize] as usize;
                if accepts(member) {
                    return Some(member);
                }
                left &= left - 1;
            }
        }
        None
    }
}

struct Branch {
    probe: Probe,
    /// One for each byte, and a last one for keys that end too soon.
    links: [Link; 257],
}

pub(crate) struct Index {
    /// The first branch is in place, because each load on the way to a pattern delays every key.
    root: Branch,
    branches: Vec<Branch>,
    leaves: Vec<Leaf>,
}

impl Index {
    pub fn new(patterns: &[&Landmarks]) -> Self {
        let mut builder =
            Builder { patterns, waiting: VecDeque::new(), promised: 0, entries: 0, sieves: 0, leaves: Vec::new() };
        let all: Vec<_> = (0..patterns.len() as u32).collect();
        let root = builder.branch(best_probe(&all, patterns).unwrap_or(Probe::FromStart(0)), &all);
        let mut branches = Vec::new();
        while let Some((probe, members)) = builder.waiting.pop_front() {
            branches.push(builder.branch(probe, &members));
        }
        Self { root, branches, leaves: builder.leaves }
    }

    /// Offers `accepts` the patterns that `key` may match, in their order, until it takes one.
    #[inline(always)]
    pub fn find(&self, key: &[u8], mut accepts: impl FnMut(usize) -> bool) -> Option<usize> {
        let mut branch = &self.root;
        loop {
            match branch.links[branch.probe.read(key).map_or(256, usize::from)] {
                Link::Only(member) => return accepts(member as usize).then_some(member as usize),
                Link::Branch(next) => branch = &self.branches[next as usize],
                Link::Leaf(leaf) => return self.leaves[leaf as usize].find(key, accepts),
            }
        }
    }
}

/// Grows the tree level by level, so that its bounds on memory cost every pattern alike.
struct Builder<'a> {
    patterns: &'a [&'a Landmarks],
    waiting: VecDeque<(Probe, Vec<u32>)>,
    /// Branches that links already point to.
    promised: u32,
    /// A pattern that a probe says nothing about is listed under every link.
    entries: usize,
    sieves: usize,
    leaves: Vec<Leaf>,
}

impl Builder<'_> {
    fn branch(&mut self, probe: Probe, members: &[u32]) -> Branch {
        let ranges: Vec<_> = members.iter().map(|&member| self.patterns[member as usize].at(probe)).collect();
        let mut link_for = |found: usize| {
            let possible = members.iter().zip(&ranges).filter(|(_, range)| range.contains(&found));
            self.link(possible.map(|(&member, _)| member).collect())
        };
        let mut links = [link_for(256); 257];
        let is_open = |range: &&RangeInclusive<usize>| range.contains(&256);
        let too_few = 0..ranges.iter().filter(is_open).map(|range| *range.start()).max().unwrap_or(0);
        let known = ranges.iter().filter(|range| !is_open(range)).map(|range| *range.start());
        for byte in too_few.chain(known).map(|byte| byte as u8).collect::<ByteSet>().bytes() {
            links[usize::from(byte)] = link_for(byte.into());
        }
        Branch { probe, links }
    }

    fn link(&mut self, members: Vec<u32>) -> Link {
        const MOST_BRANCHES: u32 = 256;
        const MOST_ENTRIES: usize = 1 << 15;

        self.entries += members.len();
        if members.len() > 1
            && self.promised < MOST_BRANCHES
            && self.entries < MOST_ENTRIES
            && let Some(probe) = best_probe(&members, self.patterns)
        {
            self.waiting.push_back((probe, members));
            self.promised += 1;
            return Link::Branch(self.promised - 1);
        }
        if let [only] = members[..] {
            return Link::Only(only);
        }
        let sieves = self.sieves(&members);
        self.leaves.push(Leaf { members: members.into(), sieves });
        Link::Leaf(self.leaves.len() as u32 - 1)
    }

    fn sieves(&mut self, members: &[u32]) -> Box<[[u64; 256]]> {
        const MOST_SIEVES: usize = 256;
        const FEWEST_KINDS: usize = 3;

        let bytes = |member: &u32| self.patterns[*member as usize].bytes;
        if self.sieves >= MOST_SIEVES
            || members.chunk_by(|left, right| bytes(left) == bytes(right)).count() < FEWEST_KINDS
        {
            return Box::default();
        }
        let sieve = |members: &[u32]| {
            let allowing =
                |byte| members.iter().rfold(0, |bits, member| bits << 1 | u64::from(bytes(member).contains(byte)));
            std::array::from_fn(|byte| allowing(byte as u8))
        };
        let sieves: Box<[_]> = members.chunks(64).map(sieve).collect();
        self.sieves += sieves.len();
        sieves
    }
}

/// The probe that leaves the fewest candidates on average, if any is worth its cost.
fn best_probe(members: &[u32], patterns: &[&Landmarks]) -> Option<Probe> {
    const MOST_SAMPLED: usize = 64;

    let sample = members.iter().step_by(members.len().div_ceil(MOST_SAMPLED).max(1));
    let total = sample.len();
    let mut known: Vec<_> = sample.flat_map(|&member| &*patterns[member as usize].known).copied().collect();
    known.sort_unstable();
    let scores = known.chunk_by(|left, right| left.0 == right.0).map(|bytes| {
        let (probe, unknown) = (bytes[0].0, total - bytes.len());
        let left: usize =
            bytes.chunk_by(|left, right| left == right).map(|same| same.len() * (same.len() + unknown)).sum();
        let search = if matches!(probe, Probe::AfterMark { .. } | Probe::Count(_)) { total } else { 0 };
        (left + unknown * total + search, probe)
    });
    scores.min().filter(|(score, _)| *score < total * total).map(|(_, probe)| probe)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::pattern::Pattern;

    proptest! {
        #[test]
        fn marks_are_counted_in_names_of_any_length(key in "[a:]{0,40}|[a:]{400,600}|:{5000}") {
            prop_assert_eq!(Probe::Count(b':').read(key.as_bytes()), Some(key.matches(':').count().min(255) as u8));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(40))]
        #[test]
        fn the_first_match_is_that_of_a_plain_search(
            patterns in prop::collection::vec("(<int>|[a-c:,,,]){1,5}[*]?", 1..150),
            keys in prop::collection::vec("[a-c:,12]{0,6}", 60),
        ) {
            let patterns = Vec::from_iter(patterns.iter().map(|text| text.parse::<Pattern>().unwrap()));
            let landmarks = Vec::from_iter(patterns.iter().map(|pattern| Landmarks::new(&pattern.steps())));
            let index = Index::new(&Vec::from_iter(&landmarks));
            for key in keys.iter().map(String::as_bytes) {
                let found = index.find(key, |place| patterns[place].matches(key));
                prop_assert_eq!(found, patterns.iter().position(|pattern| pattern.matches(key)));
            }
        }
    }
}

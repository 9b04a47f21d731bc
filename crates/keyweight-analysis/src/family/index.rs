//! A decision tree that narrows many patterns down to the few that a key may match, by looking at single bytes.

use std::collections::VecDeque;

use crate::pattern::Step;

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
}

impl Probe {
    #[inline(always)]
    fn read(self, key: &[u8]) -> Option<u8> {
        let at = match self {
            Self::FromStart(offset) => offset.into(),
            Self::FromEnd(offset) => key.len().wrapping_sub(1 + usize::from(offset)),
            Self::AfterMark { mark, skipped, offset } => {
                memchr::memchr_iter(mark, key).nth(skipped.into())? + 1 + usize::from(offset)
            }
        };
        key.get(at).copied()
    }
}

/// The bytes that every key of a pattern has in known places.
pub(super) struct Landmarks(Box<[(Probe, u8)]>);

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
        for mark in *b":/._" {
            let is_countable = |step: &&Step| matches!(step, Step::Byte(_)) || !step.bytes().contains(mark);
            let marks =
                steps.iter().take_while(is_countable).enumerate().filter(|(_, step)| **step == Step::Byte(mark));
            for (skipped, (index, _)) in (0..8).zip(marks) {
                let after = fixed(steps[index + 1..].iter(), 8);
                known.extend(after.map(|(offset, byte)| (Probe::AfterMark { mark, skipped, offset }, byte)));
            }
        }
        known.sort_unstable();
        Self(known.into())
    }

    fn at(&self, probe: Probe) -> Option<u8> {
        self.0.binary_search_by_key(&probe, |known| known.0).ok().map(|index| self.0[index].1)
    }
}

enum Node {
    /// One child for each byte, and a last one for keys that end too soon.
    Branch(Probe, Box<[u32; 257]>),
    Leaf(Box<[u32]>),
}

pub(super) struct Index {
    nodes: Vec<Node>,
}

impl Index {
    pub fn new(patterns: &[&Landmarks]) -> Self {
        let most_nodes = 64 + 3 * patterns.len();
        let mut nodes = Vec::new();
        let mut waiting = VecDeque::from([(0..patterns.len() as u32).collect::<Vec<_>>()]);
        while let Some(members) = waiting.pop_front() {
            let has_room = members.len() > 1 && nodes.len() + waiting.len() < most_nodes;
            let Some(probe) = has_room.then(|| best_probe(&members, patterns)).flatten() else {
                nodes.push(Node::Leaf(members.into()));
                continue;
            };
            let bytes: Vec<_> = members.iter().map(|&member| patterns[member as usize].at(probe)).collect();
            let mut child_for = |wanted: Option<u8>| {
                let possible = members.iter().zip(&bytes).filter(|(_, byte)| byte.is_none() || **byte == wanted);
                waiting.push_back(possible.map(|(&member, _)| member).collect());
                (nodes.len() + waiting.len()) as u32
            };
            let otherwise = child_for(None);
            let mut children = Box::new([otherwise; 257]);
            for &byte in bytes.iter().flatten() {
                if children[usize::from(byte)] == otherwise {
                    children[usize::from(byte)] = child_for(Some(byte));
                }
            }
            nodes.push(Node::Branch(probe, children));
        }
        Self { nodes }
    }

    /// The patterns that `key` may match, in their order.
    #[inline(always)]
    pub fn candidates(&self, key: &[u8]) -> &[u32] {
        let mut node = &self.nodes[0];
        loop {
            match node {
                Node::Branch(probe, children) => {
                    node = &self.nodes[children[probe.read(key).map_or(256, usize::from)] as usize];
                }
                Node::Leaf(members) => return members,
            }
        }
    }
}

/// The probe that leaves the fewest candidates on average, if any is worth its cost.
fn best_probe(members: &[u32], patterns: &[&Landmarks]) -> Option<Probe> {
    const MOST_SAMPLED: usize = 64;

    let sample = members.iter().step_by(members.len().div_ceil(MOST_SAMPLED));
    let total = sample.len();
    let mut known: Vec<_> = sample.flat_map(|&member| &patterns[member as usize].0).copied().collect();
    known.sort_unstable();
    let scores = known.chunk_by(|left, right| left.0 == right.0).map(|bytes| {
        let (probe, unknown) = (bytes[0].0, total - bytes.len());
        let left: usize =
            bytes.chunk_by(|left, right| left == right).map(|same| same.len() * (same.len() + unknown)).sum();
        let search = if matches!(probe, Probe::AfterMark { .. }) { total } else { 0 };
        (left + unknown * total + search, probe)
    });
    scores.min().filter(|(score, _)| *score < total * total).map(|(_, probe)| probe)
}

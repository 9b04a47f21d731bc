//! The patterns of field and member names.

use std::cmp::Reverse;

use keyweight_rdb::{Element, Fault};
use serde::Serialize;

use super::walk::{HEAD_BYTES, Sides};
use crate::family::{Batch, Collector, Options, Tally, Worker};

/// Fields or members that are named alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NameRow {
    /// Their pattern, or in a stream the field's name. `None` in the last row, which holds all the rest.
    pub pattern: Option<String>,
    /// How many there are.
    pub elements: u64,
    /// The length of their names and values.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    elements: u64,
    bytes: u64,
}

impl Tally for Share {
    type Sample = u64;

    #[inline(always)]
    fn add(&mut self, _name: &[u8], bytes: &u64) {
        self.merge(Self { elements: 1, bytes: *bytes });
    }

    #[inline(always)]
    fn merge(&mut self, other: Self) {
        self.elements += other.elements;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }

    fn keys(&self) -> u64 {
        self.elements
    }
}

/// The `top` rows with the most bytes, and one for the others and `rest`.
pub(super) fn rows(mut shares: Vec<(String, Share)>, mut rest: Share, top: usize) -> Vec<NameRow> {
    shares.sort_by(|(left, one), (right, other)| (Reverse(one.bytes), left).cmp(&(Reverse(other.bytes), right)));
    shares.drain(top.min(shares.len())..).for_each(|(_, share)| rest.merge(share));
    let named = shares.into_iter().map(|(pattern, share)| (Some(pattern), share));
    let all = named.chain((rest.elements > 0).then_some((None, rest)));
    all.map(|(pattern, Share { elements, bytes })| NameRow { pattern, elements, bytes }).collect()
}

/// Counts names by their patterns, on any thread.
pub(super) struct NameCounter {
    worker: Worker<Share>,
    batch: Batch<Share>,
    wants_patterns: bool,
    /// Names of which only the head is known, or all if no pattern is wanted.
    unmatched: Share,
}

impl NameCounter {
    /// Counts the field name or the member of an element that has `bytes` in all.
    #[inline(always)]
    pub fn add(&mut self, element: &Element<'_>, bytes: u64, sides: &mut Sides) -> Result<(), Fault> {
        let (side, name) = match &element.field {
            Some(name) => (&mut sides.field, name),
            None => (&mut sides.value, &element.value),
        };
        if self.wants_patterns && name.len() <= HEAD_BYTES as u64 {
            self.worker.add(side.head(*name)?, bytes, &mut self.batch);
        } else {
            self.unmatched.add(b"", &bytes);
        }
        Ok(())
    }
}

/// Learns patterns from what its counters could not match.
pub(super) struct Patterns {
    collector: Collector<Share>,
    top: usize,
    retired: Vec<NameCounter>,
}

impl Patterns {
    /// With `conceals`, patterns keep only the structure that many names share.
    pub fn new(conceals: bool, top: usize) -> Self {
        Self {
            collector: Collector::new(&Options { redact: conceals, ..Options::default() }),
            top,
            retired: Vec::new(),
        }
    }

    /// It must be [retired](Self::retire).
    pub fn counter(&self) -> NameCounter {
        let (worker, batch, unmatched) = (self.collector.worker(), Batch::default(), Share::default());
        NameCounter { worker, batch, wants_patterns: self.top > 0, unmatched }
    }

    /// Takes the names that come next.
    pub fn absorb(&mut self, counter: &mut NameCounter) {
        self.collector.absorb(&mut counter.batch);
    }

    pub fn retire(&mut self, mut counter: NameCounter) {
        self.absorb(&mut counter);
        self.retired.push(counter);
    }

    pub fn finish(self) -> Vec<NameRow> {
        let mut rest = Share::default();
        let counters = self.retired.into_iter().inspect(|counter| rest.merge(counter.unmatched));
        let families = self.collector.finish(counters.map(|counter| counter.worker)).rows;
        rows(families.into_iter().map(|(pattern, share)| (pattern.to_string(), share)).collect(), rest, self.top)
    }
}

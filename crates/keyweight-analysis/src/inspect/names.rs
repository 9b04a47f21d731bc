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

pub(super) struct Patterns {
    collector: Collector<Share>,
    own: NameCounter,
    waiting: usize,
    top: usize,
    /// Whether another counter has taken the names that come next.
    is_relieved: bool,
    retired: Vec<NameCounter>,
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
    fn new(collector: &Collector<Share>, wants_patterns: bool) -> Self {
        Self { worker: collector.worker(), batch: Batch::default(), wants_patterns, unmatched: Share::default() }
    }

    /// Counts the field name or the member of an element that has `bytes` in all.
    #[inline(never)]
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

impl Patterns {
    /// With `conceals`, patterns keep only the structure that many names share.
    pub fn new(conceals: bool, top: usize) -> Self {
        let collector = Collector::new(&Options { redact: conceals, ..Options::default() });
        Self {
            own: NameCounter::new(&collector, top > 0),
            collector,
            waiting: 0,
            top,
            is_relieved: false,
            retired: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, element: &Element<'_>, bytes: u64, sides: &mut Sides) -> Result<(), Fault> {
        const NAMES_IN_BATCH: usize = 512;
        if self.is_relieved {
            return Ok(());
        }
        self.waiting += 1;
        if self.waiting == NAMES_IN_BATCH {
            self.catch_up();
        }
        self.own.add(element, bytes, sides)
    }

    fn catch_up(&mut self) {
        self.collector.absorb(&mut self.own.batch);
        self.waiting = 0;
    }

    /// A counter for another thread, if that is worth its while. It must be [retired](Self::retire).
    pub fn helper(&self) -> Option<NameCounter> {
        (self.top > 0).then(|| NameCounter::new(&self.collector, true))
    }

    /// Says which helper, if any, has counted the names that come next.
    pub fn relieve(&mut self, helper: Option<&mut NameCounter>) {
        self.catch_up();
        self.is_relieved = helper.map(|helper| self.collector.absorb(&mut helper.batch)).is_some();
    }

    pub fn retire(&mut self, helper: NameCounter) {
        self.retired.push(helper);
    }

    pub fn finish(mut self) -> Vec<NameRow> {
        self.catch_up();
        let mut rest = Share::default();
        let counters = self.retired.into_iter().chain([self.own]).inspect(|counter| rest.merge(counter.unmatched));
        let families = self.collector.finish(counters.map(|counter| counter.worker)).rows;
        rows(families.into_iter().map(|(pattern, share)| (pattern.to_string(), share)).collect(), rest, self.top)
    }
}

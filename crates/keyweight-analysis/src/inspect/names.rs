//! The patterns of field and member names.

use std::cmp::Reverse;

use serde::Serialize;

use super::walk::HEAD_BYTES;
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
    worker: Worker<Share>,
    batch: Batch<Share>,
    waiting: usize,
    top: usize,
    /// Names of which only the head is known, or all if no pattern is wanted.
    unmatched: Share,
}

impl Patterns {
    /// With `conceals`, patterns keep only the structure that many names share.
    pub fn new(conceals: bool, top: usize) -> Self {
        let collector = Collector::new(&Options { redact: conceals, ..Options::default() });
        Self {
            worker: collector.worker(),
            collector,
            batch: Batch::default(),
            waiting: 0,
            top,
            unmatched: Share::default(),
        }
    }

    /// Counts a name of length `len`, whose element has `bytes` in all.
    #[inline]
    pub fn add(&mut self, head: &[u8], len: u64, bytes: u64) {
        const NAMES_IN_BATCH: usize = 512;
        if len > HEAD_BYTES as u64 || self.top == 0 {
            return self.unmatched.add(head, &bytes);
        }
        self.worker.add(head, bytes, &mut self.batch);
        self.waiting += 1;
        if self.waiting == NAMES_IN_BATCH {
            self.collector.absorb(&mut self.batch);
            self.waiting = 0;
        }
    }

    pub fn finish(mut self) -> Vec<NameRow> {
        self.collector.absorb(&mut self.batch);
        let families = self.collector.finish([self.worker]).rows;
        rows(
            families.into_iter().map(|(pattern, share)| (pattern.to_string(), share)).collect(),
            self.unmatched,
            self.top,
        )
    }
}

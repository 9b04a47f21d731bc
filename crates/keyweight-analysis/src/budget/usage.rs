//! What the keys of each budget take.

use std::io::Read;

use keyweight_rdb::DataType;

use super::{Budget, Budgets};
use crate::ranking::Ranking;
use crate::scan::{Dump, KeyStats, Scan, Sink, Worker};
use crate::units::counted;
use crate::{Error, Weight};

/// The keys of some dumps, summed up for each budget.
pub struct Usage {
    pub(super) tallies: Vec<Tally>,
    pub(super) all: Weight,
    /// Each dump's name, and how many AOF commands follow it.
    pub(super) dumps: Vec<(String, u64)>,
    pub(super) is_filtered: bool,
    pub(super) is_what_if: bool,
    /// What the reader should know to judge the figures.
    pub notices: Vec<String>,
}

/// The keys of one budget.
pub(super) struct Tally {
    pub weight: Weight,
    pub largest_size: u64,
    /// `None` without collections.
    pub most_elements: Option<u64>,
    pub too_large: Offenders,
    pub too_long: Offenders,
    pub without_ttl: Offenders,
    /// To name where a limit on all of the keys is broken.
    pub largest: Ranking,
}

/// The keys that break a limit on single keys.
pub(super) struct Offenders {
    pub keys: u64,
    pub worst: Ranking,
}

impl Usage {
    /// Reads a dump once, and keeps the `top` worst keys for each limit.
    pub fn measure<R: Read + Send>(scan: Scan<R>, budgets: &Budgets, top: usize) -> Result<Self, Error> {
        let mut meter = Meter::new(budgets, top);
        let scanned = scan.run(&mut meter)?;
        let (name, mut notices) = (&scanned.dump.name, scanned.notices());
        if scanned.skipped_keys > 0 {
            notices.push(format!("{name}: filters hid {} from every budget", counted(scanned.skipped_keys, "key")));
        }
        let (is_filtered, is_what_if) = (!scanned.dump.filter.is_empty(), scanned.dump.recorded_model.is_some());
        Ok(Self {
            is_filtered,
            is_what_if,
            dumps: vec![(name.clone(), scanned.unread_commands())],
            notices,
            ..meter.usage
        })
    }

    /// The usage of no dumps.
    pub fn empty(budgets: &Budgets, top: usize) -> Self {
        let tallies = budgets.list.iter().map(|budget| Tally::new(budget, top)).collect();
        Self {
            tallies,
            all: Weight::default(),
            dumps: Vec::new(),
            is_filtered: false,
            is_what_if: false,
            notices: Vec::new(),
        }
    }

    /// Takes in other dumps, measured for the same budgets.
    pub fn merge(&mut self, other: Self) {
        let earlier_dumps = self.dumps.len();
        self.tallies.iter_mut().zip(other.tallies).for_each(|(sum, tally)| sum.merge(tally, earlier_dumps));
        self.all += other.all;
        self.dumps.extend(other.dumps);
        self.is_filtered |= other.is_filtered;
        self.is_what_if |= other.is_what_if;
        self.notices.extend(other.notices);
    }
}

impl Tally {
    fn new(budget: &Budget, top: usize) -> Self {
        let offenders = |top| Offenders { keys: 0, worst: Ranking::new(top) };
        let limits_all = budget.max_total_size.is_some() || budget.max_keys.is_some() || budget.max_growth.is_some();
        Self {
            weight: Weight::default(),
            largest_size: 0,
            most_elements: None,
            too_large: offenders(top),
            too_long: offenders(top),
            without_ttl: offenders(if budget.require_ttl { top } else { 0 }),
            largest: Ranking::new(if limits_all { top } else { 0 }),
        }
    }

    #[inline(always)]
    fn add(&mut self, budget: &Budget, name: &[u8], key: &KeyStats) {
        let size = key.footprint.size_in_bytes;
        self.weight += key.weight();
        self.largest_size = self.largest_size.max(size);
        self.largest.offer(size, name, key, 0);
        if budget.max_key_size.is_some_and(|limit| size > limit) {
            self.too_large.add(size, name, key);
        }
        if key.expiry.is_none() {
            self.without_ttl.add(size, name, key);
        }
        if let Some(elements) = key.elements.filter(|_| key.data_type != DataType::String) {
            self.most_elements = self.most_elements.max(Some(elements));
            if budget.max_elements.is_some_and(|limit| elements > limit) {
                self.too_long.add(elements, name, key);
            }
        }
    }

    fn rankings(&mut self) -> [&mut Ranking; 4] {
        [&mut self.too_large.worst, &mut self.too_long.worst, &mut self.without_ttl.worst, &mut self.largest]
    }

    fn merge(&mut self, other: Self, earlier_dumps: usize) {
        self.weight += other.weight;
        self.largest_size = self.largest_size.max(other.largest_size);
        self.most_elements = self.most_elements.max(other.most_elements);
        self.too_large.merge(other.too_large, earlier_dumps);
        self.too_long.merge(other.too_long, earlier_dumps);
        self.without_ttl.merge(other.without_ttl, earlier_dumps);
        self.largest.merge_after(other.largest, earlier_dumps);
    }
}

impl Offenders {
    #[inline(always)]
    fn add(&mut self, score: u64, name: &[u8], key: &KeyStats) {
        self.keys += 1;
        self.worst.offer(score, name, key, 0);
    }

    fn merge(&mut self, other: Self, earlier_dumps: usize) {
        self.keys += other.keys;
        self.worst.merge_after(other.worst, earlier_dumps);
    }
}

struct Meter<'b> {
    budgets: &'b Budgets,
    top: usize,
    usage: Usage,
}

impl<'b> Meter<'b> {
    fn new(budgets: &'b Budgets, top: usize) -> Self {
        Self { budgets, top, usage: Usage::empty(budgets, top) }
    }
}

impl Sink for Meter<'_> {
    type Worker = Self;

    fn worker(&mut self, _: &Dump) -> Self {
        Self::new(self.budgets, self.top)
    }

    fn commit(&mut self, worker: &mut Self) -> Result<(), Error> {
        for (sum, tally) in self.usage.tallies.iter_mut().zip(&mut worker.usage.tallies) {
            sum.rankings().into_iter().zip(tally.rankings()).for_each(|(sum, ranking)| sum.absorb(ranking));
        }
        Ok(())
    }

    fn retire(&mut self, worker: Self) {
        self.usage.merge(worker.usage);
    }
}

impl Worker for Meter<'_> {
    #[inline(always)]
    fn add(&mut self, name: &[u8], key: &KeyStats) {
        let Self { budgets, usage, .. } = self;
        usage.all += key.weight();
        budgets.each_match(name, |place| usage.tallies[place].add(&budgets.list[place], name, key));
    }
}

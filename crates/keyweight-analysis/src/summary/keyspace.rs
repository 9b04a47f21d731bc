//! Keys by database and slot, which decide the size of the server's own tables.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::Weight;
use crate::memory::Model;
use crate::report::{DatabaseRow, merge_rows};
use crate::scan::{Dump, KeyStats};
use crate::weight::total;

/// A database, and a slot in it. The slot is 0 unless a model keeps tables for each.
type Table = (u32, u16);

#[derive(Clone, Copy, Default)]
struct Contents {
    weight: Weight,
    expiring: u64,
}

/// The tables of one batch. A dump is written table by table, so there is seldom more than one.
pub(super) struct Runs {
    by_slot: bool,
    current: (Table, Contents),
    finished: Vec<(Table, Contents)>,
}

impl Runs {
    pub fn new(dump: &Dump) -> Self {
        let by_slot = dump.recorded_model.iter().chain([&dump.model]).any(Model::tables_per_slot);
        Self { by_slot, current: Default::default(), finished: Vec::new() }
    }

    /// In a cluster node's dump, `slot` must be the key's.
    #[inline(always)]
    pub fn add(&mut self, slot: u16, key: &KeyStats) {
        let table = (key.database, if self.by_slot { slot } else { 0 });
        if table != self.current.0 {
            self.start(table);
        }
        self.current.1.weight += key.weight();
        self.current.1.expiring += u64::from(key.expiry.is_some());
    }

    #[inline(never)]
    fn start(&mut self, table: Table) {
        let ended = std::mem::replace(&mut self.current, (table, Contents::default()));
        if ended.1.weight.keys > 0 {
            self.finished.push(ended);
        }
    }
}

#[derive(Default)]
pub(super) struct Keyspace(HashMap<Table, Contents>);

impl Keyspace {
    pub fn absorb(&mut self, runs: &mut Runs) {
        runs.start(runs.current.0);
        for (table, run) in runs.finished.drain(..) {
            let contents = self.0.entry(table).or_default();
            contents.weight += run.weight;
            contents.expiring += run.expiring;
        }
    }

    pub fn databases(&self) -> Vec<DatabaseRow> {
        merge_rows(self.0.iter().map(|(&(database, _), contents)| DatabaseRow {
            database,
            weight: contents.weight,
            keys_with_ttl: contents.expiring,
        }))
    }

    /// The memory of the keyspace and expiry tables.
    pub fn table_bytes(&self, model: &Model) -> u64 {
        let mut tables = BTreeMap::<Table, (u64, u64)>::new();
        for (&(database, slot), contents) in &self.0 {
            let (keys, expiring) =
                tables.entry((database, if model.tables_per_slot() { slot } else { 0 })).or_default();
            (*keys, *expiring) = (*keys + contents.weight.keys, *expiring + contents.expiring);
        }
        let fixed = model.database_bytes() * self.databases().len() as u64;
        total(tables.values().map(|&(keys, expiring)| model.table_bytes(keys, expiring)).chain([fixed]))
    }
}

//! What a server spends on finding keys.

use super::allocator::LARGEST;
use super::facts::{Cluster, Design, Keys, SlotTables};
use super::model::Model;
use super::object::{DICT_ENTRY, POINTER};
use super::table::{COLLIDING_ENTRY, Shape, Step};

impl Model {
    /// Whether each cluster slot has tables of its own, so that [`table_bytes`](Self::table_bytes) is for one slot.
    pub fn tables_per_slot(&self) -> bool {
        self.slot_tables().is_some()
    }

    /// The tables of names and of expiries for one database, or for one slot if
    /// [`tables_per_slot`](Self::tables_per_slot). `expiring` is how many of the `keys` have an expiry.
    pub fn table_bytes(&self, keys: u64, expiring: u64) -> u64 {
        let (keys, expiring) = (keys.min(LARGEST), expiring.min(LARGEST));
        let (keys_header, expiries_header) = self.slot_tables().map_or((0, 0), |slot| (slot.keys, slot.expiries));
        let expiry_entry = if matches!(self.line.keys, Keys::InObject(_)) { 0 } else { self.round(DICT_ENTRY) };
        let tables = self.table(keys, keys_header) + self.table(expiring, expiries_header) + expiry_entry * expiring;
        tables + if self.has_slot_tree() { slot_tree_trunk(keys) } else { 0 }
    }

    /// The fixed cost of a database that has keys.
    pub fn database_bytes(&self) -> u64 {
        if self.tables_per_slot() { 0 } else { self.line.keyspace.database }
    }

    fn slot_tables(&self) -> Option<SlotTables> {
        match self.line.keyspace.cluster {
            Cluster::Tables(tables) if self.settings.cluster => Some(tables),
            _ => None,
        }
    }

    fn table(&self, entries: u64, header: u64) -> u64 {
        if entries == 0 {
            return 0;
        }
        let design = self.line.tables.design;
        let shape = match self.slot_tables() {
            Some(SlotTables { presized: false, .. }) => Shape::after(design, false, &[Step::Insert(entries)]).0,
            // The task that grows full tables takes minutes to go round the slots.
            Some(_) => Shape::sized_for(design, entries),
            None => Shape { entries, ..self.database_table(entries + u64::from(self.line.keyspace.grows_when_full)) },
        };
        let beyond_buckets = match (design, self.line.keys) {
            (Design::Bucketed, _) => design.bucket_bytes() as f64 * shape.overflow_buckets(),
            (Design::Chained, Keys::InObject(_)) => COLLIDING_ENTRY as f64 * shape.collisions(),
            (Design::Chained, _) => 0.0,
        };
        header + shape.bucket_bytes() + beyond_buckets.round() as u64
    }

    /// The lines that do not size a slot's table ahead of a load do not size a database's either. It grows step by step,
    /// and a large one is left half moved.
    fn database_table(&self, entries: u64) -> Shape {
        /// About how many old buckets a background task empties in the half second after a load.
        const MOVED_AT_ONCE: u64 = 8192;

        let design = self.line.tables.design;
        let settled = Shape::sized_for(design, entries);
        if !matches!(self.line.keyspace.cluster, Cluster::Tables(SlotTables { presized: false, .. })) {
            return settled;
        }
        let (moving, _) = Shape::after(design, false, &[Step::Insert(entries + MOVED_AT_ONCE)]);
        if moving.buckets == settled.buckets { moving } else { settled }
    }

    /// Whether every name is kept again in a radix tree, behind its slot's number. The tree's shape depends on all the
    /// names together, so its parts here are averages, measured on names that start with one of a few prefixes.
    pub(super) fn has_slot_tree(&self) -> bool {
        self.settings.cluster && matches!(self.line.keyspace.cluster, Cluster::Tree)
    }

    /// A name's own node and leaf in that tree, and its share of a fork.
    pub(super) fn slot_tree_branch(&self, name: u64) -> u64 {
        self.round((4 + name).next_multiple_of(8) + POINTER) + 14
    }
}

/// The nodes for what the names of a slot have in common.
fn slot_tree_trunk(keys: u64) -> u64 {
    const FULL_SLOT: u64 = 150;
    (8 * keys).min(FULL_SLOT * 16384)
}

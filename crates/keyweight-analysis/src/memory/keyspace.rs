//! What a server spends on finding keys.

use super::allocator::LARGEST;
use super::facts::{Cluster, Design, Keys};
use super::model::Model;
use super::object::{DICT_ENTRY, POINTER};
use super::table::{COLLIDING_ENTRY, Shape};

impl Model {
    /// Whether each cluster slot has tables of its own, so that [`table_bytes`](Self::table_bytes) is for one slot.
    pub fn tables_per_slot(&self) -> bool {
        self.slot_headers().is_some()
    }

    /// The tables of names and of expiries for one database, or for one slot if
    /// [`tables_per_slot`](Self::tables_per_slot). `expiring` is how many of the `keys` have an expiry.
    pub fn table_bytes(&self, keys: u64, expiring: u64) -> u64 {
        let (keys, expiring) = (keys.min(LARGEST), expiring.min(LARGEST));
        let (keys_header, expiries_header) = self.slot_headers().unwrap_or_default();
        let expiry_entry = if matches!(self.line.keys, Keys::InObject(_)) { 0 } else { self.round(DICT_ENTRY) };
        self.table(keys, keys_header) + self.table(expiring, expiries_header) + expiry_entry * expiring
    }

    /// The fixed cost of a database that has keys.
    pub fn database_bytes(&self) -> u64 {
        if self.tables_per_slot() { 0 } else { self.line.keyspace.database }
    }

    fn slot_headers(&self) -> Option<(u64, u64)> {
        match self.line.keyspace.cluster {
            Cluster::Tables { keys, expiries } if self.settings.cluster => Some((keys, expiries)),
            _ => None,
        }
    }

    fn table(&self, entries: u64, header: u64) -> u64 {
        if entries == 0 {
            return 0;
        }
        // The task that grows full tables takes minutes to go round the slots.
        let spare = u64::from(self.line.keyspace.grows_when_full && !self.tables_per_slot());
        let design = self.line.tables.design;
        let shape = Shape { entries, ..Shape::sized_for(design, entries + spare) };
        let beyond_buckets = match (design, self.line.keys) {
            (Design::Bucketed, _) => design.bucket_bytes() as f64 * shape.overflow_buckets(),
            (Design::Chained, Keys::InObject(_)) => COLLIDING_ENTRY as f64 * shape.collisions(),
            (Design::Chained, _) => 0.0,
        };
        header + shape.bucket_bytes() + beyond_buckets.round() as u64
    }

    /// A name's share of the tree in which a cluster node before Redis 7.0 finds the keys of a slot.
    #[inline(never)]
    pub(super) fn slot_index(&self, name: u64) -> u64 {
        match self.line.keyspace.cluster {
            Cluster::Tree => self.round((4 + name).next_multiple_of(8) + POINTER) + 2 * POINTER,
            Cluster::Links { .. } | Cluster::Tables { .. } => 0,
        }
    }
}

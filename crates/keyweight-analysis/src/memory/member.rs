//! What one element of a hash table or a skip list takes.

use super::allocator::FRACTION;
use super::facts::Pairs;
use super::footprint::Cost;
use super::model::Model;
use super::object::{EMBEDDED_OVERHEAD, POINTER};

impl Model {
    /// A field and its value in a table.
    #[inline(never)]
    pub(super) fn work_out_pair(&self, field: u64, value: u64, expires: bool) -> Cost {
        /// An `ExpireMeta`, and the flags that say it is there.
        const FIELD_EXPIRY: u64 = 18;
        const LARGEST_JOINED: u64 = 128;
        let expires = u64::from(expires);
        match self.line.pairs {
            Pairs::Apart => Cost::both(self.round(self.string_bytes(field)) + self.round(self.string_bytes(value))),
            Pairs::TaggedField => {
                let header = 1 + 2 * u64::from(field >= 32) + 6 * u64::from(field >= 65536);
                let field = self.round(header + field + 1 + FIELD_EXPIRY * expires);
                Cost::both(field + self.round(self.string_bytes(value)))
            }
            Pairs::Joined { expiry, unrounded } => {
                // The shortest header has no bits to spare for saying what else the allocation holds.
                let (header, rest) = (self.string_header(field), expiry * expires + field + 1);
                let joined = header.max(3 * expires) + rest + value + EMBEDDED_OVERHEAD;
                if joined <= LARGEST_JOINED {
                    self.allocation(joined, unrounded)
                } else {
                    self.allocation(POINTER + header.max(3) + rest, unrounded) + self.work_out_string(value)
                }
            }
        }
    }

    /// The mean size of a skip list's node with its member, in [`FRACTION`]s of a byte.
    #[inline(never)]
    pub(super) fn work_out_sorted_member(&self, len: u64) -> u64 {
        let (skiplists, member) = (&self.line.skiplists, self.string_bytes(len));
        let (inside, apart) = if skiplists.embeds_member { (member, 0) } else { (0, self.round(member)) };
        self.allocator.skiplist_node(skiplists.node + inside) + apart * FRACTION
    }
}

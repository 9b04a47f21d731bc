//! What a scan learns about one key.

use keyweight_rdb::DataType;

use crate::Weight;
use crate::memory::Footprint;

/// All that is known of a key but its name.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct KeyStats {
    /// The database number.
    pub database: u32,
    /// What the value is.
    pub data_type: DataType,
    /// Its encoding and memory.
    pub footprint: Footprint,
    /// In a what-if, its encoding and memory on the server that wrote the dump.
    pub recorded_footprint: Option<Footprint>,
    /// The answer to `STRLEN`, `HLEN`, `XLEN` and so on. Only a module knows how many elements its value has.
    pub elements: Option<u64>,
    /// The length of the longest field, value or member as text, if the [`Worker`](super::Worker) needs it.
    pub longest: Option<u64>,
    /// The bytes that the key takes in the dump.
    pub serialized_bytes: u64,
    /// When it expires, in Unix milliseconds.
    pub expiry: Option<i64>,
    /// Seconds since the last access, under an LRU policy.
    pub idle_seconds: Option<u64>,
    /// The logarithmic access counter, under an LFU policy.
    pub frequency: Option<u8>,
}

impl KeyStats {
    /// The key as a group of one.
    #[inline(always)]
    pub fn weight(&self) -> Weight {
        self.footprint.into()
    }
}

impl From<Footprint> for Weight {
    #[inline(always)]
    fn from(footprint: Footprint) -> Self {
        Self { keys: 1, size_in_bytes: footprint.size_in_bytes, allocated_bytes: footprint.allocated_bytes }
    }
}

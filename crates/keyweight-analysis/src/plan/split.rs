//! The shards that replace a key, and how many there should be.

use keyweight_rdb::DataType;
use serde::Serialize;

use crate::Weight;
use crate::memory::Encoding;

/// The most shards in a plan: the last prime below the number of slots.
pub const MOST_SHARDS: u64 = 16381;
/// Half of the count at which a collection is big, so that a shard can double.
const SHARD_ELEMENTS: u64 = 2500;
const SHARD_BYTES: u64 = 1 << 20;
/// With its header, a piece fills an allocation of 8 KiB, and is not a big string itself.
const PIECE_BYTES: u64 = 8180;

/// How elements find their shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Rule {
    /// The CRC-32 of the field or member, modulo the number of shards.
    Crc32 {
        /// The number of shards.
        modulo: u64,
    },
    /// The index in a list or the offset in a string, divided by a fixed length.
    Position {
        /// The elements or bytes in each shard but the last.
        length: u64,
    },
}

/// The keys that replace a big one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Split {
    /// How many there are.
    pub shard_count: u64,
    /// Each is named by this and its number, from 0. No key in the input starts with it.
    pub prefix: String,
    /// How an element finds its shard.
    pub rule: Rule,
    /// The elements in a shard.
    pub elements: Balance,
    /// The `MEMORY USAGE` of a shard.
    pub size_in_bytes: Balance,
    /// How many cluster slots they fall in.
    pub slots: u64,
    /// All of them together. A shard without elements is no key.
    pub after: Weight,
    /// Each of them.
    pub shards: Vec<Shard>,
}

/// How even the shards are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// The least.
    pub min: u64,
    /// The mean, rounded.
    pub mean: u64,
    /// The most.
    pub max: u64,
}

/// One of the new keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shard {
    /// Its name.
    pub key: String,
    /// Its elements, or a string's bytes.
    pub num_elements: u64,
    /// Its `MEMORY USAGE`.
    pub size_in_bytes: u64,
    /// Its encoding, if it has any elements.
    pub encoding: Option<Encoding>,
    /// Its cluster slot.
    pub slot: u16,
}

impl Rule {
    /// The rule for a key that can be split, with `shards` shards or as many as it needs.
    pub(super) fn choose(data_type: DataType, elements: u64, size_in_bytes: u64, shards: Option<u64>) -> Option<Self> {
        let count = elements.max(1);
        let needed = count.div_ceil(SHARD_ELEMENTS).max(size_in_bytes.div_ceil(SHARD_BYTES)).min(count);
        let position = |usual: u64| {
            let length = shards.map_or(usual, |shards| count.div_ceil(shards.max(1)));
            Self::Position { length: length.max(count.div_ceil(MOST_SHARDS)) }
        };
        match data_type {
            // A CRC is linear, so a power of two would see only part of how names differ.
            DataType::Hash | DataType::Set | DataType::SortedSet => {
                let is_prime = |&number: &u64| (2..=number.isqrt()).all(|factor| number % factor != 0);
                let prime = || (needed.max(2)..MOST_SHARDS).find(is_prime);
                Some(Self::Crc32 { modulo: shards.or_else(prime).unwrap_or(MOST_SHARDS).clamp(1, MOST_SHARDS) })
            }
            DataType::List => {
                let fitting = u128::from(count) * u128::from(SHARD_BYTES) / u128::from(size_in_bytes.max(1));
                Some(position(fitting.clamp(1, SHARD_ELEMENTS.into()) as u64))
            }
            DataType::String => Some(position(PIECE_BYTES)),
            _ => None,
        }
    }
}

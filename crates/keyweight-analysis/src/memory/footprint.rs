//! What the model says about one key.

use std::fmt;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// The memory of one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
// The two sizes are kept apart, because one wide load of two fresh stores stalls the processor.
#[repr(C)]
pub struct Footprint {
    /// The answer to `MEMORY USAGE key SAMPLES 0`.
    pub size_in_bytes: u64,
    /// The answer to `OBJECT ENCODING`.
    pub encoding: Encoding,
    /// How far `size_in_bytes` can be trusted.
    pub estimate: Estimate,
    /// What the allocator holds for the key, without its share of the keyspace and expiry tables.
    pub allocated_bytes: u64,
}

/// How a server keeps a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    /// A string that is an integer, kept in its object.
    Int,
    /// A short string in the allocation of its object.
    Embstr,
    /// A string on its own, and any value that only its module knows.
    #[default]
    Raw,
    /// A sorted array of integers.
    Intset,
    /// One blob, before Redis 7.0.
    Ziplist,
    /// One blob.
    Listpack,
    /// One blob of fields, values and their expiries.
    Listpackex,
    /// A linked list of blobs.
    Quicklist,
    /// A hash table.
    Hashtable,
    /// A skip list and a hash table.
    Skiplist,
    /// A radix tree of blobs.
    Stream,
    /// An array in slices.
    SlicedArray,
}

impl Encoding {
    /// The server's word for it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Embstr => "embstr",
            Self::Raw => "raw",
            Self::Intset => "intset",
            Self::Ziplist => "ziplist",
            Self::Listpack => "listpack",
            Self::Listpackex => "listpackex",
            Self::Quicklist => "quicklist",
            Self::Hashtable => "hashtable",
            Self::Skiplist => "skiplist",
            Self::Stream => "stream",
            Self::SlicedArray => "sliced-array",
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// How far a size can be trusted. The greater of two is the less certain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Estimate {
    /// The server gives this very number.
    #[default]
    Exact,
    /// The server draws random numbers, and this is the mean or the likeliest outcome.
    Expected,
    /// The dump or the model lacks something that the size depends on.
    Rough,
}

impl Estimate {
    /// `exact`, `expected` or `rough`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Expected => "expected",
            Self::Rough => "rough",
        }
    }

    /// This where `applies`, and otherwise no doubt at all.
    #[inline(always)]
    pub(super) fn when(self, applies: bool) -> Self {
        if applies { self } else { Self::Exact }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// What it would take to pack a table that is not far over its limits. At least one of the limits is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cliff {
    /// The limit on the number of elements, if the key is over it.
    pub entries: Option<Limit>,
    /// The limit on the length of an element, if the key is over it.
    pub value: Option<Limit>,
    /// The key's allocated bytes once it is packed.
    pub allocated_bytes: u64,
}

/// An encoding limit that a key is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// Its name on the modelled server, such as `hash-max-listpack-entries`.
    pub setting: &'static str,
    /// The value that the model assumes.
    pub current: u64,
    /// The least value that the key is within.
    pub needed: u64,
}

/// The two sizes of a part of a key. Sums saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Cost {
    /// What `MEMORY USAGE` counts.
    pub reported: u64,
    /// What the allocator holds.
    pub held: u64,
}

impl Cost {
    #[inline(always)]
    pub const fn both(bytes: u64) -> Self {
        Self { reported: bytes, held: bytes }
    }

    pub const fn unreported(held: u64) -> Self {
        Self { reported: 0, held }
    }

    pub const fn reported_if(self, is_reported: bool) -> Self {
        if is_reported { self } else { Self::unreported(self.held) }
    }

    pub const fn times(self, count: u64) -> Self {
        Self { reported: self.reported.saturating_mul(count), held: self.held.saturating_mul(count) }
    }

    /// Adds `sum` as the servers that sample do: they take a mean over `count` as a double and multiply it back, which
    /// can come out one byte short.
    pub fn plus_averaged(self, sum: Self, count: u64) -> Self {
        let count = count.max(1) as f64;
        let reported = (self.reported as f64 + sum.reported as f64 / count * count) as u64;
        Self { reported, ..self + sum }
    }

    #[inline(always)]
    pub const fn labelled(self, encoding: Encoding, estimate: Estimate) -> Footprint {
        Footprint { encoding, size_in_bytes: self.reported, allocated_bytes: self.held, estimate }
    }
}

impl Add for Cost {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { reported: self.reported.saturating_add(other.reported), held: self.held.saturating_add(other.held) }
    }
}

impl AddAssign for Cost {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

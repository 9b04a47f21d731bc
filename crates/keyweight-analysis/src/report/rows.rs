//! The rows of a report, other than patterns and expiries.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::merge::{Row, merge_rows};
use crate::Weight;
use crate::big::Bigness;
use crate::memory::{Assumptions, Encoding, Estimate};
use crate::pattern::Pattern;

/// One dump.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Source {
    /// Its path, or `stdin`.
    pub name: String,
    /// The product and version that wrote it.
    pub server: String,
    /// Its header, such as `REDIS0011`.
    pub format: String,
    /// When the save began, in Unix seconds.
    pub ctime: Option<i64>,
    /// Its length, uncompressed.
    pub dump_bytes: u64,
    /// Its verified checksum in hexadecimal, unless the server computed none.
    pub checksum: Option<String>,
    /// The ID that a primary shares with its replicas, if the dump records it.
    pub replication_id: Option<String>,
    /// AOF commands that follow it and were not analysed.
    pub unread_commands: u64,
    /// The server and allocator that the sizes are for.
    pub model: Assumptions,
    /// In a what-if, the server and allocator that the recorded sizes are for.
    pub recorded_model: Option<Assumptions>,
    /// Its keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The allocated bytes plus the keyspace tables.
    pub dataset_bytes: u64,
    /// The bytes that the keys take in the dump.
    pub serialized_bytes: u64,
    /// Keys that the filters left out.
    pub skipped_keys: u64,
    /// The server's own `used_memory` when it saved.
    pub used_memory: Option<u64>,
    /// Whether its keys have LFU counters or LRU idle times.
    #[serde(default)]
    pub records_usage: bool,
}

/// An input that could not be read to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Failure {
    /// Its path, or `stdin`.
    pub source: String,
    /// What is wrong with it.
    pub error: String,
    /// Whether its keys ahead of the damage count. Otherwise none of them does.
    pub salvaged: bool,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let outcome = if self.salvaged { "counts only as far as its damage" } else { "is left out" };
        write!(f, "the result is partial: {} {outcome}: {}", self.source, self.error)
    }
}

/// The keys of a what-if, as the dumps record them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct WhatIf {
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The allocated bytes plus the keyspace tables.
    pub dataset_bytes: u64,
    /// By type, the heaviest first.
    pub types: Vec<TypeRow>,
}

/// The keys of one database.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DatabaseRow {
    /// Its number.
    pub database: u32,
    /// Its keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// Those with an expiry.
    pub keys_with_ttl: u64,
}

impl Row for DatabaseRow {
    type Label = u32;

    fn label(&self) -> u32 {
        self.database
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
        self.keys_with_ttl = self.keys_with_ttl.saturating_add(other.keys_with_ttl);
    }
}

/// The keys of one type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TypeRow {
    /// The server's answer to `TYPE`.
    #[serde(rename = "type")]
    pub data_type: String,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
    /// The sum of their `num_elements`, which for strings is bytes.
    pub elements: u64,
    /// By encoding, the heaviest first.
    pub encodings: Vec<EncodingRow>,
}

impl Row for TypeRow {
    type Label = String;

    fn label(&self) -> String {
        self.data_type.clone()
    }

    fn heft(&self) -> u64 {
        self.weight.allocated_bytes
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
        self.elements = self.elements.saturating_add(other.elements);
        self.encodings = merge_rows(self.encodings.drain(..).chain(other.encodings));
    }
}

/// The keys of one type in one encoding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct EncodingRow {
    /// The server's answer to `OBJECT ENCODING`.
    pub encoding: Encoding,
    /// The keys and their memory.
    #[serde(flatten)]
    pub weight: Weight,
}

impl Row for EncodingRow {
    type Label = Encoding;

    fn label(&self) -> Encoding {
        self.encoding
    }

    fn heft(&self) -> u64 {
        self.weight.allocated_bytes
    }

    fn absorb(&mut self, other: Self) {
        self.weight += other.weight;
    }
}

/// One key, with the columns of the per-key listing. A report inflates no values, so it lacks `len_largest_element`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KeyRow {
    /// The database number.
    pub database: u32,
    /// The server's answer to `TYPE`.
    #[serde(rename = "type")]
    pub data_type: String,
    /// The name as printable text, or redacted.
    pub key: String,
    /// The server's answer to `MEMORY USAGE`.
    pub size_in_bytes: u64,
    /// The server's answer to `OBJECT ENCODING`.
    pub encoding: Encoding,
    /// The server's answer to `STRLEN`, `HLEN` and so on.
    pub num_elements: Option<u64>,
    /// When it expires, in RFC 3339.
    pub expiry: Option<String>,
    /// What the allocator really holds for it.
    pub allocated_bytes: u64,
    /// The bytes that it takes in the dump.
    pub serialized_bytes: u64,
    /// How sure the sizes are.
    pub estimate: Estimate,
    /// Seconds since the last access, under an LRU policy.
    pub idle_seconds: Option<u64>,
    /// The logarithmic access counter, under an LFU policy.
    pub frequency: Option<u8>,
    /// Its cluster slot. Null if redacted, since a slot is a hash of the name without a secret.
    pub slot: Option<u16>,
    /// The name of its dump.
    pub source: String,
    /// Null under every threshold.
    pub severity: Option<Bigness>,
    /// Its family.
    pub pattern: Option<Pattern>,
}

/// A key that stands for a group: enough to find it again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KeyRef {
    /// The name as printable text, or redacted.
    pub key: String,
    /// The database number.
    pub database: u32,
    /// The name of its dump.
    pub source: String,
    /// The server's answer to `MEMORY USAGE`.
    pub size_in_bytes: u64,
    /// The server's answer to `STRLEN`, `HLEN` and so on; 0 for a module's value.
    pub num_elements: u64,
}

impl KeyRef {
    /// Lower is larger. Ties go to the first name.
    pub(crate) fn rank(&self) -> impl Ord + use<'_> {
        (Reverse(self.size_in_bytes), &self.key, self.database, &self.source)
    }
}

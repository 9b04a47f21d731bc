//! The ways in which release lines differ. All sizes are bytes on a 64-bit machine, before the allocator rounds them.

use keyweight_rdb::{Container, Product};

/// All that the formulas know of one release line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Line {
    pub product: Product,
    /// Major and minor.
    pub version: (u32, u32),
    /// Whether its sizes were compared with those of a server that runs the same code.
    pub checked: bool,
    /// The format that it writes, and the newest that it reads.
    pub rdb_version: u16,
    pub keys: Keys,
    pub strings: Strings,
    pub blobs: Blobs,
    pub lists: Lists,
    pub tables: Tables,
    pub loader: Loader,
    pub pairs: Pairs,
    pub field_expiries: FieldExpiries,
    pub skiplists: Skiplists,
    pub streams: Streams,
    pub has_arrays: bool,
    pub keyspace: Keyspace,
}

/// Where a key's name lives.
#[derive(Clone, Copy, Debug)]
pub(super) enum Keys {
    /// In a string of its own, which a `dictEntry` points at.
    Apart,
    /// In the keyspace table's entry.
    InEntry,
    /// In the value's object, with the expiry.
    InObject(Embedding),
}

/// When a string's bytes join the name in the object.
#[derive(Clone, Copy, Debug)]
pub(super) struct Embedding {
    /// The most that name and value may take together.
    pub limit: u64,
    /// Whether the name's header and terminator count towards the limit.
    pub counts_header: bool,
    pub expiry: ExpiryRoom,
    /// Whether the value takes the place of the object's pointer.
    pub reuses_pointer: bool,
    /// Whether the name is reported when the value is not embedded.
    pub reports_name: bool,
}

/// Whether an expiry counts towards the limit on embedding.
#[derive(Clone, Copy, Debug)]
pub(super) enum ExpiryRoom {
    Free,
    /// The key is built with its expiry.
    Counted,
    /// The expiry is added to a finished key, and takes the allocation's slack if that is enough.
    CountedBeyondSlack,
}

/// `sds` strings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strings {
    /// The lengths from which the header takes 5 and 9 bytes.
    pub wider_from: [u64; 2],
    /// Strings of 1 to this many bytes are reported as requested and not as allocated.
    pub unrounded_up_to: u64,
    /// The same for an `embstr`, where names are kept apart.
    pub embedded_unrounded: bool,
}

/// Ziplists, listpacks and intsets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blobs {
    pub container: Container,
    /// Whether a blob is reported by its length and not as allocated.
    pub unrounded: bool,
    /// Whether small sets and lists are listpacks too.
    pub sets_and_lists: bool,
    pub scores: Scores,
    /// Whether a listpack entry of 2^14 - 1, 2^21 - 1 or 2^28 - 1 bytes has a back-length that is a byte too wide.
    pub pads_back_lengths: bool,
}

/// How a score is printed into a blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scores {
    /// Always as text: whole numbers up to 2^52 in full, and others with `%.17g`.
    Text,
    /// Whole numbers up to 2^62 as integers, and others with `%.17g`.
    Printf,
    /// The same with Grisu2.
    Grisu,
}

/// `quicklist` and `quicklistNode`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lists {
    pub header: u64,
    pub node: u64,
    /// Whether the reported mean is over the elements and not the nodes.
    pub averages_elements: bool,
    /// Whether an element over the node size gets a node without a listpack.
    pub plain_nodes: bool,
}

/// The hash tables of sets, hashes and sorted sets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tables {
    pub design: Design,
    /// Whether `MEMORY USAGE` multiplies a mean. Later servers keep a running sum.
    pub averaged: bool,
    pub set: Table,
    pub hash: Table,
    pub sorted_set: Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Design {
    /// `dict`: a pointer a bucket, and chains of entries.
    Chained,
    /// `hashtable`: 64-byte buckets of seven pointers, and overflow buckets.
    Bucketed,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Table {
    pub header: u64,
    /// Bytes after the header that are allocated but not reported.
    pub metadata: u64,
    pub entries: Entries,
}

/// What a table allocates for its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entries {
    /// A `dictEntry` for each.
    Each,
    /// The same, but reported as if it had no value.
    EachUnderstated,
    /// A 16-byte entry for each but the last of a chain, though this much is reported for every element.
    Colliding { reported: u64 },
    /// The same, reported as it is.
    CollidingReported,
    /// Nothing but overflow buckets.
    None,
}

/// How the loader sizes a table that began as a blob.
#[derive(Clone, Copy, Debug)]
pub(super) struct Loader {
    pub presizes_hash: bool,
    pub presizes_sorted_set: bool,
    /// Whether making room for fewer elements than a table has buckets shrinks it.
    pub reserve_shrinks: bool,
    pub second_reserve: SecondReserve,
}

/// What the loader makes room for after a long element has turned a hash into a table.
#[derive(Clone, Copy, Debug)]
pub(super) enum SecondReserve {
    /// The fields still to come, if more than four.
    Rest,
    /// The fields still to come, however few.
    AnyRest,
    /// All fields, if more than four.
    All,
}

/// How a hash table keeps a field and its value.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pairs {
    /// As two strings.
    Apart,
    /// The field is an `mstr`, which can carry an expiry.
    TaggedField,
    /// In one allocation while that is small.
    Joined { expiry: u64, unrounded: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FieldExpiries {
    Unsupported,
    /// Redis: a `listpackEx` of this size, or a table with `ebuckets`.
    Buckets {
        listpack_header: u64,
    },
    /// Valkey: always a table, with a `vset`.
    VolatileSet,
}

/// `zset`, `zskiplist` and `zskiplistNode`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Skiplists {
    /// A node without its levels and its member.
    pub node: u64,
    pub embeds_member: bool,
    /// The structs and the head node, as reported and as allocated.
    pub fixed_reported: u64,
    pub fixed_held: u64,
}

/// `stream`, `streamCG`, `streamConsumer` and `streamNACK`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Streams {
    pub header: u64,
    pub reports_header: bool,
    /// Whether a node is reported by its length and not as allocated.
    pub unrounded_nodes: bool,
    pub group: u64,
    pub consumer: u64,
    pub pending: u64,
    pub trees: Trees,
    /// Whether a tree leads from each pending ID to the groups that have it.
    pub indexes_pending: bool,
    pub producers: Producers,
}

/// How a stream's radix trees are reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trees {
    /// By a guess from the numbers of keys and nodes.
    Guessed,
    /// Trees of IDs as allocated, with a mean over consumers and over groups.
    Averaged,
    /// All trees as allocated, and consumers' names as strings.
    Counted,
}

/// Idempotent producers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Producers {
    Unsupported,
    NamesUnreported,
    NamesReported,
}

/// The tables of names and of expiries.
#[derive(Clone, Copy, Debug)]
pub(super) struct Keyspace {
    /// Whether a background task doubles a table that is exactly full.
    pub grows_when_full: bool,
    /// What a database costs once it has a key.
    pub database: u64,
    pub cluster: Cluster,
}

/// How a cluster node finds the keys of a slot.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cluster {
    /// One radix tree of every name.
    Tree,
    /// Two more pointers in each `dictEntry`, of which this much is reported.
    Links { reported: u64 },
    /// Tables for each slot.
    Tables(SlotTables),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SlotTables {
    /// What a slot costs once it has a key, and once it has an expiry, besides the buckets.
    pub keys: u64,
    pub expiries: u64,
    /// Whether the loader sizes them by the dump's hints. If not, they grow with the inserts.
    pub presized: bool,
}

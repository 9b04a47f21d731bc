//! The release lines. Each is an earlier one, with what changed.

use std::ops::RangeInclusive;

use keyweight_rdb::{Container, Product};

use super::facts::*;

/// Each product's lines, oldest first.
pub(super) static LINES: &[Line] = &[
    REDIS_6_0, REDIS_6_2, REDIS_7_0, REDIS_7_2, REDIS_7_4, REDIS_8_0, REDIS_8_2, REDIS_8_4, REDIS_8_6, REDIS_8_8,
    VALKEY_7_2, VALKEY_8_0, VALKEY_8_1, VALKEY_9_0, VALKEY_9_1,
];

/// The patch releases that differ from their line.
pub(super) static PATCHES: &[(RangeInclusive<u32>, Line)] = &[
    // These report strings by their length, which is not modelled.
    (0..=8, Line { checked: false, ..REDIS_6_0 }),
    (0..=4, Line { streams: REDIS_6_0.streams, ..REDIS_6_2 }),
    (12..=u32::MAX, Line { streams: Streams { unrounded_nodes: false, ..REDIS_6_2.streams }, ..REDIS_6_2 }),
    (0..=9, Line { streams: Streams { unrounded_nodes: true, ..REDIS_7_0.streams }, ..REDIS_7_0 }),
    (0..=1, Line { checked: false, keys: Keys::InObject(Embedding { reports_name: false, ..EMBEDDING }), ..REDIS_8_2 }),
    (4..=u32::MAX, Line { checked: false, keys: Keys::InObject(VALKEY_EMBEDDING), ..VALKEY_8_1 }),
];

const fn table(header: u64, entries: Entries) -> Table {
    Table { header, metadata: 0, entries }
}

const fn tables(design: Design, each: Table) -> Tables {
    Tables { design, averaged: true, set: each, hash: each, sorted_set: each }
}

const fn slots(keys: u64, expiries: u64, presized: bool) -> Cluster {
    Cluster::Tables(SlotTables { keys, expiries, presized })
}

/// A `dict` without values, which is reported as if it had them.
const KEYS_ONLY: Table = table(56, Entries::Colliding { reported: 24 });

/// Strings whose header must also be able to hold the size of their allocation.
const ROOMY_STRINGS: Strings = Strings { wider_from: [253, 65531], ..REDIS_7_0.strings };

const EMBEDDING: Embedding = Embedding {
    limit: 41,
    counts_header: false,
    expiry: ExpiryRoom::Counted,
    reuses_pointer: false,
    reports_name: true,
};

const REDIS_6_0: Line = Line {
    product: Product::Redis,
    version: (6, 0),
    checked: true,
    rdb_version: 9,
    keys: Keys::Apart,
    strings: Strings { wider_from: [256, 65536], unrounded_up_to: 0, embedded_unrounded: true },
    blobs: Blobs {
        container: Container::Ziplist,
        unrounded: true,
        sets_and_lists: false,
        scores: Scores::Text,
        pads_back_lengths: true,
    },
    lists: Lists { header: 40, node: 32, averages_elements: false, plain_nodes: false },
    tables: tables(Design::Chained, table(96, Entries::Each)),
    loader: Loader {
        presizes_hash: false,
        presizes_sorted_set: false,
        reserve_shrinks: true,
        second_reserve: SecondReserve::Rest,
    },
    pairs: Pairs::Apart,
    field_expiries: FieldExpiries::Unsupported,
    skiplists: Skiplists { node: 24, embeds_member: false, fixed_reported: 688, fixed_held: 688 },
    streams: Streams {
        header: 40,
        reports_header: false,
        unrounded_nodes: true,
        group: 32,
        consumer: 24,
        pending: 24,
        trees: Trees::Guessed,
        indexes_pending: false,
        producers: Producers::Unsupported,
    },
    has_arrays: false,
    keyspace: Keyspace { grows_when_full: false, database: 0, cluster: Cluster::Tree },
};

const REDIS_6_2: Line =
    Line { version: (6, 2), streams: Streams { reports_header: true, ..REDIS_6_0.streams }, ..REDIS_6_0 };

const REDIS_7_0: Line = Line {
    version: (7, 0),
    rdb_version: 10,
    strings: Strings { embedded_unrounded: false, ..REDIS_6_2.strings },
    blobs: Blobs { container: Container::Listpack, unrounded: false, scores: Scores::Printf, ..REDIS_6_2.blobs },
    lists: Lists { node: 40, ..REDIS_6_2.lists },
    tables: tables(Design::Chained, table(56, Entries::Each)),
    loader: Loader { presizes_hash: true, ..REDIS_6_2.loader },
    streams: Streams { header: 80, unrounded_nodes: false, group: 40, ..REDIS_6_2.streams },
    keyspace: Keyspace { cluster: Cluster::Links { reported: 16 }, ..REDIS_6_2.keyspace },
    ..REDIS_6_2
};

const REDIS_7_2: Line = Line {
    version: (7, 2),
    rdb_version: 11,
    blobs: Blobs { sets_and_lists: true, scores: Scores::Grisu, ..REDIS_7_0.blobs },
    tables: Tables { set: KEYS_ONLY, ..REDIS_7_0.tables },
    loader: Loader { presizes_sorted_set: true, ..REDIS_7_0.loader },
    streams: Streams { consumer: 32, ..REDIS_7_0.streams },
    keyspace: Keyspace { cluster: Cluster::Links { reported: 8 }, ..REDIS_7_0.keyspace },
    ..REDIS_7_0
};

const REDIS_7_4: Line = Line {
    version: (7, 4),
    rdb_version: 12,
    lists: Lists { plain_nodes: true, ..REDIS_7_2.lists },
    loader: Loader { reserve_shrinks: false, ..REDIS_7_2.loader },
    pairs: Pairs::TaggedField,
    field_expiries: FieldExpiries::Buckets { listpack_header: 32 },
    keyspace: Keyspace { grows_when_full: true, database: 0, cluster: slots(64, 64, false) },
    ..REDIS_7_2
};

const REDIS_8_0: Line = Line {
    version: (8, 0),
    lists: Lists { averages_elements: true, ..REDIS_7_4.lists },
    keyspace: Keyspace { database: 2600, cluster: slots(2560, 64, false), ..REDIS_7_4.keyspace },
    ..REDIS_7_4
};

const REDIS_8_2: Line = Line {
    version: (8, 2),
    keys: Keys::InObject(EMBEDDING),
    strings: ROOMY_STRINGS,
    tables: Tables { sorted_set: table(56, Entries::EachUnderstated), ..REDIS_8_0.tables },
    streams: Streams { header: 112, pending: 32, indexes_pending: true, ..REDIS_8_0.streams },
    field_expiries: FieldExpiries::Buckets { listpack_header: 24 },
    ..REDIS_8_0
};

const REDIS_8_4: Line = Line { version: (8, 4), checked: false, rdb_version: 12, ..REDIS_8_6 };

const REDIS_8_6: Line = Line {
    version: (8, 6),
    rdb_version: 13,
    keys: Keys::InObject(Embedding { expiry: ExpiryRoom::Free, ..EMBEDDING }),
    strings: Strings { unrounded_up_to: 31, ..ROOMY_STRINGS },
    blobs: Blobs { unrounded: true, ..REDIS_8_2.blobs },
    lists: Lists { header: 48, ..REDIS_8_2.lists },
    tables: Tables {
        averaged: false,
        sorted_set: KEYS_ONLY,
        ..tables(Design::Chained, Table { metadata: 8, ..KEYS_ONLY })
    },
    loader: Loader { second_reserve: SecondReserve::All, ..REDIS_8_2.loader },
    pairs: Pairs::Joined { expiry: 16, unrounded: true },
    skiplists: Skiplists { node: 16, embeds_member: true, fixed_reported: 696, fixed_held: 696 },
    streams: Streams {
        header: 160,
        unrounded_nodes: true,
        group: 56,
        pending: 64,
        trees: Trees::Counted,
        producers: Producers::NamesUnreported,
        ..REDIS_8_2.streams
    },
    keyspace: Keyspace { cluster: slots(2624, 0, true), ..REDIS_8_2.keyspace },
    ..REDIS_8_2
};

const REDIS_8_8: Line = Line {
    version: (8, 8),
    rdb_version: 14,
    blobs: Blobs { pads_back_lengths: false, ..REDIS_8_6.blobs },
    streams: Streams { group: 64, producers: Producers::NamesReported, ..REDIS_8_6.streams },
    has_arrays: true,
    keyspace: Keyspace { database: 0, cluster: slots(160, 0, true), ..REDIS_8_6.keyspace },
    ..REDIS_8_6
};

/// The fork renamed things, and changed no struct and no step of the loader.
const VALKEY_7_2: Line = Line { product: Product::Valkey, ..REDIS_7_2 };

const VALKEY_8_0: Line = Line {
    product: Product::Valkey,
    version: (8, 0),
    rdb_version: 11,
    keys: Keys::InEntry,
    tables: Tables { set: table(56, Entries::CollidingReported), ..REDIS_7_4.tables },
    pairs: Pairs::Apart,
    field_expiries: FieldExpiries::Unsupported,
    keyspace: Keyspace { cluster: slots(80, 80, false), ..REDIS_7_4.keyspace },
    ..REDIS_7_4
};

const VALKEY_EMBEDDING: Embedding = Embedding { expiry: ExpiryRoom::CountedBeyondSlack, ..EMBEDDING };

const VALKEY_8_1: Line = Line {
    version: (8, 1),
    keys: Keys::InObject(Embedding { reports_name: false, ..VALKEY_EMBEDDING }),
    strings: ROOMY_STRINGS,
    tables: tables(Design::Bucketed, table(72, Entries::None)),
    loader: Loader { second_reserve: SecondReserve::AnyRest, ..VALKEY_8_0.loader },
    pairs: Pairs::Joined { expiry: 8, unrounded: false },
    streams: Streams { trees: Trees::Averaged, ..VALKEY_8_0.streams },
    keyspace: Keyspace { grows_when_full: false, database: 0, cluster: slots(96, 96, true) },
    ..VALKEY_8_0
};

const VALKEY_9_0_EMBEDDING: Embedding = Embedding { limit: 43, counts_header: true, ..VALKEY_EMBEDDING };

const VALKEY_9_0: Line = Line {
    version: (9, 0),
    rdb_version: 80,
    keys: Keys::InObject(VALKEY_9_0_EMBEDDING),
    tables: Tables { hash: table(80, Entries::None), ..VALKEY_8_1.tables },
    field_expiries: FieldExpiries::VolatileSet,
    ..VALKEY_8_1
};

const VALKEY_9_1: Line = Line {
    version: (9, 1),
    blobs: Blobs { pads_back_lengths: false, ..VALKEY_9_0.blobs },
    keys: Keys::InObject(Embedding { limit: 115, reuses_pointer: true, ..VALKEY_9_0_EMBEDDING }),
    tables: Tables { hash: table(88, Entries::None), ..tables(Design::Bucketed, table(80, Entries::None)) },
    skiplists: Skiplists { node: 17, embeds_member: true, fixed_reported: 544, fixed_held: 656 },
    ..VALKEY_9_0
};

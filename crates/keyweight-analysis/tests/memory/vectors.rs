//! Single keys whose sizes were read from running servers.

use keyweight_analysis::memory::{Encoding, Estimate, Limit, Model, Quantum};
use keyweight_rdb::Origin;

use crate::build::*;
use crate::measure::origin;

/// Each server with its allocator's step, and its column in the table below.
const SERVERS: [(&str, Quantum, usize); 11] = [
    ("redis-6.2", Quantum::Eight, 0),
    ("redis-7.0", Quantum::Eight, 1),
    ("redis-7.2", Quantum::Eight, 2),
    ("redis-7.4", Quantum::Eight, 2),
    ("redis-8.0", Quantum::Sixteen, 2),
    ("valkey-8.0", Quantum::Sixteen, 2),
    ("redis-8.6", Quantum::Eight, 3),
    ("redis-8.8", Quantum::Eight, 3),
    ("valkey-8.1.1", Quantum::Sixteen, 4),
    ("valkey-9.0", Quantum::Eight, 5),
    ("valkey-9.1", Quantum::Eight, 6),
];

#[test]
fn small_keys_have_the_servers_sizes() {
    let long = "x".repeat(100);
    let pairs = |name, texts: [&str; 4]| record(4, name, [number(2), texts.map(string).concat()].concat());
    let keys = [
        (record(0, "user:1", string("hello")), [55, 64, 64, 40, 48, 40, 32]),
        (record(0, "user:2", string("12345")), [48, 48, 48, 32, 16, 32, 32]),
        ([EXPIRY, &record(0, "user:3", string(&long))].concat(), [160, 160, 160, 152, 128, 152, 152]),
        (pairs("user:4", ["name", "alice", "age", "30"]), [80, 80, 80, 59, 48, 64, 64]),
        (pairs("user:6", ["a", &long, "b", "y"]), [360, 320, 320, 283, 272, 296, 304]),
        (
            record(18, "user:7", [number(1), number(2), listpack(&["a", "b", "c"])].concat()),
            [140, 144, 64, 48, 32, 48, 48],
        ),
        (stream_of_one_entry("user:8", []), [621, 664, 664, 301, 208, 224, 224]),
    ];
    for (server, quantum, column) in SERVERS {
        let model = Model::loaded(&Origin::default(), quantum, &target(server, &[]));
        for (record, sizes) in &keys {
            let key = one(record, &model);
            let name = String::from_utf8_lossy(&key.name);
            assert_eq!(key.footprint.size_in_bytes, sizes[column], "{name} on {server}");
            assert_ne!(key.footprint.estimate, Estimate::Rough, "{name} on {server}");
        }
    }
}

#[test]
fn a_set_table_has_the_servers_size() {
    let record = set("user:5", (0..600).map(|index| format!("m{index:03}")));
    for (server, size) in [("redis-6.2", 27536), ("redis-7.0", 27496), ("redis-7.4", 27496), ("redis-8.8", 26280)] {
        let footprint = one(&record, &model(server, &[])).footprint;
        assert_eq!((footprint.size_in_bytes, footprint.estimate), (size, Estimate::Exact), "{server}");
    }
    assert_eq!(one(&record, &model("valkey-9.1", &[])).footprint.estimate, Estimate::Expected);
}

#[test]
fn small_integers_are_shared_unless_each_key_needs_a_clock() {
    let held =
        |value, settings| one(&record(0, "k", string(value)), &model("redis-7.2", settings)).footprint.allocated_bytes;
    let lru = [("maxmemory-policy", "allkeys-lru"), ("maxmemory", "1gb")];
    assert_eq!([held("9999", &[]), held("9999", &lru[..1])], [32, 32]);
    assert_eq!([held("9999", &lru), held("10000", &[]), held("-1", &[])], [48, 48, 48]);
}

#[test]
fn a_recorded_key_keeps_its_encoding() {
    let recorded = Model::recorded(&origin(&dump("REDIS0011", &[("redis-ver", "7.2.11")], b"")), Quantum::Eight);
    let label = |record: &[u8], model: &Model| {
        let footprint = one(record, model).footprint;
        (footprint.encoding, footprint.estimate)
    };
    let over_the_limit = record(16, "k", listpack(&["x"; 2 * 600]));
    assert_eq!(label(&over_the_limit, &recorded), (Encoding::Listpack, Estimate::Exact));
    assert_eq!(label(&over_the_limit, &model("redis-7.2", &[])), (Encoding::Hashtable, Estimate::Exact));
    let shrunk = hash("k", [5, 5]);
    assert_eq!(label(&shrunk, &recorded), (Encoding::Hashtable, Estimate::Rough));
    assert_eq!(label(&shrunk, &model("redis-7.2", &[])), (Encoding::Listpack, Estimate::Exact));
}

#[test]
fn a_cliff_names_the_limits_that_would_pack_the_key() {
    let limit = |setting, current, needed| Some(Limit { setting, current, needed });
    let cases = [
        (hash("k", [8; 600]), "redis-7.2", limit("hash-max-listpack-entries", 512, 600), None),
        (hash("k", [8, 70]), "redis-6.2", None, limit("hash-max-ziplist-value", 64, 70)),
        (set("k", (0..700).map(|n| n.to_string())), "valkey-9.1", limit("set-max-intset-entries", 512, 700), None),
        (
            set("k", (0..200).map(|n| format!("m{n:099}"))),
            "redis-8.8",
            limit("set-max-listpack-entries", 128, 200),
            limit("set-max-listpack-value", 64, 100),
        ),
    ];
    for (record, server, entries, value) in cases {
        let cliff = one(&record, &model(server, &[])).cliff.unwrap();
        assert_eq!((cliff.entries, cliff.value), (entries, value));
        let mut raised = target(server, &[]);
        for limit in entries.into_iter().chain(value) {
            raised.settings.set(limit.setting, &limit.needed.to_string()).unwrap();
        }
        let packed = one(&record, &Model::loaded(&Origin::default(), Quantum::Eight, &raised));
        assert_eq!((packed.footprint.allocated_bytes, packed.cliff), (cliff.allocated_bytes, None));
    }
    let texts = set("k", (0..200).map(|n| format!("m{n}")));
    for (record, server) in [(hash("k", [8; 2049]), "redis-7.2"), (hash("k", [257]), "redis-7.2"), (texts, "redis-7.0")]
    {
        assert_eq!(one(&record, &model(server, &[])).cliff, None);
    }
}

#[test]
fn field_expiries_move_to_any_server() {
    let record = hash_with_an_expiry("k");
    for (server, encoding, estimate) in [
        ("redis-8.8", Encoding::Listpackex, Estimate::Exact),
        ("valkey-9.1", Encoding::Hashtable, Estimate::Exact),
        ("redis-7.2", Encoding::Listpack, Estimate::Rough),
    ] {
        let footprint = one(&record, &model(server, &[])).footprint;
        assert_eq!((footprint.encoding, footprint.estimate), (encoding, estimate), "{server}");
    }
}

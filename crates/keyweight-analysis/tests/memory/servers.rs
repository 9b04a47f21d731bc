//! Which server a name or a dump stands for, and what is said about it.

use keyweight_analysis::memory::{Assumptions, Estimate, Model, Quantum, Server};

use crate::build::*;
use crate::measure::origin;

#[test]
fn servers_are_named_as_people_type_them() {
    for name in ["valkey-9.1", "valkey-9.1.0", "Valkey 9.1", " VALKEY9.1.2 ", "valkey:9.1-alpine"] {
        assert_eq!(name.parse::<Server>().unwrap().to_string(), "Valkey 9.1", "{name}");
    }
    for name in ["", "redis", "9.1", "redis-9.1", "redis-8", "redis-7.20", "memcached-7.2", "é7.2"] {
        let message = name.parse::<Server>().unwrap_err().to_string();
        assert!(message.contains("redis-6.2, redis-7.0") && message.ends_with("valkey-9.1"), "{message}");
    }
    assert!(Server::all().all(|server| server.name().parse() == Ok(server)));
}

#[test]
fn a_dump_gets_its_own_line_or_the_nearest_with_a_notice() {
    let cases: [(_, &[_], _, _); 16] = [
        ("REDIS0011", &[("redis-ver", "7.2.4")], "Redis 7.2", None),
        ("REDIS0011", &[("valkey-ver", "8.1.1")], "Valkey 8.1", Some("leaves out")),
        ("REDIS0011", &[("valkey-ver", "8.1.4")], "Valkey 8.1", Some("not checked")),
        ("VALKEY080", &[("valkey-ver", "9.1.0")], "Valkey 9.1", None),
        ("REDIS0012", &[("redis-ver", "8.2.1")], "Redis 8.2", Some("not checked")),
        ("REDIS0012", &[("redis-ver", "8.2.2")], "Redis 8.2", None),
        ("REDIS0009", &[("redis-ver", "6.0.8")], "Redis 6.0", Some("not checked")),
        ("REDIS0009", &[("redis-ver", "6.0.9")], "Redis 6.0", None),
        ("REDIS0009", &[("redis-ver", "5.0.14")], "Redis 6.0", Some("older")),
        ("REDIS0016", &[("redis-ver", "8.10.0")], "Redis 8.8", Some("newer")),
        ("VALKEY081", &[("valkey-ver", "10.0.0")], "Valkey 9.1", Some("newer")),
        ("REDIS0010", &[("redis-ver", "7.0.1"), ("redis-bits", "32")], "Redis 7.0", Some("32-bit")),
        ("REDIS0012", &[("redis-ver", "255.255.255")], "Redis 7.4", Some("no model")),
        ("REDIS0009", &[("redis-ver", "6.2.11"), ("df-ver", "1.20")], "Redis 6.0", Some("Dragonfly")),
        ("REDIS0009", &[("redis-ver", "999.999.999")], "Redis 6.0", Some("no model")),
        ("REDIS0006", &[], "Redis 6.0", Some("unnamed")),
    ];
    for (header, aux, server, notice) in cases {
        let model = Model::recorded(&origin(&dump(header, aux, b"")), Quantum::Eight);
        let notices = model.notices().join("\n");
        assert_eq!(model.assumptions().server, server, "{aux:?}");
        assert!(notice.map_or(notices.is_empty(), |words| notices.contains(words)), "{aux:?}: {notices}");
        let estimate = one(&record(0, "k", string("v")), &model).footprint.estimate;
        assert_eq!(estimate == Estimate::Rough, notices.contains("rough"), "{aux:?}");
    }
}

#[test]
fn valkey_8_1_counts_names_from_its_fourth_patch() {
    let size = |server| one(&record(0, "user:2", string("12345")), &model(server, &[])).footprint.size_in_bytes;
    assert_eq!(["valkey-8.1.1", "valkey-8.1.4"].map(size), [16, 32]);
}

#[test]
fn a_target_that_would_refuse_the_dump_says_so() {
    let refuses = |header, server| {
        let model = Model::loaded(&origin(&dump(header, &[], b"")), Quantum::Eight, &target(server, &[]));
        model.notices().iter().any(|notice| notice.contains("cannot load"))
    };
    for (header, server) in [("REDIS0012", "valkey-9.1"), ("VALKEY080", "redis-8.8"), ("REDIS0011", "redis-7.0")] {
        assert!(refuses(header, server), "{header} on {server}");
    }
    for (header, server) in [("REDIS0011", "valkey-9.1"), ("VALKEY080", "valkey-9.0"), ("REDIS0009", "redis-8.8")] {
        assert!(!refuses(header, server), "{header} on {server}");
    }
}

#[test]
fn a_setting_without_a_model_is_not_silent() {
    let model = model("redis-7.2", &[("list-compress-depth", "1")]);
    let list = |nodes| record(18, "k", counted(vec![[number(2), listpack(&["a"])].concat(); nodes]));
    assert_eq!([2, 3].map(|nodes| one(&list(nodes), &model).footprint.estimate), [Estimate::Exact, Estimate::Rough]);
    assert!(model.notices()[0].starts_with("list-compress-depth"));
}

#[test]
fn assumptions_are_a_phrase_and_survive_json() {
    let assumptions =
        model("redis-7.2", &[("cluster-enabled", "yes"), ("hash-max-ziplist-value", "1kb")]).assumptions();
    assert_eq!(
        assumptions.to_string(),
        "Redis 7.2 in cluster mode, jemalloc with 8-byte steps, hash-max-listpack-value 1024"
    );
    let json = serde_json::to_string(&assumptions).unwrap();
    assert_eq!(serde_json::from_str::<Assumptions>(&json).unwrap(), assumptions);
}

/// The bucket counts are those of `DEBUG HTSTATS` on Redis 7.4.7, half a second after it loaded so many keys.
#[test]
fn a_large_keyspace_table_is_left_half_moved_on_redis_7_4() {
    let dump: &[u8] = b"REDIS0012\xfa\x09redis-ver\x057.4.7";
    let origin = keyweight_analysis::rdb::Reader::new(dump).origin().unwrap();
    let model = keyweight_analysis::memory::Model::recorded(&origin, Default::default());
    for (keys, buckets) in [(70_000, 65_536 + 131_072), (180_000, 131_072 + 262_144), (380_000, 262_144 + 524_288)] {
        assert_eq!(model.table_bytes(keys, 0), 8 * buckets, "{keys} keys");
    }
}

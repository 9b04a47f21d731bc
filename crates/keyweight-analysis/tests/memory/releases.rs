//! Keys on which releases and builds disagree. Each size was read from the release that it stands beside.

use keyweight_analysis::memory::{Encoding, Estimate, Model, Quantum};
use keyweight_rdb::Origin;

use crate::build::*;
use crate::measure::origin;

use Quantum::{Eight, Sixteen};

fn assert_sizes(record: &[u8], settings: &[(&str, &str)], sizes: &[(&str, Quantum, u64)]) {
    for &(server, quantum, size) in sizes {
        let footprint = one(record, &Model::loaded(&Origin::default(), quantum, &target(server, settings))).footprint;
        assert_eq!((footprint.size_in_bytes, footprint.estimate), (size, Estimate::Exact), "{server}");
    }
}

/// A stream of one entry, which is pending for one consumer.
fn busy_stream() -> Vec<u8> {
    let (time, id) = (vec![0; 8], first_id());
    let consumer = [string("c"), time.clone(), counted([id.clone()])].concat();
    let group = [string("g"), number(1), number(1), counted([[id, time, number(1)].concat()]), counted([consumer])];
    stream_of_one_entry("k", [group.concat()])
}

#[test]
fn streams_changed_in_patch_releases() {
    let sizes = [
        ("redis-6.0.20", Sixteen, 1670),
        ("redis-6.2.5", Eight, 1710),
        ("redis-6.2.14", Sixteen, 1713),
        ("redis-7.0.0", Eight, 1758),
        ("redis-7.0.12", Eight, 1761),
        ("redis-8.2.3", Eight, 1785),
        ("redis-8.6.2", Eight, 816),
        ("redis-8.6.3", Sixteen, 832),
    ];
    assert_sizes(&busy_stream(), &[], &sizes);
}

#[test]
fn a_dump_gets_the_model_of_its_patch_release() {
    let size = |version| {
        let model = Model::recorded(&origin(&dump("REDIS0009", &[("redis-ver", version)], b"")), Eight);
        one(&busy_stream(), &model).footprint.size_in_bytes
    };
    assert_eq!(
        ["6.2.4", "6.2.5", "6.2.11", "6.2.12", "7.0.9", "7.0.10"].map(size),
        [1670, 1710, 1710, 1713, 1758, 1761]
    );
}

#[test]
fn an_expiry_can_push_a_value_out_of_its_object() {
    let record = [EXPIRY, &record(0, "k", string("v".repeat(33)))].concat();
    assert_sizes(&record, &[], &[("redis-8.2.3", Eight, 72), ("redis-8.6.2", Eight, 80), ("valkey-9.0.3", Eight, 72)]);
}

#[test]
fn some_structs_are_reported_as_allocated() {
    let list = record(18, "k", counted(vec![[number(2), listpack(&["a"])].concat(); 2]));
    assert_sizes(&list, &[], &[("redis-8.6.2", Eight, 172), ("redis-8.6.3", Sixteen, 196)]);
    let sizes = [("redis-8.2.2", Sixteen, 96), ("redis-8.2.3", Eight, 80), ("redis-8.6.3", Sixteen, 87)];
    assert_sizes(&hash_with_an_expiry("k"), &[], &sizes);
}

#[test]
fn redis_8_2_understates_a_sorted_sets_entries() {
    const MEAN_OF_THREE_LOADS: u64 = 156_307;
    let members = (0..2000).map(|index| [string(format!("m{index}")), vec![0; 8]].concat());
    let size = one(&record(5, "k", counted(members)), &model("redis-8.2.3", &[])).footprint.size_in_bytes;
    assert!(size.abs_diff(MEAN_OF_THREE_LOADS) < size / 100, "{size}");
}

#[test]
fn a_listpack_is_built_with_the_releases_back_lengths() {
    let sizes = [("redis-8.6.2", Eight, 16417), ("redis-8.8.0", Eight, 16416)];
    assert_sizes(&set("k", ["v".repeat(16378)]), &[("set-max-listpack-value", "20000")], &sizes);
}

#[test]
fn a_newer_jemalloc_rounds_long_strings_to_pages() {
    let record = record(0, "k", string("v".repeat(70_000)));
    assert_sizes(&record, &[], &[("redis-8.0.2", Sixteen, 81968)]);
    for version in ["5.3.1", "jemalloc-5.3.1"] {
        let sizes = [("redis-8.0.6", Sixteen, 73776), ("valkey-9.1.2", Sixteen, 73760)];
        assert_sizes(&record, &[("jemalloc", version)], &sizes);
    }
}

/// Without their objects these would stay just below 2,048 bytes, where a double is fine enough to keep the error.
#[test]
fn a_mean_is_rounded_together_with_the_object() {
    let members = (0..42).map(|index| format!("m{index}")).chain(["L".repeat(100)]);
    assert_sizes(&set("43:100", members), &[], &[("redis-7.2.11", Eight, 2096)]);
    let node = |index| [number(2), listpack(&[&"e".repeat(if index < 11 { 57 } else { 1 })])].concat();
    assert_sizes(&record(18, "l23:57", counted((0..23).map(node))), &[], &[("valkey-9.1.0", Eight, 2064)]);
}

#[test]
fn an_empty_collection_is_rough_since_a_load_drops_it() {
    let recorded = Model::recorded(&origin(&dump("REDIS0011", &[("redis-ver", "7.2.11")], b"")), Eight);
    for model in [recorded, model("redis-7.2", &[])] {
        for (type_byte, value, encoding) in [
            (16, listpack(&[]), Encoding::Listpack),
            (17, listpack(&[]), Encoding::Listpack),
            (20, listpack(&[]), Encoding::Listpack),
            (11, string(b"\x02\0\0\0\0\0\0\0"), Encoding::Intset),
            (18, counted([[number(2), listpack(&[])].concat()]), Encoding::Quicklist),
        ] {
            let footprint = one(&record(type_byte, "k", value), &model).footprint;
            assert_eq!((footprint.encoding, footprint.estimate), (encoding, Estimate::Rough), "type {type_byte}");
        }
    }
}

#[test]
fn a_key_with_a_modules_metadata_is_rough() {
    let metadata = b"\xf3\x01\x19\xfe\xbf\x01\x02\x07\x00";
    for record in [record(0, "k", string("v")), record(16, "k", listpack(&["f", "v"])), busy_stream()] {
        let footprint = one(&[metadata, &record[..]].concat(), &model("redis-8.8", &[])).footprint;
        assert_eq!(footprint.estimate, Estimate::Rough);
    }
}

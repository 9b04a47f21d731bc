//! Layouts that none of the servers at hand writes, built by hand from the format.

mod common;

use common::{Value, handmade, read};
use keyweight_rdb::Product;

const YEAR_2100: i64 = 4_102_444_800_000;
const YEAR_2100_LE: &str = "00d8c32cbb030000";

/// The value of the only record, and proof that the parser knew where it ends.
fn value(header: &str, records: &str) -> Value {
    let mut values = read(&handmade(header, &format!("{records} 00 'next 'v"))).unwrap().values;
    assert_eq!(values.pop().unwrap().name, b"next");
    assert_eq!(values.len(), 1);
    values.remove(0)
}

#[test]
fn encodings_of_old_servers() {
    for (record, data_type, text) in [
        ("01 'k 02 'a c005", "list", "a 5"),
        ("03 'k 03 'a '1.5 'b fe 'c ff", "zset", "a=1.5 b=inf c=-inf"),
        ("09 'k 09 01 0166 010276 0000 ff", "hash", "f=v"),
        ("0a 'k 10 10000000 0d000000 0200 000161 03f3 ff", "list", "a 2"),
    ] {
        let value = value("REDIS0006", record);
        assert_eq!((value.data_type.as_str(), value.text().as_str()), (data_type, text));
    }
    assert_eq!(value("REDIS0006", "fd 00943577 00 'k 'v").expiry, Some(2_000_000_000_000));
}

#[test]
fn the_later_of_two_expiries_holds_wherever_a_buffer_ends() {
    let value = value("REDIS0009", &format!("fc 0100000000000000 fc {YEAR_2100_LE} 00 'k 'v"));
    assert_eq!(value.expiry, Some(YEAR_2100));
}

#[test]
fn versions_before_5_have_no_checksum() {
    let contents = read(b"REDIS0001\x00\x01k\x01v\xff").unwrap();
    assert_eq!((contents.values.len(), contents.trailer.checksum, contents.trailer.len), (1, None, 15));
}

#[test]
fn a_high_version_alone_is_no_reason_to_refuse() {
    assert_eq!(value("REDIS0099", "00 'k 'v").text(), "v");
    assert_eq!(value("VALKEY123", "00 'k 'v").text(), "v");
}

#[test]
fn expiries_of_fields_and_members_in_every_dialect() {
    let never = "ffffffffffffffff";
    for (header, record, text) in [
        ("REDIS0012", "16 'k 02 81000003bb2cc3d800 'f 'v 00 'g 'w".into(), "f=v g=w"),
        ("REDIS0012", format!("17 'k 17 17000000 0300 816602 817602 f4{YEAR_2100_LE}09 ff"), "f=v"),
        ("VALKEY080", format!("16 'k 02 'f 'v {YEAR_2100_LE} 'g 'w {never}"), "f=v g=w"),
        ("VALKEY082", format!("18 'k 02 'f {YEAR_2100_LE} 'g {never}"), "f g"),
        ("REDIS0017", format!("22 'k {never} 19 19000000 0400 816602 f4{YEAR_2100_LE}09 816702 0001 ff"), "f g"),
        ("REDIS0017", format!("23 'k {YEAR_2100_LE} 02 01 'f 00 'g"), "f g"),
        ("REDIS0009", "fa 'df-ver 'df-v1 1f 'k 02 'f 'v '2427235200 'g 'w c0ff".into(), "f=v g=w"),
        ("REDIS0009", "fa 'df-ver 'df-v1 20 'k 02 'f '2427235200 'g c0ff".into(), "f g"),
    ] {
        let value = value(header, &record);
        assert_eq!(
            (value.text().as_str(), value.element_expiries),
            (text, vec![(b"f".to_vec(), YEAR_2100)]),
            "{record}"
        );
    }
}

#[test]
fn templated_hashes_get_their_field_names() {
    let template = "f2 07 02 'age 'name";
    assert_eq!(value("REDIS0015", &format!("{template} 20 'k 07 c02a 'ann")).text(), "age=42 name=ann");
    let packed = "1e 'k 10 10000000 0300 0701 2a01 83616e6e04 ff";
    assert_eq!(value("REDIS0015", &format!("{template} {packed}")).text(), "age=42 name=ann");
}

#[test]
fn types_that_are_newer_than_any_server_at_hand() {
    for (header, record, data_type, text) in [
        ("REDIS0015", "21 'k 09", "gcra", "9"),
        ("REDIS0017", "24 'k 09", "gcra", "9"),
        ("REDIS0016", "21 'k 4100 'blob", "bitmap", "blob"),
        ("REDIS0017", "f1 00 'k 'v", "string", "v"),
        ("VALKEY081", "17 'k 02 'a/b 01 'f 'v 'c 00", "pathhash", "a/b f=v c"),
    ] {
        let value = value(header, record);
        assert_eq!((value.data_type.as_str(), value.text().as_str()), (data_type, text));
    }
}

#[test]
fn additions_of_other_products() {
    let keydb = format!("fc {YEAR_2100_LE} fa 'mvcc-tstamp '1 00 'k 'v fa 'keydb-subexpire-key 'f");
    assert_eq!(value("REDIS0009", &keydb).expiry, Some(YEAR_2100));
    let cron = value("REDIS0009", &format!("40 'k 'script {YEAR_2100_LE} e803000000000000 01 'key 02 'a 'b"));
    assert_eq!((cron.data_type.as_str(), cron.text().as_str()), ("cron", "script key a b"));
    assert_eq!(value("REDIS0009", "79 4100 6b 05 00 'k 'v").text(), "v");
    let dragonfly = "fa 'redis-ver '6.2.11 fa 'df-ver 'df-v1.30 dc 03000000 07000000 1e 'k '{}";
    assert_eq!(value("REDIS0009", dragonfly).text(), "{}");

    for (records, product, name) in [
        (keydb.as_str(), Product::KeyDb, "KeyDB"),
        (dragonfly, Product::Dragonfly, "Dragonfly df-v1.30"),
        ("fa 'redis-ver '6.0.9 fa 'crdtinfo 'x", Product::Enterprise, "Redis Enterprise 6.0.9"),
        ("fa 'ali-txn-id '1", Product::Tair, "Tair"),
    ] {
        let origin = read(&handmade("REDIS0009", records)).unwrap().trailer.origin;
        assert_eq!((origin.product, origin.to_string().as_str()), (product, name));
    }
}

#[test]
fn functions_of_the_7_0_release_candidates() {
    let dump = handmade("REDIS0010", "f6 'name 'lua 01 'about 'one f6 'name 'lua 00 'two");
    assert_eq!(read(&dump).unwrap().records[1..], ["function one", "function two"]);
}

#[test]
fn a_keys_stored_length_has_its_prefixes_and_nothing_else() {
    let records = format!("fa 'a 'b fe03 fb0101 fc {YEAR_2100_LE} f9 05 00 'k 'v");
    let value = value("REDIS0009", &records);
    assert_eq!((value.database, value.frequency, value.stored_len), (3, Some(5), 9 + 2 + 1 + 2 + 2));
}

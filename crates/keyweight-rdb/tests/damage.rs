//! Damaged and hostile input.

mod common;

use common::{fixture, from_reader, handmade, read};
use keyweight_rdb::{ErrorKind, Fault};
use proptest::prelude::*;

fn fault(dump: &[u8]) -> Fault {
    match read(dump).unwrap_err().kind() {
        ErrorKind::Fault(fault) => *fault,
        other => panic!("{other}"),
    }
}

/// A dump of the small keys of a fixture, so that there is one of nearly every type and trying every bit is quick.
fn small_keys_of(path: &str) -> Vec<u8> {
    let dump = fixture(path);
    let contents = read(&dump).unwrap();
    let first_database = contents.values.iter().take_while(|value| value.database == 0);
    let mut rest = &dump[dump.windows(3).position(|bytes| bytes == b"\xfe\x00\xfb").unwrap() + 3..];
    for _ in 0..2 {
        rest = &rest[if rest[0] < 0x40 { 1 } else { 2 }..];
    }
    let mut small = dump[..9].to_vec();
    for value in first_database {
        let record = rest.split_off(..value.stored_len as usize).unwrap();
        if record.len() < 320 && (value.data_type != "string" || record.len() % 4 == 0) {
            small.extend(record);
        }
    }
    small.push(0xff);
    small.extend(crc::Crc::<u64>::new(&crc::CRC_64_REDIS).checksum(&small).to_le_bytes());
    assert!(read(&small).unwrap().values.len() > 15);
    small
}

const SERVERS: [&str; 3] = ["redis-6.2.6/types.rdb", "redis-8.8.0/types.rdb", "valkey-9.1.0/types.rdb"];

#[test]
fn every_truncation_is_reported_with_the_last_whole_key() {
    for dump in SERVERS.map(small_keys_of) {
        let values = read(&dump).unwrap().values;
        for len in 1..dump.len() {
            let mut end = 9;
            let whole = values.iter().take_while(|value| {
                end += value.stored_len;
                end <= len as u64
            });
            let last_key = whole.last().map(|value| &value.name[..]);
            let error = from_reader(&dump[..len], 97).unwrap_err();
            assert!(matches!(error.kind(), ErrorKind::Truncated), "{error}");
            assert_eq!((error.offset(), error.last_key()), (len as u64, last_key));
        }
    }
}

#[test]
fn every_flipped_bit_is_an_error() {
    for mut dump in SERVERS.map(small_keys_of) {
        for bit in 0..dump.len() * 8 {
            dump[bit / 8] ^= 1 << (bit % 8);
            let mut reader = keyweight_rdb::Reader::new(&dump[..]);
            let mut batch = keyweight_rdb::Batch::default();
            let outcome =
                std::iter::repeat_with(|| reader.read_batch(&mut batch)).find(|read| !matches!(read, Ok(true)));
            assert!(outcome.unwrap().is_err(), "bit {bit}");
            dump[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn an_unknown_byte_is_refused_with_its_place_and_its_writer() {
    for unknown in ["08", "63", "c8"] {
        let dump = handmade("REDIS0020", &format!("fa 'redis-ver '9.9.9 00 'good 'v {unknown} ffff"));
        let error = read(&dump).unwrap_err();
        assert_eq!((error.offset(), error.last_key()), (34, Some(&b"good"[..])));
        assert!(error.to_string().starts_with("unknown type or opcode"), "{error}");
        assert!(error.to_string().ends_with("(at byte 34 of a REDIS0020 file written by Redis 9.9.9)"), "{error}");
    }
    assert_eq!(fault(&handmade("VALKEY080", "19 'k")), Fault::UnknownByte(25));
}

#[test]
fn what_cannot_be_skipped_is_named() {
    for (header, records, words) in [
        ("REDIS0008", "06 'k 00", "release candidates"),
        ("VALKEY081", "f2", "forkless"),
        ("REDIS0009", "fa 'df-ver 'df-v1 fa 'shard-id '0", "SAVE RDB"),
        ("REDIS0009", "fa 'df-ver 'df-v1 c9 'x", "SAVE RDB"),
        ("REDIS0009", "64", "Redis Enterprise"),
    ] {
        assert!(fault(&handmade(header, records)).to_string().contains(words), "{records}");
    }
}

#[test]
fn other_files_are_not_dumps() {
    assert!(matches!(read(b"").unwrap_err().kind(), ErrorKind::Empty));
    for file in [&b"x"[..], b"REDIS is a server", b"REDIS0000\xff", b"*1\r\n$4\r\nPING\r\n"] {
        assert_eq!(fault(file), Fault::NotRdb);
    }
}

#[test]
fn only_an_end_mark_or_commands_may_follow() {
    let dump = fixture("special/lru.rdb");
    let with = |tail: &[u8]| read(&[&dump, tail].concat());
    assert!(matches!(with(&dump).unwrap_err().kind(), ErrorKind::SecondDump));
    let command = b"*2\r\n$3\r\nDEL\r\n$1\r\nk\r\n";
    let (short_mark, long_mark, commands_then_dump) = ([b'a'; 39], [b'a'; 41], [command, &dump[..]].concat());
    for tail in
        [&b"\n"[..], b"\0\0\0\0", b"*", b"* hello\r\n", &short_mark, &long_mark, &[b'z'; 40], &commands_then_dump]
    {
        assert!(matches!(with(tail).unwrap_err().kind(), ErrorKind::Tail), "{}", tail.escape_ascii());
    }
    let cut_short = [&command[..], &command[..9]].concat();
    assert_eq!(with(&cut_short).unwrap().trailer.tail, keyweight_rdb::Tail::Commands(2));
}

#[test]
fn absurd_sizes_are_refused_at_once() {
    let tebi = "810000010000000000";
    for record in [format!("00 'k {tebi}"), format!("00 'k c3 {tebi} {tebi}"), format!("02 'k {tebi}")] {
        assert!(matches!(fault(&handmade("REDIS0011", &record)), Fault::TooLarge(_)), "{record}");
    }
    assert_eq!(fault(&handmade("REDIS0011", "00 'k c3 02 4400 0061")), Fault::Invalid("LZF length"));
}

#[test]
fn a_stream_that_contradicts_itself_is_refused() {
    let stream = |rest: &str| handmade("REDIS0009", &format!("0f 'k 00 {rest}"));
    assert_eq!(fault(&stream("01 0101 00")), Fault::Invalid("stream length"));

    let (id, time) = (|ms: u64| format!("{ms:016x}{:016x}", 1), "0000000000000000");
    let group = |owned: &str| {
        stream(&format!("00 0901 01 'g 0901 02 {} {time} 01 {} {time} 01 01 'c {time} {owned}", id(1), id(2)))
    };
    assert!(read(&group(&format!("02 {} {}", id(1), id(2)))).is_ok());
    assert!(read(&group(&format!("01 {}", id(2)))).is_ok());
    let stranger = group(&format!("02 {} {}", id(1), id(3)));
    assert_eq!(fault(&stranger), Fault::Invalid("pending entry of a stream's consumer"));
}

#[test]
fn a_fault_in_an_element_is_placed_at_its_start_even_if_it_came_in_chunks() {
    let error = read(&handmade("REDIS0011", "04 'k 01 'a-field-that-is-longer-than-a-small-buffer c9")).unwrap_err();
    assert_eq!(error.offset(), 13);
}

#[test]
fn counting_a_stream_node_checks_its_size() {
    let count = |size: &str| {
        let dump =
            handmade("REDIS0009", &format!("0f 'k 01 '0123456789abcdef 09 {size}000000 0100 0101 ff 01 0101 00"));
        keyweight_rdb::events(&dump).find_map(|event| match event.unwrap() {
            keyweight_rdb::Event::Item(keyweight_rdb::Item::Packed(node)) => Some(node.count(&mut Default::default())),
            _ => None,
        })
    };
    assert_eq!([count("09"), count("0b")], [Some(Ok(1)), Some(Err(Fault::Invalid("listpack")))]);
}

#[test]
fn a_broken_blob_is_located_when_it_is_decoded() {
    let dump = handmade("REDIS0011", "00 'good 'v 10 'k 0d 0d000000 0200 816602 f97602 ff");
    for capacity in [1, 4096] {
        let error = from_reader(&dump, capacity).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Fault(Fault::Invalid("listpack"))));
        assert_eq!((error.offset(), error.last_key()), (17, Some(&b"good"[..])));
    }
}

#[test]
fn without_a_checksum_any_damage_ends_in_an_answer_or_an_error() {
    let dumps = SERVERS.map(small_keys_of);
    let edits = prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4);
    proptest!(ProptestConfig::with_cases(1500), |(server in 0..3usize, edits in edits, capacity in 1..500usize)| {
        let mut dump = dumps[server][..dumps[server].len() - 8].to_vec();
        edits.iter().for_each(|(place, byte)| *place.get_mut(&mut dump) = *byte);
        dump.extend([0; 8]);
        prop_assert_eq!(from_reader(&dump, capacity).ok(), from_reader(&dump, 1 << 20).ok());
    });
}

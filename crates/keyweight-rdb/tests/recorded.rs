//! Dumps written by real servers, against what those servers said they hold.

mod common;

use common::{Value, fixture, read};
use keyweight_rdb::{Event, Item, Product, Scratch, Str, Tail};
use serde_json::{Value as Json, json};

/// The rule by which the answers were printed, as far as the fixtures need it.
fn printed(bytes: &[u8]) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let character = |character: char| match character {
        '\\' => r"\\".to_owned(),
        '\0'..' ' | '\u{7f}'..='\u{9f}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => {
            hex(character.to_string().as_bytes())
        }
        _ => character.into(),
    };
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars().map(character).chain([hex(chunk.invalid())])).collect()
}

fn check_elements(value: &Value, answer: &Json) {
    let mut elements = value.elements.clone();
    match value.data_type.as_str() {
        "set" | "hash" => elements.sort(),
        "zset" => {
            let score = |parts: &[Vec<u8>]| str::from_utf8(&parts[1]).unwrap().parse::<f64>().unwrap();
            elements.sort_by(|a, b| score(a).partial_cmp(&score(b)).unwrap().then(a[0].cmp(&b[0])));
        }
        _ => {}
    }
    let found: Vec<Vec<_>> = elements.iter().map(|parts| parts.iter().map(|part| printed(part)).collect()).collect();
    assert_eq!(answer["count"], found.len());
    if let Some(digest) = answer["elements_crc64"].as_str() {
        let crc = crc::Crc::<u64>::new(&crc::CRC_64_REDIS).checksum(json!(found).to_string().as_bytes());
        return assert_eq!(format!("{crc:016x}"), digest, "{}", answer["key"]);
    }
    let mut expected: Vec<Vec<String>> = serde_json::from_value(answer["elements"].clone()).unwrap();
    if value.data_type == "zset" {
        // Servers differ in how they print a score, and adding zero takes the sign off -0.
        let spelt = |text: &str| (text.parse::<f64>().unwrap() + 0.0).to_string();
        expected.iter_mut().zip(&found).for_each(|(parts, ours)| {
            assert_eq!(spelt(&parts[1]), spelt(&ours[1]));
            parts[1].clone_from(&ours[1]);
        });
    }
    assert_eq!(found, expected, "{}", answer["key"]);
}

fn check_stream(value: &Value, stream: &Json) {
    let list = |json: &Json| json.as_array().cloned().unwrap_or_default();
    let text = |json: &Json| json.as_str().unwrap().to_owned();
    let mut expected = vec![format!("length {} {}", stream["length"], text(&stream["last-generated-id"]))];
    for group in list(&stream["groups"]) {
        let (name, last) = (text(&group["name"]), text(&group["last-delivered-id"]));
        expected.push(format!("group {name} {last} {:?}", group["entries-read"].as_u64()));
        expected
            .extend(list(&group["pending"]).iter().map(|it| format!("pending {} {} {}", text(&it[0]), it[2], it[3])));
        for consumer in list(&group["consumers"]) {
            expected.push(format!("consumer {}", text(&consumer["name"])));
            expected.extend(list(&consumer["pending"]).iter().map(|entry| format!("owned {}", text(&entry[0]))));
        }
    }
    let count = |start: &str| value.notes.iter().filter(|note| note.starts_with(start)).count() as u64;
    assert_eq!(
        value.notes.iter().filter(|note| note.starts_with(char::is_lowercase)).collect::<Vec<_>>(),
        Vec::from_iter(&expected)
    );
    assert_eq!(count("Producer"), stream["pids-tracked"].as_u64().unwrap_or(0));
    assert_eq!(count("Produced"), stream["iids-tracked"].as_u64().unwrap_or(0));
    assert_eq!(
        count("Released"),
        list(&stream["groups"]).iter().filter_map(|it| it["nacked-count"].as_u64()).sum::<u64>()
    );
}

#[test]
fn every_element_is_what_the_server_returned() {
    let cases: Vec<Json> = serde_json::from_slice(&fixture("answers.json")).unwrap();
    let mut compared = 0;
    for case in cases.iter().filter(|case| case["what_if"] == false) {
        let contents = read(&fixture(case["dump"].as_str().unwrap())).unwrap();
        assert_eq!(contents.trailer.origin.to_string().to_lowercase().replace(' ', "-"), case["written_by"]);
        let Some(answers) = case["values"].as_str().map(fixture) else { continue };
        let answers: Vec<Json> =
            serde_json::Deserializer::from_slice(&answers).into_iter().map(Result::unwrap).collect();
        assert_eq!(contents.values.len(), answers.len(), "{}", case["dump"]);
        for answer in &answers {
            let is_it = |value: &&Value| answer["key"] == printed(&value.name) && answer["database"] == value.database;
            let value = contents.values.iter().find(is_it).unwrap_or_else(|| panic!("{} is missing", answer["key"]));
            assert_eq!(answer["type"], value.data_type);
            if answer.get("count").is_some() {
                check_elements(value, answer);
            }
            if let Some(stream) = answer.get("stream") {
                check_stream(value, stream);
            }
            let expiries = value.element_expiries.iter().map(|(field, time)| (printed(field), json!(time)));
            assert_eq!(&Json::Object(expiries.collect()), answer.get("field_expiries").unwrap_or(&json!({})));
            compared += 1;
        }
    }
    assert!(compared > 300);
}

#[test]
fn quick_counts_and_longest_elements_agree_with_unpacking() {
    let scratch = &mut Scratch::default();
    for path in ["redis-6.2.6/sweep.rdb", "redis-8.8.0/types.rdb", "special/long-listpack.rdb"] {
        let dump = fixture(path);
        for event in keyweight_rdb::events(&dump) {
            let Event::Item(Item::Packed(packed)) = event.unwrap() else { continue };
            let (mut count, mut longest) = (0, 0);
            let unpacked = packed.unpack(scratch, |item| {
                count += u64::from(matches!(item, Item::Element(_)) != packed.stream_id().is_some());
                if let Item::Element(element) = item {
                    for string in element.field.into_iter().chain([element.value]) {
                        longest = longest.max(string.read(&mut Scratch::default())?.len() as u64);
                    }
                }
                Ok::<(), keyweight_rdb::Fault>(())
            });
            assert_eq!((unpacked, packed.count(scratch), packed.longest(scratch)), (Ok(()), Ok(count), Ok(longest)));
        }
    }
}

#[test]
fn plain_strings_are_borrowed_from_the_slice() {
    let dump = fixture("special/no-compression.rdb");
    let names = keyweight_rdb::events(&dump).filter_map(|event| match event.unwrap() {
        Event::Key(key) => Some(key.name),
        _ => None,
    });
    let is_borrowed =
        |name: &Str<'_>| matches!(name, Str::Plain(bytes) if dump.as_ptr_range().contains(&bytes.as_ptr()));
    assert!(names.filter(is_borrowed).count() > 3);
}

#[test]
fn valid_tails_are_told_apart() {
    let tail = |path| read(&fixture(path)).unwrap().trailer.tail;
    assert_eq!(tail("special/empty.rdb"), Tail::None);
    assert_eq!(tail("special/cli-stdout.rdb"), Tail::EndMark);
    assert!(matches!(tail("special/preamble.aof"), Tail::Commands(1..)));
    assert_eq!(read(&fixture("special/no-checksum.rdb")).unwrap().trailer.checksum, None);
}

#[test]
fn access_records_belong_to_their_keys() {
    let planted =
        |value: &Value, prefix: &str| str::from_utf8(&value.name).ok()?.strip_prefix(prefix)?.parse::<u64>().ok();
    let lru = read(&fixture("special/lru.rdb")).unwrap().values;
    let idle: Vec<_> = lru.iter().filter_map(|value| Some((planted(value, "idle:")?, value.idle_seconds?))).collect();
    assert!(idle.len() > 1 && idle.iter().all(|(given, found)| given.abs_diff(*found) <= 2), "{idle:?}");
    let lfu = read(&fixture("special/lfu.rdb")).unwrap().values;
    let counts: Vec<_> =
        lfu.iter().filter_map(|value| Some((planted(value, "frequency:")?, value.frequency?))).collect();
    assert!(counts.len() > 1 && counts.iter().all(|&(given, found)| given.abs_diff(found.into()) <= 1), "{counts:?}");
}

#[test]
fn modules_are_named_and_their_aux_data_and_metadata_skipped() {
    for server in ["redis-6.2.6", "redis-8.8.0", "valkey-9.1.0"] {
        let contents = read(&fixture(&format!("special/module-{server}.rdb"))).unwrap();
        let value = contents.values.iter().find(|value| value.data_type == "fixt-ur_e").unwrap();
        assert_eq!(value.text(), "7 -2 1.5 2.5 hello");
        assert_eq!(contents.records.iter().filter(|record| *record == "module fixt-ur_e 5").count(), 2);
        assert_eq!(contents.values.iter().filter(|value| value.data_type == "string").count(), 2);
    }
}

#[test]
fn cluster_records_are_read_in_both_dialects() {
    for server in ["redis-7.4.7", "redis-8.8.0", "valkey-9.1.0"] {
        let dump = fixture(&format!("special/cluster-{server}.rdb"));
        let hinted = keyweight_rdb::events(&dump).filter_map(|event| match event.unwrap() {
            Event::SlotSize { keys, .. } => Some(keys),
            _ => None,
        });
        let contents = read(&dump).unwrap();
        assert!(contents.trailer.origin.cluster);
        assert_eq!(hinted.sum::<u64>(), contents.values.len() as u64);
    }
    let importing = read(&fixture("special/slot-import.rdb")).unwrap();
    assert_eq!(importing.trailer.origin.product, Product::Valkey);
    assert!(importing.records.iter().any(|record| record.starts_with("SlotImport([")));
}

#[test]
fn function_libraries_keep_their_source() {
    let contents = read(&fixture("special/functions-only.rdb")).unwrap();
    assert!(contents.records.iter().any(|record| record.starts_with("function #!lua name=")));
}

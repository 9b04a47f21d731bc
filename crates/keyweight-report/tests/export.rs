//! Exports of recorded dumps against what their servers said they hold, and of handmade ones against the format.

mod common;

use std::num::NonZeroUsize;

use common::read;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::scan::{Filter, Scan, ScanOptions};
use keyweight_analysis::values::KeySet;
use keyweight_analysis::{Error, name};
use keyweight_report::export::Export;
use keyweight_report::export::ExportFormat::{JsonLines, Resp};
use serde_json::{Value, json};

/// A dump of these records, without a checksum.
fn handmade(header: &str, records: &[&[u8]]) -> Vec<u8> {
    [header.as_bytes(), &records.concat(), b"\xff\0\0\0\0\0\0\0\0"].concat()
}

fn run(export: &mut Export, dump: &[u8], options: &ScanOptions) -> Result<Vec<u8>, Error> {
    let open = || Scan::open("dump", dump, options);
    let among = (options.filter.min_size > 0).then(|| KeySet::gather(open()?)).transpose()?;
    let mut bytes = Vec::new();
    export.add_dump(open()?, among.as_ref(), &mut bytes)?;
    Ok(bytes)
}

fn whole(mut export: Export, dump: &[u8]) -> Vec<u8> {
    run(&mut export, dump, &ScanOptions::default()).unwrap()
}

fn shared_out(threads: usize, batch_bytes: usize) -> ScanOptions {
    let parallelism = Parallelism::new(NonZeroUsize::new(threads).unwrap()).with_batch_bytes(batch_bytes);
    ScanOptions { parallelism, ..ScanOptions::default() }
}

fn lines(bytes: &[u8]) -> Vec<Value> {
    str::from_utf8(bytes).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each command as its printed words, with spaces between.
fn commands(mut rest: &[u8]) -> Vec<String> {
    fn length(rest: &mut &[u8], mark: u8) -> usize {
        let (line, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\r').unwrap());
        assert_eq!((line[0], after[1]), (mark, b'\n'));
        *rest = &after[2..];
        str::from_utf8(&line[1..]).unwrap().parse().unwrap()
    }
    let mut commands = Vec::new();
    while !rest.is_empty() {
        let words = (0..length(&mut rest, b'*')).map(|_| {
            let len = length(&mut rest, b'$');
            let word = name::escape(&rest[..len]);
            rest = rest[len..].strip_prefix(b"\r\n").unwrap();
            word
        });
        commands.push(Vec::from_iter(words).join(" "));
    }
    commands
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn score(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
}

/// A line's elements in the form and order of testdata/README.md. Scores are checked here, and spelt as in `answer`.
fn elements(line: &Value, answer: &Value) -> Value {
    let value = &line["value"];
    let each = |form: &dyn Fn(&Value) -> Value| Vec::from_iter(list(value).iter().map(form));
    let first_bytes = |element: &Value| name::unescape(element[0].as_str().unwrap().as_bytes()).unwrap();
    let mut elements = match line["type"].as_str().unwrap() {
        "string" => vec![json!([value])],
        "list" | "set" => each(&|member| json!([member])),
        "hash" => value.as_object().unwrap().iter().map(|pair| json!(pair)).collect(),
        "array" => each(&|slot| json!([slot[0].to_string(), slot[1]])),
        "stream" => {
            each(&|it| [&it["id"]].into_iter().chain(list(&it["fields"]).iter().flat_map(list)).cloned().collect())
        }
        _ => list(value).to_vec(),
    };
    if line["type"] == "zset" {
        elements.sort_by(|a, b| score(&a[1]).total_cmp(&score(&b[1])).then(first_bytes(a).cmp(&first_bytes(b))));
        for (ours, theirs) in elements.iter_mut().zip(list(&answer["elements"])) {
            assert_eq!(score(&ours[1]).to_bits(), score(&theirs[1]).to_bits());
            ours[1] = theirs[1].clone();
        }
    } else if line["type"] == "set" || line["type"] == "hash" {
        elements.sort_by_key(first_bytes);
    }
    elements.into()
}

fn check_stream(line: &Value, info: &Value) {
    let same = |ours: &Value, theirs: &Value, names: &[(&str, &str)]| {
        for (our_name, their_name) in names {
            assert_eq!(ours[our_name], theirs[their_name], "{our_name} of {}", line["key"]);
        }
    };
    same(line, info, &[("last_id", "last-generated-id"), ("first_id", "recorded-first-entry-id")]);
    same(line, info, &[("max_deleted_id", "max-deleted-entry-id"), ("entries_added", "entries-added")]);
    same(&line["idempotency"], info, &[("window_seconds", "idmp-duration"), ("duplicates", "iids-duplicates")]);
    assert_eq!(list(&line["groups"]).len(), list(&info["groups"]).len());
    for (group, theirs) in list(&line["groups"]).iter().zip(list(&info["groups"])) {
        same(group, theirs, &[("name", "name"), ("last_delivered_id", "last-delivered-id")]);
        same(group, theirs, &[("entries_read", "entries-read")]);
        let consumers = list(&group["consumers"]);
        let owner = |id: &Value| match consumers.iter().find(|consumer| list(&consumer["pending"]).contains(id)) {
            Some(consumer) => consumer["name"].clone(),
            None => list(&group["released"]).contains(id).then_some("").into(),
        };
        let entry = |it: &Value| json!([it["id"], owner(&it["id"]), it["delivered_ms"], it["deliveries"]]);
        assert_eq!(list(&group["pending"]).iter().map(entry).collect::<Value>(), theirs["pending"]);
        assert_eq!(consumers.len(), list(&theirs["consumers"]).len());
        for (consumer, theirs) in consumers.iter().zip(list(&theirs["consumers"])) {
            same(consumer, theirs, &[("name", "name"), ("seen_ms", "seen-time")]);
            assert_eq!(consumer["active_ms"].as_u64(), theirs["active-time"].as_u64());
        }
    }
}

#[test]
fn json_lines_hold_what_the_server_returned() {
    let cases: Vec<Value> = serde_json::from_slice(&read("answers.json")).unwrap();
    let mut compared = 0;
    for case in cases.iter().filter(|case| case["what_if"] == false && case["values"].is_string()) {
        let file = |role: &str| read(case[role].as_str().unwrap());
        let (found, answers) = (lines(&whole(Export::new(JsonLines), &file("dump"))), lines(&file("values")));
        let line_of = |database: &Value, key: &Value| {
            found.iter().find(|line| line["database"] == *database && line["key"] == *key).unwrap()
        };
        assert_eq!(found.len(), answers.len());
        for answer in &answers {
            let line = line_of(&answer["database"], &answer["key"]);
            for part in ["type", "field_expiries", "next_insert_index"] {
                assert_eq!(line[part], answer[part], "{part} of {}", answer["key"]);
            }
            if let Some(digest) = answer["elements_crc64"].as_str() {
                let text = elements(line, answer).to_string();
                let crc = crc_fast::checksum(crc_fast::CrcAlgorithm::Crc64Redis, text.as_bytes());
                assert_eq!(format!("{crc:016x}"), digest, "{}", answer["key"]);
            } else if answer["elements"].is_array() {
                assert_eq!(elements(line, answer), answer["elements"]);
            }
            answer.get("stream").inspect(|info| check_stream(line, info));
            compared += 1;
        }
        for row in csv::Reader::from_reader(&file("answers")[..]).records().map(Result::unwrap) {
            let line = line_of(&row[0].parse().unwrap(), &row[1].into());
            assert_eq!(line["expiry_ms"].as_i64(), row[7].parse().ok(), "{}", &row[1]);
        }
    }
    assert!(compared > 300);
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_batches() {
    for path in ["redis-6.2.6/types.rdb", "redis-8.8.0/types.rdb", "valkey-9.1.0/types.rdb"] {
        let dump = read(path);
        for format in [JsonLines, Resp] {
            let expected = whole(Export::new(format), &dump);
            for (threads, batch_bytes) in [(1, 1), (1, 7), (2, 100), (3, 1500), (8, 20_000)] {
                let found = run(&mut Export::new(format), &dump, &shared_out(threads, batch_bytes)).unwrap();
                assert!(found == expected, "{path} as {format:?} in batches of {batch_bytes}");
            }
        }
    }
}

#[test]
fn a_function_after_a_key_that_stays_out_keeps_its_place_at_any_cut() {
    let dump = b"REDIS0011\0\x01x\x01v\xf5\x05#!lua\0\x01a\x01v\x01\x01x\x02\x01v";
    for batch_bytes in 1..=dump.len() {
        let open = || Scan::open("dump", &dump[..], &shared_out(2, batch_bytes)).unwrap().ending_early();
        let mut bytes = Vec::new();
        Export::new(Resp).add_dump(open(), Some(&KeySet::gather(open()).unwrap()), &mut bytes).unwrap();
        assert_eq!(commands(&bytes), ["FUNCTION LOAD REPLACE #!lua", "SELECT 0", "SET a v"], "{batch_bytes}");
    }
}

#[test]
fn a_long_key_that_is_encoded_in_parts_comes_out_as_one() {
    // Wide members end commands by their bytes, and narrow ones by their count. Some need commands of their own.
    let member = |number: u16| {
        let (text, len) = (format!("{number:0width$}", width = if number < 900 { 300 } else { 5 }), [0x41, 44]);
        [if number < 900 { &len[..] } else { &[5] }, text.as_bytes()].concat()
    };
    let all = |row: &dyn Fn(u16) -> Vec<u8>| [vec![0x4f, 0xa0], (0..4000).flat_map(row).collect()].concat();
    let scored =
        all(&|number| [member(number), if number == 2000 { -0.0 } else { 1.5f64 }.to_le_bytes().into()].concat());
    let expiring = all(&|number| [vec![u8::from(number % 700 == 0)], member(number), b"\x01v".into()].concat());
    let dump = handmade(
        "REDIS0012",
        &[b"\x02\x01s", &all(&member), b"\x05\x01z", &scored, b"\x18\x01h\0\0\0\0\0\x10\0\0", &expiring],
    );
    for format in [JsonLines, Resp] {
        let expected = run(&mut Export::new(format), &dump, &shared_out(1, dump.len())).unwrap();
        for (threads, batch_bytes) in [(1, 700), (1, 9000), (2, 2000), (8, 90_000)] {
            assert!(run(&mut Export::new(format), &dump, &shared_out(threads, batch_bytes)).unwrap() == expected);
        }
    }
}

#[test]
fn a_key_that_is_cut_short_stays_out_even_under_the_name_of_a_whole_one() {
    let dump = b"REDIS0011\x00\x01a\x01v\x00\x01k\x01v\x02\x01k\x02\x01m";
    let open = || Scan::open("dump", &dump[..], &ScanOptions::default()).unwrap().ending_early();
    let mut bytes = Vec::new();
    Export::new(JsonLines).add_dump(open(), Some(&KeySet::gather(open()).unwrap()), &mut bytes).unwrap();
    assert_eq!(Vec::from_iter(lines(&bytes).iter().map(|line| line["key"].clone())), ["a"]);
}

/// `1 + 264 * runs` zero bytes, compressed.
fn zeros(runs: u32) -> Vec<u8> {
    let stored = [b"\0\0".to_vec(), b"\xe0\xff\0".repeat(runs as usize)].concat();
    [&b"\xc3\x80"[..], &(stored.len() as u32).to_be_bytes(), b"\x80", &(1 + 264 * runs).to_be_bytes(), &stored].concat()
}

#[test]
fn values_that_outgrow_every_buffer_come_out_whole_and_in_order() {
    let (large, outsized, score) = (zeros(1500), zeros(2100), 2.5f64.to_le_bytes());
    let records: [&[u8]; 9] = [
        b"\0\x01a",
        &large,
        b"\xfe\x05\0\x01b",
        &large,
        b"\x05\x01z\x01",
        &outsized,
        &score,
        b"\xfe\x07",
        b"\0\x01c\x01v",
    ];
    let dump = handmade("REDIS0011", &records);
    let (large, outsized) = (r"\x00".repeat(1 + 264 * 1500), r"\x00".repeat(1 + 264 * 2100));
    let expected =
        format!("SELECT 0,SET a {large},SELECT 5,SET b {large},UNLINK z,ZADD z 2.5 {outsized},SELECT 7,SET c v");
    for options in [shared_out(8, 1 << 20), shared_out(2, 1000)] {
        assert!(commands(&run(&mut Export::new(Resp), &dump, &options).unwrap()).join(",") == expected);
        let found = lines(&run(&mut Export::new(JsonLines), &dump, &options).unwrap());
        assert!(
            found.iter().map(|it| it["value"].clone()).collect::<Value>()
                == json!([large, large, [[outsized, 2.5]], "v"])
        );
    }
}

#[test]
fn commands_are_bounded_and_known_to_the_dumps_server() {
    let list = [&b"\xfc\xe8\x03\0\0\0\0\0\0\x01\x01l\x42\x01"[..], &b"\x01x".repeat(513)].concat();
    let found = commands(&whole(Export::new(Resp), &handmade("REDIS0006", &[b"\x04\x01h\x01\x01f\xc0\x07", &list])));
    let full = format!("RPUSH l{}", " x".repeat(512));
    assert_eq!(found, ["SELECT 0", "DEL h", "HMSET h f 7", "DEL l", &full, "RPUSH l x", "PEXPIREAT l 1000"]);
}

#[test]
fn scores_keep_their_sign_and_nan_is_refused_as_a_command() {
    let dump = |score: f64| handmade("REDIS0011", &[b"\x05\x01z\x01\x01m", &score.to_le_bytes()]);
    for (score, text) in [(-0.0, "-0.0"), (f64::NEG_INFINITY, "-inf"), (5e-324, "5e-324"), (-7.0, "-7")] {
        assert!(commands(&whole(Export::new(Resp), &dump(score))).contains(&format!("ZADD z {text} m")), "{text}");
    }
    assert_eq!(lines(&whole(Export::new(JsonLines), &dump(f64::NAN)))[0]["value"], json!([["m", "NaN"]]));
    let error = run(&mut Export::new(Resp), &dump(f64::NAN), &ScanOptions::default()).unwrap_err();
    assert!(error.to_string().contains("\"z\" in database 0 has a score that is not a number"), "{error}");
}

#[test]
fn a_modules_metadata_is_an_error_unless_its_key_is_left_out() {
    let dump = read("special/module-redis-8.8.0.rdb");
    for format in [JsonLines, Resp] {
        let error = run(&mut Export::new(format), &dump, &ScanOptions::default()).unwrap_err();
        assert!(error.to_string().contains("\"tagged\" in database 0 has metadata"), "{error}");
    }
    let mut export = Export::new(Resp);
    export.names = vec![b"module".into(), b"absent\n".into()];
    let found = commands(&run(&mut export, &dump, &ScanOptions::default()).unwrap());
    assert!(found.len() == 3 && found[2].starts_with(r"RESTORE module 0 \x07"), "{found:?}");
    let notices = export.notices();
    assert!(
        notices.len() == 2 && notices[0].contains("fixt-ur_e") && notices[1].contains(r"absent\x0a"),
        "{notices:?}"
    );
}

#[test]
fn passed_expiries_are_counted_or_dropped() {
    let dump = read("special/expired.rdb");
    let at = |now: i64, drops_expiries: bool| {
        let mut export = Export::new(Resp);
        (export.now, export.drops_expiries) = (Some(now), drops_expiries);
        (commands(&run(&mut export, &dump, &ScanOptions::default()).unwrap()), export.notices().concat())
    };
    let (early, late, dropped) = (at(0, false), at(i64::MAX, false), at(i64::MAX, true));
    assert_eq!((&early.0, early.1.as_str()), (&late.0, ""));
    assert!(late.1.contains("would drop 3 keys and 1 field"), "{}", late.1);
    assert_eq!(dropped.0, Vec::from_iter(late.0.into_iter().filter(|command| !command.contains("EXPIREAT"))));
}

#[test]
fn a_least_size_chooses_by_the_servers_sizes_and_leaves_functions_out() {
    let dump = read("redis-7.2.11/types.rdb");
    let least = |min_size| ScanOptions { filter: Filter { min_size, ..Filter::default() }, ..ScanOptions::default() };
    let rows = csv::Reader::from_reader(std::io::Cursor::new(read("redis-7.2.11/types.keys.csv"))).into_records();
    let large = rows.map(Result::unwrap).filter(|row| row[4].parse::<u64>().unwrap() >= 20_000);
    let mut expected = Vec::from_iter(large.map(|row| row[1].to_owned()));
    let found = lines(&run(&mut Export::new(JsonLines), &dump, &least(20_000)).unwrap());
    let mut found = Vec::from_iter(found.iter().map(|line| line["key"].as_str().unwrap()));
    found.sort();
    expected.sort();
    assert!(found == expected && found.len() > 3, "{found:?}");

    assert!(commands(&whole(Export::new(Resp), &dump))[0].starts_with("FUNCTION LOAD REPLACE #!lua name=library"));
    let mut export = Export::new(Resp);
    assert_eq!(run(&mut export, &dump, &least(1 << 30)).unwrap(), b"");
    let notices = export.notices();
    assert!(notices[0].contains("function libraries (1)") && notices[1].contains("matches none of"), "{notices:?}");
}

#[test]
fn a_salvaged_dump_gives_its_whole_keys_and_no_part_of_the_next() {
    let dump: &[u8] = b"REDIS0011\0\x01a\x01v\x02\x01s\x02\x01x\x05cu";
    let open = || Scan::open("dump", dump, &ScanOptions::default()).unwrap().ending_early();
    let mut bytes = Vec::new();
    Export::new(Resp).add_dump(open(), Some(&KeySet::gather(open()).unwrap()), &mut bytes).unwrap();
    assert_eq!(commands(&bytes), ["SELECT 0", "SET a v"]);
}

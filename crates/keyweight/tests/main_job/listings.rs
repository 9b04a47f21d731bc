//! `keys` and `big`.

use keyweight_analysis::time::rfc3339;
use serde_json::Value;

use crate::common::{dump_of, json, piped, testdata, text};
use crate::{Row, answers, name, names, number, parse_csv, rows};

const TYPES: &str = "redis-7.2.11/types.rdb";
const HEADER: &str = "database,type,key,size_in_bytes,encoding,num_elements,len_largest_element,expiry,\
                      allocated_bytes,serialized_bytes,estimate,idle_seconds,frequency,slot,source";

#[test]
fn every_column_is_the_servers_answer() {
    let cases: Vec<Value> = serde_json::from_slice(&std::fs::read(testdata("answers.json")).unwrap()).unwrap();
    let is_as_recorded = |case: &&Value| case["what_if"] == false && case["settings"].as_object().unwrap().is_empty();
    let mut exact = 0;
    for case in cases.iter().filter(is_as_recorded) {
        let found = rows(&["keys", case["dump"].as_str().unwrap()]);
        let expected = answers(case["answers"].as_str().unwrap().trim_end_matches(".keys.csv"));
        assert_eq!(names(&found), names(&expected), "{case}");
        let place = |row: &Row| (row["database"].clone(), name(row));
        let found: std::collections::BTreeMap<_, _> = found.iter().map(|row| (place(row), row)).collect();
        for answer in &expected {
            let row = found[&place(answer)];
            // A table that a load would pack keeps its recorded encoding, and is rough.
            let mut columns = vec!["type", "slot"];
            columns.extend((row["estimate"] != "rough").then_some("encoding"));
            columns
                .extend(["num_elements", "len_largest_element"].iter().filter(|column| !answer[**column].is_empty()));
            if row["estimate"] == "exact" {
                columns.push("size_in_bytes");
                exact += 1;
            }
            for column in columns {
                assert_eq!(row[column], answer[column], "{column} of {row:?}");
            }
            assert_eq!(row["expiry"], answer["expiry_ms"].parse().map(rfc3339).unwrap_or_default());
        }
    }
    assert!(exact > 4000, "{exact}");
}

#[test]
fn awkward_names_are_printed_by_the_rule() {
    let csv = text(&["keys", TYPES]);
    assert_eq!(csv.lines().next(), Some(HEADER));
    assert_eq!(csv.lines().count(), 1 + answers("redis-7.2.11/types").len());
    for cell in [r#""a,b""#, r#""q""x""#, r"\xff\x00k", "", "12345", r"\x3d1+1"] {
        assert!(csv.contains(&format!("\n0,string,{cell},")), "{cell}");
    }
    assert!(csv.contains(r"\x0a") && csv.contains("\n3,") && csv.contains(",292278994-08-17T07:12:55.807Z,"));

    let formulas = dump_of(["+1", "-1", "@x", "=a,\"b\"", "\tx", "a=b"].map(|name| (name, "v")));
    let cells: Vec<_> =
        parse_csv(&piped(&["keys", "-"], &formulas).text()).iter().map(|row| row["key"].clone()).collect();
    assert_eq!(cells, [r"\x2b1", r"\x2d1", r"\x40x", r#"\x3da,"b""#, r"\x09x", "a=b"]);
}

#[test]
fn names_longer_than_a_rows_usual_room_are_whole() {
    let long = [vec![b'k'; 8192], vec![b'k'; 8193], vec![0xff; 16_000], vec![b'"'; 16_000]];
    let dump = dump_of(long.iter().map(|name| (name, "v")));
    let listed = parse_csv(&piped(&["keys", "-", "--patterns"], &dump).text());
    assert!(listed.iter().map(name).eq(long.clone()) && listed.iter().all(|row| row["source"] == "stdin"));
    let objects: Vec<Value> = serde_json::from_str(&piped(&["keys", "-", "-f", "json"], &dump).text()).unwrap();
    assert!(objects.iter().map(|object| object["key"].as_str()).eq(listed.iter().map(|row| Some(&*row["key"]))));
}

#[test]
fn json_and_json_lines_hold_what_csv_holds() {
    for dump in [TYPES, "special/lfu.rdb", "special/lru.rdb", "special/module-redis-8.8.0.rdb", "special/empty.rdb"] {
        let lines = text(&["keys", dump, "--format", "jsonl", "--patterns"]);
        let objects: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(json(&["keys", dump, "--patterns"]), Value::Array(objects.clone()));
        let table = rows(&["keys", dump, "--patterns"]);
        assert_eq!(table.len(), objects.len());
        for (row, object) in table.iter().zip(&objects) {
            assert_eq!(row.len(), object.as_object().unwrap().len());
            for (column, cell) in row {
                let expected = match &object[column] {
                    Value::Null => String::new(),
                    Value::String(text) if text.starts_with(['=', '+', '-', '@']) => {
                        format!("\\x{:02x}{}", text.as_bytes()[0], &text[1..])
                    }
                    Value::String(text) => text.clone(),
                    number => number.as_u64().unwrap().to_string(),
                };
                assert_eq!(cell, &expected, "{column}");
            }
        }
    }
}

#[test]
fn what_the_dump_does_not_record_is_null() {
    let module = json(&["keys", "special/module-redis-8.8.0.rdb", "--type", "module"])[0].clone();
    assert_eq!((&module["type"], &module["estimate"]), (&"fixt-ur_e".into(), &"rough".into()));
    for column in ["num_elements", "len_largest_element", "expiry", "idle_seconds", "frequency"] {
        assert_eq!(module.get(column), Some(&Value::Null), "{column}");
    }
}

#[test]
fn filters_choose_the_keys_that_the_server_describes_so() {
    let all = answers("redis-7.2.11/types");
    let check = |words: &[&str], wanted: &dyn Fn(&Row) -> bool| {
        let expected = names(all.iter().filter(|row| wanted(row)));
        assert!(!expected.is_empty() && expected.len() < all.len(), "{words:?}");
        assert_eq!(names(&rows(&[&["keys", TYPES], words].concat())), expected, "{words:?}");
        let totals = &json(&[&["report", TYPES], words].concat())["totals"];
        assert_eq!(
            (&totals["keys"], &totals["skipped_keys"]),
            (&expected.len().into(), &(all.len() - expected.len()).into())
        );
    };
    check(&["--db", "3"], &|row| row["database"] == "3");
    check(&["--type", "HASH,zset"], &|row| row["type"] == "hash" || row["type"] == "zset");
    check(&["--match", "s*:*", "--exclude", "st*"], &|row| {
        row["key"].starts_with('s') && row["key"].contains(':') && !row["key"].starts_with("st")
    });
    check(&["--min-size", "2KB"], &|row| number(row, "size_in_bytes") >= 2048);
    check(&["--ttl", "none"], &|row| row["expiry_ms"].is_empty());
    check(&["--ttl", "any", "--type", "string"], &|row| !row["expiry_ms"].is_empty() && row["type"] == "string");
}

#[test]
fn expired_keys_count_and_are_flagged() {
    let expired = rows(&["keys", "special/expired.rdb", "--ttl", "expired"]).len();
    let totals = &json(&["report", "special/expired.rdb"])["totals"];
    assert!(expired > 0 && totals["keys"].as_u64() > Some(expired as u64));
    assert_eq!(totals["expired_keys"], expired);
}

#[test]
fn big_lists_what_is_over_a_threshold_largest_first() {
    let is_big = |row: &&Row, string: u64, elements: u64| match row["type"].as_str() {
        "string" => number(row, "size_in_bytes") > string,
        _ => number(row, "num_elements") > elements,
    };
    let all = answers("shop");
    let big = rows(&["big", "shop.rdb"]);
    assert_eq!(names(&big), names(all.iter().filter(|row| is_big(row, 10240, 5000))));
    assert!(big.is_sorted_by_key(|row| std::cmp::Reverse(number(row, "size_in_bytes"))));
    for row in &big {
        let answer = all.iter().find(|answer| answer["key"] == row["key"]).unwrap();
        assert_eq!(row["len_largest_element"], answer["len_largest_element"]);
        assert_eq!(row["severity"], if number(answer, "size_in_bytes") > 5 << 20 { "severe" } else { "big" });
    }
    assert_eq!(rows(&["big", "shop.rdb", "--top", "2"]), big[..2]);
    let lines = text(&["big", "shop.rdb", "--format", "jsonl"]);
    let objects = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(Value::from_iter(objects), json(&["big", "shop.rdb"]));

    let lowered = rows(&["big", "shop.rdb", "--big-string", "1k", "--big-elements", "20"]);
    assert_eq!(names(&lowered), names(all.iter().filter(|row| is_big(row, 1000, 20))));
    assert!(lowered.iter().all(|row| {
        all.iter().any(|answer| ["key", "len_largest_element"].iter().all(|column| row[*column] == answer[*column]))
    }));
    assert!(text(&["big", "shop.rdb", "--big-elements", "20"]).contains(" more: see --top"));
    assert_eq!(text(&["big", "special/empty.rdb", "-f", "csv"]), format!("{HEADER},severity\n"));
}

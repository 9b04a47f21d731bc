//! The report, as JSON and as text.

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::common::{dump_of, json, piped, run, text};
use crate::{answers, number, rows, sum};

fn total(list: &Value, field: &str) -> u64 {
    list.as_array().unwrap().iter().map(|row| row[field].as_u64().unwrap()).sum()
}

#[test]
fn every_breakdown_adds_up_to_the_keys() {
    for dumps in [&["shop.rdb"][..], &["redis-8.8.0/types.rdb", "valkey-9.1.0/sweep.rdb"], &["special/empty.rdb"]] {
        let (report, keys) = (json(&[&["report", "--top", "3"], dumps].concat()), rows(&[&["keys"], dumps].concat()));
        assert_eq!(report["schema_version"], 1);
        for field in ["keys", "size_in_bytes", "allocated_bytes"] {
            let expected = if field == "keys" { keys.len() as u64 } else { sum(&keys, field) };
            assert_eq!(report["totals"][field], expected);
            for list in ["databases", "types", "ttl", "patterns", "sources"] {
                assert_eq!(total(&report[list], field), expected, "{field} of {list}");
            }
            let types = report["types"].as_array().unwrap();
            assert_eq!(types.iter().map(|row| total(&row["encodings"], field)).sum::<u64>(), expected);
        }
        assert_eq!(report["totals"]["serialized_bytes"], sum(&keys, "serialized_bytes"));
    }
}

#[test]
fn rankings_percentiles_and_expiries_follow_from_the_servers_answers() {
    let (report, mut all) = (json(&["report", "shop.rdb"]), answers("shop"));
    let first_keys =
        |list: &str| report[list].as_array().unwrap()[..4].iter().map(|row| row["key"].clone()).collect::<Vec<_>>();
    all.sort_by_key(|row| std::cmp::Reverse(number(row, "size_in_bytes")));
    assert_eq!(first_keys("largest_keys"), all[..4].iter().map(|row| row["key"].as_str()).collect::<Vec<_>>());
    for (field, share) in [("p50", 0.5), ("p90", 0.9), ("max", 1.0)] {
        let truth = number(&all[all.len() - (all.len() as f64 * share).ceil() as usize], "size_in_bytes");
        assert!((truth - truth / 32..=truth).contains(&report["sizes"][field].as_u64().unwrap()), "{field}");
    }

    let saved = report["sources"][0]["ctime"].as_u64().unwrap() * 1000;
    let left = |low: u64, high: u64| {
        all.iter()
            .filter(|row| row["expiry_ms"].parse::<u64>().is_ok_and(|at| (low + 1..=high).contains(&(at - saved))))
            .count()
    };
    let bucket =
        |name: &str| report["ttl"].as_array().unwrap().iter().find(|row| row["ttl"] == name).unwrap()["keys"].clone();
    assert_eq!([bucket("hour"), bucket("day")], [left(60_000, 3_600_000), left(3_600_000, 86_400_000)]);
    assert_eq!(bucket("none"), all.iter().filter(|row| row["expiry_ms"].is_empty()).count());

    all.retain(|row| row["type"] != "string");
    all.sort_by_key(|row| std::cmp::Reverse(number(row, "num_elements")));
    assert_eq!(first_keys("longest_keys"), all[..4].iter().map(|row| row["key"].as_str()).collect::<Vec<_>>());
}

#[test]
fn the_text_fits_two_screens_and_puts_what_is_wrong_first() {
    let report = text(&["shop.rdb"]);
    assert_eq!(report, text(&["report", "shop.rdb"]));
    assert!(report.lines().count() <= 100 && report.lines().all(|line| line.width() <= 100), "{report}");
    assert!(report.find("severe") < report.find("Key families") && !report.contains('\x1b'));
}

#[test]
fn wide_long_and_hostile_names_keep_the_columns_in_line() {
    let names = ["用户:购物车".into(), "宽".repeat(200), "\x1b[2J\u{202e}\r".into(), "plain".to_string()];
    let report = piped(&["-"], &dump_of(names.iter().map(|name| (name, "v")))).text();
    assert!(report.lines().all(|line| line.width() <= 100) && !report.contains(['\x1b', '\u{202e}', '\r']), "{report}");
    let table: Vec<_> = report.lines().skip_while(|line| *line != "Largest keys").skip(1).take(5).collect();
    let key_column = |line: &&str| line[..line.rfind("  ").unwrap()].width();
    assert!(table.len() == 5 && table.iter().all(|line| key_column(line) == key_column(&table[0])), "{report}");
}

#[test]
fn a_what_if_shows_now_then_and_the_difference() {
    let (dump, what_if) = ("redis-7.2.11/sweep.rdb", ["--server", "valkey-9.1"]);
    let (now, then) = (json(&["report", dump]), json(&[&["report", dump][..], &what_if].concat()));
    assert_eq!(then["recorded"]["dataset_bytes"], now["totals"]["dataset_bytes"]);
    let truth = sum(&answers("redis-7.2.11/sweep.valkey-9.1.0"), "size_in_bytes");
    assert!(then["totals"]["size_in_bytes"].as_u64().unwrap().abs_diff(truth) < truth / 100);
    let report = text(&[&[dump][..], &what_if].concat());
    assert!(report.lines().any(|line| line.split_whitespace().eq(["now", "then", "difference"])), "{report}");
}

#[test]
fn notices_go_to_stderr_and_into_the_json() {
    let output = run(&["report", "special/preamble.aof", "-f", "json"]);
    let (report, said) = (output.json(), output.err);
    assert_eq!(output.code, 0);
    assert!(said.contains("not analysed"), "{said}");
    assert_eq!(said, format!("notice: {}\n", report["notices"][0].as_str().unwrap()));
    for command in ["keys", "big", "patterns"] {
        assert_eq!(run(&[command, "special/preamble.aof"]).err, said);
        assert_eq!(run(&["--quiet", command, "special/preamble.aof"]).err, "");
    }
}

//! Saved reports as inputs.

use serde_json::{Value, json};

use crate::common::{Scratch, column, dump, family, gzip, read, shard};

/// Has the dumps `a` and `b` and the report `a.json`.
fn with_report() -> (Scratch, String) {
    let scratch = Scratch::new();
    let text = scratch.put("a", shard(1)).put("b", shard(2)).succeed("report a -f json").out;
    scratch.put("a.json", &text);
    (scratch, text)
}

#[test]
fn saved_reports_add_up_to_one_run_over_their_dumps() {
    let (scratch, _) = with_report();
    scratch.put("c", read("shop.rdb"));
    for (name, text) in ["a", "b", "c"].map(|name| (name, scratch.succeed(&format!("report {name} -f json")).out)) {
        scratch.put(&format!("saved/{name}.json"), text);
    }
    let mut expected = scratch.json("report a b c");
    // A report on one dump without a sign of cluster mode has no slots.
    (expected["skew"]["used_slots"], expected["skew"]["slots"]) = (Value::Null, json!([]));
    assert_eq!(scratch.json("report saved"), expected);
    assert_eq!(scratch.json("report a.json b saved/c.json"), expected);
    assert_eq!(scratch.json("patterns saved"), scratch.json("patterns a b c"));
    scratch.put("saved/b.json", "").run("report saved").assert_refused(3, "saved/b.json: the input is empty");
}

#[test]
fn a_merged_list_of_keys_ends_where_a_cut_list_did() {
    let (scratch, _) = with_report();
    scratch.put("c", dump(0, &[family("video", 0..20, 90_000)])).succeed("report c --top 5 -o c.json");
    let report = scratch.json("report a c.json");
    assert_eq!(column(&report["largest_keys"], "source"), ["c"; 5]);
}

#[test]
fn a_report_reads_the_same_however_it_was_stored() {
    let (scratch, text) = with_report();
    let crlf = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let expected: Value = serde_json::from_str(&text).unwrap();
    let mut extended = expected.clone();
    extended["a_later_field"] = json!([1]);
    let forms = [
        crlf.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        crlf.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        gzip(text.as_bytes()),
        crlf.into_bytes(),
        extended.to_string().into_bytes(),
    ];
    for form in forms {
        assert_eq!(scratch.pipe(&form, "report - -f json").json(), expected);
    }
}

#[test]
fn a_damaged_report_is_refused() {
    let (scratch, text) = with_report();
    for len in [1, 9, text.len() / 2, text.len() - 2] {
        scratch.pipe(&text.as_bytes()[..len], "-").assert_refused(3, "the saved report is truncated");
    }
    let edits = [
        ("/schema_version", json!(2), "upgrade keyweight"),
        ("/schema_version", json!("1"), "not a version"),
        ("/totals/keys", json!(u64::MAX), "beyond what any server holds"),
        ("/totals/keys", json!(-1), "corrupt"),
        ("/patterns/0/allocated_bytes", json!(7), "patterns do not add up"),
        ("/patterns/0/size_histogram", json!([[u64::MAX, u64::MAX]]), "size_histogram"),
        ("/sources/0/dataset_bytes", json!(1), "do not follow"),
        ("/sizes/p50", json!(null), "sizes do not follow"),
        ("/patterns/0/share", json!(1e300), "shares and means do not follow"),
        ("/patterns/0/mean_size_in_bytes", json!(7), "shares and means do not follow"),
        ("/patterns/0/keys_without_ttl", json!(51), "larger than the family"),
        ("/patterns/0/big_keys/0/keys", json!(u64::MAX), "larger than the family"),
        ("/types/0/encodings/0/keys", json!(7), "encodings do not add up"),
        ("/skew/used_slots", json!(16385), "more than its totals allow"),
        (
            "/skew/shards",
            json!([{"name": "a", "keys": 1, "size_in_bytes": 1, "allocated_bytes": 1, "share": 1, "skew": 1e300}]),
            "shards and slots do not follow",
        ),
        ("/largest_keys/0/key", json!("\u{1b}[2J"), "control character"),
    ];
    for (place, value, cause) in edits {
        let mut report: Value = serde_json::from_str(&text).unwrap();
        *report.pointer_mut(place).unwrap() = value;
        scratch.pipe(report.to_string().as_bytes(), "-").assert_refused(3, cause);
    }
    let deep = text.replacen('[', &"[".repeat(100_000), 1);
    scratch.pipe(deep.as_bytes(), "-").assert_refused(3, "recursion limit");
    for other in ["patterns a", "diff a b"] {
        let json = scratch.json(other).to_string();
        scratch.pipe(json.as_bytes(), "-").assert_refused(3, "not a saved report");
    }
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let (scratch, text) = with_report();
    let options = [
        "--db 0",
        "--match user:*",
        "--ttl none",
        "--pattern user:*",
        "--separators .",
        "--big-string 1kb",
        "--server valkey-9.1",
        "--quantum 16",
        "--examples",
        "--redact",
    ];
    for option in options {
        let run = scratch.run(&format!("report a.json {option}"));
        run.assert_refused(2, "cannot apply to a saved report");
        assert!(run.err.contains(option.split(' ').next().unwrap()), "{}", run.err);
    }
    for command in ["keys a.json", "big b a.json", "keys a.json --patterns", "keys - --patterns", "big -"] {
        scratch.pipe(text.as_bytes(), command).assert_refused(2, "a saved report will not do");
    }
}

#[test]
fn a_report_keeps_its_options_and_mixes_only_with_its_like() {
    let (scratch, _) = with_report();
    for option in ["--redact", "--big-string 1kb", "--match user:*", "--pattern user:*", "--server valkey-9.1"] {
        let saved = scratch.json(&format!("report b {option}"));
        assert_eq!(scratch.put("b.json", saved.to_string()).json("report b.json"), saved);
        for other in ["a", "a.json"] {
            scratch.run(&format!("report b.json {other}")).assert_refused(2, "cannot be added up");
        }
    }
    scratch.succeed("report b --match user:* --big-string 1kb -o b.json");
    assert_eq!(scratch.json("report a b.json --match user:* --big-string 1kb")["totals"]["keys"], 100);
    scratch.run("report b.json --big-string 10kb").assert_refused(2, "cannot apply");
    assert!(!scratch.json("report a --redact --exclude user:1007").to_string().contains("user:1007"));
}

/// Never make this file again: it stands for the reports that users have kept.
#[test]
fn a_report_of_the_first_version_opens_whole() {
    fn assert_kept(saved: &Value, now: &Value, place: &str) {
        match saved {
            Value::Object(fields) => {
                fields.iter().for_each(|(name, field)| assert_kept(field, &now[name], &format!("{place}/{name}")))
            }
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| assert_kept(item, &now[at], &format!("{place}/{at}")))
            }
            _ => assert_eq!(saved, now, "{place}"),
        }
    }
    let saved = read("report-v1.json");
    let now = Scratch::new().put("v1.json", &saved).json("report v1.json --examples");
    assert_kept(&serde_json::from_slice(&saved).unwrap(), &now, "");
}

//! The HTML report as a file. `.ci/checks/test_page.py` opens it in a browser.

use serde_json::{Value, json};

use crate::common::{Scratch, dump, family, read, shard};

#[test]
fn a_saved_report_gives_the_page_of_its_dump() {
    let scratch = Scratch::new();
    scratch.put("shop.rdb", read("shop.rdb")).succeed("report shop.rdb -o shop.json");
    scratch.succeed("report shop.rdb -o shop.html");
    let page = std::fs::read_to_string(scratch.path("shop.html")).unwrap();
    assert!(page.starts_with("<!doctype html>") && page.contains("<dd>2,564</dd>"));
    assert_eq!(page, scratch.succeed("report shop.json -f html").out);
}

#[test]
fn a_redacted_page_has_no_name_and_no_command() {
    let scratch = Scratch::new();
    scratch.put("a.rdb", dump(0, &[family("session", 987_650..987_699, 20_000)]));
    let (plain, redacted) = (scratch.succeed("a.rdb -f html").out, scratch.succeed("a.rdb -f html --redact").out);
    for text in ["session:987650", "keyweight inspect", "keyweight plan"] {
        assert!(plain.contains(text) && !redacted.contains(text), "{text}");
    }
}

#[test]
fn a_page_says_how_its_figures_differ_from_the_usual() {
    let scratch = Scratch::new();
    scratch.put("a.rdb", shard(1)).put("b.rdb", shard(2)).put("cut.rdb", &shard(3)[..5000]);
    let usual = scratch.succeed("a.rdb -f html").out;
    for (line, code, words) in [
        ("a.rdb cut.rdb --keep-going", 3, "cut.rdb is left out"),
        ("cut.rdb --salvage", 3, "Partial result."),
        ("a.rdb --server valkey-9.1", 0, "fresh load into Valkey 9.1"),
        ("a.rdb --match user:*", 0, "left 50 keys out of every figure"),
        ("a.rdb --db 5", 0, "No key passes the filters."),
        ("a.rdb a.rdb", 0, "given twice"),
        ("a.rdb b.rdb", 0, "The heaviest shard holds"),
    ] {
        let run = scratch.run(&format!("report {line} -f html"));
        assert!(run.code == code && run.out.contains(words) && !usual.contains(words), "{line}: {}", run.err);
    }
}

#[test]
fn growth_is_counted_from_a_dump_or_a_saved_report() {
    let scratch = Scratch::new();
    scratch.put("old.rdb", dump(0, &[family("user", 0..50, 10)])).put("new.rdb", dump(2, &[family("user", 0..80, 10)]));
    scratch.succeed("report old.rdb -o old.json");
    for old in ["old.rdb", "old.json"] {
        let page = scratch.succeed(&format!("report new.rdb --baseline {old} -f html")).out;
        assert!(page.contains("2 days earlier") && page.contains(r#"<td data-v="30">+30</td>"#));
    }
    scratch.run("report new.rdb --baseline old.json").assert_refused(2, "keyweight diff");
    scratch.run("report new.rdb --baseline old.json -f html -o old.json").assert_refused(2, "overwrite");
    scratch.run("report new.rdb --baseline old.json -f html --db 0").assert_refused(2, "no filters");
}

#[test]
fn a_page_stays_under_2_mb_with_every_list_long_and_every_name_dear() {
    let scratch = Scratch::new();
    scratch.put("a.rdb", dump(0, &[vec![("k".into(), 20_000)]]));
    let mut report = scratch.json("report a.rdb");
    // Escaping makes each of these characters six.
    let name = |number: usize| json!(format!("{number}{}", "'".repeat(if number < 3 { 70_000 } else { 200 })));
    let mut multiply = |list: &str, field: &str, value: &dyn Fn(usize) -> Value| {
        let row = |number| {
            let mut row = report[list][0].clone();
            row[field] = value(number);
            row
        };
        report[list] = (0..1500).map(row).collect();
    };
    for (list, field) in [("patterns", "pattern"), ("largest_keys", "key"), ("sources", "name"), ("types", "type")] {
        multiply(list, field, &name);
    }
    multiply("findings", "summary", &name);
    multiply("databases", "database", &|number| json!(number));
    report["ttl"] = std::iter::repeat_n(report["ttl"].as_array().unwrap().clone(), 1500).flatten().collect();
    for total in report["totals"].as_object_mut().unwrap().values_mut() {
        *total = json!(total.as_u64().map(|total| total * 1500));
    }
    report["sizes"]["histogram"][0][1] = json!(1500);
    let share = json!(0.000667);
    report["patterns"].as_array_mut().unwrap().iter_mut().for_each(|row| row["share"] = share.clone());
    let shard = |source: &Value| {
        let mut shard = source.clone();
        (shard["share"], shard["skew"]) = (share.clone(), json!(1));
        shard
    };
    report["skew"]["shards"] = report["sources"].as_array().unwrap().iter().map(shard).collect();
    report["notices"] = (0..1500).map(name).collect();
    scratch.put("huge.json", report.to_string());

    let page = scratch.succeed("report huge.json -f html --top 100000 --quiet").out;
    assert!((1_000_000..2_000_000).contains(&page.len()), "{}", page.len());
    for rest in ["more patterns", "more findings", "more databases", "more types", "more shards", "more keys"] {
        assert!(page.contains(rest), "{rest}");
    }
}

#[test]
fn no_name_acts_on_a_terminal() {
    let scratch = Scratch::new();
    let name = "\x1b]0;title\x07\u{9b}2J\r\u{202e}";
    scratch.put("old.rdb", dump(0, &[])).put("budgets.toml", "[[budget]]\npattern = '*'\nrequire_ttl = true");
    scratch.put("new.rdb", dump(1, &[family(&format!("{{{name}}}"), 0..60, 20_000)]));
    for line in [
        "report new.rdb --examples",
        "big new.rdb --patterns",
        "patterns new.rdb",
        "patterns new.rdb --tree",
        "slots new.rdb",
        "diff old.rdb new.rdb",
        "check new.rdb --budget budgets.toml",
        r"inspect new.rdb {\x1b]0;title\x07\xc2\x9b2J\x0d\xe2\x80\xae}:0",
    ] {
        let run = scratch.run(line);
        assert!(run.out.contains(r"\x1b") && run.out.contains(r"\xe2\x80\xae"), "{line}: {}{}", run.out, run.err);
        assert!(!(run.out + &run.err).contains(['\x1b', '\x07', '\u{9b}', '\r', '\u{202e}']), "{line}");
    }
}

/// Templates are checked only as they run.
#[test]
fn every_kind_of_finding_and_dump_has_a_page() {
    let scratch = Scratch::new();
    scratch.put("old.rdb", read("shop.rdb")).succeed("report old.rdb --top 2 -o old.json");
    for name in [
        "findings/cliffs-redis-8.8.0",
        "findings/troubles-valkey-9.1.0",
        "findings/lfu",
        "findings/lru",
        "special/cluster-redis-8.8.0",
        "special/empty",
        "special/module-redis-8.8.0",
        "redis-8.8.0/types",
    ] {
        scratch.put("a.rdb", read(&format!("{name}.rdb")));
        for options in ["--examples --baseline old.json", "--redact --server redis-8.8", "--top 0"] {
            let page = scratch.succeed(&format!("report a.rdb -f html {options}")).out;
            assert!(page.ends_with("</html>") && !page.contains(">None<"), "{name} {options}");
        }
    }
}

//! `patterns`, and patterns in the other commands.

use crate::common::{Run, dump_of, keyweight, piped, testdata, text};
use crate::{Row, names, number, parse_csv, rows, sum};

#[test]
fn a_row_leads_to_its_keys_and_each_key_to_its_row() {
    let (patterns, keys) = (rows(&["patterns", "shop.rdb"]), rows(&["keys", "shop.rdb", "--patterns"]));
    assert!(patterns.iter().any(|row| row["pattern"] == "session:<hex>"));
    assert_eq!(sum(&patterns, "keys"), keys.len() as u64);
    for row in &patterns {
        let own: Vec<Row> = keys.iter().filter(|key| key["pattern"] == row["pattern"]).cloned().collect();
        let without_ttl = own.iter().filter(|key| key["expiry"].is_empty()).count() as u64;
        assert_eq!(names(&rows(&["keys", "shop.rdb", "--match", &row["pattern"]])), names(&own), "{row:?}");
        assert_eq!(number(row, "allocated_bytes"), sum(&own, "allocated_bytes"));
        assert_eq!(number(row, "elements"), sum(&own, "num_elements"));
        assert_eq!(number(row, "keys_without_ttl"), without_ttl);
        assert_eq!(Some(number(row, "max_size_in_bytes")), own.iter().map(|key| number(key, "size_in_bytes")).max());
        assert_eq!(row["example"], "");
    }
}

#[test]
fn patterns_come_from_a_pipe_too() {
    let dump = std::fs::read(testdata("shop.rdb")).unwrap();
    let from_pipe = piped(&["keys", "-", "--patterns"], &dump).text();
    assert!(from_pipe.replace(",stdin,", ",shop.rdb,") == text(&["keys", "shop.rdb", "--patterns"]));
}

#[test]
fn cut_lists_trees_and_stacks_add_up() {
    let all = rows(&["patterns", "shop.rdb"]);
    let total = sum(&all, "allocated_bytes");
    let cut = rows(&["patterns", "shop.rdb", "--top", "3", "--sort", "keys"]);
    assert_eq!((cut.len(), sum(&cut, "allocated_bytes")), (4, total));
    assert_eq!(number(&cut[3], "rest_of"), all.len() as u64 - 3);
    assert_eq!(Some(number(&cut[0], "keys")), all.iter().map(|row| number(row, "keys")).max());

    let top_level = rows(&["patterns", "shop.rdb", "--depth", "1"]);
    assert_eq!(sum(&top_level, "allocated_bytes"), total);
    let cache: Vec<Row> = all.iter().filter(|row| row["pattern"].starts_with("cache:")).cloned().collect();
    assert_eq!((top_level[0]["prefix"].as_str(), number(&top_level[0], "keys")), ("cache:", sum(&cache, "keys")));

    let folded = text(&["patterns", "shop.rdb", "--format", "folded"]);
    assert!(folded.contains("session:;<hex> "));
    assert_eq!(folded.lines().map(|line| line.split_once(' ').unwrap().1.parse::<u64>().unwrap()).sum::<u64>(), total);
}

#[test]
fn the_first_of_the_users_patterns_wins() {
    let found = rows(&["patterns", "shop.rdb", "--pattern", "cache:quote:*", "--pattern", "cache:*", "--examples"]);
    let cache: Vec<_> = found.iter().filter(|row| row["pattern"].starts_with("cache")).collect();
    assert_eq!(cache.iter().map(|row| &row["pattern"]).collect::<Vec<_>>(), ["cache:*", "cache:quote:*"]);
    assert_eq!(cache[0]["example"], "cache:catalog:full");
}

#[test]
fn no_identifier_survives_redaction_in_any_output_or_error() {
    let big = "v".repeat(12_000);
    let mut strings: Vec<_> =
        (0..60).map(|user| (format!("member:zq{user}x@example.test:inbox"), big.as_str())).collect();
    strings.extend([("zq-lone-secret".into(), big.as_str()), ("cart:{zqtag}:1".into(), "v")]);
    let dump = dump_of(strings);
    let commands = [
        ("report", &["text", "json", "markdown", "prometheus"][..]),
        ("keys", &["csv", "json"]),
        ("big", &["text", "csv"]),
        ("patterns", &["text", "csv", "json", "folded"]),
    ];
    for (command, format) in
        commands.iter().flat_map(|(command, formats)| formats.iter().map(move |format| (*command, *format)))
    {
        let examples = if matches!(command, "report" | "patterns") { "--examples" } else { "--patterns" };
        let output = piped(&[command, "-", "--redact", examples, "-f", format], &dump).text();
        assert!(output.contains("member") && !output.contains("zq") && !output.contains("example.test"), "{output}");
    }
    let failed = piped(&["keys", "-", "--redact"], &dump[..dump.len() / 2]);
    let said = failed.err;
    assert!(said.contains("last good key") && !said.contains("zq") && failed.out.is_empty(), "{said}");
}

#[test]
fn redacted_ids_are_stable_only_with_a_secret() {
    let words = ["keys", "special/lru.rdb", "--redact"];
    let with_secret = |secret: &str| Run::of(keyweight(&words).env("KEYWEIGHT_REDACT_KEY", secret), b"");
    let random = || names(&parse_csv(&text(&words)));
    assert_eq!(with_secret("a secret").text(), with_secret("a secret").text());
    assert_ne!(random(), random());
    assert_eq!(with_secret("").code, 2);
}

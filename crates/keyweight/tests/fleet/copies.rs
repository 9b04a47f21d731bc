//! Copies of one dataset, and shards that merely resemble each other.

use crate::common::{Scratch, dump, family, gzip, read};

const WARNING: &str = "look like copies of one dataset";

#[test]
fn dated_backups_are_told_by_their_key_names_in_every_command() {
    let scratch = Scratch::new();
    let mut later = family("user", 3000..9000, 2);
    later.reverse();
    scratch.put("a", dump(0, &[family("user", 0..5000, 1)])).put("b", dump(1, &[later]));
    scratch.put("c", dump(0, &[family("user", 10_000..15_000, 1)]));
    for command in ["report", "keys", "keys --redact", "big", "patterns", "slots", "export", "report --db 9"] {
        let run = scratch.succeed(&format!("{command} a c b"));
        assert_eq!(run.err.matches(&format!("a and b {WARNING}")).count(), 1, "{command}: {}", run.err);
    }
}

#[test]
fn shards_may_share_a_few_names() {
    let scratch = Scratch::new();
    for keys in [5, 60, 5000] {
        let shard = |first| dump(0, &[family("lock", 0..10, 9000), family("user", first..first + keys, 1)]);
        scratch.put("a", shard(0)).put("b", shard(10_000));
        assert!(!scratch.succeed("report a b").err.contains(WARNING), "{keys} keys");
    }
    assert!(!scratch.put("a", dump(0, &[])).put("b", dump(0, &[])).succeed("report a b").err.contains(WARNING));
}

#[test]
fn saved_reports_are_told_by_checksum_or_largest_keys() {
    let (scratch, real) = (Scratch::new(), read("redis-7.2.11/types.rdb"));
    scratch.put("a", &real).put("b", gzip(&real)).succeed("report a --top 0 -o a.json");
    assert!(scratch.succeed("report a.json b").err.contains(WARNING));

    scratch.put("a", dump(0, &[family("page", 0..80, 100)])).put("b", dump(1, &[family("page", 0..90, 200)]));
    scratch.succeed("report a -o a.json");
    assert!(scratch.succeed("report a.json b").err.contains(WARNING));
}

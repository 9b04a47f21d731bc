//! The exit codes of the gate.

mod common;

use std::process::Stdio;

use common::{Run, Scratch, read, testdata};

/// A directory with `shop.rdb`, and a `budgets.toml` that has these limits on all keys.
fn place(limits: &str) -> Scratch {
    let place = Scratch::new();
    place.put("shop.rdb", read("shop.rdb")).put("budgets.toml", format!("[[budget]]\npattern = '*'\n{limits}"));
    place
}

#[track_caller]
fn expect(place: &Scratch, line: &str, code: i32, words: &str) {
    let run = place.run(line);
    let text = run.out + &run.err;
    assert!(run.code == code && text.contains(words), "{}: {text}", run.code);
}

#[test]
fn a_breach_exits_1_in_every_format_even_if_nobody_reads_it() {
    let place = place("max_keys = 1");
    for format in ["text", "json", "markdown", "junit"] {
        let arguments = format!("check --budget budgets.toml shop.rdb --format {format}");
        expect(&place, &arguments, 1, "the limit is 1");
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(place.command(&arguments).stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
    }
}

#[test]
fn a_wrong_file_exits_2_with_its_line() {
    expect(&place("max_kyes = 1"), "check --budget budgets.toml shop.rdb", 2, "budgets.toml: line 3: unknown field");
    expect(&place("max_growth = 1"), "check --budget budgets.toml shop.rdb", 2, "needs --baseline");
    expect(&place("max_keys = 1"), "check --budget budgets.toml shop.rdb -o budgets.toml", 2, "overwrite");
}

#[test]
fn unread_data_never_passes() {
    let place = place("max_keys = 1_000_000");
    expect(&place, "check --budget budgets.toml shop.rdb", 0, "Passed");
    let aof = Run::of(place.command("check --budget budgets.toml").arg(testdata("special/appendonlydir")), b"");
    assert!(aof.code == 1 && (aof.out + &aof.err).contains("went unchecked"));
    expect(&place, "check --budget budgets.toml shop.rdb gone.rdb --keep-going", 3, "Failed");
}

#[test]
fn a_saved_baseline_must_measure_the_same_thing() {
    let place = place("max_growth = 0");
    let check = "check --budget budgets.toml shop.rdb --baseline old.json";
    expect(&place, "report shop.rdb --type hash -o old.json", 0, "");
    expect(&place, &format!("{check} --type hash"), 0, "Passed");
    expect(&place, &format!("{check} --type set"), 2, "--type hash");
    expect(&place, check, 1, "other filters");
    expect(&place, "report shop.rdb --server redis-6.2 -o old.json", 0, "");
    expect(&place, check, 1, "another server");
}

#[test]
fn a_baseline_that_no_budget_uses_gets_a_notice() {
    let check = "check --budget budgets.toml shop.rdb --baseline shop.rdb";
    expect(&place("max_keys = 1_000_000"), check, 0, "notice: no budget has a max_growth");
    assert_eq!(place("max_growth = 0").succeed(check).err, "");
}

#[test]
fn the_starter_file_passes() {
    let place = place("");
    expect(&place, "check --init shop.rdb -o budgets.toml", 0, "");
    expect(&place, "check --budget budgets.toml shop.rdb", 0, "Passed");
}

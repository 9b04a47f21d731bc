//! The exit codes of the gate.

use std::process::{Command, Stdio};

use tempfile::TempDir;

const TESTDATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata");

/// A directory with `shop.rdb`, and a `budgets.toml` that has these limits on all keys.
fn place(limits: &str) -> TempDir {
    let place = TempDir::new().unwrap();
    std::fs::copy(format!("{TESTDATA}/shop.rdb"), place.path().join("shop.rdb")).unwrap();
    std::fs::write(place.path().join("budgets.toml"), format!("[[budget]]\npattern = '*'\n{limits}")).unwrap();
    place
}

fn command(place: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_keyweight"));
    command.current_dir(place).args(arguments.split(' ').map(|word| word.replace("TESTDATA", TESTDATA)));
    command
}

#[track_caller]
fn expect(place: &TempDir, arguments: &str, code: i32, words: &str) {
    let output = command(place, arguments).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.code() == Some(code) && text.contains(words), "{}: {text}", output.status);
}

#[test]
fn a_breach_exits_1_in_every_format_even_if_nobody_reads_it() {
    let place = place("max_keys = 1");
    for format in ["text", "json", "markdown", "junit"] {
        let arguments = format!("check --budget budgets.toml shop.rdb --format {format}");
        expect(&place, &arguments, 1, "the limit is 1");
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(command(&place, &arguments).stdout(writer).stderr(Stdio::null()).status().unwrap().code(), Some(1));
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
    expect(&place, "check --budget budgets.toml TESTDATA/special/appendonlydir", 1, "went unchecked");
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
fn the_starter_file_passes() {
    let place = place("");
    expect(&place, "check --init shop.rdb -o budgets.toml", 0, "");
    expect(&place, "check --budget budgets.toml shop.rdb", 0, "Passed");
}

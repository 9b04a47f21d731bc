//! What docs/guarantees.md promises, for every command and format.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;

mod damage;
mod limits;
mod reading;
mod salvage;
mod specimen;
mod writing;

use std::process::Command;

use common::Scratch;

/// Each reads the dump `d`, whose hash [`specimen::SUBJECT`] some look into. The first format is the default.
const COMMANDS: [(&str, &str); 13] = [
    ("report d", "text json markdown html prometheus"),
    ("keys d", "csv jsonl json parquet"),
    ("keys d --patterns --server valkey-9.1", "csv"),
    ("big d --big-string 0", "text csv json"),
    ("patterns d", "text csv json folded"),
    ("patterns d --tree", "text csv json"),
    ("slots d", "text csv json"),
    ("diff old d", "text csv json markdown"),
    ("check d --budget budgets", "text json markdown junit"),
    ("check d --init", "text"),
    ("inspect d subject", "text json"),
    ("plan d subject", "markdown json"),
    ("export d", "jsonl resp"),
];

const BUDGETS: &str = "[[budget]]\npattern = '*'\nmax_key_size = \"1gb\"\nmax_keys = 1_000_000\n";

fn every_command() -> impl Iterator<Item = &'static str> + Clone {
    COMMANDS.into_iter().map(|(line, _)| line)
}

fn every_format() -> impl Iterator<Item = String> + Clone {
    COMMANDS.into_iter().flat_map(|(line, formats)| formats.split(' ').map(move |format| format!("{line} -f {format}")))
}

/// A directory with all that the commands read.
fn scratch_with(dump: &[u8]) -> Scratch {
    let scratch = Scratch::new();
    scratch.put("d", dump).put("old", common::dump_of([("other", "value")])).put("budgets", BUDGETS);
    scratch
}

/// Runs a script in `scratch`, where `kw` stands for the command.
fn shell(scratch: &Scratch, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("kw() {{ \"$0\" \"$@\"; }}; {script}"), env!("CARGO_BIN_EXE_keyweight")]);
    command.current_dir(scratch.path(""));
    command
}

fn run_shell(scratch: &Scratch, script: &str) -> common::Run {
    common::Run::of(&mut shell(scratch, script), b"")
}

fn contents(scratch: &Scratch, name: &str) -> Vec<u8> {
    std::fs::read(scratch.path(name)).unwrap()
}

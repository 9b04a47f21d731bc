//! Runs each `console` block of README.md and docs/. With `UPDATE_DOCS=1`, writes what the commands print into it.
//!
//! A line that starts with `$ ` goes to bash. The lines after it are its stdout and stderr, in which `...` stands for
//! any lines, and then `[exit N]` if it fails. A block that opens with a language and a name, such as
//! `toml budgets.toml`, is saved under that name. All blocks of a page share one directory.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use snapbox::Data;
use snapbox::filter::NormalizeToExpected;

use crate::common::{Run, Scratch, dump, family, gzip, in_repository, read, testdata, with_checksum};

const FENCE: &str = "```";

#[test]
fn the_docs_show_what_the_command_prints() {
    let docs = fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let (mut commands, mut differences) = (0, String::new());
    for path in pages.chain([in_repository("README.md")]) {
        let shown = fs::read_to_string(&path).unwrap();
        let real = replay(&shown, &mut commands);
        if real != shown && env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, real).unwrap();
        } else if real != shown {
            let (name, palette) = (path.display(), snapbox::report::Palette::plain());
            let (shown, real) = (Data::text(shown), Data::text(real));
            snapbox::report::write_diff(&mut differences, &shown, &real, Some(&name), None, palette).unwrap();
        }
    }
    assert!(differences.is_empty(), "{differences}\nIf the output is right, run again with UPDATE_DOCS=1.");
    assert!(commands >= 15, "only {commands} commands were found");
}

/// The page with today's output in its transcripts.
fn replay(page: &str, commands: &mut usize) -> String {
    let scratch = workplace();
    let mut parts = Vec::from_iter(page.split(&format!("\n{FENCE}")).map(str::to_owned));
    for block in parts.iter_mut().skip(1).step_by(2) {
        if let Some(transcript) = block.strip_prefix("console") {
            let steps = transcript.strip_prefix("\n$ ").expect("a transcript starts with a command").split("\n$ ");
            *block = steps.inspect(|_| *commands += 1).fold("console".into(), |all, step| all + &rerun(step, &scratch));
        } else if let Some((opening, contents)) = block.split_once('\n')
            && let Some((_, name)) = opening.split_once(' ')
        {
            scratch.put(name, format!("{contents}\n"));
        }
    }
    parts.join(&format!("\n{FENCE}"))
}

/// Takes a command with its old output, and gives it with the new.
fn rerun(step: &str, scratch: &Scratch) -> String {
    let mut lines = step.lines();
    let line = lines.next().unwrap();
    let shown = String::from_iter(lines.filter(|line| !line.starts_with("[exit ")).flat_map(|line| [line, "\n"]));

    let binaries = Path::new(env!("CARGO_BIN_EXE_keyweight")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.args(["-o", "pipefail", "-c", &format!("exec 2>&1; {line}")]).current_dir(scratch.path(""));
    bash.env_clear().env("PATH", format!("{}:{}", binaries.display(), env::var("PATH").unwrap()));
    let run = Run::of(&mut bash, b"");

    let printed = NormalizeToExpected::new().redact().normalize(Data::text(run.out), &Data::text(shown));
    let status = if run.code == 0 { String::new() } else { format!("[exit {}]", run.code) };
    format!("\n$ {line}\n{printed}{status}").trim_end_matches('\n').into()
}

/// The directory that docs/guide.md describes: the fixtures, one dump, and two nights' backups of two shards.
fn workplace() -> Scratch {
    const NEW_YEAR_2027: u32 = 1144;
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(testdata(""), scratch.path("testdata")).unwrap();
    scratch.put("dump.rdb", read("shop.rdb"));
    for (night, carts, sessions, page_bytes) in [(0, 100, 500, 20_000), (1, 700, 400, 45_000)] {
        for shard in [1, 2] {
            let ids = |count| shard * 10_000..shard * 10_000 + count;
            let keys = [
                family("cart", ids(carts), 200),
                family("session", ids(sessions), 90),
                family("page", ids(1), page_bytes),
            ];
            let name = format!("backups/2027-01-0{}/shard-{shard}.rdb.gz", night + 1);
            scratch.put(&name, gzip(&with_checksum(&dump(NEW_YEAR_2027 + night, &keys))));
        }
    }
    scratch
}

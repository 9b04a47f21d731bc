//! Outputs: where they go, and what is left when they cannot be finished.

use std::fs;
use std::io::{Read, Write, pipe};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::common::{Scratch, read};
use crate::specimen::Specimen;
use crate::{contents, every_command, every_format, run_shell, scratch_with};

/// With yesterday's result in `results/out`.
fn scratch() -> Scratch {
    let scratch = scratch_with(&Specimen::of("redis-8.8.0").bytes);
    scratch.put("results/out", "yesterday");
    scratch
}

#[track_caller]
fn assert_untouched(scratch: &Scratch) {
    assert_eq!(contents(scratch, "results/out"), b"yesterday");
    assert_eq!(fs::read_dir(scratch.path("results")).unwrap().count(), 1);
}

#[test]
fn a_full_disk_exits_3_and_leaves_the_earlier_file_alone() {
    let scratch = scratch();
    for line in every_format() {
        run_shell(&scratch, &format!("ulimit -f 0; kw {line} -o results/out")).assert_refused(3, "File too large");
        assert_untouched(&scratch);
        run_shell(&scratch, &format!("kw {line} > /dev/full")).assert_refused(3, "No space left");
    }
    let run = run_shell(&scratch, "ulimit -f 0; cat d | TMPDIR=results kw keys - --patterns -o results/out");
    run.assert_refused(3, "stdin: cannot copy it to a temporary file in results");
    assert_untouched(&scratch);
}

#[test]
fn an_unwritable_target_exits_3_and_stays_as_it_is() {
    let scratch = scratch();
    run_shell(&scratch, "chmod a-w results/out; ln -s loop loop").text();
    for target in ["results/out", "results", "results/out/", "results/new/", "results/new/.", "results/no/out", "loop"]
    {
        scratch.run(&format!("keys d -o {target}")).assert_refused(3, &format!("{target}: cannot write"));
        assert_untouched(&scratch);
    }
    assert!(scratch.path("loop").is_symlink());
}

#[test]
fn a_name_that_promises_compression_is_refused() {
    let scratch = scratch();
    scratch.run("report d -o results/out.json.GZ").assert_refused(2, "never compressed");
    assert_untouched(&scratch);
}

#[test]
fn a_signal_leaves_the_earlier_file_alone() {
    let (scratch, dump) = (scratch(), crate::common::more_than_a_pipe());
    for line in every_command() {
        for signal in [Signal::SIGINT, Signal::SIGTERM] {
            let line = format!("TMPDIR=results {} -o results/out", line.replace(" d", " -"));
            let mut child = scratch.command(&line).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            child.stdin.as_mut().unwrap().write_all(&dump).unwrap();
            kill(Pid::from_raw(child.id() as i32), signal).unwrap();
            let status = child.wait().unwrap();
            // A shell has its background jobs ignore Ctrl-C, and the run then ends with its input.
            assert!(status.signal() == Some(signal as i32) || signal == Signal::SIGINT && status.code() == Some(3));
            assert_untouched(&scratch);
        }
    }
}

#[test]
fn no_command_overwrites_its_dump_under_any_name() {
    let scratch = scratch();
    let dump = contents(&scratch, "d");
    run_shell(&scratch, "ln -s d soft; ln d hard; ln -s . here; ln -s d/ slashed").text();
    for line in every_command() {
        scratch.run(&format!("{line} -o d")).assert_refused(2, "would overwrite an input");
    }
    for (script, code) in [
        ("kw keys d -o soft", 2),
        ("kw keys soft -o hard", 2),
        ("kw keys d -o here/results/../d", 2),
        ("kw keys - -o d < d", 2),
        ("cat d | kw keys - -o d", 2),
        ("kw keys d -o /dev/stdout >> d", 2),
        ("kw keys d -o d/", 3),
        ("kw keys d -o d/.", 3),
        ("kw keys d -o slashed", 3),
        ("mkfifo pipe; kw keys pipe -o ./pipe", 2),
    ] {
        assert_eq!(run_shell(&scratch, script).code, code, "{script}");
        assert!(contents(&scratch, "d") == dump && contents(&scratch, "hard") == dump, "{script}");
    }
}

#[test]
fn no_other_file_that_a_run_reads_is_overwritten() {
    let scratch = scratch();
    scratch.put("conf", "hash-max-listpack-entries 5\n").put("backups/cut.rdb", "").succeed("report d -o saved.json");
    for name in ["2.base.rdb", "2.incr.aof", "manifest"].map(|ending| format!("appendonly.aof.{ending}")) {
        let bytes = read(&format!("special/appendonlydir/{name}"));
        scratch.put(&format!("aof/{name}"), &bytes).put(&format!("bad/{name}"), &bytes);
    }
    scratch.put("bad/appendonly.aof.2.incr.aof", "no commands").put("main.conf", "include con?");
    for (line, input) in [
        ("check d --budget budgets", "budgets"),
        ("check d --budget budgets --baseline saved.json -f json", "saved.json"),
        ("report d --baseline saved.json -f html", "saved.json"),
        ("diff saved.json d", "saved.json"),
        ("inspect d subject --config conf", "conf"),
        ("keys d --config main.conf", "conf"),
        ("keys d backups --keep-going", "backups/cut.rdb"),
        ("keys aof", "aof/appendonly.aof.2.incr.aof"),
        ("keys d bad --keep-going", "bad/appendonly.aof.manifest"),
    ] {
        let before = contents(&scratch, input);
        scratch.run(&format!("{line} -o {input}")).assert_refused(2, "would overwrite an input");
        assert_eq!(contents(&scratch, input), before);
    }
}

#[test]
fn descriptors_pipes_and_links_are_written_through() {
    let scratch = scratch();
    let expected = scratch.succeed("keys d").out;
    for script in [
        "kw keys d -o /dev/stdout",
        "mkfifo pipe; kw keys d -o pipe & cat pipe; wait $!",
        "ln -s results/new first; ln -s first second; kw keys d -o second && test -L second && cat results/new",
        "echo kept > log; kw keys d -o /dev/stdout >> log && sed 1d log",
        "echo kept > log; kw keys d -q -o /dev/stderr 2>> log && sed 1d log",
        "echo kept > log; kw keys d -o /dev/fd/3 3>> log && sed 1d log",
    ] {
        assert_eq!(run_shell(&scratch, script).text(), expected, "{script}");
    }

    // As under systemd.
    let ((mut ours, theirs), mut received) = (UnixStream::pair().unwrap(), String::new());
    let ended = scratch.command("keys d -o /dev/stdout").stdout(OwnedFd::from(theirs)).output().unwrap();
    ours.read_to_string(&mut received).unwrap();
    assert_eq!((ended.status.code(), received), (Some(0), expected));
}

#[test]
fn every_format_ends_quietly_when_its_reader_has_left() {
    let scratch = scratch();
    for line in every_format().chain(["plan d subject --script".into(), "keys d -o /dev/stdout".into()]) {
        let ended = scratch.command(&format!("{line} --quiet")).stdout(pipe().unwrap().1).output().unwrap();
        assert_eq!((ended.status.code(), &*String::from_utf8_lossy(&ended.stderr)), (Some(0), ""), "{line}");
    }
}

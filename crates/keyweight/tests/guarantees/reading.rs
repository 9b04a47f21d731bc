//! Inputs that change during a run, and readers that hold it up.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::common::{Run, Scratch, dump, dump_of, family};
use crate::{run_shell, scratch_with, shell};

fn users() -> Vec<u8> {
    dump(0, &[family("user", 0..30, 20_000)])
}

fn carts() -> Vec<u8> {
    dump(1, &[family("cart", 0..40, 30_000)])
}

/// As a server saves.
fn replace(scratch: &Scratch) {
    fs::rename(scratch.put("temp", carts()).path("temp"), scratch.path("d")).unwrap();
}

#[test]
fn a_dump_that_is_replaced_during_its_pass_is_read_as_it_was() {
    let scratch = Scratch::new();
    for line in ["keys d", "export d"] {
        scratch.put("d", dump(0, &[family("user", 0..20_000, 100)]));
        let mut child = scratch.command(line).stdout(Stdio::piped()).spawn().unwrap();
        let (mut out, mut rows) = (child.stdout.take().unwrap(), String::new());
        out.read_exact(&mut [0]).unwrap();
        replace(&scratch);
        out.read_to_string(&mut rows).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(rows.matches("user:").count(), 20_000);
    }
}

/// Runs a script whose last input is `pipe`, and calls `meanwhile` once the run has come to that.
fn pausing(scratch: &Scratch, script: &str, meanwhile: impl FnOnce(&Scratch) + Send) -> Run {
    run_shell(scratch.put("d", users()), "rm -f pipe; mkfifo pipe").text();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut pipe = File::options().write(true).open(scratch.path("pipe")).unwrap();
            meanwhile(scratch);
            pipe.write_all(&dump_of([("other", "value")])).unwrap();
        });
        Run::of(&mut shell(scratch, script), b"")
    })
}

#[test]
fn every_pass_sees_the_dump_that_was_opened_first() {
    let scratch = scratch_with(b"");
    (0..150).for_each(|number| _ = scratch.put(&format!("many/{number}"), dump_of([(format!("k{number}"), "v")])));
    for line in [
        "keys d pipe --patterns",
        "keys d pipe --keep-going",
        "big d pipe --patterns",
        "slots d pipe --redact",
        "report d pipe --salvage",
        "report d pipe --baseline old -f html",
        "check d pipe --init",
        "diff d pipe",
        "export d pipe --min-size 1",
        "keys many d pipe --keep-going",
    ] {
        let script = format!("ulimit -S -n 100; KEYWEIGHT_REDACT_KEY=secret kw {line}");
        assert!(pausing(&scratch, &script, replace).text() == pausing(&scratch, &script, |_| ()).text(), "{line}");
    }
}

#[test]
fn a_change_that_cannot_be_kept_out_of_a_later_pass_is_an_error() {
    let scratch = scratch_with(b"");
    let overwrite = |scratch: &Scratch| _ = scratch.put("d", carts());
    pausing(&scratch, "kw keys d pipe --patterns", overwrite).assert_refused(3, "d: cannot open: it changed");
    let with_few_files = "ulimit -n 30; kw keys d pipe --patterns";
    pausing(&scratch, with_few_files, replace).assert_refused(3, "d: cannot open: it changed");
    assert_eq!(pausing(&scratch, with_few_files, |_| ()).text().matches("user:<int>").count(), 30);
}

#[test]
fn a_slow_reader_stops_the_reading() {
    /// What is under way, and a row group of Parquet.
    const MOST_AHEAD: usize = 24 << 20;
    let mut state = 1u64;
    let mut letter = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        b'a' + (state >> 60) as u8
    };
    let names = Vec::from_iter((0..1000).map(|_| Vec::from_iter((0..1000).map(|_| letter()))));
    let (whole, empty) = (dump_of(names.iter().map(|name| (name, "value"))), dump_of([("", ""); 0]));
    let (header, keys) = whole[..whole.len() - 9].split_at(empty.len() - 9);

    for line in ["keys -", "keys - -f parquet", "export -", "export - -f resp"] {
        let scratch = Scratch::new();
        let mut command = scratch.command(&format!("{line} --threads 64"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdin, fed) = (child.stdin.take().unwrap(), &AtomicUsize::new(0));
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let pieces = [header].into_iter().chain(std::iter::repeat(keys)).flat_map(|bytes| bytes.chunks(4096));
                for piece in pieces.take_while(|piece| stdin.write_all(piece).is_ok()) {
                    fed.fetch_add(piece.len(), Ordering::Relaxed);
                }
            });
            // A stall of the machine can make this pass, but never fail.
            let mut before = 0;
            while before == 0 || (before + 1..MOST_AHEAD).contains(&fed.load(Ordering::Relaxed)) {
                before = fed.load(Ordering::Relaxed);
                std::thread::sleep(Duration::from_millis(300));
            }
            child.kill().unwrap();
        });
        assert_eq!(child.wait().unwrap().code(), None, "{line} ended by itself");
        assert!(fed.load(Ordering::Relaxed) < MOST_AHEAD, "{line}");
    }
}

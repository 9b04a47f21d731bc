//! `--salvage`.

use std::io::pipe;

use crate::common::dump_of;
use crate::specimen::{Specimen, flipped, spread};
use crate::{contents, every_format, scratch_with};

#[test]
fn every_format_is_marked_partial_and_exits_3() {
    let specimen = Specimen::of("redis-8.8.0");
    let scratch = scratch_with(b"");
    for line in every_format().filter(|line| !line.contains("subject")) {
        let marks = [(&specimen.bytes[..], 0), (&specimen.bytes[..specimen.bytes.len() / 2], 3)].map(|(dump, code)| {
            let run = scratch.put("d", dump).run(&format!("{line} --salvage -o out"));
            assert_eq!(run.code, code, "{line}: {}", run.err);
            let text = String::from_utf8_lossy(&contents(&scratch, "out")).into_owned();
            // A JSON report and the CSV of a diff always have the field.
            let count = |mark| text.matches(mark).count();
            count("partial") - count("\"partial\": false") + count(",true\n")
        });
        assert!(marks[1] > marks[0], "{line}");
    }
}

#[test]
fn the_keys_ahead_of_a_flipped_bit_are_kept() {
    let scratch = scratch_with(b"");
    for specimen in Specimen::all() {
        let bits = spread(specimen.keys[0].1 * 8..specimen.bytes.len() * 8, 30);
        for (bit, command) in bits.zip(["export", "keys -f jsonl"].iter().cycle()) {
            scratch.put("d", flipped(&specimen.bytes, bit)).put("out", "");
            let run = scratch.run(&format!("{command} d --salvage -o out"));
            let rows = contents(&scratch, "out").iter().filter(|&&byte| byte == b'\n').count();
            assert!(run.code == 3 && rows >= specimen.keys_before(bit / 8).len(), "bit {bit}: {}", run.err);
        }
    }
}

#[test]
fn damage_that_only_an_export_meets_ends_every_commands_count() {
    let good = dump_of([("first", "value"), ("second", "value")]);
    let refers_ahead_of_its_start = b"\x00\x03bad\xc3\x04\x14\x00a\x40\x09";
    for checksum in [[0; 8], [1; 8]] {
        let rest = [&refers_ahead_of_its_start[..], b"\x00\x04last\x01v\xff", &checksum].concat();
        let scratch = scratch_with(&[&good[..good.len() - 9], &rest].concat());
        for line in ["export d --salvage", "keys d -f jsonl --salvage"] {
            let run = scratch.run(line);
            assert_eq!((run.code, run.out.lines().count()), (3, 2), "{}", run.err);
            assert!(run.err.contains("the last good key is \"second\""), "{}", run.err);
        }
    }
}

#[test]
fn a_reader_that_leaves_does_not_hide_the_damage() {
    let scratch = scratch_with(&Specimen::of("redis-8.8.0").bytes[..500]);
    for line in ["keys d --salvage", "report d --salvage", "export d --salvage"] {
        let ended = scratch.command(line).stdout(pipe().unwrap().1).output().unwrap();
        assert_eq!(ended.status.code(), Some(3), "{line}");
    }
}

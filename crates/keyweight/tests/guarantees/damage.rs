//! Cut and corrupt inputs. A debug build panics on overflow, so these runs look for that too.

use std::num::NonZeroUsize;

use keyweight_analysis::big::{BigKeys, Thresholds};
use keyweight_analysis::budget::Budgets;
use keyweight_analysis::pipeline::Parallelism;
use keyweight_analysis::scan::{Scan, ScanOptions};
use keyweight_analysis::{Error, name, rdb};

use crate::common::{Run, gzip, lz4, zstd};
use crate::specimen::{HEADER_LEN, Specimen, flipped, spread};
use crate::{BUDGETS, contents, every_command, every_format, scratch_with};

/// The error of a pass that weighs every key and looks into every blob. Some passes have threads and small batches.
fn error_of(dump: &[u8], case: usize) -> rdb::Error {
    let (threads, batch_bytes) = if case.is_multiple_of(61) { (3, 200) } else { (1, 4096) };
    let parallelism = Parallelism::new(NonZeroUsize::new(threads).unwrap()).with_batch_bytes(batch_bytes);
    let thresholds = Thresholds { big_elements: 0, ..Thresholds::default() };
    let scan = Scan::open("d", dump, &ScanOptions { parallelism, ..ScanOptions::default() });
    match scan.and_then(|scan| scan.run(&mut BigKeys::new(thresholds, Some(0), 0))) {
        Err(Error::Dump(error)) => error,
        _ => panic!("case {case} passed for a dump"),
    }
}

#[test]
fn every_truncation_is_placed_after_the_last_whole_key() {
    for specimen in Specimen::all() {
        for len in 1..specimen.bytes.len() {
            let (error, last) = (error_of(&specimen.bytes[..len], len), specimen.keys_before(len).last());
            assert_eq!((error.offset(), error.last_key()), (len as u64, last.map(|(name, _)| &name[..])));
        }
    }
}

#[test]
fn every_flipped_bit_is_found_and_blames_no_earlier_key() {
    let check = |specimen: Specimen| {
        for bit in 0..specimen.bytes.len() * 8 {
            let error = error_of(&flipped(&specimen.bytes, bit), bit);
            if let Some((_, end)) = specimen.keys_before(bit / 8).last() {
                assert!(error.offset() >= *end as u64 && error.last_key().is_some(), "bit {bit}: {error}");
            }
        }
    };
    std::thread::scope(|scope| Specimen::all().into_iter().for_each(|it| drop(scope.spawn(move || check(it)))));
}

#[test]
fn every_format_exits_3_with_the_file_the_offset_and_the_last_good_key() {
    let specimen = Specimen::of("redis-8.8.0");
    let (scratch, len) = (scratch_with(b""), specimen.bytes.len());
    scratch.put("out", "yesterday");
    for (line, cut) in every_format().zip(spread(specimen.keys[0].1..len, 40)) {
        for (dump, sound_len) in [(specimen.bytes[..cut].to_vec(), cut), (flipped(&specimen.bytes, len * 8 - 1), len)] {
            let last_key = name::escape(&specimen.keys_before(sound_len).last().unwrap().0);
            let run = scratch.put("d", dump).run(&format!("{line} -o out"));
            run.assert_refused(3, &format!("the last good key is \"{last_key}\""));
            let offset = if sound_len == len { len - 8 } else { cut };
            assert!(run.err.starts_with("error: d: ") && run.err.contains(&format!("byte {offset} ")), "{}", run.err);
            assert_eq!(contents(&scratch, "out"), b"yesterday");
        }
    }
}

/// A key that is no longer there is wrong usage, and a budget may break.
#[track_caller]
fn assert_answer_or_error(run: &Run, case: &str) {
    assert!(matches!(run.code, 0 | 1) || run.code <= 3 && run.err.contains("error: "), "{case}: {}", run.err);
}

#[test]
fn without_a_checksum_every_format_ends_in_an_answer_or_an_error() {
    let (scratch, mut lines, mut codes) = (scratch_with(b""), every_format().cycle(), Vec::new());
    for dump in Specimen::all().map(|specimen| specimen.without_checksum()) {
        for (bit, line) in spread(HEADER_LEN * 8..(dump.len() - 16) * 8, 75).zip(&mut lines) {
            // Half of the cases have the highest number that eight bytes hold, as a time, an ID or a length.
            let mut damaged = flipped(&dump, bit);
            if bit % 2 == 0 {
                damaged[bit / 8..][..8].copy_from_slice(&i64::MAX.to_le_bytes());
            }
            let run = scratch.put("d", damaged).run(&format!("{line} -o out"));
            assert_answer_or_error(&run, &format!("{line}, bit {bit}"));
            codes.push(run.code);
        }
    }
    assert!(codes.contains(&0) && codes.contains(&3));
}

#[test]
fn every_command_refuses_a_cut_or_corrupt_stream_around_a_dump_without_a_checksum() {
    let (scratch, dump) = (scratch_with(b""), Specimen::of("valkey-9.1.0").without_checksum());
    for stream in [gzip(&dump), zstd(&dump), lz4(&dump)] {
        // The first bytes of a stream have bits that mean nothing.
        let places = spread(20..stream.len(), 11).chain([stream.len() - 1]);
        for (place, line) in places.zip(every_command().cycle()) {
            for damaged in [stream[..place].to_vec(), flipped(&stream, place * 8)] {
                scratch.put("d", damaged).run(&format!("{line} -o out")).assert_refused(3, "error: d: ");
            }
        }
    }
    assert!(!scratch.path("out").exists());
}

#[test]
fn a_cut_saved_report_is_refused_and_a_corrupt_one_is_no_crash() {
    let scratch = scratch_with(&Specimen::of("redis-8.8.0").bytes);
    let saved = scratch.succeed("report d -f json").out.into_bytes();
    let lines = [
        "report saved",
        "report saved d -f html",
        "patterns saved --tree",
        "diff saved d",
        "report d --baseline saved -f html",
        "check d --budget budgets --baseline saved",
    ];
    for (place, line) in spread(0..saved.len() - 2, 18).zip(lines.iter().cycle()) {
        scratch.put("saved", &saved[..place]).run(line).assert_refused(3, "error: saved: ");
    }
    // A flipped digit is the damage that leaves JSON whole.
    let digits = Vec::from_iter((0..saved.len()).filter(|&place| saved[place].is_ascii_digit()));
    for (place, line) in spread(0..digits.len(), 48).map(|number| digits[number]).zip(lines.iter().cycle()) {
        let run = scratch.put("saved", flipped(&saved, place * 8)).run(line);
        assert_answer_or_error(&run, &format!("{line}, byte {place}"));
    }
}

#[test]
fn a_damaged_budget_file_is_refused_unless_it_still_has_a_limit() {
    let whole = BUDGETS.as_bytes();
    let first_limit_end = BUDGETS.find("gb\"").unwrap() + 3;
    (0..first_limit_end).for_each(|len| assert!(Budgets::parse(&whole[..len]).is_err(), "{len}"));
    for budgets in (0..whole.len() * 8).filter_map(|bit| Budgets::parse(&flipped(whole, bit)).ok()) {
        assert!(budgets.list().iter().all(|budget| budget.max_key_size.or(budget.max_keys).is_some()));
    }

    let scratch = scratch_with(&Specimen::of("redis-8.8.0").bytes);
    let fenced = format!("```toml\n{BUDGETS}```\n").into_bytes();
    for (bytes, cause) in [(&whole[..30], "line 3: "), (&fenced, "Markdown"), (&vec![0; 17 << 20], "over 16 MiB")] {
        scratch.put("budgets", bytes).run("check d --budget budgets").assert_refused(2, cause);
    }
}

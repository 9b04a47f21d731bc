//! False sizes, with 1 GiB of address space and a second of CPU time. `cargo xtask check-extremes` has the true ones.

use crate::common::{family, gzip};
use crate::specimen::Specimen;
use crate::{common, every_command, run_shell, scratch_with};

const LITTLE_MEMORY: &str = "ulimit -v 1048576";

/// A record, in which each `#` is a length of 64 bits.
fn dump_claiming(record: &[u8], lengths: &[u64]) -> Vec<u8> {
    let mut lengths = lengths.iter().map(|length| [&[0x81][..], &length.to_be_bytes()].concat());
    let record = record.iter().flat_map(|&byte| if byte == b'#' { lengths.next().unwrap() } else { vec![byte] });
    [b"REDIS0011".to_vec(), record.collect(), vec![0; 1000]].concat()
}

#[test]
fn a_claim_beyond_the_limits_fails_at_once_in_every_command() {
    const TEBI: u64 = 1 << 40;
    let scratch = scratch_with(b"");
    for dump in [
        dump_claiming(b"\x00\x01k#", &[TEBI]),
        dump_claiming(b"\x00\x01k\xc3##", &[TEBI / 2, TEBI]),
        dump_claiming(b"\x00\x01k\xc3##", &[10, TEBI]),
        dump_claiming(b"\x02\x01k#", &[TEBI]),
    ] {
        for line in every_command() {
            let run = run_shell(scratch.put("d", &dump), &format!("{LITTLE_MEMORY}; ulimit -t 1; kw {line} -o out"));
            run.assert_refused(3, "d: the dump is corrupt");
        }
    }
}

#[test]
fn nothing_is_allocated_for_a_claim_within_the_limits() {
    const BYTES: u64 = 3 << 30;
    const ITEMS: u64 = 1 << 35;
    let (scratch, mut lines) = (scratch_with(b""), every_command().cycle());
    for dump in [
        dump_claiming(b"\x00#", &[BYTES]),
        dump_claiming(b"\x00\x07subject#", &[BYTES]),
        dump_claiming(b"\x00\x07subject\xc3##", &[BYTES / 50, BYTES]),
        dump_claiming(b"\x10\x07subject#", &[BYTES]),
        dump_claiming(b"\x10\x07subject\xc3##", &[BYTES / 50, BYTES]),
        dump_claiming(b"\xfa#", &[BYTES]),
        dump_claiming(b"\xf5#", &[BYTES]),
        dump_claiming(b"\x02\x07subject#", &[ITEMS]),
        dump_claiming(b"\x04\x07subject#", &[ITEMS]),
        dump_claiming(b"\x05\x07subject#", &[ITEMS]),
        dump_claiming(b"\x0f\x07subject\0\0\0\0\x01\x01g\0\0#", &[ITEMS]),
        dump_claiming(b"\xfe#\xfb##", &[i32::MAX as u64, ITEMS, ITEMS]),
    ] {
        for line in ["inspect d subject", "export d"].into_iter().chain(lines.by_ref().take(4)) {
            let run = run_shell(scratch.put("d", &dump), &format!("{LITTLE_MEMORY}; kw {line} -o out"));
            run.assert_refused(3, "d: the dump is truncated");
        }
    }
}

#[test]
fn valid_dumps_need_no_more_address_space_on_many_threads() {
    let scratch = scratch_with(&Specimen::of("redis-8.8.0").bytes);
    for number in 0..4 {
        let keys = family("page", number * 100..number * 100 + 40, 20_000);
        scratch.put(&format!("fleet/{number}"), gzip(&common::dump(0, &[keys])));
    }
    for line in every_command().chain(["report fleet"]) {
        run_shell(&scratch, &format!("{LITTLE_MEMORY}; kw {line} --threads 64 -o out")).text();
    }
}

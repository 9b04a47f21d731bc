//! The one node of a stream, which is filed under the ID 1-0.
#![no_main]

use keyweight_fuzz::packed::{Holder, check, state_size};

const BEFORE: &[u8] = b"\x0f\x01k\x01\x10\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\0";
/// The length and the last ID, then no group or one that has read up to 2-0.
const HOLDERS: [Holder; 2] = [
    Holder { before: BEFORE, after: b"\x02\x3f\x00\x00" },
    Holder { before: BEFORE, after: b"\x02\x3f\x00\x01\x01g\x02\x00\x00\x00" },
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| check(input, &HOLDERS, state_size));

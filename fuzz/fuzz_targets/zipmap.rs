//! A hash from before Redis 2.6.
#![no_main]

use keyweight_fuzz::packed::{Holder, check};

libfuzzer_sys::fuzz_target!(|input: &[u8]| check(input, &[Holder::ending(b"\x09\x01k")], |_| {}));

//! A ziplist, as each type.
#![no_main]

use keyweight_fuzz::packed::{Holder, check, state_size};

const HOLDERS: [Holder; 4] = [
    Holder::ending(b"\x0a\x01k"),     // list
    Holder::ending(b"\x0c\x01k"),     // sorted set
    Holder::ending(b"\x0d\x01k"),     // hash
    Holder::ending(b"\x0e\x01k\x01"), // list of one node
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| check(input, &HOLDERS, state_size));

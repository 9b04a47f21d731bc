//! A listpack, as each type but a stream.
#![no_main]

use keyweight_fuzz::packed::{Holder, check, state_size};

const HOLDERS: [Holder; 6] = [
    Holder::ending(b"\x10\x01k"),                 // hash
    Holder::ending(b"\x11\x01k"),                 // sorted set
    Holder::ending(b"\x12\x01k\x01\x02"),         // list of one node
    Holder::ending(b"\x14\x01k"),                 // set
    Holder::ending(b"\x19\x01k\0\0\0\0\0\0\0\0"), // hash with expiries
    Holder::ending(b"\x22\x01k\0\0\0\0\0\0\0\0"), // set with expiries
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| check(input, &HOLDERS, state_size));

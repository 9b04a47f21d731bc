//! A set of integers.
#![no_main]

use keyweight_fuzz::packed::{Holder, check};

fn state_count(blob: &mut [u8]) {
    if let Some(([width @ 1..=u8::MAX, _, _, _, count @ ..], members)) = blob.split_first_chunk_mut::<8>() {
        *count = (members.len() as u32 / u32::from(*width)).to_le_bytes();
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| check(input, &[Holder::ending(b"\x0b\x01k")], state_count));

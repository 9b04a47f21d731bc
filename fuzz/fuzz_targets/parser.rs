//! A whole file through the parser alone. The first byte is the size of the buffers.
#![no_main]

use keyweight_fuzz::{closed, parser};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [capacity, start @ ..] = input else { return };
    // As it is, the file tries the checksum and what may follow it.
    for dump in [start, &closed(start)] {
        parser::read(dump, (*capacity).into());
    }
});

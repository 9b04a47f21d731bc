//! A whole file through one command, which the first bytes choose.
#![no_main]

use keyweight_fuzz::{closed, commands::Run};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((run, start)) = Run::choose(input) {
        run.check(&closed(start));
    }
});

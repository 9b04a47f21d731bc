//! Our LZF decoder against the `lzf` crate: whole, by prefix, and in chunks.
#![no_main]

use keyweight_fuzz::{closed, parser, push_lzf};
use keyweight_rdb::{Scratch, Str};

/// Three bytes give at most 264.
const MOST_GROWTH: usize = 88;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [capacity, error, prefix, stored @ ..] = input else { return };
    if stored.is_empty() {
        return;
    }
    let plain = lzf::decompress(stored, stored.len() * MOST_GROWTH).ok();
    let len = plain.as_ref().map_or(stored.len(), Vec::len).saturating_add_signed((*error as i8 / 16).into());
    let expected = plain.filter(|plain| plain.len() == len);

    let (string, scratch) = (Str::Lzf { stored, len: len as u64 }, &mut Scratch::default());
    assert_eq!(string.read(scratch).ok(), expected.as_deref());
    let start = string.read_prefix((*prefix).into(), scratch);
    if let Some(expected) = &expected {
        assert!(start.is_ok_and(|start| expected.starts_with(start) && start.len() >= len.min((*prefix).into())));
    }

    let mut dump = b"REDIS0011\x00\x01k".to_vec();
    push_lzf(stored, len, &mut dump);
    let found = parser::read(&closed(&dump), usize::from(*capacity).pow(2) / 16);
    assert_eq!(found.map(|contents| contents.strings.concat()), expected);
});

//! What the fuzz targets share. Each check panics if the product breaks a promise.

pub mod commands;
pub mod packed;
pub mod parser;
pub mod render;

/// A header and records, closed as by a server that writes no checksum. So a changed byte reaches all that is behind it.
pub fn closed(start: &[u8]) -> Vec<u8> {
    let has_checksum = !matches!(start, [b'R', b'E', b'D', b'I', b'S', b'0', b'0', b'0', b'0'..=b'4', ..]);
    [start, b"\xff", if has_checksum { &[0; 8] } else { &[] }].concat()
}

/// Appends a length as a dump stores it.
pub fn push_length(len: usize, out: &mut Vec<u8>) {
    out.push(0x80);
    out.extend((len as u32).to_be_bytes());
}

/// Appends an LZF stream as a string that claims to inflate to `len` bytes.
pub fn push_lzf(stored: &[u8], len: usize, out: &mut Vec<u8>) {
    out.push(0xc3);
    push_length(stored.len(), out);
    push_length(len, out);
    out.extend(stored);
}

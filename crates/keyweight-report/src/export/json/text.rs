//! Bytes as JSON strings: printed by the key-name rule, and then quoted.

use keyweight_analysis::name;
use keyweight_analysis::values::{Out, Step, Text};
use wide::i8x16;

#[derive(Default)]
pub struct Quoter {
    printed: String,
    /// The end of the last piece, if the next may complete its character.
    held: Vec<u8>,
}

impl Quoter {
    /// Writes a whole string, with its quotes.
    #[inline(always)]
    pub fn quote(&mut self, text: Text<'_>, out: &mut Out<'_>) -> Step {
        out.bytes.push(b'"');
        match text.if_short() {
            Some(bytes) => escape(bytes, &mut self.printed, out.bytes),
            None => {
                self.reset();
                self.push(text, out)?;
                self.flush(out);
            }
        }
        out.bytes.push(b'"');
        Ok(())
    }

    /// Starts a string that comes in pieces.
    pub fn reset(&mut self) {
        self.held.clear();
    }

    /// Writes a piece of a string. Where it was cut makes no difference.
    #[inline(never)]
    pub fn push(&mut self, text: Text<'_>, out: &mut Out<'_>) -> Step {
        text.pieces(&mut |piece| {
            self.held.extend_from_slice(piece);
            let starts_character = |&byte: &u8| byte >= 0xc0;
            let unfinished = self.held.iter().rev().take(3).position(starts_character).map_or(0, |back| back + 1);
            let cut = self.held.len() - unfinished;
            escape(&self.held[..cut], &mut self.printed, out.bytes);
            self.held.drain(..cut);
            out.ease()
        })
    }

    /// Ends a string that came in pieces.
    pub fn flush(&mut self, out: &mut Out<'_>) {
        escape(&self.held, &mut self.printed, out.bytes);
        self.held.clear();
    }
}

/// Whether the rule prints a byte as it is, whatever stands around it.
#[inline(always)]
fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') && byte != b'\\'
}

/// How many bytes at the start of a block are printable and no quotes.
#[inline(always)]
fn plain_len(block: [u8; 16]) -> usize {
    // As signed numbers, the bytes beyond ASCII are below the space too.
    let block = i8x16::from_array(block.map(u8::cast_signed));
    let is = |byte: u8| block.simd_eq(i8x16::splat(byte.cast_signed()));
    let special = block.simd_lt(i8x16::splat(0x20)) | is(0x7f) | is(b'"') | is(b'\\');
    (special.to_bitmask() | 1 << 16).trailing_zeros() as usize
}

#[inline]
fn escape(mut rest: &[u8], printed: &mut String, json: &mut Vec<u8>) {
    loop {
        let plain = match rest.first_chunk::<16>() {
            // A copy of fixed width, of which the excess is taken back, is faster than one of the right length.
            Some(block) => {
                let (plain, len) = (plain_len(*block), json.len());
                json.extend_from_slice(block);
                json.truncate(len + plain);
                if plain == 16 {
                    rest = &rest[16..];
                    continue;
                }
                plain
            }
            None => {
                let plain = rest.iter().take_while(|&&byte| is_printable(byte) && byte != b'"').count();
                json.extend_from_slice(&rest[..plain]);
                plain
            }
        };
        rest = match &rest[plain..] {
            [] => return,
            [b'"', rest @ ..] => {
                json.extend_from_slice(br#"\""#);
                rest
            }
            rest => escape_by_rule(rest, printed, json),
        };
    }
}

/// Writes the bytes up to the next printable one, and returns the rest.
#[inline(never)]
fn escape_by_rule<'b>(bytes: &'b [u8], printed: &mut String, json: &mut Vec<u8>) -> &'b [u8] {
    let (run, rest) = bytes.split_at(bytes.iter().take_while(|&&byte| !is_printable(byte)).count());
    printed.clear();
    name::escape_into(run, printed);
    // What the rule prints has no control characters, so backslashes are all that JSON needs escaped.
    for byte in printed.bytes() {
        if byte == b'\\' {
            json.push(byte);
        }
        json.push(byte);
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cut_gives_the_name_rule_as_json() {
        let parts: [&[u8]; 4] = [
            "plain text of some length, \"é用😀\\\u{202e}\u{9b}\x7f\n".as_bytes(),
            b"\xf0\x9f\x98 \xe7\x94\xff\x80",
            &[b'~'; 33],
            b"\xf0\x9f",
        ];
        let every_byte = Vec::from_iter((0..=255).flat_map(|byte| [b'a', byte]));
        for bytes in [parts.concat(), every_byte] {
            let expected = serde_json::to_vec(&name::escape(&bytes)).unwrap();
            for width in 1..=bytes.len() {
                let (mut quoter, mut json) = (Quoter::default(), Vec::new());
                let out = &mut Out::whole(&mut json);
                bytes.chunks(width).for_each(|piece| quoter.push(Text::Bytes(piece), out).unwrap());
                quoter.flush(out);
                assert_eq!(json, expected[1..expected.len() - 1], "in pieces of {width}");
            }
        }
    }
}

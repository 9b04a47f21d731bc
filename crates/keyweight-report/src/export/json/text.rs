//! Bytes as JSON strings: printed by the key-name rule, and then quoted.

use keyweight_analysis::values::{Out, Step, Text};

use crate::data::IN_JSON;

#[derive(Default)]
pub struct Quoter {
    /// The end of the last piece, if the next may complete its character.
    held: Vec<u8>,
}

impl Quoter {
    /// Writes a whole string, with its quotes.
    #[inline(always)]
    pub fn quote(&mut self, text: Text<'_>, out: &mut Out<'_>) -> Step {
        out.bytes.push(b'"');
        match text.if_short() {
            Some(bytes) => escape(bytes, out.bytes),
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
            escape(&self.held[..cut], out.bytes);
            self.held.drain(..cut);
            out.ease()
        })
    }

    /// Ends a string that came in pieces.
    pub fn flush(&mut self, out: &mut Out<'_>) {
        escape(&self.held, out.bytes);
        self.held.clear();
    }
}

#[inline]
fn escape(bytes: &[u8], json: &mut Vec<u8>) {
    IN_JSON.append(bytes, json);
}

#[cfg(test)]
mod tests {
    use keyweight_analysis::name;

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

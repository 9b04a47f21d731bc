//! Key names are bytes. This module holds the one rule by which they are printed and read back.
//!
//! Valid UTF-8 stays as it is, a backslash becomes `\\`, and control characters, direction marks and bytes that are
//! not UTF-8 become `\xNN`.
//!
//! ```
//! use keyweight_analysis::name::{escape, unescape};
//!
//! assert_eq!(escape(b"caf\xc3\xa9\n\xff\\"), r"café\x0a\xff\\");
//! assert_eq!(unescape(r"café\x0a\xff\\".as_bytes()).unwrap(), b"caf\xc3\xa9\n\xff\\");
//! ```

/// A backslash that starts neither `\\` nor `\xNN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(r"the backslash at byte {position} must start \\ (a backslash) or \xNN (a byte in hexadecimal)")]
pub struct BadEscape {
    /// Where the backslash is, counted from 1.
    pub position: usize,
}

/// The name as printable text.
pub fn escape(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    escape_into(name, &mut text);
    text
}

/// Appends the name to `text` as printable text.
pub fn escape_into(name: &[u8], text: &mut String) {
    const CHUNK: usize = 256;
    let mut rest = name;
    while !rest.is_empty() {
        let (mut printed, mut len) = ([0; CHUNK + 4], 0);
        // Binary names are common, and nothing in them can be predicted. So most bytes take no branch.
        while let ([first, tail @ ..], ..CHUNK) = (rest, len) {
            let may_be_wide = (*first >= 0xc2) & (tail.first().copied().unwrap_or(0) & 0xc0 == 0x80);
            if may_be_wide && let Some(character) = first_character(rest).filter(|&character| !is_hidden(character)) {
                len += character.encode_utf8(&mut printed[len..]).len();
                rest = &rest[character.len_utf8()..];
            } else {
                let (spelling, width) = SPELLINGS[usize::from(*first)];
                printed[len..][..4].copy_from_slice(&spelling);
                (len, rest) = (len + usize::from(width), tail);
            }
        }
        text.push_str(str::from_utf8(&printed[..len]).expect("only whole characters were written"));
    }
}

fn first_character(bytes: &[u8]) -> Option<char> {
    str::from_utf8(bytes.get(..bytes[0].leading_ones() as usize)?).ok()?.chars().next()
}

/// How each byte is printed on its own, and in how many characters.
static SPELLINGS: [([u8; 4], u8); 256] = {
    let mut spellings = [([0; 4], 0); 256];
    let mut index = 0;
    while index < 256 {
        spellings[index] = match index as u8 {
            b'\\' => ([b'\\'; 4], 2),
            byte @ b' '..=b'~' => ([byte; 4], 1),
            byte => (hexadecimal(byte), 4),
        };
        index += 1;
    }
    spellings
};

const fn hexadecimal(byte: u8) -> [u8; 4] {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    [b'\\', b'x', DIGITS[byte as usize >> 4], DIGITS[byte as usize & 15]]
}

/// Appends one byte as `\xNN`.
pub fn push_byte(byte: u8, text: &mut String) {
    text.extend(hexadecimal(byte).map(char::from));
}

/// Whether a character would act on a terminal, reorder or break the text around it, or be refused by XML.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}'
        )
}

/// The bytes of a name that was printed by [`escape`] or typed by the same rule.
pub fn unescape(text: &[u8]) -> Result<Vec<u8>, BadEscape> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|value| value as u8);
    let mut name = Vec::with_capacity(text.len());
    let mut rest = text;
    loop {
        let bad = BadEscape { position: text.len() - rest.len() + 1 };
        let (byte, width) = match *rest {
            [] => return Ok(name),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', b'x', high, low, ..] => (digit(high).ok_or(bad)? << 4 | digit(low).ok_or(bad)?, 4),
            [b'\\', ..] => return Err(bad),
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[width..];
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_stays_and_everything_else_is_spelt_out() {
        assert_eq!(escape("用户:{a,b} \"q\"".as_bytes()), "用户:{a,b} \"q\"");
        assert_eq!(escape(b"\xff\x00k\x7f"), r"\xff\x00k\x7f");
        assert_eq!(escape("a\u{9b}b\u{202e}".as_bytes()), r"a\xc2\x9bb\xe2\x80\xae");
    }

    #[test]
    fn a_stray_backslash_is_located() {
        assert_eq!(unescape(br"ab\n"), Err(BadEscape { position: 3 }));
        assert_eq!(unescape(br"\xg0"), Err(BadEscape { position: 1 }));
    }

    proptest! {
        #[test]
        fn escaping_is_lossless(bytes in any::<Vec<u8>>(), text in any::<String>()) {
            let name = [bytes, text.into_bytes()].concat();
            let printed = escape(&name);
            prop_assert!(!printed.chars().any(is_hidden));
            prop_assert_eq!(unescape(printed.as_bytes()), Ok(name));
        }
    }
}

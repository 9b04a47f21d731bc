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

mod spelling;

pub use spelling::{Room, Spelling};

/// A backslash that starts neither `\\` nor `\xNN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(r"the backslash at byte {position} must start \\ (a backslash) or \xNN (a byte in hexadecimal)")]
pub struct BadEscape {
    /// Where the backslash is, counted from 1.
    pub position: usize,
}

/// The name as printable text.
pub fn escape(name: &[u8]) -> String {
    let mut text = Vec::with_capacity(name.len());
    Spelling::BARE.append(name, &mut text);
    String::from_utf8(text).expect("only whole characters were written")
}

/// Appends the name to `text` as printable text.
pub fn escape_into(name: &[u8], text: &mut String) {
    text.push_str(&escape(name));
}

/// One byte as `\xNN`.
pub const fn hexadecimal(byte: u8) -> [u8; 4] {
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

    /// The rule, said plainly.
    fn by_the_rule(name: &[u8]) -> String {
        let spelt = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
        let printed = |character: char| match character {
            '\\' => r"\\".into(),
            _ if is_hidden(character) => spelt(character.to_string().as_bytes()),
            _ => character.to_string(),
        };
        name.utf8_chunks()
            .flat_map(|chunk| chunk.valid().chars().map(printed).chain([spelt(chunk.invalid())]))
            .collect()
    }

    #[test]
    fn every_character_follows_the_rule() {
        let sparse = ('\u{10000}'..=char::MAX).step_by(101);
        let all = String::from_iter(('\0'..'\u{10000}').chain(sparse));
        assert!(escape(all.as_bytes()) == by_the_rule(all.as_bytes()));
    }

    #[test]
    fn a_stray_backslash_is_located() {
        assert_eq!(unescape(br"ab\n"), Err(BadEscape { position: 3 }));
        assert_eq!(unescape(br"\xg0"), Err(BadEscape { position: 1 }));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(4000))]

        #[test]
        fn broken_characters_follow_the_rule_at_any_place(
            padding in 0..20usize,
            bytes in prop::collection::vec(
                prop::sample::select(b"a\\\"\0\x7f\x80\x8f\x90\x9c\x9f\xa0\xbf\xc0\xc1\xc2\xd8\xdf\xe0\xe1\xe2\xed\xef\xf0\xf1\xf4\xf5\xff".as_slice()),
                0..40,
            ),
        ) {
            let name = [vec![b'p'; padding], bytes].concat();
            prop_assert_eq!(escape(&name), by_the_rule(&name));
        }

        #[test]
        fn escaping_is_lossless(bytes in any::<Vec<u8>>(), text in any::<String>()) {
            let name = [bytes, text.into_bytes()].concat();
            let printed = escape(&name);
            prop_assert!(!printed.chars().any(is_hidden));
            prop_assert_eq!(unescape(printed.as_bytes()), Ok(name));
        }
    }
}

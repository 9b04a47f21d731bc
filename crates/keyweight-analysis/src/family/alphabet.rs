//! The classes of bytes that inference tells apart.

use std::ops::BitOr;

use crate::pattern::{ByteSet, Placeholder};

/// A set of byte classes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Classes(u16);

impl Classes {
    pub const DIGIT: Self = Self(1);
    const HEX_LETTER: Self = Self(1 << 1);
    const OTHER_LETTER: Self = Self(1 << 2);
    const DASH: Self = Self(1 << 3);
    const DOT: Self = Self(1 << 4);
    const NON_ASCII: Self = Self(1 << 5);
    const BASE64_MARK: Self = Self(1 << 6);
    const OTHER_MARK: Self = Self(1 << 7);
    pub const CONTROL: Self = Self(1 << 8);
    pub const COLON: Self = Self(1 << 9);
    /// Set beside a byte's own class if it is one of the separators.
    pub const SEPARATOR: Self = Self(1 << 10);

    pub const HEX: Self = Self(Self::DIGIT.0 | Self::HEX_LETTER.0);
    pub const ALPHANUMERIC: Self = Self(Self::HEX.0 | Self::OTHER_LETTER.0);
    pub const TOKEN: Self = Self(Self::ALPHANUMERIC.0 | Self::DASH.0 | Self::BASE64_MARK.0 | Self::SEPARATOR.0);
    const WORD: Self = Self(Self::ALPHANUMERIC.0 | Self::DASH.0 | Self::DOT.0 | Self::NON_ASCII.0 | Self::SEPARATOR.0);
    pub const ALL: Self = Self(u16::MAX);

    fn of(byte: u8) -> Self {
        match byte {
            b'0'..=b'9' => Self::DIGIT,
            b'a'..=b'f' | b'A'..=b'F' => Self::HEX_LETTER,
            b'g'..=b'z' | b'G'..=b'Z' => Self::OTHER_LETTER,
            b'-' | b'_' => Self::DASH,
            b'.' => Self::DOT,
            b'+' | b'/' | b'=' => Self::BASE64_MARK,
            b':' => Self::COLON,
            0x80.. => Self::NON_ASCII,
            ..b' ' | 0x7f => Self::CONTROL,
            _ => Self::OTHER_MARK,
        }
    }

    pub fn within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The narrowest placeholder that matches any run of these classes.
    pub fn placeholder(self) -> Placeholder {
        let choices =
            [(Self::HEX, Placeholder::Hex), (Self::WORD, Placeholder::Word), (Self::TOKEN, Placeholder::Token)];
        let widest = if self.has(Self::COLON) { Placeholder::Bytes } else { Placeholder::Text };
        choices.into_iter().find(|(classes, _)| self.within(*classes)).map_or(widest, |(_, placeholder)| placeholder)
    }
}

impl BitOr for Classes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The classes of each byte, given the separators in force.
#[derive(Clone)]
pub(super) struct Alphabet([Classes; 256]);

impl Alphabet {
    /// A colon always separates, because no word of the grammar holds one.
    pub fn new(separators: &[u8]) -> Self {
        let mut classes = std::array::from_fn(|byte| Classes::of(byte as u8));
        for &byte in separators.iter().chain(b":").filter(|&&byte| is_mark(byte)) {
            classes[usize::from(byte)] = Classes::of(byte) | Classes::SEPARATOR;
        }
        Self(classes)
    }

    pub fn of(&self, byte: u8) -> Classes {
        self.0[usize::from(byte)]
    }

    pub fn of_all(&self, bytes: impl IntoIterator<Item = u8>) -> Classes {
        bytes.into_iter().fold(Classes::default(), |classes, byte| classes | self.of(byte))
    }

    pub fn separates(&self, byte: u8) -> bool {
        self.of(byte).has(Classes::SEPARATOR)
    }

    pub fn bytes_within(&self, classes: Classes) -> ByteSet {
        (0..=u8::MAX).filter(|&byte| self.of(byte).within(classes)).collect()
    }
}

/// Whether a byte is ASCII and neither a letter nor a digit.
pub(super) fn is_mark(byte: u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric()
}

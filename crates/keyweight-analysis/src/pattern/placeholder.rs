//! What each `<name>` matches.

use super::{ByteSet, Step};

/// A named kind of identifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Placeholder {
    /// Decimal digits.
    Int,
    /// Hexadecimal digits, in either case.
    Hex,
    /// Hexadecimal digits in groups of 8, 4, 4, 4 and 12.
    Uuid,
    /// 26 letters and digits, of which the first is 0 to 7.
    Ulid,
    /// `2027-01-31`
    Date,
    /// Four groups of up to three digits.
    Ipv4,
    /// Hexadecimal groups with at least two colons.
    Ipv6,
    /// `name@domain`
    Email,
    /// A JSON Web Token.
    Jwt,
    /// Letters, digits and `+ / - _ =`: base64 and its relatives.
    Token,
    /// Letters, digits, non-ASCII text and `- _ .`.
    Word,
    /// Anything but `:`.
    Text,
    /// Any bytes, at least one.
    Bytes,
}

const BASE64_URL: ByteSet = ByteSet::ALPHANUMERIC.with(b"-_");
const WORD: ByteSet = BASE64_URL.with(b".").with_range(0x80, 0xff);

impl Placeholder {
    /// Every placeholder, the narrow ones first.
    pub const ALL: [Self; 13] = [
        Self::Int,
        Self::Hex,
        Self::Uuid,
        Self::Ulid,
        Self::Date,
        Self::Ipv4,
        Self::Ipv6,
        Self::Email,
        Self::Jwt,
        Self::Token,
        Self::Word,
        Self::Text,
        Self::Bytes,
    ];

    /// The name between the angle brackets.
    pub fn name(self) -> &'static str {
        match self {
            Self::Int => "int",
            Self::Hex => "hex",
            Self::Uuid => "uuid",
            Self::Ulid => "ulid",
            Self::Date => "date",
            Self::Ipv4 => "ipv4",
            Self::Ipv6 => "ipv6",
            Self::Email => "email",
            Self::Jwt => "jwt",
            Self::Token => "token",
            Self::Word => "word",
            Self::Text => "text",
            Self::Bytes => "bytes",
        }
    }

    pub(crate) fn steps(self) -> Vec<Step> {
        let joined = |groups: &[Step], joint| groups.chunks(1).collect::<Vec<_>>().join(&Step::Byte(joint));
        let (digit, hex) = (ByteSet::DIGITS, ByteSet::HEX);
        match self {
            Self::Int => vec![Step::some(digit)],
            Self::Hex => vec![Step::some(hex)],
            Self::Uuid => joined(&[8, 4, 4, 4, 12].map(|count| Step::exactly(count, hex)), b'-'),
            Self::Ulid => vec![Step::exactly(1, ByteSet::of(b"01234567")), Step::exactly(25, ByteSet::ALPHANUMERIC)],
            Self::Date => joined(&[4, 2, 2].map(|count| Step::exactly(count, digit)), b'-'),
            Self::Ipv4 => joined(&[Step::Run { bytes: digit, least: 1, most: 3 }; 4], b'.'),
            Self::Ipv6 => {
                let group = Step::Run { bytes: hex, least: 0, most: 4 };
                joined(&[group, group, Step::any(hex.with(b":."))], b':')
            }
            Self::Email => joined(&[Step::some(WORD.with(b"+%'")), Step::some(WORD)], b'@'),
            Self::Jwt => {
                let parts = [Step::some(BASE64_URL), Step::any(BASE64_URL), Step::any(BASE64_URL.with(b"."))];
                b"eyJ".map(Step::Byte).into_iter().chain(joined(&parts, b'.')).collect()
            }
            Self::Token => vec![Step::some(BASE64_URL.with(b"+/="))],
            Self::Word => vec![Step::some(WORD)],
            Self::Text => vec![Step::some(ByteSet::of(b":").complement())],
            Self::Bytes => vec![Step::some(ByteSet::ALL)],
        }
    }
}

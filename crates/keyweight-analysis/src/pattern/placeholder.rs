//! What each `<name>` matches.

use super::{ByteSet, automaton::Step};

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

    pub(super) fn steps(self) -> Vec<Step> {
        let exactly = |count, bytes| vec![Step::one(bytes); count];
        let joined = |groups: &[Vec<Step>], joint| groups.join(&Step::byte(joint));
        let (digit, hex) = (ByteSet::DIGITS, ByteSet::HEX);
        match self {
            Self::Int => vec![Step::some(digit)],
            Self::Hex => vec![Step::some(hex)],
            Self::Uuid => joined(&[8, 4, 4, 4, 12].map(|count| exactly(count, hex)), b'-'),
            Self::Ulid => [exactly(1, ByteSet::of(b"01234567")), exactly(25, ByteSet::ALPHANUMERIC)].concat(),
            Self::Date => joined(&[4, 2, 2].map(|count| exactly(count, digit)), b'-'),
            Self::Ipv4 => joined(&vec![vec![Step::one(digit), Step::optional(digit), Step::optional(digit)]; 4], b'.'),
            Self::Ipv6 => {
                let group = vec![Step::optional(hex); 4];
                joined(&[group.clone(), group, vec![Step::any(hex.with(b":."))]], b':')
            }
            Self::Email => vec![Step::some(WORD.with(b"+%'")), Step::byte(b'@'), Step::some(WORD)],
            Self::Jwt => {
                let header = b"eyJ".map(Step::byte).into_iter().chain([Step::some(BASE64_URL)]).collect();
                joined(&[header, vec![Step::any(BASE64_URL)], vec![Step::any(BASE64_URL.with(b"."))]], b'.')
            }
            Self::Token => vec![Step::some(BASE64_URL.with(b"+/="))],
            Self::Word => vec![Step::some(WORD)],
            Self::Text => vec![Step::some(ByteSet::of(b":").complement())],
            Self::Bytes => vec![Step::some(ByteSet::ALL)],
        }
    }
}

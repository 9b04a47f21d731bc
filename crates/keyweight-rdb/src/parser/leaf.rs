//! Lengths, numbers and strings: the leaves of the grammar. All are inlined, since they run several times a key.

use nom::error::{ErrorKind, ParseError};
use nom::{IResult, Needed};

use crate::{Fault, Str, limits, lzf};

/// One word, so that results stay in registers. It also keeps nom's traits off the public [`Fault`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Breach(pub &'static Fault);

impl ParseError<&[u8]> for Breach {
    fn from_error_kind(_: &[u8], _: ErrorKind) -> Self {
        Self(&Fault::Invalid("record"))
    }

    fn append(_: &[u8], _: ErrorKind, other: Self) -> Self {
        other
    }
}

pub(crate) type Parsed<'a, T> = IResult<&'a [u8], T, Breach>;

#[inline(always)]
pub(crate) fn failure(fault: &'static Fault) -> nom::Err<Breach> {
    nom::Err::Failure(Breach(fault))
}

#[inline(always)]
pub(crate) fn byte(input: &[u8]) -> Parsed<'_, u8> {
    fixed(input, u8::from_le_bytes)
}

#[inline(always)]
pub(crate) fn bytes(input: &[u8], len: u64) -> Parsed<'_, &[u8]> {
    // nom's `take` checks the length three times over.
    let split = usize::try_from(len).ok().and_then(|len| input.split_at_checked(len));
    split.map(|(taken, rest)| (rest, taken)).ok_or(nom::Err::Incomplete(Needed::Unknown))
}

/// A fixed-width number, read by a function such as `u32::from_le_bytes`. nom's own read byte by byte.
#[inline(always)]
pub(crate) fn fixed<const N: usize, T>(input: &[u8], convert: fn([u8; N]) -> T) -> Parsed<'_, T> {
    let (bytes, rest) = input.split_first_chunk().ok_or(nom::Err::Incomplete(Needed::Unknown))?;
    Ok((rest, convert(*bytes)))
}

/// Unix milliseconds.
#[inline(always)]
pub(crate) fn millis(input: &[u8]) -> Parsed<'_, i64> {
    fixed(input, i64::from_le_bytes)
}

/// The format's variable-width unsigned integer.
#[inline(always)]
pub(crate) fn length(input: &[u8]) -> Parsed<'_, u64> {
    let (input, first) = byte(input)?;
    length_after(first, input)
}

#[inline(always)]
fn length_after(first: u8, input: &[u8]) -> Parsed<'_, u64> {
    if first < 0x40 {
        Ok((input, first.into()))
    } else if first < 0x80 {
        byte(input).map(|(input, low)| (input, u64::from(first & 0x3f) << 8 | u64::from(low)))
    } else if first == 0x80 {
        fixed(input, |bytes| u32::from_be_bytes(bytes).into())
    } else if first == 0x81 {
        fixed(input, u64::from_be_bytes)
    } else {
        Err(failure(&Fault::Invalid("length")))
    }
}

/// A length that says how many things follow.
#[inline(always)]
pub(crate) fn count(input: &[u8]) -> Parsed<'_, u64> {
    match length(input)? {
        (_, count) if count > limits::ELEMENTS => Err(failure(&Fault::TooLarge("more than 2^36 elements"))),
        counted => Ok(counted),
    }
}

/// The start of a string.
#[derive(Clone, Copy, Debug)]
pub(crate) enum StringHead {
    Int(i64),
    Plain { len: u64 },
    Lzf { stored: u64, len: u64 },
}

#[inline(always)]
pub(crate) fn string_head(input: &[u8]) -> Parsed<'_, StringHead> {
    const TOO_LONG: Fault = Fault::TooLarge("a string of over 64 GiB");
    let (input, first) = byte(input)?;
    if first < 0xc0 {
        return match length_after(first, input)? {
            (_, len) if len > limits::STRING => Err(failure(&TOO_LONG)),
            (input, len) => Ok((input, StringHead::Plain { len })),
        };
    }
    if first == 0xc3 {
        let (input, stored) = length(input)?;
        let (input, len) = length(input)?;
        return if stored.max(len) > limits::STRING {
            Err(failure(&TOO_LONG))
        } else if len > stored * lzf::MAX_RATIO || len == 0 {
            Err(failure(&Fault::Invalid("LZF length")))
        } else {
            Ok((input, StringHead::Lzf { stored, len }))
        };
    }
    if first > 0xc3 {
        return Err(failure(&Fault::Invalid("string encoding")));
    }
    signed(input, 1 << (first & 3)).map(|(input, number)| (input, StringHead::Int(number)))
}

/// A signed little-endian integer of 1 to 8 bytes. Widths follow no pattern, so this does not branch on them.
#[inline(always)]
pub(crate) fn signed(input: &[u8], width: u8) -> Parsed<'_, i64> {
    #[cold]
    fn padded(number: &[u8]) -> i64 {
        number.iter().rfold(0, |word, &byte| word << 8 | i64::from(byte))
    }
    let (rest, number) = bytes(input, width.into())?;
    let word = input.first_chunk().map_or_else(|| padded(number), |word| i64::from_le_bytes(*word));
    let unused = 64 - 8 * u32::from(width);
    Ok((rest, word << unused >> unused))
}

#[inline(always)]
pub(crate) fn string(input: &[u8]) -> Parsed<'_, Str<'_>> {
    match string_head(input)? {
        (input, StringHead::Plain { len }) => bytes(input, len).map(|(input, text)| (input, Str::Plain(text))),
        (input, StringHead::Int(number)) => Ok((input, Str::Int(number))),
        (input, StringHead::Lzf { stored, len }) => {
            bytes(input, stored).map(|(input, stored)| (input, Str::Lzf { stored, len }))
        }
    }
}

/// A count, then that many things, which are all held at once.
pub(crate) fn counted<'a, T>(input: &'a [u8], one: impl Fn(&'a [u8]) -> Parsed<'a, T>) -> Parsed<'a, Vec<T>> {
    let (mut input, count) = count(input)?;
    let mut all = Vec::new();
    for _ in 0..count {
        let (rest, next) = one(input)?;
        all.push(next);
        input = rest;
    }
    Ok((input, all))
}

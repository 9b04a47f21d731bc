//! Strings as a dump stores them.

use std::fmt;

use crate::{Fault, lzf};

/// A string in the form in which it was stored. Names, members and whole blobs may take any form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Str<'a> {
    /// The bytes themselves.
    Plain(&'a [u8]),
    /// The decimal text of this number.
    Int(i64),
    /// The shortest decimal text of this number. Only scores, arrays and modules use it.
    Float(f64),
    /// Compressed bytes.
    Lzf {
        /// The LZF stream.
        stored: &'a [u8],
        /// The length that it inflates to.
        len: u64,
    },
    /// The bytes came before, as [`Chunk`](crate::Chunk)s.
    Chunked {
        /// Their length, inflated.
        len: u64,
    },
}

/// Reusable room for inflated strings and the text of numbers.
#[derive(Clone, Default)]
pub struct Scratch(Vec<u8>, itoa::Buffer);

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scratch").finish_non_exhaustive()
    }
}

impl Scratch {
    /// Gives the memory back if one large string has left more than `bytes` behind.
    pub fn release_above(&mut self, bytes: usize) {
        if self.0.capacity() > bytes {
            self.0 = Vec::new();
        }
    }

    /// At least `len` bytes, with any content.
    #[inline]
    pub(crate) fn room(&mut self, len: usize) -> Result<&mut [u8], Fault> {
        if self.0.len() < len {
            self.0.try_reserve_exact(len - self.0.len()).map_err(|_| Fault::OutOfMemory)?;
            self.0.resize(len, 0);
        }
        Ok(&mut self.0)
    }

    #[inline]
    fn hold_int(&mut self, number: i64) -> &[u8] {
        self.1.format(number).as_bytes()
    }

    fn hold_float(&mut self, number: f64) -> Result<&[u8], Fault> {
        let text = float_text(number);
        let room = &mut self.room(text.len())?[..text.len()];
        room.copy_from_slice(text.as_bytes());
        Ok(room)
    }
}

impl<'a> Str<'a> {
    /// The length of the text in bytes. Nothing is inflated.
    #[inline(always)]
    pub fn len(&self) -> u64 {
        match *self {
            Self::Plain(bytes) => bytes.len() as u64,
            Self::Int(number) => decimal_len(number),
            Self::Float(number) => float_len(number),
            Self::Lzf { len, .. } | Self::Chunked { len } => len,
        }
    }

    /// Whether the text is empty.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number, if the text is the canonical decimal of an `i64`: no `+`, spaces, leading zeros or `-0`.
    /// Servers keep such strings as integers.
    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        match *self {
            Self::Int(number) => Some(number),
            Self::Plain(text) if text.len() <= 20 && ends_in_digits(text) => parse_canonical(text),
            _ => None,
        }
    }

    /// The text. It borrows from the input where it can, and otherwise from `scratch`.
    #[inline(always)]
    pub fn read<'s>(&self, scratch: &'s mut Scratch) -> Result<&'s [u8], Fault>
    where
        'a: 's,
    {
        match *self {
            Self::Plain(bytes) => Ok(bytes),
            Self::Int(number) => Ok(scratch.hold_int(number)),
            Self::Float(number) => scratch.hold_float(number),
            Self::Lzf { stored, len } => lzf::inflate(stored, len, scratch),
            Self::Chunked { .. } => Err(Fault::Chunked),
        }
    }

    /// At least the first `len` bytes of the text, or all of it. The rest is not inflated, and so not checked.
    #[inline(always)]
    pub fn read_prefix<'s>(&self, len: usize, scratch: &'s mut Scratch) -> Result<&'s [u8], Fault>
    where
        'a: 's,
    {
        match *self {
            Self::Lzf { stored, len: whole } if whole > len as u64 => lzf::inflate_prefix(stored, len, scratch),
            _ => self.read(scratch),
        }
    }
}

/// The length of a number's decimal text, sign included.
#[inline(always)]
pub fn decimal_len(number: i64) -> u64 {
    /// At index n, the lowest number with n + 1 digits.
    const POWERS: [u64; 20] = {
        let mut powers = [0; 20];
        let mut digits = 1;
        while digits < 20 {
            powers[digits] = 10u64.pow(digits as u32);
            digits += 1;
        }
        powers
    };
    // 1233 / 4096 is just under log10(2). Unlike `ilog10`, this has no branch to mispredict.
    let magnitude = number.unsigned_abs();
    let at_least = ((magnitude | 1).ilog2() + 1) as usize * 1233 / 4096;
    at_least as u64 + u64::from(magnitude >= POWERS[at_least]) + u64::from(number < 0)
}

#[cold]
#[inline(never)]
fn float_len(number: f64) -> u64 {
    float_text(number).len() as u64
}

fn float_text(number: f64) -> String {
    // An array keeps a string as a number only if it prints back the same, and in these ranges that is in full.
    const LARGEST_WHOLE: f64 = (1u64 << 62) as f64;
    match number.abs() {
        1e16..=LARGEST_WHOLE => format!("{number:.1}"),
        1e-6..1e-4 => format!("{number}"),
        _ => format!("{number:?}"),
    }
}

/// A quick test that every number passes. One digit would let through most hexadecimal text, and unpredictably.
#[inline(always)]
fn ends_in_digits(text: &[u8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    match text.last_chunk() {
        Some(&last) if text.len() > last.len() => u64::from_ne_bytes(last) & (0xf0 * ONES) == 0x30 * ONES,
        _ => text.last().is_some_and(u8::is_ascii_digit),
    }
}

#[inline]
fn parse_canonical(text: &[u8]) -> Option<i64> {
    match text {
        b"0" => Some(0),
        [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..] => str::from_utf8(text).ok()?.parse().ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimal_lengths_are_right_around_every_power() {
        let powers = (0..19).map(|exponent| 10i64.pow(exponent)).chain((0..63).map(|exponent| 1 << exponent));
        for number in powers.flat_map(|power| [power - 1, power, -power, 1 - power]).chain([i64::MIN, i64::MAX]) {
            assert_eq!(decimal_len(number), number.to_string().len() as u64, "{number}");
        }
    }

    #[test]
    fn floats_have_the_text_that_an_array_was_given() {
        for text in ["3.0", "-0.0", "0.000003", "10000000000000000.0", "-1441151880758558720.0"] {
            assert_eq!(Str::Float(text.parse().unwrap()).read(&mut Scratch::default()), Ok(text.as_bytes()));
        }
    }

    #[test]
    fn only_canonical_decimals_are_integers() {
        for (text, number) in [
            ("0", 0),
            ("-1234567", -1_234_567),
            ("-12345678", -12_345_678),
            ("5000000000", 5_000_000_000),
            ("-9223372036854775808", i64::MIN),
        ] {
            assert_eq!(Str::Plain(text.as_bytes()).as_int(), Some(number));
        }
        for text in ["", "-", "-0", "007", "+1", " 1", "1 ", "1.0", "1x1", "1234:6789", "9223372036854775808"] {
            assert_eq!(Str::Plain(text.as_bytes()).as_int(), None, "{text}");
        }
    }
}

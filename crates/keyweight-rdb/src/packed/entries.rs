//! The four containers, each as a series of strings.

use super::UNEVEN;
use crate::parser::{Parsed, byte, bytes, failure, fixed, signed};
use crate::{Fault, Str, decimal_len};

/// Ends a listpack, ziplist or zipmap, where an entry would start.
const END: u8 = 0xff;

pub(super) trait Entries<'b> {
    /// The next entry. Reaching the end checks that the blob was as long as it said.
    fn next(&mut self) -> Result<Option<Str<'b>>, Fault>;

    #[inline(always)]
    fn required(&mut self) -> Result<Str<'b>, Fault> {
        self.next()?.ok_or(UNEVEN)
    }

    #[inline(always)]
    fn integer(&mut self) -> Result<i64, Fault> {
        self.required()?.as_int().ok_or(Fault::Invalid("packed integer"))
    }

    #[inline(always)]
    fn unsigned(&mut self) -> Result<u64, Fault> {
        self.integer()?.try_into().map_err(|_| Fault::Invalid("packed count"))
    }
}

/// The entries of a listpack or ziplist. Both start with their size and end their header with a 16-bit count.
#[derive(Clone, Copy)]
pub(super) struct List<'b, const HEADER: usize> {
    rest: &'b [u8],
    seen: u64,
    stated: Option<u64>,
}

pub(super) type Listpack<'b> = List<'b, 6>;
pub(super) type Ziplist<'b> = List<'b, 10>;

impl<'b, const HEADER: usize> List<'b, HEADER> {
    pub const HEADER: usize = HEADER;
    const INVALID: Fault = Fault::Invalid(if HEADER == Listpack::HEADER { "listpack" } else { "ziplist" });

    /// The count in the header of a blob of `len` bytes, unless there are too many entries for it to tell.
    #[inline(always)]
    pub fn stated_count(start: &[u8], len: u64) -> Result<Option<u64>, Fault> {
        match start.get(..HEADER) {
            Some(&[a, b, c, d, .., low, high]) if u64::from(u32::from_le_bytes([a, b, c, d])) == len => {
                Ok(Some(u16::from_le_bytes([low, high])).filter(|&count| count != u16::MAX).map(u64::from))
            }
            _ => Err(Self::INVALID),
        }
    }

    #[inline(always)]
    pub fn open(blob: &'b [u8]) -> Result<Self, Fault> {
        Ok(Self { stated: Self::stated_count(blob, blob.len() as u64)?, ..Self::peek(blob) })
    }

    /// The first entries, from the start of a blob.
    #[inline(always)]
    pub fn peek(start: &'b [u8]) -> Self {
        Self { rest: start.get(HEADER..).unwrap_or_default(), seen: 0, stated: None }
    }

    #[inline(always)]
    fn end(&self) -> Result<Option<Str<'b>>, Fault> {
        let is_sound = matches!(self.rest, [END]) && self.stated.is_none_or(|stated| stated == self.seen);
        if is_sound { Ok(None) } else { Err(Self::INVALID) }
    }
}

impl<'b> Entries<'b> for Listpack<'b> {
    #[inline(always)]
    fn next(&mut self) -> Result<Option<Str<'b>>, Fault> {
        // Short strings and integers, which most entries are, end in a back-length of one byte.
        let (size, entry) = match *self.rest {
            [tag, ref rest @ ..] if tag & 0xc0 == 0x80 => {
                let len = usize::from(tag & 0x3f);
                let [text @ .., _] = rest.get(..=len).ok_or(Self::INVALID)? else { return Err(Self::INVALID) };
                (len + 2, Str::Plain(text))
            }
            [0xf3, a, b, c, d, _, ..] => (6, Str::Int(i32::from_le_bytes([a, b, c, d]).into())),
            [0xf2, a, b, c, _, ..] => (5, Str::Int((i32::from_le_bytes([0, a, b, c]) >> 8).into())),
            [0xf1, a, b, _, ..] => (4, Str::Int(i16::from_le_bytes([a, b]).into())),
            [0xf4, a, b, c, d, e, f, g, h, _, ..] => (10, Str::Int(i64::from_le_bytes([a, b, c, d, e, f, g, h]))),
            [number @ 0..0x80, _, ..] => (2, Str::Int(number.into())),
            [high @ 0xc0..0xe0, low, _, ..] => (3, Str::Int((i16::from_be_bytes([high, low]) << 3 >> 3).into())),
            [high @ 0xe0..=0xef, low, ..] => self.long_text(2, u16::from_be_bytes([high & 0x0f, low]).into())?,
            [0xf0, a, b, c, d, ..] => self.long_text(5, u32::from_le_bytes([a, b, c, d]) as usize)?,
            _ => return self.end(),
        };
        (self.rest, self.seen) = (&self.rest[size..], self.seen + 1);
        Ok(Some(entry))
    }
}

impl<'b> Listpack<'b> {
    /// The whole size and the text of an entry whose tag takes `head` bytes.
    #[inline(always)]
    fn long_text(&self, head: usize, len: usize) -> Result<(usize, Str<'b>), Fault> {
        let (text, after) = self.rest[head..].split_at_checked(len).ok_or(Self::INVALID)?;
        // The size is repeated in groups of 7 bits. At 2^14 - 1, 2^21 - 1 and 2^28 - 1, Redis before 8.8 and Valkey
        // before 9.1 write a needless leading zero.
        let back_length = (head + len).ilog2() as usize / 7 + 1 + usize::from(after.first() == Some(&0));
        after.get(..back_length).map(|_| (head + len + back_length, Str::Plain(text))).ok_or(Self::INVALID)
    }
}

impl<'b> Entries<'b> for Ziplist<'b> {
    #[inline(always)]
    fn next(&mut self) -> Result<Option<Str<'b>>, Fault> {
        let Ok((rest, entry)) = ziplist_entry(self.rest) else { return self.end() };
        (self.rest, self.seen) = (rest, self.seen + 1);
        Ok(Some(entry))
    }
}

#[inline(always)]
fn text(input: &[u8], len: u64) -> Parsed<'_, Str<'_>> {
    bytes(input, len).map(|(rest, text)| (rest, Str::Plain(text)))
}

#[inline(always)]
fn integer(input: &[u8], width: u8) -> Parsed<'_, Str<'static>> {
    signed(input, width).map(|(rest, number)| (rest, Str::Int(number)))
}

#[inline(always)]
fn ziplist_entry(input: &[u8]) -> Parsed<'_, Str<'_>> {
    let input = match byte(input)? {
        (_, END) => return Err(failure(&Ziplist::INVALID)),
        (rest, 0xfe) => fixed(rest, u32::from_le_bytes)?.0,
        (rest, _previous_size) => rest,
    };
    let (body, tag) = byte(input)?;
    Ok(match tag {
        0..0x40 => text(body, tag.into())?,
        0x40..0x80 => byte(body).and_then(|(rest, low)| text(rest, u16::from_be_bytes([tag & 0x3f, low]).into()))?,
        0x80 => fixed(body, u32::from_be_bytes).and_then(|(rest, len)| text(rest, len.into()))?,
        0xfe => integer(body, 1)?,
        0xc0 => integer(body, 2)?,
        0xf0 => integer(body, 3)?,
        0xd0 => integer(body, 4)?,
        0xe0 => integer(body, 8)?,
        0xf1..0xfe => (body, Str::Int(i64::from(tag & 0x0f) - 1)),
        _ => return Err(failure(&Ziplist::INVALID)),
    })
}

/// Ascending integers of one width.
#[derive(Clone, Copy)]
pub(super) struct Intset<'b> {
    rest: &'b [u8],
    width: usize,
}

impl<'b> Intset<'b> {
    pub const HEADER: usize = 8;

    #[inline(always)]
    pub fn stated_count(start: &[u8], len: u64) -> Result<Option<u64>, Fault> {
        if let Some(&[width @ (2 | 4 | 8), 0, 0, 0, a, b, c, d]) = start.first_chunk()
            && let count = u64::from(u32::from_le_bytes([a, b, c, d]))
            && len == Self::HEADER as u64 + count * u64::from(width)
        {
            Ok(Some(count))
        } else {
            Err(Fault::Invalid("intset"))
        }
    }

    #[inline(always)]
    pub fn open(blob: &'b [u8]) -> Result<Self, Fault> {
        Self::stated_count(blob, blob.len() as u64)?;
        Ok(Self { rest: &blob[Self::HEADER..], width: blob[0].into() })
    }

    /// The length of the longest member as text. They are sorted, so it is at one end.
    pub fn longest(self) -> u64 {
        let last = Self { rest: &self.rest[self.rest.len().saturating_sub(self.width)..], ..self };
        [self, last].iter_mut().filter_map(|end| end.integer().ok()).map(decimal_len).max().unwrap_or(0)
    }
}

impl<'b> Entries<'b> for Intset<'b> {
    #[inline(always)]
    fn next(&mut self) -> Result<Option<Str<'b>>, Fault> {
        let member = integer(self.rest, self.width as u8);
        Ok(member.ok().map(|(rest, member)| {
            self.rest = rest;
            member
        }))
    }
}

/// Fields and values in turn.
pub(super) struct Zipmap<'b> {
    rest: &'b [u8],
    at_value: bool,
}

impl<'b> Zipmap<'b> {
    const INVALID: Fault = Fault::Invalid("zipmap");

    pub fn open(blob: &'b [u8]) -> Result<Self, Fault> {
        let (_count, rest) = blob.split_first().ok_or(Self::INVALID)?;
        Ok(Self { rest, at_value: false })
    }

    fn entry(&self) -> Parsed<'b, Str<'b>> {
        let (input, len) = match byte(self.rest)? {
            (_, END) => return Err(failure(&Self::INVALID)),
            (rest, 0xfe) => fixed(rest, u32::from_le_bytes)?,
            (rest, len) => (rest, len.into()),
        };
        let (input, padding) = if self.at_value { byte(input)? } else { (input, 0) };
        let (input, entry) = text(input, len.into())?;
        Ok((bytes(input, padding.into())?.0, entry))
    }
}

impl<'b> Entries<'b> for Zipmap<'b> {
    fn next(&mut self) -> Result<Option<Str<'b>>, Fault> {
        if self.rest == [END] {
            return Ok(None);
        }
        let (rest, entry) = self.entry().map_err(|_| Self::INVALID)?;
        (self.rest, self.at_value) = (rest, !self.at_value);
        Ok(Some(entry))
    }
}

//! The length of a ziplist or listpack that the loader builds.

use keyweight_rdb::{Container, Str};

use super::facts::Blobs;
use super::object::length;

/// What a blob keeps of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Integer(i64),
    /// Text of this length.
    Text(u64),
}

impl Entry {
    #[inline(always)]
    pub fn of(text: &Str<'_>) -> Self {
        if let Some(number) = text.as_int() { Self::Integer(number) } else { Self::Text(length(text)) }
    }

    #[inline(always)]
    pub fn listpack_bytes(self, pads_back_lengths: bool) -> u64 {
        match self {
            Self::Integer(0..128) => 2,
            Self::Integer(number) => 3 + wider_than(number, [13, 16, 24]) + 4 * wider_than(number, [32]),
            Self::Text(len @ ..64) => len + 2,
            Self::Text(len) => {
                let entry = len + if len < 4096 { 2 } else { 5 };
                let padding = u64::from(pads_back_lengths && entry >= 128);
                entry + 1 + u64::from((entry + padding).ilog2() / 7)
            }
        }
    }

    /// Without the length of the entry before it.
    fn ziplist_bytes(self) -> u64 {
        match self {
            Self::Integer(0..=12) => 1,
            Self::Integer(number) => 2 + wider_than(number, [8, 16, 24]) + 4 * wider_than(number, [32]),
            Self::Text(len) => len + 1 + u64::from(len >= 64) + 3 * u64::from(len >= 16384),
        }
    }
}

/// How many of these signed widths are too narrow for `number`.
#[inline(always)]
pub(super) fn wider_than<const N: usize>(number: i64, widths: [u32; N]) -> u64 {
    let magnitude = number ^ (number >> 63);
    widths.into_iter().map(|bits| u64::from(magnitude >= 1 << (bits - 1))).sum()
}

/// A listpack's header and end mark.
pub(super) const EMPTY_LISTPACK: u64 = 7;
const EMPTY_ZIPLIST: u64 = 11;

/// A blob that entries are appended to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Blob {
    is_ziplist: bool,
    pads_back_lengths: bool,
    entries_bytes: u64,
    last_entry_bytes: u64,
}

impl Blob {
    pub fn new(facts: &Blobs) -> Self {
        let is_ziplist = facts.container == Container::Ziplist;
        Self { is_ziplist, pads_back_lengths: facts.pads_back_lengths, ..Self::default() }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Entry) {
        self.last_entry_bytes = match self.is_ziplist {
            true => entry.ziplist_bytes() + if self.last_entry_bytes < 254 { 1 } else { 5 },
            false => entry.listpack_bytes(self.pads_back_lengths),
        };
        self.entries_bytes = self.entries_bytes.saturating_add(self.last_entry_bytes);
    }

    pub fn bytes(&self) -> u64 {
        self.entries_bytes.saturating_add(if self.is_ziplist { EMPTY_ZIPLIST } else { EMPTY_LISTPACK })
    }
}

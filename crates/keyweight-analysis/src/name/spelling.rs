//! Printing names, sixteen bytes at a time. Nothing in a binary name can be predicted, so no byte takes a branch.

use std::ops::Range;

use wide::{i8x16, u8x16};

use super::{hexadecimal, is_hidden};
use crate::block::{self, BLOCK};

/// Enough for a block of the widest spellings and the excess of the last, and for any position below 128.
const WINDOW: usize = 128 + size_of::<Entry>();

/// The text for one byte, and in the last place its length.
type Entry = [u8; 8];

/// Where printed text goes. Copies have a fixed width, and the next one overwrites the excess.
pub trait Room {
    /// Takes back the last `back` bytes, gives `write` the `N` that follow, and keeps as many as it returns.
    fn fill<const N: usize>(&mut self, back: usize, write: impl FnOnce(&mut [u8; N]) -> usize);
}

impl Room for Vec<u8> {
    #[inline(always)]
    fn fill<const N: usize>(&mut self, back: usize, write: impl FnOnce(&mut [u8; N]) -> usize) {
        let start = self.len() - back;
        self.truncate(start);
        self.extend_from_slice(&[0; N]);
        let written = write(self.last_chunk_mut().expect("room was just made"));
        self.truncate(start + written);
    }
}

/// The rule for printing names, together with what a format does to quotes and backslashes.
pub struct Spelling {
    /// For each byte: on its own, and as part of a character that stays.
    entries: [[Entry; 2]; 256],
}

impl Spelling {
    /// The rule alone.
    pub const BARE: &'static Self = &Self::new(b"\"", b"\\");

    /// Writes the printed text's quotes and backslashes as given, in one or two bytes each.
    pub const fn new(quote: &[u8], backslash: &[u8]) -> Self {
        const fn entry(start: &[u8], end: &[u8]) -> Entry {
            let mut entry = [0; 8];
            let (first, rest) = entry.split_at_mut(start.len());
            first.copy_from_slice(start);
            rest.split_at_mut(end.len()).0.copy_from_slice(end);
            entry[7] = (start.len() + end.len()) as u8;
            entry
        }

        assert!(quote.len() <= 2 && backslash.len() <= 2);
        let (mut entries, mut index) = ([[[0; 8]; 2]; 256], 0);
        while index < 256 {
            let byte = index as u8;
            let alone = match byte {
                b'"' => entry(quote, b""),
                b'\\' => entry(backslash, backslash),
                b' '..=b'~' => entry(&[byte], b""),
                _ => entry(backslash, hexadecimal(byte).split_at(1).1),
            };
            entries[index] = [alone, entry(&[byte], b"")];
            index += 1;
        }
        Self { entries }
    }

    /// Appends the name as printable text. Returns whether it has a comma or a quote, as CSV needs to know.
    #[inline(always)]
    pub fn append(&self, name: &[u8], room: &mut impl Room) -> bool {
        let marks = &mut u8x16::splat(0);
        if let Some(last) = name.last_chunk() {
            let (mut at, last_start) = (0, name.len() - BLOCK);
            while at < last_start
                && let Some(block) = name[at..].first_chunk()
            {
                at += self.append_block(*block, 0..BLOCK, false, marks, room);
            }
            self.append_block(*last, at - last_start..BLOCK, true, marks, room);
        } else {
            self.append_block(block::padded(name), 0..name.len(), true, marks, room);
        }
        marks.any()
    }

    /// Appends a part of a block, and returns how far in the block it got.
    #[inline(always)]
    fn append_block(
        &self,
        block: [u8; BLOCK],
        part: Range<usize>,
        is_last: bool,
        marks: &mut u8x16,
        room: &mut impl Room,
    ) -> usize {
        let (bytes, mut reached) = (u8x16::from_array(block), part.end);
        let quotes = bytes.simd_eq(u8x16::splat(b'"'));
        *marks |= quotes | bytes.simd_eq(u8x16::splat(b','));
        // As signed numbers, only the printable bytes are above the space after this.
        let shifted = signed((bytes + u8x16::splat(1)).to_array());
        let printable = shifted.simd_gt(i8x16::splat(0x20)).to_bitmask();
        let special = !printable | (quotes | bytes.simd_eq(u8x16::splat(b'\\'))).to_bitmask();
        if special & ((1 << part.end) - 1) == 0 {
            // The bytes ahead of the part are plain too, so they are the last that were written.
            room.fill(part.start, |window| {
                *window = block;
                reached
            });
        } else {
            room.fill(
                0,
                #[inline(always)]
                |window| {
                    let written;
                    (reached, written) = self.spell(&block, part, is_last, window);
                    written
                },
            );
        }
        reached
    }

    /// Returns how far in the block it got, which is short of the end if a character may run on, and how much it wrote.
    #[inline(never)]
    fn spell(
        &self,
        block: &[u8; BLOCK],
        part: Range<usize>,
        is_last: bool,
        window: &mut [u8; WINDOW],
    ) -> (usize, usize) {
        if signed(*block).to_bitmask() == 0 {
            // A whole block is named so that the compiler unrolls it.
            let is_whole = part.len() == BLOCK;
            return (
                part.end,
                if is_whole { self.write(block, 0, window) } else { self.write(&block[part], 0, window) },
            );
        }
        let (verbatim, unfinished) = characters(*block);
        let end = if is_last { part.end } else { part.end.min(unfinished.trailing_zeros() as usize) };
        (end, self.write(&block[part.start..end], verbatim >> part.start, window))
    }

    #[inline(always)]
    fn write(&self, bytes: &[u8], mut verbatim: u32, window: &mut [u8; WINDOW]) -> usize {
        let mut written = 0;
        for &byte in bytes {
            let entry = &self.entries[usize::from(byte)][verbatim as usize & 1];
            window[written % 128..][..entry.len()].copy_from_slice(entry);
            (written, verbatim) = (written + usize::from(entry[7]), verbatim >> 1);
        }
        written
    }
}

#[inline(always)]
fn signed(block: [u8; BLOCK]) -> i8x16 {
    i8x16::from_array(block.map(u8::cast_signed))
}

/// A bit for each byte of a character beyond ASCII that stays as it is, and for each that may start one that runs on.
#[inline(always)]
fn characters(block: [u8; BLOCK]) -> (u32, u32) {
    /// Some sequences after these are no characters, or hidden ones. The same holds for all of four bytes.
    const DELICATE: [u8; 6] = [0xc2, 0xd8, 0xe0, 0xe2, 0xed, 0xef];

    let bytes = signed(block);
    let high = bytes.to_bitmask();
    let from = |first: u8| high & bytes.simd_gt(i8x16::splat((first - 1).cast_signed())).to_bitmask();
    let (follows, leads) = (high & !from(0xc0), [from(0xc2), from(0xe0), from(0xf0)]);
    let two = leads[0] & !leads[1] & follows >> 1;
    let three = leads[1] & !leads[2] & follows >> 1 & follows >> 2;
    let four = leads[2] & follows >> 1 & follows >> 2 & follows >> 3;

    let is = |lead: &u8| bytes.simd_eq(i8x16::splat(lead.cast_signed()));
    let mut starts = two | three | four;
    let mut doubtful =
        four | starts & DELICATE.iter().map(is).fold(i8x16::splat(0), |all, more| all | more).to_bitmask();
    while doubtful != 0 {
        let at = doubtful.trailing_zeros() as usize;
        let text = str::from_utf8(&block[at..][..block[at].leading_ones().min(4) as usize]);
        starts &= !(u32::from(text.is_err() || text.is_ok_and(|text| text.contains(is_hidden))) << at);
        doubtful &= doubtful - 1;
    }
    let unfinished = leads[0] & 1 << 15 | leads[1] & 1 << 14 | leads[2] & 1 << 13;
    (((two & starts) * 0b11) | ((three & starts) * 0b111) | ((four & starts) * 0b1111), unfinished)
}

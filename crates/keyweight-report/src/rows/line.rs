//! Quick writing of short pieces of text. Copies have a fixed width, and the next piece overwrites the excess.

use keyweight_analysis::name::Room;

/// Longer cells do not go through a [`Line`]. Two of these, a name of this length at its widest, and the rest of
/// a row fit in one.
pub(super) const LONGEST_CELL: usize = 8 << 10;

/// Any 16-bit position is inside this with room to spare, so short pieces need no bounds check.
const WINDOW: usize = (1 << 16) + 256;

/// A buffer beyond this was for one huge name, and is given back.
const OUTSIZED: usize = 16 << 20;

/// Rows, and room for more.
#[derive(Default)]
pub(super) struct Buffer {
    bytes: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// Room for the next row, which counts once it is given to [`keep`](Self::keep).
    #[inline(always)]
    pub fn line(&mut self) -> Line<'_> {
        if self.bytes.len() < self.len + WINDOW {
            self.bytes.resize(self.len + WINDOW + LONGEST_CELL, 0);
        }
        Line { bytes: self.bytes[self.len..].first_chunk_mut().expect("room was just made"), len: 0 }
    }

    #[inline(always)]
    pub fn keep(&mut self, len: u16) {
        self.len += usize::from(len);
    }

    /// Keeps `len` bytes of the latest line, has `append` add text of any length, and gives a line to go on with.
    #[cold]
    pub fn go_on_after(&mut self, len: u16, append: impl FnOnce(&mut Vec<u8>)) -> Line<'_> {
        self.bytes.truncate(self.len + usize::from(len));
        append(&mut self.bytes);
        self.len = self.bytes.len();
        self.line()
    }

    /// Hands over the rows since the last call.
    pub fn drain<T>(&mut self, take: impl FnOnce(&[u8]) -> T) -> T {
        let taken = take(&self.bytes[..std::mem::take(&mut self.len)]);
        if self.bytes.len() > OUTSIZED {
            self.bytes = Vec::new();
        }
        taken
    }
}

/// Room that has been set aside for one row.
pub(super) struct Line<'b> {
    bytes: &'b mut [u8; WINDOW],
    pub len: u16,
}

impl Line<'_> {
    /// Takes at most [`LONGEST_CELL`] bytes.
    #[inline(always)]
    pub fn put(&mut self, text: &[u8]) {
        self.put_first(text.len() as u16, text);
    }

    #[inline(always)]
    fn put_first(&mut self, len: u16, padded: &[u8]) {
        self.bytes[self.len.into()..][..padded.len()].copy_from_slice(padded);
        self.len += len;
    }

    #[inline(always)]
    pub fn word(&mut self, word: &Word) {
        self.put_first(word.len.into(), &word.padded);
    }

    #[inline(always)]
    pub fn number(&mut self, number: u64) {
        match SMALL_NUMBERS.get(number as usize) {
            Some(padded) => self.put_first(padded[3].into(), padded),
            None if number < 1_000_000 => {
                let thousands = &SMALL_NUMBERS[number as usize / 1000];
                self.put_first(thousands[3].into(), thousands);
                self.put_first(3, &THREE_DIGITS[number as usize % 1000]);
            }
            None => self.put(itoa::Buffer::new().format(number).as_bytes()),
        }
    }
}

/// Text that a cell is written into: a line, or for a very long cell the buffer itself.
pub(super) trait Enclose: Room {
    fn position(&self) -> usize;

    /// All that was written from a position on.
    fn since(&mut self, start: usize) -> &mut [u8];

    #[inline(always)]
    fn mark<const N: usize>(&mut self, text: &[u8; N]) {
        self.fill(0, |window| {
            *window = *text;
            N
        });
    }

    /// Puts quotes around all from `start` on.
    #[inline(always)]
    fn enclose(&mut self, start: usize) {
        self.mark(b"\"\"");
        let cell = self.since(start);
        cell.copy_within(..cell.len() - 2, 1);
        cell[0] = b'"';
    }
}

impl Enclose for Line<'_> {
    #[inline(always)]
    fn position(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    fn since(&mut self, start: usize) -> &mut [u8] {
        &mut self.bytes[start..self.len.into()]
    }
}

impl Enclose for Vec<u8> {
    fn position(&self) -> usize {
        self.len()
    }

    fn since(&mut self, start: usize) -> &mut [u8] {
        &mut self[start..]
    }
}

impl Room for Line<'_> {
    #[inline(always)]
    fn fill<const N: usize>(&mut self, back: usize, write: impl FnOnce(&mut [u8; N]) -> usize) {
        self.len -= back as u16;
        self.len +=
            write(self.bytes[self.len.into()..].first_chunk_mut().expect("the window has room to spare")) as u16;
    }
}

/// Each number below 1000 with leading zeros, and a byte of padding.
static THREE_DIGITS: [[u8; 4]; 1000] = digit_table(true);
/// Each without leading zeros, and in the last byte how many digits that leaves.
static SMALL_NUMBERS: [[u8; 4]; 1000] = digit_table(false);

const fn digit_table(keeps_zeros: bool) -> [[u8; 4]; 1000] {
    let mut table = [[0; 4]; 1000];
    let mut number = 0;
    while number < 1000 {
        table[number] = match [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]
        {
            [b'0', b'0', ones] if !keeps_zeros => [ones, 0, 0, 1],
            [b'0', tens, ones] if !keeps_zeros => [tens, ones, 0, 2],
            [hundreds, tens, ones] => [hundreds, tens, ones, 3],
        };
        number += 1;
    }
    table
}

/// A short text, padded for a copy of fixed width.
#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    padded: [u8; 32],
    len: u8,
}

/// Remembers the text for recent values of a type, such as the dates of expiries.
pub(super) struct Words<K, const N: usize>(Box<[Option<(K, Word)>; N]>);

impl<K: Copy + PartialEq, const N: usize> Words<K, N> {
    pub fn new() -> Self {
        Self(Box::new([None; N]))
    }

    /// The text for `key`, of at most 32 bytes. Values that come close together should differ in `place`.
    #[inline(always)]
    pub fn get(&mut self, place: usize, key: K, spell: impl FnOnce(K) -> String) -> &Word {
        #[cold]
        fn spelt<K>(key: K, spell: impl FnOnce(K) -> String) -> Word {
            let (text, mut word) = (spell(key), Word::default());
            word.padded[..text.len()].copy_from_slice(text.as_bytes());
            Word { len: text.len() as u8, ..word }
        }
        let slot = &mut self.0[place % N];
        slot.take_if(|(known, _)| *known != key);
        &slot.get_or_insert_with(|| (key, spelt(key, spell))).1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_the_standard_library_writes_them() {
        let mut buffer = Buffer::default();
        for number in (0..1_001_001).step_by(7).chain([999, 1000, 999_999, 1_000_000, u64::MAX]) {
            let mut line = buffer.line();
            line.number(number);
            let len = line.len;
            buffer.keep(len);
            buffer.drain(|text| assert_eq!(text, number.to_string().as_bytes()));
        }
    }
}

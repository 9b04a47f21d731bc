//! Quick writing of short pieces of text. Copies have a fixed width, and the next piece overwrites the excess.

/// Room that has been set aside for one row.
pub(super) struct Line<'b> {
    bytes: &'b mut [u8],
    pub len: usize,
}

impl<'b> Line<'b> {
    #[inline(always)]
    pub fn new(bytes: &'b mut [u8]) -> Self {
        Self { bytes, len: 0 }
    }

    #[inline(always)]
    pub fn put(&mut self, text: &[u8]) {
        self.put_first(text.len(), text);
    }

    #[inline(always)]
    fn put_first(&mut self, len: usize, padded: &[u8]) {
        self.bytes[self.len..][..padded.len()].copy_from_slice(padded);
        self.len += len;
    }

    #[inline(always)]
    pub fn word(&mut self, word: &Word) {
        self.put_first(word.len.into(), &word.padded);
    }

    #[inline(always)]
    pub fn number(&mut self, number: u64) {
        match SMALL_NUMBERS.get(number as usize) {
            Some(&padded @ [.., len]) => self.put_first(len.into(), &padded),
            None if number < 1_000_000 => {
                let [digits @ .., len] = SMALL_NUMBERS[number as usize / 1000];
                self.put_first(len.into(), &digits);
                let [_, low @ ..] = padded_thousand(number as usize % 1000);
                self.put(&low);
            }
            None => self.put(itoa::Buffer::new().format(number).as_bytes()),
        }
    }

    /// Writes a name that needs neither escapes nor quotes in any format. Otherwise writes nothing and says so.
    #[inline(always)]
    pub fn try_plain(&mut self, name: &[u8]) -> bool {
        let is_special =
            |byte: u8| (byte.wrapping_sub(b' ') > b'~' - b' ') | (byte == b'"') | (byte == b',') | (byte == b'\\');
        let room = &mut self.bytes[self.len..][..name.len()];
        let mut has_special = false;
        if let (Some(last), Some(last_room)) = (name.last_chunk::<16>(), room.last_chunk_mut::<16>()) {
            *last_room = *last;
            let mut special = last.map(|byte| u8::from(is_special(byte)));
            for (block, room) in name.as_chunks::<16>().0.iter().zip(room.as_chunks_mut::<16>().0) {
                *room = *block;
                special = std::array::from_fn(|lane| special[lane] | u8::from(is_special(block[lane])));
            }
            has_special = special != [0; 16];
        } else {
            for (&byte, room) in name.iter().zip(room) {
                *room = byte;
                has_special |= is_special(byte);
            }
        }
        self.len += if has_special { 0 } else { name.len() };
        !has_special
    }
}

/// The three digits of a number below 1000, after a byte of padding.
#[inline(always)]
const fn padded_thousand(number: usize) -> [u8; 4] {
    [0, b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]
}

/// The digits of each number below 1000, and in the last byte how many they are.
static SMALL_NUMBERS: [[u8; 4]; 1000] = {
    let mut table = [[0; 4]; 1000];
    let mut number = 0;
    while number < 1000 {
        table[number] = match padded_thousand(number) {
            [_, b'0', b'0', ones] => [ones, 0, 0, 1],
            [_, b'0', tens, ones] => [tens, ones, 0, 2],
            [_, hundreds, tens, ones] => [hundreds, tens, ones, 3],
        };
        number += 1;
    }
    table
};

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
        for number in (0..1_001_001).step_by(7).chain([999, 1000, 999_999, 1_000_000, u64::MAX]) {
            let mut bytes = [0; 32];
            let mut line = Line::new(&mut bytes);
            line.number(number);
            let len = line.len;
            assert_eq!(&bytes[..len], number.to_string().as_bytes());
        }
    }

    #[test]
    fn a_special_byte_is_noticed_at_any_place() {
        for len in 1..50 {
            for (place, byte) in (0..len).flat_map(|place| b"\",\\\n\x7f\xff".map(|byte| (place, byte))) {
                let (mut name, mut bytes) = (vec![b'~'; len], [0; 64]);
                assert!(Line::new(&mut bytes).try_plain(&name) && bytes[..len] == name);
                name[place] = byte;
                assert!(!Line::new(&mut bytes).try_plain(&name));
            }
        }
    }
}

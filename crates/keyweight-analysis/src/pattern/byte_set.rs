//! A set of byte values.

/// One bit for each byte value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ByteSet([u64; 4]);

impl ByteSet {
    pub const NONE: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);
    pub const DIGITS: Self = Self::NONE.with_range(b'0', b'9');
    pub const HEX: Self = Self::DIGITS.with_range(b'a', b'f').with_range(b'A', b'F');
    pub const ALPHANUMERIC: Self = Self::DIGITS.with_range(b'a', b'z').with_range(b'A', b'Z');

    pub const fn of(bytes: &[u8]) -> Self {
        Self::NONE.with(bytes)
    }

    pub const fn with(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self = self.with_range(*byte, *byte);
            bytes = rest;
        }
        self
    }

    pub const fn with_range(mut self, first: u8, last: u8) -> Self {
        let mut byte = first as usize;
        while byte <= last as usize {
            self.0[byte / 64] |= 1 << (byte % 64);
            byte += 1;
        }
        self
    }

    pub const fn complement(self) -> Self {
        Self([!self.0[0], !self.0[1], !self.0[2], !self.0[3]])
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0.iter().zip(other.0).any(|(left, right)| left & right != 0)
    }

    /// The first and last byte of each unbroken range.
    pub fn ranges(self) -> Vec<(u8, u8)> {
        let members: Vec<u8> = self.bytes().collect();
        members.chunk_by(|left, right| right - left == 1).map(|run| (run[0], run[run.len() - 1])).collect()
    }

    #[inline]
    pub const fn contains(&self, byte: u8) -> bool {
        self.0[byte as usize / 64] >> (byte % 64) & 1 == 1
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        let bits = |word: u64| std::iter::successors(Some(word), |bits| Some(bits & bits.wrapping_sub(1)));
        let members = move |(word, base): (u64, u8)| {
            bits(word).take_while(|&bits| bits != 0).map(move |bits| base + bits.trailing_zeros() as u8)
        };
        self.0.into_iter().zip([0, 64, 128, 192]).flat_map(members)
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> Self {
        bytes.into_iter().fold(Self::NONE, |set, byte| set.with_range(byte, byte))
    }
}

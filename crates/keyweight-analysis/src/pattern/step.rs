//! The form that patterns are compiled from.

use super::ByteSet;

/// A literal byte, or a run of bytes from one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Byte(u8),
    Run { bytes: ByteSet, least: usize, most: usize },
}

impl Step {
    /// Longer than any key, and safe to add to an offset.
    pub const UNLIMITED: usize = usize::MAX / 2;

    pub fn exactly(count: usize, bytes: ByteSet) -> Self {
        Self::Run { bytes, least: count, most: count }
    }

    pub fn some(bytes: ByteSet) -> Self {
        Self::Run { bytes, least: 1, most: Self::UNLIMITED }
    }

    pub fn any(bytes: ByteSet) -> Self {
        Self::Run { bytes, least: 0, most: Self::UNLIMITED }
    }

    pub fn bytes(&self) -> ByteSet {
        match *self {
            Self::Byte(byte) => ByteSet::of(&[byte]),
            Self::Run { bytes, .. } => bytes,
        }
    }

    pub fn least(&self) -> usize {
        if let Self::Run { least, .. } = *self { least } else { 1 }
    }

    pub fn most(&self) -> usize {
        if let Self::Run { most, .. } = *self { most } else { 1 }
    }

    /// The number of bytes taken, if it is always the same.
    pub fn width(&self) -> Option<usize> {
        (self.least() == self.most()).then(|| self.least())
    }
}

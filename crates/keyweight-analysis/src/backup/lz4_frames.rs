//! Any number of LZ4 frames.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use super::Bytes;

/// The library's decoder stops at the end of a frame, and just as quietly in the middle of one.
pub(super) struct Frames(Option<lz4::Decoder<Frame>>);

impl Frames {
    pub fn new(source: BufReader<Bytes>) -> io::Result<Self> {
        let frame = Frame { source, field: VecDeque::new(), left: 0, next: Some(Field::Magic) };
        Ok(Self(Some(lz4::Decoder::new(frame)?)))
    }
}

impl Read for Frames {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            if let read @ 1.. = decoder.read(buffer)? {
                return Ok(read);
            }
            let (Frame { mut source, .. }, ended) = self.0.take().expect("a frame was just read").finish();
            ended.map_err(|_| ErrorKind::UnexpectedEof)?;
            if !source.fill_buf()?.is_empty() {
                *self = Self::new(source)?;
            }
        }
        Ok(0)
    }
}

/// The bytes of one frame. Given more, the decoder may read past the frame's end, and it drops what it took.
struct Frame {
    source: BufReader<Bytes>,
    /// A field that has been looked at and is yet to be handed on.
    field: VecDeque<u8>,
    /// The bytes between that and the next field.
    left: u64,
    next: Option<Field>,
}

/// What bears on a frame's length. The decoder judges whether it is valid.
#[derive(Clone, Copy)]
enum Field {
    Magic,
    SkippedSize,
    Flags,
    BlockSize { flags: u32 },
}

impl Frame {
    fn look_at(&mut self, field: Field) -> io::Result<()> {
        const SKIPPABLE: u32 = 0x184d_2a50;
        const HAS_DICTIONARY: u32 = 1;
        const HAS_CHECKSUM: u32 = 4;
        const HAS_SIZE: u32 = 8;
        const HAS_BLOCK_CHECKSUMS: u32 = 16;
        const IS_UNCOMPRESSED: u32 = 1 << 31;

        let width = if matches!(field, Field::Flags) { 1 } else { 4 };
        io::copy(&mut self.source.by_ref().take(width), &mut self.field)?;
        let value = self.field.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte));
        let optional = |flag_bits: u32, len: u64| if flag_bits == 0 { 0 } else { len };
        (self.left, self.next) = match field {
            Field::Magic if value & !15 == SKIPPABLE => (0, Some(Field::SkippedSize)),
            Field::Magic => (0, Some(Field::Flags)),
            Field::SkippedSize => (value.into(), None),
            Field::Flags => {
                let rest_of_header = 2 + optional(value & HAS_SIZE, 8) + optional(value & HAS_DICTIONARY, 4);
                (rest_of_header, Some(Field::BlockSize { flags: value }))
            }
            Field::BlockSize { flags } if value == 0 => (optional(flags & HAS_CHECKSUM, 4), None),
            Field::BlockSize { flags } => {
                (u64::from(value & !IS_UNCOMPRESSED) + optional(flags & HAS_BLOCK_CHECKSUMS, 4), Some(field))
            }
        };
        Ok(())
    }
}

impl Read for Frame {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let (true, 0, Some(field)) = (self.field.is_empty(), self.left, self.next) {
            self.look_at(field)?;
        }
        if !self.field.is_empty() {
            return self.field.read(buffer);
        }
        let read = self.source.by_ref().take(self.left).read(buffer)?;
        self.left -= read as u64;
        Ok(read)
    }
}

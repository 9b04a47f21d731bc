//! The elements of one value, without ever holding a long string whole.

use std::sync::LazyLock;

use crc::{CRC_32_ISO_HDLC, Crc, Digest, Table};
use keyweight_rdb::{Chunk, Decoder, Element, Event, Fault, Item, Scratch, Stop, Str};

use crate::block::{self, BLOCK};

/// How much of a field, member or value is shown or searched for a pattern.
pub const HEAD_BYTES: usize = 1024;

/// The CRC-32 of zlib, `java.util.zip` and Go's `crc32.ChecksumIEEE`.
pub(crate) static CRC32: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_ISO_HDLC);

/// Zeros in front change the checksum by an amount that depends on the length alone.
#[inline(always)]
fn crc32_of(text: &[u8]) -> u32 {
    static OF_ZEROS: LazyLock<[u32; BLOCK + 1]> =
        LazyLock::new(|| std::array::from_fn(|len| CRC32.checksum(&[0; BLOCK][..len])));
    if text.len() > BLOCK {
        return CRC32.checksum(text);
    }
    let of_zeros = &*OF_ZEROS;
    CRC32.checksum(&block::right_aligned(text).0) ^ of_zeros[BLOCK] ^ of_zeros[text.len()]
}

/// How much of a string is wanted. What is not wanted is not inflated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Depth {
    #[default]
    Length,
    Head,
    Checksum,
}

/// Unpacks items. A string that comes out as [`Str::Chunked`] is read through its [`Side`].
#[derive(Default)]
pub(crate) struct Walker {
    decoder: Decoder,
    sides: Sides,
    /// Whether elements need the decoder for their field names.
    is_templated: bool,
    blob: Scratch,
}

#[derive(Default)]
pub(crate) struct Sides {
    pub field: Side,
    pub value: Side,
}

/// What is kept of the current element's field, or of its value.
#[derive(Default)]
pub(crate) struct Side {
    depth: Depth,
    head: Vec<u8>,
    digest: Option<Digest<'static, u32, Table<16>>>,
    /// `Some` between a string's first chunk and its last.
    inflater: Option<Decoder>,
    scratch: Scratch,
}

impl Walker {
    pub fn new(field: Depth, value: Depth) -> Self {
        let side = |depth| Side { depth, ..Side::default() };
        Self { sides: Sides { field: side(field), value: side(value) }, ..Self::default() }
    }

    /// A walker of the same depths for another part of the same value, unless the parts depend on each other.
    pub fn twin(&self) -> Option<Self> {
        (!self.is_templated).then(|| Self::new(self.sides.field.depth, self.sides.value.depth))
    }

    /// The sides to read an element through, if it needs no walking. That saves copies, which stall the processor.
    #[inline(always)]
    pub fn sides_if_plain(&mut self, element: &Element<'_>) -> Option<&mut Sides> {
        let is_plain = self.sides.value.keeps(&element.value)
            && element.field.as_ref().is_none_or(|field| self.sides.field.keeps(field));
        (is_plain && !self.is_templated).then_some(&mut self.sides)
    }

    /// Gives `take` the elements and the stream items that `item` stands for.
    pub fn walk(
        &mut self,
        mut item: Item<'_>,
        take: &mut dyn FnMut(&Item<'_>, &mut Sides) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let Self { decoder, sides, is_templated, .. } = self;
        match &mut item {
            Item::Chunk(chunk) if chunk.is_field => return sides.field.add(*chunk),
            Item::Chunk(chunk) => return sides.value.add(*chunk),
            Item::Element(element) => {
                if let Some(field) = &mut element.field {
                    sides.field.shorten(field)?;
                }
                sides.value.shorten(&mut element.value)?;
            }
            Item::Packed(blob) if !*is_templated => return blob.unpack(&mut self.blob, |item| take(&item, sides)),
            Item::Template(_) => *is_templated = true,
            _ => {}
        }
        fault_of(decoder.decode(Event::Item(item), |event| match event {
            Event::Item(item) => Ok(take(&item, sides)?),
            _ => Ok(()),
        }))
    }
}

impl Side {
    /// The first [`HEAD_BYTES`] of this side's string.
    #[inline(always)]
    pub fn head<'s>(&'s mut self, text: Str<'s>) -> Result<&'s [u8], Fault> {
        let bytes = if let Str::Chunked { .. } = text { &self.head } else { text.read(&mut self.scratch)? };
        Ok(&bytes[..bytes.len().min(HEAD_BYTES)])
    }

    /// The CRC-32 of this side's string, at [`Depth::Checksum`].
    #[inline(always)]
    pub fn checksum(&mut self, text: Str<'_>) -> Result<u32, Fault> {
        match text {
            Str::Chunked { .. } => self.digest.take().map(|digest| digest.finalize()).ok_or(Fault::Chunked),
            _ => Ok(crc32_of(text.read(&mut self.scratch)?)),
        }
    }

    /// Whether a string can be read as it is. A compressed one of which only the head is wanted cannot.
    #[inline(always)]
    fn keeps(&self, text: &Str<'_>) -> bool {
        !(matches!(text, Str::Lzf { .. }) && self.depth == Depth::Head)
    }

    fn shorten(&mut self, text: &mut Str<'_>) -> Result<(), Fault> {
        if let (Str::Lzf { len, .. }, Depth::Length | Depth::Head) = (*text, self.depth) {
            if self.depth == Depth::Head {
                text.read_prefix(HEAD_BYTES, &mut self.scratch)?.clone_into(&mut self.head);
            }
            *text = Str::Chunked { len };
        }
        Ok(())
    }

    fn add(&mut self, chunk: Chunk<'_>) -> Result<(), Fault> {
        let mut inflater = self.inflater.take().unwrap_or_else(|| {
            self.head.clear();
            self.digest = (self.depth == Depth::Checksum).then(|| CRC32.digest());
            Decoder::default()
        });
        if self.digest.is_some() || (self.depth == Depth::Head && self.head.len() < HEAD_BYTES) {
            fault_of(inflater.decode_chunk(chunk, &mut |Chunk { bytes, .. }| {
                self.head.extend(bytes.iter().take(HEAD_BYTES - self.head.len()));
                match &mut self.digest {
                    Some(digest) => digest.update(bytes),
                    None if self.head.len() == HEAD_BYTES => return Err(Stop::Enough),
                    None => {}
                }
                Ok(())
            }))?;
        }
        self.inflater = (!chunk.is_last).then_some(inflater);
        Ok(())
    }
}

#[inline(always)]
fn fault_of(result: Result<(), Stop>) -> Result<(), Fault> {
    if let Err(Stop::Fault(fault)) = result { Err(fault) } else { Ok(()) }
}

//! Turns lazy events into plain ones.

use crate::lzf::Inflater;
use crate::{Chunk, Element, Event, Fault, Item, Packed, Scratch, Stop, Str, StreamItem, Template};

/// Unpacks and inflates everything, for readers that want all of the data. Give it every event, in order.
///
/// What comes out has no [`Item::Packed`], [`Item::Template`] or [`Str::Lzf`] and no compressed [`Chunk`], and the
/// values of a templated hash have their field names.
#[derive(Debug, Default)]
pub struct Decoder {
    blob: Scratch,
    inflater: Inflater,
    strings: Strings,
}

#[derive(Debug, Default)]
struct Strings {
    first: Scratch,
    second: Scratch,
    /// The current key's template, and how many of its fields are used up.
    template: Option<(Template, usize)>,
}

impl Decoder {
    /// Gives `take` the plain events that `event` stands for.
    #[inline(always)]
    pub fn decode(
        &mut self,
        event: Event<'_>,
        mut take: impl FnMut(Event<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        match event {
            Event::Item(Item::Packed(packed)) => self.unpack(&packed, &mut take),
            Event::Item(Item::Chunk(chunk)) => {
                self.decode_chunk(chunk, &mut |chunk| take(Event::Item(Item::Chunk(chunk))))
            }
            Event::Item(item) => self.strings.item(item, &mut take),
            Event::Key(mut key) => {
                self.strings.template = None;
                key.name = inflated(key.name, &mut self.blob)?;
                take(Event::Key(key))
            }
            Event::Aux { name, value } => {
                let Strings { first, second, .. } = &mut self.strings;
                take(Event::Aux { name: inflated(name, first)?, value: inflated(value, second)? })
            }
            Event::Function(code) => take(Event::Function(inflated(code, &mut self.blob)?)),
            other => take(other),
        }
    }

    /// Out of line, so that the other events take a short path.
    #[inline(never)]
    fn unpack(
        &mut self,
        packed: &Packed<'_>,
        take: &mut impl FnMut(Event<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        packed.unpack(
            &mut self.blob,
            #[inline(always)]
            |item| self.strings.item(item, take),
        )
    }

    /// Like [`decode`](Self::decode) for one chunk.
    pub fn decode_chunk(
        &mut self,
        chunk: Chunk<'_>,
        take: &mut dyn FnMut(Chunk<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if !chunk.compressed {
            return take(chunk);
        }
        self.inflater.push(chunk.bytes, chunk.is_last, chunk.total_len, |bytes, is_last| {
            take(Chunk { bytes, is_last, compressed: false, ..chunk })
        })
    }

    /// Forgets the current key, so that events from the middle of another can follow.
    pub fn forget_key(&mut self) {
        (self.strings.template, self.inflater) = Default::default();
    }

    /// Like [`decode`](Self::decode) for one element, but its compressed strings come as [`Chunk`]s and are never held
    /// whole. A string can inflate to 88 times what it takes in a buffer.
    pub fn decode_in_chunks(
        &mut self,
        mut element: Element<'_>,
        mut take: impl FnMut(Event<'_>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        for (string, is_field) in [(element.field.as_mut(), true), (Some(&mut element.value), false)] {
            if let Some(string) = string
                && let Str::Lzf { stored, len } = *string
            {
                let chunk = Chunk { is_field, bytes: stored, compressed: true, total_len: len, is_last: true };
                self.decode_chunk(chunk, &mut |chunk| take(Event::Item(Item::Chunk(chunk))))?;
                *string = Str::Chunked { len };
            }
        }
        self.strings.item(Item::Element(element), &mut take)
    }
}

impl Strings {
    #[inline(always)]
    fn item(&mut self, item: Item<'_>, take: &mut impl FnMut(Event<'_>) -> Result<(), Stop>) -> Result<(), Stop> {
        take(Event::Item(match item {
            Item::Element(element) => {
                let field = match (element.field, &mut self.template) {
                    (Some(field), _) => Some(inflated(field, &mut self.first)?),
                    (None, Some((template, used))) => {
                        *used += 1;
                        Some(Str::Plain(template.fields().get(*used - 1).ok_or(Fault::Invalid("templated hash"))?))
                    }
                    (None, None) => None,
                };
                Item::Element(Element { field, value: inflated(element.value, &mut self.second)?, ..element })
            }
            Item::Template(template) => {
                self.template = Some((template, 0));
                return Ok(());
            }
            Item::Path(path) => Item::Path(inflated(path, &mut self.first)?),
            Item::Stream(mut item) => {
                if let StreamItem::Group(crate::Group { name, .. })
                | StreamItem::Consumer(crate::Consumer { name, .. })
                | StreamItem::Producer(name)
                | StreamItem::Produced { message: name, .. } = &mut item
                {
                    *name = inflated(*name, &mut self.first)?;
                }
                Item::Stream(item)
            }
            other => other,
        }))
    }
}

#[inline(always)]
fn inflated<'s>(string: Str<'s>, scratch: &'s mut Scratch) -> Result<Str<'s>, Fault> {
    match string {
        Str::Lzf { .. } => string.read(scratch).map(Str::Plain),
        _ => Ok(string),
    }
}

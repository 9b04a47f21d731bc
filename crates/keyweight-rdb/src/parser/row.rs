//! Rows: the repeated unit of every value. A row is a lead, one or two strings, and a trail.

use super::leaf::{Parsed, StringHead, byte, bytes, failure, fixed, length, millis, string, string_head};
use super::{Halt, Parser, Run, Stage, Step};
use crate::event::Skip;
use crate::packed::Layout;
use crate::{Chunk, Container, Element, Event, Fault, Item, Packed, Scratch, Str, StreamId, Visitor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Row {
    pub lead: Lead,
    /// Whether a field name stands ahead of the value.
    pub has_field: bool,
    pub trail: Trail,
}

/// What stands ahead of a row's strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lead {
    Nothing,
    /// 0 for no expiry, or else the expiry less `base`, plus 1.
    Expiry {
        base: i64,
    },
    /// Nothing, and the string is a blob.
    Packed(Container, Layout),
    /// Whether the string is a listpack or one large element.
    ListNode,
    /// The ID that the blob's entries count from.
    StreamNode,
    /// An index, and a tag that says whether a number or a string follows.
    ArraySlot,
    /// A tag that says whether a number, a string or nothing more follows.
    ModuleItem {
        skipped: bool,
    },
    /// The value itself, as a length.
    Number,
}

/// What stands after a row's strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trail {
    Nothing,
    Score,
    TextScore,
    /// Milliseconds, or -1.
    Expiry,
    /// A string of seconds since Dragonfly's own epoch, or -1.
    DragonflyExpiry,
}

/// What a lead says about the rest of its row.
struct Body {
    content: Content,
    expiry: Option<i64>,
    index: Option<u64>,
}

enum Content {
    /// The element's strings follow.
    Strings,
    /// The lead held the value.
    Integer(i64),
    Float(f64),
    Blob,
    /// This is no row, but the end of a module's items.
    End,
}

impl Row {
    pub const VALUE: Self = Self::led_by(Lead::Nothing);
    pub const PAIR: Self = Self { has_field: true, ..Self::VALUE };
    pub const SCORED: Self = Self::VALUE.then(Trail::Score);
    pub const LIST_NODE: Self = Self::led_by(Lead::ListNode);
    pub const STREAM_NODE: Self = Self::led_by(Lead::StreamNode);
    pub const ARRAY_SLOT: Self = Self::led_by(Lead::ArraySlot);
    pub const MODULE_ITEM: Self = Self::led_by(Lead::ModuleItem { skipped: false });
    pub const SKIPPED_MODULE_ITEM: Self = Self::led_by(Lead::ModuleItem { skipped: true });

    const fn led_by(lead: Lead) -> Self {
        Self { lead, has_field: false, trail: Trail::Nothing }
    }

    #[inline(always)]
    pub const fn packed(container: Container, layout: Layout) -> Self {
        Self::led_by(Lead::Packed(container, layout))
    }

    pub const fn then(self, trail: Trail) -> Self {
        Self { trail, ..self }
    }

    #[inline(always)]
    pub fn has_expiry(self) -> bool {
        matches!(self.trail, Trail::Expiry | Trail::DragonflyExpiry)
            || matches!(
                self.lead,
                Lead::Expiry { .. } | Lead::Packed(_, Layout::ExpiringPairs | Layout::ExpiringValues)
            )
    }

    /// Moves `input` past one whole row and tells the visitor. Returns `false` at the end of a module's items.
    ///
    /// Each kind of row goes straight to the visitor: as one value on the way out, rows would pass through memory.
    #[inline(always)]
    pub fn feed<'a>(self, input: &mut &'a [u8], visitor: &mut impl Visitor<'a>) -> Result<bool, Halt> {
        let (mut rest, body) = self.lead.parse(input)?;
        let (expiry, index, mut field) = (body.expiry, body.index, None);
        let value = match body.content {
            Content::Strings => {
                if self.has_field {
                    let (after, name) = string(rest)?;
                    (rest, field) = (after, Some(name));
                }
                let (after, value) = string(rest)?;
                rest = after;
                value
            }
            Content::Integer(number) => Str::Int(number),
            Content::Float(number) => Str::Float(number),
            Content::Blob => {
                let (container, layout) = match self.lead {
                    Lead::Packed(container, layout) => (container, layout),
                    Lead::StreamNode => (Container::Listpack, Layout::Entries(node_id(input)?)),
                    _ => (Container::Listpack, Layout::Values),
                };
                let (rest, blob) = string(rest)?;
                *input = rest;
                visitor.packed(Packed { container, layout, blob })?;
                return Ok(true);
            }
            Content::End => {
                *input = rest;
                return Ok(false);
            }
        };
        let mut element = Element { field, value, stored_score: None, expiry, index };
        *input = self.trail.parse(rest, &mut element)?;
        if self.is_told() {
            visitor.element(element)?;
        }
        Ok(true)
    }

    #[inline(always)]
    fn is_told(self) -> bool {
        !matches!(self.lead, Lead::ModuleItem { skipped: true })
    }
}

impl Halt {
    /// How many of `rows` are left, if this came from the first of them. A visitor is told only of a row that is done.
    #[inline(always)]
    pub(super) fn rows_left(&self, rows: u64) -> u64 {
        rows - u64::from(matches!(self, Self::Visitor(_)))
    }
}

impl Lead {
    #[inline(always)]
    fn parse(self, input: &[u8]) -> Parsed<'_, Body> {
        let (mut expiry, mut index) = (None, None);
        let (rest, content) = match self {
            Self::Nothing => (input, Content::Strings),
            Self::Packed(..) => (input, Content::Blob),
            Self::Expiry { base } => {
                let (rest, delta) = length(input)?;
                expiry = delta.checked_sub(1).map(|delta| base.saturating_add_unsigned(delta));
                (rest, Content::Strings)
            }
            Self::ListNode => match length(input)? {
                (rest, 1) => (rest, Content::Strings),
                (rest, 2) => (rest, Content::Blob),
                _ => return Err(failure(&Fault::Invalid("list node"))),
            },
            Self::StreamNode => (string(input)?.0, Content::Blob),
            Self::ArraySlot => {
                let (input, position) = length(input)?;
                index = Some(position);
                match length(input)? {
                    (rest, 0 | 3) => (rest, Content::Strings),
                    (rest, 1) => fixed(rest, |bytes| Content::Integer(i64::from_le_bytes(bytes)))?,
                    (rest, 2) => fixed(rest, |bytes| Content::Float(f64::from_le_bytes(bytes)))?,
                    _ => return Err(failure(&Fault::Invalid("array element"))),
                }
            }
            Self::ModuleItem { .. } => match length(input)? {
                (rest, 0) => (rest, Content::End),
                (rest, 1 | 2) => integer(rest)?,
                (rest, 3) => fixed(rest, |bytes| Content::Float(f32::from_le_bytes(bytes).into()))?,
                (rest, 4) => fixed(rest, |bytes| Content::Float(f64::from_le_bytes(bytes)))?,
                (rest, 5) => (rest, Content::Strings),
                _ => return Err(failure(&Fault::Invalid("module item"))),
            },
            Self::Number => integer(input)?,
        };
        Ok((rest, Body { content, expiry, index }))
    }
}

/// Servers write signed numbers as lengths, in two's complement.
#[inline(always)]
fn integer(input: &[u8]) -> Parsed<'_, Content> {
    length(input).map(|(rest, number)| (rest, Content::Integer(number.cast_signed())))
}

fn node_id(input: &[u8]) -> Result<StreamId, Halt> {
    let mut scratch = Scratch::default();
    let bytes = string(input)?.1.read_prefix(17, &mut scratch)?;
    Ok(<[u8; 16]>::try_from(bytes).map_err(|_| Fault::Invalid("stream node ID"))?.into())
}

impl Trail {
    /// Completes the element, and gives the input that is left.
    #[inline(always)]
    fn parse<'a>(self, input: &'a [u8], element: &mut Element<'a>) -> Result<&'a [u8], Halt> {
        const DRAGONFLY_EPOCH: i64 = 1_675_209_600;
        Ok(match self {
            Self::Nothing => input,
            Self::Score => {
                let (rest, score) = fixed(input, f64::from_le_bytes)?;
                element.stored_score = Some(Str::Float(score));
                rest
            }
            Self::TextScore => {
                let (rest, score) = match byte(input)? {
                    (rest, 253) => (rest, Str::Float(f64::NAN)),
                    (rest, 254) => (rest, Str::Float(f64::INFINITY)),
                    (rest, 255) => (rest, Str::Float(f64::NEG_INFINITY)),
                    (rest, len) => bytes(rest, len.into()).map(|(rest, text)| (rest, Str::Plain(text)))?,
                };
                element.stored_score = Some(score);
                rest
            }
            Self::Expiry => {
                let (rest, expiry) = millis(input)?;
                element.expiry = (expiry != -1).then_some(expiry);
                rest
            }
            Self::DragonflyExpiry => {
                let (rest, text) = string(input)?;
                let seconds = text.as_int().ok_or(Fault::Invalid("member expiry"))?;
                element.expiry = (seconds != -1).then(|| seconds.saturating_add(DRAGONFLY_EPOCH).saturating_mul(1000));
                rest
            }
        })
    }
}

/// Progress through a row that is larger than the buffer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Chunking {
    #[default]
    Lead,
    Head {
        element: Element<'static>,
        is_field: bool,
    },
    Bytes {
        element: Element<'static>,
        chunk: Chunk<'static>,
        left: u64,
    },
    Trail(Element<'static>),
}

impl Chunking {
    /// The step after one string of `element` has been read.
    fn after(string: Str<'static>, element: Element<'static>, is_field: bool) -> Self {
        if is_field {
            Self::Head { element: Element { field: Some(string), ..element }, is_field: false }
        } else {
            Self::Trail(Element { value: string, ..element })
        }
    }
}

impl Parser {
    /// Arranges for the next row's strings to come in chunks. Returns `false` if the next event is not a row.
    pub fn chunk_next_element(&mut self) -> bool {
        let Stage::Rows(row) = self.stage else { return false };
        (self.stage, self.chunking, self.chunked_row_start) = (Stage::Chunks(row), Chunking::Lead, self.offset);
        true
    }
}

impl<'a, V: Visitor<'a>> Run<'_, 'a, V> {
    #[inline(always)]
    pub(super) fn begin_rows(&mut self, row: Row, count: u64, after: Stage) {
        (self.parser.stage, self.parser.rows_left, self.parser.after_rows) = (Stage::Rows(row), count, after);
    }

    /// The common rows are named so that the compiler makes a tight loop for each.
    #[inline(always)]
    pub(super) fn any_rows(&mut self, row: Row) -> Step {
        match row {
            Row::VALUE => self.rows(Row::VALUE),
            Row::PAIR => self.rows(Row::PAIR),
            Row::SCORED => self.rows(Row::SCORED),
            Row::LIST_NODE => self.rows(Row::LIST_NODE),
            _ => self.rows(row),
        }
    }

    #[inline(always)]
    fn rows(&mut self, row: Row) -> Step {
        let (mut input, mut left) = (self.rest, self.parser.rows_left);
        while left > 0 {
            match row.feed(&mut input, self.visitor) {
                Ok(true) => left -= 1,
                Ok(false) => break,
                Err(halt) => {
                    (self.rest, self.parser.rows_left) = (input, halt.rows_left(left));
                    return Err(halt);
                }
            }
        }
        (self.rest, self.parser.stage) = (input, self.parser.after_rows);
        Ok(())
    }

    /// One step through a row that is larger than the buffer.
    #[inline(never)]
    pub(super) fn chunks(&mut self, row: Row) -> Step {
        match self.parser.chunking {
            Chunking::Lead => {
                if let (rest, Body { content: Content::Strings, expiry, index }) = row.lead.parse(self.rest)? {
                    let element = Element { expiry, index, ..Element::new(Str::Int(0)) };
                    (self.rest, self.parser.chunking) = (rest, Chunking::Head { element, is_field: row.has_field });
                } else {
                    // Only strings can be cut. Anything else must be there whole, and is then an ordinary row.
                    row.feed(&mut { self.rest }, &mut Skip)?;
                    self.parser.stage = Stage::Rows(row);
                }
                Ok(())
            }
            Chunking::Head { element, is_field } => self.chunked_head(element, is_field),
            Chunking::Bytes { element, chunk, left } => {
                let (rest, bytes) = bytes(self.rest, left.min(self.rest.len().max(1) as u64))?;
                let left = left - bytes.len() as u64;
                self.rest = rest;
                self.parser.chunking = match left {
                    0 => Chunking::after(Str::Chunked { len: chunk.total_len }, element, chunk.is_field),
                    _ => Chunking::Bytes { element, chunk, left },
                };
                let chunk = Event::Item(Item::Chunk(Chunk { bytes, is_last: left == 0, ..chunk }));
                if row.is_told() { self.emit(rest, chunk) } else { Ok(()) }
            }
            Chunking::Trail(element) => {
                let mut element: Element<'a> = element;
                self.rest = row.trail.parse(self.rest, &mut element)?;
                (self.parser.stage, self.parser.rows_left) = (Stage::Rows(row), self.parser.rows_left - 1);
                if row.is_told() { Ok(self.visitor.element(element)?) } else { Ok(()) }
            }
        }
    }

    fn chunked_head(&mut self, element: Element<'static>, is_field: bool) -> Step {
        const LONGEST_INTEGER: u64 = 20;
        let (rest, head) = string_head(self.rest)?;
        let (left, total_len, compressed) = match head {
            StringHead::Lzf { stored, len } => (stored, len, true),
            StringHead::Plain { len } => (len, len, false),
            StringHead::Int(_) => (0, 0, false),
        };
        // Whether a string is an integer matters to its size in memory, and its length alone does not tell.
        if left <= LONGEST_INTEGER
            && let (rest, short) = string(self.rest)?
            && let Some(number) = short.as_int()
        {
            (self.rest, self.parser.chunking) = (rest, Chunking::after(Str::Int(number), element, is_field));
        } else {
            let chunk = Chunk { is_field, bytes: &[], compressed, total_len, is_last: false };
            (self.rest, self.parser.chunking) = (rest, Chunking::Bytes { element, chunk, left });
        }
        Ok(())
    }
}

//! Rows: the repeated unit of every value. A row is a lead, one or two strings, and a trail.

use super::leaf::{Parsed, StringHead, byte, bytes, failure, fixed, length, millis, string, string_head};
use super::{Parser, Run, Stage, Step};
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
enum Body {
    /// Strings follow, which complete this element.
    Strings(Element<'static>),
    /// Nothing follows.
    Whole(Element<'static>),
    Blob(Container, Layout),
    /// This is no row, but the end of a module's items.
    End,
}

const BLANK: Element<'static> = Element::new(Str::Int(0));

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

    /// A whole row, or `None` at the end of a module's items.
    #[inline(always)]
    pub fn parse(self, input: &[u8]) -> Parsed<'_, Option<Item<'_>>> {
        let (mut input, mut element) = match self.lead.parse(input)? {
            (input, Body::Strings(element)) => (input, element),
            (input, Body::Whole(element)) => return Ok((input, Some(Item::Element(element)))),
            (input, Body::Blob(container, layout)) => {
                return string(input)
                    .map(|(rest, blob)| (rest, Some(Item::Packed(Packed { container, layout, blob }))));
            }
            (input, Body::End) => return Ok((input, None)),
        };
        if self.has_field {
            let (rest, field) = string(input)?;
            (input, element.field) = (rest, Some(field));
        }
        (input, element.value) = string(input)?;
        self.trail.parse(input, element).map(|(rest, element)| (rest, Some(Item::Element(element))))
    }
}

impl Lead {
    #[inline(always)]
    fn parse(self, input: &[u8]) -> Parsed<'_, Body> {
        let whole = |(rest, value)| (rest, Body::Whole(Element::new(value)));
        Ok(match self {
            Self::Nothing => (input, Body::Strings(BLANK)),
            Self::Packed(container, layout) => (input, Body::Blob(container, layout)),
            Self::Expiry { base } => {
                let (rest, delta) = length(input)?;
                let expiry = delta.checked_sub(1).map(|delta| base.saturating_add_unsigned(delta));
                (rest, Body::Strings(Element { expiry, ..BLANK }))
            }
            Self::ListNode => match length(input)? {
                (rest, 1) => (rest, Body::Strings(BLANK)),
                (rest, 2) => (rest, Body::Blob(Container::Listpack, Layout::Values)),
                _ => return Err(failure(Fault::Invalid("list node"))),
            },
            Self::StreamNode => {
                let (rest, base) = string(input)?;
                (rest, Body::Blob(Container::Listpack, Layout::Entries(node_id(base).map_err(failure)?)))
            }
            Self::ArraySlot => {
                let (input, index) = length(input)?;
                let slot = |value| Element { index: Some(index), ..Element::new(value) };
                match length(input)? {
                    (rest, 0 | 3) => (rest, Body::Strings(slot(BLANK.value))),
                    (rest, 1) => {
                        fixed(rest, i64::from_le_bytes).map(|(rest, n)| (rest, Body::Whole(slot(Str::Int(n)))))?
                    }
                    (rest, 2) => {
                        fixed(rest, f64::from_le_bytes).map(|(rest, n)| (rest, Body::Whole(slot(Str::Float(n)))))?
                    }
                    _ => return Err(failure(Fault::Invalid("array element"))),
                }
            }
            Self::ModuleItem { .. } => match length(input)? {
                (rest, 0) => (rest, Body::End),
                (rest, 1 | 2) => whole(integer(rest)?),
                (rest, 3) => whole(fixed(rest, |bytes| Str::Float(f32::from_le_bytes(bytes).into()))?),
                (rest, 4) => whole(fixed(rest, |bytes| Str::Float(f64::from_le_bytes(bytes)))?),
                (rest, 5) => (rest, Body::Strings(BLANK)),
                _ => return Err(failure(Fault::Invalid("module item"))),
            },
            Self::Number => whole(integer(input)?),
        })
    }
}

/// Servers write signed numbers as lengths, in two's complement.
#[inline(always)]
fn integer(input: &[u8]) -> Parsed<'_, Str<'static>> {
    length(input).map(|(rest, number)| (rest, Str::Int(number.cast_signed())))
}

fn node_id(base: Str<'_>) -> Result<StreamId, Fault> {
    let mut scratch = Scratch::default();
    let bytes = base.read_prefix(17, &mut scratch)?;
    <[u8; 16]>::try_from(bytes).map(StreamId::from).map_err(|_| Fault::Invalid("stream node ID"))
}

impl Trail {
    #[inline(always)]
    fn parse<'a>(self, input: &'a [u8], element: Element<'a>) -> Parsed<'a, Element<'a>> {
        const DRAGONFLY_EPOCH: i64 = 1_675_209_600;
        let scored = |(rest, score)| (rest, Element { stored_score: Some(score), ..element });
        Ok(match self {
            Self::Nothing => (input, element),
            Self::Score => scored(fixed(input, |bytes| Str::Float(f64::from_le_bytes(bytes)))?),
            Self::TextScore => scored(match byte(input)? {
                (rest, 253) => (rest, Str::Float(f64::NAN)),
                (rest, 254) => (rest, Str::Float(f64::INFINITY)),
                (rest, 255) => (rest, Str::Float(f64::NEG_INFINITY)),
                (rest, len) => bytes(rest, len.into()).map(|(rest, text)| (rest, Str::Plain(text)))?,
            }),
            Self::Expiry => {
                let (rest, expiry) = millis(input)?;
                (rest, Element { expiry: (expiry != -1).then_some(expiry), ..element })
            }
            Self::DragonflyExpiry => {
                let (rest, text) = string(input)?;
                let seconds = text.as_int().ok_or(failure(Fault::Invalid("member expiry")))?;
                let expiry = (seconds != -1).then(|| seconds.saturating_add(DRAGONFLY_EPOCH).saturating_mul(1000));
                (rest, Element { expiry, ..element })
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
        (self.stage, self.chunking) = (Stage::Chunks(row), Chunking::Lead);
        true
    }
}

impl<'a, V: Visitor<'a>> Run<'_, 'a, V> {
    #[inline(always)]
    pub(super) fn begin_rows(&mut self, row: Row, count: u64, after: Stage) {
        (self.parser.stage, self.parser.rows_left, self.parser.after_rows) = (Stage::Rows(row), count, after);
    }

    /// The common rows are named so that the compiler makes a tight loop for each.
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
        let result = loop {
            if left == 0 {
                self.parser.stage = self.parser.after_rows;
                break Ok(());
            }
            let item = match row.parse(input) {
                Ok((rest, item)) => {
                    (input, left) = (rest, if item.is_some() { left - 1 } else { 0 });
                    item
                }
                Err(error) => break Err(error.into()),
            };
            if let Err(halt) = self.tell(row, item) {
                break Err(halt);
            }
        };
        (self.rest, self.parser.rows_left) = (input, left);
        result
    }

    #[inline(always)]
    fn tell(&mut self, row: Row, item: Option<Item<'a>>) -> Step {
        match item {
            Some(item) if row != Row::SKIPPED_MODULE_ITEM => {
                self.visitor.visit(Event::Item(item)).map_err(super::Halt::Visitor)
            }
            _ => Ok(()),
        }
    }

    /// One step through a row that is larger than the buffer.
    pub(super) fn chunks(&mut self, row: Row) -> Step {
        match self.parser.chunking {
            Chunking::Lead => match row.lead.parse(self.rest)? {
                (rest, Body::Strings(element)) => {
                    (self.rest, self.parser.chunking) = (rest, Chunking::Head { element, is_field: row.has_field });
                    Ok(())
                }
                // A blob cannot be cut, so wait until all of it is there.
                _ => row.parse(self.rest).map_err(Into::into).and_then(|(rest, item)| self.end_chunks(row, rest, item)),
            },
            Chunking::Head { element, is_field } => self.chunked_head(element, is_field),
            Chunking::Bytes { element, chunk, left } => {
                let (rest, bytes) = bytes(self.rest, left.min(self.rest.len().max(1) as u64))?;
                let left = left - bytes.len() as u64;
                self.rest = rest;
                self.parser.chunking = match left {
                    0 => Chunking::after(Str::Chunked { len: chunk.total_len }, element, chunk.is_field),
                    _ => Chunking::Bytes { element, chunk, left },
                };
                self.tell(row, Some(Item::Chunk(Chunk { bytes, is_last: left == 0, ..chunk })))
            }
            Chunking::Trail(element) => {
                let (rest, element) = row.trail.parse(self.rest, element)?;
                self.end_chunks(row, rest, Some(Item::Element(element)))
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

    fn end_chunks(&mut self, row: Row, rest: &'a [u8], item: Option<Item<'a>>) -> Step {
        self.rest = rest;
        self.parser.stage = Stage::Rows(row);
        self.parser.rows_left = if item.is_some() { self.parser.rows_left - 1 } else { 0 };
        self.tell(row, item)
    }
}

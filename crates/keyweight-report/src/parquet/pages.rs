//! Encoding a block.
//!
//! The library's column writers take longer than all the rest of a listing, and cannot share a dictionary between
//! threads, so it writes only the headers and the footer. Nothing is compressed: names shrink by a third at best, and
//! that would double the time.

use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::block::{Block, NULL, Words};
use super::encodings::{push_deltas, push_places, push_plain, push_presence};
use crate::rows::COLUMNS;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    /// The next of a row's numbers.
    Number,
    Key,
    Type,
    Encoding,
    Estimate,
    Source,
    Pattern,
}

impl Content {
    pub fn encoding(self) -> Encoding {
        match self {
            Self::Number => Encoding::DELTA_BINARY_PACKED,
            Self::Key => Encoding::DELTA_LENGTH_BYTE_ARRAY,
            _ => Encoding::RLE_DICTIONARY,
        }
    }
}

/// The schema, and how its columns are encoded.
pub(super) struct Layout {
    pub has_pattern: bool,
    pub schema: SchemaDescriptor,
    pub contents: Vec<Content>,
    pub properties: Arc<WriterProperties>,
}

/// A block as a page for each column.
pub(super) struct Pages {
    pub rows: usize,
    /// Each with its header.
    pub columns: Vec<Vec<u8>>,
    pub words: Words,
}

impl Layout {
    pub fn new(has_pattern: bool) -> Result<Self> {
        let field = |name: &str| {
            let text = |content| (content, format!("required binary {name} (STRING);"));
            match name {
                "key" => text(Content::Key),
                "type" => text(Content::Type),
                "encoding" => text(Content::Encoding),
                "estimate" => text(Content::Estimate),
                "source" => text(Content::Source),
                "pattern" => (Content::Pattern, "optional binary pattern (STRING);".into()),
                "expiry" => (Content::Number, "optional int64 expiry (TIMESTAMP(MILLIS, true));".into()),
                "database" | "size_in_bytes" | "allocated_bytes" | "serialized_bytes" => {
                    (Content::Number, format!("required int64 {name};"))
                }
                _ => (Content::Number, format!("optional int64 {name};")),
            }
        };
        let (contents, fields): (Vec<_>, String) =
            COLUMNS.into_iter().chain(has_pattern.then_some("pattern")).map(field).unzip();
        let schema = SchemaDescriptor::new(Arc::new(parse_message_type(&format!("message keys {{ {fields} }}"))?));
        let properties = WriterProperties::builder().set_offset_index_disabled(true);
        Ok(Self { has_pattern, schema, contents, properties: Arc::new(properties.build()) })
    }

    pub fn encode(&self, block: Block) -> Result<Pages> {
        let (rows, mut values, mut numbers) = (&block.rows, Vec::new(), block.rows.numbers.iter());
        let column = |(&content, column): (&Content, &ColumnDescPtr)| {
            let mut page = Vec::new();
            let places = |column: usize| block.places.iter().map(move |places| places[column]);
            match content {
                Content::Number => {
                    let all = numbers.next().expect("a row has a number for each such column");
                    let mut present = &all[..];
                    if column.max_def_level() > 0 {
                        present = without_nulls(all, &mut values);
                        push_presence(all, present.len(), |&number| number != NULL, &mut page);
                    }
                    push_deltas(present, &mut page);
                }
                Content::Key => {
                    push_deltas(&rows.key_lens, &mut page);
                    page.extend_from_slice(&rows.keys);
                }
                Content::Type => push_places(places(0), &mut page),
                Content::Encoding => push_places(places(1), &mut page),
                Content::Estimate => push_places(places(2), &mut page),
                Content::Source => push_places(std::iter::repeat_n(0, rows.len()), &mut page),
                Content::Pattern => {
                    let patterns = rows.patterns.iter().flatten().copied();
                    push_presence(&rows.patterns, patterns.clone().count(), Option::is_some, &mut page);
                    push_places(patterns, &mut page);
                }
            }
            with_header(Page::DataPage {
                buf: page.into(),
                num_values: rows.len() as u32,
                encoding: content.encoding(),
                def_level_encoding: Encoding::RLE,
                rep_level_encoding: Encoding::RLE,
                statistics: None,
            })
        };
        let columns = self.contents.iter().zip(self.schema.columns()).map(column).collect::<Result<_>>()?;
        Ok(Pages { rows: rows.len(), columns, words: block.words })
    }
}

/// Most columns are all null or all present. In the others nulls come in no order, so they take no branch.
fn without_nulls<'v>(all: &'v [i64], values: &'v mut Vec<i64>) -> &'v [i64] {
    match all.iter().filter(|&&number| number == NULL).count() {
        0 => return all,
        nulls if nulls == all.len() => return &[],
        _ => values.resize(all.len(), 0),
    }
    let mut present = 0;
    for &number in all {
        values[present] = number;
        present += usize::from(number != NULL);
    }
    &values[..present]
}

pub(super) fn dictionary_page(words: &[String]) -> Result<Vec<u8>> {
    let mut values = Vec::new();
    words.iter().for_each(|word| push_plain(word.as_bytes(), &mut values));
    let num_values = words.len() as u32;
    with_header(Page::DictionaryPage { buf: values.into(), num_values, encoding: Encoding::PLAIN, is_sorted: false })
}

fn with_header(page: Page) -> Result<Vec<u8>> {
    const HEADER: usize = 64;
    let len = page.buffer().len();
    let mut bytes = TrackedWrite::new(Vec::with_capacity(HEADER + len));
    SerializedPageWriter::new(&mut bytes).write_page(CompressedPage::new(page, len))?;
    bytes.into_inner()
}

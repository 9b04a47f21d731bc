//! Encoding a block.
//!
//! The library encodes the numbers. Its writer for text takes each value as a shared buffer and cannot share a dictionary
//! between threads, so pages of text are put together here.

use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::{get_column_writer, get_typed_column_writer};
use parquet::data_type::Int64Type;
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::block::{Block, NULL, Row, Words, push_plain};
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

/// The schema, and how its columns are encoded.
pub(super) struct Layout {
    pub has_pattern: bool,
    pub schema: SchemaDescriptor,
    pub contents: Vec<Content>,
    pub properties: Arc<WriterProperties>,
}

/// Pages of one column, with their headers.
#[derive(Default)]
pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    pub uncompressed_len: usize,
}

/// A block as a page for each column.
pub(super) struct Pages {
    pub rows: usize,
    pub columns: Vec<Chunk>,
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
        let properties = WriterProperties::builder()
            .set_dictionary_enabled(false)
            .set_encoding(Encoding::DELTA_BINARY_PACKED)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_offset_index_disabled(true);
        Ok(Self { has_pattern, schema, contents, properties: Arc::new(properties.build()) })
    }

    pub fn encode(&self, block: Block) -> Result<Pages> {
        let rows = &block.rows.list;
        let words = |values: Vec<u8>| data_page(&values, rows.len(), Encoding::RLE_DICTIONARY);
        let places = |column: usize| words(indexes(&Vec::from_iter(block.places.iter().map(|places| places[column]))));
        let mut next_number = 0..;
        let column = |(content, column): (&Content, &ColumnDescPtr)| match content {
            Content::Number => self.numbers(column, rows, next_number.next().unwrap_or_default()),
            Content::Key => data_page(&block.rows.keys, rows.len(), Encoding::PLAIN),
            Content::Type => places(0),
            Content::Encoding => places(1),
            Content::Estimate => places(2),
            Content::Source => words(indexes(&vec![0; rows.len()])),
            Content::Pattern => {
                let mut page = presence(rows);
                page.extend(indexes(&Vec::from_iter(rows.iter().filter_map(|row| row.pattern))));
                words(page)
            }
        };
        let columns = self.contents.iter().zip(self.schema.columns()).map(column).collect::<Result<_>>()?;
        Ok(Pages { rows: rows.len(), columns, words: block.words })
    }

    /// Packed differences are small as they are, so they are not compressed.
    fn numbers(&self, column: &ColumnDescPtr, rows: &[Row], place: usize) -> Result<Chunk> {
        let mut values: Vec<_> = rows.iter().map(|row| row.numbers[place]).collect();
        let levels = (column.max_def_level() > 0).then(|| {
            let levels: Vec<_> = values.iter().map(|&value| i16::from(value != NULL)).collect();
            values.retain(|&value| value != NULL);
            levels
        });
        let mut bytes = TrackedWrite::new(Vec::new());
        let pages = Box::new(SerializedPageWriter::new(&mut bytes));
        let mut writer =
            get_typed_column_writer::<Int64Type>(get_column_writer(column.clone(), self.properties.clone(), pages));
        writer.write_batch(&values, levels.as_deref(), None)?;
        writer.close()?;
        Ok(Chunk { uncompressed_len: bytes.bytes_written(), bytes: bytes.into_inner()? })
    }
}

/// Places in a dictionary, in Parquet's hybrid encoding: one repeated value, or one run packed in whole bytes.
fn indexes(places: &[u32]) -> Vec<u8> {
    let (least, most) = places.iter().fold((u32::MAX, 0), |(least, most), &place| (least.min(place), most.max(place)));
    let width = most.max(1).ilog2() as usize / 8 + 1;
    let mut page = vec![width as u8 * 8];
    if least >= most {
        push_varint(places.len() << 1, &mut page);
        page.extend(&most.to_le_bytes()[..width]);
        return page;
    }
    push_varint(places.len().div_ceil(8) << 1 | 1, &mut page);
    let end = page.len() + places.len().next_multiple_of(8) * width;
    match width {
        1 => page.extend(places.iter().map(|&place| place as u8)),
        _ => page.extend(places.iter().flat_map(|place| place.to_le_bytes().into_iter().take(width))),
    }
    page.resize(end, 0);
    page
}

/// The definition levels of the pattern column: a run for each stretch of rows with or without one.
fn presence(rows: &[Row]) -> Vec<u8> {
    let (mut runs, mut page) = (Vec::new(), Vec::new());
    for run in rows.chunk_by(|left, right| left.pattern.is_some() == right.pattern.is_some()) {
        push_varint(run.len() << 1, &mut runs);
        runs.push(run[0].pattern.is_some().into());
    }
    push_plain(&runs, &mut page);
    page
}

fn push_varint(mut number: usize, page: &mut Vec<u8>) {
    while number >= 0x80 {
        page.push(number as u8 | 0x80);
        number >>= 7;
    }
    page.push(number as u8);
}

fn data_page(values: &[u8], rows: usize, encoding: Encoding) -> Result<Chunk> {
    compressed(values, |buf| Page::DataPage {
        buf: buf.into(),
        num_values: rows as u32,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    })
}

pub(super) fn dictionary_page(words: &[String]) -> Result<Chunk> {
    let mut values = Vec::new();
    words.iter().for_each(|word| push_plain(word.as_bytes(), &mut values));
    let num_values = words.len() as u32;
    compressed(&values, |buf| Page::DictionaryPage {
        buf: buf.into(),
        num_values,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    })
}

fn compressed(values: &[u8], page: impl FnOnce(Vec<u8>) -> Page) -> Result<Chunk> {
    let page = CompressedPage::new(page(snap::raw::Encoder::new().compress_vec(values)?), values.len());
    let mut bytes = TrackedWrite::new(Vec::new());
    let written = SerializedPageWriter::new(&mut bytes).write_page(page)?;
    Ok(Chunk { bytes: bytes.into_inner()?, uncompressed_len: written.uncompressed_size })
}

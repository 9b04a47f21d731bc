//! Gathering pages into row groups.

use std::io::Write;

use bytes::Bytes;
use keyweight_analysis::naming::Naming;
use parquet::basic::{Compression, Encoding};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::SerializedFileWriter;

use super::block::Words;
use super::pages::{Chunk, Content, Layout, Pages, dictionary_page};

/// A row group is held until it is whole, and some 7 KB for each is held for the footer. These bounds keep both small.
const MOST_GROUP_BYTES: usize = 8 << 20;
const MOST_GROUP_ROWS: usize = 1 << 20;

pub(super) struct File<W: Write + Send> {
    writer: SerializedFileWriter<W>,
    contents: Vec<Content>,
    /// The open row group, whose rows are all from one dump. Its buffers are reused, since the allocator would keep a
    /// freed set of them for each thread.
    chunks: Vec<Chunk>,
    words: Words,
    rows: usize,
    bytes: usize,
}

impl<W: Write + Send> File<W> {
    pub fn new(layout: &Layout, out: W) -> Result<Self> {
        let writer = SerializedFileWriter::new(out, layout.schema.root_schema_ptr(), layout.properties.clone())?;
        let chunks = layout.contents.iter().map(|_| Chunk::default()).collect();
        Ok(Self { writer, contents: layout.contents.clone(), chunks, words: Words::default(), rows: 0, bytes: 0 })
    }

    pub fn add(&mut self, pages: Pages, naming: &Naming) -> Result<()> {
        self.rows += pages.rows;
        self.bytes += pages.columns.iter().map(|chunk| chunk.bytes.len()).sum::<usize>();
        for (chunk, page) in self.chunks.iter_mut().zip(pages.columns) {
            chunk.bytes.extend_from_slice(&page.bytes);
            chunk.uncompressed_len += page.uncompressed_len;
        }
        self.words = pages.words;
        if self.rows >= MOST_GROUP_ROWS || self.bytes >= MOST_GROUP_BYTES { self.end_row_group(naming) } else { Ok(()) }
    }

    pub fn end_row_group(&mut self, naming: &Naming) -> Result<()> {
        let rows = std::mem::take(&mut self.rows);
        self.bytes = 0;
        if rows == 0 {
            return Ok(());
        }
        let columns = self.writer.schema_descr().columns().to_vec();
        let mut group = self.writer.next_row_group()?;
        for (place, (&content, column)) in self.contents.iter().zip(columns).enumerate() {
            let dictionary =
                dictionary(content, &self.words, naming).map(|words| dictionary_page(&words)).transpose()?;
            let Chunk { mut bytes, mut uncompressed_len } = std::mem::take(&mut self.chunks[place]);
            if let Some(page) = &dictionary {
                bytes.splice(..0, page.bytes.iter().copied());
                uncompressed_len += page.uncompressed_len;
            }
            let bytes = Bytes::from(bytes);

            let (compression, encodings) = match content {
                Content::Number => (Compression::UNCOMPRESSED, vec![Encoding::RLE, Encoding::DELTA_BINARY_PACKED]),
                Content::Key => (Compression::SNAPPY, vec![Encoding::RLE, Encoding::PLAIN]),
                _ => (Compression::SNAPPY, vec![Encoding::RLE, Encoding::PLAIN, Encoding::RLE_DICTIONARY]),
            };
            let metadata = ColumnChunkMetaData::builder(column)
                .set_compression(compression)
                .set_encodings(encodings)
                .set_num_values(rows as i64)
                .set_total_compressed_size(bytes.len() as i64)
                .set_total_uncompressed_size(uncompressed_len as i64)
                .set_dictionary_page_offset(dictionary.as_ref().map(|_| 0))
                .set_data_page_offset(dictionary.as_ref().map_or(0, |page| page.bytes.len() as i64))
                .build()?;
            let closed = ColumnCloseResult {
                bytes_written: bytes.len() as u64,
                rows_written: rows as u64,
                metadata,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            group.append_column(&bytes, closed)?;
            self.chunks[place].bytes = bytes.into();
            self.chunks[place].bytes.clear();
        }
        group.close().map(drop)
    }

    pub fn finish(self) -> Result<()> {
        self.writer.close().map(drop)
    }
}

fn dictionary(content: Content, words: &Words, naming: &Naming) -> Option<Vec<String>> {
    Some(match content {
        Content::Number | Content::Key => return None,
        Content::Type => words.types.iter().map(ToString::to_string).collect(),
        Content::Encoding => words.encodings.iter().map(|encoding| encoding.as_str().into()).collect(),
        Content::Estimate => words.estimates.iter().map(|estimate| estimate.as_str().into()).collect(),
        Content::Source => vec![words.source.clone()],
        Content::Pattern => naming.patterns().iter().map(ToString::to_string).collect(),
    })
}

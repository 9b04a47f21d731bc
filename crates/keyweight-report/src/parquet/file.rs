//! Gathering pages into row groups.

use std::io::{BufWriter, Write};

use bytes::Bytes;
use keyweight_analysis::naming::Naming;
use parquet::basic::Encoding;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::SerializedFileWriter;

use super::block::Words;
use super::pages::{Content, Layout, Pages, dictionary_page};

/// A row group is held until it is whole, and some 7 KB for each is held for the footer. These bounds keep both small.
const MOST_GROUP_BYTES: usize = 8 << 20;
const MOST_GROUP_ROWS: usize = 1 << 20;

pub(super) struct File<W: Write + Send> {
    writer: SerializedFileWriter<BufWriter<W>>,
    contents: Vec<Content>,
    /// The open row group, whose rows are all from one dump. Its buffers are reused, since the allocator would keep a
    /// freed set of them for each thread.
    chunks: Vec<Vec<u8>>,
    words: Words,
    rows: usize,
    bytes: usize,
}

impl<W: Write + Send> File<W> {
    pub fn new(layout: &Layout, out: W) -> Result<Self> {
        // The library copies column chunks in pieces of 8 KiB.
        let out = BufWriter::with_capacity(128 << 10, out);
        let writer = SerializedFileWriter::new(out, layout.schema.root_schema_ptr(), layout.properties.clone())?;
        let chunks = layout.contents.iter().map(|_| Vec::new()).collect();
        Ok(Self { writer, contents: layout.contents.clone(), chunks, words: Words::default(), rows: 0, bytes: 0 })
    }

    pub fn add(&mut self, pages: Pages, naming: &Naming) -> Result<()> {
        self.rows += pages.rows;
        self.bytes += pages.columns.iter().map(Vec::len).sum::<usize>();
        self.chunks.iter_mut().zip(&pages.columns).for_each(|(chunk, page)| chunk.extend_from_slice(page));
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
            let (mut bytes, mut encodings) =
                (std::mem::take(&mut self.chunks[place]), vec![Encoding::RLE, content.encoding()]);
            if let Some(page) = &dictionary {
                bytes.splice(..0, page.iter().copied());
                encodings.push(Encoding::PLAIN);
            }
            let bytes = Bytes::from(bytes);
            let metadata = ColumnChunkMetaData::builder(column)
                .set_encodings(encodings)
                .set_num_values(rows as i64)
                .set_total_compressed_size(bytes.len() as i64)
                .set_total_uncompressed_size(bytes.len() as i64)
                .set_dictionary_page_offset(dictionary.as_ref().map(|_| 0))
                .set_data_page_offset(dictionary.as_ref().map_or(0, |page| page.len() as i64))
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
            self.chunks[place] = bytes.into();
            self.chunks[place].clear();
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

//! Backups as they are stored: compressed or not, in files or pipes, or as a multi-part append-only file.
//!
//! ```
//! use keyweight_analysis::backup::{Backup, Form};
//! use keyweight_analysis::scan::{Scan, ScanOptions};
//!
//! let file = zstd::encode_all(&b"REDIS0003\x00\x01a\x011\xff"[..], 3)?;
//! let backup = Backup::open(std::io::Cursor::new(file))?;
//! assert_eq!((backup.form(), backup.is_compressed()), (Form::Dump, true));
//! let scan = Scan::open("dump.rdb.zst", backup.into_reader_with_thread()?, &ScanOptions::default())?;
//! assert_eq!(scan.dump().origin.header.unwrap().version, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chunks;
mod decode;
mod form;
mod lz4_frames;
mod manifest;

use std::io::{self, Cursor, Read};

pub use form::{Compression, Form};
pub use manifest::{Manifest, ManifestError};

use self::chunks::Chunks;

/// Any source of bytes.
pub type Bytes = Box<dyn Read + Send>;

/// An input whose first bytes have been looked at. Its name plays no part.
pub struct Backup {
    form: Form,
    contents: Contents,
}

enum Contents {
    Plain(Bytes),
    Compressed(Chunks),
}

impl Backup {
    /// Reads just enough to tell what the input is, and what is inside if it is compressed.
    pub fn open(mut source: impl Read + Send + 'static) -> io::Result<Self> {
        /// An upload may compress a compressed file once more.
        const MOST_LAYERS: usize = 2;

        let mut head = Vec::with_capacity(form::HEAD_LEN);
        source.by_ref().take(form::HEAD_LEN as u64).read_to_end(&mut head)?;
        let mut backup =
            Self { form: Form::of(&head), contents: Contents::Plain(Box::new(Cursor::new(head).chain(source))) };
        for _ in 0..MOST_LAYERS {
            let Form::Compressed(compression) = backup.form else { break };
            let chunks = Chunks::start(decode::decoder(compression, backup.into_reader())?)?;
            backup = Self { form: Form::of(chunks.head()), contents: Contents::Compressed(chunks) };
        }
        Ok(backup)
    }

    /// What it holds, once decompressed.
    pub fn form(&self) -> Form {
        self.form
    }

    /// Whether reading it means decompressing it.
    pub fn is_compressed(&self) -> bool {
        matches!(self.contents, Contents::Compressed(_))
    }

    /// What it holds, from the start. A cut or corrupt stream ends in an error that names the compression.
    pub fn into_reader(self) -> Bytes {
        match self.contents {
            Contents::Plain(bytes) => bytes,
            Contents::Compressed(chunks) => Box::new(chunks),
        }
    }

    /// The same bytes and errors, with any decompression on a thread of its own, up to 1 MiB ahead.
    pub fn into_reader_with_thread(self) -> io::Result<Bytes> {
        Ok(match self.contents {
            Contents::Plain(bytes) => bytes,
            Contents::Compressed(chunks) => Box::new(chunks.on_own_thread()?),
        })
    }
}

//! Decompression, with errors that say what failed.

use std::io::{self, BufReader, ErrorKind, Read};

use super::Bytes;
use super::form::{Compression, VALKEY_LZ4};
use super::lz4_frames::Frames;

pub(super) fn decoder(compression: Compression, source: Bytes) -> io::Result<Bytes> {
    let mut source = BufReader::with_capacity(128 << 10, source);
    if compression == Compression::ValkeyLz4 {
        source.read_exact(&mut [0; VALKEY_LZ4.len()])?;
    }
    let decoder: Bytes = match compression {
        Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
        Compression::Zstd => Box::new(zstd::Decoder::with_buffer(source)?),
        Compression::Lz4 | Compression::ValkeyLz4 => Box::new(Frames::new(source)?),
    };
    Ok(Box::new(Explained { compression, decoder }))
}

struct Explained {
    compression: Compression,
    decoder: Bytes,
}

impl Read for Explained {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            let what = match error.kind() {
                _ if error.raw_os_error().is_some() => return error,
                ErrorKind::UnexpectedEof => "is truncated".into(),
                // The library keeps to the limit of the zstd command, and has no code for it that we can see.
                _ if error.to_string().contains("too much memory") => {
                    "needs a window of over 128 MiB; pipe it through `zstd -dc --long=31`".into()
                }
                _ => format!("is corrupt: {error}"),
            };
            io::Error::new(ErrorKind::InvalidData, format!("the {} stream {what}", self.compression))
        })
    }
}

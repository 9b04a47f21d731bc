//! Telling what a file is from its first bytes.

use std::fmt;
use std::io::Read;

use crate::report::as_utf8;

/// Enough to reach a tar header's magic.
pub(super) const HEAD_LEN: usize = 512;

/// What some bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// An RDB file, or one whose header is cut short or has up to two wrong bytes.
    Dump,
    /// A JSON object whose first field is `schema_version`, as a saved report's is.
    Report,
    /// Any other JSON. It may be a report whose fields were sorted.
    Json,
    /// A stream that can be decompressed.
    Compressed(Compression),
    /// An archive or a compression that cannot be read.
    Archive {
        /// The name of its format.
        format: &'static str,
        /// A command that writes its contents to a pipe.
        unpacker: &'static str,
    },
    /// An append-only file with no snapshot at its start.
    Commands,
    /// No bytes at all.
    Empty,
    /// None of these.
    Unknown,
}

/// A compression that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Any number of gzip members.
    Gzip,
    /// Any number of zstd frames, and skippable ones.
    Zstd,
    /// Any number of LZ4 frames, and skippable ones.
    Lz4,
    /// LZ4 frames behind Valkey's `VCS` header.
    ValkeyLz4,
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Lz4 | Self::ValkeyLz4 => "lz4",
        })
    }
}

/// `VCS`, version 1, the LZ4 codec, a reserved byte, and RDB as the kind of content.
pub(super) const VALKEY_LZ4: &[u8] = b"VCS\x01\x01\x00\x01";

impl Form {
    pub(super) fn of(head: &[u8]) -> Self {
        let archive = |format, unpacker| Self::Archive { format, unpacker };
        match head {
            [] => Self::Empty,
            _ if is_dump(head) => Self::Dump,
            _ if head.get(257..262) == Some(b"ustar") => archive("tar", "tar -xOf"),
            [0x1f, 0x8b, ..] => Self::Compressed(Compression::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Compressed(Compression::Zstd),
            // Both formats have these frames to skip, and parallel compressors start with one.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, rest @ ..] => {
                let rest = &rest[..rest.len().min(HEAD_LEN)];
                let next =
                    rest.split_first_chunk().and_then(|(len, rest)| rest.get(u32::from_le_bytes(*len) as usize..));
                let is_lz4 = next.map(Self::of) == Some(Self::Compressed(Compression::Lz4));
                Self::Compressed(if is_lz4 { Compression::Lz4 } else { Compression::Zstd })
            }
            [0x04, 0x22, 0x4d, 0x18, ..] => Self::Compressed(Compression::Lz4),
            _ if head.starts_with(VALKEY_LZ4) => Self::Compressed(Compression::ValkeyLz4),
            [0x02, 0x21, 0x4c, 0x18, ..] => archive("legacy lz4", "lz4 -dc"),
            [b'P', b'K', 3 | 5 | 7, 4 | 6 | 8, ..] => archive("zip", "unzip -p"),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => archive("xz", "xz -dc"),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => archive("bzip2", "bzip2 -dc"),
            [b'7', b'z', 0xbc, 0xaf, ..] => archive("7z", "7z x -so"),
            [0x89, b'L', b'Z', b'O', ..] => archive("lzop", "lzop -dc"),
            [b'*', b'1'..=b'9', b'\r', b'\n', b'$', ..] | [b'#', b'T', b'S', b':', ..] => Self::Commands,
            _ => Self::of_text(&head[..head.len().min(HEAD_LEN)]),
        }
    }

    fn of_text(head: &[u8]) -> Self {
        const REPORT: &[u8] = br#"{"schema_version""#;
        let mut text = Vec::new();
        as_utf8(head).read_to_end(&mut text).expect("bytes in memory can be read");
        text.retain(|byte| !byte.is_ascii_whitespace());
        match text[..] {
            [b'{', ..] if text.starts_with(REPORT) || REPORT.starts_with(&text) => Self::Report,
            [b'{', b'"' | b'}', ..] | [b'[', b'{' | b']', ..] => Self::Json,
            _ => Self::Unknown,
        }
    }
}

/// The first record is nearly always this aux field, which tells a dump even if its whole header is lost.
fn is_dump(head: &[u8]) -> bool {
    let resembles = |model: &[u8; 9]| {
        let is_wrong = |&(&byte, &wanted): &(&u8, &u8)| byte != wanted && !(wanted == b'0' && byte.is_ascii_digit());
        let wrong = head.iter().zip(model).filter(is_wrong).count();
        wrong == 0 || wrong <= 2 && head.len() > model.len() && !head[..head.len().min(32)].is_ascii()
    };
    let rest = head.get(9..).unwrap_or_default();
    [b"REDIS0000", b"VALKEY000"].into_iter().any(resembles)
        || rest.starts_with(b"\xfa\x09redis-ver")
        || rest.starts_with(b"\xfa\x0avalkey-ver")
}

//! What can be wrong with a dump, and where.

use std::{fmt, io};

use crate::Origin;

/// A failure to read a dump, with its place in the file.
///
/// Its message leaves out [`last_key`](Self::last_key), because key names are arbitrary bytes and may be secret.
#[derive(Debug)]
pub struct Error(Box<Located>);

#[derive(Debug)]
struct Located {
    kind: ErrorKind,
    offset: u64,
    last_key: Option<Vec<u8>>,
    origin: Origin,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, offset: u64, last_key: Option<Vec<u8>>, origin: Origin) -> Self {
        Self(Box::new(Located { kind, offset, last_key, origin }))
    }

    /// What went wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Where reading stopped, in bytes from the start of the dump: the start of the record or element at fault, or the
    /// end of a dump that was cut short.
    pub fn offset(&self) -> u64 {
        self.0.offset
    }

    /// The name of the last key that was read whole.
    pub fn last_key(&self) -> Option<&[u8]> {
        self.0.last_key.as_deref()
    }

    /// What the dump had said about its writer by then.
    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind())?;
        match (self.origin().header, self.offset()) {
            (None, 0) => Ok(()),
            (None, offset) => write!(f, " (at byte {offset})"),
            (Some(header), offset) => write!(f, " (at byte {offset} of a {header} file written by {})", self.origin()),
        }
    }
}

impl std::error::Error for Error {}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source failed.
    #[error("cannot read: {0}")]
    Io(#[from] io::Error),
    /// There was no input at all.
    #[error("the input is empty")]
    Empty,
    /// The input ends before the dump does.
    #[error("the dump is truncated")]
    Truncated,
    /// The bytes break the format.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The dump's bytes are not those that its writer summed.
    #[error("the dump is corrupt: its checksum is {stored:016x}, but its bytes sum to {computed:016x}")]
    Checksum {
        /// The checksum at the end of the dump.
        stored: u64,
        /// The checksum of the bytes that were read.
        computed: u64,
    },
    /// Another dump follows this one.
    #[error("a second dump follows the first; give them as separate files")]
    SecondDump,
    /// The dump is followed by something other than an end mark or commands.
    #[error("unexpected bytes follow the end of the dump")]
    Tail,
}

/// A breach of the format, without a position. Decoding a lazy value fails with this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The input does not start as a dump does.
    #[error("not an RDB file: it does not start with REDIS or VALKEY and a version")]
    NotRdb,
    /// A record starts with a byte that no known format defines.
    #[error("unknown type or opcode {0}: the dump is corrupt, or from a server that is not supported yet")]
    UnknownByte(u8),
    /// A known construct that cannot be read or skipped.
    #[error("{0} cannot be read")]
    Unsupported(&'static str),
    /// The named construct is malformed.
    #[error("the dump is corrupt: invalid {0}")]
    Invalid(&'static str),
    /// The named size is beyond the [`limits`](crate::limits).
    #[error("the dump is corrupt: it declares {0}")]
    TooLarge(&'static str),
    /// One item is larger than the memory that the process may take.
    #[error("out of memory for one item")]
    OutOfMemory,
    /// [`Str::read`](crate::Str::read) was called on a string that came in chunks.
    #[error("the string came in chunks and cannot be read whole")]
    Chunked,
}

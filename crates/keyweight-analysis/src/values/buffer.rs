//! Room for bytes on their way out. Whatever the size of a value, little of it is in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};

use super::{Cause, Halt, Step, ValueError};
use crate::Error;

/// Long texts are handled in pieces of this size.
const PIECE: usize = 64 << 10;
/// A buffer that can be emptied is, once it holds this much.
const USUAL_LIMIT: usize = 256 << 10;

/// A buffer to append to. Call [`ease`](Self::ease) between bounded amounts.
pub struct Out<'o> {
    /// What has not gone on yet. Only append to it.
    pub bytes: &'o mut Vec<u8>,
    limit: usize,
    drain: Drain<'o>,
}

enum Drain<'o> {
    None,
    Writer(&'o mut dyn Write),
    Spool(&'o mut Overflow),
}

impl<'o> Out<'o> {
    /// A buffer that keeps everything, for what is known to be small.
    #[inline(always)]
    pub fn whole(bytes: &'o mut Vec<u8>) -> Self {
        Self::up_to(bytes, usize::MAX)
    }

    #[inline(always)]
    pub(super) fn up_to(bytes: &'o mut Vec<u8>, limit: usize) -> Self {
        Self { bytes, limit, drain: Drain::None }
    }

    pub(super) fn to_writer(bytes: &'o mut Vec<u8>, writer: &'o mut dyn Write) -> Self {
        Self { bytes, limit: USUAL_LIMIT, drain: Drain::Writer(writer) }
    }

    /// Whether its bytes must wait for their turn.
    pub(super) fn is_ahead(&self) -> bool {
        matches!(self.drain, Drain::None)
    }

    /// Appends a few bytes.
    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends a text of any length.
    #[inline(always)]
    pub fn copy(&mut self, text: Text<'_>) -> Step {
        match text.if_short() {
            Some(bytes) => {
                self.put(bytes);
                self.ease()
            }
            None => text.pieces(&mut |piece| {
                self.put(piece);
                self.ease()
            }),
        }
    }

    /// Appends many bytes without copying them first.
    #[cold]
    pub fn pass(&mut self, bytes: &[u8]) -> Step {
        if self.is_ahead() {
            return Err(Cause::Full.into());
        }
        self.write_through(bytes).map_err(|error| Cause::Failed(error).into())
    }

    /// Passes the bytes on if there are many.
    #[inline(always)]
    pub fn ease(&mut self) -> Step {
        if self.bytes.len() > self.limit { self.pass(&[]) } else { Ok(()) }
    }

    /// Passes on all that is held, and then `more`.
    pub(super) fn write_through(&mut self, more: &[u8]) -> Result<(), Error> {
        for bytes in [self.bytes.as_slice(), more] {
            match &mut self.drain {
                Drain::None => unreachable!("a buffer that is ahead of its turn is never emptied"),
                Drain::Writer(writer) => writer.write_all(bytes).map_err(Error::Output)?,
                Drain::Spool(overflow) => overflow.append(bytes).map_err(ValueError::Spool)?,
            }
        }
        self.bytes.clear();
        Ok(())
    }
}

/// Bytes that come before they can be written. When they are many, they wait in a private file that has no name.
#[derive(Debug, Default)]
pub struct Spool {
    overflow: Overflow,
    latest: Vec<u8>,
}

#[derive(Debug, Default)]
struct Overflow {
    file: Option<File>,
    len: u64,
}

impl Overflow {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        self.len += bytes.len() as u64;
        file.write_all(bytes)
    }
}

impl Spool {
    /// For appending.
    #[inline(always)]
    pub fn out(&mut self) -> Out<'_> {
        Out { bytes: &mut self.latest, limit: USUAL_LIMIT, drain: Drain::Spool(&mut self.overflow) }
    }

    /// All that was appended.
    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        if self.overflow.file.is_some() { Text::Spooled(self) } else { Text::Bytes(&self.latest) }
    }

    /// Forgets it all.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.overflow = Overflow::default();
        self.latest.clear();
    }

    fn pieces(&self, take: &mut dyn FnMut(&[u8]) -> Step) -> Step {
        let failed = |error| Halt::from(Cause::Failed(ValueError::Spool(error).into()));
        if let Some(file) = &self.overflow.file {
            let mut reader = BufReader::with_capacity(PIECE, file);
            reader.rewind().map_err(failed)?;
            while let piece @ [_, ..] = reader.fill_buf().map_err(failed)? {
                let len = piece.len();
                take(piece)?;
                reader.consume(len);
            }
        }
        self.latest.chunks(PIECE).try_for_each(take)
    }
}

/// A string of any length.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// It is in memory.
    Bytes(&'a [u8]),
    /// It was set aside.
    Spooled(&'a Spool),
}

impl<'a> Text<'a> {
    /// Its length in bytes.
    #[inline(always)]
    pub fn len(self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Spooled(spool) => spool.overflow.len + spool.latest.len() as u64,
        }
    }

    /// Whether it has no bytes.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The bytes, if they make one piece.
    #[inline(always)]
    pub fn if_short(self) -> Option<&'a [u8]> {
        match self {
            Self::Bytes(bytes) if bytes.len() <= PIECE => Some(bytes),
            _ => None,
        }
    }

    /// Gives the bytes in pieces of at most 64 KiB.
    pub fn pieces(self, take: &mut dyn FnMut(&[u8]) -> Step) -> Step {
        match self {
            Self::Bytes(bytes) => bytes.chunks(PIECE).try_for_each(take),
            Self::Spooled(spool) => spool.pieces(take),
        }
    }
}

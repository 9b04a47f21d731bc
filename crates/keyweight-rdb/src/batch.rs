//! Runs of events that can go to another thread.

use crate::parser::{Outcome, Parser};
use crate::{Error, Storage, Visitor};

/// A run of whole events, filled by [`Reader::read_batch`](crate::Reader::read_batch). Its buffer is reused.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub(crate) buffer: Vec<u8>,
    pub(crate) len: usize,
    pub(crate) start: Parser,
    pub(crate) begins_key: bool,
    pub(crate) inside: Option<u64>,
}

impl Batch {
    /// Gives the batch's events to a visitor. Only a fault that the visitor itself finds can fail this.
    pub fn visit<'a>(&'a self, visitor: &mut impl Visitor<'a>) -> Result<(), Error> {
        self.cursor().visit(visitor)
    }

    /// A position at the first event, for giving parts of the batch to different visitors.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { batch: self, parser: self.start.clone() }
    }

    /// If the first events belong to a key that began in an earlier batch, how that key is stored.
    pub fn continued_key(&self) -> Option<Storage> {
        self.start.open_key()
    }

    /// If the batch both starts and ends between the elements or nodes of one key, a number for that key: its offset.
    pub fn inside_key(&self) -> Option<u64> {
        self.inside
    }

    /// Whether any key begins in this batch.
    pub fn begins_key(&self) -> bool {
        self.begins_key
    }

    /// How many bytes of the dump the batch holds.
    pub fn stored_len(&self) -> usize {
        self.len
    }

    /// Empties the batch, gives back what an outsized item took, and starts the buffer with `carry`.
    pub(crate) fn restart(&mut self, capacity: usize, carry: &[u8]) {
        self.len = 0;
        self.buffer.resize(self.buffer.len().clamp(carry.len(), capacity), 0);
        self.buffer.shrink_to(capacity);
        self.buffer[..carry.len()].copy_from_slice(carry);
    }
}

/// A position in a [`Batch`].
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    batch: &'a Batch,
    parser: Parser,
}

impl<'a> Cursor<'a> {
    /// The dump's own bytes, from here to the end of the batch.
    pub fn rest(&self) -> &'a [u8] {
        &self.batch.buffer[(self.parser.offset() - self.batch.start.offset()) as usize..self.batch.len]
    }

    /// Whether a key has begun and not ended here.
    pub fn is_inside_key(&self) -> bool {
        self.parser.open_key().is_some()
    }

    /// Gives the visitor events until it has had [`Enough`](crate::Stop::Enough). The next call goes on from there.
    pub fn visit(&mut self, visitor: &mut impl Visitor<'a>) -> Result<(), Error> {
        let (bytes, start) = (&self.batch.buffer[..self.batch.len], self.batch.start.offset());
        match self.parser.feed(&bytes[(self.parser.offset() - start) as usize..], visitor) {
            Outcome::Failed(fault, offset) => {
                self.parser.remember_names(bytes, start);
                Err(self.parser.error(fault, offset))
            }
            Outcome::Starved | Outcome::Stopped | Outcome::Ended => Ok(()),
        }
    }
}

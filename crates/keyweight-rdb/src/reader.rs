//! Reading a dump from any source, one buffer at a time.

use std::io::{self, BufReader, Read};

use crc_fast::Digest;

use crate::event::Skip;
use crate::parser::{Outcome, Parser};
use crate::{Batch, Error, Event, Fault, Origin, Stop, Trailer, Visitor, limits, trailer};

/// Small enough to stay in a core's own cache from the read to the last use.
const DEFAULT_CAPACITY: usize = 256 << 10;
/// A small dump should not pay for clearing a whole buffer.
const FIRST_READ: usize = 16 << 10;

/// Reads a dump from a file, a pipe or a decompressor. The source needs no buffering of its own.
///
/// To use several threads, let them take turns at [`read_batch`](Self::read_batch), which only finds where records end,
/// and then visit their own batches:
///
/// ```
/// use keyweight_rdb::{Batch, Event, Reader};
/// use std::sync::Mutex;
///
/// let file: &[u8] = b"REDIS0003\x00\x01a\x011\x00\x01b\x012\xff";
/// let reader = Mutex::new(Reader::new(file));
/// let count_keys = || {
///     let (mut batch, mut keys) = (Batch::default(), 0);
///     while reader.lock().unwrap().read_batch(&mut batch)? {
///         batch.visit(&mut |event| Ok(keys += u64::from(matches!(event, Event::Key(_)))))?;
///     }
///     Ok::<u64, keyweight_rdb::Error>(keys)
/// };
/// let (theirs, ours) = std::thread::scope(|scope| (scope.spawn(count_keys).join().unwrap(), count_keys()));
/// assert_eq!(theirs? + ours?, 2);
/// # Ok::<(), keyweight_rdb::Error>(())
/// ```
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    capacity: usize,
    /// Bytes that were read and are not yet part of a batch.
    carry: Vec<u8>,
    parser: Parser,
    digest: Digest,
    progress: Progress,
}

#[derive(Debug)]
enum Progress {
    Reading,
    /// The batch before the error has been handed out, and the error is next.
    Failing(Error),
    Halted,
    Finished(Trailer),
}

impl<R: Read> Reader<R> {
    /// A reader with buffers of 256 KiB.
    pub fn new(source: R) -> Self {
        Self::with_capacity(DEFAULT_CAPACITY, source)
    }

    /// A reader with buffers of `capacity` bytes.
    pub fn with_capacity(capacity: usize, source: R) -> Self {
        Self {
            source,
            capacity: capacity.max(1),
            carry: Vec::new(),
            parser: Parser::default(),
            digest: trailer::new_digest(),
            progress: Progress::Reading,
        }
    }

    /// What the dump says about its writer ahead of its first key. This looks ahead, so no event is lost.
    pub fn origin(&mut self) -> Result<Origin, Error> {
        let mut ahead = self.parser.clone();
        loop {
            let seen = (ahead.offset() - self.parser.offset()) as usize;
            let outcome = ahead.feed(&self.carry[seen..], &mut |event| match event {
                Event::Key(_) | Event::Item(_) => Err(Stop::Enough),
                _ => Ok(()),
            });
            // Past 4 MiB there are only function libraries and module data, which say nothing more.
            let wants_more = outcome == Outcome::Starved && self.carry.len() < 4 << 20;
            let more = self.carry.len().max(self.capacity.min(FIRST_READ)) as u64;
            let mut read_more = || self.source.by_ref().take(more).read_to_end(&mut self.carry);
            if !wants_more || read_more().map_err(|error| ahead.error(error, ahead.offset()))? == 0 {
                return Ok(ahead.origin().clone());
            }
        }
    }

    /// Gives every event to a closure. Returns `None` if that stopped with [`Stop::Enough`].
    pub fn visit(self, mut visitor: impl FnMut(Event<'_>) -> Result<(), Stop>) -> Result<Option<Trailer>, Error> {
        self.visit_with(&mut visitor)
    }

    /// Like [`visit`](Self::visit), for any [`Visitor`].
    pub fn visit_with(mut self, visitor: &mut impl for<'a> Visitor<'a>) -> Result<Option<Trailer>, Error> {
        let mut batch = Batch::default();
        while self.advance(&mut batch, visitor)? {}
        Ok(self.trailer().cloned())
    }

    /// Fills `batch` with the next events. Returns `false` once the dump has ended and is verified, or after an error.
    ///
    /// A key may begin in one batch and end in a later one. All events ahead of an error are handed out before it is.
    pub fn read_batch(&mut self, batch: &mut Batch) -> Result<bool, Error> {
        self.advance(batch, &mut Skip)
    }

    /// The end of the dump, once it has been reached without an error.
    pub fn trailer(&self) -> Option<&Trailer> {
        match &self.progress {
            Progress::Finished(trailer) => Some(trailer),
            _ => None,
        }
    }

    fn advance(&mut self, batch: &mut Batch, visitor: &mut impl for<'a> Visitor<'a>) -> Result<bool, Error> {
        match std::mem::replace(&mut self.progress, Progress::Halted) {
            Progress::Reading => {
                self.progress = self.frame(batch, visitor).unwrap_or_else(Progress::Failing);
                Ok(true)
            }
            Progress::Failing(error) => Err(error),
            over => {
                self.progress = over;
                Ok(false)
            }
        }
    }

    /// Reads until at least one event is whole, and leaves the bytes after the last whole one in `carry`.
    fn frame(&mut self, batch: &mut Batch, visitor: &mut impl for<'a> Visitor<'a>) -> Result<Progress, Error> {
        let offset = self.parser.offset();
        let mut filled = self.carry.len();
        let mut goal = self.capacity.max(filled);
        batch.restart(goal, &self.carry);
        self.carry.clear();
        self.carry.shrink_to(self.capacity);
        loop {
            let read = fill(&mut self.source, &mut batch.buffer, &mut filled, goal);
            batch.start.clone_from(&self.parser);
            let outcome = self.parser.feed(&batch.buffer[..filled], visitor);
            batch.len = (self.parser.offset() - offset) as usize;
            batch.begins_key = self.parser.began_key_since(&batch.start);
            batch.inside = batch.start.among_rows_of().filter(|&key| self.parser.among_rows_of() == Some(key));
            let (whole, rest) = batch.buffer[..filled].split_at(batch.len);
            self.digest.update(whole);
            self.parser.remember_names(whole, offset);
            let end = offset + filled as u64;
            match (outcome, read) {
                (Outcome::Failed(fault, offset), _) => return Err(self.parser.error(fault, offset)),
                (Outcome::Stopped, _) => return Ok(Progress::Halted),
                (_, Err(error)) => return Err(self.parser.error(error, end)),
                (Outcome::Ended, _) => {
                    let rest = rest.chain(BufReader::new(&mut self.source));
                    return trailer::read(&self.parser, self.digest.finalize(), rest).map(Progress::Finished);
                }
                (Outcome::Starved, _) if filled < goal => return Err(self.parser.cut_short(end)),
                (Outcome::Starved, _) if batch.len > 0 => {
                    self.carry.extend_from_slice(rest);
                    return Ok(Progress::Reading);
                }
                // The next event is larger than the buffer: cut it into chunks, or else make room.
                (Outcome::Starved, _) if self.parser.chunk_next_element() => {}
                (Outcome::Starved, _) if goal as u64 > limits::WHOLE_ITEM => {
                    return Err(self.parser.error(Fault::TooLarge("a name or packed value of over 4 GiB"), offset));
                }
                (Outcome::Starved, _) => goal = goal.saturating_add(goal / 4 + 1),
            }
        }
    }
}

/// Reads until `goal` bytes are filled or the source ends. The buffer grows only as bytes really arrive.
fn fill(source: &mut impl Read, buffer: &mut Vec<u8>, filled: &mut usize, goal: usize) -> io::Result<()> {
    while *filled < goal {
        if *filled == buffer.len() {
            let len = goal.min(FIRST_READ.max(buffer.len().saturating_mul(4)));
            buffer.try_reserve_exact(len - buffer.len())?;
            buffer.resize(len, 0);
        }
        let end = goal.min(buffer.len());
        match source.read(&mut buffer[*filled..end]) {
            Ok(0) => break,
            Ok(read) => *filled += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

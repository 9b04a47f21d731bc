//! The grammar, as a state machine without I/O.
//!
//! It can stop between any two events and resume on another buffer or thread. So each step parses all that its event
//! needs, then moves the state on, and only then tells the visitor.

mod key;
mod leaf;
mod record;
mod row;
mod stream;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use leaf::{Parsed, byte, bytes, failure, fixed, signed};

use self::key::Prefixes;
use self::row::{Chunking, Row};
use self::stream::StreamState;
use crate::{Error, ErrorKind, Event, Fault, Origin, Scratch, Stop, Storage, Template, Visitor};

/// Error messages give at most this much of a key's name.
const LONGEST_NAME: usize = 1024;

/// Everything needed to go on from a point between two events. Clones are cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parser {
    offset: u64,
    stage: Stage,
    /// How many rows of the current run are still to come.
    rows_left: u64,
    /// The stage that follows the current run of rows.
    after_rows: Stage,
    /// How many enclosing repetitions are still to come: paths, lists of a cron job, or metadata classes.
    outer_left: u64,
    chunking: Chunking,
    /// Where the row that comes in chunks began. A fault in it is placed there, as it is in a row that is read whole.
    chunked_row_start: u64,
    stream: StreamState,
    template: Option<Template>,
    /// That of the latest key.
    storage: Option<Storage>,
    database: u32,
    prefixes: Prefixes,
    /// Where the last key ended, or the last record that belongs to no key.
    record_start: u64,
    names: Names,
    origin: Arc<Origin>,
    templates: Arc<HashMap<u64, Template>>,
}

/// What comes next in the dump.
#[derive(Clone, Copy, Debug, Default)]
enum Stage {
    #[default]
    Header,
    Record,
    /// The classes of a key's module metadata.
    KeyMeta,
    Rows(Row),
    /// The inside of one row that is larger than the buffer.
    Chunks(Row),
    ArrayCursor(u64),
    Template(Row),
    Paths,
    CronSchedule,
    CronList,
    Stream,
    EndKey,
    EndModuleAux,
    Ended,
}

/// The names of the latest keys, for error messages. Per key only an offset is stored; per buffer the bytes are saved.
#[derive(Clone, Debug, Default)]
struct Names {
    open_at: u64,
    done_at: u64,
    open: Option<Arc<[u8]>>,
    done: Option<Arc<[u8]>>,
    /// Where the name in `open` was.
    saved_at: u64,
}

/// Why [`Parser::feed`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// The input ends inside the next event.
    Starved,
    /// The visitor has had enough.
    Stopped,
    /// The end opcode was read.
    Ended,
    /// There is a fault at this offset.
    Failed(Fault, u64),
}

/// Why a step did not finish.
#[derive(Clone, Copy, Debug)]
enum Halt {
    Starved,
    Fault(Fault),
    Visitor(Stop),
}

impl From<nom::Err<leaf::Breach>> for Halt {
    #[inline(always)]
    fn from(error: nom::Err<leaf::Breach>) -> Self {
        match error {
            nom::Err::Incomplete(_) => Self::Starved,
            nom::Err::Error(breach) | nom::Err::Failure(breach) => Self::Fault(*breach.0),
        }
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Stop> for Halt {
    #[inline(always)]
    fn from(stop: Stop) -> Self {
        Self::Visitor(stop)
    }
}

type Step = Result<(), Halt>;

/// A parser at work on one buffer.
struct Run<'r, 'a, V> {
    parser: &'r mut Parser,
    /// The input after the last whole event.
    rest: &'a [u8],
    /// The offset at which the input ends.
    end: u64,
    visitor: &'r mut V,
}

impl<'a, V: Visitor<'a>> Run<'_, 'a, V> {
    #[inline(always)]
    fn offset_of(&self, rest: &[u8]) -> u64 {
        self.end - rest.len() as u64
    }

    /// Moves on to `rest` and tells the visitor.
    #[inline(always)]
    fn emit(&mut self, rest: &'a [u8], event: Event<'a>) -> Step {
        self.rest = rest;
        Ok(self.visitor.visit(event)?)
    }

    /// Runs a rare step on a copy, so that the hot loop's own position can stay in registers.
    #[inline(always)]
    fn aside(&mut self, step: impl FnOnce(&mut Run<'_, 'a, V>) -> Step) -> Step {
        let mut copy = Run { parser: self.parser, rest: self.rest, end: self.end, visitor: self.visitor };
        let result = step(&mut copy);
        self.rest = copy.rest;
        // Taken apart, or the hot loop's own result would share this one's place in memory.
        match result {
            Ok(()) => Ok(()),
            Err(Halt::Starved) => Err(Halt::Starved),
            Err(Halt::Fault(fault)) => Err(Halt::Fault(fault)),
            Err(Halt::Visitor(stop)) => Err(Halt::Visitor(stop)),
        }
    }

    #[inline(always)]
    fn run(&mut self) -> Step {
        loop {
            match self.parser.stage {
                Stage::Record => self.record()?,
                Stage::Ended => return Ok(()),
                _ => self.aside(|run| run.step())?,
            }
        }
    }

    #[inline(never)]
    fn step(&mut self) -> Step {
        match self.parser.stage {
            Stage::Header => self.header(),
            Stage::KeyMeta => self.key_meta_class(),
            Stage::Rows(row) => self.any_rows(row),
            Stage::Chunks(row) => self.chunks(row),
            Stage::ArrayCursor(cursor) => self.array_cursor(cursor),
            Stage::Template(row) => self.template(row),
            Stage::Paths => self.path(),
            Stage::CronSchedule => self.cron_schedule(),
            Stage::CronList => self.cron_list(),
            Stage::Stream => self.stream(),
            Stage::EndKey => self.end_key(),
            Stage::EndModuleAux => {
                self.end_record(self.rest);
                Ok(())
            }
            Stage::Record | Stage::Ended => Ok(()),
        }
    }
}

impl Parser {
    /// Gives the visitor every whole event at the start of `input`, which must begin at [`offset`](Self::offset).
    pub fn feed<'a>(&mut self, input: &'a [u8], visitor: &mut impl Visitor<'a>) -> Outcome {
        let mut run = Run { end: self.offset + input.len() as u64, parser: self, rest: input, visitor };
        let result = run.run();
        self.offset = run.offset_of(run.rest);
        match result {
            Ok(()) => Outcome::Ended,
            Err(Halt::Starved) => Outcome::Starved,
            Err(Halt::Visitor(Stop::Enough)) => Outcome::Stopped,
            Err(Halt::Fault(fault)) if matches!(self.stage, Stage::Chunks(_)) => {
                Outcome::Failed(fault, self.chunked_row_start)
            }
            Err(Halt::Fault(fault)) => Outcome::Failed(fault, self.offset),
            Err(Halt::Visitor(Stop::Fault(fault))) => Outcome::Failed(fault, self.record_start),
        }
    }

    /// How many bytes of the dump lie behind.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The storage of the key that has begun and not ended.
    pub fn open_key(&self) -> Option<Storage> {
        self.storage.filter(|_| self.names.open_at != self.names.done_at)
    }

    /// If the next event is one of a key's rows, and whole, where that key's name is.
    pub fn among_rows_of(&self) -> Option<u64> {
        (matches!(self.stage, Stage::Rows(_)) && self.open_key().is_some()).then_some(self.names.open_at)
    }

    pub fn began_key_since(&self, earlier: &Self) -> bool {
        self.names.open_at != earlier.names.open_at
    }

    /// Saves the latest keys' names from `input`, which begins at `offset`, before it is overwritten.
    pub fn remember_names(&mut self, input: &[u8], offset: u64) {
        let names = &mut self.names;
        let name_at = |at: u64| {
            let (_, name) = leaf::string(input.get(at.checked_sub(offset).filter(|_| at > 0)? as usize..)?).ok()?;
            let mut scratch = Scratch::default();
            let name = name.read_prefix(LONGEST_NAME, &mut scratch).ok()?;
            Some(Arc::from(&name[..name.len().min(LONGEST_NAME)]))
        };
        if names.done_at == names.saved_at {
            names.done = names.open.clone();
        } else if names.done_at >= offset {
            names.done = name_at(names.done_at);
        }
        if names.open_at != names.saved_at {
            (names.open, names.saved_at) = (name_at(names.open_at), names.open_at);
        }
    }

    pub fn error(&self, kind: impl Into<ErrorKind>, offset: u64) -> Error {
        Error::new(kind.into(), offset, self.names.done.as_deref().map(Vec::from), self.origin().clone())
    }

    /// The error for an input of only `len` bytes.
    pub fn cut_short(&self, len: u64) -> Error {
        self.error(if len == 0 { ErrorKind::Empty } else { ErrorKind::Truncated }, len)
    }
}

//! The checksum, and what may follow it.

use std::io::{self, BufRead, Read};

use crc_fast::{CrcAlgorithm, Digest};

use crate::parser::Parser;
use crate::{Error, ErrorKind, Origin};

/// The end of a sound dump.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trailer {
    /// Everything that the dump said about its writer.
    pub origin: Origin,
    /// The length of the dump in bytes, with its checksum and without its tail.
    pub len: u64,
    /// The verified checksum. `None` if the writer computed none, so that damage may have gone unnoticed.
    pub checksum: Option<u64>,
    /// What follows.
    pub tail: Tail,
}

/// What follows a dump. Anything else is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// Nothing.
    None,
    /// The 40 characters that end a diskless transfer, as `redis-cli --rdb -` leaves them.
    EndMark,
    /// This many commands of an append-only file: newer writes, which the events do not show.
    Commands(u64),
}

impl Trailer {
    /// For a caller that keeps what came before an error. Nothing has been verified.
    pub fn in_place_of(error: &Error) -> Self {
        Self { origin: error.origin().clone(), len: error.offset(), checksum: None, tail: Tail::None }
    }
}

pub(crate) fn new_digest() -> Digest {
    Digest::new(CrcAlgorithm::Crc64Redis)
}

/// Checks all that follows the end opcode, which `parser` has just passed.
pub(crate) fn read(parser: &Parser, computed: u64, mut rest: impl BufRead) -> Result<Trailer, Error> {
    let origin = parser.origin().clone();
    let width = if origin.header.is_some_and(|header| header.version >= 5) { 8 } else { 0 };
    let len = parser.offset() + width;
    let bytes = read_up_to(&mut rest, width).map_err(|error| parser.error(error, parser.offset()))?;
    if bytes.len() as u64 != width {
        return Err(parser.error(ErrorKind::Truncated, parser.offset() + bytes.len() as u64));
    }
    let checksum = bytes.try_into().ok().map(u64::from_le_bytes).filter(|&stored| stored != 0);
    if let Some(stored) = checksum.filter(|&stored| stored != computed) {
        return Err(parser.error(ErrorKind::Checksum { stored, computed }, parser.offset()));
    }
    let tail = read_tail(rest).map_err(|kind| parser.error(kind, len))?;
    Ok(Trailer { origin, len, checksum, tail })
}

fn read_up_to(input: impl Read, len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_tail(mut rest: impl BufRead) -> Result<Tail, ErrorKind> {
    const MARK_LEN: usize = 40;
    let mut start = read_up_to(&mut rest, MARK_LEN as u64)?;
    if start.starts_with(b"REDIS") || start.starts_with(b"VALKEY") {
        return Err(ErrorKind::SecondDump);
    }
    let marked = start.len() == MARK_LEN && start.iter().all(u8::is_ascii_hexdigit);
    if marked {
        start.clear();
    }
    Ok(match count_commands(start.chain(rest))? {
        0 if marked => Tail::EndMark,
        0 => Tail::None,
        commands => Tail::Commands(commands),
    })
}

/// Counts the commands of an append-only file. Like a server, it lets the last one be cut short.
///
/// Anything else in the input is an [`ErrorKind::Tail`].
pub fn count_commands(mut input: impl BufRead) -> Result<u64, ErrorKind> {
    let (mut commands, mut words_left, mut line) = (0, 0u64, Vec::new());
    loop {
        line.clear();
        input.by_ref().take(32).read_until(b'\n', &mut line)?;
        let size = line.get(1..).and_then(|rest| str::from_utf8(rest).ok()?.strip_suffix("\r\n")?.parse::<u64>().ok());
        match (line.first(), size) {
            (None, _) => return Ok(commands),
            (Some(b'*'), Some(words @ 1..)) if words_left == 0 => (commands, words_left) = (commands + 1, words),
            (Some(b'$'), Some(len)) if words_left > 0 => {
                io::copy(&mut input.by_ref().take(len.saturating_add(2)), &mut io::sink())?;
                words_left -= 1;
            }
            _ if words_left == 0 && line.starts_with(b"#TS:") => {}
            (Some(b'*' | b'$'), None) if commands > 0 && input.fill_buf()?.is_empty() => return Ok(commands),
            _ => return Err(ErrorKind::Tail),
        }
    }
}

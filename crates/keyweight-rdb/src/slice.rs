//! Reading a dump that is all in memory.

use crate::parser::{Outcome, Parser};
use crate::{Error, Event, Stop, Trailer, Visitor, trailer};

/// The events of a dump, borrowed from it. A string is never cut into chunks.
pub fn events(dump: &[u8]) -> Events<'_> {
    Events { dump, parser: Parser::default(), ready: Ready::default(), trailer: None, ended: false }
}

/// The iterator that [`events`] returns. It ends after an error.
#[derive(Clone, Debug)]
pub struct Events<'a> {
    dump: &'a [u8],
    parser: Parser,
    ready: Ready<'a>,
    trailer: Option<Trailer>,
    ended: bool,
}

impl Events<'_> {
    /// The end of the dump, once the iterator has reached it without an error.
    pub fn trailer(&self) -> Option<&Trailer> {
        self.trailer.as_ref()
    }

    /// The end or a fault counts only when no event stands ahead of it, so it is met a second time.
    fn parse_ahead(&mut self) -> Result<(), Error> {
        if self.ended {
            return Ok(());
        }
        let outcome = self.parser.feed(&self.dump[self.parser.offset() as usize..], &mut self.ready);
        if self.ready.len > 0 {
            return Ok(());
        }
        self.ended = true;
        self.parser.remember_names(self.dump, 0);
        match outcome {
            Outcome::Ended => self.finish(),
            Outcome::Failed(fault, offset) => Err(self.parser.error(fault, offset)),
            Outcome::Starved | Outcome::Stopped => Err(self.parser.cut_short(self.dump.len() as u64)),
        }
    }

    fn finish(&mut self) -> Result<(), Error> {
        let (body, rest) = self.dump.split_at(self.parser.offset() as usize);
        let mut digest = trailer::new_digest();
        digest.update(body);
        self.trailer = Some(trailer::read(&self.parser, digest.finalize(), rest)?);
        Ok(())
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<Event<'a>, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.taken == self.ready.len {
            (self.ready.taken, self.ready.len) = (0, 0);
            if let Err(error) = self.parse_ahead() {
                return Some(Err(error));
            }
        }
        let event = self.ready.events[self.ready.taken].take()?;
        self.ready.taken += 1;
        Some(Ok(event))
    }
}

/// Events that were parsed ahead, since starting the parser costs more than an event does.
#[derive(Clone, Debug, Default)]
struct Ready<'a> {
    events: Box<[Option<Event<'a>>; 32]>,
    taken: usize,
    len: usize,
}

impl<'a> Visitor<'a> for Ready<'a> {
    #[inline(always)]
    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop> {
        // The place is empty. Not dropping it lets the event be built there.
        std::mem::forget(self.events[self.len % 32].replace(event));
        self.len += 1;
        if self.len < self.events.len() { Ok(()) } else { Err(Stop::Enough) }
    }
}

impl std::iter::FusedIterator for Events<'_> {}

//! Reading a dump that is all in memory.

use crate::parser::{Outcome, Parser};
use crate::{Error, Event, Stop, Trailer, trailer};

/// The events of a dump, borrowed from it. A string is never cut into chunks.
pub fn events(dump: &[u8]) -> Events<'_> {
    Events { dump, parser: Parser::default(), trailer: None, ended: false }
}

/// The iterator that [`events`] returns. It ends after an error.
#[derive(Clone, Debug)]
pub struct Events<'a> {
    dump: &'a [u8],
    parser: Parser,
    trailer: Option<Trailer>,
    ended: bool,
}

impl Events<'_> {
    /// The end of the dump, once the iterator has reached it without an error.
    pub fn trailer(&self) -> Option<&Trailer> {
        self.trailer.as_ref()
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

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let mut found = None;
        let outcome = self.parser.feed(&self.dump[self.parser.offset() as usize..], &mut |event| {
            found = Some(event);
            Err(Stop::Enough)
        });
        if let Some(event) = found {
            return Some(Ok(event));
        }
        self.ended = true;
        self.parser.remember_names(self.dump, 0);
        match outcome {
            Outcome::Ended => self.finish().err().map(Err),
            Outcome::Failed(fault, offset) => Some(Err(self.parser.error(fault, offset))),
            Outcome::Starved | Outcome::Stopped => Some(Err(self.parser.cut_short(self.dump.len() as u64))),
        }
    }
}

impl std::iter::FusedIterator for Events<'_> {}

//! An encoder with its latest key, and how that passes from one thread to the next.

mod run;

use keyweight_rdb::{Batch, DataType, Decoder, Key, Scratch, Storage};

use super::{Cause, Choice, Encoder, Head, Out, Spool, Tally, ValueError};
use crate::scan::Dump;
use crate::{Error, name};

/// What holds for a whole pass.
pub(super) struct Rules<'r> {
    dump: &'r Dump,
    choice: &'r Choice<'r>,
    names: foldhash::HashSet<&'r [u8]>,
    takes_all: bool,
}

impl<'r> Rules<'r> {
    pub fn new(dump: &'r Dump, choice: &'r Choice<'r>) -> Self {
        let takes_all = dump.filter.is_empty() && choice.names.is_empty() && choice.among.is_none();
        Self { dump, choice, names: choice.names.iter().map(Vec::as_slice).collect(), takes_all }
    }

    fn accepts(&self, name: &[u8], key: &Key<'_>) -> bool {
        (self.names.is_empty() || self.names.contains(name))
            && self.dump.filter.accepts(name, key, self.dump.saved_at())
            && self.choice.among.is_none_or(|keys| keys.contains(key.database, name))
    }

    #[inline(always)]
    fn is_past(&self, expiry: Option<i64>) -> bool {
        expiry.is_some() && expiry <= self.choice.expired_by
    }
}

/// A part of a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// All that stands ahead of the first key that begins in it.
    BeforeKeys,
    /// From the key of this number to the end.
    FromKey(usize),
}

/// An encoder and its latest key. It owns all it holds, so it can move on to the thread that has the next batch.
pub(super) struct Lane<E> {
    pub tally: Tally,
    encoder: E,
    decoder: Decoder,
    key: Head,
    open: OpenKey,
    /// The field and the value of an element that comes in chunks. Its score or index is told only after them.
    chunks: [Spool; 2],
    numbers: [Scratch; 2],
    stored: Spool,
    selected: Selected,
    /// That of the first chosen key, if this lane ran ahead of its turn and so could not know whether it was news.
    first_database: Option<u32>,
    /// The first key that did not fit ahead of its turn.
    left_from: Option<usize>,
    /// Whether it has encoded a whole batch from the middle of a key.
    ran_inside: bool,
}

/// The database that the output has named last.
#[derive(Clone, Copy, PartialEq)]
enum Selected {
    /// It depends on batches that are still being encoded.
    Unknown,
    Nothing,
    Database(u32),
}

#[derive(Clone, Copy, Default)]
struct OpenKey {
    is_chosen: bool,
    is_expired: bool,
    expired_fields: u64,
    has_pieces: bool,
    keeps_stored: bool,
    was_outsized: bool,
}

impl<E: Encoder> Lane<E> {
    pub fn new(encoder: E) -> Self {
        Self {
            tally: Tally::default(),
            encoder,
            decoder: Decoder::default(),
            key: Head {
                database: 0,
                name: Vec::new(),
                data_type: DataType::String,
                storage: Storage::Single,
                expiry: None,
            },
            open: OpenKey::default(),
            chunks: Default::default(),
            numbers: Default::default(),
            stored: Spool::default(),
            selected: Selected::Nothing,
            first_database: None,
            left_from: None,
            ran_inside: false,
        }
    }

    /// Prepares to run ahead of its turn.
    pub fn start_afresh(&mut self) {
        (self.selected, self.first_database, self.left_from, self.ran_inside) = (Selected::Unknown, None, None, false);
    }

    /// The open key, if it is chosen and its elements mean the same wherever they stand.
    pub fn divisible_key(&self) -> Option<&Head> {
        /// Every lane gets a copy of the name.
        const LONGEST_NAME: usize = 4 << 10;
        let is_series = matches!(self.key.storage, Storage::Elements | Storage::Nodes(_));
        (self.open.is_chosen && is_series && self.key.name.len() <= LONGEST_NAME).then_some(&self.key)
    }

    /// Encodes a batch that lies inside `key`, ahead of its turn. Any trouble is left for that turn.
    pub fn run_inside(&mut self, rules: &Rules<'_>, key: &Head, batch: &Batch, out: &mut Out<'_>) {
        (self.key, self.open) = (key.clone(), OpenKey { is_chosen: true, ..OpenKey::default() });
        self.decoder.forget_key();
        self.ran_inside = self.encoder.resume(key)
            && self.run(rules, batch, Part::BeforeKeys, out).is_ok()
            && self.left_from.take().is_none();
    }

    /// Takes the bytes of a lane that ran inside the open key. Returns `false` if the batch is still to be encoded.
    pub fn splice(&mut self, rules: &Rules<'_>, ahead: &Self, bytes: &[u8], out: &mut Out<'_>) -> Result<bool, Error> {
        let spliced = ahead.ran_inside
            && self
                .encoder
                .splice(&self.key, &ahead.encoder, bytes, out)
                .map_err(|halt| self.error(rules.dump, *halt.0))?;
        self.open.expired_fields += if spliced { ahead.open.expired_fields } else { 0 };
        Ok(spliced)
    }

    /// Trades places with a lane that ran ahead, whose bytes are next. Returns the first key that it left undone.
    pub fn take_over(&mut self, ahead: &mut Self, out: &mut Out<'_>) -> Option<usize> {
        if let Some(database) = ahead.first_database.filter(|&first| Selected::Database(first) != self.selected) {
            self.encoder.database(database, out);
        }
        if ahead.selected == Selected::Unknown {
            ahead.selected = self.selected;
        }
        std::mem::swap(self, ahead);
        self.left_from.take()
    }

    fn error(&self, dump: &Dump, cause: Cause) -> Error {
        let what = match cause {
            Cause::Failed(error) => return error,
            Cause::Refused(what) => what,
            Cause::Fault(fault) => fault.to_string(),
            Cause::Full => unreachable!("only a buffer that is ahead of its turn fills up"),
        };
        let subject = match self.open.is_chosen {
            true => format!("the key \"{:.200}\" in database {}", name::escape(&self.key.name), self.key.database),
            false => "the dump".into(),
        };
        ValueError::CannotCarry { dump: dump.name.clone(), subject, what }.into()
    }
}

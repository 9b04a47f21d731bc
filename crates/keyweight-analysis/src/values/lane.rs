//! Turns the events of a batch into calls on an [`Encoder`].

use keyweight_rdb::{
    Batch, Chunk, DataType, Decoder, Element, Event, Item, Key, Scratch, Stop, Storage, Str, StreamItem, Visitor,
};

use super::{Cause, Choice, Encoder, Halt, Head, Member, Out, Piece, Spool, Step, Tally, Text, ValueError};
use crate::scan::Dump;
use crate::{Error, name};

/// A compressed string that inflates to more than this waits for its turn. Then only a blob is held whole.
const OUTSIZED: u64 = 512 << 10;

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
    /// That of the latest chosen key.
    database: Option<u32>,
    /// That of the first, if this lane ran ahead of its turn and so could not know whether it was news.
    first_database: Option<u32>,
    /// The first key that did not fit ahead of its turn.
    left_from: Option<usize>,
    /// Whether it has encoded a whole batch from the middle of a key.
    ran_inside: bool,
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
            database: None,
            first_database: None,
            left_from: None,
            ran_inside: false,
        }
    }

    /// Prepares to run ahead of its turn.
    pub fn start_afresh(&mut self) {
        (self.database, self.first_database, self.left_from, self.ran_inside) = (None, None, None, false);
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
        if let Some(database) = ahead.first_database.filter(|&first| Some(first) != self.database) {
            self.encoder.database(database, out);
        }
        ahead.database = ahead.database.or(self.database);
        std::mem::swap(self, ahead);
        self.left_from.take()
    }

    /// Encodes a part of a batch. If `out` fills up, its last key is taken back.
    pub fn run(&mut self, rules: &Rules<'_>, batch: &Batch, part: Part, out: &mut Out<'_>) -> Result<(), Error> {
        let mut cursor = batch.cursor();
        let mut decoder = std::mem::take(&mut self.decoder);
        let is_active = part == Part::BeforeKeys;
        let mut run = Run { lane: self, rules, out, part, is_active, keys: 0, key_start: 0, pause: None };
        let halt = loop {
            let (before, keeps_stored) = (cursor.rest(), run.is_active && run.lane.open.keeps_stored);
            cursor.visit(&mut Decoding { run: &mut run, decoder: &mut decoder })?;
            let passed = Text::Bytes(&before[..before.len() - cursor.rest().len()]);
            let kept = if keeps_stored { run.lane.stored.out().copy(passed) } else { Ok(()) };
            let step = match (kept, run.pause.take()) {
                (Err(halt), _) | (_, Some(Pause::Halted(halt))) => Err(halt),
                (_, None) => break None,
                (_, Some(Pause::StoredBegins)) => Ok(()),
                (_, Some(Pause::StoredEnds)) => run.end(),
            };
            if let Err(halt) = step {
                break Some(halt);
            }
        };
        match halt.map(|halt| *halt.0) {
            None => self.decoder = decoder,
            Some(Cause::Full) => {
                run.out.bytes.truncate(run.key_start);
                self.left_from = Some(run.keys.saturating_sub(1));
            }
            Some(cause) => return Err(self.error(rules.dump, cause)),
        }
        Ok(())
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

/// Why a visit stopped short of the end of its part.
enum Pause {
    /// The dump's own bytes are wanted from here.
    StoredBegins,
    StoredEnds,
    Halted(Halt),
}

/// A lane at work on one batch.
struct Run<'r, 'o, E> {
    lane: &'r mut Lane<E>,
    rules: &'r Rules<'r>,
    out: &'r mut Out<'o>,
    part: Part,
    /// Whether the part has been reached.
    is_active: bool,
    /// How many keys have begun in the batch.
    keys: usize,
    /// Where in `out` the latest of them starts.
    key_start: usize,
    pause: Option<Pause>,
}

struct Decoding<'d, 'r, 'o, E> {
    run: &'d mut Run<'r, 'o, E>,
    decoder: &'d mut Decoder,
}

impl<'a, E: Encoder> Visitor<'a> for Decoding<'_, '_, '_, E> {
    #[inline(always)]
    fn visit(&mut self, event: Event<'a>) -> Result<(), Stop> {
        let Self { run, decoder } = self;
        match &event {
            Event::Key(_) => {
                let Part::FromKey(first) = run.part else { return Err(Stop::Enough) };
                (run.is_active, run.keys) = (run.keys >= first, run.keys + 1);
            }
            Event::Item(_) if !run.is_active || !run.lane.open.is_chosen => return Ok(()),
            Event::Item(item) if is_outsized(item) => {
                if run.out.is_ahead() {
                    return run.settle(Err(Cause::Full.into()));
                }
                if let Item::Element(element) = item {
                    return run.take_in_chunks(*element, decoder);
                }
                run.lane.open.was_outsized = true;
            }
            Event::EndKey { .. } if run.is_active && run.lane.open.was_outsized => **decoder = Decoder::default(),
            _ => {}
        }
        if !run.is_active {
            return Ok(());
        }
        decoder.decode(
            event,
            #[inline(always)]
            |event| run.take(event),
        )
    }
}

#[inline(always)]
fn is_outsized(item: &Item<'_>) -> bool {
    let is_large = |string: Str<'_>| matches!(string, Str::Lzf { len, .. } if len > OUTSIZED);
    match item {
        Item::Element(element) => is_large(element.value) || element.field.is_some_and(is_large),
        Item::Packed(packed) => is_large(packed.blob()),
        _ => false,
    }
}

impl<E: Encoder> Run<'_, '_, E> {
    #[inline(always)]
    fn take(&mut self, event: Event<'_>) -> Result<(), Stop> {
        let step = match event {
            Event::Key(key) => {
                let step = self.begin(&key);
                self.settle(step)?;
                return if self.lane.open.keeps_stored { self.stop(Pause::StoredBegins) } else { Ok(()) };
            }
            Event::Item(Item::Element(element)) => self.element(&element),
            Event::Item(Item::Stream(item)) => {
                let step = self.lane.encoder.stream(&self.lane.key, item, self.out).and_then(|()| self.out.ease());
                if step.is_ok() && matches!(item, StreamItem::Info(_)) {
                    self.lane.open.keeps_stored = true;
                    return self.stop(Pause::StoredBegins);
                }
                step
            }
            Event::EndKey { .. } if self.lane.open.keeps_stored => return self.stop(Pause::StoredEnds),
            Event::EndKey { .. } => self.end(),
            other => self.rare(other),
        };
        self.settle(step)
    }

    #[cold]
    #[inline(never)]
    fn take_in_chunks(&mut self, element: Element<'_>, decoder: &mut Decoder) -> Result<(), Stop> {
        decoder.decode_in_chunks(element, &mut |event: Event<'_>| self.take(event))
    }

    #[inline(always)]
    fn settle(&mut self, step: Step) -> Result<(), Stop> {
        match step {
            Ok(()) => Ok(()),
            Err(halt) => match *halt.0 {
                Cause::Fault(fault) => Err(fault.into()),
                _ => self.stop(Pause::Halted(halt)),
            },
        }
    }

    #[cold]
    fn stop(&mut self, pause: Pause) -> Result<(), Stop> {
        self.pause = Some(pause);
        Err(Stop::Enough)
    }

    #[inline]
    fn begin(&mut self, key: &Key<'_>) -> Step {
        let Self { lane, rules, out, .. } = self;
        let name = key.name.read(&mut lane.numbers[0])?;
        lane.open = OpenKey::default();
        if !rules.takes_all && !rules.accepts(name, key) {
            return Ok(());
        }
        lane.key.name.clear();
        lane.key.name.extend_from_slice(name);
        (lane.key.database, lane.key.data_type, lane.key.storage) = (key.database, key.data_type, key.storage);
        lane.key.expiry = key.expiry.filter(|_| !rules.choice.drops_expiries);
        lane.open.is_chosen = true;
        lane.open.is_expired = rules.is_past(key.expiry);
        lane.open.keeps_stored = matches!(key.data_type, DataType::Module(_));
        if key.data_type != DataType::String {
            lane.stored.clear();
            lane.chunks.iter_mut().for_each(Spool::clear);
        }
        match lane.database.replace(key.database) {
            Some(database) if database == key.database => {}
            None if out.is_ahead() => lane.first_database = Some(key.database),
            _ => lane.encoder.database(key.database, out),
        }
        self.key_start = out.bytes.len();
        if key.has_metadata {
            return Err(Halt::cannot_carry("metadata that a module attached"));
        }
        lane.encoder.begin(&lane.key, out)
    }

    #[inline]
    fn element(&mut self, element: &Element<'_>) -> Step {
        let Lane { encoder, key, open, chunks, numbers: [first, second], .. } = self.lane;
        if key.data_type == DataType::String {
            if open.has_pieces {
                return Ok(());
            }
            let bytes = element.value.read(first)?;
            let whole = Piece { bytes, total_len: bytes.len() as u64, is_first: true, is_last: true };
            return encoder.piece(key, whole, self.out);
        }
        open.expired_fields += u64::from(self.rules.is_past(element.expiry));
        let member = Member {
            field: element.field.map(|field| text(field, &chunks[0], first)).transpose()?,
            value: text(element.value, &chunks[1], second)?,
            score: element.score()?,
            expiry: element.expiry.filter(|_| !self.rules.choice.drops_expiries),
            index: element.index,
        };
        encoder.member(key, member, self.out)?;
        if std::mem::take(&mut open.has_pieces) {
            chunks.iter_mut().for_each(Spool::clear);
        }
        self.out.ease()
    }

    fn chunk(&mut self, chunk: Chunk<'_>) -> Step {
        let Lane { encoder, key, open, chunks, .. } = self.lane;
        let Chunk { bytes, total_len, is_last, is_field, .. } = chunk;
        let is_first = !std::mem::replace(&mut open.has_pieces, true);
        match key.data_type {
            DataType::String => encoder.piece(key, Piece { bytes, total_len, is_first, is_last }, self.out),
            _ => chunks[usize::from(!is_field)].out().copy(Text::Bytes(bytes)),
        }
    }

    #[inline]
    fn end(&mut self) -> Step {
        let Lane { encoder, key, open, stored, tally, .. } = self.lane;
        if !open.is_chosen {
            tally.skipped_keys += 1;
            return Ok(());
        }
        encoder.end(key, stored, self.out)?;
        self.out.ease()?;
        if std::mem::take(&mut open.keeps_stored) {
            stored.clear();
        }
        tally.keys += 1;
        tally.expired_keys += u64::from(open.is_expired);
        tally.expired_fields += if open.is_expired { 0 } else { open.expired_fields };
        if !self.rules.names.is_empty() {
            tally.found.insert(key.name.clone());
        }
        Ok(())
    }

    #[inline(never)]
    fn rare(&mut self, event: Event<'_>) -> Step {
        let Self { lane, rules, out, .. } = self;
        match event {
            Event::Item(Item::Chunk(chunk)) => return self.chunk(chunk),
            Event::Item(Item::ArrayCursor(cursor)) => lane.encoder.array_cursor(cursor),
            Event::Item(_) => return Err(Halt::cannot_carry(format!("a value of type {}", lane.key.data_type))),
            Event::Function(source) => {
                lane.open.is_chosen = false;
                lane.tally.functions += 1;
                if rules.choice.has_functions {
                    lane.encoder.function(source.read(&mut lane.numbers[0])?, &mut Out::whole(out.bytes))?;
                    // Ahead of its turn, only a key can be taken back.
                    return if out.is_ahead() { Ok(()) } else { out.ease() };
                }
            }
            Event::ModuleAux(module) => drop(lane.tally.modules.insert(module.to_string())),
            // KeyDB writes these after the key that they belong to.
            Event::Aux { name: Str::Plain(b"keydb-subexpire-key"), .. }
                if lane.open.is_chosen && !rules.choice.drops_expiries =>
            {
                return Err(Halt::cannot_carry("KeyDB's expiries on members"));
            }
            _ => {}
        }
        Ok(())
    }
}

#[inline(always)]
fn text<'t>(string: Str<'t>, chunks: &'t Spool, scratch: &'t mut Scratch) -> Result<Text<'t>, Halt> {
    Ok(match string {
        Str::Chunked { .. } => chunks.text(),
        _ => Text::Bytes(string.read(scratch)?),
    })
}

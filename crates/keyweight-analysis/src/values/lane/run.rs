//! Turns the events of a batch into calls on an [`Encoder`].

use keyweight_rdb::{
    Batch, Chunk, DataType, Decoder, Element, Event, Item, Key, Scratch, Stop, Str, StreamItem, Visitor,
};

use super::{Lane, OpenKey, Part, Rules, Selected};
use crate::Error;
use crate::values::{Cause, Encoder, Halt, Member, Out, Piece, Spool, Step, Text};

/// A compressed string that inflates to more than this waits for its turn. Then only a blob is held whole.
const OUTSIZED: u64 = 512 << 10;

impl<E: Encoder> Lane<E> {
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
        match std::mem::replace(&mut lane.selected, Selected::Database(key.database)) {
            Selected::Database(database) if database == key.database => {}
            Selected::Unknown => lane.first_database = Some(key.database),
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
                    // Or else the place of the next key's database would depend on where batches are cut.
                    lane.selected = Selected::Nothing;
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

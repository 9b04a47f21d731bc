//! The header, and the records that are not keys.

use std::sync::Arc;

use nom::Parser as _;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while_m_n};
use nom::combinator::cond;

use super::leaf::{Parsed, byte, count, counted, failure, fixed, length, millis, string};
use super::row::Row;
use super::{Halt, Run, Stage, Step};
use crate::origin::LONGEST_AUX;
use crate::{Dialect, Event, Fault, Header, ModuleId, Origin, Product, Scratch, Str, Template, Visitor, limits};

/// Record bytes that do not start a key. Where they belong to one product, the name says which.
mod opcode {
    pub const ENTERPRISE_RAM_LRU: u8 = 107;
    pub const ENTERPRISE_SLOT: u8 = 121;
    pub const DRAGONFLY_FLAGS: u8 = 220;
    pub const NO_EVICT: u8 = 241;
    pub const HASH_TEMPLATE: u8 = 242;
    pub const VALKEY_COMMAND: u8 = 242;
    pub const KEY_META: u8 = 243;
    pub const VALKEY_SLOT_IMPORT: u8 = 243;
    pub const SLOT_INFO: u8 = 244;
    pub const FUNCTION: u8 = 245;
    pub const FUNCTION_PRE_GA: u8 = 246;
    pub const MODULE_AUX: u8 = 247;
    pub const IDLE: u8 = 248;
    pub const FREQUENCY: u8 = 249;
    pub const AUX: u8 = 250;
    pub const RESIZE_DB: u8 = 251;
    pub const EXPIRY_MS: u8 = 252;
    pub const EXPIRY_SECONDS: u8 = 253;
    pub const SELECT_DB: u8 = 254;
    pub const END: u8 = 255;
    /// Every lower byte is a value type.
    pub const LOWEST: u8 = 100;
}

impl<'a, V: Visitor<'a>> Run<'_, 'a, V> {
    pub(super) fn header(&mut self) -> Step {
        let digits = |width| {
            take_while_m_n(width, width, |byte: u8| byte.is_ascii_digit())
                .map(|digits: &[u8]| digits.iter().fold(0, |number, digit| number * 10 + u16::from(digit - b'0')))
        };
        let parsed: Parsed<'_, Header> = alt((
            (tag(&b"REDIS"[..]), digits(4)).map(|(_, version)| Header { dialect: Dialect::Redis, version }),
            (tag(&b"VALKEY"[..]), digits(3)).map(|(_, version)| Header { dialect: Dialect::Valkey, version }),
        ))
        .parse(self.rest);
        let (rest, header) =
            parsed.map_err(|error| if error.is_incomplete() { error } else { failure(&Fault::NotRdb) })?;
        if header.version == 0 {
            return Err(Fault::NotRdb.into());
        }
        let origin = Arc::make_mut(&mut self.parser.origin);
        origin.header = Some(header);
        if header.dialect == Dialect::Valkey {
            origin.product = Product::Valkey;
        }
        self.end_record(rest);
        self.emit(rest, Event::Header(header))
    }

    /// One record: a whole key if the input holds it. The prefixes that most keys have are taken here.
    #[inline(always)]
    pub(super) fn record(&mut self) -> Step {
        let (mut input, mut first) = byte(self.rest)?;
        if first == opcode::EXPIRY_MS {
            let (rest, expiry) = millis(input)?;
            (self.rest, self.parser.prefixes.expiry) = (rest, Some(expiry));
            (input, first) = byte(rest)?;
        }
        if first < opcode::LOWEST {
            return self.key(first, input);
        } else if first == opcode::IDLE {
            let (rest, seconds) = length(input)?;
            (self.rest, self.parser.prefixes.idle_seconds) = (rest, Some(seconds));
        } else if first == opcode::FREQUENCY {
            let (rest, frequency) = byte(input)?;
            (self.rest, self.parser.prefixes.frequency) = (rest, Some(frequency));
        } else if first != opcode::EXPIRY_MS {
            // A second expiry is left for the next call, and replaces the first as it does on a server.
            self.aside(|run| run.rare_record(first, input))?;
        }
        Ok(())
    }

    /// Moves past a record that counts towards no key's size, unless it stands among a key's prefixes.
    pub(super) fn end_record(&mut self, rest: &'a [u8]) {
        self.rest = rest;
        self.parser.stage = Stage::Record;
        if self.parser.prefixes.is_empty() {
            self.parser.record_start = self.offset_of(rest);
        }
    }

    #[inline(never)]
    fn rare_record(&mut self, first: u8, input: &'a [u8]) -> Step {
        let origin = &self.parser.origin;
        let is_valkey = origin.header.is_some_and(|header| header.dialect == Dialect::Valkey);
        let is_dragonfly = origin.product == Product::Dragonfly;
        let (rest, event) = match first {
            opcode::END => {
                (self.rest, self.parser.stage) = (input, Stage::Ended);
                return Ok(());
            }
            opcode::EXPIRY_SECONDS => {
                let (rest, seconds) = fixed(input, i32::from_le_bytes)?;
                self.parser.prefixes.expiry = Some(i64::from(seconds) * 1000);
                (rest, None)
            }
            opcode::SELECT_DB => {
                let (rest, database) = length(input)?;
                let database = u32::try_from(database).ok().filter(|&database| database <= limits::DATABASE);
                self.parser.database = database.ok_or(Fault::Invalid("database number"))?;
                (rest, None)
            }
            opcode::RESIZE_DB => {
                let (rest, (keys, expiring)) = (length, length).parse(input)?;
                (rest, Some(Event::DatabaseSize { database: self.parser.database, keys, expiring }))
            }
            opcode::AUX => {
                let (rest, (name, value)) = (string, string).parse(input)?;
                (rest, Some(self.aux(name, value)?))
            }
            opcode::MODULE_AUX => return self.module_aux(input),
            opcode::FUNCTION => string(input).map(|(rest, code)| (rest, Some(Event::Function(code))))?,
            opcode::FUNCTION_PRE_GA => {
                let (input, (_name, _engine, is_described)) = (string, string, length).parse(input)?;
                let (rest, (_description, code)) = (cond(is_described != 0, string), string).parse(input)?;
                (rest, Some(Event::Function(code)))
            }
            opcode::SLOT_INFO => {
                let (rest, (slot, keys, expiring)) = (slot, length, length).parse(input)?;
                Origin::note_cluster(&mut self.parser.origin);
                (rest, Some(Event::SlotSize { slot, keys, expiring }))
            }
            opcode::VALKEY_SLOT_IMPORT if is_valkey => {
                let (input, _job) = string(input)?;
                let (rest, ranges) = counted(input, |input| (slot, slot).map(|(low, high)| low..=high).parse(input))?;
                Origin::note_imports(&mut self.parser.origin, &ranges);
                (rest, Some(Event::SlotImport(ranges)))
            }
            opcode::VALKEY_COMMAND if is_valkey => return Err(unsupported("a command inside a forkless sync stream")),
            opcode::KEY_META => {
                (self.rest, self.parser.outer_left) = count(input)?;
                (self.parser.stage, self.parser.prefixes.has_metadata) = (Stage::KeyMeta, true);
                return Ok(());
            }
            opcode::HASH_TEMPLATE => (self.define_template(input)?, None),
            opcode::NO_EVICT if !is_valkey => (input, None),
            opcode::ENTERPRISE_RAM_LRU | opcode::ENTERPRISE_SLOT => (length(input)?.0, None),
            100..=102 => return Err(unsupported("a legacy record of Redis Enterprise")),
            opcode::DRAGONFLY_FLAGS if is_dragonfly => {
                let word = |input| fixed(input, u32::from_le_bytes);
                let (input, flags) = word(input)?;
                (cond(flags & 2 != 0, word).parse(input)?.0, None)
            }
            200..=240 if is_dragonfly => return Err(unsupported(DRAGONFLY_NATIVE)),
            _ => return Err(Fault::UnknownByte(first).into()),
        };
        self.end_record(rest);
        event.map_or(Ok(()), |event| self.emit(rest, event))
    }

    fn aux(&mut self, name: Str<'a>, value: Str<'a>) -> Result<Event<'a>, Fault> {
        let (mut first, mut second) = (Scratch::default(), Scratch::default());
        let text = value.read_prefix(LONGEST_AUX, &mut second)?;
        match name.read_prefix(LONGEST_AUX, &mut first)? {
            b"shard-count" | b"shard-id" if self.parser.origin.product == Product::Dragonfly => {
                return Err(Fault::Unsupported(DRAGONFLY_NATIVE));
            }
            b"slot-info" => {
                Origin::note_cluster(&mut self.parser.origin);
                return valkey_slot_size(text).ok_or(Fault::Invalid("slot-info field"));
            }
            name => Origin::note(&mut self.parser.origin, name, text),
        }
        Ok(Event::Aux { name, value })
    }

    fn module_aux(&mut self, input: &'a [u8]) -> Step {
        const UNSIGNED_ITEM: u64 = 2;
        let (rest, (id, tag, _when)) = (length, length, length).parse(input)?;
        if tag != UNSIGNED_ITEM {
            return Err(Fault::Invalid("module aux record").into());
        }
        self.begin_rows(Row::SKIPPED_MODULE_ITEM, u64::MAX, Stage::EndModuleAux);
        self.emit(rest, Event::ModuleAux(ModuleId(id)))
    }

    /// Skips one class of the metadata that modules attach to a key.
    pub(super) fn key_meta_class(&mut self) -> Step {
        if self.parser.outer_left == 0 {
            self.parser.stage = Stage::Record;
        } else {
            (self.rest, _) = fixed(self.rest, u32::from_le_bytes)?;
            self.parser.outer_left -= 1;
            self.begin_rows(Row::SKIPPED_MODULE_ITEM, u64::MAX, Stage::KeyMeta);
        }
        Ok(())
    }

    fn define_template(&mut self, input: &'a [u8]) -> Result<&'a [u8], Halt> {
        let (input, id) = length(input)?;
        let (rest, fields) = counted(input, string)?;
        if fields.is_empty() || self.parser.templates.contains_key(&id) {
            return Err(Fault::Invalid("hash template").into());
        }
        let mut scratch = Scratch::default();
        let fields = fields.iter().map(|field| field.read(&mut scratch).map(Box::from)).collect::<Result<_, _>>()?;
        Arc::make_mut(&mut self.parser.templates).insert(id, Template(fields));
        Ok(rest)
    }
}

const DRAGONFLY_NATIVE: &str = "Dragonfly's own snapshot format (use SAVE RDB instead)";

fn unsupported(what: &'static str) -> Halt {
    Fault::Unsupported(what).into()
}

fn slot(input: &[u8]) -> Parsed<'_, u16> {
    match length(input)? {
        (rest, slot) if slot <= limits::SLOT.into() => Ok((rest, slot as u16)),
        _ => Err(failure(&Fault::Invalid("slot number"))),
    }
}

/// Valkey writes `slot,keys,keys with an expiry` and perhaps more.
fn valkey_slot_size(text: &[u8]) -> Option<Event<'static>> {
    let mut numbers = str::from_utf8(text).ok()?.split(',');
    let slot = numbers.next()?.parse().ok().filter(|&slot| slot <= limits::SLOT)?;
    Some(Event::SlotSize { slot, keys: numbers.next()?.parse().ok()?, expiring: numbers.next()?.parse().ok()? })
}

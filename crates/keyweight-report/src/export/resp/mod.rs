//! The commands that rebuild each key, in the words of the server that wrote the dump.

mod stream;
mod wire;

use keyweight_analysis::rdb::{DataType, Origin, Product, Storage, StreamItem};
use keyweight_analysis::values::{Encoder, Halt, Head, Member, Out, Piece, Spool, Step, Text};

use self::stream::StreamCommands;
use self::wire::{command, command_on, word};
use super::number::with_score;
use super::payload::Payload;

/// A command ends with the element that takes it to either of these, so that it never holds a server up.
const MOST_ELEMENTS: u64 = 512;
const MOST_BYTES: usize = 64 << 10;

/// From 7.0 a packed sorted set turns a score of -0 into 0. For a moment this long member is added, to unpack it.
const UNPACKER: &[u8] = b"keyweight: a passing member, too long for a listpack, that keeps the sign of a zero score";

/// The first dump formats whose writers had these commands.
mod since {
    pub const VARIADIC_WRITES: u16 = 2;
    pub const PEXPIREAT: u16 = 3;
    pub const UNLINK_AND_VARIADIC_HSET: u16 = 8;
}

#[derive(Default)]
pub struct Resp {
    version: u16,
    product: Product,
    /// The command that adds elements to the current key, and how many arguments each takes.
    adder: (&'static str, u64),
    /// The arguments of the next such command, whose count must be written ahead of them.
    arguments: Vec<u8>,
    elements: u64,
    /// The commands that give those elements their expiries.
    expiries: Vec<u8>,
    has_unpacker: bool,
    array_cursor: Option<u64>,
    stream: StreamCommands,
    /// In a run from the middle of a key, where each element's arguments end. Commands are cut later, in file order.
    ends: Option<Vec<usize>>,
}

impl Resp {
    pub fn new(origin: &Origin) -> Self {
        Self { version: origin.header.map_or(0, |header| header.version), product: origin.product, ..Self::default() }
    }

    fn flush(&mut self, key: &Head, out: &mut Out<'_>) {
        if self.elements > 0 {
            command_on(self.adder.0, key, self.elements * self.adder.1, out);
            out.put(&self.arguments);
            out.put(&self.expiries);
            self.forget_elements();
        }
    }

    /// Counts the elements that were just added to the arguments, and ends the command if it is full.
    #[inline(always)]
    fn count_elements(&mut self, added: u64, key: &Head, out: &mut Out<'_>) {
        self.elements += added;
        if self.elements == MOST_ELEMENTS
            || self.arguments.len() + self.expiries.len() >= MOST_BYTES
            || self.version < since::VARIADIC_WRITES
        {
            self.flush(key, out);
        }
    }

    fn forget_elements(&mut self) {
        self.elements = 0;
        self.arguments.clear();
        self.expiries.clear();
    }

    /// An element that is too large to wait with others.
    #[cold]
    fn add_alone(&mut self, key: &Head, member: Member<'_>, out: &mut Out<'_>) -> Step {
        self.flush(key, out);
        command_on(self.adder.0, key, self.adder.1, out);
        arguments_of(member, out)?;
        member.expiry.map_or(Ok(()), |expiry| expire_field(self.product, key, member, expiry, out))
    }

    #[cold]
    fn prepare_for_score(&mut self, key: &Head, score: f64, member: Text<'_>, out: &mut Out<'_>) -> Step {
        if score.is_nan() {
            return Err(Halt::cannot_carry("a score that is not a number"));
        }
        if member.if_short() == Some(UNPACKER) {
            return Err(Halt::cannot_carry("the very member that an export adds and removes for a score of -0"));
        }
        if is_negative_zero(score) && key.storage == Storage::Elements && !self.has_unpacker {
            self.has_unpacker = true;
            command_on("ZADD", key, 2, out);
            word(b"0", out);
            word(UNPACKER, out);
        }
        Ok(())
    }

    fn end_collection(&mut self, key: &Head, stored: &Spool, out: &mut Out<'_>) -> Step {
        self.flush(key, out);
        if self.has_unpacker {
            command_on("ZREM", key, 1, out);
            word(UNPACKER, out);
        }
        if let Some(cursor) = self.array_cursor {
            command_on("ARSEEK", key, 1, out);
            wire::number(u128::from(cursor) + 1, out);
        }
        match key.data_type {
            DataType::Stream => self.stream.end(key, stored, out),
            DataType::Module(id) => wire::restore(key, &Payload::of_module(id, stored), out),
            _ => Ok(()),
        }
    }
}

impl Encoder for Resp {
    fn database(&mut self, database: u32, out: &mut Out<'_>) {
        command("SELECT", 1, out);
        wire::number(database, out);
    }

    fn function(&mut self, source: &[u8], out: &mut Out<'_>) -> Step {
        if !source.starts_with(b"#!") {
            return Err(Halt::cannot_carry("a function library from a release candidate of Redis 7.0"));
        }
        command("FUNCTION", 3, out);
        [b"LOAD", &b"REPLACE"[..], source].iter().for_each(|argument| word(argument, out));
        Ok(())
    }

    #[inline]
    fn begin(&mut self, key: &Head, out: &mut Out<'_>) -> Step {
        let is_recent = self.version >= since::UNLINK_AND_VARIADIC_HSET;
        self.adder = match key.data_type {
            // SET replaces a key of any type, and its expiry.
            DataType::String => return Ok(()),
            DataType::List => ("RPUSH", 1),
            DataType::Set => ("SADD", 1),
            DataType::SortedSet => ("ZADD", 2),
            DataType::Hash => (if is_recent { "HSET" } else { "HMSET" }, 2),
            DataType::Array => ("ARMSET", 2),
            DataType::Stream | DataType::Module(_) | DataType::Json => {
                self.stream.begin(false);
                ("", 0)
            }
            other => return Err(Halt::cannot_carry(format!("a value of type {other}"))),
        };
        (self.has_unpacker, self.array_cursor, self.ends) = (false, None, None);
        self.forget_elements();
        command_on(if is_recent { "UNLINK" } else { "DEL" }, key, 0, out);
        Ok(())
    }

    #[inline]
    fn piece(&mut self, key: &Head, piece: Piece<'_>, out: &mut Out<'_>) -> Step {
        if piece.is_first {
            command_on("SET", key, 1, out);
            wire::length(b'$', piece.total_len, out);
        }
        out.copy(Text::Bytes(piece.bytes))?;
        if piece.is_last {
            out.put(wire::END);
        }
        Ok(())
    }

    #[inline(always)]
    fn member(&mut self, key: &Head, member: Member<'_>, out: &mut Out<'_>) -> Step {
        match key.data_type {
            DataType::Stream => return self.stream.field(member, out),
            DataType::Module(_) => return Ok(()),
            DataType::Json => {
                command_on("JSON.SET", key, 2, out);
                word(b"$", out);
                return wire::text(member.value, out);
            }
            _ => {}
        }
        let is_odd =
            |score: &f64| score.is_nan() || is_negative_zero(*score) || member.value.len() == UNPACKER.len() as u64;
        let odd_score = member.score.filter(is_odd);
        let is_large = member.value.len() + member.field.map_or(0, Text::len) > MOST_BYTES as u64;
        if let Some(ends) = &mut self.ends {
            if odd_score.is_some() || is_large || member.expiry.is_some() {
                return Err(Halt::cannot_carry("an element that needs a command of its own"));
            }
            arguments_of(member, out)?;
            ends.push(out.bytes.len());
            return Ok(());
        }
        if let Some(score) = odd_score {
            self.prepare_for_score(key, score, member.value, out)?;
        }
        if is_large {
            return self.add_alone(key, member, out);
        }
        arguments_of(member, &mut Out::whole(&mut self.arguments))?;
        if let Some(expiry) = member.expiry {
            expire_field(self.product, key, member, expiry, &mut Out::whole(&mut self.expiries))?;
        }
        self.count_elements(1, key, out);
        Ok(())
    }

    fn stream(&mut self, key: &Head, item: StreamItem<'_>, out: &mut Out<'_>) -> Step {
        self.stream.item(key, item, out)
    }

    fn array_cursor(&mut self, cursor: u64) {
        self.array_cursor = Some(cursor);
    }

    #[inline]
    fn end(&mut self, key: &Head, stored: &Spool, out: &mut Out<'_>) -> Step {
        if key.data_type != DataType::String {
            self.end_collection(key, stored, out)?;
        }
        // Last, since a key whose time has passed would go, and the next batch would bring a part of it back.
        match key.expiry {
            Some(expiry) if self.version < since::PEXPIREAT && expiry % 1000 == 0 => {
                command_on("EXPIREAT", key, 1, out);
                wire::number(expiry / 1000, out);
            }
            Some(expiry) => {
                command_on("PEXPIREAT", key, 1, out);
                wire::number(expiry, out);
            }
            None => {}
        }
        Ok(())
    }

    fn resume(&mut self, _: &Head) -> bool {
        self.stream.begin(true);
        self.ends.get_or_insert_default().clear();
        self.version >= since::VARIADIC_WRITES
    }

    fn splice(&mut self, key: &Head, ahead: &Self, bytes: &[u8], out: &mut Out<'_>) -> Result<bool, Halt> {
        if key.data_type == DataType::Stream {
            return self.stream.splice(bytes).map(|()| true);
        }
        let (mut start, mut ends) = (0, ahead.ends.as_deref().unwrap_or_default());
        while !ends.is_empty() {
            let most = &ends[..ends.len().min((MOST_ELEMENTS - self.elements) as usize)];
            let held = self.arguments.len() + self.expiries.len();
            let taken = most.len().min(most.partition_point(|end| held + end - start < MOST_BYTES) + 1);
            self.arguments.extend_from_slice(&bytes[start..most[taken - 1]]);
            (start, ends) = (most[taken - 1], &ends[taken..]);
            self.count_elements(taken as u64, key, out);
            out.ease()?;
        }
        Ok(true)
    }
}

#[inline(always)]
fn is_negative_zero(score: f64) -> bool {
    score.to_bits() == (-0f64).to_bits()
}

#[inline(always)]
fn arguments_of(member: Member<'_>, out: &mut Out<'_>) -> Step {
    if let Some(field) = member.field {
        wire::text(field, out)?;
    } else if let Some(score) = member.score {
        with_score(score, |text| word(text, out));
    } else if let Some(index) = member.index {
        wire::number(index, out);
    }
    wire::text(member.value, out)
}

#[inline(never)]
fn expire_field(product: Product, key: &Head, member: Member<'_>, expiry: i64, out: &mut Out<'_>) -> Step {
    let Some(field) = member.field.filter(|_| product != Product::Dragonfly) else {
        return Err(Halt::cannot_carry("expiries on set members or Dragonfly's fields (--drop-ttl drops them)"));
    };
    command_on("HPEXPIREAT", key, 4, out);
    wire::number(expiry, out);
    word(b"FIELDS", out);
    word(b"1", out);
    wire::text(field, out)
}

//! One JSON object for each key, written as the value goes by.

mod stream;
mod text;

use keyweight_analysis::rdb::{DataType, StreamItem};
use keyweight_analysis::scan::Dump;
use keyweight_analysis::values::{Encoder, Halt, Head, Member, Out, Piece, Spool, Step, Text};

use self::stream::StreamWriter;
use self::text::Quoter;
use super::number::{integer, with_score};
use super::payload::Payload;

#[derive(Default)]
pub struct JsonLines {
    /// The `source` member, or nothing.
    source: String,
    quoter: Quoter,
    has_members: bool,
    /// The members of `field_expiries`, which follows the value.
    expiries: Spool,
    array_cursor: Option<u64>,
    stream: StreamWriter,
}

impl JsonLines {
    pub fn new(dump: &Dump, has_source: bool) -> Self {
        let source = has_source.then(|| format!(r#","source":{}"#, serde_json::Value::from(dump.name.as_str())));
        Self { source: source.unwrap_or_default(), ..Self::default() }
    }

    #[cold]
    fn note_expiry(&mut self, name: Text<'_>, expiry: i64) -> Step {
        let out = &mut next_in(&mut self.expiries);
        self.quoter.quote(name, out)?;
        out.put(b":");
        integer(expiry, out);
        out.ease()
    }

    fn end_collection(&mut self, key: &Head, stored: &Spool, out: &mut Out<'_>) -> Step {
        match key.data_type {
            DataType::Json | DataType::Gcra => {}
            DataType::Hash => out.put(b"}"),
            DataType::Stream => self.stream.end(out),
            DataType::Array => {
                out.put(br#"],"next_insert_index":"#);
                integer(self.array_cursor.map_or(0, |cursor| u128::from(cursor) + 1), out);
            }
            DataType::Module(id) => {
                out.put(br#"],"payload":""#);
                self.quoter.reset();
                Payload::of_module(id, stored).pieces(|piece| self.quoter.push(Text::Bytes(piece), out))?;
                self.quoter.flush(out);
                out.put(b"\"");
            }
            _ => out.put(b"]"),
        }
        if !self.expiries.text().is_empty() {
            out.put(if key.data_type == DataType::Hash {
                br#","field_expiries":{"#
            } else {
                br#","member_expiries":{"#
            });
            out.copy(self.expiries.text())?;
            out.put(b"}");
        }
        Ok(())
    }
}

impl Encoder for JsonLines {
    #[inline]
    fn begin(&mut self, key: &Head, out: &mut Out<'_>) -> Step {
        out.put(br#"{"database":"#);
        integer(key.database, out);
        out.put(br#","key":"#);
        self.quoter.quote(Text::Bytes(&key.name), out)?;
        out.put(br#","type":""#);
        match key.data_type {
            DataType::String => out.put(b"string"),
            DataType::List => out.put(b"list"),
            DataType::Set => out.put(b"set"),
            DataType::SortedSet => out.put(b"zset"),
            DataType::Hash => out.put(b"hash"),
            DataType::Stream => out.put(b"stream"),
            DataType::Array => out.put(b"array"),
            rare @ (DataType::Module(_) | DataType::Json | DataType::Gcra) => out.put(rare.to_string().as_bytes()),
            other => return Err(Halt::cannot_carry(format!("a value of type {other}"))),
        }
        out.put(br#"","expiry_ms":"#);
        integer_or_null(key.expiry, out);
        if !self.source.is_empty() {
            out.put(self.source.as_bytes());
        }
        out.put(br#","value":"#);
        match key.data_type {
            DataType::String => return Ok(()),
            DataType::Json | DataType::Gcra => {}
            DataType::Hash => out.put(b"{"),
            _ => out.put(b"["),
        }
        (self.has_members, self.array_cursor, self.stream) = Default::default();
        self.expiries.clear();
        Ok(())
    }

    #[inline]
    fn piece(&mut self, _: &Head, piece: Piece<'_>, out: &mut Out<'_>) -> Step {
        let text = Text::Bytes(piece.bytes);
        if piece.is_first && piece.is_last {
            return self.quoter.quote(text, out);
        }
        if piece.is_first {
            self.quoter.reset();
            out.put(b"\"");
        }
        self.quoter.push(text, out)?;
        if piece.is_last {
            self.quoter.flush(out);
            out.put(b"\"");
        }
        Ok(())
    }

    #[inline(always)]
    fn member(&mut self, key: &Head, member: Member<'_>, out: &mut Out<'_>) -> Step {
        if std::mem::replace(&mut self.has_members, true) {
            out.put(b",");
        }
        let is_pair = matches!(key.data_type, DataType::SortedSet | DataType::Array | DataType::Stream);
        if is_pair {
            out.put(b"[");
        }
        if let Some(index) = member.index {
            integer(index, out);
            out.put(b",");
        }
        if let Some(field) = member.field {
            self.quoter.quote(field, out)?;
            out.bytes.push(if is_pair { b',' } else { b':' });
        }
        self.quoter.quote(member.value, out)?;
        if let Some(score) = member.score {
            out.put(b",");
            // JSON has no number for the infinities.
            with_score(score, |text| match score.is_finite() {
                true => out.put(text),
                false => out.bytes.extend([b"\"", text, b"\""].into_iter().flatten()),
            });
        }
        if is_pair {
            out.put(b"]");
        }
        member.expiry.map_or(Ok(()), |expiry| self.note_expiry(member.field.unwrap_or(member.value), expiry))
    }

    fn stream(&mut self, _: &Head, item: StreamItem<'_>, out: &mut Out<'_>) -> Step {
        self.has_members = false;
        self.stream.item(item, &mut self.quoter, out)
    }

    fn array_cursor(&mut self, cursor: u64) {
        self.array_cursor = Some(cursor);
    }

    #[inline]
    fn end(&mut self, key: &Head, stored: &Spool, out: &mut Out<'_>) -> Step {
        if key.data_type != DataType::String {
            self.end_collection(key, stored, out)?;
        }
        out.put(b"}\n");
        Ok(())
    }

    fn resume(&mut self, _: &Head) -> bool {
        (self.has_members, self.stream) = (true, StreamWriter::AFTER_ENTRY);
        self.expiries.clear();
        true
    }

    fn splice(&mut self, key: &Head, ahead: &Self, bytes: &[u8], out: &mut Out<'_>) -> Result<bool, Halt> {
        if !if key.data_type == DataType::Stream { self.stream == StreamWriter::AFTER_ENTRY } else { self.has_members }
        {
            return Ok(false);
        }
        if !ahead.expiries.text().is_empty() {
            next_in(&mut self.expiries).copy(ahead.expiries.text())?;
        }
        out.pass(bytes).map(|()| true)
    }
}

/// Room for the next item of a list.
fn next_in(list: &mut Spool) -> Out<'_> {
    let is_first = list.text().is_empty();
    let mut out = list.out();
    out.put(if is_first { b"" } else { b"," });
    out
}

#[inline(always)]
fn integer_or_null(number: Option<impl itoa::Integer>, out: &mut Out<'_>) {
    match number {
        Some(number) => integer(number, out),
        None => out.put(b"null"),
    }
}

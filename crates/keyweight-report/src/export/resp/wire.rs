//! The protocol: a command is an array of strings.

use keyweight_analysis::rdb::StreamId;
use keyweight_analysis::values::{Head, Out, Step, Text};

use crate::export::number::{integer, stream_id};
use crate::export::payload::Payload;

pub const END: &[u8] = b"\r\n";

/// A line such as `*3` or `$5`.
#[inline(always)]
pub fn length(mark: u8, len: u64, out: &mut Out<'_>) {
    let digit = |number: u64| b'0' + number as u8;
    match len {
        0..10 => out.put(&[mark, digit(len), b'\r', b'\n']),
        10..100 => out.put(&[mark, digit(len / 10), digit(len % 10), b'\r', b'\n']),
        _ => {
            out.bytes.push(mark);
            integer(len, out);
            out.put(END);
        }
    }
}

/// Starts a command that has this many arguments after its name.
#[inline(always)]
pub fn command(name: &str, arguments: u64, out: &mut Out<'_>) {
    length(b'*', arguments + 1, out);
    word(name.as_bytes(), out);
}

/// Starts a command that has this many arguments after its key.
#[inline(always)]
pub fn command_on(name: &str, key: &Head, arguments: u64, out: &mut Out<'_>) {
    command(name, arguments + 1, out);
    word(&key.name, out);
}

#[inline(always)]
pub fn word(bytes: &[u8], out: &mut Out<'_>) {
    length(b'$', bytes.len() as u64, out);
    out.put(bytes);
    out.put(END);
}

#[inline(always)]
pub fn text(text: Text<'_>, out: &mut Out<'_>) -> Step {
    length(b'$', text.len(), out);
    out.copy(text)?;
    out.put(END);
    Ok(())
}

#[inline(always)]
pub fn number(number: impl itoa::Integer, out: &mut Out<'_>) {
    word(itoa::Buffer::new().format(number).as_bytes(), out);
}

pub fn id(id: StreamId, out: &mut Out<'_>) {
    let digits = |number: u64| u64::from(number.checked_ilog10().unwrap_or(0)) + 1;
    length(b'$', digits(id.ms) + 1 + digits(id.sequence), out);
    stream_id(id, out);
    out.put(END);
}

/// A whole `RESTORE`, with no expiry.
pub fn restore(key: &Head, payload: &Payload<'_>, out: &mut Out<'_>) -> Step {
    command_on("RESTORE", key, 3, out);
    word(b"0", out);
    length(b'$', payload.len(), out);
    payload.pieces(|piece| out.copy(Text::Bytes(piece)))?;
    out.put(END);
    word(b"REPLACE", out);
    Ok(())
}

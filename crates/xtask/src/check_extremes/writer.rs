//! Writes a dump by hand, a piece at a time. It has no checksum, as under `rdbchecksum no`.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::Path;

/// Each value has this byte once and no name has it, so that the values of an export can be counted.
pub const MARK: u8 = b'~';
pub const SAVED_AT: u64 = 1_800_000_000;

pub const STRING: u8 = 0;
pub const SET: u8 = 2;
pub const HASH: u8 = 4;
pub const ZSET: u8 = 5;
pub const QUICKLIST: u8 = 18;
pub const SET_LISTPACK: u8 = 20;
const STREAM: u8 = 21;
pub const SLOT_INFO: u8 = 0xf4;
pub const SELECT_DB: u8 = 0xfe;
pub const LZF: u8 = 0xc3;

pub struct Writer {
    out: BufWriter<File>,
    seed: u64,
}

impl Writer {
    pub fn create(path: &Path) -> Result<Self> {
        let mut dump = Self { out: BufWriter::with_capacity(256 << 10, File::create(path)?), seed: 1 };
        dump.raw(b"REDIS0012")?;
        for (name, value) in [("redis-ver", "7.4.7"), ("redis-bits", "64"), ("ctime", &SAVED_AT.to_string())] {
            dump.raw(&[0xfa])?.string(name)?.string(value)?;
        }
        dump.raw(&[SELECT_DB, 0])?;
        Ok(dump)
    }

    pub fn finish(mut self) -> Result<()> {
        self.raw(b"\xff\0\0\0\0\0\0\0\0")?.out.flush()
    }

    /// SplitMix64.
    pub fn random(&mut self) -> u64 {
        self.seed = self.seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.seed ^ self.seed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Replaces each `#` by a random digit, each `%` by a hexadecimal one, and each `?` by one of 64 characters.
    pub fn draw<const N: usize>(&mut self, form: &[u8; N]) -> [u8; N] {
        const CHARACTERS: &[u8; 64] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.";
        let (mut text, mut bits) = (*form, 0);
        for (place, byte) in text.iter_mut().enumerate() {
            bits = if place % 10 == 0 { self.random() } else { bits >> 6 };
            *byte = match *byte {
                b'#' => CHARACTERS[bits as usize % 64 % 10],
                b'%' => CHARACTERS[bits as usize % 16],
                b'?' => CHARACTERS[bits as usize % 64],
                literal => literal,
            };
        }
        text
    }

    pub fn raw(&mut self, bytes: &[u8]) -> Result<&mut Self> {
        self.out.write_all(bytes).map(|()| self)
    }

    pub fn repeat(&mut self, bytes: &[u8], times: u64) -> Result<&mut Self> {
        (0..times).try_for_each(|_| self.out.write_all(bytes)).map(|()| self)
    }

    pub fn length(&mut self, length: u64) -> Result<&mut Self> {
        match length {
            ..0x40 => self.raw(&[length as u8]),
            0x40..0x4000 => self.raw(&(0x4000 | length as u16).to_be_bytes()),
            0x4000..=0xffff_ffff => self.raw(&[0x80])?.raw(&(length as u32).to_be_bytes()),
            _ => self.raw(&[0x81])?.raw(&length.to_be_bytes()),
        }
    }

    pub fn string(&mut self, text: impl AsRef<[u8]>) -> Result<&mut Self> {
        self.length(text.as_ref().len() as u64)?.raw(text.as_ref())
    }

    pub fn drawn<const N: usize>(&mut self, form: &[u8; N]) -> Result<&mut Self> {
        let text = self.draw(form);
        self.string(text)
    }

    /// The next key expires this many seconds after the save.
    pub fn expiry(&mut self, seconds: u64) -> Result<&mut Self> {
        self.raw(&[0xfc])?.raw(&((SAVED_AT + seconds) * 1000).to_le_bytes())
    }

    pub fn key(&mut self, kind: u8, name: impl AsRef<[u8]>) -> Result<&mut Self> {
        self.raw(&[kind])?.string(name)
    }

    pub fn listpack(&mut self, entries: &Listpack) -> Result<&mut Self> {
        let header = listpack_header(entries.bytes.len() as u64, entries.count);
        self.length(entries.bytes.len() as u64 + 7)?.raw(&header)?.raw(&entries.bytes)?.raw(&[0xff])
    }

    /// A stream in nodes of 100 entries, the first `pending` of which one consumer has yet to acknowledge.
    pub fn stream(&mut self, name: &str, nodes: u64, pending: u64) -> Result<()> {
        const STEP: u8 = 37;
        let millis = |entry: u64| SAVED_AT * 500 + entry * u64::from(STEP);
        let id = |entry: u64| (u128::from(millis(entry)) << 64).to_be_bytes();
        let mut node = Listpack::default();
        node.int(100).int(0).int(1).text(b"state").int(0);
        for entry in 0..100 {
            // Flags that say "the same fields", the ID as two offsets, the value, and how many of those there were.
            node.int(2).int(entry * u16::from(STEP)).int(0).text(b"~shipped").int(4);
        }
        self.key(STREAM, name)?.length(nodes)?;
        for number in 0..nodes {
            self.string(id(number * 100))?.listpack(&node)?;
        }
        let entries = nodes * 100;
        for number in [entries, millis(entries - 1), 0, millis(0), 0, 0, 0, entries, 1] {
            self.length(number)?;
        }
        let now = (SAVED_AT * 1000).to_le_bytes();
        self.string("billing")?.length(millis(pending - 1))?.length(0)?.length(pending)?.length(pending)?;
        for entry in 0..pending {
            self.raw(&id(entry))?.raw(&now)?.length(1)?;
        }
        self.length(1)?.string("worker")?.raw(&now)?.raw(&now)?.length(pending)?;
        (0..pending).try_for_each(|entry| self.raw(&id(entry)).map(drop))
    }
}

/// The entries of a listpack.
#[derive(Default)]
pub struct Listpack {
    bytes: Vec<u8>,
    count: u64,
}

impl Listpack {
    /// Under 4,096.
    pub fn int(&mut self, number: u16) -> &mut Self {
        match number {
            ..128 => self.entry(&[number as u8], &[]),
            _ => self.entry(&(0xc000 | number).to_be_bytes(), &[]),
        }
    }

    /// Under 64 bytes.
    pub fn text(&mut self, text: &[u8]) -> &mut Self {
        self.entry(&[0x80 | text.len() as u8], text)
    }

    fn entry(&mut self, tag: &[u8], text: &[u8]) -> &mut Self {
        self.bytes.extend(tag.iter().chain(text).chain(&[(tag.len() + text.len()) as u8]));
        self.count += 1;
        self
    }
}

pub fn listpack_header(entry_bytes: u64, entries: u64) -> Vec<u8> {
    [&(entry_bytes as u32 + 7).to_le_bytes()[..], &(entries.min(0xffff) as u16).to_le_bytes()].concat()
}

//! Small dumps with a key of every type, as real servers wrote them.

use std::collections::BTreeMap;

use keyweight_analysis::rdb::{Batch, ErrorKind, Event, Reader, Scratch, Stop};

use crate::common::read;

pub const HEADER_LEN: usize = 9;
pub const SUBJECT: &str = "subject";

pub struct Specimen {
    /// With a checksum.
    pub bytes: Vec<u8>,
    /// Each key's name, and the offset at which it ends.
    pub keys: Vec<(Vec<u8>, usize)>,
}

impl Specimen {
    pub fn all() -> [Self; 3] {
        ["redis-6.2.6", "redis-8.8.0", "valkey-9.1.0"].map(Self::of)
    }

    /// For each type byte in the server's `types.rdb`, its shortest key with a compressed string and without.
    pub fn of(server: &str) -> Self {
        let dump = read(&format!("{server}/types.rdb"));
        let mut records = records(&dump);
        records.retain(|(_, record)| record.len() < 1000);
        records.sort_by_key(|(_, record)| std::cmp::Reverse(record.len()));
        let kind = |record: &[u8]| (record[if record[0] == 0xfc { 9 } else { 0 }], record.contains(&0xc3));
        let shortest = BTreeMap::from_iter(records.into_iter().map(|(name, record)| (kind(record), (name, record))));
        assert!(shortest.len() > 10);

        let (mut bytes, mut keys) = (dump[..HEADER_LEN].to_vec(), Vec::new());
        let subject = (SUBJECT.into(), &b"\x04\x07subject\x02\x01a\x011\x01b\x012"[..]);
        for (name, record) in [subject].into_iter().chain(shortest.into_values()) {
            bytes.extend(record);
            keys.push((name, bytes.len()));
        }
        bytes.push(0xff);
        let unsigned = [&bytes[..], &[1; 8]].concat();
        let error = Reader::new(&unsigned[..]).visit(|_| Ok(())).unwrap_err();
        let ErrorKind::Checksum { computed, .. } = error.kind() else { panic!("{error}") };
        bytes.extend(computed.to_le_bytes());
        Self { bytes, keys }
    }

    /// The keys that end at `offset` or ahead of it.
    pub fn keys_before(&self, offset: usize) -> &[(Vec<u8>, usize)] {
        &self.keys[..self.keys.partition_point(|(_, end)| *end <= offset)]
    }

    /// As `rdbchecksum no` writes it.
    pub fn without_checksum(&self) -> Vec<u8> {
        [&self.bytes[..self.bytes.len() - 8], &[0; 8]].concat()
    }
}

pub fn flipped(bytes: &[u8], bit: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[bit / 8] ^= 1 << (bit % 8);
    bytes
}

/// So many numbers from `range`, spread evenly and in no step with its bytes.
pub fn spread(range: std::ops::Range<usize>, count: usize) -> impl Iterator<Item = usize> {
    range.clone().step_by((range.len() / count) | 1)
}

/// Each key's name and its bytes.
fn records(dump: &[u8]) -> Vec<(Vec<u8>, &[u8])> {
    let mut batch = Batch::default();
    Reader::new(dump).read_batch(&mut batch).unwrap();
    let (mut cursor, mut records) = (batch.cursor(), Vec::new());
    loop {
        let (mut name, mut len) = (Vec::new(), None);
        let mut to_end_of_key = |event: Event<'_>| {
            match event {
                Event::Key(key) => name = key.name.read(&mut Scratch::default())?.to_vec(),
                Event::EndKey { stored_len } => len = Some(stored_len as usize),
                _ => {}
            }
            if len.is_some() { Err(Stop::Enough) } else { Ok(()) }
        };
        cursor.visit(&mut to_end_of_key).unwrap();
        let Some(len) = len else { return records };
        let end = batch.stored_len() - cursor.rest().len();
        records.push((name, &dump[end - len..end]));
    }
}

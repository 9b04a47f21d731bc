//! Values in the form that `DUMP` gives and `RESTORE` takes: a type byte, the value, a format version and a checksum.

use crc_fast::{CrcAlgorithm, Digest};
use keyweight_analysis::rdb::{ModuleId, StreamInfo};
use keyweight_analysis::values::{Spool, Step, Text};

/// A start of our own making, and then the dump's own bytes.
pub struct Payload<'p> {
    start: Vec<u8>,
    stored: Text<'p>,
    /// The first format that has the type, so that every server that knows the type takes it.
    version: u16,
}

impl<'p> Payload<'p> {
    pub fn of_module(id: ModuleId, stored: &'p Spool) -> Self {
        let mut start = vec![7];
        push_length(id.0, &mut start);
        Self { start, stored: stored.text(), version: 8 }
    }

    /// A stream with its groups and idempotency state but no entries. Its IDs are zero, so that any entry can be added.
    pub fn of_stream_state(info: &StreamInfo, stored: &'p Spool) -> Self {
        let (type_byte, version) = match info.version {
            1 => (15, 9),
            2 => (19, 10),
            3 => (21, 11),
            4 => (26, 13),
            _ => (27, 14),
        };
        // No nodes, no entries, and the last ID.
        let mut start = vec![type_byte, 0, 0, 0, 0];
        if let Some(added) = info.entries_added {
            // The first ID and the highest deleted one.
            start.extend([0; 4]);
            push_length(added, &mut start);
        }
        push_length(info.groups, &mut start);
        Self { start, stored: stored.text(), version }
    }

    pub fn len(&self) -> u64 {
        (self.start.len() + size_of::<u16>() + size_of::<u64>()) as u64 + self.stored.len()
    }

    pub fn pieces(&self, mut take: impl FnMut(&[u8]) -> Step) -> Step {
        let mut digest = Digest::new(CrcAlgorithm::Crc64Redis);
        for part in [Text::Bytes(&self.start), self.stored, Text::Bytes(&self.version.to_le_bytes())] {
            part.pieces(&mut |piece| {
                digest.update(piece);
                take(piece)
            })?;
        }
        take(&digest.finalize().to_le_bytes())
    }
}

/// A length in its 64-bit form, which holds any.
fn push_length(length: u64, bytes: &mut Vec<u8>) {
    bytes.push(0x81);
    bytes.extend(length.to_be_bytes());
}

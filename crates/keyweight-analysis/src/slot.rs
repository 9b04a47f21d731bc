//! Cluster slots and hash tags.

use crc::{CRC_16_XMODEM, Crc, Table};

/// How many slots a cluster has.
pub const SLOTS: usize = 16384;

const BLOCK: usize = 16;
static CRC16: Crc<u16, Table<BLOCK>> = Crc::<u16, Table<BLOCK>>::new(&CRC_16_XMODEM);

/// The text between a name's first `{` and the next `}`, unless it is empty. Keys with the same tag share a slot.
#[inline]
pub fn hash_tag(name: &[u8]) -> Option<&[u8]> {
    let rest = &name[memchr::memchr(b'{', name)? + 1..];
    Some(&rest[..memchr::memchr(b'}', rest)?]).filter(|tag| !tag.is_empty())
}

/// The server's answer to `CLUSTER KEYSLOT`.
///
/// ```
/// use keyweight_analysis::slot::slot_of;
///
/// assert_eq!(slot_of(b"123456789"), 0x31c3);
/// assert_eq!(slot_of(b"cart:{123456789}:7"), 0x31c3);
/// ```
#[inline]
pub fn slot_of(name: &[u8]) -> u16 {
    let text = hash_tag(name).unwrap_or(name);
    // The library is quick on whole blocks only, and zeros in front do not change this checksum.
    let (odd, blocks) = text.split_at(text.len() % BLOCK);
    let mut first = [0; 2 * BLOCK];
    match text.first_chunk::<BLOCK>() {
        Some(start) => first[BLOCK - odd.len()..][..BLOCK].copy_from_slice(start),
        None => first[BLOCK - odd.len()..BLOCK].copy_from_slice(odd),
    }
    let mut digest = CRC16.digest();
    digest.update(&first[..BLOCK]);
    digest.update(blocks);
    digest.finalize() % SLOTS as u16
}

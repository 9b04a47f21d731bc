//! Cluster slots and hash tags.

use crc::{CRC_16_XMODEM, Crc, Table};
use wide::u8x16;

use crate::block::{self, BLOCK};

/// How many slots a cluster has.
pub const SLOTS: usize = 16384;

static CRC16: Crc<u16, Table<BLOCK>> = Crc::<u16, Table<BLOCK>>::new(&CRC_16_XMODEM);

/// The text between a name's first `{` and the next `}`, unless it is empty. Keys with the same tag share a slot.
#[inline(always)]
pub fn hash_tag(name: &[u8]) -> Option<&[u8]> {
    if may_have_brace(name) { between_braces(name) } else { None }
}

/// Rules out names of the usual lengths without a call or a loop.
#[inline(always)]
fn may_have_brace(name: &[u8]) -> bool {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    match name.len() {
        BLOCK..=64 => (braces(name, 0) | braces(name, 16) | braces(name, 32) | braces(name, 48)).any(),
        8..BLOCK => [name.first_chunk(), name.last_chunk()].into_iter().flatten().any(|word| {
            let zero_at_braces = u64::from_ne_bytes(*word) ^ (ONES * u64::from(b'{'));
            zero_at_braces.wrapping_sub(ONES) & !zero_at_braces & (ONES << 7) != 0
        }),
        _ => true,
    }
}

/// The braces in the block at `start`, or in the last block if the name ends before that one does.
#[inline(always)]
fn braces(name: &[u8], start: usize) -> u8x16 {
    let block = name[start.min(name.len() - BLOCK)..].first_chunk().copied().unwrap_or_default();
    u8x16::from_array(block).simd_eq(u8x16::splat(b'{'))
}

#[inline(never)]
fn between_braces(name: &[u8]) -> Option<&[u8]> {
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
    // Zeros in front do not change this checksum.
    let (first, blocks) = block::right_aligned(text);
    blocks.iter().fold(crc_after(0, &first), crc_after) % SLOTS as u16
}

/// The library's step for a block, which its `update` wraps in a call and two loops.
#[inline(always)]
fn crc_after(crc: u16, block: &[u8; BLOCK]) -> u16 {
    let share = |place: usize, byte: u8| CRC16.table()[BLOCK - 1 - place][usize::from(byte)];
    let [high, low] = crc.to_be_bytes();
    (2..BLOCK).fold(0, |sum, place| sum ^ share(place, block[place]))
        ^ share(0, block[0] ^ high)
        ^ share(1, block[1] ^ low)
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_of_every_length_get_the_plain_checksum() {
        let plain = crc::Crc::<u16, crc::NoTable>::new(&crc::CRC_16_XMODEM);
        let name = Vec::from_iter((0..400u32).map(|number| (number * 37 % 113) as u8));
        for name in (0..name.len()).map(|len| &name[..len]) {
            assert_eq!(super::slot_of(name), plain.checksum(name) % 16384);
        }
    }

    #[test]
    fn a_tag_is_found_at_every_place_in_names_of_every_length() {
        for (len, place) in (3..80).flat_map(|len| (0..=len - 3).map(move |place| (len, place))) {
            let mut name = vec![b'z'; len];
            assert_eq!(super::hash_tag(&name), None);
            name[place..place + 3].copy_from_slice(b"{t}");
            assert_eq!(super::hash_tag(&name), Some(&b"t"[..]), "at {place} of {len}");
        }
    }
}

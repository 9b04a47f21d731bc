//! Names as vectors.

/// The bytes in a vector.
pub(crate) const BLOCK: usize = 16;

/// A name that is shorter than a block, and then zeros.
///
/// It is put together in registers, because a load that spans several small stores has to wait for them.
#[inline(always)]
pub(crate) fn padded(name: &[u8]) -> [u8; BLOCK] {
    let value = match (name.first_chunk(), name.last_chunk(), name.first_chunk(), name.last_chunk()) {
        (Some(&first), Some(&last), ..) => {
            u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << (8 * (name.len() - 8))
        }
        (.., Some(&first), Some(&last)) => (u64::from(u32::from_le_bytes(first))
            | u64::from(u32::from_le_bytes(last)) << (8 * (name.len() - 4)))
            .into(),
        _ => name.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)).into(),
    };
    value.to_le_bytes()
}

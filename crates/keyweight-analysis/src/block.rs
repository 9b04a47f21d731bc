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

/// Zeros and the start of a name, and then the rest of it in whole blocks. Checksums are several times quicker on those
/// than on single bytes.
#[inline(always)]
pub(crate) fn right_aligned(name: &[u8]) -> ([u8; BLOCK], &[[u8; BLOCK]]) {
    let blocks = name.get(1..).unwrap_or_default().as_rchunks().1;
    let start = u128::from_le_bytes(name.first_chunk().copied().unwrap_or_else(|| padded(name)));
    let zeros = (blocks.len() + 1) * BLOCK - name.len();
    (start.unbounded_shl(8 * zeros as u32).to_le_bytes(), blocks)
}

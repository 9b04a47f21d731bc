//! Numbers as text.

use keyweight_analysis::rdb::StreamId;
use keyweight_analysis::values::Out;

#[inline(always)]
pub fn integer(number: impl itoa::Integer, out: &mut Out<'_>) {
    out.put(itoa::Buffer::new().format(number).as_bytes());
}

/// Gives `take` the shortest text that reads back as the same score: also `-0.0`, `inf`, `-inf` or `NaN`.
#[inline(always)]
pub fn with_score<T>(score: f64, take: impl FnOnce(&[u8]) -> T) -> T {
    const LAST_EXACT_INTEGER: u64 = 1 << 53;
    let whole = score as i64;
    if (whole as f64).to_bits() == score.to_bits() && whole.unsigned_abs() <= LAST_EXACT_INTEGER {
        take(itoa::Buffer::new().format(whole).as_bytes())
    } else {
        take(zmij::Buffer::new().format(score).as_bytes())
    }
}

#[inline]
pub fn stream_id(id: StreamId, out: &mut Out<'_>) {
    integer(id.ms, out);
    out.put(b"-");
    integer(id.sequence, out);
}

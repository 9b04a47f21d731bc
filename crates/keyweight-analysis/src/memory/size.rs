//! Sizes as people and redis.conf write them.

/// Text that is not a size.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a size; write one such as 512, 10kb (10,240 bytes), 10k (10,000 bytes) or 1.5GiB")]
pub struct SizeError(String);

/// Reads a size as Redis does: `1kb` is 1024 bytes and `1k` is 1000, in any letter case. `KiB`, `MiB`, `GiB`, `TiB` and
/// fractions of a unit work too.
///
/// ```
/// use keyweight_analysis::memory::parse_size;
///
/// assert_eq!(["1k", "1KB", "1.5 MiB"].map(parse_size), [Ok(1000), Ok(1024), Ok(1_572_864)]);
/// ```
pub fn parse_size(text: &str) -> Result<u64, SizeError> {
    bytes(&text.trim().to_ascii_lowercase()).ok_or_else(|| SizeError(text.into()))
}

fn bytes(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let unit: u128 = match unit.trim_start().as_bytes() {
        [] | b"b" => 1,
        [prefix, rest @ ..] => {
            let power = b"kmgt".iter().position(|known| known == prefix)? as u32 + 1;
            match rest {
                [] => 1000u128.pow(power),
                b"b" | b"ib" => 1024u128.pow(power),
                _ => return None,
            }
        }
    };
    // Without a unit, `1.000` may well mean a thousand.
    let (whole, fraction) = number.split_once('.').filter(|_| unit > 1).unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    (digits.checked_mul(unit)? / 10u128.checked_pow(fraction.len().try_into().ok()?)?).try_into().ok()
}

//! Times as text.

use jiff::{SignedDuration, civil};

pub(crate) const HOUR: u64 = 3600;
pub(crate) const DAY: u64 = 24 * HOUR;
pub(crate) const YEAR: u64 = 365 * DAY;
const DAY_MS: i64 = 86_400_000;

/// Unix milliseconds as RFC 3339 in UTC. A year past 9999 just has more digits.
///
/// ```
/// use keyweight_analysis::time::rfc3339;
///
/// assert_eq!(rfc3339(4_102_444_800_007), "2100-01-01T00:00:00.007Z");
/// assert_eq!(rfc3339(i64::MAX), "292278994-08-17T07:12:55.807Z");
/// ```
pub fn rfc3339(ms: i64) -> String {
    let (day, clock) = split(ms);
    date(day).chars().chain(clock.map(char::from)).collect()
}

/// Unix seconds for people, such as `2027-01-02 03:04:05 UTC`.
pub fn readable(seconds: i64) -> String {
    rfc3339(seconds.saturating_mul(1000)).replace('T', " ").replace(".000Z", " UTC")
}

/// Each minute of a day as `Thh:mm:`, each second as `ss.` and each millisecond as `mmmZ`, in its place in a clock.
static MINUTES: [u64; 1440] = clock_table(b"T00:00:\0", &[(1, 600, 10), (2, 60, 10), (4, 10, 6), (5, 1, 10)]);
static SECONDS: [u64; 60] = clock_table(b":00.\0\0\0\0", &[(1, 10, 10), (2, 1, 10)]);
static MILLIS: [u64; 1000] = clock_table(b"\x00\x00\x00\x00000Z", &[(4, 100, 10), (5, 10, 10), (6, 1, 10)]);

/// For each digit: its place, what it is worth, and where it wraps.
const fn clock_table<const N: usize>(zero: &[u8; 8], digits: &[(usize, usize, usize)]) -> [u64; N] {
    let (mut table, mut step) = ([u64::from_le_bytes(*zero); N], 0);
    while step < N * digits.len() {
        let (number, (place, worth, wrap)) = (step / digits.len(), digits[step % digits.len()]);
        table[number] += ((number / worth % wrap) as u64) << (8 * place);
        step += 1;
    }
    table
}

/// The number of the day since 1970, and the time of day as `Thh:mm:ss.mmmZ`.
#[inline(always)]
pub fn split(ms: i64) -> (i64, [u8; 14]) {
    let within = ms.rem_euclid(DAY_MS) as usize;
    let (minute, rest) = (within / 60_000, within % 60_000);
    let mut clock = [0; 14];
    clock[..8].copy_from_slice(&MINUTES[minute].to_le_bytes());
    clock[6..].copy_from_slice(&(SECONDS[rest / 1000] | MILLIS[rest % 1000]).to_le_bytes());
    (ms.div_euclid(DAY_MS), clock)
}

/// A day since 1970 as `YYYY-MM-DD`.
pub fn date(day: i64) -> String {
    // The library stops at year 9999, but the calendar repeats every 400 years.
    const CYCLE_DAYS: i64 = 146_097;
    let date = civil::date(1970, 1, 1) + SignedDuration::from_hours(day.rem_euclid(CYCLE_DAYS) * 24);
    let year = i64::from(date.year()) + day.div_euclid(CYCLE_DAYS) * 400;
    format!("{year:04}-{:02}-{:02}", date.month(), date.day())
}

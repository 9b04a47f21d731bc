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

/// Each number below 100 as two digits.
static PAIRS: [[u8; 2]; 100] = {
    let mut pairs = [[0; 2]; 100];
    let mut number = 0;
    while number < 100 {
        pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
        number += 1;
    }
    pairs
};

/// The number of the day since 1970, and the time of day as `Thh:mm:ss.mmmZ`.
#[inline(always)]
pub fn split(ms: i64) -> (i64, [u8; 14]) {
    let within = ms.rem_euclid(DAY_MS) as u32;
    let (seconds, millis) = (within / 1000, within % 1000);
    let pair = |number: u32| PAIRS[number as usize];
    let ([h, hh], [m, mm], [s, ss]) = (pair(seconds / 3600), pair(seconds / 60 % 60), pair(seconds % 60));
    let ([_, f], [ff, fff]) = (pair(millis / 100), pair(millis % 100));
    (ms.div_euclid(DAY_MS), [b'T', h, hh, b':', m, mm, b':', s, ss, b'.', f, ff, fff, b'Z'])
}

/// A day since 1970 as `YYYY-MM-DD`.
pub fn date(day: i64) -> String {
    // The library stops at year 9999, but the calendar repeats every 400 years.
    const CYCLE_DAYS: i64 = 146_097;
    let date = civil::date(1970, 1, 1) + SignedDuration::from_hours(day.rem_euclid(CYCLE_DAYS) * 24);
    let year = i64::from(date.year()) + day.div_euclid(CYCLE_DAYS) * 400;
    format!("{year:04}-{:02}-{:02}", date.month(), date.day())
}

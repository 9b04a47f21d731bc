//! What a sorted set's score becomes when the loader packs it. Only the length of its text matters.

use std::io::Write;

use super::blob::Entry;
use super::facts::Scores;

impl Scores {
    #[inline(always)]
    pub fn entry(self, score: f64) -> Entry {
        let whole_bits = if self == Self::Text { 52 } else { 62 };
        let whole = score as i64;
        if whole as f64 == score && whole.unsigned_abs() <= 1 << whole_bits {
            let minus_zero = self == Self::Text && whole == 0 && score.is_sign_negative();
            return if minus_zero { Entry::Text(2) } else { Entry::Integer(whole) };
        }
        self.printed_entry(score)
    }

    #[inline(never)]
    fn printed_entry(self, score: f64) -> Entry {
        let (whole, sign) = (score as i64, u64::from(score.is_sign_negative()));
        if !score.is_finite() {
            return Entry::Text(sign + 3);
        }
        let (len, is_digits) = if self == Self::Grisu { grisu_text(score.abs()) } else { printf_text(score.abs()) };
        // A blob keeps any text that reads as an integer as one.
        if is_digits && score.abs() < i64::MAX as f64 { Entry::Integer(whole) } else { Entry::Text(sign + len) }
    }
}

/// A positive number as `digits` significant digits, the first of which stands for 10 to the `exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i32,
    exponent: i32,
}

impl Decimal {
    /// The length without an exponent, and whether there is no point either.
    fn plain(self) -> (u64, bool) {
        let decimals = (self.digits - 1 - self.exponent).max(0);
        ((self.exponent.max(0) + 1 + decimals + i32::from(decimals > 0)) as u64, decimals == 0)
    }

    fn scientific(self, least_exponent_digits: u32) -> (u64, bool) {
        let exponent_digits = (self.exponent.unsigned_abs().max(1).ilog10() + 1).max(least_exponent_digits);
        ((self.digits + i32::from(self.digits > 1) + 2) as u64 + u64::from(exponent_digits), false)
    }
}

/// `%.17g`.
fn printf_text(number: f64) -> (u64, bool) {
    let mut buffer = [0; 32];
    let mut unused = &mut buffer[..];
    // The longest such text has 23 bytes.
    let _ = write!(unused, "{number:.16e}");
    let len = 32 - unused.len();
    let (mantissa, exponent) =
        str::from_utf8(&buffer[..len]).ok().and_then(|it| it.split_once('e')).unwrap_or_default();
    let decimal =
        Decimal { digits: mantissa.trim_end_matches('0').len() as i32 - 1, exponent: exponent.parse().unwrap_or(0) };
    if (-4..17).contains(&decimal.exponent) { decimal.plain() } else { decimal.scientific(2) }
}

/// The servers' `fpconv_dtoa`.
fn grisu_text(number: f64) -> (u64, bool) {
    let decimal = grisu2(number);
    let last_place = decimal.exponent + 1 - decimal.digits;
    let is_plain = (-6..8).contains(&last_place) || (last_place < 0 && decimal.exponent.abs() < 4);
    if is_plain { decimal.plain() } else { decimal.scientific(1) }
}

/// Loitsch's Grisu2, as far as counting digits. Now and then it needs more than the fewest, so no exact printer will do.
fn grisu2(number: f64) -> Decimal {
    const HIDDEN_BIT: u64 = 1 << 52;
    let (stored, biased) = (number.to_bits() % HIDDEN_BIT, (number.to_bits() >> 52) as i32);
    let (mantissa, exponent) = if biased == 0 { (stored, -1074) } else { (stored + HIDDEN_BIT, biased - 1075) };

    // The numbers that read back as this one lie between the midpoints to its neighbours.
    let shift = (4 * mantissa + 2).leading_zeros();
    let upper = (4 * mantissa + 2) << shift;
    let lower = (4 * mantissa - if mantissa == HIDDEN_BIT { 1 } else { 2 }) << shift;
    let exponent = exponent - 2 - shift as i32;

    // Scaling leaves between 32 and 60 bits after the binary point.
    let guess = (f64::from(-(exponent + 87)) * std::f64::consts::LOG10_2) as i32;
    let mut index = ((guess - LEAST_POWER) / POWER_STEP) as usize;
    let point = |index: usize| -(exponent + POWERS[index].1 + 64);
    while !(32..=60).contains(&point(index)) {
        index = if point(index) > 60 { index + 1 } else { index - 1 };
    }
    let scaled = |bound: u64| (u128::from(bound) * u128::from(POWERS[index].0) + (1 << 63)) >> 64;
    let (upper, lower) = (scaled(upper) - 1, scaled(lower) + 1);

    // Digits of the upper bound are taken until what is left of it lies within the interval.
    let (point, mut width) = (point(index), upper - lower);
    let leading_place = ((upper >> point) as u64).max(1).ilog10();
    let exponent = leading_place as i32 - LEAST_POWER - POWER_STEP * index as i32;
    let mut digits = 0;
    for place in (0..=leading_place).rev() {
        digits += 1;
        let whole_rest = (upper >> point) as u64 % 10u64.pow(place);
        if (u128::from(whole_rest) << point) + upper % (1 << point) <= width {
            return Decimal { digits, exponent };
        }
    }
    let mut rest = upper % (1 << point);
    while rest >= width {
        (rest, width, digits) = (rest * 10 % (1 << point), width * 10, digits + 1);
    }
    Decimal { digits, exponent }
}

const LEAST_POWER: i32 = -348;
const POWER_STEP: i32 = 8;

/// Every eighth power of ten, as 64 rounded bits and a power of two.
static POWERS: [(u64, i32); 87] = {
    let mut powers = [(0, 0); 87];
    let mut index = 0;
    while index < powers.len() {
        let mut left = LEAST_POWER + POWER_STEP * index as i32;
        let (mut mantissa, mut exponent) = (1u128 << 123, -123);
        while left != 0 {
            mantissa = if left > 0 { mantissa * 10 } else { (mantissa << 4) / 10 };
            exponent -= if left > 0 { 0 } else { 4 };
            let excess = 4 - mantissa.leading_zeros();
            (mantissa, exponent, left) = (mantissa >> excess, exponent + excess as i32, left - left.signum());
        }
        powers[index] = (((mantissa + (1 << 59)) >> 60) as u64, exponent + 60);
        index += 1;
    }
    powers
};

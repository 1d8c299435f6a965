//! The values that devices send in place of a reading.

/// The widths of the signed and unsigned registers that meters use.
const REGISTER_BITS: [u32; 6] = [15, 16, 23, 24, 31, 32];
const NINES: [f64; 7] = [9999.0, 99_999.0, 999_999.0, 9_999_999.0, 99_999_999.0, 999_999_999.0, 9_999_999_999.0];
/// A gateway scales a register by one of these before it passes the code on.
const DIVISORS: [f64; 4] = [1.0, 10.0, 100.0, 1000.0];
/// A code may have passed through single precision.
const TOLERANCE: f64 = 1e-7;
/// Devices also send the largest number of single precision, rounded in many ways.
const LEAST_FLOAT_CODE: f64 = 1e38;

const WHOLE_CODES: usize = 3 * REGISTER_BITS.len() + NINES.len();

/// Every positive code, ascending. Three nines count only as a whole number: 99.9 is an everyday reading.
static CODES: [f64; WHOLE_CODES * DIVISORS.len() + 1] = {
    let mut codes = [999.0; WHOLE_CODES * DIVISORS.len() + 1];
    let mut sorted = 1;
    while sorted < codes.len() {
        let (number, divisor) = ((sorted - 1) / DIVISORS.len(), DIVISORS[sorted % DIVISORS.len()]);
        let whole = match number.checked_sub(NINES.len()) {
            None => NINES[number],
            Some(number) => ((1_u64 << REGISTER_BITS[number / 3]) - number as u64 % 3) as f64,
        };
        let mut place = sorted;
        while place > 0 && codes[place - 1] > whole / divisor {
            codes[place] = codes[place - 1];
            place -= 1;
        }
        codes[place] = whole / divisor;
        sorted += 1;
    }
    codes
};

/// A bit for each [`bucket`] that a code may fall in. All but one or two readings in a hundred are settled by it.
static NEAR_CODES: [u64; BUCKETS / 64] = {
    let (mut bits, mut end) = ([0; BUCKETS / 64], 0);
    while end < 2 * CODES.len() {
        let at = bucket(CODES[end / 2] * [1.0 - 2.0 * TOLERANCE, 1.0 + 2.0 * TOLERANCE][end % 2]);
        bits[at / 64] |= 1 << (at % 64);
        end += 1;
    }
    bits
};
const BUCKETS: usize = 1 << 14;

/// The last six bits of a number's exponent, and the first eight of its fraction.
const fn bucket(value: f64) -> usize {
    (value.to_bits() >> 44) as usize % BUCKETS
}

/// Whether a value is one that devices send for "no reading". A real reading may have such a value too.
///
/// The codes are 2ⁿ, 2ⁿ − 1 and 2ⁿ − 2 for n = 15, 16, 23, 24, 31 and 32, and rows of four to ten nines, with the point
/// moved left by up to three places. So are 999, and anything from 10³⁸. Each may have either sign.
#[inline]
pub fn is_code(value: f64) -> bool {
    let size = value.abs();
    if NEAR_CODES[bucket(size) / 64] >> (bucket(size) % 64) & 1 == 0 {
        return size * (1.0 + TOLERANCE) >= LEAST_FLOAT_CODE;
    }
    let next = CODES.partition_point(|&code| code < size * (1.0 - TOLERANCE));
    size * (1.0 + TOLERANCE) >= CODES.get(next).copied().unwrap_or(LEAST_FLOAT_CODE)
}

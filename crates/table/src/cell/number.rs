//! Numbers as people write them: either decimal mark, grouped thousands, signs of several kinds.

use clap::ValueEnum;

/// What stands between the whole part and the fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Mark {
    Point,
    Comma,
}

/// What one cell tells about its file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    NotANumber,
    /// `12`: the same under either mark.
    Neutral(f64),
    /// `1.234`: a number under either mark, but not the same one.
    Ambiguous,
    Shows(Mark),
}

/// A finite `f64` needs 17 digits, so a longer cell is a code, unless it is written plainly.
const LONGEST_SPELLING: usize = 64;

/// Whether the cell says that there is no value.
pub fn is_missing(cell: &str) -> bool {
    const SPELLINGS: [&str; 13] = ["", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "\\n", "-", "--", "–", "—"];
    cell.len() <= 4 && SPELLINGS.iter().any(|spelling| cell.eq_ignore_ascii_case(spelling))
}

/// As [`is_missing`], where a number belongs. Elsewhere `None` may be a name, as of a fault class.
pub fn is_missing_number(cell: &str) -> bool {
    is_missing(cell) || cell.eq_ignore_ascii_case("none") || is_fault(cell)
}

/// Whether the cell is what a spreadsheet, an energy monitor or a historian writes where it failed to get a number.
pub fn is_fault(cell: &str) -> bool {
    const SPREADSHEETS: [&str; 6] = ["#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];
    const MONITORS: [&str; 3] = ["unavailable", "unknown", "No CT"];
    const HISTORIANS: [&str; 9] = [
        "I/O Timeout",
        "Bad",
        "Bad Input",
        "Comm Fail",
        "Shutdown",
        "Pt Created",
        "Calc Failed",
        "No Data",
        "Scan Off",
    ];
    !cell.starts_with(|first: char| first.is_ascii_digit())
        && SPREADSHEETS.iter().chain(&MONITORS).chain(&HISTORIANS).any(|fault| cell.eq_ignore_ascii_case(fault))
}

pub fn evidence(cell: &str) -> Evidence {
    match (parse(cell, Mark::Point), parse(cell, Mark::Comma)) {
        (None, None) => Evidence::NotANumber,
        (Some(_), None) => Evidence::Shows(Mark::Point),
        (None, Some(_)) => Evidence::Shows(Mark::Comma),
        (Some(point), Some(comma)) if point == comma => Evidence::Neutral(point),
        _ => Evidence::Ambiguous,
    }
}

/// The value of nearly every cell, quickly: up to 15 digits, with a minus and a known mark at most.
///
/// Those digits and a power of ten are both exact in an `f64`, so their quotient is correctly rounded.
#[inline(always)]
pub fn parse_short(cell: &[u8], mark: Option<Mark>) -> Option<f64> {
    take_short(cell, mark).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// As [`parse_short`], for a number at the start of `bytes`. Gives the bytes after it too.
#[inline(always)]
pub fn take_short(bytes: &[u8], mark: Option<Mark>) -> Option<(f64, &[u8])> {
    const TENS: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

    let negative = *bytes.first()? == b'-';
    let bytes = &bytes[usize::from(negative)..];
    let (whole, fraction) = take_digits(bytes, 0);
    let (size, rest) = match (fraction, mark) {
        _ if fraction.len() == bytes.len() => return None,
        ([b'.', fraction @ ..], Some(Mark::Point)) | ([b',', fraction @ ..], Some(Mark::Comma)) => {
            let (digits, rest) = take_digits(fraction, whole);
            (digits as f64 / TENS.get(fraction.len() - rest.len())?, rest)
        }
        _ => (whole as f64, fraction),
    };
    (bytes.len() - rest.len() < TENS.len()).then_some((if negative { -size } else { size }, rest))
}

/// Appends the leading digits of `bytes` to `value`, and gives the bytes after them. Past 18 digits it wraps.
#[inline]
pub fn take_digits(mut bytes: &[u8], mut value: i64) -> (i64, &[u8]) {
    while let [digit @ b'0'..=b'9', rest @ ..] = bytes {
        (value, bytes) = (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), rest);
    }
    (value, bytes)
}

/// The value of eight digits, in three multiplications: neighbours are joined into twos, fours and then eight.
#[inline(always)]
pub fn eight_digits(digits: [u8; 8]) -> Option<i64> {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;

    let ones = u64::from_le_bytes(digits) ^ (0x30 * EACH_BYTE);
    if (ones | ones.wrapping_add(6 * EACH_BYTE)) & (0xF0 * EACH_BYTE) != 0 {
        return None;
    }
    let twos = (ones * 10 + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(i64::from(fours.wrapping_mul(10_000).wrapping_add(fours >> 32) as u32))
}

/// The cell's value, if it is a finite number under `mark`.
pub fn parse(cell: &str, mark: Mark) -> Option<f64> {
    let plain = || if mark == Mark::Point { fast_float2::parse(cell).ok() } else { None };
    plain().or_else(|| parse_dressed(cell, mark)).filter(|value: &f64| value.is_finite())
}

fn parse_dressed(cell: &str, mark: Mark) -> Option<f64> {
    if let Some(flag) = ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)) {
        return Some(flag as f64);
    }
    if let Some(percent) = cell.strip_suffix(['%', '％']) {
        return Some(parse_signed(percent.trim_end(), mark)? / 100.0);
    }
    parse_signed(cell, mark)
}

fn parse_signed(cell: &str, mark: Mark) -> Option<f64> {
    const MINUS: [char; 4] = ['-', '−', '－', '–'];
    let negative = cell
        .strip_prefix(MINUS)
        .or_else(|| cell.strip_suffix(MINUS))
        .or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
    match negative {
        Some(size) => Some(-parse_unsigned(size, mark)?),
        None => parse_unsigned(cell.strip_prefix('+').unwrap_or(cell), mark),
    }
}

fn parse_unsigned(cell: &str, mark: Mark) -> Option<f64> {
    let mut plain = [0; LONGEST_SPELLING];
    let mut length = 0;
    let mut last_group_at = None;
    let mut whole_digits = None;
    for character in cell.chars() {
        let byte = match (character, mark) {
            ('0'..='9', _) => character as u8,
            ('０'..='９', _) => b'0' + (character as u32 - '０' as u32) as u8,
            ('.' | '．', Mark::Point) | (',' | '，', Mark::Comma) => b'.',
            ('e' | 'E', _) => b'e',
            ('+' | '-', _) if plain[..length].ends_with(b"e") => character as u8,
            ('.' | ',' | '，' | '\'' | '’' | ' ' | '\u{a0}' | '\u{2009}' | '\u{202f}', _) => {
                let fits = match last_group_at.replace(length) {
                    None => (1..=3).contains(&length) && plain[0] != b'0',
                    Some(at) => length == at + 3,
                };
                if fits && whole_digits.is_none() {
                    continue;
                }
                return None;
            }
            _ => return None,
        };
        if !byte.is_ascii_digit() {
            whole_digits.get_or_insert(length);
        }
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    if last_group_at.is_some_and(|at| whole_digits.unwrap_or(length) != at + 3) {
        return None;
    }
    fast_float2::parse(&plain[..length]).ok()
}

/// A multiplier, written as `40` or as a transformer's `200/5`.
pub fn ratio(text: &str) -> Option<f64> {
    let (primary, secondary) = text.split_once(['/', ':']).unwrap_or((text, "1"));
    let [primary, secondary] = [primary, secondary].map(|part| part.trim().parse::<f64>().ok());
    Some(primary? / secondary?).filter(|ratio| ratio.is_finite() && *ratio > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_value() {
        let point = [
            ("1,234.5", 1234.5),
            ("1'234'567", 1_234_567.0),
            ("−2.5", -2.5),
            ("2.5-", -2.5),
            ("(1,000)", -1000.0),
            ("１２．５", 12.5),
            ("50 %", 0.5),
            ("TRUE", 1.0),
        ];
        for (cell, value) in point {
            assert_eq!(parse(cell, Mark::Point), Some(value), "{cell}");
        }
        for (cell, value) in [("1.234,5", 1234.5), ("1\u{a0}234,5", 1234.5), ("1,5E-03", 0.0015)] {
            assert_eq!(parse(cell, Mark::Comma), Some(value), "{cell}");
        }
    }

    #[test]
    fn the_quick_way_gives_the_standard_library_s_bits() {
        let mut rng = gridlens::base::Rng::new(0);
        for _ in 0..20_000 {
            let digits = (rng.bits() % 10_u64.pow(1 + rng.below(14) as u32)).to_string();
            let (whole, fraction) = digits.split_at(1 + rng.below(digits.len()));
            let cell = format!("{}{whole}.{fraction}", ["", "-"][rng.below(2)]);
            assert_eq!(parse_short(cell.as_bytes(), Some(Mark::Point)), cell.parse().ok(), "{cell}");
            let eight: [u8; 8] = std::array::from_fn(|_| b'/' + rng.below(12) as u8);
            assert_eq!(eight_digits(eight), str::from_utf8(&eight).unwrap().parse().ok());
        }
    }

    #[test]
    fn only_a_group_of_three_is_ambiguous() {
        assert_eq!(evidence("1.234"), Evidence::Ambiguous);
        assert_eq!(evidence("0.234"), Evidence::Shows(Mark::Point));
        assert_eq!(evidence("1234,567"), Evidence::Shows(Mark::Comma));
        assert_eq!(evidence("1.234.567"), Evidence::Shows(Mark::Comma));
        assert_eq!(evidence("1 234"), Evidence::Neutral(1234.0));
    }

    #[test]
    fn near_misses_are_not_numbers() {
        for cell in ["10.03.2021", "1,23,4", "12 kW", "inf", "1e999", "--5", "1-2", "e5", "1 2"] {
            assert_eq!(evidence(cell), Evidence::NotANumber, "{cell}");
        }
    }
}

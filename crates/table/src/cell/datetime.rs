//! The syntax of one date or time. What needs the whole column is settled by its readers.

use clap::ValueEnum;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

pub use gridlens::base::time::DAY_MS;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

const HALVES: [&str; 6] = ["am", "pm", "a.m.", "p.m.", "a. m.", "p. m."];

/// Which of a date's three numbers is which.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

impl DateOrder {
    pub const ALL: [Self; 3] = [Self::Dmy, Self::Mdy, Self::Ymd];
}

/// A date's three numbers, in the order written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrittenDate {
    numbers: [i16; 3],
    /// Set when the cell itself shows the order, by a leading full year or a month's name.
    pub order: Option<DateOrder>,
    /// `-`, `/` or `.`, if the date is three numbers joined by it.
    pub separator: Option<char>,
}

impl WrittenDate {
    /// The date, if these numbers make one in `order`.
    pub fn in_order(&self, order: DateOrder) -> Option<Date> {
        let [a, b, c] = self.numbers;
        let (year, month, day) = match self.order.unwrap_or(order) {
            DateOrder::Dmy => (c, b, a),
            DateOrder::Mdy => (c, a, b),
            DateOrder::Ymd => (a, b, c),
        };
        let year = match year {
            0..70 => year + 2000,
            70..100 => year + 1900,
            1900..2200 => year,
            _ => return None,
        };
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
    }
}

/// A time of day, up to and including 24:00.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WrittenTime {
    pub ms_of_day: i64,
    pub has_seconds: bool,
    pub offset_s: Option<i32>,
    /// A zone's abbreviation such as `CEST`, padded with zeros. Only a zone can tell which offset it stands for.
    pub abbreviation: Option<[u8; 4]>,
}

/// Reads a date, and the time after it if there is one. Of a range, that is its start.
pub fn date_time(cell: &str) -> Option<(WrittenDate, Option<WrittenTime>)> {
    let (date, rest) = split_date(cell)?;
    Some((date, time_after_date(rest).or_else(|| time_after_date(split_range(rest)?.0))?))
}

/// Splits what follows a date, such as ` 00:00 to 2021-03-10 00:15` or ` 00:00-00:15`, at the end of its first time.
pub fn split_range(rest: &str) -> Option<(&str, &str)> {
    const JOINERS: [&str; 11] = ["～", " to ", " bis ", " tot ", " au ", " - ", "–", "~", "至", "/", "-"];
    JOINERS.iter().filter_map(|joiner| rest.split_once(joiner)).map(|(from, to)| (from.trim_end(), to.trim())).find(
        |&(from, to)| time_after_date(from).flatten().is_some() && (split_date(to).is_some() || time(to).is_some()),
    )
}

/// Reads a date, and gives the text after it.
pub fn split_date(mut cell: &str) -> Option<(WrittenDate, &str)> {
    Some((take_date(&mut cell)?, cell))
}

/// Reads what follows a date, which may be nothing.
#[inline(always)]
pub fn time_after_date(rest: &str) -> Option<Option<WrittenTime>> {
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| i64::from((tens - b'0') * 10 + (ones - b'0')))
    };
    let time = match *rest.as_bytes() {
        [] => return Some(None),
        // The two commonest forms, without the search for any other.
        [b'T' | b' ', h, hh, b':', m, mm] => assemble(pair(h, hh)?, pair(m, mm)?, None, ""),
        [b'T' | b' ', h, hh, b':', m, mm, b':', s, ss] => {
            assemble(pair(h, hh)?, pair(m, mm)?, Some(pair(s, ss)? * 1000), "")
        }
        [b'T' | b't', ..] => time(&rest[1..]).or_else(|| compact_time(&rest[1..])),
        _ => time(rest.trim_start_matches([' ', ',', '_'])),
    };
    time.map(Some)
}

/// Reads a time of day alone, or the start of a span such as `00:15-00:30`.
pub fn time_of_day(cell: &str) -> Option<WrittenTime> {
    span_start(cell).or_else(|| time(cell))
}

/// The start of a span such as `00:15-00:30`.
pub fn span_start(cell: &str) -> Option<WrittenTime> {
    let (from, to) = cell.split_once(['-', '~', '～', '–']).or_else(|| cell.split_once(" to "))?;
    let [from, to] = [from, to].map(str::trim);
    // Whole hours may be written `00-01`.
    if let ([Ok(start), Ok(end)], 2, 2) = ([from, to].map(str::parse::<u8>), from.len(), to.len()) {
        return assemble(start.into(), 0, None, "").filter(|_| start < 24 && end % 24 == (start + 1) % 24);
    }
    let (from, to) = (time(from)?, time(to)?);
    (from.has_seconds == to.has_seconds).then_some(from)
}

fn time(cell: &str) -> Option<WrittenTime> {
    let mut rest = cell;
    let mut afternoon = take_word(&mut rest, &["上午", "下午"]);
    let (mut hour, _) = take_digits(&mut rest, 2)?;
    // `1 PM` needs no minutes, and French writes `13h15`.
    let minute = match rest.strip_prefix([':', '：', 'h']) {
        Some(after) => {
            rest = after;
            take_digits(&mut rest, 2).filter(|&(_, digits)| digits == 2)?.0
        }
        None => take_word(&mut &*rest, &HALVES).map(|_| 0)?,
    };
    let mut ms = None;
    if let Some(after) = rest.strip_prefix([':', '：']) {
        rest = after;
        ms = Some(take_digits(&mut rest, 2)?.0 * 1000);
        if let Some(after) = rest.strip_prefix(['.', ',']) {
            rest = after;
            let (fraction, digits) = take_digits(&mut rest, 9)?;
            ms = ms.map(|ms| ms + fraction * 1000 / 10_i64.pow(digits));
        }
    }
    if !rest.is_empty() {
        afternoon = afternoon.or_else(|| take_word(&mut rest, &HALVES).map(|at| at % 2));
    }
    if let Some(afternoon) = afternoon {
        hour = (hour <= 12).then_some(hour % 12 + 12 * afternoon as i64)?;
    }
    assemble(hour, minute, ms, rest)
}

/// Reads `Z`, `UTC`, `+08`, `-0530`, `GMT+8:00` and the like.
pub fn offset_s(text: &str) -> Option<i32> {
    let mut rest = text;
    if take_word(&mut rest, &["z", "utc", "gmt"]).is_some() && rest.is_empty() {
        return Some(0);
    }
    let sign = if rest.starts_with('-') { -1 } else { 1 };
    rest = rest.strip_prefix(['+', '-'])?;
    let (hours, _) = take_digits(&mut rest, 2)?;
    rest = rest.strip_prefix(':').unwrap_or(rest);
    let minutes = take_digits(&mut rest, 2).map_or(0, |(minutes, _)| minutes);
    let seconds = sign * (hours * 3600 + minutes * 60) as i32;
    (rest.is_empty() && hours <= 18 && minutes < 60).then_some(seconds)
}

/// Reads digits alone as `20210310`, followed by the hour, the minute and the second if present.
pub fn compact(cell: &str) -> Option<(WrittenDate, Option<WrittenTime>)> {
    let (mut date, time) = cell.split_at_checked(8)?;
    if !cell.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let time = if time.is_empty() { None } else { Some(compact_time(time)?) };
    Some((take_date(&mut date)?, time))
}

/// The wall-clock time, in ms from 1970, of a spreadsheet's count of days, if it lies from 1954 to 2119.
pub fn serial_ms(days: f64) -> Option<i64> {
    const DAYS_TO_1970: f64 = 25_569.0;
    (20_000.0..80_000.0).contains(&days).then(|| ((days - DAYS_TO_1970) * 86_400.0).round() as i64 * 1000)
}

/// What a clock shows `wall_ms` after it showed the start of 1970.
pub fn civil(wall_ms: i64) -> Option<DateTime> {
    Timestamp::from_millisecond(wall_ms).ok().map(|time| Offset::UTC.to_datetime(time))
}

/// The inverse of [`civil`], at the start of a day.
pub fn midnight_ms(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_secs() * 1000
}

fn compact_time(mut rest: &str) -> Option<WrittenTime> {
    let mut pair = || take_digits(&mut rest, 2).map(|(value, digits)| (digits == 2).then_some(value));
    let (hour, minute, second) = (pair()??, pair().unwrap_or(Some(0))?, pair());
    let ms = second.map_or(Some(None), |second| Some(Some(second? * 1000)))?;
    assemble(hour, minute, ms, rest)
}

#[inline(always)]
fn assemble(hour: i64, minute: i64, ms: Option<i64>, zone: &str) -> Option<WrittenTime> {
    let ms_of_day = (hour * 60 + minute) * 60_000 + ms.unwrap_or(0);
    let (offset_s, abbreviation) = match zone {
        "" | " Uhr" => (None, None),
        // A zone's name in brackets adds nothing to the offset before it.
        _ => match offset_s(zone.split(['(', '[']).next().unwrap_or(zone).trim()) {
            None => (None, Some(abbreviation(zone.trim_start())?)),
            offset_s => (offset_s, None),
        },
    };
    // A leap second is written :60.
    let valid = minute < 60 && ms.unwrap_or(0) < 61_000 && ms_of_day <= DAY_MS;
    valid.then_some(WrittenTime { ms_of_day, has_seconds: ms.is_some(), offset_s, abbreviation })
}

fn abbreviation(zone: &str) -> Option<[u8; 4]> {
    match *zone.as_bytes() {
        _ if !zone.bytes().all(|byte| byte.is_ascii_uppercase()) => None,
        [a, b, b'T'] => Some([a, b, b'T', 0]),
        [a, b, c, b'T'] => Some([a, b, c, b'T']),
        _ => None,
    }
}

fn take_date(rest: &mut &str) -> Option<WrittenDate> {
    if take_name(rest, &WEEKDAYS).is_some() {
        *rest = rest.trim_start_matches([',', ' ']);
    }
    let mut date = WrittenDate { numbers: [0; 3], order: None, separator: None };
    for at in 0..3 {
        if at > 0 {
            let separator = rest.chars().next()?;
            date.separator = matches!(separator, '-' | '/' | '.').then_some(separator);
            *rest = rest.strip_prefix(['-', '/', '.', ',', ' ', '年', '月'])?.trim_start_matches(' ');
        }
        match take_digits(rest, 8) {
            Some((packed, 8)) if at == 0 => {
                date.numbers = [packed / 10_000, packed / 100 % 100, packed % 100].map(|n| n as i16);
                date.order = Some(DateOrder::Ymd);
                break;
            }
            Some((number, digits @ (1 | 2 | 4))) => {
                date.numbers[at] = number as i16;
                if at == 0 && digits == 4 {
                    date.order = Some(DateOrder::Ymd);
                }
            }
            Some(_) => return None,
            None => {
                date.numbers[at] = take_name(rest, &MONTHS)? as i16 + 1;
                date.order.get_or_insert(*[DateOrder::Mdy, DateOrder::Dmy].get(at)?);
            }
        }
    }
    *rest = rest.strip_prefix('日').unwrap_or(rest);
    DateOrder::ALL.iter().any(|&order| date.in_order(order).is_some()).then_some(date)
}

/// Takes up to `most` digits, and gives their value and their count.
fn take_digits(rest: &mut &str, most: usize) -> Option<(i64, u32)> {
    let digits = rest.bytes().take(most).take_while(u8::is_ascii_digit);
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * 10 + i64::from(digit - b'0'), count + 1));
    *rest = &rest[count as usize..];
    (count > 0).then_some((value, count))
}

/// Takes one of `names`, whole or cut to three letters or more.
fn take_name(rest: &mut &str, names: &[&str]) -> Option<usize> {
    let (word, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
    if word.len() < 3 {
        return None;
    }
    let found = names.iter().position(|name| starts_with(name, word))?;
    *rest = after;
    Some(found)
}

/// Takes one of `words` and the spaces around it.
fn take_word(rest: &mut &str, words: &[&str]) -> Option<usize> {
    if rest.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let text = rest.trim_start();
    let found = words.iter().position(|word| starts_with(text, word))?;
    *rest = text[words[found].len()..].trim_start();
    Some(found)
}

fn starts_with(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_afternoon_agrees() {
        let spellings = [
            "2021-03-10T13:15",
            "2021-03-10 13:15:00.000",
            "2021/3/10 13:15",
            "10.03.2021 13:15",
            "10/3/21 1:15 PM",
            "10-Mar-21 13:15",
            "10/03/2021 13h15",
            "10.03.2021 13:15 Uhr",
            "Wed Mar 10 2021 13:15:00 GMT+0100 (CET)",
            "2021-03-10T13:15:00+01:00[Europe/Berlin]",
            "10/03/2021 1:15 p. m.",
            "Wed, March 10, 2021 1:15:00 pm",
            "2021年3月10日 下午1:15",
            "20210310T131500Z",
            "2021-03-10 13:15:00 to 2021-03-10 13:30:00",
            "10.03.2021 13:15 - 13:30",
            "10-Mar-21 1:15:00 PM EST",
        ];
        for cell in spellings {
            let (date, time) = date_time(cell).expect(cell);
            assert_eq!(date.in_order(DateOrder::Dmy), Date::new(2021, 3, 10).ok(), "{cell}");
            assert_eq!(time.unwrap().ms_of_day, 47_700_000, "{cell}");
        }
    }

    #[test]
    fn midnight_has_three_spellings() {
        let ms = |cell| time(cell).map(|time| time.ms_of_day);
        assert_eq!([ms("0:00"), ms("12:00 AM"), ms("24:00")], [Some(0), Some(0), Some(DAY_MS)]);
    }

    #[test]
    fn offsets_keep_their_sign_and_minutes() {
        let offsets = ["Z", "+08", "-05:30", "+0545", "GMT+8"].map(|text| offset_s(text).unwrap());
        assert_eq!(offsets, [0, 28_800, -19_800, 20_700, 28_800]);
    }

    #[test]
    fn impossible_times_are_refused() {
        for cell in ["2021-02-30", "2021-03-10 24:15", "2021-03-10 10:60", "2021-03-10 10:00 soon"] {
            assert_eq!(date_time(cell), None, "{cell}");
        }
    }
}

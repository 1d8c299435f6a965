//! The syntax of one date or time. What needs the whole column is settled by its readers.

use clap::ValueEnum;
use gridlens::base::time::HOUR_MS;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

pub use gridlens::base::time::DAY_MS;

use super::calendar::{Name, split_name};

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
    date_then_time(cell).or_else(|| date_then_time(&rearranged(cell)?))
}

fn date_then_time(cell: &str) -> Option<(WrittenDate, Option<WrittenTime>)> {
    let (date, rest) = split_date(cell)?;
    Some((date, time_after_date(rest).or_else(|| time_after_date(split_range(rest)?.0))?))
}

/// Puts `13:15 10/03/2021`, `Wed Mar 10 13:15:00 CET 2021` or a time between apostrophes in the usual form.
fn rearranged(cell: &str) -> Option<String> {
    let (colon, (before, last)) = (cell.find(':')?, cell.rsplit_once(' ')?);
    if let Some(quoted) = cell.strip_prefix('\'') {
        return Some(quoted.trim_end_matches('\'').to_owned());
    }
    match before.get(..colon)?.rsplit_once(' ') {
        None => Some(format!("{last} {}", before.trim_end_matches(','))),
        Some((day, _)) => (last.len() == 4).then(|| format!("{day} {last}{}", &before[day.len()..])),
    }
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

/// Reads `2021-03-10`, without the search for any other form.
pub fn iso_date(text: &str) -> Option<Date> {
    let [a, b, c, d, b'-', e, f, b'-', g, h] = *text.as_bytes() else { return None };
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |number, digit| digit.is_ascii_digit().then(|| 10 * number + i16::from(digit - b'0')))
    };
    let numbers = [number(&[a, b, c, d])?, number(&[e, f])?, number(&[g, h])?];
    WrittenDate { numbers, order: None, separator: Some('-') }.in_order(DateOrder::Ymd)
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
        _ => time(rest.trim_start_matches([' ', ',', '_'])).or_else(|| loose_time(rest)),
    };
    time.map(Some)
}

/// Reads a time that only the date before it shows to be one, such as `00.15`, `0015`, `HE01` or the hours `00-01`.
fn loose_time(rest: &str) -> Option<WrittenTime> {
    const JOINERS: [&str; 8] = [" - ", " at ", " à ", " um ", " om ", " klo ", " kl. ", " kl "];

    if let Some(cell) = JOINERS.iter().find_map(|joiner| rest.strip_prefix(joiner)) {
        return time(cell).or_else(|| dotted_time(cell));
    } else if let Some(cell) = rest.strip_prefix(['-', ':']) {
        // Without its seconds, it may be an offset, or the end of a time whose hour passed for a year.
        return if rest.starts_with(':') { time(cell) } else { dotted_time(cell) }.filter(|time| time.has_seconds);
    }
    let cell = rest.strip_prefix([' ', ',', '_'])?.trim_start();
    match cell.strip_prefix("HE") {
        Some(hour) => assemble(hour.trim_start().parse::<u8>().ok()?.into(), 0, None, ""),
        None if cell.bytes().all(|byte| byte.is_ascii_digit()) => compact_time(cell),
        None if cell.contains(':') => None,
        None => span_start(cell).or_else(|| dotted_time(cell)),
    }
}

/// Reads `13.15` or `13.15.00`, where something else shows that it is no number and no date.
pub fn dotted_time(cell: &str) -> Option<WrittenTime> {
    cell.contains('.').then(|| time(&cell.replacen('.', ":", 2)))?
}

/// Whether a date and an hour, such as `2021-03-10 24` or `2021-03-10 HE01`, show that the hours are named by their ends.
pub fn ends_an_hour(cell: &str) -> bool {
    split_date(cell).is_some_and(|(_, rest)| rest.trim_start() == "24" || rest.trim_start().starts_with("HE"))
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
    if let (Some(start), Some(end), 5, 5) = (dotted_time(from), dotted_time(to), from.len(), to.len()) {
        // A longer one is more likely a range of numbers.
        return Some(start).filter(|_| (1..=HOUR_MS).contains(&(end.ms_of_day - start.ms_of_day).rem_euclid(DAY_MS)));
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
        _ => match offset_s(without_name(zone)) {
            None => (None, Some(abbreviation(zone.trim_start())?)),
            offset_s => (offset_s, None),
        },
    };
    // A leap second is written :60.
    let valid = minute < 60 && ms.unwrap_or(0) < 61_000 && ms_of_day <= DAY_MS;
    valid.then_some(WrittenTime { ms_of_day, has_seconds: ms.is_some(), offset_s, abbreviation })
}

/// An offset without the zone's name after it, which adds nothing: `+01:00[Europe/Berlin]` or `+0100 CET`.
fn without_name(zone: &str) -> &str {
    let zone = zone.split(['(', '[']).next().unwrap_or(zone).trim();
    let is_named = |(offset, name): &(&str, &str)| {
        (offset.starts_with(['+', '-']) || *offset == "Z")
            && name.starts_with(char::is_uppercase)
            && !name.ends_with('M')
    };
    zone.split_once(' ').filter(is_named).map_or(zone, |(offset, _)| offset)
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
    if !rest.starts_with(|first: char| first.is_ascii_digit()) {
        let (name, after) = split_name(rest)?;
        let mut after = after.trim_start_matches("-feira").trim_start_matches(['.', ',', ' ']);
        // `mar` is also Tuesday, and in `Mar 10 11 12:00` the hour is no year.
        let ends_well = |after: &str| !after.starts_with([':', '.']) || name.month.is_none();
        if name.is_weekday
            && let Some(date) = take_numbers(&mut after).filter(|_| ends_well(after))
        {
            *rest = after;
            return Some(date);
        }
    }
    take_numbers(rest)
}

/// Takes the three parts of a date, of which the month may be a name.
fn take_numbers(rest: &mut &str) -> Option<WrittenDate> {
    let (mut month_at, mut needs_century) = (None, false);
    let mut date = WrittenDate { numbers: [0; 3], order: None, separator: None };
    for at in 0..3 {
        if at > 0 {
            let separator = rest.chars().next()?;
            date.separator = matches!(separator, '-' | '/' | '.').then_some(separator);
            // A name needs nothing beside it, as in `10MAR2021`.
            let is_joined = month_at == Some(1) || at == 1 && month_at.is_none() && separator.is_alphabetic();
            let after = rest.strip_prefix(['-', '/', '.', ',', ' ', '年', '月']).or(is_joined.then_some(*rest))?;
            *rest = after.trim_start_matches(' ');
            *rest = rest.strip_prefix("de ").unwrap_or(rest);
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
                } else if at < 2 {
                    let ordinal = ["st ", "nd ", "rd ", "th ", "er ", "st,", "nd,", "rd,", "th,"];
                    *rest = &rest[if ordinal.iter().any(|end| rest.starts_with(end)) { 2 } else { 0 }..];
                }
            }
            Some(_) => return None,
            None => {
                let (Name { month, is_english, .. }, after) = split_name(rest)?;
                let month = month.filter(|_| month_at.replace(at).is_none())?;
                // `Gen 1-2` and `Out 3 4` are names, and so is `1MAR2`.
                needs_century = at == 0 && !is_english || after.starts_with(char::is_numeric);
                *rest = after.strip_prefix('.').filter(|after| after.starts_with(['-', '/', ' '])).unwrap_or(after);
                date.numbers[at] = month;
                date.order.get_or_insert(*[DateOrder::Mdy, DateOrder::Dmy].get(at)?);
            }
        }
    }
    // Hungarian and Korean end a date with a point.
    let is_closed = |after: &&str| date.separator == Some('.') && (after.is_empty() || after.starts_with(' '));
    *rest = rest.strip_prefix('日').or(rest.strip_prefix('.').filter(is_closed)).unwrap_or(rest);
    let is_valid = DateOrder::ALL.iter().any(|&order| date.in_order(order).is_some());
    (is_valid && (!needs_century || date.numbers.iter().any(|&number| number >= 100))).then_some(date)
}

/// Takes up to `most` digits, and gives their value and their count.
fn take_digits(rest: &mut &str, most: usize) -> Option<(i64, u32)> {
    let digits = rest.bytes().take(most).take_while(u8::is_ascii_digit);
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * 10 + i64::from(digit - b'0'), count + 1));
    *rest = &rest[count as usize..];
    (count > 0).then_some((value, count))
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
            "Mi, 10. März 2021 13:15",
            "10. MÄRZ 2021 um 13:15",
            "mer. 10 mars 2021 à 13h15",
            "wo 10-mrt.-21 13:15",
            "quarta-feira, 10 de março de 2021 13:15",
            "10/mar/2021:13:15:00",
            "Mar 10 21 13:15",
            "March 10th, 2021 at 1:15 PM",
            "10MAR2021:13:15:00",
            "10.3.2021 klo 13.15",
            "10/03/2021 13.15.00",
            "10/03/2021 13.15-13.30",
            "10/03/2021 - 13:15",
            "2021-03-10-13.15.00.000000",
            "2021-03-10 1315",
            "2021. 3. 10. 13:15",
            "13:15 10/03/2021",
            "1:15 PM, 10/03/2021",
            "Wed Mar 10 13:15:00 2021",
            "Wed Mar 10 13:15:00 CET 2021",
            "'2021-03-10 13:15:00'",
            "2021-03-10 13:15:00 +0100 CET",
            "2021-03-10T13:15:00+01:00 Berlin",
        ];
        for cell in spellings {
            let (date, time) = date_time(cell).expect(cell);
            assert_eq!(date.in_order(DateOrder::Dmy), Date::new(2021, 3, 10).ok(), "{cell}");
            assert_eq!(time.unwrap().ms_of_day, 47_700_000, "{cell}");
        }
    }

    #[test]
    fn each_language_has_twelve_months() {
        for names in [
            "jan feb mrt apr mei jun jul aug sep okt nov dec",
            "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
            "Jän Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
            "gen feb mar apr mag giu lug ago set ott nov dic",
            "jan fev mar abr mai jun jul ago set out nov dez",
            "ene feb mar abr may jun jul ago sep oct nov dic",
        ] {
            for (month, name) in (1..).zip(names.split(' ')) {
                for cell in [format!("5 {name} 2024"), format!("05-{name}-24"), format!("{name} 5, 2024")] {
                    let (date, _) = date_time(&cell).expect(&cell);
                    assert_eq!(date.in_order(DateOrder::Ymd), Date::new(2024, month, 5).ok(), "{cell}");
                }
            }
        }
        let (tuesday, _) = date_time("mar. 16 juil. 2024").unwrap();
        assert_eq!(tuesday.in_order(DateOrder::Mdy), Date::new(2024, 7, 16).ok());
        for name in ["5 jui 2024", "Gen 1-2", "Out 3 4", "1MAR2", "2024-07-15-05:00", "Jul 15 00:15:00"] {
            assert_eq!(date_time(name), None, "{name}");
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

//! Reads JSON where it lies, without building a tree of it.
//!
//! XGBoost writes `NaN` and `Infinity`, which JSON libraries refuse, and a tree of a large model would take many times
//! the file's size. A value here is a checked slice of the text. Looking inside it costs one more pass over that slice.

use std::str::FromStr;

use crate::base::{Control, Error, ErrorKind, Result, ensure, fail, limits, memory};

/// XGBoost's files are nested 8 deep. The limit bounds the stack.
const MOST_DEPTH: usize = 32;

/// The longest spelling of one byte is `\u0001`.
const BYTES_PER_ESCAPE: usize = 6;

/// The whole text of one well-formed value, and its key for messages.
#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    text: &'a str,
    key: &'a str,
    control: &'a Control,
}

impl<'a> Json<'a> {
    /// The one value that `text` holds.
    pub fn parse(text: &'a str, control: &'a Control) -> Result<Self> {
        let mut cursor = Cursor { text, at: 0, control };
        let value = cursor.value("the file", 0)?;
        match cursor.peek() {
            Ok(_) => Err(cursor.unexpected()),
            Err(_) => Ok(value),
        }
    }

    pub fn is_null(self) -> bool {
        self.text == "null"
    }

    /// The values of an object's `keys`. One that is absent is `null`.
    pub fn fields<const N: usize>(self, keys: [&'a str; N]) -> Result<[Self; N]> {
        let mut found = keys.map(|key| Self { text: "null", key, ..self });
        if !self.is_null() {
            self.inside(b'{', "an object")?.members(b'}', self.key, 0, &mut |value| {
                found.iter_mut().filter(|found| found.key == value.key).for_each(|found| *found = value);
                Ok(())
            })?;
        }
        Ok(found)
    }

    /// Each item of an array as `read` gives it. `null` has none.
    pub fn list<T>(self, mut read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if !self.is_null() {
            self.inside(b'[', "a list")?
                .members(b']', self.key, 0, &mut |item| memory::push(&mut items, read(item)?))?;
        }
        Ok(items)
    }

    /// A number, which XGBoost may write in quotes, or as `true` or `false`.
    pub fn number<T: FromStr>(self) -> Result<T> {
        let digits = match self.text {
            "true" => "1",
            "false" => "0",
            text => text.trim_matches('"'),
        };
        digits.parse().map_err(|_| self.is_not("a number of the right kind"))
    }

    /// The numbers of an array.
    pub fn numbers<T: FromStr>(self) -> Result<Vec<T>> {
        self.list(Self::number)
    }

    /// The value as it is written, without any quotes.
    pub fn raw(self) -> &'a str {
        self.text.trim_matches('"')
    }

    /// A string without its escapes, or a number or a truth value as it is written.
    pub fn name(self) -> Result<String> {
        ensure!(!self.is_null() && !self.text.starts_with(['[', '{']), Corrupt, "{} holds no name", self.key);
        limits::NAME_BYTES.check(self.text.len() / BYTES_PER_ESCAPE)?;
        let inside = self.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(self.text);
        let (mut letters, mut units) = (inside.encode_utf16(), memory::with_capacity(inside.len())?);
        while let Some(unit) = letters.next() {
            let escaped = if unit == u16::from(b'\\') { letters.next().map(|unit| unit as u8) } else { None };
            units.push(match escaped {
                None => unit,
                Some(b'u') => {
                    let digits = String::from_utf16_lossy(&letters.by_ref().take(4).collect::<Vec<_>>());
                    u16::from_str_radix(&digits, 16).map_err(|_| self.is_not("text"))?
                }
                Some(b'b') => 8,
                Some(b't') => 9,
                Some(b'n') => 10,
                Some(b'f') => 12,
                Some(b'r') => 13,
                Some(itself) => itself.into(),
            });
        }
        String::from_utf16(&units).map_err(|_| self.is_not("text"))
    }

    fn inside(self, opening: u8, kind: &str) -> Result<Cursor<'a>> {
        let is_open = self.text.as_bytes()[0] == opening;
        if is_open { Ok(Cursor { text: self.text, at: 1, control: self.control }) } else { Err(self.is_not(kind)) }
    }

    fn is_not(self, kind: &str) -> Error {
        let how = if self.is_null() { "missing".into() } else { format!("not {kind}") };
        Error::new(ErrorKind::Corrupt, format!("{} is {how}", self.key))
    }
}

struct Cursor<'a> {
    text: &'a str,
    at: usize,
    control: &'a Control,
}

impl<'a> Cursor<'a> {
    /// The next byte that is not a space.
    fn peek(&mut self) -> Result<u8> {
        self.pass(|byte| byte.is_ascii_whitespace())?;
        self.text.as_bytes().get(self.at).copied().ok_or_else(cut_short)
    }

    fn pass(&mut self, is_passed: impl Fn(u8) -> bool) -> Result<()> {
        while self.text.as_bytes().get(self.at).is_some_and(|&byte| is_passed(byte)) {
            self.at += 1;
            self.control.check()?;
        }
        Ok(())
    }

    fn expect(&mut self, byte: u8) -> Result<()> {
        if self.peek()? != byte {
            return Err(self.unexpected());
        }
        self.at += 1;
        Ok(())
    }

    fn value(&mut self, key: &'a str, depth: usize) -> Result<Json<'a>> {
        let (first, start) = (self.peek()?, self.at);
        self.at += 1;
        match first {
            b'{' => self.members(b'}', key, depth + 1, &mut |_| Ok(()))?,
            b'[' => self.members(b']', key, depth + 1, &mut |_| Ok(()))?,
            b'"' => self.rest_of_string()?,
            b'-' | b'0'..=b'9' | b't' | b'f' | b'n' | b'N' | b'I' => {
                self.pass(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-'))?;
            }
            _ => return Err(Self { at: start, ..*self }.unexpected()),
        }
        Ok(Json { text: &self.text[start..self.at], key, control: self.control })
    }

    fn rest_of_string(&mut self) -> Result<()> {
        loop {
            self.pass(|byte| byte != b'"' && byte != b'\\')?;
            self.control.check()?;
            match self.text.as_bytes().get(self.at) {
                None => return Err(cut_short()),
                Some(b'\\') => self.at += 2,
                Some(_) => return self.expect(b'"'),
            }
        }
    }

    /// Visits the members of an open array or object, and passes its `closing` byte.
    fn members(
        &mut self,
        closing: u8,
        mut key: &'a str,
        depth: usize,
        visit: &mut dyn FnMut(Json<'a>) -> Result<()>,
    ) -> Result<()> {
        if depth > MOST_DEPTH {
            fail!(Corrupt, "the JSON is nested more than {MOST_DEPTH} deep, as no model is");
        }
        let mut is_first = true;
        while self.peek()? != closing {
            self.control.check()?;
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            if closing == b'}' {
                self.expect(b'"')?;
                let start = self.at;
                self.rest_of_string()?;
                key = &self.text[start..self.at - 1];
                self.expect(b':')?;
            }
            visit(self.value(key, depth)?)?;
        }
        self.expect(closing)
    }

    fn unexpected(&self) -> Error {
        Error::new(ErrorKind::Corrupt, format!("the JSON is damaged at byte {}", self.at))
    }
}

pub(super) fn cut_short() -> Error {
    Error::new(ErrorKind::Corrupt, "the file is cut short")
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str =
        r#" {"a\"]": [[], {}], "b": [1.5E-1, NaN, -Infinity, true, "7"], "c": "\u00e9\ud83d\ude00\\\n/é"} "#;

    #[test]
    fn values_are_found_by_key_and_read_as_xgboost_and_python_write_them() {
        let [c, b, absent] = Json::parse(TEXT, Control::NONE).unwrap().fields(["c", "b", "d"]).unwrap();
        assert_eq!(format!("{:?}", b.numbers::<f64>().unwrap()), "[0.15, NaN, -inf, 1.0, 7.0]");
        assert_eq!(c.name().unwrap(), "é😀\\\n/é");
        assert_eq!(absent.number::<u8>().unwrap_err().message(), "d is missing");
    }

    #[test]
    fn every_cut_is_named_and_so_are_damage_and_depth() {
        let refusal = |text: &str| Json::parse(text, Control::NONE).err().unwrap().message().to_owned();
        for (end, _) in TEXT.trim_end().char_indices() {
            assert_eq!(refusal(&TEXT[..end]), "the file is cut short");
        }
        assert_eq!([refusal("[1 2]"), refusal("[1,]"), refusal("{} x")], ["the JSON is damaged at byte 3"; 3]);
        assert!(refusal(&"[".repeat(100_000)).contains("nested"));
    }
}

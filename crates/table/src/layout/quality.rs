//! A column that says which readings are bad: in words, in OPC codes, or in codes of its own.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use anyhow::Result;

use crate::cell::number;
use crate::cell::words::{Meaning, Words};

/// A column with more values than this holds no codes, so the rest need not be counted.
const MOST_CODES: usize = 1000;
/// The top two bits of an OPC quality are 11 for good and 00 for bad. The others give the reason.
const OPC_GOOD: std::ops::RangeInclusive<u32> = 192..=219;
const OPC_BAD_BELOW: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Good,
    Estimated,
    Bad,
}

/// How often each code comes.
#[derive(Clone, Default)]
pub struct Tally(HashMap<String, usize>);

#[derive(Clone)]
pub struct Quality {
    pub column: usize,
    /// The one column that it judges, if it does not judge the whole row.
    pub judges: Option<usize>,
    /// Whether the user named it, and so vouches that its commonest code is good.
    is_named: bool,
    head: Tally,
    whole: OnceCell<Tally>,
    /// The codes that have been judged, the latest first.
    verdicts: RefCell<Vec<(String, Verdict)>>,
}

impl Tally {
    pub fn add(&mut self, code: &str) {
        if let Some(count) = self.0.get_mut(code) {
            *count += 1;
        } else if self.0.len() < MOST_CODES {
            self.0.insert(code.to_owned(), 1);
        }
    }

    fn commonest(&self) -> &str {
        self.0.iter().max_by_key(|&(code, count)| (count, code)).map_or("", |(code, _)| code)
    }

    /// What a code means among these.
    pub fn verdict(&self, code: &str) -> Option<Verdict> {
        let opc = |code: &str| code.strip_suffix(".0").unwrap_or(code).parse::<u32>().ok();
        let words = Words::of(code);
        let is_denied = words.has(&[Meaning::Not]);
        // Meter data marks actual or real readings, and estimated or substituted ones, by their first letters.
        let has_letters = || ["A", "R"].contains(&self.commonest());
        Some(match code {
            _ if words.has(&[Meaning::Bad]) => {
                if is_denied {
                    Verdict::Good
                } else {
                    Verdict::Bad
                }
            }
            _ if number::is_missing_number(code) && !number::is_fault(code)
                || !code.contains(char::is_alphanumeric) && code.len() != 1 =>
            {
                Verdict::Good
            }
            _ if words.has(&[Meaning::Estimated]) && !is_denied => Verdict::Estimated,
            _ if words.has(&[Meaning::Good]) && !is_denied => Verdict::Good,
            _ if number::is_fault(code) => Verdict::Bad,
            "A" | "R" if has_letters() => Verdict::Good,
            "E" | "S" if has_letters() => Verdict::Estimated,
            _ => {
                opc(self.commonest()).filter(|commonest| OPC_GOOD.contains(commonest))?;
                if opc(code)? < OPC_BAD_BELOW { Verdict::Bad } else { Verdict::Good }
            }
        })
    }
}

impl Quality {
    pub fn new(column: usize, judges: Option<usize>, is_named: bool, head: Tally) -> Self {
        Self { column, judges, is_named, head, whole: OnceCell::new(), verdicts: RefCell::default() }
    }

    /// The commonest code of the first rows, if it is a good one.
    pub fn good_code(&self) -> Option<&str> {
        Some(self.head.commonest()).filter(|code| self.head.verdict(code) == Some(Verdict::Good))
    }

    /// What a code says of its reading, if that can be told. `tally` counts the whole column, which is seldom needed.
    #[inline]
    pub fn judge(&self, code: &str, tally: impl FnOnce() -> Result<Tally>) -> Result<Option<Verdict>> {
        let mut verdicts = self.verdicts.borrow_mut();
        if let Some(at) = verdicts.iter().position(|(known, _)| known == code) {
            verdicts.swap(0, at);
            return Ok(Some(verdicts[0].1));
        }
        let is_one_of_several = self.head.0.keys().any(|other| other != code);
        let mut verdict = self.head.verdict(code).filter(|&verdict| verdict != Verdict::Bad || is_one_of_several);
        if verdict.is_none() {
            if self.whole.get().is_none() {
                let whole = tally()?;
                self.whole.get_or_init(|| whole);
            }
            let whole = self.whole.get().expect("it has been counted");
            let by_count = if code == whole.commonest() { Verdict::Good } else { Verdict::Bad };
            // A column with a single value says nothing.
            verdict = (whole.0.len() == 1)
                .then_some(Verdict::Good)
                .or(whole.verdict(code))
                .or(self.is_named.then_some(by_count));
        }
        verdicts.truncate(MOST_CODES);
        verdicts.extend(verdict.map(|verdict| (code.to_owned(), verdict)));
        Ok(verdict)
    }
}

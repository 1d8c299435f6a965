//! Splits a name into words, and says what they mean together.
//!
//! A name has a meaning only if all its words are known, so `Export Dock` is a place. The words are in
//! [`vocabulary`](super::vocabulary).

use std::collections::HashMap;
use std::sync::LazyLock;

use gridlens::base::units::Unit;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use super::vocabulary::Meaning;
use super::vocabulary::Meaning::*;
use super::vocabulary::WORDS;

/// A longer text is prose, whose first words must do.
const LONGEST_NAME_CHARS: usize = 200;
/// A shorter word turns up inside others by chance.
const SHORTEST_PART_BYTES: usize = 3;
const LONGEST_COMPOUND_BYTES: usize = 48;

/// A bit for each meaning.
type Meanings = u64;

const fn set(meanings: &[Meaning]) -> Meanings {
    match meanings {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | set(rest),
    }
}

/// The words that may stand in the name of a reading are those that come before these in [`Meaning`], and `meter`.
const OF_READINGS: Meanings = (set(&[Zone]) - 1) | set(&[Meter]);

static MEANINGS: LazyLock<HashMap<&str, Meanings>> = LazyLock::new(|| {
    let mut meanings = HashMap::new();
    for &(meaning, languages) in WORDS {
        for word in languages.iter().flat_map(|words| words.split_whitespace()) {
            *meanings.entry(word).or_default() |= set(&[meaning]);
        }
    }
    meanings
});

/// Which way the energy of a column, a tag or a kind of row flows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Import,
    /// Consumption, which is the import unless the file has that too.
    Use,
    Export,
    Generation,
    Net,
    /// Power or energy, with no direction.
    Load,
    /// The most or the least of an interval.
    Extreme,
    NotLoad,
    Unknown,
}

#[derive(Clone, Debug, Default)]
pub struct Words {
    words: Vec<(String, Meanings)>,
    all: Meanings,
    /// The unit of power or energy among the words, unless there are two.
    pub unit: Option<Unit>,
}

impl Words {
    pub fn of(name: &str) -> Self {
        let name: String =
            name.chars().take(LONGEST_NAME_CHARS).nfkd().filter(|&c| !is_combining_mark(c)).nfc().collect();
        let name = super::units::in_latin(name);
        let mut tokens = Vec::new();
        for chunk in name.split(|c: char| c.is_whitespace() || "()[]_,/".contains(c)) {
            match coded_words(chunk) {
                Some(words) => tokens.extend(words),
                None => chunk.split(|c: char| !c.is_alphanumeric()).for_each(|run| split_run(run, &mut tokens)),
            }
        }
        let (mut found, mut units, mut is_unsure) = (Self::default(), Vec::new(), false);
        let mut rest = &tokens[..];
        while let [token, after @ ..] = rest {
            let next = after.first().map_or(String::new(), |next| next.to_lowercase());
            let is_number = token.bytes().all(|byte| byte.is_ascii_digit());
            // `W` and `VA` are initials, unless they end the name or a bracket.
            let is_initial = || token.len() <= 2 && !token.contains(['k', 'K', 'h', 'H']) && !after.is_empty();
            let is_closed = || [')', ']'].iter().any(|bracket| name.contains(&format!("{token}{bracket}")));
            let unit = super::units::named(token).filter(|_| !is_initial() || is_closed());
            let mut n_taken = 1;
            if let Some(unit) = unit.filter(|_| token.is_ascii() || token.len() > '度'.len_utf8() || after.is_empty())
            {
                let in_hours = ["h", "hr", "hrs", "hour", "hours"].contains(&&*next);
                let is_per_hour = in_hours && name.to_lowercase().contains("/h");
                let symbol = match unit.symbol.strip_suffix('h') {
                    Some(power) if is_per_hour => power.to_owned(),
                    _ => format!("{}h", unit.symbol),
                };
                let other = super::units::named(&symbol).filter(|_| in_hours);
                // `kWh/h` is kW, but `kW/h` is a slip for either.
                is_unsure |= is_per_hour && !unit.is_energy;
                n_taken += usize::from(other.is_some());
                units.push(other.unwrap_or(unit));
            } else if is_number && MEANINGS.get(&*next).is_some_and(|meanings| meanings & set(&[Minutes]) != 0) {
                n_taken = 2;
            } else if token.eq_ignore_ascii_case("feed") && next == "in" {
                found.push("feedin".into(), false);
            } else {
                found.push(token.to_lowercase(), is_number);
            }
            rest = &rest[n_taken..];
        }
        units.dedup();
        found.all = found.words.iter().fold(0, |all, (_, meanings)| all | meanings);
        if found.stem().is_empty() && !found.has(&[Import, Use, Export, Generation, Net]) {
            found.all |= if found.has(&[Inward]) { set(&[Import]) } else { 0 };
            found.all |= if found.has(&[Outward]) { set(&[Export]) } else { 0 };
        }
        let stem = found.stem();
        is_unsure |=
            if units.is_empty() { stem == ["w"] && found.has(&[Power, Total]) } else { is_factor(&stem, &name) };
        is_unsure |= units.is_empty() && super::units::states_unconverted(&name, found.has(&[Power, Demand, Mains]));
        match units[..] {
            _ if is_unsure => found.all |= set(&[UnsureUnit]),
            [] => {}
            [_, ..] if is_rate(&name) => found.all |= set(&[OtherUnit]),
            [only] => found.unit = Some(only),
            _ => found.all |= set(&[Amount]),
        }
        found
    }

    fn push(&mut self, word: String, is_number: bool) {
        let before = self.words.last().map_or(0, |(_, meanings)| meanings & set(&[Phase, Tariff]));
        let meanings = match word.as_bytes() {
            _ if is_number => before,
            [b'a'..=b'c'] | [b'l', b'1'..=b'3'] => set(&[Phase]),
            [b't', b'1'..=b'9'] => set(&[Tariff]),
            _ => match MEANINGS.get(&*word) {
                Some(&meanings) => meanings,
                None => match parts(&word).filter(|_| word.len() <= LONGEST_COMPOUND_BYTES) {
                    Some(parts) => {
                        return self.words.extend(parts.into_iter().map(|part| (part.into(), MEANINGS[part])));
                    }
                    None => 0,
                },
            },
        };
        self.words.push((word, meanings));
    }

    /// Whether any word has one of these meanings.
    pub fn has(&self, meanings: &[Meaning]) -> bool {
        self.all & set(meanings) != 0
    }

    /// Whether a word has one of the `core` meanings, and each of the others is a filler or has one of `beside`.
    pub fn is(&self, core: &[Meaning], beside: &[Meaning]) -> bool {
        let allowed = set(core) | set(beside) | set(&[Filler]);
        self.has(core) && self.words.iter().all(|(_, meanings)| meanings & allowed != 0)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|(word, _)| word.as_str())
    }

    /// The words that have none of these meanings, and are no fillers.
    pub fn other_than(&self, meanings: &[Meaning]) -> Vec<&str> {
        let known = set(meanings) | set(&[Filler]);
        self.words.iter().filter(|(_, own)| own & known == 0).map(|(word, _)| word.as_str()).collect()
    }

    /// The words that have one of these meanings.
    pub fn with(&self, meanings: &[Meaning]) -> Vec<&str> {
        self.words.iter().filter(|(_, own)| own & set(meanings) != 0).map(|(word, _)| word.as_str()).collect()
    }

    /// The words that say nothing of a reading, such as the name of a site.
    pub fn stem(&self) -> Vec<&str> {
        self.words.iter().filter(|(_, meanings)| meanings & OF_READINGS == 0).map(|(word, _)| word.as_str()).collect()
    }

    /// Whether it gives a direction that may be either, as `Lieferung (kWh)` does, and nothing unknown besides.
    pub fn is_either_way(&self) -> bool {
        self.has(&[Direction]) && self.words.iter().all(|(_, own)| own & (OF_READINGS | set(&[Direction])) != 0)
    }

    /// The flow that the whole name means.
    pub fn meaning(&self) -> Flow {
        let last = self.words.iter().rfind(|(word, meanings)| {
            meanings & set(&[Phase, Filler, Extreme]) == 0 && !word.bytes().all(|byte| byte.is_ascii_digit())
        });
        let is_sensed = self.unit.is_none() && last.is_some_and(|(_, meanings)| meanings & set(&[Sensed]) != 0);
        match self.stem()[..] {
            _ if is_sensed || self.has(&[OtherUnit]) => Flow::NotLoad,
            [] => self.flow(),
            // `Min V`, but not `Block V`.
            ["v" | "kv"] if self.words.len() > 1 => Flow::NotLoad,
            _ => Flow::Unknown,
        }
    }

    /// The flow that the known words suggest, whatever the others are.
    pub fn flow(&self) -> Flow {
        let is_load = self.unit.is_some() || self.has(&[Power, Demand, Energy, Use, Import, Export, Net]);
        let is_power = self.unit.map_or(self.has(&[Power, Demand]), |unit| !unit.is_energy);
        let [from_grid, to_grid] = [Start, End].map(|way| {
            self.words.array_windows().any(|[one, other]| one.1 & set(&[way]) != 0 && other.1 & set(&[Grid]) != 0)
        });
        let place = |meaning: Meaning| self.words.iter().position(|(_, own)| own & set(&[meaning]) != 0);
        if self.words.len() == 1 && self.has(&[Electricity]) {
            Flow::Load
        } else if self.has(&[NotLoad, Sensed, OtherUnit]) || self.has(&[Current]) && !is_load {
            Flow::NotLoad
        } else if self.has(&[Extreme]) || self.has(&[Peak]) && is_power {
            Flow::Extreme
        } else if from_grid || to_grid {
            if to_grid { Flow::Export } else { Flow::Import }
        } else if self.has(&[Export]) {
            // `Export/Import` may count either as positive.
            if place(Import).is_some() && place(Import) < place(Export) { Flow::Net } else { Flow::Export }
        } else if self.has(&[Generation]) {
            Flow::Generation
        } else if self.has(&[Net]) {
            Flow::Net
        } else if self.has(&[Import]) || self.has(&[Grid]) && self.has(&[Use]) {
            Flow::Import
        } else if self.has(&[Grid]) && is_load {
            Flow::Net
        } else if self.has(&[Use, Energy, Demand]) {
            Flow::Use
        } else if is_load || self.has(&[Value, Amount]) {
            Flow::Load
        } else {
            Flow::Unknown
        }
    }
}

/// The words for the codes by which meters name their channels: `A+`, or an OBIS code such as `1-0:2.8.1`.
fn coded_words(chunk: &str) -> Option<Vec<&'static str>> {
    match chunk {
        "A+" | "+A" | "P+" | "+P" => return Some(vec!["import"]),
        "A-" | "-A" | "P-" | "-P" => return Some(vec!["export"]),
        _ => {}
    }
    let code = chunk.strip_prefix("1-").and_then(|rest| rest.split_once(':')).map_or(chunk, |(_, code)| code);
    let mut numbers = code.trim_end_matches("*255").split('.').map(|number| number.parse::<usize>().ok());
    let (quantity, processing, tariff) = (numbers.next()??, numbers.next()??, numbers.next()??);
    let flow = match (quantity, processing) {
        (1..=2, 6) => "max",
        (1, 4..=9 | 29) => "import",
        (2, 4..=9 | 29) => "export",
        (16, 7 | 8) => "net",
        (3..=8, 7 | 8 | 29) => "reactive",
        _ => return None,
    };
    numbers.next().is_none().then_some(vec![flow, *["total", "t1", "t2", "t3", "t4"].get(tariff)?])
}

/// Splits letters and digits where their case or their script changes, and around a unit such as that of `EnergykWh`.
fn split_run<'a>(run: &'a str, tokens: &mut Vec<&'a str>) {
    const INNER_UNITS: [&str; 8] = ["kvarh", "kvar", "kvah", "kwatts", "kwhs", "kwh", "mwh", "千瓦"];

    let lower = run.to_ascii_lowercase();
    let is_mark = matches!(lower.as_bytes(), [b'l' | b't' | b'e' | b'b', b'0'..=b'9']);
    if is_mark || MEANINGS.contains_key(&*lower) || super::units::named(run).is_some() {
        return tokens.push(run);
    }
    let inner = INNER_UNITS
        .iter()
        .find_map(|unit| lower.find(unit).map(|at| at..at + unit.len()))
        .or_else(|| {
            let stem = ["kW", "KW", "MW", "kVA"].iter().find_map(|unit| run.strip_suffix(unit))?;
            stem.ends_with(|last: char| !last.is_uppercase()).then_some(stem.len()..run.len())
        })
        .or_else(|| {
            // In `energywh`, only the known words before it show where the unit starts.
            let stems = ["wh", "kw", "w"].into_iter().filter_map(|unit| lower.strip_suffix(unit));
            let mut known = stems.filter(|stem| !stem.is_empty() && stem.len() <= LONGEST_COMPOUND_BYTES);
            let is_load = |part: &&str| MEANINGS[part] & set(&[Import, Use, Energy, Demand, Export, Power]) != 0;
            known
                .find(|stem| parts(stem).is_some_and(|parts| parts.iter().any(is_load)))
                .map(|stem| stem.len()..run.len())
        });
    if let Some(mut unit) = inner {
        unit.end += ["时", "時"].iter().find(|hour| run[unit.end..].starts_with(*hour)).map_or(0, |hour| hour.len());
        split_run(&run[..unit.start], tokens);
        tokens.push(&run[unit.clone()]);
        return split_run(&run[unit.end..], tokens);
    }
    let letters: Vec<(usize, char)> = run.char_indices().collect();
    let mut start = 0;
    for (place, &[(before_at, before), (at, letter)]) in letters.array_windows().enumerate() {
        let is_next_lower = letters.get(place + 2).is_some_and(|(_, next)| next.is_lowercase());
        let is_mark = before_at == start && matches!(before, 'L' | 'T');
        let script = |letter: char| (letter.is_ascii_digit(), letter.len_utf8() > 2);
        if letter.is_uppercase() && (before.is_lowercase() || is_next_lower)
            || script(before) != script(letter) && !(is_mark && letter.is_ascii_digit())
        {
            tokens.push(&run[start..at]);
            start = at;
        }
    }
    tokens.extend((start < run.len()).then(|| &run[start..]));
}

/// The known words that make up a compound, each as long as can be. German joins some with an `s`.
fn parts(compound: &str) -> Option<Vec<&str>> {
    let (mut parts, mut rest) = (Vec::new(), compound);
    while !rest.is_empty() {
        let longest = |text: &str| {
            let mut ends = (SHORTEST_PART_BYTES..=text.len().min(LONGEST_COMPOUND_BYTES)).rev();
            ends.find_map(|end| MEANINGS.get_key_value(text.get(..end)?)).map(|(&part, _)| part)
        };
        if longest(rest).is_none() && !parts.is_empty() {
            rest = rest.strip_prefix('s')?;
        }
        let part = longest(rest)?;
        parts.push(part);
        rest = &rest[part.len()..];
    }
    Some(parts)
}

/// Whether a name's unknown words scale its unit, as in `Energy (0.01 kWh)` or `kWh x 10`. `Load 10 (kW)` is numbered.
fn is_factor(stem: &[&str], name: &str) -> bool {
    let is_decade = |word: &str| {
        word.len() > 1 && word.trim_matches('0').len() <= 1 && word.bytes().all(|byte| b"01".contains(&byte))
    };
    match *stem {
        ["thousand" | "万" | "萬" | "亿"] | ["0", "1"] => true,
        ["x" | "0", decade] => is_decade(decade),
        [decade] => {
            is_decade(decade) && ["(", "[", "'", "*", "×"].iter().any(|mark| name.contains(&format!("{mark}{decade}")))
        }
        _ => false,
    }
}

/// Whether a name's unit is that of a price or a density, such as `ct/kWh` or `W/m2`.
fn is_rate(name: &str) -> bool {
    const PER_UNIT: [&str; 14] = ["€", "$", "£", "¥", "元", "eur", "usd", "gbp", "ct", "c", "p", "cent", "g", "kg"];
    name.to_lowercase().split_once('/').is_some_and(|(before, after)| {
        let last = before.trim_end().rsplit([' ', '(', '[', '_']).next().unwrap_or_default();
        PER_UNIT.contains(&last) || after.starts_with("m2")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_a_meaning_only_if_all_its_words_are_known() {
        let meanings = [
            (
                Flow::Import,
                "IMPORT (kWh)|Afname Nacht|Netzbezug|正向有功电量|1-1:1.29.0|A+ [kWh]|From grid|Énergie soutirée",
            ),
            (Flow::Use, "Active energy Wh (A)|Consumo_kWh|Stromverbrauch|usage|Current demand|15 min usage"),
            (Flow::Export, "Returned energy|Injectie Dag|Delivered to grid|2.8.1|Überschusseinspeisung|Feed-in"),
            (Flow::Net, "Net Consumption (kWh)|Grid (kW)|Import/Export"),
            (Flow::Load, "kW|有功功率|Valeur (en kW)|Peak kWh"),
            (Flow::Extreme, "L1 max W|Peak demand"),
            (
                Flow::NotLoad,
                "Power Factor|Min V|A相电压|无功功率|Energy cost|Outdoor Temperature|Rate (p/kWh)|north kVArh",
            ),
            (Flow::Unknown, "Export Dock|Import Hall|Cost Cutter|Quality Lab|Block V|load_1|A|Total|Netherlands"),
        ];
        for (flow, names) in meanings {
            names.split('|').for_each(|name| assert_eq!(Words::of(name).meaning(), flow, "{name}"));
        }
    }

    #[test]
    fn a_unit_is_found_in_any_word_and_an_initial_is_none() {
        let units = [
            (
                Some("kWh"),
                "VERBR_KWH_181|Pump (kWhs)|Usage(Real energy in kilowatt-hours)|consumptionKWh|EnergykWh|电量千瓦时",
            ),
            (Some("Wh"), "Active energy Wh (A)|watt hours"),
            (Some("kW"), "Fridge (kWatts)|KILN.KW|powerKW|kW L1"),
            (Some("W"), "L1 max W|Valeur (en W)|Avg Wattage"),
            (None, "W Street|VA Hospital|BMW|Price (€/kWh)|Sun (W/m2)|kW or kWh|温度"),
        ];
        for (symbol, names) in units {
            names
                .split('|')
                .for_each(|name| assert_eq!(Words::of(name).unit.map(|unit| unit.symbol), symbol, "{name}"));
        }
    }

    #[test]
    fn every_word_of_the_table_is_written_as_it_will_be_looked_up() {
        for word in MEANINGS.keys() {
            assert_eq!(Words::of(word).iter().collect::<Vec<_>>(), [*word]);
        }
    }
}

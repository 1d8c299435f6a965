//! One pass over an ESPI feed: its entries in memory, and its readings in a temporary file.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use anyhow::{Context, Result, bail, ensure};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::limits;
use crate::source::file::Source;
use crate::source::standard::NoReadings;
use crate::terminal::Bar;

const NOT_ESPI: NoReadings =
    NoReadings("this is XML or a web page, but not Green Button XML with interval readings; save the table as CSV");
/// A start, a duration and a value.
const READING_BYTES: usize = 24;
/// Stands for a time that the file does not give.
const ABSENT: i64 = i64::MIN;
/// The numbers of an entry that matter here.
const FIELDS: [&str; 10] = [
    "kind",
    "uom",
    "flowDirection",
    "powerOfTenMultiplier",
    "accumulationBehaviour",
    "intervalLength",
    "tzOffset",
    "dstOffset",
    "dstStartRule",
    "dstEndRule",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    UsagePoint,
    MeterReading,
    ReadingType,
    LocalTimeParameters,
}

#[derive(Default, PartialEq)]
pub struct Entry {
    pub resource: Option<Resource>,
    pub own: String,
    pub up: String,
    pub related: Vec<String>,
    numbers: Vec<(&'static str, i64)>,
}

/// An `IntervalBlock`.
pub struct Block {
    pub entry: usize,
    pub line: u64,
    pub start_s: Option<i64>,
    pub shortest_s: Option<i64>,
    readings: std::ops::Range<u64>,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub start_s: Option<i64>,
    pub duration_s: Option<i64>,
    /// NaN if it has none.
    pub value: f64,
}

pub struct Feed {
    pub entries: Vec<Entry>,
    pub blocks: Vec<Block>,
    readings: File,
}

/// What an open element is to this reader.
#[derive(Clone, Copy, PartialEq)]
enum Element {
    Entry,
    Resource,
    ServiceCategory,
    Field(&'static str),
    Block,
    BlockInterval,
    BlockStart,
    Reading,
    TimePeriod,
    Start,
    Duration,
    Value,
    Other,
}

struct Parser {
    entries: Vec<Entry>,
    entry: Entry,
    blocks: Vec<Block>,
    reading: Reading,
    readings: BufWriter<File>,
    n_readings: u64,
    /// About how much memory the entries and blocks take.
    n_bytes: usize,
    line: u64,
}

const NO_READING: Reading = Reading { start_s: None, duration_s: None, value: f64::NAN };

impl Entry {
    pub fn number(&self, field: &str) -> Option<i64> {
        self.numbers.iter().find(|(name, _)| *name == field).map(|&(_, number)| number)
    }

    /// The last part of its own link.
    pub fn id(&self) -> &str {
        self.own.rsplit(['/', ':']).next().unwrap_or_default()
    }

    pub fn name(&self) -> String {
        format!("ReadingType {}", self.id())
    }
}

impl Feed {
    pub fn read(source: &Source) -> Result<Self> {
        let most = limits::UNPACKED_BYTES;
        ensure!(source.unpacks_within(most)?, "it is past the limit of {most} bytes");
        let bytes = source.bytes(Bar::new(&format!("reading {}", source.name)));
        let mut xml = Reader::from_reader(BufReader::with_capacity(1 << 16, bytes).take(0));
        let (entries, entry, blocks) = Default::default();
        let readings = BufWriter::new(tempfile::tempfile()?);
        let mut parser =
            Parser { entries, entry, blocks, reading: NO_READING, readings, n_readings: 0, n_bytes: 0, line: 1 };
        let (mut open, mut buffer) = (Vec::new(), Vec::new());
        loop {
            buffer.clear();
            // The parser holds a whole tag or text in memory.
            xml.get_mut().set_limit(limits::XML_TOKEN_BYTES);
            let event = xml.read_event_into(&mut buffer);
            ensure!(
                xml.get_ref().limit() > 0,
                "a tag or a text is past the limit of {} bytes",
                limits::XML_TOKEN_BYTES
            );
            let line = parser.line;
            let place = || format!("line {line}");
            match event.context("the XML is damaged").with_context(place)? {
                Event::Start(tag) => {
                    ensure!(
                        open.len() < limits::XML_DEPTH,
                        "its elements nest past the limit of {}",
                        limits::XML_DEPTH
                    );
                    ensure!(!open.is_empty() || matches!(tag.local_name().as_ref(), "feed" | "entry"), NOT_ESPI);
                    open.push(parser.open(&tag, open.last().copied()).with_context(place)?);
                }
                Event::Empty(tag) => {
                    let element = parser.open(&tag, open.last().copied()).with_context(place)?;
                    parser.close(element)?;
                }
                Event::End(_) => parser.close(open.pop().unwrap_or(Element::Other))?,
                Event::Text(text) => parser.text(open.last().copied(), text.trim_ascii()).with_context(place)?,
                Event::CData(text) => parser.text(open.last().copied(), text.trim_ascii()).with_context(place)?,
                Event::DocType(_) => bail!(NOT_ESPI),
                Event::Eof => break,
                _ => {}
            }
            parser.line += buffer.iter().filter(|&&byte| byte == b'\n').count() as u64;
        }
        ensure!(open.is_empty(), "the XML is cut short");
        ensure!(parser.n_readings > 0, NOT_ESPI);
        // Blocks may stand outside any entry.
        parser.close(Element::Entry)?;
        Ok(Self { entries: parser.entries, blocks: parser.blocks, readings: parser.readings.into_inner()? })
    }

    /// Gives `take` each reading of a block.
    pub fn readings(&self, block: &Block, mut take: impl FnMut(Reading) -> Result<()>) -> Result<()> {
        let mut file = &self.readings;
        file.seek(SeekFrom::Start(block.readings.start * READING_BYTES as u64))?;
        let mut bytes = BufReader::new(file.take((block.readings.end - block.readings.start) * READING_BYTES as u64));
        let mut words = [[0; 8]; 3];
        block.readings.clone().try_for_each(|_| {
            bytes.read_exact(words.as_flattened_mut())?;
            let time = |word| Some(i64::from_ne_bytes(word)).filter(|&time| time != ABSENT);
            take(Reading { start_s: time(words[0]), duration_s: time(words[1]), value: f64::from_ne_bytes(words[2]) })
        })
    }
}

impl Parser {
    fn open(&mut self, tag: &BytesStart, parent: Option<Element>) -> Result<Element> {
        let mut resource = |resource| {
            self.entry.resource = Some(resource);
            Element::Resource
        };
        Ok(match (parent.unwrap_or(Element::Other), tag.local_name().as_ref()) {
            (Element::Block, "IntervalReading") => Element::Reading,
            (Element::Reading, "timePeriod") => Element::TimePeriod,
            (Element::Reading, "value") => Element::Value,
            (Element::TimePeriod, "start") => Element::Start,
            (Element::TimePeriod, "duration") => Element::Duration,
            (Element::Block, "interval") => Element::BlockInterval,
            (Element::BlockInterval, "start") => Element::BlockStart,
            (Element::Other, "entry") => Element::Entry,
            (Element::Entry, "link") => self.link(tag).map(|()| Element::Other)?,
            (Element::Other, "UsagePoint") => resource(Resource::UsagePoint),
            (Element::Other, "MeterReading") => resource(Resource::MeterReading),
            (Element::Other, "ReadingType") => resource(Resource::ReadingType),
            (Element::Other, "LocalTimeParameters") => resource(Resource::LocalTimeParameters),
            (Element::Other, "IntervalBlock") => {
                self.keep(size_of::<Block>())?;
                let (entry, readings) = (self.entries.len(), self.n_readings..self.n_readings);
                self.blocks.push(Block { entry, line: self.line, start_s: None, shortest_s: None, readings });
                Element::Block
            }
            (Element::Resource, "ServiceCategory") => Element::ServiceCategory,
            (Element::Resource | Element::ServiceCategory, name) => {
                FIELDS.iter().find(|&&field| field == name).map_or(Element::Other, |field| Element::Field(field))
            }
            _ => Element::Other,
        })
    }

    fn link(&mut self, tag: &BytesStart) -> Result<()> {
        let (Some(relation), Some(link)) = (tag.try_get_attribute("rel")?, tag.try_get_attribute("href")?) else {
            return Ok(());
        };
        let link = link.value.trim().trim_end_matches('/').to_owned();
        self.keep(size_of::<String>() + link.len())?;
        match &*relation.value {
            "self" => self.entry.own = link,
            "up" => self.entry.up = link,
            "related" if !link.is_empty() => self.entry.related.push(link),
            _ => {}
        }
        Ok(())
    }

    fn text(&mut self, element: Option<Element>, text: &str) -> Result<()> {
        let number = || {
            let number = fast_float2::parse(text).ok().filter(|number: &f64| number.is_finite());
            number.with_context(|| format!("{:?} is not a number", text.chars().take(40).collect::<String>()))
        };
        match element.filter(|_| !text.is_empty()) {
            Some(Element::Value) => self.reading.value = number()?,
            Some(Element::Start) => self.reading.start_s = Some(number()? as i64),
            Some(Element::Duration) => self.reading.duration_s = Some(number()? as i64).filter(|&seconds| seconds > 0),
            Some(Element::BlockStart) => {
                self.blocks.last_mut().expect("a block is open").start_s = Some(number()? as i64)
            }
            Some(Element::Field(field)) if self.entry.number(field).is_none() => {
                let number = match field.ends_with("Rule") {
                    true => u32::from_str_radix(text, 16).ok().map(i64::from),
                    false => Some(number()? as i64),
                };
                self.entry.numbers.extend(number.map(|number| (field, number)));
            }
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, element: Element) -> Result<()> {
        if element == Element::Reading {
            let Reading { start_s, duration_s, value } = std::mem::replace(&mut self.reading, NO_READING);
            let [start, duration] = [start_s, duration_s].map(|time| time.unwrap_or(ABSENT).to_ne_bytes());
            self.readings.write_all([start, duration, value.to_ne_bytes()].as_flattened())?;
            self.n_readings += 1;
            let block = self.blocks.last_mut().expect("a block is open");
            block.readings.end = self.n_readings;
            block.shortest_s = block.shortest_s.into_iter().chain(duration_s).min();
        } else if element == Element::Entry {
            self.keep(size_of::<Entry>())?;
            self.entries.push(std::mem::take(&mut self.entry));
        }
        Ok(())
    }

    fn keep(&mut self, n_bytes: usize) -> Result<()> {
        self.n_bytes += n_bytes;
        ensure!(
            self.n_bytes <= limits::XML_ENTRY_BYTES,
            "its entries are past the limit of {} bytes",
            limits::XML_ENTRY_BYTES
        );
        Ok(())
    }
}

//! One small table, in every dress.

use std::io::Write;

use anyhow::Result;
use flate2::write::GzEncoder;
use jiff::civil::{Date, date};

use super::{options, refused, saved, zipped};
use crate::{Table, limits, names};

type Site = (String, Date, Option<f64>);

const CLEAN: &str = "site,date,kw\n00123,2021-03-10,1234.5\nb,2021-03-13,\nc,2021-03-14,-2.25\n";

fn read(bytes: impl AsRef<[u8]>, words: &str) -> Result<Vec<Site>> {
    let file = saved(bytes);
    let mut table = Table::open(file.path(), &options(words))?;
    let [site, date, kw] =
        [table.column(names::SITE)?, table.column(names::DATE)?, table.column(&["kw", "负荷", "負荷"])?];
    let mut sites = Vec::new();
    while table.advance()? {
        sites.push((
            table.required_text(site)?.to_owned(),
            table.date(date)?,
            table.optional(Some(kw), Table::number)?,
        ));
    }
    Ok(sites)
}

fn expected() -> Vec<Site> {
    let rows = [("00123", 10, Some(1234.5)), ("b", 13, None), ("c", 14, Some(-2.25))];
    rows.map(|(site, day, kw)| (site.to_owned(), date(2021, 3, day), kw)).into()
}

#[test]
fn every_dress_gives_the_clean_values() {
    let mut files = vec![CLEAN.to_owned(), CLEAN.trim_end().to_owned(), format!("\u{feff}{CLEAN}")];
    for ending in ["\r\n", "\r", "\r\r\n", ",\n", "\n,,\n", "\n   \n"] {
        files.push(CLEAN.replace('\n', ending));
    }
    files.extend([";", "\t", "|", ", "].map(|delimiter| CLEAN.replace(',', delimiter)));
    files.extend(
        ["NA", "NaN", "null", "-", "#N/A", "n/a", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "No CT"]
            .map(|missing| CLEAN.replace(",\n", &format!(",{missing}\n"))),
    );
    for above in ["Load report\n\n", "Exported,2021-04-01,\nRows,3,\n,,\n", "sep=,\n", "Who,When,What\n", "```csv\n"] {
        files.push(format!("{above}{CLEAN}"));
    }
    files.extend(["Total,,1232.25\n", "合计,,1232.25\n", ",,\n,,\n", "```\n"].map(|below| format!("{CLEAN}{below}")));
    files.extend([
        CLEAN.replace("kw\n", "kw\n,,[kW]\n"),
        CLEAN.replace("kw\n", "kw\n,-,-\n"),
        CLEAN.replace("1234.5", "1234.5 kW"),
        format!("\"{}\"", CLEAN.trim_end().replace(',', "\",\"").replace('\n', "\"\n\"")),
        CLEAN.replace("b,", "site,date,kw\nb,"),
        CLEAN.replace("site,date,kw", " Site ID , DATE ,KW"),
        CLEAN.replace("00123,", "=\"00123\",").replace("1234.5", " \"1,234.5\""),
        CLEAN.replace(',', ";").replace('.', ",").replace("1234", "1.234"),
        CLEAN.replace("1234.5", "\"1\u{a0}234,5\"").replace("-2.25", "\"−2,25\""),
        "kw,note,date,site\n1234.5,\"a,\n\"\"b\"\"\",10/03/2021,00123\n,,13/03/2021,b\n(2.25),,14/03/2021,c".into(),
        "site,date,kw\n00123,3/10/21,1.2345E+03\nb,3/13/21,\nc,3/14/21,2.25-\n".into(),
        "site,date,kw\n00123,44265,1234.5\nb,44268,\nc,44269,-2.25\n".into(),
        "site,date,kw\n00123,20210310,1234.5\nb,20210313,\nc,20210314,-2.25\n".into(),
    ]);
    for file in files {
        assert_eq!(read(&file, "").unwrap_or_else(|error| panic!("{file:?}: {error:#}")), expected(), "{file:?}");
    }
}

#[test]
fn chinese_headers_are_read_in_every_encoding() {
    let [simplified, traditional] =
        ["用户编号,数据日期,负荷", "用戶編號,日期,負荷"].map(|header| CLEAN.replace("site,date,kw", header));
    let utf16: Vec<u8> = format!("\u{feff}{simplified}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (gbk, big5) = (encoding_rs::GBK.encode(&simplified).0, encoding_rs::BIG5.encode(&traditional).0);
    for bytes in [simplified.as_bytes(), &utf16, &gbk, &big5] {
        assert_eq!(read(bytes, "").unwrap(), expected());
    }
    assert_eq!(read(&utf16[2..], "--encoding utf-16le").unwrap(), expected());
    refused(read(&gbk, "--encoding utf-8"), &["line 1", "not valid UTF-8"]);
}

#[test]
fn an_encoding_that_shows_late_in_a_long_file_is_still_found() {
    let text = format!("site,date,kw\n{}第一水泥有限公司,2021-03-10,1\n", "a,2021-03-10,1\n".repeat(9000));
    assert_eq!(read(encoding_rs::GBK.encode(&text).0, "").unwrap()[9000].0, "第一水泥有限公司");
}

#[test]
fn a_gzipped_file_is_read_whole_or_refused() {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(CLEAN.as_bytes()).unwrap();
    let packed = encoder.finish().unwrap();
    assert_eq!(read(&packed, "").unwrap(), expected());
    refused(read(&packed[..packed.len() - 12], ""), &["damaged or cut short"]);
}

/// The least that makes a workbook. Style 1 is a date.
fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    workbook_with(sheets, "", "")
}

/// `settings` are the workbook's, and `closing` follows the rows of each sheet.
fn workbook_with(sheets: &[(&str, &str)], settings: &str, closing: &str) -> Vec<u8> {
    let mut parts = Vec::new();
    let mut add = |name: &str, xml: &str| parts.push((name.to_owned(), xml.to_owned()));
    let schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, target: &str| {
        format!("<Relationship Id='{id}' Type='{schema}/{kind}' Target='{target}'/>")
    };
    let (mut list, mut links) = (String::new(), String::new());
    for (name, rows) in sheets {
        list += &format!("<sheet name='{name}' r:id='{name}'/>");
        links += &link(name, "worksheet", &format!("worksheets/{name}.xml"));
        add(
            &format!("xl/worksheets/{name}.xml"),
            &format!("<worksheet><sheetData>{rows}</sheetData>{closing}</worksheet>"),
        );
    }
    add("_rels/.rels", &format!("<Relationships>{}</Relationships>", link("w", "officeDocument", "xl/workbook.xml")));
    add("xl/workbook.xml", &format!("<workbook xmlns:r='{schema}'>{settings}<sheets>{list}</sheets></workbook>"));
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    add("xl/styles.xml", "<styleSheet><cellXfs><xf numFmtId='0'/><xf numFmtId='14'/></cellXfs></styleSheet>");
    zipped(&parts.iter().map(|(name, xml)| (&**name, &**xml)).collect::<Vec<_>>())
}

#[test]
fn a_workbook_gives_the_same_values_and_its_own_row_numbers() {
    let text = |at: &str, text: &str| format!("<c r='{at}' t='inlineStr'><is><t>{text}</t></is></c>");
    let row = |n: u32, site: &str, day: u32, kw: &str| {
        format!("<row r='{n}'>{}<c r='B{n}' s='1'><v>{day}</v></c>{kw}</row>", text(&format!("A{n}"), site))
    };
    let sheet = [
        format!(
            "<row r='1'>{}</row><row r='3'>{}{}{}</row>",
            text("A1", "Report"),
            text("A3", "site"),
            text("B3", "date"),
            text("C3", "kw")
        ),
        row(4, "00123", 44265, "<c r='C4'><v>1234.5</v></c>"),
        row(5, "b", 44268, ""),
        row(7, "c", 44269, "<c r='C7'><v>-2.25</v></c>"),
    ]
    .concat();
    let notes = format!("<row r='1'>{}</row><row r='2'>{}</row>", text("A1", "Exported"), text("A2", "today"));
    assert_eq!(read(workbook(&[("Empty", ""), ("Notes", &notes), ("Load", &sheet)]), "").unwrap(), expected());

    let faulty = sheet.replace("<c r='C7'><v>-2.25", "<c r='C7' t='e'><v>#DIV/0!");
    let two = workbook(&[("March", &sheet), ("April", &faulty)]);
    refused(read(&two, ""), &["March", "April", "--sheet"]);
    assert_eq!(read(&two, "--sheet march").unwrap(), expected());
    assert_eq!(read(&two, "--sheet April").unwrap()[2].2, None);
    refused(read(workbook(&[("Load", &sheet.replace("<v>-2.25", "<v>inf"))]), ""), &["line 7", "infinite"]);
}

#[test]
fn a_workbook_s_epoch_merged_cells_and_unsaved_formulas_are_heeded() {
    let text = |at: &str, text: &str| format!("<c r='{at}' t='inlineStr'><is><t>{text}</t></is></c>");
    let sheet = |last_kw: &str| {
        let header = [text("A1", "site"), text("B1", "date"), text("C1", "kw")].concat();
        let first = text("A2", "a") + "<c r='B2'><v>42803</v></c><c r='C2'><f>1+1</f><v>2</v></c>";
        format!("<row>{header}</row><row>{first}</row><row><c r='B3'><v>42804</v></c><c r='C3'>{last_kw}</c></row>")
    };
    let book = |last_kw| {
        let merged = "<mergeCells><mergeCell ref='A2:A3'/></mergeCells>";
        workbook_with(&[("Load", &sheet(last_kw))], "<workbookPr date1904='1'/>", merged)
    };
    let (found, journal) = crate::terminal::recorded(|| read(book("<v>3</v>"), "--sheet Laod").unwrap());
    assert_eq!(found, [(10, 2.0), (11, 3.0)].map(|(day, kw)| ("a".to_owned(), date(2021, 3, day), Some(kw))));
    assert!(journal.notes[0].contains("\"Laod\"") && journal.notes[0].contains("\"Load\""));
    refused(read(book("<f>1+2</f><v/>"), ""), &["line 3", "formula"]);
}

#[test]
fn an_old_workbook_gives_the_same_values() {
    assert_eq!(read(include_bytes!("old.xls"), "").unwrap(), expected());
}

#[test]
fn day_and_month_are_settled_by_the_whole_column_or_refused() {
    let early = "a,01/02/2024,1\n".repeat(1000);
    let first = |rest: &str, words| read(format!("site,date,kw\n{early}{rest}"), words).map(|sites| sites[0].1);
    assert_eq!(first("a,13/02/2024,1", "").unwrap(), date(2024, 2, 1));
    assert_eq!(first("a,02/13/2024,1", "").unwrap(), date(2024, 1, 2));
    assert_eq!(first("", "--date-order mdy").unwrap(), date(2024, 1, 2));
    refused(first("", ""), &["line 2", "01/02/2024", "--date-order dmy or mdy"]);
    refused(first("a,13/02/2024,1\na,02/13/2024,1", ""), &["line 1003", "02/13/2024"]);
    refused(read("site,date,kw\na,21/03/10,1", ""), &["--date-order dmy or ymd"]);
}

#[test]
fn the_decimal_mark_is_settled_by_the_whole_file_or_refused() {
    let early = "a;2024-01-02;1.234\n".repeat(1000);
    let first = |text: String, words| read(text, words).map(|sites| sites[0].2.unwrap());
    let file = |rest: &str| format!("site;date;kw\n{early}{rest}");
    assert_eq!(first(file("a;2024-01-02;7,5"), "").unwrap(), 1234.0);
    assert_eq!(first(file("a;2024-01-02;7.5"), "").unwrap(), 1.234);
    assert_eq!(first(file(""), "--decimal comma").unwrap(), 1234.0);
    assert_eq!(first(file("").replace(';', ","), "").unwrap(), 1.234);
    refused(first(file(""), ""), &["line 2", "1.234", "--decimal"]);
    refused(first(file("a;2024-01-02;7.5\na;2024-01-02;7,5"), ""), &["line 1003", "decimal comma"]);
}

#[test]
fn a_fault_is_named_with_its_line() {
    let crlf = CLEAN.replace("\nb", "\n\nb").replace('\n', "\r\n");
    refused(read(crlf.replace("-2.25", "about 2"), ""), &["line 5", "\"kw\"", "about 2"]);
    refused(read(CLEAN.replace("1234.5", "about 2"), ""), &["line 2", "about 2"]);
    refused(read(CLEAN.replace("-2.25", "-inf"), ""), &["line 4", "infinite"]);
    refused(read(CLEAN.replace("1234.5", "1,234.5"), ""), &["line 2", "4 cells"]);
    refused(read(CLEAN.replace(",-2.25", ""), ""), &["line 4", "cut short"]);
    refused(read(CLEAN.replace("b,", "\"b,"), ""), &["line 3", "quote"]);
    refused(read(CLEAN.replace("b,", "\"b,").replace("c,", "\"c\","), ""), &["line 3", "quote"]);
    refused(read(CLEAN.replace("kw", "amps"), ""), &["no column \"kw\"", "site, date, amps"]);
    refused(read("\n\n", ""), &["is empty"]);
}

#[test]
fn a_site_called_total_is_kept_when_rows_follow_it() {
    assert_eq!(read(CLEAN.replace("b,2021-03-13,", "Total,2021-03-13,"), "").unwrap().len(), 3);
}

#[test]
fn a_row_past_the_limits_is_refused() {
    refused(read(vec![b'x'; limits::ROW_BYTES + 1], "--delimiter ,"), &["line 1", "limit"]);
    refused(read(vec![b','; limits::COLUMNS], ""), &["line 1", "limit of 1048576 columns"]);
}

//! What exports call their columns, in English and Chinese. Column names here are in the form of [`key`].

pub use gridlens::base::names::key;
use gridlens::base::units::Unit;

/// A time, or either half of one.
pub const TIME: &[&str] = &[
    "timestamp",
    "datetime",
    "time",
    "date",
    "day",
    "ts",
    "t",
    "unix",
    "unixtime",
    "epoch",
    "utc",
    "localtime",
    "timeutc",
    "start",
    "starttime",
    "intervalstart",
    "periodstart",
    "开始时间",
    "时间",
    "時間",
    "日期",
    "时间戳",
    "時間戳",
    "日期时间",
    "日期時間",
    "数据时间",
    "采集时间",
    "数据日期",
    "时刻",
];

pub const INTERVAL_END: &[&str] = &[
    "end",
    "endtime",
    "intervalend",
    "intervalending",
    "periodend",
    "periodending",
    "hourending",
    "结束时间",
    "結束時間",
];

pub const UNIT: &[&str] = &["unit", "units", "uom", "单位", "單位"];

pub const DATE: &[&str] = &["date", "day", "日期", "数据日期"];

pub const SITE: &[&str] = &[
    "site",
    "siteid",
    "id",
    "customer",
    "customerid",
    "account",
    "enterprise",
    "sitename",
    "户号",
    "戶號",
    "用户编号",
    "用戶編號",
    "企业编号",
    "企业",
    "企業",
    "企业名称",
    "企業名稱",
    "用户",
    "用戶",
    "用户名称",
    "站点",
    "站點",
    "编号",
    "編號",
];

pub const METER: &[&str] = &[
    "meter",
    "meterid",
    "meterno",
    "meternumber",
    "mpan",
    "nmi",
    "表号",
    "表號",
    "电表",
    "電表",
    "电表编号",
    "電表編號",
    "计量点",
    "计量点编号",
    "资产编号",
];

pub const MULTIPLIER: &[&str] = &["multiplier", "mult", "ratio", "metermultiplier", "倍率", "综合倍率", "綜合倍率"];

/// The ratios of the current and voltage transformers, whose product is the multiplier.
pub const TRANSFORMER_RATIOS: [&[&str]; 2] =
    [&["ct", "ctratio", "ct变比"], &["pt", "vt", "ptratio", "vtratio", "pt变比"]];

pub const LOAD: &[&str] =
    &["load", "power", "demand", "value", "reading", "activepower", "负荷", "負荷", "功率", "有功功率"];

pub const ENERGY: &[&str] =
    &["energy", "consumption", "usage", "register", "电量", "電量", "用电量", "用電量", "示数", "示值"];

/// The words that make a column generation, and the only others that it may have besides a unit.
const GENERATION: &[&str] = &["generation", "solar", "pv"];
const BESIDE_GENERATION: &[&str] =
    &["power", "output", "production", "total", "energy", "sensor", "inverter", "string", "mppt", "ac"];
/// The same in Chinese, which has no spaces between its words.
const CHINESE_GENERATION: &[&str] = &["光伏", "发电", "發電"];
const BESIDE_CHINESE_GENERATION: &[&str] = &["功率", "出力", "电量", "電量", "量", "总", "總"];

pub const MAINS: &[&str] = &[
    "mains",
    "main",
    "aggregate",
    "total",
    "总表",
    "總表",
    "总功率",
    "總功率",
    "总负荷",
    "總負荷",
    "总有功功率",
    "总线",
];

/// What names a row and measures nothing, besides [`SITE`] and [`METER`].
pub const IDENTIFIER: &[&str] = &[
    "",
    "no",
    "nr",
    "number",
    "index",
    "idx",
    "row",
    "rownumber",
    "record",
    "sample",
    "serial",
    "serialno",
    "serialnumber",
    "sn",
    "uid",
    "udi",
    "uuid",
    "device",
    "station",
    "asset",
    "unnamed0",
    "序号",
    "序號",
];

pub const LABEL: &[&str] = &["label", "class", "target", "标签", "標籤"];

/// A column of two values with one of these words in its name says which rows are anomalies.
const ANOMALY_LABEL: &[&str] =
    &["anomaly", "anomalies", "anomalous", "outlier", "outliers", "abnormal", "label", "异常", "異常"];

/// What heads a row of sums.
pub const TOTALS: &[&str] = &[
    "total",
    "totals",
    "grand total",
    "sum",
    "average",
    "mean",
    "summe",
    "gesamt",
    "totaal",
    "totale",
    "合计",
    "合計",
    "总计",
    "總計",
    "平均",
    "平均值",
];

pub fn is_one_of(name: &str, keys: &[&str]) -> bool {
    keys.contains(&key(name).as_str())
}

/// The words of a name in the form of [`key`]: `isAnomaly`, `PVPower` and `pv power` have two each.
fn words(name: &str) -> Vec<String> {
    let (letters, mut spaced): (Vec<char>, _) = (name.chars().collect(), String::new());
    for (at, &letter) in letters.iter().enumerate() {
        let is_lowercase = |at: usize| letters.get(at).is_some_and(|letter| letter.is_lowercase());
        if letter.is_uppercase() && (is_lowercase(at.wrapping_sub(1)) || is_lowercase(at + 1)) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).map(key).filter(|word| !word.is_empty()).collect()
}

/// Whether a name such as `pv_power`, `pv1` or `Solar Output` is that of generation. `solar_pump` is an appliance.
pub fn is_generation(name: &str) -> bool {
    let is_unit = |word: &&str| Unit::named(word).is_some();
    let parts = name.split(|letter: char| !letter.is_alphanumeric()).filter(|part| !is_unit(part));
    // An array may be metered in numbered parts.
    let words = parts.flat_map(words).map(|word| word.trim_end_matches(|last: char| last.is_ascii_digit()).to_owned());
    let words: Vec<String> = words.collect();
    let means_it = |word: &str| GENERATION.contains(&word) || CHINESE_GENERATION.iter().any(|own| word.contains(own));
    let is_known = |word: &str| {
        let chinese = CHINESE_GENERATION.iter().chain(BESIDE_CHINESE_GENERATION);
        GENERATION.contains(&word)
            || BESIDE_GENERATION.contains(&word)
            || chinese.fold(word.to_owned(), |rest, own| rest.replace(own, "")).is_empty()
    };
    words.iter().any(|word| means_it(word)) && words.iter().all(|word| is_known(word))
}

/// Whether a name such as `is_anomaly` may be that of a label, if its column has no more than two values.
pub fn mentions_anomaly(name: &str) -> bool {
    words(name).iter().any(|word| ANOMALY_LABEL.contains(&word.as_str()))
}

/// Whether a cell is so common a column name that its row is probably the header.
pub fn is_familiar(cell: &str) -> bool {
    let key = key(cell);
    [TIME, SITE, METER, MAINS, LABEL, &["from", "to", "industry"]].iter().any(|keys| keys.contains(&key.as_str()))
}

/// Whether a name such as `id`, `pile_id`, `deviceId` or `设备编号` says that it is an identifier.
pub fn is_identifier(name: &str) -> bool {
    let last_word = name.rsplit([' ', '_', '-', '.']).find(|word| !word.is_empty()).unwrap_or("");
    let camel_case = ["Id", "ID"]
        .iter()
        .any(|ending| name.strip_suffix(ending).is_some_and(|stem| stem.ends_with(|c: char| !c.is_uppercase())));
    [IDENTIFIER, SITE, METER].iter().any(|keys| is_one_of(name, keys))
        || is_one_of(last_word, &["id", "no", "nr", "sn", "serial"])
        || ["编号", "編號", "编码", "序号"].iter().any(|ending| name.ends_with(ending))
        || camel_case
}

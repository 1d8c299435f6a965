//! One simulated site, in the layouts that portals, monitors and historians write. Each is read right or refused.
//!
//! A layout is a header and a pattern for the rows of each interval. `{i}` is the kWh imported, `{x}` those exported and
//! `{n}` the net. `{I}` and `{X}` are registers. A `w` after the letter gives Wh, `k` kW, `W` watts, `/` a third, and
//! `,` a decimal comma. `{s%F}` and `{e%R}` are the interval's start and end, `{l..}` its last minute and `{u..}` its
//! start in UTC. `{#}` numbers the day's intervals. `{d}` and `{D}` are `{i}` by day and by night, and else empty.

use anyhow::Result;
use jiff::{SignedDuration, ZonedDateTime};

use super::{known, options, refused, saved, sites};
use crate::{Channels, Meter};

const ZONE: &str = "--timezone Europe/Berlin";
const DAYS: usize = 3;

fn imported(n: usize) -> f64 {
    (3 + n * 11 % 23) as f64 * 0.375
}

fn exported(n: usize) -> f64 {
    (n * 5 % 13).saturating_sub(8) as f64 * 0.75
}

#[derive(Clone, Copy)]
enum Load {
    Import,
    Net,
}
use Load::{Import, Net};

struct Layout<'a> {
    first_day: &'a str,
    minutes: usize,
    header: &'a str,
    row: &'a str,
}

fn layout<'a>(minutes: usize, header: &'a str, row: &'a str) -> Layout<'a> {
    Layout { first_day: "2024-07-15", minutes, header, row }
}

impl Layout<'_> {
    fn starts(&self) -> Vec<ZonedDateTime> {
        let first: ZonedDateTime = format!("{}[Europe/Berlin]", self.first_day).parse().unwrap();
        let end = first.checked_add(jiff::Span::new().days(DAYS as i64)).unwrap();
        let starts = (0..).map(|n| &first + SignedDuration::from_mins(n * self.minutes as i64));
        starts.take_while(|start| *start < end).collect()
    }

    fn text(&self) -> String {
        let mut starts = self.starts();
        let after = |start: &ZonedDateTime, minutes: usize| start + SignedDuration::from_mins(minutes as i64);
        // A register is read once more at the end.
        starts.extend(self.row.contains("{I").then(|| after(&starts[starts.len() - 1], self.minutes)));
        let field = |n: usize, code: &str| {
            let (start, (letter, rest)) = (&starts[n], code.split_at(1));
            let is_day = (7..22).contains(&start.hour());
            let kwh = match letter {
                "s" => return start.strftime(rest).to_string(),
                "e" => return after(start, self.minutes).strftime(rest).to_string(),
                "l" => return after(start, self.minutes - 1).strftime(rest).to_string(),
                "u" => return start.timestamp().strftime(rest).to_string(),
                "#" => {
                    return (1 + start.duration_since(&start.start_of_day().unwrap()).as_mins() / self.minutes as i64)
                        .to_string();
                }
                "t" => return if is_day { "Day" } else { "Night" }.to_owned(),
                "d" | "D" if is_day != (letter == "d") => return String::new(),
                "i" | "d" | "D" => imported(n),
                "x" => exported(n),
                "n" => imported(n) - exported(n),
                "I" => 9000.0 + (0..n).map(imported).sum::<f64>(),
                "X" => 400.0 + (0..n).map(exported).sum::<f64>(),
                _ => panic!("{code}"),
            };
            let per_hour = 60.0 / self.minutes as f64;
            let factors = [('w', 1000.0), ('k', per_hour), ('W', 1000.0 * per_hour), ('-', -1.0)];
            let value =
                factors.iter().filter(|(mark, _)| rest.contains(*mark)).fold(kwh, |value, (_, factor)| value * factor);
            let value = if rest.contains('/') { value / 3.0 } else { value } + 0.0;
            value.to_string().replace('.', if rest.contains(',') { "," } else { "." })
        };
        let row = |n: usize| -> String {
            let parts = self.row.split(['{', '}']).enumerate();
            parts.map(|(at, part)| if at % 2 == 0 { part.to_owned() } else { field(n, part) }).collect::<String>()
                + "\n"
        };
        format!("{}\n{}", self.header, (0..starts.len()).map(row).collect::<String>())
    }

    /// The first start, and the kW from there on.
    fn expected(&self, load: Load) -> (i64, Vec<Option<f64>>) {
        let starts = self.starts();
        let kwh = |n| imported(n) - if matches!(load, Net) { exported(n) } else { 0.0 };
        (
            starts[0].timestamp().as_millisecond(),
            (0..starts.len()).map(|n| Some(kwh(n) * 60.0 / self.minutes as f64)).collect(),
        )
    }

    fn as_site(&self, words: &str) -> Result<(i64, Vec<Option<f64>>)> {
        let sites = sites(self.text(), &format!("{ZONE} {words}"))?;
        assert_eq!(sites.len(), 1, "{}", self.header);
        Ok((sites[0].times_ms[0], known(&sites[0].kw)))
    }

    fn as_home(&self, words: &str) -> Result<(i64, Vec<Option<f64>>)> {
        let file = saved(self.text());
        let mut meter = Meter::open(file.path(), &options(&format!("{ZONE} {words}")), Channels::Mains)?;
        let home = meter.read(self.minutes as i64 * 60_000)?;
        Ok((home.timestamps.grid.start_ms, known(&home.mains.iter().map(|watts| watts / 1e3).collect::<Vec<_>>())))
    }

    fn check(&self, load: Load, reading: Result<(i64, Vec<Option<f64>>)>) -> Option<String> {
        let (start_ms, kw) = self.expected(load);
        match reading {
            Ok(found) if found == (start_ms, kw.clone()) => None,
            Ok((ms, found)) => {
                let at = found.iter().zip(&kw).position(|(one, other)| one != other);
                Some(format!(
                    "{}: misread from {ms}, {} values, first at {at:?}: {:?}",
                    self.header,
                    found.len(),
                    at.map(|at| (found[at], kw[at]))
                ))
            }
            Err(error) => Some(format!("{}: {error:#}", self.header)),
        }
    }

    /// The faults of reading it as a site and as a home. A home may be refused with the option that names its mains.
    fn faults(&self, load: Load, words: &str) -> impl Iterator<Item = String> + use<> {
        // What a home generates is added back to its mains.
        let drawn = if self.header.contains("Generation,Net") { Import } else { load };
        let as_home = self
            .check(drawn, self.as_home(words))
            .filter(|fault| !fault.contains("--power-column"))
            .map(|fault| format!("home: {fault}"));
        self.check(load, self.as_site(words)).into_iter().chain(as_home)
    }
}

#[track_caller]
fn all_are_read(layouts: &[(Load, usize, &str, &str)]) {
    let faults: Vec<String> = layouts
        .iter()
        .flat_map(|&(load, minutes, header, row)| layout(minutes, header, row).faults(load, ""))
        .collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
#[rustfmt::skip]
fn the_exports_of_portals_are_read_without_help() {
    all_are_read(&[
        (Import, 15, "Name,A\nAccount Number,001\n\nTYPE,DATE,START TIME,END TIME,USAGE (kWh),COST,NOTES", "Electric usage,{s%F,%R},{l%R},{i},$0.87"),
        (Import, 30, "TYPE,DATE,START TIME,END TIME,USAGE,UNITS,COST", "Electric usage,{s%F,%R},{l%R},{iw},Wh,${i}"),
        (Net, 15, "Resource,Electric\nReading Start,7/15/2024\nUOM,kWh\nMeter Number,Date,Start Time,Duration,Consumption,Generation,Net", "0002,{s%-m/%-d/%Y,%-I:%M %p},15,{i},{x},{n}"),
        (Import, 60, "\"UOM: kWh\",,,,\nMeter Number,Date,Start Time,Duration,Consumed", "0002,{s%m/%d/%Y,%I:%M:%S %p},Hour,{i}"),
        (Net, 15, "ESIID,USAGE_DATE,REVISION_DATE,USAGE_START_TIME,USAGE_END_TIME,USAGE_KWH,ESTIMATED_ACTUAL,CONSUMPTION_SURPLUSGENERATION", "'104,{s%m/%d/%Y},07/19/2024 07:40:29,{s%R},{e%R},{i},A,Consumption\n'104,{s%m/%d/%Y},07/19/2024 07:40:29,{s%R},{e%R},{x},A,Surplus Generation"),
        (Import, 30, " Consumption (kwh), Estimated Cost Inc. Tax (p), Standing Charge Inc. Tax (p), Start, End", "{i}, {x}, 1.2, {s%FT%T%:z}, {e%FT%T%:z}"),
        (Net, 60, "Account Holder,Account Number,Meter Number,Interval Start Date/Time,Time of Day Period,Inflow (kWh),Outflow (kWh),Net Consumption (kWh),Demand (kW),Power Factor (%),Estimated Usage,City", "A B,'0012,77,{s%F %R},{t},{i},{x},{n},N/A,N/A,,Hope"),
        (Net, 30, "AccountNumber,NMI,DeviceNumber,DeviceType,RegisterCode,RateTypeDescription,StartDate,EndDate,ProfileReadValue (kWh),QualityFlag", "7,31,ED1,COMMS4D,1#E1,Generalusage,{s%d/%m/%Y %I:%M:%S %p},{l%d/%m/%Y %I:%M:59 %p},{i},A\n7,31,ED1,COMMS4D,1#B1,Solar,{s%d/%m/%Y %I:%M:%S %p},{l%d/%m/%Y %I:%M:59 %p},{x},A"),
        (Net, 30, "MPRN,Meter Serial Number,Read Value,Read Type,Read Date and End Time", "1001,007,{ik},Active Import Interval (kW),{e%d-%m-%Y %R}\n1001,007,{xk},Active Export Interval (kW),{e%d-%m-%Y %R}"),
        (Net, 15, "From (date);From (time);Until (date);Until (time);EAN code;Meter;Meter type;Register;Volume;Unit;Validation status", "{s%d/%m/%Y;%T};{e%d/%m/%Y;%T};54;1S;Digital;Offtake {t};{i,};kWh;Read\n{s%d/%m/%Y;%T};{e%d/%m/%Y;%T};54;1S;Digital;Injection {t};{x,};kWh;Read\n{s%d/%m/%Y;%T};{e%d/%m/%Y;%T};54;1S;Digital;Inductief;1,5;kVArh;Read"),
        (Net, 15, "datum_tijd;levering_normaal (kWh);levering_laag (kWh);teruglevering (kWh)", "{s%d-%m-%Y %R};{d,};{D,};{x,}"),
        (Net, 15, "Datum;Afname van net (kWh);Injectie op net (kWh)", "{s%d-%m-%Y %R};{i,};{x,}"),
        (Import, 30, "Identifiant PRM;Type de donnees;Date de debut;Date de fin;Unite;Pas\n001;Courbe de charge;15/07/2024;18/07/2024;W;\nHorodate;Valeur", "{e%FT%T%:z};{iW}"),
        (Import, 30, "Début;Fin;Valeur (en kW)", "{s%d/%m/%Y %T};{e%d/%m/%Y %T};{ik,}"),
        (Import, 15, "Messzeitpunkt;Gemessener Verbrauch (kWh);Ersatzwert;", "{e%d.%m.%Y %R};{i,};;"),
        (Import, 15, "Datum;Zeit bis;Zeit von;AT0010 - Verbrauch [kWh]", "{s%d.%m.%Y};{e%T};{s%T};{i,}"),
        (Import, 15, "Enddatum;Enduhrzeit;Startdatum;Startuhrzeit;Verbrauch (in kWh);Status", "{e%d.%m.%Y;%R};{s%d.%m.%Y;%R};{i,};Wahrer Wert"),
        (Import, 15, "Anlagennummer;Tarif;Verbrauchszeitraum Beginn;Verbrauchszeitraum Ende;Verbrauch;Einheit", "4711;{t};{s%d.%m.%Y %R};{e%d.%m.%Y %R};{i,};kWh"),
        (Net, 15, "Zählpunkt;Zeitstempel;OBIS;Wert;Einheit", "DE01;{e%d.%m.%Y %R};1-1:1.29.0;{i,};kWh\nDE01;{e%d.%m.%Y %R};1-1:2.29.0;{x,};kWh\nDE01;{e%d.%m.%Y %R};1-1:5.29.0;0,5;kvarh"),
        (Net, 15, "Zeit;1.8.0 [kWh];2.8.0 [kWh]", "{s%d.%m.%Y %R};{I,};{X,}"),
        (Import, 15, "Datum;Uhrzeit;Wirkleistung [kW];Blindleistung [kvar]", "{s%d.%m.%Y};{e%R};{ik,};{x,}"),
        (Net, 60, "CUPS;Fecha;Hora;AE_kWh;AS_KWh;AE_AUTOCONS_kWh;REAL/ESTIMADO", "ES01;{s%d/%m/%Y};{#};{i,};{x,};0,5;R"),
        (Net, 60, "CUPS;FECHA-HORA;INV / VER;PERIODO TARIFARIO;CONSUMO Wh;GENERACION Wh;", "ES01;{e%Y/%m/%d %R};1;{t};{iw};{xw};"),
        (Import, 60, "CUPS:,ES01\nFecha inicio:,15/07/2024\nFecha,Hora,Consumo (Wh),Precio (€/kWh),Coste por hora (€)", "{s%F,%R}-{e%R},{iw},0.13,{x}"),
        (Net, 15, "Data;Hora;Consumo medido na IC, Ativa (kW);Injeção registada (kW);Estado", "{e%Y/%m/%d;%R};{ik,};{xk,};Real"),
        (Import, 15, "Mittauspisteen tunnus;Tuotteen tyyppi;Resoluutio;Yksikkötyyppi;Lukeman tyyppi;Alkuaika;Määrä;Laatu", "643006966022791278;8716867000030;PT15M;kWh;BN01;{u%FT%TZ};{i,};OK"),
        (Import, 30, "MPAN,Settlement Date,Settlement Period,kWh", "1200,{s%d/%m/%Y},{#},{i}"),
        (Import, 15, "Time period,Usage(Real energy in kilowatt-hours),Reading quality", "{s%F %T} to {e%F %T},{i},"),
        (Import, 15, "Period,kWh", "{s%F %R}-{e%R},{i}"),
        (Import, 15, "Date,Timestamp,kWh", "{s%F},{s%F %R},{i}"),
        (Import, 15, "Exported,Read at,kWh", "2024-08-01 10:00,{s%F %R},{i}"),
        (Import, 60, "Date,Time,Rate,Consumption (kWh)", "{s%F},{s%-I %p},{t},{i}"),
        (Import, 60, "Dato;Tid;Forbruk (kWh)", "{s%d.%m.%Y};{s%H}-{e%H};{i,}"),
        (Import, 60, "Year,Month,Day,Hour,kWh", "{s%Y,%-m,%-d,%-H},{i}"),
        (Import, 15, "Date,Hour,Minute,kWh", "{s%F},{s%-H,%-M},{i}"),
        (Import, 15, "Date,Time,kWh", "{s%Y%m%d},{e%H%M},{i}"),
        (Import, 15, "Date,Time,kWh", "{s%F},{s%H%M%S},{i}"),
        (Import, 15, "Date,Time,kWh", "{s%F},{l%R},{i}"),
        (Import, 30, "Read time,kWh", "{l%F %R:59},{i}"),
        (Import, 60, "Time,Local Time,kWh", "{u%F %R},{s%F %R},{i}"),
        (Import, 15, "time,value\n(UTC),(kWh)", "{u%F %R},{i}"),
        (Import, 15, "Einheit;kWh\nZeit;Lastgang", "{s%F %R};{i,}"),
        (Import, 15, "Tid;Effekt (kWh/h)", "{s%F %R};{ik,}"),
        (Import, 15, "time,KW_HR", "{s%F %R},{i}"),
        (Import, 15, "time,energywh", "{s%F %R},{iw}"),
        (Import, 15, "time,Power [W] avg", "{s%F %R},{iW}"),
        (Import, 15, "time,Usage off-peak (kWh),Usage mid-peak (kWh),Usage on-peak (kWh)", "{s%F %R},{i/},{i/},{i/}"),
        (Import, 15, "time,Usage_kWh,Load_Type", "{s%F %R},{i},{t}_Heavy_Load"),
        (Import, 15, "time,fuel,kWh", "{s%F %R},Electricity,{i}\n{s%F %R},Gas,{x}"),
        (Net, 15, "time,kWh del,kWh rec", "{s%F %R},{I},{X}"),
        (Net, 15, "time,Received from utility (kWh),Delivered to utility (kWh)", "{s%F %R},{i},{x}"),
        (Net, 30, "Дата;A+, кВт*ч;A-, кВт*ч", "{s%d.%m.%Y %R};{i,};{x,}"),
        (Net, 30, "日時,買電量(kWh),売電量(kWh)", "{s%Y/%m/%d %R},{i},{x}"),
        (Net, 15, "户号,数据时间,正向有功电量(kWh),反向有功电量(kWh),A相电压", "31,{s%F %R},{I},{X},230.5"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_exports_of_monitors_and_historians_are_read_without_help() {
    all_are_read(&[
        (Net, 10, "Date/time UTC,Active energy Wh (A),Returned energy Wh (A),Min V,Max V", "{u%F %R},{iw},{xw},229.5,231"),
        (Import, 15, "Time Bucket (Europe/Berlin),Box-Mains_A (kWhs),Box-Mains_B (kWhs),Box-Mains_C (kWhs),Box-Pump (kWhs),Box-Other (kWhs)", "{s%m/%d/%Y %T},{i/},{i/},{i/},{x},No CT"),
        (Net, 15, "time,Import T1 kWh,Import T2 kWh,Export T1 kWh,Export T2 kWh,L1 max W", "{s%F %R},{I},500,{X},0,{iW}"),
        (Net, 15, "time,Import kWh,Import T1 kWh,Import T2 kWh,Export kWh", "{s%F %R},{I},{I},500,{X}"),
        (Net, 15, "Date/Time,Energy Consumed (Wh),Exported to Grid (Wh),Imported from Grid (Wh)", "{s%m/%d/%Y %R},9,{xw},{iw}"),
        (Net, 5, "Date time,Home (kW),Powerwall (kW),Grid (kW),Energy Remaining (%)", "{s%FT%T%:z},{ik},0.5,{nk},80"),
        (Net, 15, "time,import_kw,export_kw", "{s%F %R},{ik},{xk-}"),
        (Net, 15, "time,p1 meter import (kWh),p1 meter export (kWh)", "{s%F %R},{i},{x}"),
        (Import, 15, "time,Power L1 (W),Power L2 (W),Power L3 (W),Voltage L1,Current L1,Frequency", "{s%F %R},{iW/},{iW/},{iW/},230.1,4.5,50.01"),
        (Import, 15, "Timestamp,kW,kVA,kVAr,PF", "{s%F %R},{ik},{i},{x},0.95"),
        (Import, 15, "time,Demand (kW),Power Factor,Outdoor Temperature", "{s%F %R},{ik},0.9,21.5"),
        (Import, 15, ";W\nTime;Load", "{s%F %R};{iW}"),
        (Import, 15, "StartUnixMillis,EndUnixMillis,WattHours,CostInCents", "{s%s}000,{e%s}000,{iw},{x}"),
        (Import, 15, "time,usage", "{s%F %R},{i}"),
        (Import, 15, "id,time,kw", "{s%d%H%M},{s%F %R},{ik}"),
        (Import, 15, "\"Time\",\"Power\"", "{s%F %T},{ik} kW"),
        (Import, 15, "Time zone: UTC\n\nt_stamp,power_w", "{u%F %T},{iW}"),
        (Import, 15, "history:Station/Main\n\nTimestamp,Trend Flags,Status,Value (kW)", "{s%d-%b-%y %-I:%M:%S %p %Z},,ok,{ik}"),
        (Import, 15, "DateTime,TagName,Value,Quality", "{s%F %T},KILN.KW,{ik},Good\n{s%F %T},KILN.TEMP,{x},Good\n{s%F %T},KILN.MODE,Run,Good"),
        (Import, 15, "\"VarName\";\"TimeString\";\"VarValue\";\"Validity\";\"Time_ms\"", "\"Main_kW\";\"{s%d.%m.%Y %T}\";{ik,};1;{s%s},5"),
        (Net, 15, "entity_id,state,unit,last_changed", "sensor.grid_import,{I},kWh,{u%FT%T.000Z}\nsensor.grid_export,{X},kWh,{u%FT%T.000Z}\nsensor.grid_voltage,230,V,{u%FT%T.000Z}"),
        (Import, 15, "#group,false,false,true,true,false,false,true,true\n,result,table,_start,_stop,_time,_value,_field,_measurement", ",,0,2024-07-01T00:00:00Z,2024-08-01T00:00:00Z,{u%FT%TZ},{iW},value,W"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_layout_that_may_mean_two_things_is_refused_with_the_option_that_settles_it() {
    let doubts = [
        (Import, "Datum;kWh;kW;Status", "{s%d.%m.%Y %R};{i,};{ik,};VALID", "--power-column kWh"),
        (Import, "Zeit;Zählerstand (kWh);Verbrauch (kWh)", "{s%d.%m.%Y %R};{X,};{i,}", "--power-column Verbrauch"),
        (Import, "time,kWh,kWh", "{s%F %R},{x},{i}", "--power-column #3"),
        (Import, "time,Home (kW),Solar (kW)", "{s%F %R},{ik},{xk}", "--power-column Home"),
        (Import, "time,stand kWh,delta kWh", "{s%F %R},{X},{i}", "--power-column delta"),
        (Net, "time,Import (kWh),Feed back export (kWh)", "{s%F %R},{i},{x}", "--power-column Import --export-column #3"),
        (Net, "time,Import (kWh),Solar (kWh),Out (kWh)", "{s%F %R},{i},1,{x}", "--power-column Import --export-column Out"),
        (Net, "TIMESTAMP,VERBR_KWH_181,GELVR_KWH_281,VERBR_GAS", "{s%F %T},{I},{X},7", "--power-column VERBR_KWH_181 --export-column GELVR_KWH_281"),
        (Net, "time,import,export", "{s%F %R},{iw},{xw}", "--unit Wh"),
        (Net, "Zeit;Bezug (kWh);Lieferung (kWh)", "{s%F %R};{i,};{x,}", "--power-column Bezug --export-column Lieferung"),
        (Net, "time,AI (kWh),AE (kWh)", "{s%F %R},{i},{x}", "--power-column AI --export-column AE"),
        (Import, "time,Global_active_power,Global_reactive_power,Voltage", "{s%F %R},{ik},{x},230", "--power-column Global_active_power --unit kW"),
        (Import, "time,P1 (W),P2 (W),P3 (W),P total (W)", "{s%F %R},{iW/},{iW/},{iW/},{iW}", "--power-column #5"),
        (Import, "time,Consumption [kW/h]", "{s%F %R},{i}", "--unit kWh"),
        (Import, "time,Power (0.001 kW)", "{s%F %R},{iW}", "--unit W"),
        (Import, "Connection,25 kW\ntime,value", "{s%F %R},{i}", "--unit kWh"),
        (Import, "Total,5000 kWh\ntime,power", "{s%F %R},{ik}", "--unit kW"),
        (Import, "MPAN,time,value", "12,{s%F %R},{i}", "--unit kWh"),
        (Import, "epoch,kWh,dateTime", "{s%s},{i},{u%FT%T}", "--time-column epoch"),
        (Import, "Zeit;Wert", "{s%d.%m.%Y %R};{i,}", "--unit kWh"),
        (Import, "timestamp,a_total_act_energy,b_total_act_energy,c_total_act_energy,a_max_voltage", "{s%s},{iw/},{iw/},{iw/},231", "--unit Wh"),
        (Import, "entity_id,state,last_changed", "sensor.shop_power,{iW},{u%FT%TZ}\nsensor.shop_door,1,{u%FT%TZ}", "--unit W"),
        (Import, "time,channel,kWh", "{s%F %R},C1,{i}\n{s%F %R},C2,{x}", "--where channel=C1"),
        (Import, "site,time,type,kWh", "a,{s%F %R},1,{i}\na,{s%F %R},5,{x}", "--where type=1"),
        (Import, "DateTime,Device ID,Name,Avg Wattage,kWh", "{s%F %T},usage,Total,{iW},{i}\n{s%F %T},3a9f,Dryer,{xW},{x}", "--where Name=Total --power-column kWh"),
        (Import, "time,name,value", "{s%F %R}:00,kiln,{ik}\n{s%F %R}:07,door,{x}", "--where name=kiln"),
        (Import, "time,_field,host,_value", "{s%F %R}:00,kw,a,{ik}\n{s%F %R}:07,kw,b,{x}", "--where host=a"),
        (Import, "time,value,unit", "{s%F %R},{i},kWh\n{s%F %R},{xk},kW", "--where unit=kWh"),
    ];
    let mut faults = Vec::new();
    for (load, header, row, words) in doubts {
        let layout = layout(15, header, row);
        match layout.as_site("") {
            Err(error) if format!("{error:#}").contains(words.split(' ').next().unwrap()) => {}
            other => faults.push(format!("{header} is not refused for {words}: {:?}", other.map(drop))),
        }
        faults.extend(layout.check(load, layout.as_site(words)));
        faults.extend(layout.check(load, layout.as_home("")).filter(|fault| fault.contains("misread") && !header.contains("entity_id")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    refused(layout(15, "time,Einspeisung (kWh)", "{s%F %R},{x}").as_site(""), &["--power-column"]);
    refused(layout(15, "UOM,therms\ntime,usage", "{s%F %R},{i}").as_site(""), &["therms"]);
    refused(layout(15, "TYPE,time,USAGE (kWh)", "Natural gas usage,{s%F %R},{i}").as_site(""), &["no readings of electric"]);
    refused(layout(15, "TYPE,time,USAGE (kWh)", "Natural gas usage,{s%F %R},{i}").as_home(""), &["--power-column"]);
}

#[test]
#[rustfmt::skip]
fn the_days_on_which_the_clocks_change_are_read_in_every_way_of_telling_time() {
    let layouts = [
        (15, "time,kWh", "{s%F %R},{i}"),
        (15, "End time,kWh", "{e%F %R},{i}"),
        (60, "time,kWh", "{e%F %R},{i}"),
        (15, "Date,Start,End,kWh", "{s%F,%R},{e%R},{i}"),
        (15, "Start,End,kWh", "{s%F %R},{e%F %R},{i}"),
        (60, "Date,Hour,kWh", "{s%F},{#},{i}"),
        (30, "Date,Period,kWh", "{s%F},{#},{i}"),
        (60, "Date,Hour,kWh", "{s%F},{s%-H},{i}"),
        (60, "Time (UTC),kWh", "{u%F %R},{i}"),
        (15, "time,kWh", "{s%F %R %Z},{i}"),
        (15, "time,kind,kWh", "{s%F %R},Import {t},{i}"),
    ];
    let mut faults = Vec::new();
    for first_day in ["2024-03-30", "2024-10-26"] {
        for (minutes, header, row) in layouts {
            faults.extend(Layout { first_day, minutes, header, row }.faults(Import, "").map(|fault| format!("{first_day} {row}: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn an_interval_may_end_at_the_instant_of_a_change_as_the_old_clock_showed_it() {
    for (first_day, new, old) in [
        ("2024-03-30", "2024-03-31 03:00", "2024-03-31 02:00"),
        ("2024-10-26", "45,|2024-10-27 02:00", "45,|2024-10-27 03:00"),
    ] {
        let layout = Layout { first_day, minutes: 15, header: "kWh,End time,", row: "{i},{e%F %R}," };
        let text = layout.text();
        let (before, time) = new.split_once('|').unwrap_or(("", new));
        let at = text.match_indices(time).nth(usize::from(!before.is_empty())).unwrap().0;
        let text = format!("{}{}{}", &text[..at], old.rsplit('|').next().unwrap(), &text[at + time.len()..]);
        let (found, journal) = crate::terminal::recorded(|| sites(&text, ZONE).unwrap().remove(0));
        assert_eq!((found.times_ms[0], known(&found.kw)), layout.expected(Import));
        assert!(!journal.notes.concat().contains("skips"));
    }
}

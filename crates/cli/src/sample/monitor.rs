//! A simulated pumping station: four healthy weeks, and a week with five planted faults.

use anyhow::Result;
use gridlens::base::Rng;
use jiff::ToSpan;
use jiff::civil::{DateTime, date};

use super::folder::Folder;

const COLUMNS: [&str; 7] =
    ["timestamp", "speed_pct", "flow_m3h", "pressure_bar", "power_kw", "bearing_celsius", "vibration_mm_s"];
const DECIMALS: [u8; 6] = [1, 1, 2, 1, 1, 2];
const STEP_MINUTES: i64 = 5;
const HOUR_ROWS: usize = 12;
const DAY_ROWS: usize = 24 * HOUR_ROWS;
const WEEK_ROWS: usize = 7 * DAY_ROWS;
const HEALTHY_ROWS: usize = 4 * WEEK_ROWS;

/// A fault that starts in the last week, at an hour of one of its days.
struct Fault {
    what: &'static str,
    day: usize,
    hour: usize,
    rows: usize,
    /// The tag that it spoils, from the speed's 0 on, and how. That is given a standard normal number.
    tag: usize,
    spoil: fn(f64, f64) -> f64,
}

const FAULTS: [Fault; 5] = [
    Fault { what: "the pressure sensor sticks", day: 1, hour: 9, rows: 4 * HOUR_ROWS, tag: 2, spoil: |_, _| 3.52 },
    Fault {
        what: "a rag clogs the impeller",
        day: 2,
        hour: 14,
        rows: 5 * HOUR_ROWS,
        tag: 1,
        spoil: |flow, _| 0.9 * flow,
    },
    Fault { what: "the power meter drops out", day: 3, hour: 6, rows: 2, tag: 3, spoil: |_, _| 6553.5 },
    Fault {
        what: "a new bearing sensor reads high",
        day: 4,
        hour: 11,
        rows: 2 * DAY_ROWS + 13 * HOUR_ROWS,
        tag: 4,
        spoil: |celsius, _| celsius + 12.0,
    },
    Fault {
        what: "a mount works loose",
        day: 5,
        hour: 20,
        rows: 6 * HOUR_ROWS,
        tag: 5,
        spoil: |vibration, noise| vibration + 0.2 * noise,
    },
];

impl Fault {
    fn first_row(&self) -> usize {
        HEALTHY_ROWS + self.day * DAY_ROWS + self.hour * HOUR_ROWS
    }
}

pub fn write(folder: &mut Folder) -> Result<()> {
    let mut station = Station { rng: Rng::new(16), demand: 0.0, bearing_celsius: 45.0 };
    let files = [
        ("monitor/healthy.csv", "four healthy weeks of a pumping station", 0..HEALTHY_ROWS),
        ("monitor/week.csv", "its next week, with five planted faults", HEALTHY_ROWS..HEALTHY_ROWS + WEEK_ROWS),
    ];
    for (name, holds, rows) in files {
        let mut csv = folder.csv(name, holds, COLUMNS)?;
        for row in rows {
            let mut readings = station.read(row);
            for fault in
                FAULTS.iter().filter(|fault| (fault.first_row()..fault.first_row() + fault.rows).contains(&row))
            {
                readings[fault.tag] = (fault.spoil)(readings[fault.tag], station.rng.normal());
            }
            let cells = readings.into_iter().zip(DECIMALS);
            cells.fold(csv.text(&time(row)), |csv, (reading, decimals)| csv.number(reading, decimals)).end_row()?;
        }
        csv.finish()?;
    }
    let mut csv = folder.csv("monitor/incidents.csv", "when those faults were", ["from", "to", "what"])?;
    for fault in &FAULTS {
        csv.text(&time(fault.first_row()))
            .text(&time(fault.first_row() + fault.rows - 1))
            .text(fault.what)
            .end_row()?;
    }
    csv.finish()
}

fn time(row: usize) -> String {
    let monday: DateTime = date(2025, 2, 3).into();
    (monday + (STEP_MINUTES * row as i64).minutes()).strftime("%Y-%m-%d %H:%M").to_string()
}

struct Station {
    rng: Rng,
    /// How far the demand is from its daily round, in percent of the pump's speed.
    demand: f64,
    bearing_celsius: f64,
}

impl Station {
    /// A pump's flow follows its speed, its pressure the square of that, and its power the cube.
    fn read(&mut self, row: usize) -> [f64; 6] {
        self.demand = 0.97 * self.demand + 1.5 * self.rng.normal();
        let daily = -20.0 * libm::cos(std::f64::consts::TAU * (row % DAY_ROWS) as f64 / DAY_ROWS as f64 - 0.5);
        let speed = (68.0 + daily + self.demand).clamp(30.0, 100.0) / 100.0;
        let kw = 75.0 * speed * speed * speed;
        self.bearing_celsius += 0.1 * (38.0 + 0.3 * kw - self.bearing_celsius);
        let exact =
            [100.0 * speed, 420.0 * speed, 1.0 + 5.0 * speed * speed, kw, self.bearing_celsius, 1.0 + 2.0 * speed];
        let noise = [0.2, 2.5, 0.03, 0.3, 0.15, 0.05];
        std::array::from_fn(|tag| exact[tag] + noise[tag] * self.rng.normal())
    }
}

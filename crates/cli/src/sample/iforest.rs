//! Simulated distribution transformers: a history of ordinary readings, and a day with four planted faults.

use anyhow::Result;
use gridlens::base::Rng;

use super::folder::Folder;

const COLUMNS: [&str; 7] = ["transformer_id", "volts", "amps", "oil_celsius", "power_factor", "thd_percent", "planted"];

/// What a fault is called, and what it does to a row.
type Fault = (&'static str, fn(&mut [f64; 5]));

const FAULTS: [Fault; 4] = [
    ("overload", |row| *row = [221.0, 610.0, 92.0, 0.86, row[4]]),
    ("harmonics", |row| *row = [row[0], row[1], 78.0, 0.84, 7.5]),
    ("sag with a gap", |row| *row = [214.0, 520.0, f64::NAN, 0.85, 5.2]),
    ("broken sensor", |row| row[2] = 6553.5),
];

pub fn write(folder: &mut Folder) -> Result<()> {
    let mut rng = Rng::new(3);
    let files = [
        ("iforest/history.csv", "ordinary transformer readings, to fit a forest to", 3000, &FAULTS[..0]),
        ("iforest/today.csv", "more readings, with four planted faults", 400, &FAULTS[..]),
    ];
    for (name, holds, n_rows, faults) in files {
        let mut csv = folder.csv(name, holds, &COLUMNS[..COLUMNS.len() - usize::from(faults.is_empty())])?;
        for number in 0..n_rows {
            let mut row = ordinary(&mut rng);
            let fault = faults.get(number / 100).filter(|_| number % 100 == 57);
            if let Some((_, spoil)) = fault {
                spoil(&mut row);
            }
            row.iter().fold(csv.text(&format!("T{number:04}")), |csv, &value| csv.number(value, 2));
            if !faults.is_empty() {
                csv.text(fault.map_or("", |(name, _)| name));
            }
            csv.end_row()?;
        }
        csv.finish()?;
    }
    Ok(())
}

/// Load pulls the voltage down and warms the oil.
fn ordinary(rng: &mut Rng) -> [f64; 5] {
    let load = rng.normal();
    let mut around = |mean: f64, with_load: f64, spread: f64| mean + with_load * load + spread * rng.normal();
    [
        around(232.0, -1.5, 2.0),
        around(300.0, 60.0, 10.0),
        around(55.0, 6.0, 3.0),
        around(0.93, 0.0, 0.015),
        around(3.0, 0.2, 0.5),
    ]
}

//! Simulated charging piles: six signals each, and one of four states.
//!
//! A worn contactor lowers the K1K2 drive, more so under a distorted current. A stuck lock pulls its drive away from
//! the door's supply, which only the two together show. A failing rectifier distorts the current beyond what the grid's
//! voltage explains. Mild cases overlap with health, and a few readings are lost.

use anyhow::Result;
use gridlens::base::Rng;

use super::folder::Folder;

const COLUMNS: [&str; 8] =
    ["pile", "k1k2_drive_v", "lock_drive_v", "emergency_stop_v", "door_v", "thdv_pct", "thdi_pct", "state"];

/// The share of readings that are lost.
const LOST: f64 = 0.01;

pub fn write(folder: &mut Folder) -> Result<()> {
    let mut rng = Rng::new(4);
    let files = [
        ("piles-train.csv", "simulated charging piles with their state, for `diagnose fit`", 0..3000),
        ("piles-test.csv", "other simulated piles, for `diagnose predict` and `evaluate`", 3000..4000),
    ];
    for (name, holds, piles) in files {
        let mut csv = folder.csv(name, holds, COLUMNS)?;
        for number in piles {
            let (signals, state) = pile(&mut rng);
            csv.text(&format!("P{number:04}"));
            for signal in signals {
                csv.number(if rng.unit() < LOST { f64::NAN } else { signal }, 3);
            }
            csv.text(state).end_row()?;
        }
        csv.finish()?;
    }
    Ok(())
}

fn pile(rng: &mut Rng) -> ([f64; 6], &'static str) {
    let supply_v = 12.0 + 0.25 * rng.normal();
    let [mut k1k2_v, mut lock_v, stop_v, door_v] = [(); 4].map(|()| supply_v + 0.05 * rng.normal());
    let thdv_pct = 2.0 * libm::exp(0.35 * rng.normal());
    let mut thdi_pct = (4.0 + 3.0 * thdv_pct) * libm::exp(0.12 * rng.normal());
    let severity = rng.between(0.2, 1.0);
    let state = match rng.below(20) {
        0..=2 => {
            k1k2_v -= severity * (0.5 + 0.03 * thdi_pct);
            "worn contactor"
        }
        3..=4 => {
            lock_v += severity * if rng.below(2) == 0 { 0.9 } else { -0.9 };
            "stuck lock"
        }
        5..=6 => {
            thdi_pct *= 1.0 + 1.6 * severity;
            "failing rectifier"
        }
        _ => "healthy",
    };
    ([k1k2_v, lock_v, stop_v, door_v, thdv_pct, thdi_pct], state)
}

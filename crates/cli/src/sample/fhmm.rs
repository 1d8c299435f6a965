//! A simulated home, read once a minute: four appliances with sub-meters, and more load without.

use anyhow::Result;
use gridlens::base::Rng;

use super::folder::Folder;

/// Monday 2024-03-04, at midnight UTC.
const START_S: i64 = 1_709_510_400;
const DAY: usize = 1440;
const TRAINING_DAYS: usize = 42;
const TEST_DAYS: usize = 14;
/// Loads are simulated this many times a minute, so that an edge can fall within a reading as it does in a real one.
const TICKS: usize = 6;

/// A load's uses in a day, and the watts and minutes of each phase of one.
struct Habit {
    uses: f64,
    phases: &'static [(f64, f64)],
}

const METERED: [(&str, Habit); 3] = [
    ("kettle", Habit { uses: 5.0, phases: &[(2750.0, 3.0)] }),
    (
        "dishwasher",
        Habit { uses: 0.9, phases: &[(95.0, 12.0), (1950.0, 16.0), (95.0, 25.0), (1950.0, 12.0), (30.0, 10.0)] },
    ),
    ("washing_machine", Habit { uses: 0.9, phases: &[(60.0, 4.0), (2250.0, 14.0), (180.0, 45.0), (480.0, 9.0)] }),
];
/// Lights, a television, a computer, a toaster and an oven.
const UNMETERED: [Habit; 5] = [
    Habit { uses: 7.0, phases: &[(110.0, 70.0)] },
    Habit { uses: 2.0, phases: &[(170.0, 120.0)] },
    Habit { uses: 2.0, phases: &[(240.0, 40.0), (150.0, 60.0)] },
    Habit { uses: 1.5, phases: &[(950.0, 4.0)] },
    Habit { uses: 0.7, phases: &[(1500.0, 12.0), (0.0, 5.0), (1500.0, 4.0), (0.0, 6.0), (1500.0, 4.0)] },
];

pub fn write(folder: &mut Folder) -> Result<()> {
    let (rng, ticks) = (&mut Rng::new(2), (TRAINING_DAYS + TEST_DAYS) * DAY * TICKS);
    let mut metered = vec![fridge(rng, ticks)];
    metered.extend(METERED.iter().map(|(_, habit)| habit.simulate(rng, ticks, 0.02)));
    let unmetered: Vec<_> = UNMETERED.iter().map(|habit| habit.simulate(rng, ticks, 0.5)).collect();
    let reading = |load: &Vec<f64>, minute: usize| load[minute * TICKS..][..TICKS].iter().sum::<f64>() / TICKS as f64;
    let loads = |minute| metered.iter().chain(&unmetered).map(|load| reading(load, minute)).sum::<f64>();
    let mains: Vec<f64> = (0..ticks / TICKS).map(|minute| 85.0 + 2.0 * rng.normal() + loads(minute)).collect();

    let header: Vec<&str> = ["timestamp", "mains", "fridge"].into_iter().chain(METERED.map(|load| load.0)).collect();
    let (training, test) = (0..TRAINING_DAYS * DAY, TRAINING_DAYS * DAY..mains.len());
    for (name, holds, minutes, appliances) in [
        ("fhmm/train.csv", "six weeks of a home's mains and sub-meters, in watts", training, &metered[..]),
        ("fhmm/test.csv", "its next two weeks", test.clone(), &metered),
        ("fhmm/mains.csv", "the mains alone of those two weeks", test, &[]),
    ] {
        let mut csv = folder.csv(name, holds, &header[..2 + appliances.len()])?;
        for minute in minutes {
            csv.integer(START_S + 60 * minute as i64).number(mains[minute], 1);
            appliances.iter().for_each(|load| _ = csv.number(reading(load, minute), 1));
            csv.end_row()?;
        }
        csv.finish()?;
    }
    Ok(())
}

impl Habit {
    /// Uses between 7:00 and 23:00, whose power differs by up to the share `variety`.
    fn simulate(&self, rng: &mut Rng, ticks: usize, variety: f64) -> Vec<f64> {
        let waking_hours = 7..23;
        let chance = self.uses / (waking_hours.len() * 60 * TICKS) as f64;
        let mut watts = Vec::with_capacity(ticks);
        while watts.len() < ticks {
            if waking_hours.contains(&(watts.len() / TICKS % DAY / 60)) && rng.unit() < chance {
                let size = rng.between(1.0 - variety, 1.0 + variety);
                self.phases.iter().for_each(|&(level, minutes)| hold(rng, &mut watts, size * level, minutes));
            }
            watts.push(0.0);
        }
        watts
    }
}

fn fridge(rng: &mut Rng, ticks: usize) -> Vec<f64> {
    let mut watts = Vec::with_capacity(ticks);
    while watts.len() < ticks {
        for (level, minutes) in [(0.0, 42.0), (420.0, 0.2), (125.0, 20.0)] {
            hold(rng, &mut watts, level, minutes);
        }
    }
    watts
}

/// Adds about `minutes` of about `level`.
fn hold(rng: &mut Rng, watts: &mut Vec<f64>, level: f64, minutes: f64) {
    let ticks = (minutes * TICKS as f64 * rng.between(0.8, 1.2)).ceil() as usize;
    watts.extend((0..ticks).map(|_| level * (1.0 + 0.015 * rng.normal())));
}

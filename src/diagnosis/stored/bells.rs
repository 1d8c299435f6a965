//! The bells and the unknown flag in a file.

use serde::{Deserialize, Serialize};

use super::super::bells::{Bell, Bells, Distances, LARGEST_SCALED, MOST_RELATED, Precision, Scale};
use super::super::reach::{Flag, Reach};
use super::super::stages::Stages;
use crate::base::envelope::{AtMost, at_most, list};
use crate::base::{Result, ensure, limits, memory};

/// Beyond any fitted gain, precision, height or limit, and near enough to 1 that every result is finite.
const LARGEST: f64 = 1e20;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredBells {
    /// In the blend, if they are in it.
    pub weight: Option<f64>,
    /// Knee, centre and gain.
    #[serde(deserialize_with = "list")]
    scales: Vec<[f64; 3]>,
    #[serde(deserialize_with = "at_most::<_, _, MOST_RELATED>")]
    related: Vec<u16>,
    classes: AtMost<StoredBell, { limits::CLASSES.most }>,
    /// The share of false flags, and each class's three usual distances and its limit.
    flag: Option<(f64, AtMost<[f64; 4], { limits::CLASSES.most }>)>,
}

#[derive(Serialize, Deserialize)]
struct StoredBell {
    #[serde(deserialize_with = "list")]
    levels: Vec<(f64, f64)>,
    /// The lower triangle, row after row.
    #[serde(deserialize_with = "list")]
    precision: Vec<f64>,
    height: f64,
}

impl StoredBells {
    pub fn of(stages: &Stages, Bells { scales, related, classes }: &Bells) -> Result<Self> {
        let bell = |bell: &Bell| {
            let lower = (0..related.len()).flat_map(|row| (0..=row).map(move |column| bell.precision.at(row, column)));
            Ok(StoredBell {
                levels: memory::copy(&bell.levels)?,
                precision: memory::collect(lower)?,
                height: bell.height,
            })
        };
        let reach = |&Reach { usual, limit }: &Reach| [usual.level, usual.relation, usual.overall, limit];
        Ok(Self {
            weight: stages.weights.get(stages.members.len()).copied(),
            scales: memory::collect(scales.iter().map(|scale| [scale.knee, scale.centre, scale.gain]))?,
            related: related.iter().map(|&measurement| measurement as u16).collect(),
            classes: AtMost(memory::try_collect(classes.iter().map(bell))?),
            flag: stages.flag.as_ref().map(|flag| (flag.false_flags, AtMost(flag.reaches.iter().map(reach).collect()))),
        })
    }

    pub fn check(self, measurements: usize, classes: usize) -> Result<(Bells, Option<Flag>)> {
        let size = self.related.len();
        let is_positive = |number: f64| (1.0 / LARGEST..=LARGEST).contains(&number);
        let scale_is_sound = |&[knee, centre, gain]: &[f64; 3]| {
            [knee, centre, gain].iter().all(|number| number.is_finite()) && knee >= 0.0 && gain > 0.0
        };
        let bell_is_sound = |StoredBell { levels, precision, height }: &StoredBell| {
            levels.len() == measurements
                && levels.iter().all(|&(mean, gain)| mean.abs() <= 2.0 * LARGEST_SCALED && is_positive(gain))
                && precision.len() == size * (size + 1) / 2
                && precision.iter().chain([height]).all(|number| number.abs() <= LARGEST)
                && (0..size).all(|row| is_positive(precision[row * (row + 3) / 2]))
        };
        let flag_is_sound = |(share, AtMost(reaches)): &(f64, AtMost<[f64; 4], _>)| {
            (0.0..=1.0).contains(share)
                && reaches.len() == classes
                && reaches.as_flattened().iter().copied().all(is_positive)
        };
        let is_sound = self.scales.len() == measurements
            && self.scales.iter().all(scale_is_sound)
            && self.related.is_sorted_by(|one, next| one < next)
            && self.related.iter().all(|&measurement| usize::from(measurement) < measurements)
            && self.classes.0.len() == classes
            && self.classes.0.iter().all(bell_is_sound)
            && self.flag.as_ref().is_none_or(flag_is_sound);
        ensure!(is_sound, Corrupt, "the model's bells are damaged");

        let bell = |StoredBell { levels, precision, height }| {
            Ok(Bell {
                levels,
                precision: Precision::new(size, |row, column| precision[row * (row + 1) / 2 + column])?,
                height,
            })
        };
        let bells = Bells {
            scales: memory::collect(self.scales.into_iter().map(|[knee, centre, gain]| Scale { knee, centre, gain }))?,
            related: self.related.into_iter().map(usize::from).collect(),
            classes: memory::try_collect(self.classes.0.into_iter().map(bell))?,
        };
        let reach = |[level, relation, overall, limit]: [f64; 4]| Reach {
            usual: Distances { level, relation, overall },
            limit,
        };
        let flag =
            |(false_flags, AtMost(reaches))| Flag { false_flags, reaches: reaches.into_iter().map(reach).collect() };
        Ok((bells, self.flag.map(flag)))
    }
}

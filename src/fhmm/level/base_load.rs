//! Follows a change of the base load, which would otherwise be blamed on the appliances.
//!
//! The lowest recent mains is not enough to go by, because a circuit's loads may never all be off. So the base load
//! stays as it is while some joint state explains mains. When mains has stayed at levels that none explains, the base
//! load moves to the value that explains the most recent levels. It does not move if a small drift in the loads could
//! explain them all.
//!
//! Mains that fits the model is therefore decoded by plain Viterbi. The extra cost is a median and a few binary
//! searches for every nine samples.

use serde::{Deserialize, Serialize};

use crate::base::stats::median;
use crate::base::{Result, ensure, memory, sort_few, sort_places};
use crate::fhmm::home::LARGEST_WATTS;

/// A level is the median of this many samples, which passes over an inrush or a spread edge.
const GROUP: usize = 9;
/// One or two levels in a row that fit nothing may be a passing load, or may fit some other base load by chance.
const MISFITS: usize = 3;
/// A move is found this many samples late, and counts from the first of them.
pub(super) const HINDSIGHT: usize = GROUP * MISFITS;
/// Enough levels to tell most base loads apart that fit the latest ones alike.
const REMEMBERED: usize = 16;
/// A median is all but never further than this many standard deviations from its state's mean.
const BAND_SIGMAS: f64 = 3.0;
/// The voltage or wear may move a load by this share, and that is no change of the base load.
const DRIFT_SHARE: f64 = 0.1;
/// Mains is matched to this many of the commonest joint states. Rarer ones would mostly add matches by chance.
const ANCHORS: usize = 256;

/// What a joint state draws.
pub(super) struct JointLevel {
    pub mean: f64,
    pub variance: f64,
    /// The logarithm of its share of the time.
    pub log_share: f64,
}

impl JointLevel {
    /// Where it can put mains, if the loads above `lowest_watts` may have drifted by `drift_share`.
    fn band(&self, lowest_watts: f64, drift_share: f64) -> [f64; 2] {
        let doubt = BAND_SIGMAS * self.variance.sqrt() + drift_share * (self.mean - lowest_watts);
        [self.mean - doubt, self.mean + doubt]
    }
}

/// Where the joint states can put mains, with the base load of training.
#[derive(Clone, Debug)]
pub(super) struct ReachableLevels {
    trained: Bands,
    /// With loads that have drifted.
    drifted: Bands,
    anchors: Vec<f64>,
    lowest_watts: f64,
}

impl ReachableLevels {
    pub(super) fn new(levels: Vec<JointLevel>) -> Result<Self> {
        let mut by_share = memory::collect(0..levels.len())?;
        sort_places(&mut by_share, &|a, b| levels[b].log_share.total_cmp(&levels[a].log_share));
        let anchors = by_share.iter().take(ANCHORS).map(|&at| levels[at].mean).collect();
        let lowest_watts = levels.iter().map(|level| level.mean).fold(f64::INFINITY, f64::min);
        let [trained, drifted] = [0.0, DRIFT_SHARE].map(|drift_share| Bands::new(&levels, lowest_watts, drift_share));
        Ok(Self { trained: trained?, drifted: drifted?, anchors, lowest_watts })
    }

    /// Where one joint state can put mains, with loads that have drifted.
    pub(super) fn drifted_band(&self, level: &JointLevel) -> [f64; 2] {
        level.band(self.lowest_watts, DRIFT_SHARE)
    }

    /// How far mains strays at its lowest level.
    pub(super) fn noise_watts(&self) -> f64 {
        let [low, high] = self.trained.0[0];
        (high - low) / 2.0
    }
}

/// The lowest and highest power of each band. They ascend and do not overlap.
#[derive(Clone, Debug)]
struct Bands(Vec<[f64; 2]>);

impl Bands {
    fn new(levels: &[JointLevel], lowest_watts: f64, drift_share: f64) -> Result<Self> {
        let mut bands = memory::collect(levels.iter().map(|level| level.band(lowest_watts, drift_share)))?;
        sort_few(&mut bands, |a, b| a[0].total_cmp(&b[0]))?;
        bands.dedup_by(|later, earlier| {
            let overlap = later[0] <= earlier[1];
            if overlap {
                earlier[1] = earlier[1].max(later[1]);
            }
            overlap
        });
        Ok(Self(bands))
    }

    /// The band that holds `watts`, which may be NaN.
    fn find(&self, watts: f64) -> Option<usize> {
        let band = self.0.partition_point(|band| band[0] <= watts).checked_sub(1)?;
        (watts <= self.0[band][1]).then_some(band)
    }
}

/// One meter's base load. Saved streams store this type, so its fields are part of their format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct BaseLoad {
    /// How far it is above that of training.
    pub added_watts: f64,
    /// The samples towards the next level, of which the first `filled` count.
    group: [f64; GROUP],
    filled: u8,
    /// The latest levels, newest first, and then NaN.
    levels: [f64; REMEMBERED],
}

impl BaseLoad {
    pub(super) const AS_TRAINED: Self =
        Self { added_watts: 0.0, group: [0.0; GROUP], filled: 0, levels: [f64::NAN; REMEMBERED] };

    /// Takes a sample that is present. Returns whether the base load moved.
    pub(super) fn follow(&mut self, reach: &ReachableLevels, watts: f64) -> bool {
        self.group[usize::from(self.filled)] = watts.clamp(-LARGEST_WATTS, LARGEST_WATTS);
        self.filled = (self.filled + 1) % GROUP as u8;
        if self.filled > 0 {
            return false;
        }
        let (level, added_watts) = (median(&mut { self.group }), self.added_watts);
        let band_of = |level: f64| reach.trained.find(level - added_watts);
        // A long stay at one level is remembered briefly, or it would push out all that tells base loads apart.
        let repeated = match band_of(level) {
            None => self.levels[..MISFITS].iter().all(|earlier| (earlier - level).abs() <= reach.noise_watts()),
            band => band == band_of(self.levels[0]),
        };
        if !repeated {
            self.levels.rotate_right(1);
            self.levels[0] = level;
        }
        let lost = self.levels[..MISFITS].iter().all(|&level| band_of(level).is_none());
        let Some(found) = lost.then(|| self.search(reach)).flatten() else { return false };
        self.added_watts = found;
        true
    }

    /// The added load that fits the most of the latest levels in a row, if they show that the base load has moved.
    fn search(&self, reach: &ReachableLevels) -> Option<f64> {
        let beyond_drift = |level: &f64| !level.is_nan() && reach.drifted.find(level - self.added_watts).is_none();
        let needed = MISFITS.max(1 + self.levels.iter().position(beyond_drift)?);
        let fitted =
            |added: f64| self.levels.iter().take_while(|&level| reach.trained.find(level - added).is_some()).count();
        let trials = reach.anchors.iter().map(|mean| self.levels[0] - mean).chain([0.0]);
        // A level from before the move may fit by chance, so one more decides nothing. The nearest to training then
        // wins.
        let enough = needed.max(trials.clone().map(fitted).max()?.saturating_sub(1));
        trials.filter(|&added| fitted(added) >= enough).min_by(|a, b| a.abs().total_cmp(&b.abs()))
    }

    /// Refuses a saved state that no samples could have led to.
    pub(super) fn checked(self) -> Result<Self> {
        let possible = |watts: &f64| watts.abs() <= 100.0 * LARGEST_WATTS;
        let sound = usize::from(self.filled) < GROUP
            && self.group.iter().chain([&self.added_watts]).all(possible)
            && self.levels.iter().all(|level| level.is_nan() || possible(level));
        ensure!(sound, Corrupt, "the stream's base load is damaged");
        Ok(self)
    }
}

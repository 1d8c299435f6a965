//! The last step of decoding, which takes the samples in order. It mixes the estimates of the model's parts, keeps long
//! runs on, and scales the appliances down if they add up to more than mains.

use std::sync::Arc;

use super::estimate::{Estimate, fit_under_mains, share_under_mains};
use super::long_runs::LongRuns;
use super::opinion::{Mix, Opinion, Sample};
use super::survey::Appliance;
use crate::base::{Result, limits, memory};

const _: () = assert!(limits::APPLIANCES.most <= u64::BITS as usize);

/// After it is made, it allocates nothing.
pub(super) struct Finisher {
    appliances: Arc<[Appliance]>,
    mixes: Arc<[Mix]>,
    /// Whether mains is the whole load. In a home that exports it is not, and the appliances may pass it.
    is_capped: bool,
    has_networks: bool,
    pub long_runs: Option<LongRuns>,
    /// Each appliance in the last sample.
    pub estimates: Vec<Estimate>,
    /// A bit for each that is in a long run.
    carried: u64,
    billed_watts: Vec<f64>,
}

impl Finisher {
    pub fn new(
        appliances: &Arc<[Appliance]>,
        mixes: Arc<[Mix]>,
        [is_capped, has_networks]: [bool; 2],
        long_runs: Option<LongRuns>,
    ) -> Result<Self> {
        let (estimates, billed_watts) =
            (memory::filled(Estimate::MISSING, appliances.len())?, memory::filled(0.0, appliances.len())?);
        Ok(Self {
            appliances: appliances.clone(),
            mixes,
            is_capped,
            has_networks,
            long_runs,
            estimates,
            carried: 0,
            billed_watts,
        })
    }

    /// Sets `estimates`. The sample's opinions are left as they were mixed: each kind under mains, and all alike in a long
    /// run.
    pub fn finish(&mut self, sample: &mut Sample) {
        let Self { estimates, carried, mixes, .. } = self;
        let (opinions, mains_watts) = (&mut *sample.opinions, sample.mains_watts);
        if self.is_capped && self.has_networks {
            hold_under(opinions, mains_watts);
        }
        for ((estimate, opinion), mix) in estimates.iter_mut().zip(&*opinions).zip(&**mixes) {
            *estimate = Estimate { watts: mix.watts(opinion).0, ..opinion.estimate };
        }
        *carried = 0;
        if let Some(long_runs) = &mut self.long_runs {
            long_runs.add(sample.cell, mains_watts, &self.appliances, estimates);
            long_runs.carry(mains_watts, estimates, |index, estimate| {
                opinions[index] = Opinion::of(estimate);
                *carried |= 1 << index;
            });
        }
        if self.is_capped {
            fit_under_mains(estimates, mains_watts);
        }
    }

    /// The power of each appliance that counts towards its energy, in the sample that was last finished.
    pub fn billed_watts(&mut self, sample: &Sample) -> &[f64] {
        let each = self.billed_watts.iter_mut().zip(&*sample.opinions).zip(&*self.mixes);
        for (index, ((billed, opinion), mix)) in each.enumerate() {
            let (watts, mean_watts) = mix.watts(opinion);
            *billed = if self.carried >> index & 1 == 1 {
                opinion.estimate.watts
            } else {
                mix.billed_watts(watts, mean_watts)
            };
        }
        if let Some(share) =
            share_under_mains(self.billed_watts.iter().sum(), sample.mains_watts).filter(|_| self.is_capped)
        {
            self.billed_watts.iter_mut().for_each(|watts| *watts *= share);
        }
        &self.billed_watts
    }
}

/// Scales each kind of opinion down to mains, so that one which claims too much does not crowd out the others.
fn hold_under(opinions: &mut [Opinion], mains_watts: f64) {
    let share =
        |watts: fn(&Opinion) -> f64| share_under_mains(opinions.iter().map(watts).sum(), mains_watts).unwrap_or(1.0);
    let [refined, likeliest, mean] =
        [share(|own| own.estimate.watts), share(|own| own.networks.likeliest_watts.into()), share(Opinion::mean_watts)];
    for Opinion { estimate, networks, .. } in opinions {
        estimate.watts *= refined;
        networks.likeliest_watts *= likeliest as f32;
        networks.mean_watts.iter_mut().for_each(|watts| *watts *= mean as f32);
    }
}

//! One frame's strips, coded as the stream's options ask: within a bound, through the gate, or at a mean error.

use super::blocks::Mode;
use super::gate::{Background, Gate};
use super::mapping::MappedFrame;
use super::parameters::Parameters;
use super::predictor::{Plan, Source, StartingWeights, Stream, Strip, frame_check};
use super::rate::RateControl;
use super::trial::Trial;
use crate::base::{Control, Result, memory};

/// A frame as its packet holds it.
pub(super) struct CodedFrame {
    pub strips: Vec<Vec<u8>>,
    /// Of the decoded values.
    pub check: u32,
    mean_square: f64,
}

/// An encoder's own state, which lasts as long as its stream's parameters.
#[derive(Debug)]
pub(super) struct FrameCoder {
    parameters: Parameters,
    trial: Trial,
    /// In the lossy mode, unless the bound alone keeps the RMSE.
    rate: Option<RateControl>,
    /// Whether errors that are spread evenly within the bound would keep it.
    may_bound_do: bool,
    /// What the gate remembers of each strip.
    backgrounds: Vec<Background>,
}

/// What coding one frame reads.
pub(super) struct Job<'a> {
    pub frame: &'a MappedFrame<'a>,
    pub weights: &'a StartingWeights<'a>,
    /// With its threshold.
    pub gate: Option<(&'a Gate, f64)>,
    pub is_key: bool,
    pub control: &'a Control,
}

impl FrameCoder {
    pub fn new(parameters: Parameters) -> Self {
        let bound = parameters.format().bound;
        let rmse = parameters.max_rmse().map(|rmse| rmse / f64::from(parameters.mapping.lattice.step));
        let rmse = rmse.filter(|&rmse| bound.is_none_or(|bound| rmse < f64::from(bound)));
        let rate = rmse.map(|rmse| RateControl::new(rmse, parameters.grid().channels > 1, bound));
        let may_bound_do =
            bound.map(f64::from).zip(rmse).is_some_and(|(bound, rmse)| bound * (bound + 1.0) / 3.0 <= rmse * rmse);
        Self { parameters, trial: Trial::default(), rate, may_bound_do, backgrounds: Vec::new() }
    }

    /// Codes the frame, and makes it the stream's last.
    pub fn code(&mut self, stream: &mut Stream, job: &Job) -> Result<CodedFrame> {
        memory::reserve_up_to(&mut self.backgrounds, stream.strip_count())?;
        self.backgrounds.resize_with(stream.strip_count(), Background::default);
        // A frame that fails must leave no mark on the account.
        let mut rate = self.rate.clone();
        let mut lossy_plan = rate.as_mut().map(|rate| rate.begin(job.is_key));
        let mut is_bounded = rate.is_none() || self.may_bound_do;
        loop {
            let plan = match lossy_plan.filter(|_| !is_bounded) {
                Some(plan) => plan,
                None => self.trial.plan(job.frame, stream, job.weights, job.is_key, job.control)?,
            };
            let coded = self.code_once(stream, job, plan, is_bounded)?;
            match &mut rate {
                Some(rate) if is_bounded => lossy_plan = lossy_plan.filter(|_| !rate.admit(coded.mean_square)),
                Some(rate) => lossy_plan = rate.judge(coded.mean_square),
                None => {}
            }
            if lossy_plan.is_none() {
                stream.commit();
                self.rate = rate;
                return Ok(coded);
            }
            is_bounded = false;
        }
    }

    /// With `has_modes`, blocks that are within the bound are dropped or filled.
    fn code_once(&mut self, stream: &mut Stream, job: &Job, plan: Plan, has_modes: bool) -> Result<CodedFrame> {
        let (loose_bound, is_measured) =
            (self.parameters.max_error / self.parameters.mapping.lattice.step, self.rate.is_some());
        let strips = stream.map_strips(
            job.weights,
            self.backgrounds.iter_mut(),
            job.control,
            |strip, background, samples| {
                let grid = strip.grid();
                memory::resize(samples, grid.samples(), 0)?;
                for (index, row) in samples.chunks_exact_mut(grid.width).enumerate() {
                    job.frame.read_row(0, strip.top + index % grid.height, index / grid.height, row)?;
                }
                let modes =
                    if has_modes { choose_modes(strip, job, background, loose_bound, samples)? } else { Vec::new() };
                // A shift lets no block be dropped, so it cannot pay where nearly all are. Half is enough with the gate, as
                // only dropped blocks can use its loose bound.
                let coded = modes.iter().filter(|&&mode| mode != Mode::Drop).count();
                let is_still = coded * if job.gate.is_some() { 2 } else { 16 } < modes.len();
                let plan = Plan { is_still, ..plan };
                let bytes = strip.encode(Source { samples, modes: &modes, plan })?;
                Ok((bytes, strip.check(), if is_measured { squared_error(samples, strip.decoded()) } else { 0 }))
            },
        )?;
        let check = frame_check(strips.iter().map(|&(_, check, _)| check));
        let mean_square =
            strips.iter().map(|&(.., squares)| squares).sum::<u64>() as f64 / self.parameters.grid().samples() as f64;
        Ok(CodedFrame { strips: memory::collect(strips.into_iter().map(|(bytes, ..)| bytes))?, check, mean_square })
    }
}

fn choose_modes(
    strip: &Strip,
    job: &Job,
    background: &mut Background,
    loose_bound: u16,
    samples: &[u16],
) -> Result<Vec<Mode>> {
    let mut modes = strip.choose_modes(samples)?;
    if let Some((gate, threshold)) = job.gate {
        if let Some(last) = strip.last() {
            gate.drop_noise(background, strip.grid(), [samples, last], loose_bound, threshold, &mut modes)?;
        }
        background.learn(strip.grid(), samples)?;
    }
    Ok(modes)
}

fn squared_error(samples: &[u16], decoded: &[u16]) -> u64 {
    samples.iter().zip(decoded).map(|(sample, &own)| u64::from(u32::from(sample.abs_diff(own)).pow(2))).sum()
}

//! The lossy mode's choice of steps: the coarsest that keep the mean squared error within the goal.
//!
//! Each frame adds the goal to an account, and takes its own error out. A frame that would overdraw the account is coded
//! again, more finely. So from a key frame up to any later one, the error is within the goal. A feedback loop steers the
//! step so that a small reserve stays in the account, and coding again is rare.
//!
//! Errors are in units of the goal, and steps are their codes: 16 for each doubling.

use super::predictor::{Plan, Step};

/// The account holds no more than this, so that no frame has more than twice the RMSE.
const MOST_SAVED: f64 = 3.0;
/// The loop aims to keep this much in the account, and to get there within this many frames.
const RESERVE: f32 = 0.6;
const HORIZON_FRAMES: f32 = 10.0;
/// How far the loop moves the step for an error that is too large by the whole goal.
const GAIN: f32 = 3.0;
/// The first step to try, and the coarsest, in RMSEs. A still scene would wind the step up without end.
const FIRST_STEP: f64 = 5.0;
const COARSEST_STEP: f64 = 16.0;
/// Later frames inherit the detail of a key frame and of every fourth, so those are finer than the others.
const KEY_OFFSET: f32 = -16.0;
const OFFSETS: [f32; 4] = [-6.0, 2.0, 2.0, 2.0];
/// A key frame is coded up to this many times to bring its error near this, within this share of an octave.
const KEY_TRIES: u32 = 3;
const KEY_ERROR: f64 = 0.5;
const KEY_TOLERANCE: f32 = 0.3;
/// The change of step that doubles the error of a key frame. In other frames much of the error is inherited.
const KEY_DOUBLING: f32 = 11.0;
const DOUBLING: f32 = 24.0;
/// Red and blue inherit green's error, so green is finer.
const GREEN_OFFSET: f32 = -8.0;

#[derive(Clone, Debug)]
pub(super) struct RateControl {
    /// The mean squared error that was asked for.
    goal: f64,
    is_colour: bool,
    /// The step that frames have on average, and the coarsest that it may become.
    level: f32,
    coarsest: f32,
    saved: f64,
    /// The frames since the key frame.
    age: u64,
    /// The times that this frame has been coded, and its step now.
    tries: u32,
    step: f32,
}

fn code_of(counts: f64) -> f32 {
    Step::near(counts as f32).0.into()
}

impl RateControl {
    pub fn new(rmse: f64, is_colour: bool, bound: Option<u16>) -> Self {
        // Past the step that suits the bound, the pixel layer would only have more to do.
        let coarsest =
            code_of(COARSEST_STEP * rmse).min(bound.map_or(f32::MAX, |bound| Step::for_bound(bound).0.into()));
        let level = code_of(FIRST_STEP * rmse).min(coarsest);
        Self { goal: rmse * rmse, is_colour, level, coarsest, saved: 0.0, age: 0, tries: 0, step: level }
    }

    /// Starts a frame, and says how to code it first.
    pub fn begin(&mut self, is_key: bool) -> Plan {
        if is_key {
            (self.age, self.saved) = (0, 0.0);
        }
        (self.tries, self.step) = (0, self.level + if is_key { KEY_OFFSET } else { OFFSETS[(self.age % 4) as usize] });
        self.plan()
    }

    fn plan(&self) -> Plan {
        // At half a count a step leaves almost no error. If that is still too much, only the exact samples will do.
        if self.step < code_of(0.5) {
            return Plan::EXACT;
        }
        let first = self.step + if self.is_colour { GREEN_OFFSET } else { 0.0 };
        Plan::lossy([first, self.step].map(|step| Step((step + 0.5) as u8)))
    }

    /// Ends the frame, if the account can pay for this mean squared error.
    pub fn admit(&mut self, mean_square: f64) -> bool {
        // The margin is for the rounding of these sums, and of any that a user checks them by.
        let left = self.saved + (1.0 - 1e-9) - mean_square / self.goal;
        if left >= 0.0 {
            (self.saved, self.age) = (left.min(MOST_SAVED), self.age + 1);
        }
        left >= 0.0
    }

    /// Takes the mean squared error of the frame as it was last planned. Gives another plan if it must be coded again.
    pub fn judge(&mut self, mean_square: f64) -> Option<Plan> {
        let (error, is_key) = (mean_square / self.goal, self.age == 0);
        let octaves_over = |wanted: f64| libm::log2((error + 1e-3) / wanted) as f32;
        self.tries += 1;
        let key_change = (-KEY_DOUBLING * octaves_over(KEY_ERROR)).min(self.coarsest - self.level);
        let may_improve = is_key && self.tries < KEY_TRIES && key_change.abs() > KEY_DOUBLING * KEY_TOLERANCE;
        if may_improve || !self.admit(mean_square) {
            let change = match is_key {
                true if may_improve => key_change,
                true => key_change.min(-1.0) * (self.tries + 1 - KEY_TRIES.min(self.tries)) as f32,
                false => (-DOUBLING * octaves_over(1.0 + self.saved / 2.0)).min(-1.0) * self.tries as f32,
            };
            // A frame that overdraws may be one of a kind, so later ones follow it only in part.
            self.level += if is_key { change } else { change.max(-Step::PER_OCTAVE) / 2.0 };
            self.step += change;
            return Some(self.plan());
        }
        if !is_key {
            let excess = error as f32 - 1.0 + (RESERVE - self.saved as f32) / HORIZON_FRAMES;
            self.level -= GAIN * excess.clamp(-1.0, 2.0);
        }
        self.level = self.level.max(code_of(1.0)).min(self.coarsest);
        None
    }
}

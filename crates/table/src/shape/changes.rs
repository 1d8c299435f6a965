//! Logs of changes: tags that a historian writes only when their value moves.

use std::collections::BTreeMap;

use gridlens::base::time::DAY_MS;

/// A tag that is silent for longer is more likely dead than steady.
pub const LONGEST_HOLD_MS: i64 = DAY_MS;
/// A tag that is written by the clock has at least this share of its steps alike.
const REGULAR_SHARE: f64 = 0.8;
/// Steps are alike within a tenth, since a polled tag is never quite on time.
const JITTER_DIVISOR: i64 = 10;
/// Fewer steps are alike by chance.
const FEWEST_STEPS: usize = 3;

/// The steps between one tag's times, in flat memory.
#[derive(Clone, Default)]
pub struct Steps {
    last_ms: Option<i64>,
    /// How often each step came, by its first two digits.
    tally: BTreeMap<i64, usize>,
    /// The latest step and its repeats, not yet tallied.
    run: (i64, usize),
}

impl Steps {
    #[inline]
    pub fn add(&mut self, time_ms: i64) {
        let step_ms = (time_ms - self.last_ms.replace(time_ms).unwrap_or(time_ms)).abs();
        if step_ms != self.run.0 {
            tally(&mut self.tally, std::mem::replace(&mut self.run, (step_ms, 0)));
        }
        self.run.1 += 1;
    }

    /// Whether too few steps are alike for a clock to have set them. `None` if there are too few to tell.
    pub fn are_irregular(&self) -> Option<bool> {
        let mut all = self.tally.clone();
        tally(&mut all, self.run);
        let n_steps: usize = all.values().sum();
        let alike =
            |&ms: &i64| all.range(ms - ms / JITTER_DIVISOR..=ms + ms / JITTER_DIVISOR).map(|(_, n)| n).sum::<usize>();
        (n_steps >= FEWEST_STEPS)
            .then(|| (all.keys().map(alike).max().unwrap_or(0) as f64) < REGULAR_SHARE * n_steps as f64)
    }
}

fn tally(tally: &mut BTreeMap<i64, usize>, (step_ms, count): (i64, usize)) {
    if step_ms > 0 {
        let unit = 10_i64.pow(step_ms.ilog10().saturating_sub(1));
        *tally.entry(step_ms / unit * unit).or_default() += count;
    }
}

/// Which of a table's tags are logs. One with hardly any rows is a steady one, if the table has other logs.
pub fn logs(tags: impl Iterator<Item = Option<bool>>) -> Vec<bool> {
    let tags: Vec<Option<bool>> = tags.collect();
    let has_logs = tags.contains(&Some(true));
    tags.into_iter().map(|is_irregular| is_irregular.unwrap_or(has_logs)).collect()
}

/// Adds the readings that a log implies, for a resampler whose longest gap is the same limit.
pub struct Hold {
    pub limit_ms: i64,
    is_register: bool,
    last: Option<(i64, f64)>,
}

impl Hold {
    pub fn new(longest_gap_ms: Option<i64>, is_register: bool) -> Self {
        Self { limit_ms: longest_gap_ms.unwrap_or(LONGEST_HOLD_MS), is_register, last: None }
    }

    /// Takes a reading, and gives the one that ends the hold before it, if that has run out or is cut off.
    pub fn before(&mut self, time_ms: i64, value: f64) -> Option<(i64, f64)> {
        let (last_ms, held) = self.last.replace((time_ms, value)).filter(|(_, held)| !held.is_nan())?;
        // A register that has not moved reads the same at the end of its hold.
        (time_ms - last_ms > self.limit_ms)
            .then_some((last_ms + self.limit_ms, if self.is_register { held } else { f64::NAN }))
    }

    /// The reading that ends the last hold, in a file whose last time is `end_ms`.
    pub fn finish(&mut self, end_ms: i64) -> Option<(i64, f64)> {
        let (_, held) = self.last.filter(|&(last_ms, held)| last_ms < end_ms && !held.is_nan())?;
        self.before(end_ms, held).or(Some((end_ms, held)))
    }
}

//! Splits the rows of a log into folds, so that no row is tested on a model that was trained on its neighbours.
//!
//! Each fold gets whole *units*. A unit is a group that the caller names, or else a *run*: an unbroken stretch of rows
//! of one class. The cost is linear in the number of rows.

use super::super::examples::Examples;
use super::super::folds::{ClassRuns, Folds, FoldsBy};
use super::runs::{self, Ranks};
use crate::base::stats::long_quantile;
use crate::base::{Control, Result, ensure, fail, memory, sort_places};
use crate::learn::boost::Binned;

/// Logs have few units, so each fold can spare few of them.
const FOLDS: usize = 5;

/// A pause of over this many usual steps ends a run.
const STEPS_PER_PAUSE: f64 = 10.0;
/// Neighbouring runs are merged down to this many for a class. A fault that comes and goes would otherwise be hundreds
/// of runs that are nearly alike.
const MOST_RUNS: usize = 25;

/// The rows of a log, dealt.
pub(super) struct Deal {
    pub record: Folds,
    /// Each row's fold and unit. A row that is not learned from has 0.
    pub folds: Vec<u8>,
    pub units: Vec<u32>,
}

/// What there is to deal.
pub(super) struct Deck<'a, 'rows> {
    pub examples: &'a Examples<'rows>,
    /// The rows that are learned from, rising.
    pub used: &'a [u32],
    pub class_rows: &'a [u64],
    pub data: &'a Binned,
    pub measurements: usize,
}

impl Deck<'_, '_> {
    /// Deals in the way that is `asked`, or else in the best that the examples allow. `None` is for random folds.
    pub fn deal(&self, asked: Option<FoldsBy>, control: &Control) -> Result<Option<Deal>> {
        let Examples { labels, groups, times_ms, .. } = *self.examples;
        for (list, noun) in [(groups, "groups"), (times_ms, "times")] {
            let given = list.map_or(labels.len(), <[i64]>::len);
            ensure!(given == labels.len(), InvalidArgument, "there are {given} {noun} for {} rows", labels.len());
        }
        // One time for all rows, such as the date of an export, says nothing of their order.
        let first = self.used[0] as usize;
        let times = times_ms.filter(|times| self.used.iter().any(|&row| times[row as usize] != times[first]));
        let (by, numbered) = match (asked, groups, times) {
            (Some(FoldsBy::Random), ..) => return Ok(None),
            (Some(FoldsBy::Group), None, _) => fail!(InvalidArgument, "folds by group need a group for each row"),
            (Some(FoldsBy::Time), _, None) => fail!(InvalidArgument, "folds by time need rows of different times"),
            (None | Some(FoldsBy::Group), Some(_), _) => (FoldsBy::Group, None),
            (None | Some(FoldsBy::Time), _, Some(_)) => (FoldsBy::Time, None),
            (None | Some(FoldsBy::Order), ..) => match self.clock_of_runs(asked.is_some(), control)? {
                None => return Ok(None),
                numbered => (FoldsBy::Order, numbered),
            },
        };
        let clock = numbered.as_deref().or(times);
        let ordered = self.by_class(clock, control)?;
        let classes = self.classes(&ordered);
        let mut units = memory::filled(0, labels.len())?;
        let count = match (by, groups, clock) {
            (FoldsBy::Group, Some(groups), _) => number_groups(self.used, groups, &mut units, control)?,
            (.., clock) => number_runs(&classes, clock.expect("runs have a clock"), &mut units, control)?,
        };
        deal_units(by, &classes, units, count, control).map(Some)
    }

    /// Makes up times from the order of the rows. There are none if the rows show no runs, unless the caller says that
    /// they are in runs.
    fn clock_of_runs(&self, is_known: bool, control: &Control) -> Result<Option<Vec<i64>>> {
        let signals = Ranks::of_signals(self.data, self.measurements, self.used, control)?;
        if !is_known && !runs::are_in_runs(&signals, &self.classes(&self.by_class(None, control)?), control)? {
            return Ok(None);
        }
        runs::clock(&signals, self.used, self.data.rows(), control).map(Some)
    }

    /// The rows by class, and within a class by the clock.
    fn by_class(&self, clock: Option<&[i64]>, control: &Control) -> Result<Vec<u32>> {
        let by_time = sorted(self.used, |row| clock.map_or(0, |clock| clock[row]), control)?;
        sorted(&by_time, |row| self.examples.labels[row].into(), control)
    }

    fn classes<'b>(&self, mut by_class: &'b [u32]) -> Vec<&'b [u32]> {
        self.class_rows.iter().map(|&rows| by_class.split_off(..rows as usize).unwrap_or_default()).collect()
    }
}

/// Gives each row the rank of its group, and counts the groups.
fn number_groups(rows: &[u32], groups: &[i64], units: &mut [u32], control: &Control) -> Result<usize> {
    let (mut count, mut latest) = (0, None);
    control.walk(sorted(rows, |row| groups[row], control)?, |row| {
        let group = groups[row as usize];
        count += u32::from(latest.replace(group) != Some(group));
        units[row as usize] = count - 1;
    })?;
    Ok(count as usize)
}

/// Gives each row the number of its run, and counts the runs.
fn number_runs(classes: &[&[u32]], clock: &[i64], units: &mut [u32], control: &Control) -> Result<usize> {
    let mut count = 0;
    for rows in classes.iter().filter(|rows| !rows.is_empty()) {
        let step = |at: usize| clock[rows[at] as usize].abs_diff(clock[rows[at.saturating_sub(1)] as usize]) as f64;
        let mut steps = memory::with_capacity(rows.len())?;
        control.walk(1..rows.len(), |at| steps.extend(Some(step(at)).filter(|&step| step > 0.0)))?;
        let pause = STEPS_PER_PAUSE * long_quantile(&mut steps, 0.5, control)?;
        let found = 1 + steps.iter().filter(|&&step| step > pause).count();
        let (kept, mut run) = (found.min(MOST_RUNS), 0);
        control.walk(0..rows.len(), |at| {
            run += usize::from(step(at) > pause);
            units[rows[at] as usize] = (count + run * kept / found) as u32;
        })?;
        count += kept;
    }
    Ok(count)
}

/// Deals `count` units in turn, those of the rarest class first, so that each class reaches as many folds as it can.
///
/// A class that is mostly one unit is cut into blocks instead. Its first block goes to the first fold and so on, so
/// that classes which take turns in time are held out for the same period.
fn deal_units(by: FoldsBy, classes: &[&[u32]], mut units: Vec<u32>, count: usize, control: &Control) -> Result<Deal> {
    let mut rarest_first: Vec<usize> = (0..classes.len()).collect();
    sort_places(&mut rarest_first, &|a, b| classes[a].len().cmp(&classes[b].len()));
    let (mut sizes, mut of_units) = (memory::filled(0u32, count)?, memory::filled(None, count)?);
    let (mut records, mut turn) = (vec![ClassRuns::default(); classes.len()], 0);
    for class in rarest_first {
        let (rows, mut own) = (classes[class], Vec::new());
        memory::reserve(&mut own, rows.len().min(count))?;
        control.walk(rows, |&row| {
            let unit = units[row as usize];
            own.extend((sizes[unit as usize] == 0).then_some(unit));
            sizes[unit as usize] += 1;
        })?;
        let largest = own.iter().map(|&unit| std::mem::take(&mut sizes[unit as usize])).max().unwrap_or(0);
        records[class] = ClassRuns { runs: own.len() as u64, rests_on_one_run: 3 * largest as usize > 2 * rows.len() };
        if records[class].rests_on_one_run {
            let (first, blocks) = (of_units.len(), FOLDS.min(rows.len()));
            control.walk(0..rows.len(), |at| units[rows[at] as usize] = (first + at * blocks / rows.len()) as u32)?;
            // A class of too few rows for five blocks takes its turn as others do.
            let start = if blocks < FOLDS { turn } else { 0 };
            memory::extend(&mut of_units, (0..blocks).map(|block| Some(((start + block) % FOLDS) as u8)))?;
            turn += blocks;
            continue;
        }
        control.walk(sorted(&own, |unit| unit as i64, control)?, |unit| {
            if of_units[unit as usize].is_none() {
                of_units[unit as usize] = Some((turn % FOLDS) as u8);
                turn += 1;
            }
        })?;
    }

    let mut folds = memory::filled(0, units.len())?;
    let rows = classes.iter().flat_map(|&rows| rows).map(|&row| row as usize);
    control.walk(rows, |row| folds[row] = of_units[units[row] as usize].unwrap_or(0))?;
    // Turns start at the first fold and blocks reach all, so no fold before the last is empty.
    let count = 1 + usize::from(of_units.iter().flatten().copied().max().unwrap_or(0));
    let record = Folds { by, count, units: of_units.iter().flatten().count() as u64, classes: records };
    Ok(Deal { record, folds, units })
}

/// The rows in the order of their keys, and in their own among equals. A radix sort, which can stop at any time.
fn sorted(rows: &[u32], key: impl Fn(usize) -> i64, control: &Control) -> Result<Vec<u32>> {
    const DIGIT_BITS: u32 = 11;

    let (mut least, mut most, mut is_sorted) = (i64::MAX, i64::MIN, true);
    control.walk(rows, |&row| {
        let key = key(row as usize);
        (least, most, is_sorted) = (least.min(key), most.max(key), is_sorted && key >= most);
    })?;
    let mut rows = memory::copy(rows)?;
    if is_sorted {
        return Ok(rows);
    }
    let mut moved = memory::filled(0, rows.len())?;
    for shift in (0..=most.abs_diff(least).ilog2()).step_by(DIGIT_BITS as usize) {
        let digit = |row: u32| (key(row as usize).abs_diff(least) >> shift) as usize % (1 << DIGIT_BITS);
        let mut places = memory::filled(0, 1 << DIGIT_BITS)?;
        control.walk(&rows, |&row| places[digit(row)] += 1)?;
        places.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        control.walk(&rows, |&row| {
            let place = &mut places[digit(row)];
            moved[*place] = row;
            *place += 1;
        })?;
        std::mem::swap(&mut rows, &mut moved);
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn the_sort_is_stable_over_the_whole_range_of_keys() {
        let mut rng = Rng::new(1);
        let keys: Vec<i64> =
            (0..500).map(|_| [i64::MIN, -3, 0, 5000, i64::MAX, rng.bits() as i64][rng.below(6)]).collect();
        let (rows, mut expected) = (Vec::from_iter(0..500), Vec::from_iter(0..500));
        expected.sort_by_key(|&row| keys[row as usize]);
        assert_eq!(sorted(&rows, |row| keys[row], Control::NONE).unwrap(), expected);
    }

    #[test]
    fn units_are_dealt_in_turn_from_the_rarest_class_and_a_lone_run_is_cut() {
        // Class 0 has three units, class 1 has two, and class 2 has one. Class 3 has no rows.
        let units = vec![0, 0, 1, 1, 2, 2, 3, 4, 5, 5, 5, 5, 5];
        let rows = Vec::from_iter(0..13);
        let deal =
            deal_units(FoldsBy::Time, &[&rows[..6], &rows[6..8], &rows[8..], &[]], units, 6, Control::NONE).unwrap();
        assert_eq!(deal.folds, [2, 2, 3, 3, 4, 4, 0, 1, 0, 1, 2, 3, 4]);
        let classes: Vec<_> = deal.record.classes.iter().map(|class| (class.runs, class.rests_on_one_run)).collect();
        assert_eq!((deal.record.count, deal.record.units), (5, 10));
        assert_eq!(classes, [(3, false), (2, false), (1, true), (0, false)]);
    }
}

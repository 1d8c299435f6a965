//! Which categories are learned from, and which of their values.

use super::super::categories::{Category, Vocabulary};
use super::super::examples::Examples;
use super::super::model::Role;
use crate::base::{Control, Names, Result, ensure, fail, limits, memory, sort_places};

/// A rarer value could not fill a leaf.
const LEAST_ROWS: u32 = 10;
/// Each value is a feature, so only the commonest are learned.
const MOST_VALUES: usize = 32;
/// The features of a table. The second stage's logits must fit beside them in a boosted model.
const MOST_FEATURES: usize = 6144;

/// A category gives the label away if it names it on all but this share of the rows. It must also err this many times
/// less often than naming the commonest class does, or where faults are rare any column would pass for one.
const LEAKING_ERRORS: f64 = 0.01;
const LEAKING_LEAD: usize = 5;

/// For each column, its vocabulary if it is a category, or why it is left out.
pub(super) type Choices = Vec<Result<Option<Vocabulary>, Role>>;

/// With `keeps_all`, a category is left out only if none of its values can be learned.
pub(super) fn choose(examples: &Examples, keeps_all: bool, control: &Control) -> Result<Choices> {
    let (width, categories) = (examples.columns.len(), &examples.categories);
    let mut is_marked = memory::filled(false, width)?;
    for &Category { column, .. } in categories {
        ensure!(column < width, InvalidArgument, "a category is column {column}, but there are {width} columns");
        ensure!(!std::mem::replace(&mut is_marked[column], true), InvalidArgument, "column {column} is marked twice");
    }
    limits::CATEGORY_VALUES.check(categories.iter().map(|category| category.values.len()).sum::<usize>())?;
    let most_values = MOST_VALUES.min((MOST_FEATURES - (width - categories.len())) / categories.len().max(1));
    let judged = control.map(categories, |category, control| {
        let judged = judge(examples, category, most_values, keeps_all, control);
        judged.map_err(|error| error.within(format_args!("column {:?}", examples.columns[category.column])))
    })?;
    let mut choices = memory::filled(Ok(None), width)?;
    categories.iter().zip(judged).for_each(|(category, judged)| choices[category.column] = judged.map(Some));
    Ok(choices)
}

fn judge(
    examples: &Examples,
    Category { column, values }: &Category,
    most_values: usize,
    keeps_all: bool,
    control: &Control,
) -> Result<Result<Vocabulary, Role>> {
    Names::new(values, "value")?;
    // A missing value is counted after the others.
    let (mut counts, mut codes) = (memory::filled(0, values.len() + 1)?, memory::with_capacity(examples.labels.len())?);
    for row in 0..examples.labels.len() {
        control.check()?;
        let held = examples.rows[[row, *column]];
        if !held.is_nan() && (held.fract() != 0.0 || !(0.0..values.len() as f64).contains(&held)) {
            fail!(BadData, "row {row} holds {held}, which is not the position of one of its {} values", values.len());
        }
        if examples.weights.is_none_or(|weights| weights.get(row) != Some(&0.0)) {
            let code = if held.is_nan() { values.len() } else { held as usize };
            counts[code] += 1;
            codes.push((code as u32, examples.labels[row]));
        }
    }

    let mut kept = memory::collect((0..values.len()).filter(|&code| counts[code] >= LEAST_ROWS))?;
    sort_places(&mut kept, &|a, b| counts[b].cmp(&counts[a]));
    kept.truncate(most_values);
    kept.sort_unstable();
    let covered: usize = kept.iter().map(|&code| counts[code] as usize).sum();
    if kept.is_empty() || !keeps_all && 2 * covered < codes.len() - counts[values.len()] as usize {
        return Ok(Err(Role::RareValues));
    }
    if !keeps_all && gives_label(&codes, &counts, examples.classes.len(), control)? {
        return Ok(Err(Role::GivesLabel));
    }
    Vocabulary::new(&kept.into_iter().map(|code| (code as u32, values[code])).collect::<Vec<_>>(), control).map(Ok)
}

/// Whether naming each value's commonest label is nearly always right.
fn gives_label(rows: &[(u32, u32)], counts: &[u32], classes: usize, control: &Control) -> Result<bool> {
    let mut ends = memory::collect(counts.iter().scan(0, |sum, &count| Some(std::mem::replace(sum, *sum + count))))?;
    let (mut by_value, mut of_all) = (memory::filled(0, rows.len())?, vec![0; classes]);
    control.walk(rows, |&(code, label)| {
        by_value[ends[code as usize] as usize] = label as u8;
        ends[code as usize] += 1;
        of_all[label as usize] += 1;
    })?;
    let (mut errors, mut tally) = (0, vec![0; classes]);
    for (&end, &count) in ends.iter().zip(counts) {
        let (labels, mut commonest) = (&by_value[(end - count) as usize..end as usize], 0);
        control.walk(labels, |&label| {
            tally[usize::from(label)] += 1;
            commonest = tally[usize::from(label)].max(commonest);
        })?;
        control.walk(labels, |&label| tally[usize::from(label)] = 0)?;
        errors += labels.len() - commonest;
    }
    let blind_errors = rows.len() - of_all.into_iter().max().unwrap_or(0);
    Ok(errors as f64 <= LEAKING_ERRORS * rows.len() as f64 && errors * LEAKING_LEAD < blind_errors)
}

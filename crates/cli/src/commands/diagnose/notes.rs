//! What fitting decided, and what the user should doubt.

use gridlens::diagnosis::{Examples, FoldsBy, Model, Role};
use gridlens_table::names;

use super::summary;
use crate::output::{count, note};

/// A class with fewer rows than the most folds that fitting uses is absent from some of them.
const FEWEST_USEFUL_ROWS: u64 = 5;

/// `arranged_by` is the column of groups, or else that of times.
pub fn of_fitting(model: &Model, examples: &Examples, arranged_by: Option<&str>) {
    of_categories(model);
    let class_rows = model.class_rows();
    let left_out = examples.labels.len() - class_rows.iter().sum::<u64>() as usize;
    if left_out > 0 {
        note(format_args!("left out {} with no signal or no weight", count(left_out, "row")));
    }
    for (class, &rows) in model.classes().iter().zip(&class_rows).filter(|&(_, &rows)| rows < FEWEST_USEFUL_ROWS) {
        note(format_args!("class {class:?} has only {}, and will rarely be predicted", count(rows as usize, "row")));
    }
    if !model.held_out_scores().is_empty() {
        of_folds(model, examples, arranged_by);
    }
    of_health(model);
}

pub fn of_health(model: &Model) {
    if model.healthy().is_none() {
        note(format_args!("no class is known to be the healthy one; --healthy names it"));
    }
}

fn of_categories(model: &Model) {
    let roles = model.roles();
    let tell = |role: Role, before: &str, after: &str| {
        let columns = model.columns().iter().zip(&roles).filter(|&(_, &own)| own == role);
        let names: Vec<&str> = columns.map(|(name, _)| name).collect();
        if !names.is_empty() {
            note(format_args!("{before} the text of {}{after}", names.join(", ")));
        }
    };
    tell(Role::Category, "learned from", "");
    tell(Role::RareValues, "not learned from", ": most values are rare, as serial numbers are");
    tell(Role::GivesLabel, "not learned from", ": it gives the label away, as a repair note does (--columns keeps it)");
}

fn of_folds(model: &Model, examples: &Examples, arranged_by: Option<&str>) {
    let Some(folds) = model.folds() else { return };
    let column = arranged_by.filter(|_| matches!(folds.by, FoldsBy::Time | FoldsBy::Group));
    let column = column.map(|column| format!(" in {column:?}")).unwrap_or_default();
    note(format_args!("held out {}{column}", summary::folds_in_words(&folds)));
    let lone = summary::on_one_run(model);
    if !lone.is_empty() {
        note(format_args!("these classes rest on one run, so another run may score worse: {}", lone.join(", ")));
    }
    if folds.by == FoldsBy::Group {
        return;
    }
    let mut learned = model.columns().iter().zip(model.roles()).filter(|&(_, role)| role == Role::Category);
    if let Some((name, _)) = learned.find(|(name, _)| names::is_identifier(name)) {
        note(format_args!(
            "the scores are for values of {name:?} that training had; for new ones, give --group {name:?}"
        ));
    } else if folds.by == FoldsBy::Time && examples.times_ms.is_some_and(mostly_repeat) {
        note(format_args!("rows share their times; if several machines were logged, --group holds out whole ones"));
    }
}

fn mostly_repeat(times_ms: &[i64]) -> bool {
    let mut distinct = times_ms.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    3 * distinct.len() <= 2 * times_ms.len()
}

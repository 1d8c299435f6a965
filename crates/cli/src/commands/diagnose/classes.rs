//! From labels as people type them to classes.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use gridlens::base::names::label_key;
use gridlens::base::{Names, limits};

use crate::output::note;

/// Among more classes than this, having under three rows each marks an id or a measurement.
const FEW_CLASSES: usize = 20;

/// The classes among some labels, each under its commonest spelling: numbers in their order, then words in theirs.
pub fn find(labels: &[Rc<str>], column: &str) -> Result<Names> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    labels.iter().for_each(|label| *counts.entry(label).or_default() += 1);
    let mut spellings: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    counts.keys().for_each(|&label| spellings.entry(label_key(label)).or_default().push(label));

    let (found, rows) = (spellings.len(), labels.len());
    let plausible = found <= FEW_CLASSES || (found <= limits::CLASSES.most && 3 * found <= rows);
    ensure!(
        plausible,
        "column {column:?} has {found} different values in {rows} rows, so it does not hold classes (at most {}); \
         check --label",
        limits::CLASSES.most,
    );
    let mut classes = Vec::new();
    for mut alike in spellings.into_values() {
        alike.sort_by_key(|label| std::cmp::Reverse(counts[label]));
        if let [usual, others @ ..] = &alike[..]
            && !others.is_empty()
        {
            note(format_args!("the labels {others:?} are read as {usual:?}"));
        }
        classes.push(alike[0]);
    }
    let number = |class: &str| class.parse().unwrap_or(f64::INFINITY);
    classes.sort_by(|one, other| number(one).total_cmp(&number(other)));
    Ok(Names::new(&classes, "class")?)
}

/// Finds the classes that labels name.
pub struct ClassFinder<'a> {
    classes: &'a Names,
    by_text: HashMap<String, u32>,
}

impl<'a> ClassFinder<'a> {
    pub fn new(classes: &'a Names) -> Self {
        // A model fitted from C may have classes that differ only in case, so the exact names have the last word.
        let texts = classes.iter().map(label_key).zip(0..).chain(classes.iter().map(String::from).zip(0..));
        Self { classes, by_text: texts.collect() }
    }

    pub fn class(&self, label: &str) -> Result<u32> {
        let class = self.by_text.get(label).or_else(|| self.by_text.get(&label_key(label)));
        class.copied().ok_or_else(|| anyhow!("{label:?} is none of the classes {:?}", self.classes.to_vec()))
    }

    pub fn all(&self, labels: &[Rc<str>]) -> Result<Vec<u32>> {
        labels.iter().map(|label| self.class(label)).collect()
    }
}

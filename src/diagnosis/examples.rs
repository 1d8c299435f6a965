//! Labelled rows, and the check on labels.

use ndarray::ArrayView2;

use super::categories::Category;
use crate::base::{Result, ensure, fail};

/// Labelled rows to learn from.
#[derive(Clone, Debug)]
pub struct Examples<'a> {
    /// A row for each case and a column for each signal. NaN is missing, and a row with nothing in it is left out.
    pub rows: ArrayView2<'a, f64>,
    /// The name of each column.
    pub columns: Vec<&'a str>,
    /// Each row's class, as a position in `classes`.
    pub labels: &'a [u32],
    /// The name of each class.
    pub classes: Vec<&'a str>,
    /// What the labels are called, such as their column in a table. The model keeps it.
    pub label_name: Option<&'a str>,
    /// How much each row counts; only their ratios matter. A row of weight 0 is left out.
    pub weights: Option<&'a [f64]>,
    /// A factor on the weight of each class's rows. Probabilities then describe the weighted mix of classes; to trade
    /// misses for false alarms and keep them true, set a threshold instead.
    pub class_weights: Option<&'a [f64]>,
    /// Each row's group, such as its machine or its day. Rows of one group are held out together.
    pub groups: Option<&'a [i64]>,
    /// Each row's time. Without groups, the rows of one unbroken stretch of a class are held out together.
    pub times_ms: Option<&'a [i64]>,
    /// The columns that hold names and not measurements.
    pub categories: Vec<Category<'a>>,
}

impl<'a> Examples<'a> {
    /// Examples of measurements that all count alike.
    pub fn new(
        rows: ArrayView2<'a, f64>,
        columns: &'a [impl AsRef<str>],
        labels: &'a [u32],
        classes: &'a [impl AsRef<str>],
    ) -> Self {
        let (columns, classes) =
            (columns.iter().map(AsRef::as_ref).collect(), classes.iter().map(AsRef::as_ref).collect());
        Self {
            rows,
            columns,
            labels,
            classes,
            label_name: None,
            weights: None,
            class_weights: None,
            groups: None,
            times_ms: None,
            categories: Vec::new(),
        }
    }
}

/// Refuses labels that are too few, too many, or of no class.
pub(super) fn check_labels(labels: &[u32], rows: usize, classes: usize) -> Result<()> {
    ensure!(labels.len() == rows, InvalidArgument, "there are {} labels for {rows} rows", labels.len());
    if let Some(row) = labels.iter().position(|&label| label as usize >= classes) {
        fail!(BadData, "row {row} has no label: a label is a class from 0 to {}", classes.saturating_sub(1));
    }
    Ok(())
}

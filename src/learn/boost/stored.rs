//! A boosted model as it is kept inside a model file, and the checks on reading it back.

use serde::{Deserialize, Serialize};

use super::ensemble::{Ensemble, Sum};
use super::tree::{MISSING, Split, Test, Tree};
use crate::base::envelope::{AtMost, list};
use crate::base::{Error, ErrorKind, Result, limits, memory};

/// No fitted constant or step comes near this, and below it every score is finite.
const LARGEST_NUMBER: f64 = 1e40;

/// An [`Ensemble`] as it is kept in a file: a sum of trees for each output.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredEnsemble(AtMost<StoredSum, { limits::CLASSES.most }>);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredSum {
    constant: f64,
    step: f64,
    trees: AtMost<StoredTree, { limits::BOOST_TREES.most }>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredTree {
    #[serde(deserialize_with = "list")]
    splits: Vec<StoredSplit>,
    #[serde(deserialize_with = "list")]
    values: Vec<i32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct StoredSplit {
    leaf: u16,
    feature: u16,
    last_left: u8,
    missing_left: bool,
}

impl Sum {
    pub fn to_stored(&self) -> Result<StoredSum> {
        let split = |&Split { leaf, test }: &Split| StoredSplit {
            leaf,
            feature: test.feature,
            last_left: test.threshold - test.shift,
            missing_left: test.shift == 1,
        };
        let tree = |tree: &Tree<i32>| {
            Ok(StoredTree {
                splits: memory::collect(tree.splits.iter().map(split))?,
                values: memory::copy(&tree.values)?,
            })
        };
        let trees = AtMost(memory::try_collect(self.trees.iter().map(tree))?);
        Ok(StoredSum { constant: self.constant, step: self.step, trees })
    }
}

impl Ensemble {
    /// The form to keep in a file.
    pub fn to_stored(&self) -> Result<StoredEnsemble> {
        Ok(StoredEnsemble(AtMost(memory::try_collect(self.sums.iter().map(Sum::to_stored))?)))
    }

    /// Checks a stored model, which must take `features` features and give `outputs` scores.
    pub fn from_stored(StoredEnsemble(AtMost(sums)): StoredEnsemble, features: usize, outputs: usize) -> Result<Self> {
        if features == 0 || outputs == 0 || sums.len() != outputs {
            return Err(damaged("have the wrong shape"));
        }
        let sums = memory::try_collect(sums.into_iter().map(|sum| sum.check(features)))?;
        Ok(Self { features, sums })
    }
}

impl StoredSum {
    pub fn check(self, features: usize) -> Result<Sum> {
        let largest = |tree: &StoredTree| tree.values.iter().map(|v| v.unsigned_abs()).max();
        let reach: u64 = self.trees.0.iter().filter_map(largest).map(u64::from).sum();
        let in_range = [self.constant, self.step].iter().all(|n| n.abs() <= LARGEST_NUMBER);
        if i32::try_from(reach).is_err() || !in_range {
            return Err(damaged("have a value out of range"));
        }
        let trees = self.trees.0.into_iter().map(|tree| tree.check(features));
        Sum::new(self.constant, self.step, memory::try_collect(trees)?, features)
    }
}

impl StoredTree {
    fn check(self, features: usize) -> Result<Tree<i32>> {
        if self.values.len() != self.splits.len() + 1 || u16::try_from(self.splits.len()).is_err() {
            return Err(damaged("have the wrong number of leaves"));
        }
        let split = |(index, split): (usize, StoredSplit)| {
            let StoredSplit { leaf, feature, last_left, missing_left } = split;
            if usize::from(leaf) > index || usize::from(feature) >= features || last_left == MISSING {
                return Err(damaged("split a leaf, a feature or a bin that does not exist"));
            }
            Ok(Split { leaf, test: Test::new(feature, last_left, missing_left) })
        };
        let splits = memory::try_collect(self.splits.into_iter().enumerate().map(split))?;
        Ok(Tree { splits, values: self.values })
    }
}

pub(super) fn damaged(how: &str) -> Error {
    Error::new(ErrorKind::Corrupt, format!("the boosted trees {how}"))
}

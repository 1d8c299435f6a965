//! From probabilities to a verdict.

use crate::base::{Names, Result, ensure};

/// What people call the class without a fault, in lower case and without spaces or punctuation.
const HEALTHY_NAMES: [&str; 13] = [
    "healthy",
    "normal",
    "ok",
    "good",
    "nofault",
    "nofailure",
    "faultfree",
    "none",
    "false",
    "no",
    "0",
    "正常",
    "无故障",
];

/// How a verdict is reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rule {
    pub healthy: Option<usize>,
    pub threshold: Option<f64>,
}

impl Rule {
    pub fn new(classes: usize, healthy: Option<usize>, threshold: Option<f64>) -> Result<Self> {
        if let Some(healthy) = healthy {
            ensure!(healthy < classes, InvalidArgument, "the healthy class is {healthy}, but there are {classes}");
        }
        if let Some(threshold) = threshold {
            let in_range = threshold > 0.0 && threshold < 1.0;
            ensure!(in_range, InvalidArgument, "the threshold must be between 0 and 1, not {threshold}");
            ensure!(healthy.is_some(), InvalidArgument, "a threshold needs to know which class is the healthy one");
        }
        Ok(Self { healthy, threshold })
    }

    /// The class for a row's probabilities; `None` if they are NaN.
    pub fn verdict(self, probabilities: &[f64]) -> Option<usize> {
        if probabilities.iter().any(|probability| probability.is_nan()) {
            return None;
        }
        let ruled_out = match self.healthy.zip(self.threshold) {
            Some((healthy, threshold)) if 1.0 - probabilities[healthy] < threshold => return Some(healthy),
            Some((healthy, _)) => Some(healthy),
            None => None,
        };
        let candidates = (0..probabilities.len()).filter(|&class| Some(class) != ruled_out);
        candidates.reduce(|best, class| if probabilities[class] > probabilities[best] { class } else { best })
    }

    /// Of two classes, the one that is the fault.
    pub fn only_fault(self, classes: usize) -> Option<usize> {
        self.healthy.filter(|_| classes == 2).map(|healthy| 1 - healthy)
    }
}

/// The one class whose name says that it is healthy.
pub(super) fn healthy_by_name(classes: &Names) -> Option<usize> {
    let letters = |name: &str| name.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
    let mut named = (0..classes.len()).filter(|&class| HEALTHY_NAMES.contains(&letters(&classes[class]).as_str()));
    named.next().filter(|_| named.next().is_none())
}

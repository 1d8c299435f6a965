//! From probabilities to a verdict.

use crate::base::{Names, Result, ensure};

/// What people call the class without a fault, in lower case and as one word.
const HEALTHY_NAMES: [&str; 10] =
    ["healthy", "normal", "ok", "good", "nofault", "nofailure", "faultfree", "none", "正常", "无故障"];

/// Labels that answer a question. It is "Is there a fault?", unless the labels are called `healthy` or the like.
const NO: [&str; 3] = ["0", "no", "false"];
const YES: [&str; 3] = ["1", "yes", "true"];

/// How a verdict is reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct VerdictRule {
    pub healthy: Option<usize>,
    pub threshold: Option<f64>,
}

impl VerdictRule {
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
pub(super) fn healthy_by_name(classes: &Names, label_name: Option<&str>) -> Option<usize> {
    let plain = |name: &str| name.replace([' ', '_'], "").to_lowercase();
    let asks_for_health = label_name.is_some_and(|name| HEALTHY_NAMES.contains(&plain(name).trim_start_matches("is")));
    let answers = if asks_for_health { YES } else { NO };
    let is_healthy = |name: String| answers.contains(&&*name) || HEALTHY_NAMES.contains(&&*name.replace('-', ""));
    let mut named = (0..classes.len()).filter(|&class| is_healthy(plain(&classes[class])));
    named.next().filter(|_| named.next().is_none())
}

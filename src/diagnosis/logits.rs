//! Logits and probabilities. Two classes have one logit, that of class 1; more have one each.

/// The number of logits for a number of classes.
pub(super) fn outputs(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}

/// Makes several logits add up to 0. Softmax ignores their common part, and a later stage should too.
pub(super) fn centre(logits: &mut [f64]) {
    if logits.len() > 1 {
        let mean = logits.iter().sum::<f64>() / logits.len() as f64;
        logits.iter_mut().for_each(|logit| *logit -= mean);
    }
}

/// Writes the probability of class `class` to `probabilities[place(class)]`.
#[inline]
pub(super) fn to_probabilities(logits: &[f64], place: impl Fn(usize) -> usize, probabilities: &mut [f64]) {
    if let &[logit] = logits {
        let odds = libm::exp(-logit.abs());
        let likelier = usize::from(logit > 0.0);
        probabilities[place(likelier)] = 1.0 / (1.0 + odds);
        probabilities[place(1 - likelier)] = odds / (1.0 + odds);
        return;
    }
    let top = logits.iter().copied().fold(f64::MIN, f64::max);
    let mut total = 0.0;
    for (class, logit) in logits.iter().enumerate() {
        let odds = libm::exp(logit - top);
        probabilities[place(class)] = odds;
        total += odds;
    }
    probabilities.iter_mut().for_each(|odds| *odds /= total);
}

/// The position of the largest value; of equals, the first.
pub(super) fn first_largest(values: impl Iterator<Item = f64>) -> usize {
    values.enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(0, |best| best.0)
}

/// A row's probabilities, and the loss and gradient that follow from them.
pub(super) struct Prediction {
    probabilities: Vec<f64>,
}

impl Prediction {
    pub fn new(classes: usize) -> Self {
        Self { probabilities: vec![0.0; classes] }
    }

    pub fn set(&mut self, logits: &[f64]) -> &Self {
        to_probabilities(logits, |class| class, &mut self.probabilities);
        self
    }

    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    pub fn loss(&self, label: u32) -> f64 {
        -libm::log(self.probabilities[label as usize].max(f64::MIN_POSITIVE))
    }

    /// For each logit, its class's probability, and the slope of the loss.
    pub fn slopes(&self, label: u32) -> impl Iterator<Item = (f64, f64)> {
        let classes = self.probabilities.len();
        let with_logit = self.probabilities.iter().enumerate().skip(classes - outputs(classes));
        with_logit.map(move |(class, &probability)| (probability, probability - f64::from(class == label as usize)))
    }
}

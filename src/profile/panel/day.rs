//! One site's load on one local day, by the hour.

/// Mean power in kW for each hour of the wall clock. NaN is missing.
pub type Curve = [f32; 24];

/// With more than a fifth of a day missing, the gap could hide a whole shift.
const LEAST_COVERAGE: f64 = 0.8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct DayLoad {
    pub curve: Curve,
    /// Minutes measured in each hour: up to 120 when the clocks go back.
    pub minutes: [u16; 24],
    /// Mean power over those minutes; NaN when there are none.
    pub mean_kw: f64,
    /// 24, or 23 or 25 when the clocks change.
    pub length_hours: f64,
    /// The share of the day that was measured.
    pub coverage: f64,
    /// Whether every reading is the same.
    pub constant: bool,
}

impl DayLoad {
    pub const EMPTY: Self = Self {
        curve: [f32::NAN; 24],
        minutes: [0; 24],
        mean_kw: f64::NAN,
        length_hours: 24.0,
        coverage: 0.0,
        constant: true,
    };

    pub fn is_covered(&self) -> bool {
        self.coverage >= LEAST_COVERAGE
    }

    /// Whether the day can be judged, or serve to judge others.
    pub fn is_usable(&self) -> bool {
        self.is_covered() && self.mean_kw > 0.0
    }

    /// The same day, with each hour that read exactly zero taken as unmeasured.
    pub fn without_zero_hours(mut self) -> Self {
        let measured = |minutes: &[u16; 24]| f64::from(minutes.iter().sum::<u16>());
        let before = measured(&self.minutes);
        for (kw, minutes) in self.curve.iter_mut().zip(&mut self.minutes).filter(|(kw, _)| **kw == 0.0) {
            (*kw, *minutes) = (f32::NAN, 0);
        }
        let kept = measured(&self.minutes) / before;
        Self { mean_kw: self.mean_kw / kept, coverage: self.coverage * kept, ..self }
    }

    pub fn peak_kw(&self) -> f64 {
        self.curve.iter().fold(0.0, |peak: f32, &kw| peak.max(kw)).into()
    }
}

/// The mean of the values that are present; NaN when none is.
pub(crate) fn mean_present(values: impl IntoIterator<Item = f64>) -> f64 {
    let present = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = present.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    if count > 0.0 { sum / count } else { f64::NAN }
}

/// `curve` with each gap taken from `stand_in`.
pub(crate) fn filled(curve: &Curve, stand_in: &Curve) -> Curve {
    std::array::from_fn(|hour| if curve[hour].is_nan() { stand_in[hour] } else { curve[hour] })
}

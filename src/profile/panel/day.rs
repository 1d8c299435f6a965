//! One site's load on one local day, by the hour.

/// Mean power in kW for each hour of the wall clock. NaN is missing.
pub type Curve = [f32; 24];

/// With more than a fifth of a day missing, the gap could hide a whole shift.
pub(crate) const LEAST_COVERAGE: f64 = 0.8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct DayLoad {
    pub curve: Curve,
    /// Mean power over the time that was measured; NaN when none was.
    pub mean_kw: f64,
    /// 24, or 23 or 25 when the clocks change.
    pub length_hours: f64,
    /// The share of the day that was measured.
    pub coverage: f64,
    /// Whether every reading is the same.
    pub constant: bool,
    /// The readings that were impossible, and are in none of the above.
    pub impossible: u16,
}

impl DayLoad {
    pub const EMPTY: Self = Self {
        curve: [f32::NAN; 24],
        mean_kw: f64::NAN,
        length_hours: 24.0,
        coverage: 0.0,
        constant: true,
        impossible: 0,
    };

    pub fn is_covered(&self) -> bool {
        self.coverage >= LEAST_COVERAGE
    }

    /// Whether the site drew power in any hour. One with its own generation may have exported more in the others.
    pub fn has_load(&self) -> bool {
        self.curve.iter().any(|&kw| kw > 0.0)
    }

    /// Whether the day can be judged, or serve to judge others.
    pub fn is_usable(&self) -> bool {
        self.is_covered() && self.has_load()
    }

    /// The most that passed the meter in an hour, either way.
    pub fn peak_kw(&self) -> f64 {
        self.curve.iter().fold(0.0, |peak: f32, &kw| peak.max(kw.abs())).into()
    }
}

/// The power that is drawn at a reading: none during export. A gap stays a gap.
pub(crate) fn drawn(kw: f32) -> f32 {
    if kw < 0.0 { 0.0 } else { kw }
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

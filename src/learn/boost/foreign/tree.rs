//! A tree as another library describes it, on raw values.

/// LightGBM takes every value up to this size for 0.
pub const ZERO: f64 = 1e-35_f32 as f64;

/// Which values of a column go right.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// Those above a finite cut.
    Above(f64),
    /// The same, where a value up to [`ZERO`] in size counts as missing.
    AboveUnlessZero(f64),
    /// Those whose code is one of these.
    Among(Vec<u32>),
}

/// Divides `leaf` in two. As in our own trees, the rows that go right at question `q` become leaf `q + 1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// The leaf that is divided.
    pub leaf: u16,
    /// The column that is asked about.
    pub column: u16,
    /// Which of its values go right.
    pub rule: Rule,
    /// Where a missing value goes.
    pub missing_right: bool,
}

/// A tree that adds to one output.
#[derive(Clone, Debug, PartialEq)]
pub struct Grown {
    /// The output that it adds to.
    pub output: usize,
    /// Its questions, each after the one that made its leaf.
    pub questions: Vec<Question>,
    /// A value for each leaf.
    pub values: Vec<f64>,
}

/// How a value becomes a code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// Its fraction is dropped, so -0.5 is the code 0.
    Truncated,
    /// It is rounded to single precision first, and a negative value has no code.
    Single,
}

impl Coding {
    #[inline(always)]
    pub(super) fn code(self, value: f64) -> Option<u32> {
        match self {
            Self::Truncated => (value > -1.0).then_some(value as u32),
            Self::Single => (value as f32 >= 0.0).then_some(value as f32 as u32),
        }
    }
}

//! The names of a model's columns, classes or appliances, and matching them to a caller's.

use std::collections::{HashMap, HashSet};
use std::ffi::CStr;

use super::error::{Result, ensure, fail};
use super::{limits, memory};

/// Enough names for a message to show the pattern, and few enough to fit in it.
const NAMES_IN_A_MESSAGE: usize = 12;

/// An ordered list of distinct, non-blank names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Names {
    /// Each ends in a NUL, so that C can borrow it.
    terminated: Vec<Box<str>>,
}

impl Names {
    /// Checks a list. `noun` says what one name stands for, such as `"column"`, in messages.
    pub fn new<S: AsRef<str>>(names: &[S], noun: &str) -> Result<Self> {
        let mut seen = HashSet::new();
        let mut terminated = memory::with_capacity(names.len())?;
        for (index, name) in names.iter().map(AsRef::as_ref).enumerate() {
            limits::NAME_BYTES.check(name.len()).map_err(|error| error.within(format_args!("{noun} {index}")))?;
            ensure!(!name.trim().is_empty(), InvalidArgument, "{noun} {index} has no name");
            ensure!(!name.contains('\0'), InvalidArgument, "the name of {noun} {index} holds a NUL");
            ensure!(seen.insert(name), InvalidArgument, "{noun} {name:?} is named twice");
            terminated.push(format!("{name}\0").into());
        }
        Ok(Self { terminated })
    }

    /// `x0`, `x1` and so on for the prefix `x`: the names of things that the caller left unnamed.
    pub fn numbered(prefix: &str, count: usize) -> Self {
        Self { terminated: (0..count).map(|index| format!("{prefix}{index}\0").into()).collect() }
    }

    /// How many names there are.
    pub fn len(&self) -> usize {
        self.terminated.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.terminated.is_empty()
    }

    /// The names in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|index| &self[index])
    }

    /// The names as owned strings.
    pub fn to_vec(&self) -> Vec<String> {
        self.iter().map(String::from).collect()
    }

    /// One name for C, or `None` past the end.
    pub fn c_str(&self, index: usize) -> Option<&CStr> {
        CStr::from_bytes_with_nul(self.terminated.get(index)?.as_bytes()).ok()
    }

    /// Finds each of these names in `given`, which may hold others too.
    ///
    /// An exact match comes first; failing that, case and surrounding spaces are ignored. A name that is missing, or
    /// that two of `given` match equally well, is an error.
    ///
    /// ```
    /// let model = gridlens::base::Names::new(&["door", "thdv"], "column")?;
    /// assert_eq!(model.positions_in(&["id", " THDV", "door"], "column")?, [2, 1]);
    /// # Ok::<(), gridlens::Error>(())
    /// ```
    pub fn positions_in<S: AsRef<str>>(&self, given: &[S], noun: &str) -> Result<Vec<usize>> {
        let fold = |name: &str| name.trim().to_lowercase();
        let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, name) in given.iter().enumerate() {
            alike.entry(fold(name.as_ref())).or_default().push(position);
        }
        let (mut positions, mut missing, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
        for name in self.iter() {
            let near = alike.get(&fold(name)).map_or(&[][..], Vec::as_slice);
            let exact: Vec<usize> = near.iter().copied().filter(|&at| given[at].as_ref() == name).collect();
            match if exact.is_empty() { near } else { &exact } {
                [] => missing.push(name),
                &[position] if taken.insert(position) => positions.push(position),
                _ => fail!(InvalidArgument, "{noun} {name:?} is ambiguous: several have that name"),
            }
        }
        if !missing.is_empty() {
            let given = listed(given.iter().map(AsRef::as_ref));
            fail!(InvalidArgument, "missing {noun}: {}; given: {given}", listed(missing.into_iter()));
        }
        Ok(positions)
    }
}

impl std::ops::Index<usize> for Names {
    type Output = str;

    fn index(&self, index: usize) -> &str {
        let name = &self.terminated[index];
        &name[..name.len() - 1]
    }
}

fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let left_out = names.len().saturating_sub(NAMES_IN_A_MESSAGE);
    let shown = names.take(NAMES_IN_A_MESSAGE).map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    match left_out {
        0 if shown.is_empty() => "none".into(),
        0 => shown,
        _ => format!("{shown} and {left_out} more"),
    }
}

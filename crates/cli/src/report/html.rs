//! Markup in which text cannot become a tag: only string literals are trusted.

use std::fmt::{self, Display, Write};

/// A piece of a page that is safe to insert.
#[derive(Clone, Debug, Default)]
pub struct Html(String);

/// Like `format!`, but escapes each argument that is not itself [`Html`].
///
/// `concat!` keeps the template from capturing a variable, which would go in unescaped.
macro_rules! html {
    ($template:literal $(, $value:expr)* $(,)?) => {
        $crate::report::html::Html::from_template(
            format_args!(concat!($template) $(, $crate::report::html::Escaped(&$value))*)
        )
    };
}
pub(super) use html;

impl Html {
    /// For [`html!`] alone.
    pub(super) fn from_template(filled: fmt::Arguments) -> Self {
        Self(filled.to_string())
    }

    /// Markup from the program's own source.
    pub(super) fn literal(markup: &'static str) -> Self {
        Self(markup.to_owned())
    }

    pub(super) fn push(&mut self, more: Self) {
        self.0.push_str(&more.0);
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(pieces: I) -> Self {
        Self(pieces.into_iter().map(|piece| piece.0).collect())
    }
}

pub(super) trait Markup {
    fn write(&self, f: &mut fmt::Formatter) -> fmt::Result;
}

impl Markup for Html {
    fn write(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<T: Display> Markup for T {
    fn write(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = f.precision().map_or_else(|| self.to_string(), |precision| format!("{self:.precision$}"));
        text.chars().try_for_each(|character| match character {
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '&' => f.write_str("&amp;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(character),
        })
    }
}

pub(super) struct Escaped<'a, T>(pub &'a T);

impl<T: Markup> Display for Escaped<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.write(f)
    }
}

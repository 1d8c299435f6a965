//! Pictures whose rows have names: horizontal bars, heat maps, and what fits in a table's cell.

use std::fmt::Display;

use ndarray::ArrayView2;

use super::color::Color;
use super::figure::{Figure, legend};
use super::html::{Html, html};
use super::path::Path;
use crate::output::Cell;

/// Nobody reads more bars than this.
const MOST_ROWS: usize = 60;
/// The box of a sparkline. Its few units keep ten thousand of them within a page.
const SPARK_BOX: (usize, f64) = (96, 24.0);

/// A horizontal bar for each name, with its total beside it. Several series are stacked.
pub struct Bars {
    title: String,
    axis_title: String,
    names: Vec<String>,
    series: Vec<(String, Color, Vec<f64>)>,
}

impl Bars {
    /// `axis_title` gives the unit, as in `Energy (kWh)`. Put the names that matter first: 60 are shown.
    pub fn new(
        title: impl Into<String>,
        axis_title: impl Into<String>,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let names = names.into_iter().map(Into::into).collect();
        Self { title: title.into(), axis_title: axis_title.into(), names, series: Vec::new() }
    }

    /// Adds a value for each name.
    #[must_use]
    pub fn series(mut self, name: &str, color: Color, values: impl IntoIterator<Item = f64>) -> Self {
        self.series.push((name.to_owned(), color, values.into_iter().collect()));
        self
    }

    /// Finishes the bars with a sentence under their title.
    pub fn caption(self, text: impl Display) -> Figure {
        Figure::from(self).caption(text)
    }

    /// The row's pieces, each with its colour, its start and its end.
    fn pieces(&self, row: usize) -> impl Iterator<Item = (Color, f64, f64)> {
        let values = self.series.iter().filter_map(move |(_, color, values)| Some((*color, *values.get(row)?)));
        values
            .filter(|(_, value)| value.is_finite())
            .scan(0.0, |end, (color, value)| Some((color, std::mem::replace(end, *end + value), *end)))
    }
}

impl From<Bars> for Figure {
    fn from(bars: Bars) -> Self {
        let shown = 0..bars.names.len().min(MOST_ROWS);
        let ends = shown.clone().flat_map(|row| bars.pieces(row)).map(|(.., end)| end);
        let (low, high) = ends.fold((0.0, f64::MIN_POSITIVE), |(low, high), end| (end.min(low), end.max(high)));
        let rows = shown.clone().map(|row| {
            let pieces = bars.pieces(row).map(|(color, start, end)| {
                let [left, width] =
                    [start.min(end) - low, (end - start).abs()].map(|length| 100.0 * length / (high - low));
                html!(r#"<rect x="{:.2}%" width="{:.2}%" height="100%" fill="{}"/>"#, left, width, color)
            });
            let total = Cell::from(bars.pieces(row).last().map(|(.., end)| end));
            html!("<span>{}</span><svg>{}</svg><span>{}</span>", bars.names[row], pieces.collect::<Html>(), total)
        });
        let left_out = match bars.names.len() - shown.len() {
            0 => String::new(),
            more => format!("; {more} more are not shown"),
        };
        let body = html!(
            r#"{}<div class="bars">{}<span class="x">{}{}</span></div>"#,
            legend(bars.series.iter().map(|(name, color, _)| (name.as_str(), *color, "fill"))),
            rows.collect::<Html>(),
            bars.axis_title,
            left_out,
        );
        Self::new(bars.title, body)
    }
}

/// A matrix of counts, such as a confusion matrix, each shaded by its share of its row.
///
/// `rows` and `columns` are each a title and the names along that side.
pub fn heat_map(title: &str, rows: (&str, &[String]), columns: (&str, &[String]), counts: ArrayView2<f64>) -> Figure {
    let ((row_title, row_names), (column_title, column_names)) = (rows, columns);
    let body = row_names.iter().zip(counts.rows()).map(|(name, counts)| {
        let total = counts.sum();
        let cells = counts.iter().map(|&count| match count / total {
            share @ 0.7.. => {
                html!(r#"<td style="background:{};color:#fff">{}"#, Color::BLUE.tint(share), Cell::from(count))
            }
            // The faintest tint still shows that a cell is not zero.
            share if share > 0.0 => {
                html!(r#"<td style="background:{}">{}"#, Color::BLUE.tint(share.max(0.08)), Cell::from(count))
            }
            _ => html!("<td>·"),
        });
        html!("<tr><th>{}{}", name, cells.collect::<Html>())
    });
    let body = html!(
        r#"<div class="scroll"><table class="heat"><tr><td><th class="x" colspan="{}">{}<tr><th class="x">{}{}{}</table></div>"#,
        column_names.len(),
        column_title,
        row_title,
        column_names.iter().map(|name| html!("<th>{}", name)).collect::<Html>(),
        body.collect::<Html>(),
    );
    Figure::new(title, body)
}

/// A curve the size of a word, over the grey area of what was `expected`, on one scale from zero.
///
/// Curves of more than 48 values are averaged down. A sparkline takes about 250 bytes.
pub fn sparkline(values: &[f64], expected: &[f64]) -> Html {
    let (width, height) = SPARK_BOX;
    let [values, expected] = [values, expected].map(|curve| -> Vec<f64> {
        let chunks = curve.chunks(curve.len().div_ceil(width / 2).max(1));
        chunks.map(|chunk| chunk.iter().sum::<f64>() / chunk.len() as f64).collect()
    });
    let finite = values.iter().chain(&expected).filter(|value| value.is_finite());
    let (low, high) = finite.fold((0.0, f64::MIN_POSITIVE), |(low, high), &value| (value.min(low), value.max(high)));
    let place = |curve: &[f64], at: usize, value: f64| {
        let down = (height * (high - value) / (high - low)).round();
        value.is_finite().then_some(((at * width / (curve.len() - 1).max(1)) as i32, down as i32))
    };
    let (mut line, mut area) = (Path::default(), Path::default());
    line.trace(corners(values.iter().enumerate().map(|(at, &value)| place(&values, at, value)).collect()));
    if let Some(last) = expected.len().checked_sub(1) {
        let top = expected.iter().map(|&value| if value.is_finite() { value } else { 0.0 }).enumerate();
        let outline = top.chain([(last, 0.0), (0, 0.0)]).map(|(at, value)| place(&expected, at, value));
        area.trace(corners(outline.collect()));
    }
    html!(r#"<svg><path d="{}"/><path d="{}"/></svg>"#, area, line)
}

/// The points, less those inside a level stretch, which add only bytes to a table of thousands of lines.
fn corners(points: Vec<Option<(i32, i32)>>) -> Vec<Option<(i32, i32)>> {
    let height = |at: usize| points.get(at).copied().flatten().map(|(_, down)| down);
    let is_inside = |at: usize| height(at).is_some() && [at.wrapping_sub(1), at + 1].map(height) == [height(at); 2];
    (0..points.len()).filter(|&at| !is_inside(at)).map(|at| points[at]).collect()
}

/// A word with a coloured dot before it, such as a grade.
pub fn badge(text: impl Display, color: Color) -> Html {
    html!(r#"<i style="color:{}"></i>{}"#, color, text)
}

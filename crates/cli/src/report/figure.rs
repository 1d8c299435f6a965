//! A titled picture, with its legend.

use std::fmt::Display;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::color::Color;
use super::html::{Html, html};

/// A [`Chart`](super::Chart), [`Bars`](super::Bars), a [heat map](super::heat_map) or an image.
pub struct Figure {
    title: String,
    caption: Html,
    body: Html,
}

impl Figure {
    pub(super) fn new(title: impl Into<String>, body: Html) -> Self {
        Self { title: title.into(), caption: Html::default(), body }
    }

    /// Embeds a PNG file's bytes, at four thirds of their size.
    pub fn png(title: impl Into<String>, png: &[u8]) -> Self {
        let title = title.into();
        let body = html!(r#"<img alt="{}" src="data:image/png;base64,{}">"#, title, BASE64_STANDARD.encode(png));
        Self::new(title, body)
    }

    /// Adds a sentence under the title.
    #[must_use]
    pub fn caption(self, text: impl Display) -> Self {
        Self { caption: html!("<span>{}</span>", text), ..self }
    }

    pub(super) fn html(&self) -> Html {
        html!("<figure><figcaption><b>{}</b>{}</figcaption>{}</figure>\n", self.title, self.caption, self.body)
    }
}

/// The legend of series with these names, colours and classes of swatch. One series needs none.
pub(super) fn legend<'a>(series: impl Iterator<Item = (&'a str, Color, &'static str)>) -> Html {
    let entries: Vec<Html> = series
        .filter(|(name, ..)| !name.is_empty())
        .map(|(name, color, class)| html!(r#"<li><i class="{}" style="color:{}"></i>{}"#, class, color, name))
        .collect();
    if entries.len() < 2 { Html::default() } else { html!(r#"<ul class="legend">{}</ul>"#, Html::from_iter(entries)) }
}

//! How a preset and a quality are written on the command line.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use gridlens::codec::{Preset, Quality};

pub fn preset() -> impl TypedValueParser<Value = Preset> {
    let presets = [
        (Preset::Fast, "for live cameras"),
        (Preset::Best, "for archives: a few per cent smaller, and six times as slow"),
    ];
    PossibleValuesParser::new(presets.map(|(preset, help)| PossibleValue::new(preset.name()).help(help)))
        .map(|name| if name == Preset::Best.name() { Preset::Best } else { Preset::Fast })
}

/// An RMSE such as `2.5`, or a PSNR such as `40dB`.
pub fn quality(text: &str) -> Result<Quality, String> {
    let text = text.to_ascii_lowercase();
    let quality = match text.strip_suffix("db") {
        Some(decibels) => decibels.trim().parse().map(Quality::PsnrDb),
        None => text.parse().map(Quality::Rmse),
    };
    quality.map_err(|_| "give an RMSE in counts, such as 2.5, or a PSNR such as 40dB".into())
}

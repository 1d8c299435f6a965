//! A site's meters are summed. This module refuses those that may not belong in a sum: one of export, or a check meter.

use std::collections::HashMap;

use anyhow::{Result, bail};

use super::keys::{self, Keys};
use super::repeats::advice;
use super::streams::Stream;
use crate::cell::words::{Flow, Meaning, Words};
use crate::layout::reader::Table;

pub fn check<'a>(table: &Table, keys: &Keys, streams: impl Iterator<Item = &'a Stream>) -> Result<()> {
    // A user who keeps some of a column's values has seen them.
    let is_open = |at: &usize| table.layout.conditions.iter().all(|(chosen, _)| chosen != at);
    let mut firsts = HashMap::<&str, &Stream>::new();
    let mut has_sums = false;
    for stream in streams.filter(|stream| stream.label.is_empty()) {
        let first = *firsts.entry(&stream.site).or_insert(stream);
        let is_summed = first.meter != stream.meter;
        has_sums |= is_summed;
        let is_no_import = |flow| matches!(flow, Flow::Export | Flow::Generation | Flow::NotLoad);
        let meters = [&first.meter, &stream.meter];
        if let Some(at) = keys.meter.filter(is_open).filter(|_| is_summed)
            && meters.iter().any(|name| is_no_import(Words::of(name).flow()))
        {
            bail!(
                "{}: its meters may not all be of import; {}",
                table.name(),
                advice(table, at, &meters.map(String::clone))
            );
        }
        if let Some(at) = keys.site.filter(is_open).filter(|&at| table.columns()[at].words.has(&[Meaning::Meter]))
            && is_no_import(Words::of(&stream.site).meaning())
        {
            let names = std::slice::from_ref(&stream.site);
            bail!("{}: its meters may not all be of import; {}", table.name(), advice(table, at, names));
        }
    }
    let (Some(site), Some(meter), true) = (keys.site, keys.meter, has_sums) else { return Ok(()) };
    // The type of a meter is its model.
    let says_kind = |at: &usize| {
        let column = &table.columns()[*at];
        keys::is_named_for_kind(column) && !column.words.has(&[Meaning::Meter, Meaning::Tariff]) && !keys.has(*at)
    };
    for at in (0..table.columns().len()).filter(says_kind).filter(is_open).filter(|&at| keys::holds_names(table, at)) {
        if let Some(values) = differs_by_meter(table, [site, meter, at])? {
            bail!("{}: a site's meters are of several kinds; {}", table.name(), advice(table, at, &values));
        }
    }
    Ok(())
}

/// Two values that meters of one site have in column `at`, if each meter keeps to its own.
fn differs_by_meter(table: &Table, [site, meter, at]: [usize; 3]) -> Result<Option<[String; 2]>> {
    let (mut firsts, mut found, mut is_steady) = (HashMap::<String, [String; 2]>::new(), None, true);
    table.look_through(|row| {
        match firsts.get(row.cell(site)) {
            None => drop(firsts.insert(row.cell(site).into(), [meter, at].map(|at| row.cell(at).into()))),
            Some([_, value]) if value == row.cell(at) => {}
            Some([own, _]) if own == row.cell(meter) => is_steady = false,
            Some([_, value]) => drop(found.get_or_insert_with(|| [value.clone(), row.cell(at).into()])),
        }
        is_steady
    })?;
    Ok(found.filter(|_| is_steady))
}

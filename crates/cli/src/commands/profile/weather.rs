//! Gives each site the weather of its station.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use gridlens::base::names::key;
use gridlens::base::resample::usual_interval_ms;
use gridlens::base::time::HOUR_MS;
use gridlens::profile::{Panel, Temperatures};
use gridlens_table::{StationWeather, TableOptions, Weather, duration_text};

use super::clocks::Clocks;
use super::lists::NamedStation;
use crate::output::note;

/// The panel fills gaps of six hours.
const LONGEST_SPACING_MS: i64 = 7 * HOUR_MS;

/// `named` holds the stations that the list of sites names.
pub fn add(
    panel: &mut Panel,
    path: &Path,
    options: &TableOptions,
    named: &[NamedStation],
    clocks: &Clocks,
) -> Result<()> {
    let Weather { mut stations, has_wall_times } = Weather::read(path, options)?;
    let file = path.display();
    if stations.iter().filter(|station| station.is_named_temperature).count() == 1 && named.is_empty() {
        stations.retain(|station| station.is_named_temperature);
    }
    // The site with the longest load has the clock that a station's times are put on.
    let add =
        |panel: &mut Panel, station: &mut StationWeather, is_named: bool, sites: &mut dyn Iterator<Item = usize>| {
            let site = sites.max_by_key(|&site| clocks.span_ms(site));
            for (&time_ms, offset_s) in
                station.times_ms.iter().zip(&mut station.utc_offsets_s).filter(|_| !has_wall_times)
            {
                *offset_s = clocks.offset_s(site, time_ms, *offset_s).with_context(|| file.to_string())?;
            }
            add_station(panel, station, is_named).with_context(|| format!("{file}, column {:?}", station.name))
        };
    if let [only] = &mut stations[..] {
        if let Some(other) = named.iter().find(|other| other.station != named[0].station) {
            note(format_args!("{}: {file} has one station, which serves this site too", other.place));
        }
        return add(panel, only, false, &mut (0..panel.sites().len()));
    }

    let all = || stations.iter().take(8).map(|station| format!("{:?}", station.name)).collect::<Vec<_>>().join(", ");
    ensure!(
        !named.is_empty(),
        "{file} has several stations, such as {}; give --sites with a column \"station\"",
        all()
    );
    let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
    for (at, station) in stations.iter().enumerate() {
        ensure!(exact.insert(station.name.clone(), at).is_none(), "{file}: two columns are called {:?}", station.name);
        loose.entry(key(&station.name)).and_modify(|known| *known = None).or_insert(Some(at));
    }
    let mut served = vec![Vec::new(); stations.len()];
    for NamedStation { site, station, place } in named {
        let found = exact.get(station).copied().or_else(|| *loose.get(&key(station))?);
        let unknown = || anyhow!("{place}: station {station:?} is unknown: {file} has {}", all());
        served[found.ok_or_else(unknown)?].push(*site);
    }
    for (station, sites) in stations.iter_mut().zip(served).filter(|(_, sites)| !sites.is_empty()) {
        add(panel, station, true, &mut sites.iter().copied())?;
        for site in sites {
            let id = panel.sites()[site].id.clone();
            panel.set_station(&id, &station.name)?;
        }
    }
    Ok(())
}

fn add_station(panel: &mut Panel, station: &StationWeather, is_named: bool) -> Result<()> {
    let StationWeather { name, times_ms, utc_offsets_s, celsius, has_unit, .. } = station;
    if let Some(spacing_ms) = usual_interval_ms(times_ms)?.filter(|&ms| ms > LONGEST_SPACING_MS) {
        bail!("there is a temperature every {}; give one at least every 6 hours", duration_text(spacing_ms));
    }
    let added = panel.add_weather(is_named.then_some(name), Temperatures { times_ms, utc_offsets_s, celsius });
    added.map_err(|error| match error.message().contains("°C") && !has_unit {
        true => anyhow!("{error}; put the unit in the header, as in \"{name} (°F)\""),
        false => error.into(),
    })
}

//! Takes all sites through the panel's days, one day at a time.

use ndarray::ArrayView2;

use super::departure::Day;
use super::evidence::Population;
use super::history::{FeaturePair, History};
use super::peers::{Grouping, Groups, LEAST_PEERS, Medians};
use super::row::{Curves, Reason, Row};
use super::site_day::SiteDay;
use crate::base::{Control, Result, Rng, memory};
use crate::learn::isolation::Forest;
use crate::profile::panel::{Curve, Date, DayLoad, Panel, mean_present};

/// A few milliseconds of work, which is worth handing to a thread.
const SITES_PER_TASK: usize = 1024;
/// One or two sites cannot be told from a crowd.
const LEAST_FOREST_SITES: usize = 3;
/// Sites differ from their peers for many innocent reasons, so without a history only a stark outlier is flagged.
const FLAG_PEER_SCORE: f64 = 0.7;

pub(super) struct Walk<'a> {
    panel: &'a Panel,
    grouping: Grouping,
    seed: u64,
    histories: Vec<History>,
    sites: Vec<SiteDay>,
}

impl<'a> Walk<'a> {
    pub fn new(panel: &'a Panel, start: Date, seed: u64, control: &Control) -> Result<Self> {
        let n_sites = panel.sites().len();
        let (mut histories, mut sites) = (memory::with_capacity(n_sites)?, memory::with_capacity(n_sites)?);
        for site in panel.sites() {
            control.check()?;
            histories.push(History::new(start));
            sites.push(SiteDay::new(DayLoad::EMPTY, site.capacity_kw.unwrap_or(0.0), Groups::default(), 0));
        }
        Ok(Self { panel, grouping: Grouping::new(panel.sites())?, seed, histories, sites })
    }

    /// Adds the day that was last judged to the histories, and judges the next against them.
    pub fn advance(&mut self, date: Date, control: &Control) -> Result<()> {
        let (panel, grouping) = (self.panel, &self.grouping);
        // A day without any load is walked only when it is asked for, so it must leave no trace.
        let has_load = panel.has_load_on(date);
        each_site(&mut self.histories, &mut self.sites, &control.part(0.0, 0.7), |site, history, today| {
            today.record(history);
            let load = panel.day(site, date);
            let capacity_kw =
                panel.sites()[site].capacity_kw.unwrap_or_else(|| history.peaks.highest_kw().max(load.peak_kw()));
            let ordered_minutes = if has_load { panel.schedule(site).ordered_minutes(date) } else { 0 };
            *today = SiteDay::new(load, capacity_kw, grouping.groups(site, capacity_kw), ordered_minutes);
            if load.is_usable() {
                today.depart(Day::new(date, panel.class(site, date), load.curve), history, panel.weather(site));
            }
        })?;

        let departed = self.sites.iter().filter_map(|today| Some((today.groups, today.features()?)));
        let medians = Medians::new(grouping.n_groups, departed, control)?;
        each_site(&mut self.histories, &mut self.sites, &control.part(0.7, 0.9), |site, history, today| {
            today.compare(&medians, history, panel.weather(site));
        })?;

        let suspicions =
            memory::collect(self.sites.iter().filter_map(|today| Some(today.suspicion()?.map(f64::from))))?;
        let scores = self.scores(&suspicions, LEAST_FOREST_SITES, date, &control.part(0.9, 1.0))?;
        let mut scores = scores.into_iter().flatten();
        for today in &mut self.sites {
            today.decide(today.suspicion().and_then(|_| scores.next()));
        }
        control.step(1, 1)
    }

    /// Appends the rows of the day that was last judged. A site with no history is judged here, by its peers alone;
    /// that verdict stays out of the walk, or an unusual new site would never gain a history.
    pub fn report(&self, date: Date, rows: &mut Vec<Row>, control: &Control) -> Result<()> {
        let members = self.sites.iter().filter_map(|today| Some((today.groups, today.activity()?)));
        let population = Population::new(self.grouping.n_groups, members, control)?;
        let first = rows.len();
        for (site, today) in self.sites.iter().enumerate() {
            control.check()?;
            let unknown = FeaturePair { own: [f32::NAN; 4], adjusted: [f32::NAN; 4] };
            let FeaturePair { own, adjusted } = today.evidence().and_then(|seen| seen.standard).unwrap_or(unknown);
            rows.push(Row {
                site,
                date,
                score: today.score,
                reason: today.reason,
                load_kw: today.load.mean_kw,
                usual_kw: mean_present(usual(today).map(f64::from)),
                own,
                adjusted,
                impossible_readings: today.load.impossible.into(),
                evidence: today.activity().map(|activity| population.evidence(today.groups, &activity)),
                curves: None,
            });
        }
        self.judge_newcomers(&mut rows[first..], date, control)?;
        for (row, today) in rows[first..].iter_mut().zip(&self.sites).filter(|(row, _)| row.reason.is_abnormal()) {
            row.curves = today.activity().map(|activity| {
                let peers =
                    population.peer_activity(today.groups, &activity).map(|share| (share * today.capacity_kw) as f32);
                Box::new(Curves { load: today.load.curve, usual: usual(today), peers })
            });
            memory::check()?;
        }
        Ok(())
    }

    fn judge_newcomers(&self, rows: &mut [Row], date: Date, control: &Control) -> Result<()> {
        if rows.iter().all(|row| row.reason != Reason::NoHistory) {
            return Ok(());
        }
        let features = memory::collect(
            rows.iter()
                .filter_map(|row| row.evidence)
                .map(|evidence| evidence.values().map(|value| if value.is_finite() { value } else { f64::NAN })),
        )?;
        let scores = self.scores(&features, LEAST_PEERS + 1, date, control)?;
        for (row, score) in rows.iter_mut().filter(|row| row.evidence.is_some()).zip(scores.into_iter().flatten()) {
            if row.reason == Reason::NoHistory {
                row.score = score;
                row.reason = if score >= FLAG_PEER_SCORE { Reason::UnlikePeers } else { Reason::Ordinary };
            }
        }
        Ok(())
    }

    /// The scores of a forest that is fitted to one day's sites; `None` with fewer than `least` of them.
    fn scores(&self, features: &[[f64; 4]], least: usize, date: Date, control: &Control) -> Result<Option<Vec<f64>>> {
        if features.len() < least {
            return Ok(None);
        }
        let rows = ArrayView2::from(features);
        let seed = Rng::for_item(self.seed, date.unix_days() as u64).bits();
        let forest = Forest::fit(rows, Forest::USUAL_TREES, Forest::USUAL_SAMPLE_ROWS, seed, &control.quiet())?;
        let mut scores = memory::filled(0.0, features.len())?;
        forest.score_into(rows, &mut scores, control)?;
        Ok(Some(scores))
    }
}

fn usual(today: &SiteDay) -> Curve {
    today.evidence().map_or([f32::NAN; 24], |seen| seen.departure.usual)
}

fn each_site(
    histories: &mut [History],
    sites: &mut [SiteDay],
    control: &Control,
    work: impl Fn(usize, &mut History, &mut SiteDay) + Sync,
) -> Result<()> {
    let tasks = histories.chunks_mut(SITES_PER_TASK).zip(sites.chunks_mut(SITES_PER_TASK)).enumerate();
    control.for_each(tasks, |(task, (histories, sites)), _| {
        for (site, (history, today)) in (task * SITES_PER_TASK..).zip(histories.iter_mut().zip(sites)) {
            work(site, history, today);
        }
        Ok(())
    })
}

//! Takes all sites through the panel's days, one day at a time.

use ndarray::ArrayView2;

use super::evidence::{Activity, Population};
use super::history::History;
use super::peers::{Grouping, Groups, LEAST_PEERS, Medians};
use super::row::{Curves, Features, Reason, Row};
use crate::base::{Control, Result, Rng, memory};
use crate::learn::isolation::Forest;
use crate::profile::panel::{Curve, Date, DayLoad, Panel, mean_present};

/// A few milliseconds of work, which is worth handing to a thread.
const SITES_PER_TASK: usize = 1024;
/// One or two sites cannot be told from a crowd.
const LEAST_FOREST_SITES: usize = 3;
/// The forest ranks a day's sites even when all are ordinary, so its score flags only with a feature this large.
const FLAG_SCORE: f64 = 0.55;
const FLAG_FEATURE: f32 = 4.0;
/// A feature this large flags by itself: many sites that misbehave alike hide each other from the forest.
const GLARING_FEATURE: f32 = 6.0;
/// Sites differ from their peers for many innocent reasons, so without a history only a stark outlier is flagged.
const FLAG_PEER_SCORE: f64 = 0.7;

const UNKNOWN: Features = [f32::NAN; 4];

/// What is known of one site on the current day.
#[derive(Clone)]
struct Today {
    load: DayLoad,
    /// The contract capacity, or the peak so far.
    capacity_kw: f64,
    groups: Groups,
    usual: Curve,
    /// The features as they are, and less the peers' median.
    raw: (Features, Features),
    /// Both, in the site's own spreads.
    standard: Option<(Features, Features)>,
    score: f64,
    reason: Reason,
}

pub(super) struct Walk<'a> {
    panel: &'a Panel,
    grouping: Grouping,
    seed: u64,
    histories: Vec<History>,
    sites: Vec<Today>,
}

impl<'a> Walk<'a> {
    pub fn new(panel: &'a Panel, start: Date, seed: u64, control: &Control) -> Result<Self> {
        let n_sites = panel.sites().len();
        let (mut histories, mut sites) = (memory::with_capacity(n_sites)?, memory::with_capacity(n_sites)?);
        for site in panel.sites() {
            control.check()?;
            histories.push(History::new(start));
            sites.push(Today::new(DayLoad::EMPTY, site.capacity_kw.unwrap_or(0.0), Groups::default()));
        }
        Ok(Self { panel, grouping: Grouping::new(panel.sites())?, seed, histories, sites })
    }

    /// Judges the next day against the histories, and adds it to those of the sites that it finds ordinary.
    pub fn advance(&mut self, date: Date, control: &Control) -> Result<()> {
        let (panel, grouping) = (self.panel, &self.grouping);
        each_site(&mut self.histories, &mut self.sites, &control.part(0.0, 0.7), |site, history, today| {
            let load = panel.day(site, date);
            let capacity_kw = panel.sites()[site].capacity_kw.unwrap_or_else(|| today.capacity_kw.max(load.peak_kw()));
            *today = Today::new(load, capacity_kw, grouping.groups(site, capacity_kw));
            if let Some(usual) = load.is_usable().then(|| history.usual(date, panel.class(site, date))).flatten() {
                (today.usual, today.raw.0) = (usual.curve, usual.departure(&load.curve, capacity_kw));
            }
        })?;

        let departed = self.sites.iter().filter(|today| today.has_features());
        let medians = Medians::new(grouping.n_groups, departed.map(|today| (today.groups, today.raw.0)))?;
        each_site(&mut self.histories, &mut self.sites, &control.part(0.7, 0.9), |_, history, today| {
            if today.has_features() {
                today.raw.1 = medians.adjust(today.groups, today.raw.0);
                today.standard = history.standardise(today.raw.0, today.raw.1);
            }
        })?;

        let suspicions =
            memory::collect(self.sites.iter().filter_map(|today| Some(today.suspicion()?.map(f64::from))))?;
        let scores = self.scores(&suspicions, LEAST_FOREST_SITES, date, &control.part(0.9, 1.0))?;
        let mut scores = scores.into_iter().flatten();
        for today in &mut self.sites {
            today.decide(today.standard.and_then(|_| scores.next()));
        }

        each_site(&mut self.histories, &mut self.sites, &control.part(1.0, 1.0), |site, history, today| {
            // A day without any load is walked only when it is asked for, so it must leave no trace.
            if panel.order_on(site, date).is_some() && panel.dates().contains(&date) {
                history.pause();
            } else if today.load.is_usable() && !today.reason.is_abnormal() {
                history.remember(date, panel.class(site, date), today.load.curve, today.raw.0, today.raw.1);
            }
        })
    }

    /// Appends the rows of the day that was last judged. A site with no history is judged here, by its peers alone;
    /// that verdict stays out of the walk, or an unusual new site would never gain a history.
    pub fn report(&self, date: Date, rows: &mut Vec<Row>, control: &Control) -> Result<()> {
        let members = self.sites.iter().filter_map(|today| Some((today.groups, today.activity()?)));
        let population = Population::new(self.grouping.n_groups, members)?;
        let first = rows.len();
        for (site, today) in self.sites.iter().enumerate() {
            control.check()?;
            let (own, adjusted) = today.standard.unwrap_or((UNKNOWN, UNKNOWN));
            rows.push(Row {
                site,
                date,
                score: today.score,
                reason: today.reason,
                load_kw: today.load.mean_kw,
                usual_kw: mean_present(today.usual.map(f64::from)),
                own,
                adjusted,
                evidence: today.activity().map(|activity| population.evidence(today.groups, &activity)),
                curves: None,
            });
        }
        self.judge_newcomers(&mut rows[first..], date, control)?;
        for (row, today) in rows[first..].iter_mut().zip(&self.sites).filter(|(row, _)| row.reason.is_abnormal()) {
            row.curves = today.activity().map(|activity| {
                let peers =
                    population.peer_activity(today.groups, &activity).map(|share| (share * today.capacity_kw) as f32);
                Box::new(Curves { load: today.load.curve, usual: today.usual, peers })
            });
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

impl Today {
    fn new(load: DayLoad, capacity_kw: f64, groups: Groups) -> Self {
        let (usual, raw) = ([f32::NAN; 24], (UNKNOWN, UNKNOWN));
        Self { load, capacity_kw, groups, usual, raw, standard: None, score: f64::NAN, reason: Reason::NoHistory }
    }

    fn has_features(&self) -> bool {
        !self.raw.0[0].is_nan()
    }

    fn activity(&self) -> Option<Activity> {
        self.load.is_usable().then(|| Activity::new(&self.load.curve, self.capacity_kw))
    }

    /// How far each feature is above both the site's own history and its peers. Less than usual is not suspect.
    fn suspicion(&self) -> Option<Features> {
        let (own, adjusted) = self.standard?;
        let smaller = |feature: usize| if own[feature] < adjusted[feature] { own[feature] } else { adjusted[feature] };
        Some(std::array::from_fn(|feature| if smaller(feature) > 0.0 { smaller(feature).min(f32::MAX) } else { 0.0 }))
    }

    fn decide(&mut self, forest_score: Option<f64>) {
        if !self.load.is_usable() {
            self.reason = if self.load.is_covered() { Reason::NoLoad } else { Reason::LowCoverage };
        } else if self.load.constant {
            (self.score, self.reason) = (1.0, Reason::StuckMeter);
        } else if let Some(suspicion) = self.suspicion() {
            let features = suspicion.into_iter().zip(Reason::OF_FEATURES);
            let (largest, reason) = features.min_by(|a, b| b.0.total_cmp(&a.0)).unwrap_or((0.0, Reason::Ordinary));
            let isolated = forest_score.is_some_and(|score| score >= FLAG_SCORE) && largest >= FLAG_FEATURE;
            self.reason = if isolated || largest >= GLARING_FEATURE { reason } else { Reason::Ordinary };
            // With no forest, the score is on much the same scale: 0.5 at a feature of 4, and 0.6 at one of 6.
            self.score = forest_score.unwrap_or_else(|| f64::from(largest) / f64::from(largest + FLAG_FEATURE));
        }
    }
}

fn each_site(
    histories: &mut [History],
    sites: &mut [Today],
    control: &Control,
    work: impl Fn(usize, &mut History, &mut Today) + Sync,
) -> Result<()> {
    let tasks = histories.chunks_mut(SITES_PER_TASK).zip(sites.chunks_mut(SITES_PER_TASK)).enumerate();
    control.for_each(tasks, |(task, (histories, sites)), _| {
        for (site, (history, today)) in (task * SITES_PER_TASK..).zip(histories.iter_mut().zip(sites)) {
            work(site, history, today);
        }
        Ok(())
    })
}

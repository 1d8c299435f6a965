//! Chooses the columns of values, and whether they are parts of one load or a site each.

use std::collections::HashSet;

use anyhow::Result;

use crate::cell::words::{Flow, Meaning};
use crate::layout::clock::Clock;
use crate::layout::column::{Column, Kind};
use crate::layout::names;
use crate::layout::reader::Table;
use crate::shape::candidates::{self, LeftOut};
use crate::shape::keys::Keys;
use crate::shape::load::{self, Choice, Setting, Term};
use crate::shape::opposed;
use crate::view::likeness::{are_sites, is_one_meter};
use crate::view::metering::MeterOptions;

const EACH_A_SITE: &str = ", or give --site-per-column if each is a site";

/// What the columns of values are.
pub enum Plan {
    Daily,
    Sum(Vec<Term>),
    Sites(Vec<usize>),
}

/// Chooses the columns of values by their names.
pub fn plan(table: &Table, clock: &Clock, keys: &Keys, options: &MeterOptions) -> Result<Plan> {
    let (columns, mut left_out) = (table.columns(), LeftOut::new());
    let found = candidates::find(table, clock, keys, &mut left_out)?;
    let is_wide = keys.site.is_none() && keys.labels().next().is_none();
    let doubt = |among: &[usize]| candidates::doubt(table, clock, keys, among, if is_wide { EACH_A_SITE } else { "" });
    let choice = match options.site_per_column {
        true => Choice::Open(found.clone()),
        false => load::choose(found.iter().map(|&at| (at, &columns[at])), Setting::default(), &mut left_out),
    };
    let plan = match choice {
        Choice::Doubt(among) => return Err(doubt(&among)),
        Choice::Sum(terms) => Plan::Sum(terms),
        Choice::Open(mut open) if is_wide => {
            if open.iter().any(|&at| !columns[at].is_one_of(names::TOTALS)) {
                left_out.extend(
                    open.extract_if(.., |&mut at| columns[at].is_one_of(names::TOTALS)).map(|at| (at, "a total")),
                );
            }
            // A site without readings is still listed, but only among other sites.
            if open.iter().any(|&at| {
                (columns[at].flow() != Flow::Unknown || columns[at].words.has(&[Meaning::Power]))
                    && columns[at].kind != Kind::Empty
            }) {
                left_out.extend(
                    open.extract_if(.., |&mut at| columns[at].kind == Kind::Empty && columns[at].metered().1.is_none())
                        .map(|at| (at, "no reading")),
                );
            }
            let headings: Vec<&Column> = open.iter().map(|&at| &columns[at]).collect();
            if open.is_empty()
                || !options.site_per_column && (!are_sites(&headings, options) || is_one_meter(table, &headings))
            {
                return Err(doubt(&open));
            } else if !options.site_per_column {
                opposed::check(table, &open, &open, EACH_A_SITE)?;
            }
            Plan::Sites(open)
        }
        Choice::Open(open) => {
            let tests: [fn(&Column) -> bool; 3] = [
                |column| column.flow() == Flow::Load,
                |column| column.metered().1.is_some(),
                |column| column.kind == Kind::Number,
            ];
            let fitting = tests.map(|fits| open.iter().copied().filter(|&at| fits(&columns[at])).collect::<Vec<_>>());
            match fitting.iter().find(|fitting| !fitting.is_empty()).map_or(&[][..], Vec::as_slice) {
                &[only] => Plan::Sum(vec![Term::of(only, false)]),
                among => return Err(doubt(among)),
            }
        }
    };
    if let Plan::Sum(terms) = &plan {
        load::check_for_export(table, terms, &found)?;
        load::check_for_idle(table, terms, &found)?;
        let told: HashSet<usize> = left_out.iter().map(|&(at, _)| at).chain(terms.iter().map(|term| term.at)).collect();
        left_out.extend(found.into_iter().filter(|at| !told.contains(at)).map(|at| (at, "beside the load")));
    }
    candidates::note_left_out(table, &left_out);
    Ok(plan)
}

//! The backward pass, over the changes that the forward pass followed.
//!
//! The probability of a joint state given later samples flows back along its links in the shares
//! that they fed it, and what is left stays in its slot. So a step costs as much as it has links,
//! whatever the width of the beam or the number of appliances.

use super::beam::{Beam, Link, WIDTH};
use super::tables::Tables;
use crate::base::{Result, memory};

#[derive(Clone, Copy)]
pub struct Step {
    pub links: u8,
    pub likelihood: f64,
}

/// The steps that are not yet settled, oldest first.
pub struct Lattice {
    pub steps: Vec<Step>,
    pub links: Vec<Link>,
    marginals: Vec<f64>,
}

impl Lattice {
    pub fn new(tables: &Tables, most_steps: usize) -> Result<Self> {
        Ok(Self {
            steps: Vec::with_capacity(most_steps),
            links: memory::with_capacity(most_steps * WIDTH)?,
            marginals: vec![0.0; tables.levels.len()],
        })
    }

    pub fn states(&self) -> usize {
        self.marginals.len()
    }

    pub fn push(&mut self, links: &[Link], likelihood: f64) {
        self.steps.push(Step { links: links.len() as u8, likelihood });
        self.links.extend_from_slice(links);
    }

    /// Writes a row of state probabilities for each of the oldest steps, given all the steps that
    /// led to `beam`. If they are being `settled`, the `share` of their links becomes the
    /// probability of that change.
    pub fn smooth(&mut self, tables: &Tables, beam: &Beam, rows: &mut [f32], settled: bool) {
        let marginals = &mut self.marginals;
        marginals.iter_mut().zip(beam.marginals()).for_each(|(cell, marginal)| *cell = marginal);
        let mut weights = *beam.weights();
        let mut flows = [0.0; WIDTH];
        let mut end = self.links.len();
        for (index, step) in self.steps.iter().enumerate().rev() {
            let links = &mut self.links[end - usize::from(step.links)..end];
            end -= links.len();
            for (flow, link) in flows.iter_mut().zip(&*links) {
                *flow = weights[usize::from(link.to) % WIDTH] * f64::from(link.share);
            }
            if let Some(row) = rows.get_mut(index * marginals.len()..(index + 1) * marginals.len()) {
                row.iter_mut().zip(&*marginals).for_each(|(cell, &marginal)| *cell = marginal as f32);
                if settled {
                    links.iter_mut().zip(&flows).for_each(|(link, &flow)| link.share = flow as f32);
                }
            }
            for (&flow, link) in flows.iter().zip(&*links) {
                // Most changes lead to a state that later samples rule out.
                if flow > 1e-9 {
                    let edge = &tables.edges[usize::from(link.edge)];
                    weights[usize::from(link.to) % WIDTH] -= flow;
                    weights[usize::from(link.from) % WIDTH] += flow;
                    marginals[usize::from(edge.to)] -= flow;
                    marginals[usize::from(edge.from)] += flow;
                }
            }
        }
    }

    /// Drops the oldest steps.
    pub fn forget(&mut self, steps: usize) {
        let links: usize = self.steps.drain(..steps).map(|step| usize::from(step.links)).sum();
        self.links.drain(..links);
    }
}

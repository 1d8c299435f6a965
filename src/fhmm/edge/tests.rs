use ndarray::Array2;

use super::joint::{KEY_BITS, Key};
use super::observe::Observer;
use super::tables::Tables;
use super::*;
use crate::base::{Control, Rng};
use crate::fhmm::home::Home;

/// Three loads of like size under heavy noise, so that much stays in doubt.
fn doubtful_home(samples: usize) -> (Vec<f64>, Array2<f64>) {
    let mut rng = Rng::new(1);
    let levels = [[0.0, 300.0, 300.0], [0.0, 330.0, 900.0], [0.0, 280.0, 620.0]];
    let mut states = [0; 3];
    let watts = Array2::from_shape_fn((samples, 3), |(_, appliance)| {
        states[appliance] = if rng.below(25) == 0 { rng.below(3) } else { states[appliance] };
        levels[appliance][states[appliance]]
    });
    (watts.rows().into_iter().map(|row| 200.0 + row.sum() + 60.0 * rng.normal()).collect(), watts)
}

/// Forward-backward over every joint state: the marginals, each edge's expected count, and the log-likelihood.
fn dense(tables: &Tables, mains: &[f64]) -> (Vec<Vec<f64>>, Vec<f64>, f64) {
    let mut keys: Vec<Key> = vec![0];
    for (appliance, chain) in tables.chains.iter().enumerate() {
        let variants = |key: Key| (0..chain.len()).map(move |state| key | (state as Key) << (KEY_BITS * appliance));
        keys = keys.into_iter().flat_map(variants).collect();
    }
    let levels = |key| tables.states_of(key).map(|state| (state, tables.levels[state]));
    let room = |key, level: f32| tables.room.at(level - levels(key).fold(tables.idle_watts, |sum, l| sum + l.1.watts));
    let mut observer = Observer::new(tables.scale, tables.period_ms);
    let seen: Vec<_> = mains.iter().map(|&watts| observer.observe(watts)).collect();
    // Every way into sample `t`: from, to, the edge if any, and its weight.
    let ways = |t: usize| {
        let mut ways = Vec::new();
        for (from, &key) in keys.iter().enumerate() {
            let stay: f64 = levels(key).map(|level| level.1.stay).product();
            let top = levels(key)
                .fold((0, 0.0), |top, (s, l)| if l.jitter_watts > top.1 { (s, l.jitter_watts) } else { top });
            let context = usize::from(room(key, seen[t - 1].level).class) * tables.levels.len() + top.0;
            ways.push((from, from, None, stay * f64::from(tables.still.row(&seen[t])[context])));
            for (index, edge) in tables.edges.iter().enumerate() {
                if tables.states_of(key).any(|state| state == usize::from(edge.from)) {
                    let to = keys.iter().position(|&other| other == key ^ edge.flip).unwrap();
                    ways.push((from, to, Some(index), stay * f64::from(tables.moves(seen[t].bin)[index])));
                }
            }
        }
        ways.iter_mut().for_each(|way| way.3 *= f64::from(room(keys[way.1], seen[t].level).weight));
        ways
    };

    let prior = |&key| levels(key).map(|l| l.1.frequency).product::<f64>() * f64::from(room(key, seen[0].level).weight);
    let (mut forward, mut sums) = (Vec::<Vec<f64>>::new(), Vec::new());
    for t in 0..mains.len() {
        let mut row = if t == 0 { keys.iter().map(prior).collect() } else { vec![0.0; keys.len()] };
        if t > 0 {
            ways(t).into_iter().for_each(|(from, to, _, weight)| row[to] += forward[t - 1][from] * weight);
        }
        sums.push(row.iter().sum::<f64>());
        forward.push(row.iter().map(|weight| weight / sums[t]).collect());
    }
    let (mut marginals, mut counts) =
        (vec![vec![0.0; tables.levels.len()]; mains.len()], vec![0.0; tables.edges.len()]);
    let mut backward = vec![1.0; keys.len()];
    for t in (0..mains.len()).rev() {
        for (index, &key) in keys.iter().enumerate() {
            tables.states_of(key).for_each(|state| marginals[t][state] += forward[t][index] * backward[index]);
        }
        let later = std::mem::replace(&mut backward, vec![0.0; keys.len()]);
        for (from, to, edge, weight) in if t > 0 { ways(t) } else { Vec::new() } {
            backward[from] += weight * later[to] / sums[t];
            edge.into_iter().for_each(|edge| counts[edge] += forward[t - 1][from] * weight * later[to] / sums[t]);
        }
    }
    (marginals, counts, sums[1..].iter().map(|&sum| libm::log(sum)).sum())
}

#[test]
fn the_beam_gives_what_forward_backward_over_all_joint_states_gives() {
    let (mains, watts) = doubtful_home(6000);
    let home = Home { mains: &mains, appliances: watts.view() };
    let model = EdgeModel::new(fit(&[home], &[], 1.0, 60_000, Control::NONE).unwrap(), 60_000).unwrap();
    let mains = &mains[..600];
    let (marginals, counts, log_likelihood) = dense(&model.tables, mains);
    assert!(marginals.iter().flatten().filter(|p| (0.1..0.9).contains(*p)).count() > 300, "too little is in doubt");

    let (mut errors, mut counted, mut total) = (Vec::new(), vec![0.0; counts.len()], 0.0);
    let compare = |block: &Block| {
        for row in block.present() {
            let dense = marginals[block.first as usize + row].iter().enumerate();
            errors.extend(dense.map(|(state, dense)| (f64::from(block.marginal(row, state)) - dense).abs()));
            total += block.log_likelihood(row).unwrap_or(0.0);
        }
        block.changes().for_each(|(_, edge, probability)| counted[edge] += f64::from(probability));
    };
    model.smooth(mains, 0..mains.len(), Control::NONE, compare).unwrap();
    assert_eq!(errors.len(), 600 * model.tables.levels.len());
    let worst = errors.iter().copied().fold(0.0, f64::max);
    assert!(worst < 0.02, "{worst}");
    assert!((total - log_likelihood).abs() < 0.1, "{total} against {log_likelihood}");
    assert!(counted.iter().zip(&counts).all(|(beam, dense)| (beam - dense).abs() < 0.05), "{counted:?} {counts:?}");
}

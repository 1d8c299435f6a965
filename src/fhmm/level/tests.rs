use fearless_simd::Level;
use ndarray::Array2;

use super::trellis::Trellis;
use super::viterbi::Checkpoints;
use super::*;
use crate::base::{Control, ErrorKind, Rng};
use crate::fhmm::home::Home;

type Path = Vec<Option<Vec<u8>>>;

fn random_shares(rng: &mut Rng, states: usize, favoured: usize, favour: f64) -> Vec<f64> {
    let mut weights: Vec<f64> = (0..states).map(|_| if rng.below(5) == 0 { 0.0 } else { rng.unit() }).collect();
    weights[favoured] += favour;
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// Chains whose levels overlap, and in which a fifth of the transitions are impossible.
fn random_chains(rng: &mut Rng, sizes: &[usize]) -> Vec<Chain> {
    let chain = |&states: &usize| Chain {
        means: (0..states).map(|_| rng.between(0.0, 500.0)).collect(),
        variances: (0..states).map(|_| rng.between(50.0, 2000.0)).collect(),
        initial: random_shares(rng, states, 0, 0.1),
        transitions: (0..states).flat_map(|from| random_shares(rng, states, from, 3.0)).collect(),
    };
    sizes.iter().map(chain).collect()
}

/// Each chain's power, and the sum of them all.
fn simulate(rng: &mut Rng, chains: &[Chain], samples: usize) -> (Array2<f64>, Vec<f64>) {
    let mut watts = Array2::zeros((samples, chains.len()));
    for (chain, column) in chains.iter().zip(watts.columns_mut()) {
        let mut odds = &chain.initial[..];
        for watts in column {
            let mut left = rng.unit();
            let state = odds.iter().position(|p| {
                left -= p;
                left < 0.0
            });
            let state = state.unwrap();
            *watts = chain.means[state] + chain.variances[state].sqrt() * rng.normal();
            odds = &chain.transitions[state * chain.states()..][..chain.states()];
        }
    }
    let mains = watts.rows().into_iter().map(|row| row.iter().sum()).collect();
    (watts, mains)
}

fn decode(model: &LevelModel, mains: &[f64]) -> Path {
    let mut path = vec![None; mains.len()];
    model.decode(mains, Control::NONE, |t, states| assert!(path[t].replace(states.to_vec()).is_none())).unwrap();
    path
}

/// The chains multiplied out into one, straight from the definition.
struct Joint<'a> {
    chains: &'a [Chain],
    states: Vec<Vec<u8>>,
}

impl<'a> Joint<'a> {
    fn new(chains: &'a [Chain]) -> Self {
        let mut states = vec![Vec::new()];
        for chain in chains {
            let longer =
                |head: &Vec<u8>| (0..chain.states() as u8).map(|last| [head, &[last][..]].concat()).collect::<Vec<_>>();
            states = states.iter().flat_map(longer).collect();
        }
        Self { chains, states }
    }

    fn sum(&self, joint: usize, term: impl Fn(usize, &Chain, usize) -> f64) -> f64 {
        self.chains.iter().enumerate().map(|(c, chain)| term(c, chain, self.states[joint][c].into())).sum()
    }

    fn log_step(&self, from: Option<usize>, to: usize, watts: f64) -> f64 {
        let mean = self.sum(to, |_, chain, state| chain.means[state]);
        let variance = self.sum(to, |_, chain, state| chain.variances[state]);
        let moving = self.sum(to, |c, chain, state| match from {
            Some(from) => libm::log(chain.transitions[usize::from(self.states[from][c]) * chain.states() + state]),
            None => libm::log(chain.initial[state]),
        });
        moving - 0.5 * (libm::log(variance) + (watts - mean) * (watts - mean) / variance)
    }

    /// Tries every path. Returns the best, last state first.
    fn brute_force(&self, from: Option<usize>, mains: &[f64]) -> (f64, Vec<usize>) {
        let Some((&watts, later)) = mains.split_first() else { return (0.0, Vec::new()) };
        let through = |to| {
            let (score, mut path) = self.brute_force(Some(to), later);
            path.push(to);
            (score + self.log_step(from, to, watts), path)
        };
        (0..self.states.len()).map(through).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
    }

    /// The plain kernel: textbook Viterbi with back-pointers. Returns the best path, last state first.
    fn viterbi(&self, mains: &[f64]) -> Vec<usize> {
        let all = || 0..self.states.len();
        let mut scores: Vec<f64> = all().map(|to| self.log_step(None, to, mains[0])).collect();
        let mut pointers: Vec<Vec<usize>> = Vec::new();
        for &watts in &mains[1..] {
            let ways = |to| {
                all()
                    .map(|from| (scores[from] + self.log_step(Some(from), to, watts), from))
                    .max_by(|a, b| a.0.total_cmp(&b.0))
            };
            let (next, froms) = all().filter_map(ways).unzip();
            scores = next;
            pointers.push(froms);
        }
        let mut path = vec![all().max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap()];
        for froms in pointers.iter().rev() {
            path.push(froms[path[path.len() - 1]]);
        }
        path
    }

    fn path(&self, last_first: &[usize]) -> Path {
        last_first.iter().rev().map(|&joint| Some(self.states[joint].clone())).collect()
    }
}

/// Between them these put one chain, two chains and nothing across the lanes, padded and not, in one vector and more.
const SHAPES: [&[usize]; 10] =
    [&[1], &[2], &[16], &[1, 3, 1], &[2, 2, 2, 2, 2], &[3, 3, 3], &[4, 3, 4], &[5, 7], &[2, 6, 5], &[9, 2, 4]];

#[test]
fn viterbi_gives_the_path_of_brute_force() {
    let mut rng = Rng::new(1);
    for _ in 0..60 {
        let sizes: Vec<usize> = (0..1 + rng.below(3)).map(|_| 1 + rng.below(3)).collect();
        let chains = random_chains(&mut rng, &sizes);
        let joint = Joint::new(&chains);
        let (_, mains) = simulate(&mut rng, &chains, if joint.states.len() > 8 { 3 } else { 5 });
        let model = LevelModel::from_chains(chains.clone(), None).unwrap();
        assert_eq!(decode(&model, &mains), joint.path(&joint.brute_force(None, &mains).1), "{sizes:?}");
    }
}

#[test]
fn every_layout_gives_the_path_of_the_plain_kernel() {
    let mut rng = Rng::new(2);
    for sizes in SHAPES {
        let chains = random_chains(&mut rng, sizes);
        let (_, mains) = simulate(&mut rng, &chains, 150);
        let joint = Joint::new(&chains);
        let model = LevelModel::from_chains(chains.clone(), None).unwrap();
        assert_eq!(decode(&model, &mains), joint.path(&joint.viterbi(&mains)), "{sizes:?}");
    }
}

#[test]
fn every_simd_level_gives_the_same_bits() {
    let mut rng = Rng::new(3);
    for sizes in SHAPES {
        let chains = random_chains(&mut rng, sizes);
        let (_, mains) = simulate(&mut rng, &chains, 200);
        let [plain, baseline, best] = [Level::fallback(), Level::baseline(), Level::new()].map(|level| {
            let trellis = Trellis::new(&chains.iter().collect::<Vec<_>>(), level).unwrap();
            let mut row = trellis.empty_row().unwrap();
            trellis.start(&mut row, mains[0]);
            trellis.advance(&mut row, &mains[1..], 0.0);
            trellis.unpack(&row).unwrap().into_iter().map(f64::to_bits).collect::<Vec<_>>()
        });
        assert!(plain == baseline && plain == best, "{sizes:?}");
    }
}

#[test]
fn the_path_is_the_same_in_any_memory() {
    let mut rng = Rng::new(4);
    let chains = random_chains(&mut rng, &[3, 4, 2]);
    let (_, mains) = simulate(&mut rng, &chains, 3001);
    let model = LevelModel::from_chains(chains, None).unwrap();
    let mut first = model.trellis.empty_row().unwrap();
    model.trellis.start(&mut first, mains[0]);
    for rows in [0, 30, 50] {
        let mut path = vec![None; mains.len()];
        let mut checkpoints = Checkpoints::within(&model.trellis, mains.len(), rows * size_of_val(&first[..])).unwrap();
        let mut keep = |t: usize, slot| path[t] = Some(model.states(slot).to_vec());
        checkpoints.solve(&model.trellis, &first, &mains, 0.0, Control::NONE, &mut keep).unwrap();
        assert_eq!(path, decode(&model, &mains));
    }
}

#[test]
fn a_gap_parts_the_series_and_an_absurd_reading_does_not_end_it() {
    let mut rng = Rng::new(5);
    let chains = random_chains(&mut rng, &[3, 2]);
    let (_, mut mains) = simulate(&mut rng, &chains, 400);
    let model = LevelModel::from_chains(chains, None).unwrap();
    let clean = decode(&model, &mains);
    mains[100] = f64::NAN;
    let parts = [decode(&model, &mains[..100]), vec![None], decode(&model, &mains[101..])];
    assert_eq!(decode(&model, &mains), parts.concat());
    mains[100] = f64::MAX;
    assert_eq!(decode(&model, &mains)[200..], clean[200..]);
    assert_eq!(decode(&model, &[]), []);
}

#[test]
fn a_stream_settles_on_the_exact_path_even_if_restored_at_every_sample() {
    let mut rng = Rng::new(6);
    let chains = random_chains(&mut rng, &[3, 2, 2]);
    let (_, mut mains) = simulate(&mut rng, &chains, 1500);
    mains[1100..1103].fill(f64::NAN);
    let model = LevelModel::from_chains(chains, None).unwrap();
    for restore in [false, true] {
        let (mut stream, mut settled) = (LevelStream::new(&model).unwrap(), Path::new());
        let mut filter = LevelFilter::new(&model).unwrap();
        for (t, &watts) in mains.iter().enumerate() {
            stream.push(&model, watts, |states| settled.push(states.map(|(states, _)| states.to_vec()))).unwrap();
            if restore {
                stream =
                    LevelStream::from_stored(&model, &stream.to_stored(&model).unwrap(), &Default::default()).unwrap();
                filter =
                    LevelFilter::from_stored(&model, &filter.to_stored(&model).unwrap(), &Default::default()).unwrap();
            }
            assert_eq!(settled.len() + stream.open_samples(), t + 1);
            if t % 100 == 3 {
                assert_eq!(filter.states(&model, watts), decode(&model, &mains[..=t])[t].as_deref());
            }
            filter.push(&model, watts);
        }
        stream.flush(&model, |states| settled.push(states.map(|(states, _)| states.to_vec()))).unwrap();
        assert_eq!(settled, decode(&model, &mains));
    }
}

#[test]
fn bad_chains_are_refused_with_their_cause() {
    let good = random_chains(&mut Rng::new(7), &[2]).remove(0);
    for (bad, cause) in [
        (Chain { variances: vec![1.0, 0.0], ..good.clone() }, "appliance 1: the variance of state 1"),
        (Chain { means: vec![f64::NAN, 0.0], ..good.clone() }, "the mean of state 0 is NaN"),
        (Chain { initial: vec![1.5, -0.5], ..good.clone() }, "initial probabilities: one is negative"),
        (Chain { transitions: vec![0.5; 3], ..good.clone() }, "2 states need 4 transitions, not 3"),
        (Chain { transitions: vec![0.5, 0.5, 0.5, 0.25], ..good.clone() }, "from state 1: they add up to 0.75"),
    ] {
        let error = LevelModel::from_chains(vec![good.clone(), bad], None).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    assert!(LevelModel::from_chains(vec![good.clone(); 14], None).is_ok());
    for count in [15, 32] {
        assert_eq!(
            LevelModel::from_chains(vec![good.clone(); count], None).unwrap_err().kind(),
            ErrorKind::LimitExceeded
        );
    }
}

fn sticky(means: &[f64], variance: f64) -> Chain {
    let states = means.len();
    let step = |n: usize| 0.04 / states as f64 + if n / states == n % states { 0.96 } else { 0.0 };
    Chain {
        means: means.to_vec(),
        variances: vec![variance; states],
        initial: vec![1.0 / states as f64; states],
        transitions: (0..states * states).map(step).collect(),
    }
}

fn fit(watts: &Array2<f64>, mains: &[f64], states: &[usize]) -> LevelModel {
    LevelModel::fit(&[Home { mains, appliances: watts.view() }], states, Control::NONE).unwrap()
}

#[test]
fn fitting_finds_the_simulated_chains_in_any_unit() {
    let truth = [sticky(&[0.0, 300.0], 25.0), sticky(&[5.0, 700.0, 1900.0, 2400.0], 400.0), sticky(&[40.0], 4.0)];
    let (watts, mains) = simulate(&mut Rng::new(8), &truth, 20_000);
    for unit in [1.0, 1e-3, 100.0] {
        let mains: Vec<f64> = mains.iter().map(|watts| watts * unit).collect();
        let model = fit(&(&watts * unit), &mains, &[]);
        for (found, truth) in model.appliances().iter().zip(&truth) {
            assert_eq!(found.states(), truth.states());
            assert!(found.means.iter().zip(&truth.means).all(|(a, b)| (a / unit - b).abs() < 1.5));
            assert!(found.variances.iter().zip(&truth.variances).all(|(a, b)| (a / unit / unit / b - 1.0).abs() < 0.1));
            assert!(found.transitions.iter().zip(&truth.transitions).all(|(a, b)| (a - b).abs() < 0.01));
        }
    }
}

#[test]
fn baum_welch_parts_levels_that_overlap() {
    // A tenth of the samples lie nearer the wrong level, and seem to switch.
    let truth = [sticky(&[0.0, 25.0], 100.0)];
    let (watts, mains) = simulate(&mut Rng::new(9), &truth, 20_000);
    let model = fit(&watts, &mains, &[2]);
    let found = &model.appliances()[0];
    assert!((found.transitions[0] - 0.98).abs() < 0.01 && (found.means[1] - 25.0).abs() < 0.5, "{found:?}");
}

#[test]
fn unmetered_load_is_not_blamed_on_an_appliance() {
    let truth = [sticky(&[0.0, 300.0], 4.0), sticky(&[100.0, 900.0, 2000.0], 4.0)];
    let (watts, mains) = simulate(&mut Rng::new(10), &truth, 10_000);
    let metered = watts.slice(ndarray::s![.., ..1]).to_owned();
    let path = decode(&fit(&metered, &mains, &[]), &mains);
    assert!(path.iter().zip(&metered).all(|(states, &watts)| states.as_deref() == Some(&[u8::from(watts > 150.0)])));
}

#[test]
fn homes_with_gaps_are_pooled_and_stored() {
    let (mut rng, truth) = (Rng::new(11), [sticky(&[0.0, 100.0], 1.0), sticky(&[0.0, 1000.0], 1.0)]);
    let (first, first_mains) = simulate(&mut rng, &truth[..1], 5000);
    let (mut second, mut second_mains) = simulate(&mut rng, &truth[1..], 5000);
    second.slice_mut(ndarray::s![100..200, ..]).fill(f64::NAN);
    second_mains[150..400].fill(f64::NAN);
    let home = |mains, appliances| Home { mains, appliances };
    let homes = [home(&first_mains, first.view()), home(&second_mains, second.view())];
    let model = LevelModel::fit(&homes, &[], Control::NONE).unwrap();
    assert_eq!(model.appliances()[0].means.iter().map(|mean| mean.round()).collect::<Vec<_>>(), [0.0, 100.0, 1000.0]);
    assert_eq!(LevelModel::fit(&homes, &[], &Control::new(2)).unwrap().appliances(), model.appliances());
    let loaded = LevelModel::from_stored(model.to_stored()).unwrap();
    assert_eq!(decode(&loaded, &second_mains), decode(&model, &second_mains));
}

#[test]
fn loads_that_want_too_many_states_are_rationed_or_refused() {
    let levels: Vec<f64> = (0..6).map(|level| f64::from(level) * 300.0).collect();
    let (watts, mains) = simulate(&mut Rng::new(12), &vec![sticky(&levels, 1.0); 6], 5000);
    let rationed = fit(&watts.slice(ndarray::s![.., ..5]).to_owned(), &mains, &[]);
    // The sixth load has no sub-meter and keeps its six states, and 6 · 4 · 3⁴ is just within 2,048.
    let counts: Vec<usize> = rationed.appliances().iter().chain(rationed.unmetered()).map(Chain::states).collect();
    assert_eq!(counts, [4, 3, 3, 3, 3, 6]);
    let given = LevelModel::fit(&[Home { mains: &mains, appliances: watts.view() }], &[6; 6], Control::NONE);
    assert!(given.unwrap_err().message().starts_with("46656 joint states"));
}

//! The fitted trees, and their vote with the edge model.

use ndarray::{ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::features::{Features, width};
use crate::base::envelope::at_most;
use crate::base::{Result, ensure, limits, memory};
use crate::fhmm::edge::{BLOCK, Block, Chain, EdgeModel, Readings};
use crate::fhmm::survey::{Appliance, FEWEST_RUNS, LONGEST_RUN_MS};
use crate::learn::boost::{Binned, Binning, Ensemble, StoredBinning, StoredEnsemble};

/// The trees of all appliances.
pub struct Refiner {
    pub(super) binning: Binning,
    /// For each appliance that switches: trees that see mains alone and estimate scaled watts, and trees that also see
    /// the edge model and estimate the square root of scaled watts above off. A doubtful run then counts for the square
    /// of its chance, which is much nearer to the median that absolute error asks for.
    pub(super) trees: Vec<Option<[Ensemble; 2]>>,
}

/// The body of the trees' section.
#[derive(Serialize, Deserialize)]
pub struct StoredRefiner {
    binning: StoredBinning,
    #[serde(deserialize_with = "at_most::<_, _, { limits::APPLIANCES.most }>")]
    trees: Vec<Option<[StoredEnsemble; 2]>>,
}

/// Space to refine one block in. After it is made, refining allocates nothing.
pub struct Workspace {
    features: Features,
    binned: Binned,
    scores: [Vec<f64>; 2],
}

impl Refiner {
    pub fn workspace(&self) -> Result<Workspace> {
        let scores = [vec![0.0; BLOCK], vec![0.0; BLOCK]];
        let mut workspace = Workspace { features: Features::new(self.trees.len())?, binned: Binned::default(), scores };
        self.bin(&mut workspace, BLOCK)?;
        Ok(workspace)
    }

    /// Replaces the edge model's power in `readings` by the median of that and the two ensembles', or, for an
    /// appliance that seldom ran in training, moves it part of the way there.
    pub fn refine(
        &self,
        model: &EdgeModel,
        appliances: &[Appliance],
        block: &Block,
        workspace: &mut Workspace,
        readings: &mut Readings,
    ) {
        let (rows, scale) = (block.rows.len(), model.parameters.scale);
        workspace.features.fill(model, block, readings);
        let estimates = &mut readings.estimates;
        self.bin(workspace, rows).expect("the workspace has already held a whole block");
        let Workspace { binned, scores: [plain, stacked], .. } = workspace;
        for (index, (trees, appliance)) in self.trees.iter().zip(appliances).enumerate() {
            let Some([plain_trees, stacked_trees]) = trees else { continue };
            let chain = &model.parameters.chains[index];
            let (off_watts, trust) = (chain.states[0].watts / scale, trust(appliance, chain, model.tables.period_ms));
            // Trees seldom say exactly nothing, and a little all day adds up to more than the appliance's real use.
            let least_watts = off_watts.midpoint(appliance.on_watts);
            let vote = |watts: f64| if watts < least_watts { off_watts } else { watts };
            let of_plain = |score: f64| vote(score / scale);
            let of_stacked = |root: f64| vote(off_watts + root * root.max(0.0) / scale);

            plain_trees.score(binned, &mut plain[..rows]);
            let agree = |row: usize| estimates[row * appliances.len() + index].watts == of_plain(plain[row]);
            if block.present().all(agree) {
                continue;
            }
            stacked_trees.score(binned, &mut stacked[..rows]);
            for row in block.present() {
                let watts = &mut estimates[row * appliances.len() + index].watts;
                let (a, b) = (of_plain(plain[row]), of_stacked(stacked[row]));
                let median = if a < b { watts.clamp(a, b) } else { watts.clamp(b, a) };
                *watts =
                    if trust == 1.0 || median == *watts { median } else { vote(*watts + trust * (median - *watts)) };
            }
        }
    }

    fn bin(&self, Workspace { features, binned, .. }: &mut Workspace, rows: usize) -> Result<()> {
        let all = ArrayView2::from_shape((BLOCK, features.width), &features.rows).expect("features fill a block");
        self.binning.bin_into(all.slice(s![..rows, ..]), binned)
    }

    pub fn to_stored(&self) -> Result<StoredRefiner> {
        let store = |[plain, stacked]: &[Ensemble; 2]| Ok([plain.to_stored()?, stacked.to_stored()?]);
        let trees = memory::try_collect(self.trees.iter().map(|pair| pair.as_ref().map(store).transpose()))?;
        Ok(StoredRefiner { binning: self.binning.to_stored()?, trees })
    }

    pub fn from_stored(stored: StoredRefiner, appliances: usize) -> Result<Self> {
        ensure!(stored.trees.len() == appliances, Corrupt, "the trees are not for {appliances} appliances");
        let load = |stored| Ensemble::from_stored(stored, width(appliances), 1);
        let load_pair = |[plain, stacked]: [StoredEnsemble; 2]| Ok([load(plain)?, load(stacked)?]);
        let trees = stored.trees.into_iter().map(|pair| pair.map(load_pair).transpose()).collect::<Result<_>>()?;
        Ok(Self { binning: Binning::from_stored(stored.binning, width(appliances))?, trees })
    }
}

/// How far the trees are followed, from 0 to 1.
///
/// The edge model learns an appliance's steps from a run or two. Trees memorise so few runs, together with whatever
/// else was on at the time. Both ensembles then make the same mistake, and outvote the edge model. One false detection
/// can be more energy than a rare appliance uses in all, so the trees are trusted only slowly.
fn trust(appliance: &Appliance, chain: &Chain, period_ms: i64) -> f64 {
    let running_ms = chain.states[1..].iter().map(|state| state.samples).sum::<f64>() * period_ms as f64;
    let runs = (appliance.runs as f64).max(running_ms / LONGEST_RUN_MS);
    let share = (runs / FEWEST_RUNS as f64).min(1.0);
    share * share
}

//! A codec model: the predictor's weights, and perhaps a gate of its own.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::coder::Predictor;
use super::fit::{self, FitOptions};
use super::footage::Footage;
use super::gate::{self, Gate};
use super::packet::{kind, seal};
use crate::base::envelope::{self, AtMost, Kind, Tag, list};
use crate::base::{Control, Result, ensure, fail};

/// Made by the command in `docs/codec.md`. Archives name it by its id, so it never changes.
const BUILTIN: &[u8] = include_bytes!("builtin.model");

const PREDICTOR: Tag = *b"PRED";
const GATE: Tag = *b"GATE";

#[derive(Debug, Serialize, Deserialize)]
struct StoredGate {
    #[serde(deserialize_with = "list")]
    weights: Vec<i16>,
    test_accuracy: f64,
}

#[derive(Debug)]
struct Parts {
    weights: Vec<i16>,
    predictor: Predictor,
    id: u64,
    gate: Option<(StoredGate, Gate)>,
}

/// What an encoder and its decoder must share. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Model(Arc<Parts>);

impl Model {
    /// The general model, which every gridlens has. Making it takes a millisecond or two.
    pub fn builtin() -> Result<Self> {
        Self::load(BUILTIN)
    }

    /// Fits a model to a site's cameras. It runs on one thread, and gives the same bits on every CPU.
    pub fn fit(footage: &Footage, options: &FitOptions, control: &Control) -> Result<Self> {
        options.check()?;
        ensure!(!footage.clips().is_empty(), BadData, "there are no frames to fit a model to");
        let start = || (!options.from_scratch).then(Self::builtin).transpose();
        // A step of the gate takes about as long as 40 of the predictor.
        let split = f64::from(options.steps) / (f64::from(options.steps) + 40.0 * f64::from(options.gate_steps));
        let gate = (options.gate_steps > 0).then(|| {
            let start = start()?.map(|model| model.gate()).transpose()?;
            let control = control.part(0.0, 1.0 - split);
            let (weights, test_accuracy) = gate::fit(footage, start, options.gate_steps, options.seed, &control)?;
            Ok(StoredGate { weights, test_accuracy })
        });
        let gate = gate.transpose()?;
        let weights = if options.steps == 0 {
            Self::builtin()?.0.weights.clone()
        } else {
            let start = start()?;
            fit::predictor(
                footage,
                start.as_ref().map(|model| &model.0.weights[..]),
                options,
                &control.part(1.0 - split, 1.0),
            )?
        };
        Self::new(weights, gate)
    }

    /// Opens what [`Model::save`] wrote.
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let file = envelope::Reader::open(bytes, Kind::Codec, &[PREDICTOR, GATE])?;
        let AtMost::<_, { usize::MAX }>(weights) = file.required(PREDICTOR)?;
        Self::new(weights, file.optional(GATE)?)
    }

    fn new(weights: Vec<i16>, gate: Option<StoredGate>) -> Result<Self> {
        let predictor = Predictor::new(&weights)?;
        let id = envelope::id(&weights.iter().flat_map(|weight| weight.to_le_bytes()).collect::<Vec<_>>());
        let gate = gate.map(|stored| {
            ensure!((0.0..=1.0).contains(&stored.test_accuracy), Corrupt, "the gate's accuracy is not a share");
            Gate::new(&stored.weights).map(|gate| (stored, gate))
        });
        Ok(Self(Arc::new(Parts { weights, predictor, id, gate: gate.transpose()? })))
    }

    /// The model as a file.
    pub fn save(&self) -> Result<Vec<u8>> {
        self.write(self.0.gate.as_ref().map(|(stored, _)| stored))
    }

    fn write(&self, gate: Option<&StoredGate>) -> Result<Vec<u8>> {
        let mut file = envelope::Writer::new(Kind::Codec);
        file.required(PREDICTOR, &self.0.weights)?;
        if let Some(gate) = gate {
            file.optional(GATE, gate)?;
        }
        Ok(file.finish())
    }

    /// The hash by which packets name their model. The gate is no part of it, as decoding does not use the gate.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// The share of held-out blocks that the model's own gate judged rightly; `None` if it uses the built-in gate.
    pub fn gate_accuracy(&self) -> Option<f64> {
        self.0.gate.as_ref().map(|(stored, _)| stored.test_accuracy)
    }

    /// The bytes that start an archive. With `carry_model` they hold a site's model, twice, so that neither a lost
    /// model file nor one damaged packet loses the footage. The built-in model is never carried.
    pub fn archive_header(&self, carry_model: bool) -> Result<Vec<u8>> {
        let mut header = seal(kind::ARCHIVE_START, &[b"gridlens archive"])?;
        if carry_model && self.id() != Self::builtin()?.id() {
            header.extend(seal(kind::MODEL, &[&self.write(None)?])?.repeat(2));
        }
        Ok(header)
    }

    pub(super) fn predictor(&self) -> &Predictor {
        &self.0.predictor
    }

    /// The model's own gate, or the built-in one.
    pub(super) fn gate(&self) -> Result<Gate> {
        let model = if self.0.gate.is_some() { self.clone() } else { Self::builtin()? };
        let Some((_, gate)) = &model.0.gate else { fail!(Internal, "the built-in model has no gate") };
        gate.try_clone()
    }
}

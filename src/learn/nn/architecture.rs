//! What a network is made of, and where each layer's weights and values lie.

use std::ops::Range;

use super::series::{SERIES_CHANNELS, SERIES_TAPS};

/// A convolution looks at the 3×3 positions around each one.
pub(super) const TAPS: usize = 9;

/// The size of one example: an image stored row by row, with its channels side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Rows of positions.
    pub height: usize,
    /// Positions in a row.
    pub width: usize,
    /// Values at each position.
    pub channels: usize,
}

impl Shape {
    /// A plain row of `len` values.
    pub const fn flat(len: usize) -> Self {
        Self { height: 1, width: 1, channels: len }
    }

    pub(super) fn positions(self) -> usize {
        self.height * self.width
    }

    pub(super) fn values(self) -> usize {
        self.positions() * self.channels
    }
}

/// What a layer does to each of its sums.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activation {
    /// Nothing.
    Linear,
    /// `max(x, 0)`.
    Relu,
    /// `min(max(x, 0), cap)`, which keeps a value within a fixed-point range.
    CappedRelu(f32),
}

impl Activation {
    /// The values that pass unchanged; beyond them the output is flat.
    pub(super) fn linear_range(self) -> (f32, f32) {
        match self {
            Self::Linear => (f32::NEG_INFINITY, f32::INFINITY),
            Self::Relu => (0.0, f32::INFINITY),
            Self::CappedRelu(cap) => (0.0, cap),
        }
    }
}

/// One step of a network.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    /// This many outputs, each from every input.
    Dense(usize, Activation),
    /// This many 3×3 kernels. The image keeps its size, and is zero beyond its edge.
    Convolution(usize, Activation),
    /// The largest of each 2×2 positions. An odd last row or column is left out.
    MaxPool,
    /// A residual layer for examples that are the rows of one series. It adds to each row the ReLU of a sum over that
    /// row and the two that lie this far before and after it. The layer before it must have
    /// [`SERIES_CHANNELS`] outputs.
    Dilated(usize),
}

/// The layers of a network. It comes from code, never from a file, so it is not checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Architecture {
    /// The size of one example.
    pub input: Shape,
    /// At least one layer, from the input on.
    pub layers: Vec<Layer>,
    /// Whether a linear function of the inputs is added to the outputs. The last layer must then be linear.
    pub skip: bool,
}

impl Architecture {
    /// A perceptron with ReLU hidden layers of the given sizes and linear outputs.
    pub fn mlp(inputs: usize, hidden: &[usize], outputs: usize) -> Self {
        let hidden = hidden.iter().map(|&size| Layer::Dense(size, Activation::Relu));
        let layers = hidden.chain([Layer::Dense(outputs, Activation::Linear)]).collect();
        Self { input: Shape::flat(inputs), layers, skip: false }
    }
}

/// A layer with its place in the weights and in the scratch space.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Stage {
    pub layer: Layer,
    pub input: Shape,
    pub output: Shape,
    /// A matrix with a row per input of a sum and a column per output channel.
    pub matrix: Range<usize>,
    pub biases: Range<usize>,
    /// For one example, a convolution's input unfolded to a row per position.
    pub patches: Range<usize>,
    /// For one example, the outputs.
    pub values: Range<usize>,
}

impl Stage {
    /// How many inputs each sum has.
    pub fn fan_in(&self) -> usize {
        self.matrix.len() / self.output.channels
    }
}

/// An architecture laid out in memory.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    pub stages: Vec<Stage>,
    /// The skip's matrix, which ends the weights; empty without one.
    pub skip: Range<usize>,
}

impl Layout {
    pub fn new(architecture: &Architecture) -> Self {
        fn take(used: &mut usize, len: usize) -> Range<usize> {
            *used += len;
            *used - len..*used
        }
        let (mut weights, mut scratch, mut shape) = (0, 0, architecture.input);
        let mut stages = Vec::new();
        for &layer in &architecture.layers {
            let input = shape;
            let (output, fan_in, patches) = match layer {
                Layer::Dense(outputs, _) => (Shape::flat(outputs), input.values(), 0),
                Layer::Convolution(channels, _) => {
                    (Shape { channels, ..input }, TAPS * input.channels, TAPS * input.values())
                }
                Layer::MaxPool => (Shape { height: input.height / 2, width: input.width / 2, ..input }, 0, 0),
                Layer::Dilated(_) => {
                    assert!(
                        input == Shape::flat(SERIES_CHANNELS) && !stages.is_empty(),
                        "a dilated layer has no input"
                    );
                    (input, SERIES_TAPS * SERIES_CHANNELS, 0)
                }
            };
            stages.push(Stage {
                layer,
                input,
                output,
                matrix: take(&mut weights, fan_in * output.channels),
                biases: take(&mut weights, if fan_in == 0 { 0 } else { output.channels }),
                patches: take(&mut scratch, patches),
                values: take(&mut scratch, output.values()),
            });
            shape = output;
        }
        let skip = if architecture.skip { architecture.input.values() * shape.values() } else { 0 };
        Self { stages, skip: take(&mut weights, skip) }
    }

    pub fn last(&self) -> &Stage {
        &self.stages[self.stages.len() - 1]
    }
}

/// Where a range of one example's scratch space lies when there are `rows` examples.
pub(super) fn for_rows(range: &Range<usize>, rows: usize) -> Range<usize> {
    range.start * rows..range.end * rows
}

//! The outputs of a trained network: rectified hidden layers and a sigmoid.
//!
//! A few examples at a time go through all the layers, and so stay in the processor's cache. Unlike with BLAS, an
//! example's rounding does not depend on the others.

use crate::error::{Result, check, check_length};
use multiversion::multiversion;

const EXAMPLES: usize = 16;
const UNITS: usize = 4;
/// So many blocks of examples are read at once, since memory is slow in short stretches.
const BLOCKS: usize = 32;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Activations([f32; EXAMPLES]);

/// For each group of units, their biases and then their weights for each input.
struct Layer {
    inputs: usize,
    outputs: usize,
    groups: Vec<[f32; UNITS]>,
}

pub struct Network(Vec<Layer>);

impl Network {
    /// Each layer has weights, as inputs × outputs, and a bias for each output.
    pub fn new(layers: &[(&[f32], &[f32])]) -> Result<Self> {
        check(!layers.is_empty(), "a network needs a layer")?;
        let mut packed: Vec<Layer> = vec![];
        for &(weights, bias) in layers {
            check(!weights.is_empty() && !bias.is_empty(), "a layer needs inputs and outputs")?;
            let (inputs, outputs) = (packed.last().map_or(weights.len() / bias.len(), |last| last.outputs), bias.len());
            check_length("weights", weights.len(), inputs * outputs)?;
            let mut groups = vec![[0.0; UNITS]; outputs.div_ceil(UNITS) * (inputs + 1)];
            for (input, row) in std::iter::once(bias).chain(weights.chunks(outputs)).enumerate() {
                for (group, values) in row.chunks(UNITS).enumerate() {
                    groups[group * (inputs + 1) + input][..values.len()].copy_from_slice(values);
                }
            }
            packed.push(Layer { inputs, outputs, groups });
        }
        Ok(Self(packed))
    }

    /// Examples × outputs, from each input's values for all the examples.
    pub fn outputs(&self, inputs: &[&[f32]]) -> Result<Vec<f32>> {
        check_length("inputs", inputs.len(), self.0[0].inputs)?;
        let (count, width) = (inputs[0].len(), self.0[self.0.len() - 1].outputs);
        inputs.iter().try_for_each(|values| check_length("an input", values.len(), count))?;
        let mut blocks = vec![Activations::default(); BLOCKS * inputs.len()];
        let (mut found, mut below, mut above) = (Vec::with_capacity(count * width), vec![], vec![]);
        for first in (0..count).step_by(BLOCKS * EXAMPLES) {
            let span = first..count.min(first + BLOCKS * EXAMPLES);
            for (input, values) in inputs.iter().enumerate() {
                let (whole, rest) = values[span.clone()].as_chunks();
                whole.iter().enumerate().for_each(|(block, &own)| blocks[block * inputs.len() + input].0 = own);
                if !rest.is_empty() {
                    blocks[whole.len() * inputs.len() + input].0[..rest.len()].copy_from_slice(rest);
                }
            }
            for (block, start) in blocks.chunks(inputs.len()).zip(span.step_by(EXAMPLES)) {
                for (depth, layer) in self.0.iter().enumerate() {
                    let floor = if depth + 1 < self.0.len() { 0.0 } else { f32::NEG_INFINITY };
                    apply(layer, if depth == 0 { block } else { &below }, &mut above, floor);
                    std::mem::swap(&mut below, &mut above);
                }
                for example in 0..EXAMPLES.min(count - start) {
                    found.extend(below[..width].iter().map(|unit| 1.0 / (1.0 + (-unit.0[example]).exp())));
                }
            }
        }
        Ok(found)
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn apply(layer: &Layer, below: &[Activations], above: &mut Vec<Activations>, floor: f32) {
    above.resize(layer.outputs.next_multiple_of(UNITS), Activations::default());
    for (group, above) in layer.groups.chunks(layer.inputs + 1).zip(above.as_chunks_mut::<UNITS>().0) {
        let mut sums = [[0.0; EXAMPLES]; UNITS];
        (0..UNITS).for_each(|unit| sums[unit] = [group[0][unit]; EXAMPLES]);
        for (weights, input) in group[1..].iter().zip(below) {
            for (sums, &weight) in sums.iter_mut().zip(weights) {
                (0..EXAMPLES).for_each(|example| sums[example] = input.0[example].mul_add(weight, sums[example]));
            }
        }
        for (sums, unit) in sums.iter().zip(above) {
            unit.0.iter_mut().zip(sums).for_each(|(own, &sum)| *own = if sum > floor { sum } else { floor });
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn two_rectified_units_make_an_absolute_value() {
        let network = super::Network::new(&[(&[1.0, -1.0], &[0.0, 0.0]), (&[1.0, 1.0], &[-2.0])]).unwrap();
        let found = network.outputs(&[&[2.0, -2.0, 0.0].repeat(9)]).unwrap();
        assert_eq!(found, [0.5, 0.5, 1.0 / (1.0 + 2f32.exp())].repeat(9));
    }
}

//! What a character plays at one instant: clips at times and weights, in layers.

use glam::Quat;

use crate::keys::Keys;
use crate::root::RootTrack;
use crate::simd::Row;

/// A clip, bound to a model.
#[derive(Clone)]
pub struct Motion<'a> {
    pub keys: Keys<'a>,
    /// Pairs of a curve of the clip and the curve of the model that it drives.
    pub routes: Vec<(usize, usize)>,
    /// Present where root motion is taken out of the pose.
    pub root: Option<RootTrack>,
}

/// How a layer joins those below it.
#[derive(Clone)]
pub struct Fold {
    pub additive: bool,
    /// A weight for each joint, in groups of eight, and one for each curve.
    pub mask: Option<(Vec<Row>, Vec<f32>)>,
    /// The joints at which the layer's rotation counts in model space. A plan pins them.
    pub model_space: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub motion: usize,
    /// Seconds.
    pub time: f64,
    pub weight: f32,
}

/// One layer of a [`Plan`].
#[derive(Clone)]
pub struct PlanLayer {
    pub fold: usize,
    /// Their weights sum to 1. Each one's rotations are taken on the side of the first one's.
    pub samples: std::ops::Range<usize>,
    /// The layer's weight, times how much of it is not empty.
    pub weight: f32,
}

#[derive(Default)]
pub struct Plan {
    pub samples: Vec<Sample>,
    pub layers: Vec<PlanLayer>,
    /// Joints whose local rotations are these, whatever the layers blend to.
    pub pins: Vec<(usize, Quat)>,
}

impl Plan {
    #[inline]
    pub fn clear(&mut self) {
        self.samples.clear();
        self.layers.clear();
        self.pins.clear();
    }

    /// Removes those of the samples pushed since the last layer that weigh nothing.
    pub fn drop_weightless(&mut self) {
        let start = self.layers.last().map_or(0, |layer| layer.samples.end);
        self.samples.extract_if(start.., |sample| sample.weight == 0.0).for_each(drop);
    }

    /// Makes a layer of the samples pushed since the last one. What their weights leave of 1 shows
    /// the layers below.
    #[inline(always)]
    pub fn close_layer(&mut self, fold: usize, weight: f32, motions: &[Motion]) {
        let start = self.layers.last().map_or(0, |layer| layer.samples.end);
        let samples = &mut self.samples[start..];
        let total: f32 = samples.iter().map(|sample| sample.weight).sum();
        if total * weight < 1e-12 {
            return self.samples.truncate(start);
        }
        if samples.len() > 2 || samples[0].weight <= 0.0 {
            lead_with_heaviest(samples, motions);
        }
        samples.iter_mut().for_each(|sample| sample.weight /= total);
        let weight = if (total - 1.0).abs() < 1e-5 { weight } else { weight * total };
        self.layers.push(PlanLayer { fold, samples: start..self.samples.len(), weight });
    }
}

/// Far-apart rotations blend differently by which of them the others are turned toward. It is the
/// heaviest, and among equals the clips' own bytes decide, so their order never matters.
fn lead_with_heaviest(samples: &mut [Sample], motions: &[Motion]) {
    let bytes = |sample: &Sample| motions[sample.motion].keys.bytes();
    let contents = |a: &Sample, b: &Sample| match std::ptr::eq(bytes(a), bytes(b)) {
        true => a.time.total_cmp(&b.time),
        false => bytes(a).cmp(bytes(b)).then(a.time.total_cmp(&b.time)),
    };
    let heaviest = (samples.iter().enumerate())
        .max_by(|(_, a), (_, b)| a.weight.total_cmp(&b.weight).then_with(|| contents(a, b)));
    samples.swap(0, heaviest.map_or(0, |(index, _)| index));
}

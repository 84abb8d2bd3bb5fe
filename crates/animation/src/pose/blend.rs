//! Blending a character's clips, and folding its layers, in local space and in a [`Layout`]'s rows.

use fearless_simd::prelude::*;
use glam::{Quat, Vec3};

use super::layout::{Layout, Pass};
use super::plan::{Fold, Motion, Plan, PlanLayer, Sample};
use crate::keys::{Decoder, Position, Selection};
use crate::rig::Rig;
use crate::root::RootTrack;
use crate::simd::{
    Aligned, LANES, Lanes, Row, dot, each, four, lerp, load, normalize, splat, store_four,
};
use crate::transform::Transform;

/// What stays the same for all the characters of one call.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub rig: &'a Rig,
    pub layout: &'a Layout,
    pub pass: &'a Pass,
    pub motions: &'a [Motion<'a>],
    pub folds: &'a [Fold],
}

/// The local poses of eight characters, one after another.
#[derive(Default)]
pub struct Blender {
    pub poses: Aligned<Row>,
    /// The curves of the character that was blended last.
    pub curves: Vec<f32>,
    layer: Aligned<Row>,
    mixer: Mixer,
}

/// Memory for the weighted sum of one layer's samples.
#[derive(Default)]
struct Mixer {
    decoder: Decoder,
    sample: Aligned<Row>,
    first_rotations: Aligned<Row>,
    curves: Vec<f32>,
}

impl Blender {
    pub fn fit(&mut self, rig: &Rig, layout: &Layout) {
        let Self { poses, curves, layer, mixer } = self;
        poses.resize(LANES * layout.sample_rows);
        layer.resize(layout.sample_rows);
        curves.resize(rig.curves.len(), 0.0);
        mixer.decoder.fit(layout.sample_rows);
        mixer.sample.resize(layout.sample_rows);
        mixer.first_rotations.resize(layout.order.rotation_rows());
        mixer.curves.resize(rig.curves.len(), 0.0);
    }

    /// Asks for the keys that `plan` will read.
    #[inline(never)]
    pub fn prefetch(
        &self,
        &Inputs { layout, pass, motions, .. }: &Inputs,
        plan: &Plan,
        positions: &[Position],
    ) {
        for (&Sample { motion, .. }, at) in plan.samples.iter().zip(positions) {
            let clip = layout.clip(motions, motion);
            clip.prefetch(&motions[motion].keys, at, &pass.rows, &self.mixer.decoder);
        }
    }

    /// Blends one character into `lane`. Returns whether its rotations have yet to be normalised.
    #[inline(always)]
    pub fn blend<S: Simd>(
        &mut self,
        simd: S,
        inputs: &Inputs,
        plan: &Plan,
        positions: &[Position],
        lane: usize,
    ) -> bool {
        let &Inputs { rig, layout, pass, folds, .. } = inputs;
        let pose = &mut self.poses[lane * layout.sample_rows..][..layout.sample_rows];
        let hides_all_below = |layer: &PlanLayer| {
            let fold = &folds[layer.fold];
            layer.weight == 1.0 && !fold.additive && fold.mask.is_none()
        };
        let base = plan.layers.iter().rposition(hides_all_below);
        if base.is_none() {
            pose[..layout.rest.len()].copy_from_slice(&layout.rest);
        }
        if !rig.curves.is_empty() {
            self.curves.copy_from_slice(&rig.curves);
        }
        for (index, layer) in plan.layers.iter().enumerate().skip(base.unwrap_or(0)) {
            let (fold, samples) = (&folds[layer.fold], &plan.samples[layer.samples.clone()]);
            let (rows, is_base) = (&pass.layers[layer.fold], base == Some(index));
            let target = if is_base { &mut *pose } else { &mut self.layer[..] };
            let samples = (samples, &positions[layer.samples.clone()]);
            self.mixer.mix(simd, inputs, samples, rows, fold.additive, target);
            if !(is_base && index + 1 == plan.layers.len()) {
                for &row in &rows.rotations {
                    store_four(normalize(simd, four(simd, &target[row..])), &mut target[row..]);
                }
            }
            if !is_base {
                let mask = layout.masks[layer.fold].as_deref();
                fold_joints(simd, pose, &self.layer, fold.additive, rows, mask, layer.weight);
            }
            fold_curves(&mut self.curves, &self.mixer.curves, fold, layer.weight);
        }
        base.is_some_and(|base| base + 1 == plan.layers.len())
    }

    /// Normalises the rotations of these lanes. Taken together, their square roots overlap.
    #[inline(always)]
    pub fn normalize<S: Simd>(&mut self, simd: S, inputs: &Inputs, lanes: [bool; LANES]) {
        let poses = self.poses.chunks_exact_mut(inputs.layout.sample_rows.max(1));
        for (pose, _) in poses.zip(lanes).filter(|(_, wanted)| *wanted) {
            for &row in &inputs.pass.rows.rotations {
                store_four(normalize(simd, four(simd, &pose[row..])), &mut pose[row..]);
            }
        }
    }
}

impl Mixer {
    /// Leaves the weighted sum of the joints in `sum`, and that of the curves in `self.curves`.
    #[inline(always)]
    fn mix<S: Simd>(
        &mut self,
        simd: S,
        &Inputs { rig, layout, motions, .. }: &Inputs,
        (samples, positions): (&[Sample], &[Position]),
        wanted: &Selection,
        additive: bool,
        sum: &mut [Row],
    ) {
        let unset = |curve: usize| if additive { 0.0 } else { rig.curves[curve] };
        self.curves.iter_mut().enumerate().for_each(|(curve, value)| *value = unset(curve));
        for (index, (&Sample { motion, weight, .. }, at)) in
            samples.iter().zip(positions).enumerate()
        {
            let Motion { keys, routes, root } = &motions[motion];
            let rows = if index == 0 { &mut *sum } else { &mut self.sample[..] };
            layout.clip(motions, motion).sample(simd, keys, at, wanted, &mut self.decoder, rows);
            if let Some(root) = root {
                remove_root_motion(root, &layout.root, rows.as_flattened_mut());
            }
            let values = rows[layout.rest.len()..].as_flattened();
            for &(from, to) in routes {
                self.curves[to] += (values[from] - unset(to)) * weight;
            }
            if index == 0 {
                continue;
            }
            // The first sample is weighed as the second is added.
            let kept = splat(simd, if index == 1 { samples[0].weight } else { 1.0 });
            let (sample, weight) = (&self.sample[..sum.len()], splat(simd, weight));
            for &row in &wanted.rotations {
                let (so_far, added) = (four(simd, &sum[row..]), four(simd, &sample[row..]));
                let first =
                    if index == 1 { so_far } else { four(simd, &self.first_rotations[row..]) };
                if index == 1 && samples.len() > 2 {
                    store_four(first, &mut self.first_rotations[row..]);
                }
                // Inertialisation gives some samples negative weights.
                let near = weight * splat(simd, 1.0).copysign(dot(&first, &added));
                store_four(each!(c in 4 => so_far[c] * kept + added[c] * near), &mut sum[row..]);
            }
            for &row in &wanted.vectors {
                let value = load(simd, &sum[row]) * kept + load(simd, &sample[row]) * weight;
                value.store_array(&mut sum[row]);
            }
        }
    }
}

#[inline(never)]
fn remove_root_motion(root: &RootTrack, lanes: &[usize; 7], numbers: &mut [f32]) {
    let [x, y, z, w, translation @ ..] = lanes.map(|lane| numbers[lane]);
    let (rotation, translation) = (Quat::from_xyzw(x, y, z, w), Vec3::from(translation));
    let left = root.remove(Transform { rotation, translation, scale: Vec3::ONE });
    let values = left.rotation.to_array().into_iter().chain(left.translation.to_array());
    lanes.iter().zip(values).for_each(|(&lane, value)| numbers[lane] = value);
}

#[inline(always)]
fn multiply<S: Simd>(a: [Lanes<S>; 4], b: [Lanes<S>; 4]) -> [Lanes<S>; 4] {
    [
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    ]
}

#[inline(always)]
fn nlerp<S: Simd>(simd: S, a: [Lanes<S>; 4], b: [Lanes<S>; 4], t: Lanes<S>) -> [Lanes<S>; 4] {
    let (stay, near) = (splat(simd, 1.0) - t, t.copysign(dot(&a, &b)));
    normalize(simd, each!(c in 4 => a[c] * stay + b[c] * near))
}

/// Lanes that the mask leaves out keep their bits, whichever joints share their row.
#[inline(always)]
fn fold_joints<S: Simd>(
    simd: S,
    pose: &mut [Row],
    layer: &[Row],
    additive: bool,
    rows: &Selection,
    mask: Option<&[Row]>,
    weight: f32,
) {
    let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
    let shares = |row: usize| mask.map_or(&[1.0; LANES], |mask| &mask[row]);
    for &row in &rows.rotations {
        let t = load(simd, shares(row)) * weight;
        let (under, over) = (four(simd, &pose[row..]), four(simd, &layer[row..]));
        let value = match additive {
            true => multiply(under, nlerp(simd, [zero, zero, zero, one], over, t)),
            false => nlerp(simd, under, over, t),
        };
        store_four(each!(c in 4 => t.simd_eq(zero).select(under[c], value[c])), &mut pose[row..]);
    }
    for (index, &row) in rows.vectors.iter().enumerate() {
        let t = load(simd, shares(row)) * weight;
        let (under, over) = (load(simd, &pose[row]), load(simd, &layer[row]));
        let value = match (additive, index < rows.first_scale) {
            (true, true) => under + over * t,
            (true, false) => under * lerp(one, over, t),
            (false, _) => lerp(under, over, t),
        };
        t.simd_eq(zero).select(under, value).store_array(&mut pose[row]);
    }
}

#[inline(always)]
fn fold_curves(curves: &mut [f32], layer: &[f32], fold: &Fold, weight: f32) {
    for (curve, (value, over)) in curves.iter_mut().zip(layer).enumerate() {
        let t = weight * fold.mask.as_ref().map_or(1.0, |(_, curves)| curves[curve]);
        *value = if fold.additive { *value + over * t } else { *value * (1.0 - t) + over * t };
    }
}

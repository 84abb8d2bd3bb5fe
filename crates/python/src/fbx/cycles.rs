//! Curves that repeat or run on past their keys. ufbx evaluates these, but does not bake them.

use std::collections::BTreeSet;

use super::takes::{Curve, Span};
use super::{Flat, xyz, xyzw};

/// The bytes of one sample of a node: three times and ten values.
const SAMPLE_BYTES: f64 = 13.0 * 8.0;

/// Curves sampled across `span` for each node and blend-shape channel that needs it.
pub fn sample(
    scene: &ufbx::Scene,
    anim: &ufbx::Anim,
    span: Span,
    rate: f64,
    budget: &mut usize,
) -> Option<Vec<Curve>> {
    let cycling: BTreeSet<u32> = (&anim.layers)
        .into_iter()
        .flat_map(|layer| &layer.anim_props)
        .filter(|prop| prop.anim_value.curves.iter().flatten().any(|curve| runs_on(curve, span)))
        .map(|prop| prop.element.element_id)
        .collect();
    if cycling.is_empty() {
        return Some(Vec::new());
    }
    let (duration, steps) = (span.1 - span.0, ((span.1 - span.0) * rate).ceil());
    *budget = budget.checked_sub((steps * SAMPLE_BYTES * cycling.len() as f64) as usize)?;
    let times: Vec<f64> = (0..=steps as usize).map(|i| (i as f64 / rate).min(duration)).collect();
    let curve =
        |channel, target, values| Curve { channel, target, times: Flat(times.clone()), values };

    let mut curves = Vec::new();
    for node in scene.nodes.iter().filter(|node| cycling.contains(&node.element.element_id)) {
        let at = |time: &f64| ufbx::evaluate_transform(anim, node, span.0 + time);
        let (all, id) = (times.iter().map(at).collect::<Vec<_>>(), node.element.typed_id);
        curves.push(curve(
            "translation",
            id,
            all.iter().flat_map(|t| xyz(&t.translation)).collect(),
        ));
        curves.push(curve("rotation", id, all.iter().flat_map(|t| xyzw(&t.rotation)).collect()));
        curves.push(curve("scale", id, all.iter().flat_map(|t| xyz(&t.scale)).collect()));
    }
    for channel in &scene.blend_channels {
        if cycling.contains(&channel.element.element_id) {
            let at = |time: &f64| 100.0 * ufbx::evaluate_blend_weight(anim, channel, span.0 + time);
            curves.push(curve("morph", channel.element.element_id, times.iter().map(at).collect()));
        }
    }
    Some(curves)
}

fn runs_on(curve: &ufbx::AnimCurve, Span(start, end): Span) -> bool {
    let moves = |side: &ufbx::Extrapolation| side.mode != ufbx::ExtrapolationMode::Constant;
    (moves(&curve.pre_extrapolation) && start < curve.min_time)
        || (moves(&curve.post_extrapolation) && curve.max_time < end)
}

//! What characters play, read from their state.

use std::cell::RefCell;

use super::state::{
    ABSENT, Character, FROZEN_CAPACITY, Frozen, FrozenBlend, LayerState, Rows, flag,
};
use super::tree::Weights;
use super::{Machine, inertialization};
use crate::pose::{Fold, Motion, Plan, Sample, Source};
use crate::simd::prefetch;

/// One character, not to be changed.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub frozen: &'a [FrozenBlend],
    pub layers: &'a [LayerState],
    pub parameters: &'a [f64],
}

impl Character<'_> {
    pub(super) fn view(&self) -> View<'_> {
        View { frozen: self.frozen, layers: self.layers, parameters: self.parameters }
    }
}

/// A copy of one character, moved through time with no transition taken.
#[derive(Default)]
pub(super) struct Shifted {
    layers: Vec<LayerState>,
    parameters: Vec<f64>,
}

impl Machine<'_> {
    /// The character `seconds` later, or earlier. Whatever the time, it has the same samples.
    pub(super) fn shifted<'v>(
        &self,
        view: View<'v>,
        seconds: f64,
        tree: &mut Weights,
        Shifted { layers, parameters }: &'v mut Shifted,
    ) -> View<'v> {
        view.layers.clone_into(layers);
        view.parameters.clone_into(parameters);
        for (layer, state) in layers.iter_mut().enumerate() {
            if self.program.layers[layer].leader != layer {
                continue;
            }
            if state.is_fading() {
                state.fade = (state.fade + seconds / state.fade_seconds).clamp(1e-7, 1.0 - 1e-7);
            }
            let slots = [&mut state.current, &mut state.next].into_iter().enumerate();
            for (which, slot) in slots.filter(|(_, slot)| slot.state != ABSENT) {
                let cycles = seconds * self.rate(layer, slot.state, view.parameters, tree);
                slot.time += cycles;
                for matched in self.followers(layer).filter_map(|own| self.matched(own, *slot)) {
                    matched.shift(parameters, which, cycles);
                }
            }
        }
        View { frozen: view.frozen, layers, parameters }
    }

    /// Appends the clips of one layer, with weights that sum to 1 unless a state is empty or direct.
    #[inline(always)]
    pub(super) fn samples(
        &self,
        view: View,
        layer: usize,
        tree: &mut Weights,
        out: &mut Vec<Sample>,
    ) {
        let machine = &view.layers[self.program.layers[layer].leader];
        if machine.next.has(flag::INERTIAL) {
            let entries = &view.frozen[layer][..view.layers[layer].frozen as usize];
            inertialization::offset_samples(machine, entries, out);
        }
        let shares = machine.shares();
        for (which, slot, share) in [(0, machine.current, shares[0]), (1, machine.next, shares[1])]
        {
            if share <= 0.0 {
                continue;
            }
            if slot.has(flag::FROZEN) {
                let entries = &view.frozen[layer][..view.layers[layer].frozen as usize];
                out.extend(entries.iter().map(|entry| Sample {
                    motion: entry.leaf as usize,
                    time: entry.time.into(),
                    weight: entry.weight * share as f32,
                }));
                continue;
            }
            if let Some(matched) = self.matched(layer, slot) {
                matched.samples(matched.load(view.parameters, which), share, out);
                continue;
            }
            tree.find(&self.program, self.program.tree(layer, slot.state).root, view.parameters);
            for &(leaf, weight) in &tree.leaves {
                let time = self.leaves[leaf].phase(slot.time) * self.motions[leaf].keys.duration();
                out.push(Sample { motion: leaf, time, weight: (weight * share) as f32 });
            }
        }
    }

    #[inline(always)]
    fn view<'r>(&self, rows: &'r Rows, row: usize) -> View<'r> {
        let (layers, parameters) = (self.program.layers.len(), self.parameter_count);
        View {
            frozen: &rows.frozen[row * layers..][..layers],
            layers: &rows.layers[row * layers..][..layers],
            parameters: &rows.parameters[row * parameters..][..parameters],
        }
    }

    /// The first row that a step of this machine could not have produced.
    pub fn first_invalid(&self, rows: &Rows) -> Option<usize> {
        (0..rows.count()).find(|&row| {
            let view = self.view(rows, row);
            let numbers = [view.parameters, &rows.travel[row]];
            !(rows.alive[row] <= 1
                && (0.0..f64::INFINITY).contains(&rows.time_scales[row])
                && rows.one_shots[rows.one_shot_slots(row)]
                    .iter()
                    .all(|each| each.is_valid(self.one_shots))
                && numbers.iter().all(|all| all.iter().all(|value| value.is_finite()))
                && (0..view.layers.len()).all(|layer| self.layer_is_valid(view, layer))
                && (0..view.layers.len()).all(|layer| self.match_states_are_valid(view, layer)))
        })
    }

    fn layer_is_valid(&self, view: View, layer: usize) -> bool {
        let (machine, states) = (&view.layers[layer], self.program.layers[layer].states);
        let states = 0..states.range().len() as i32;
        let optional = |state: i32| state == ABSENT || states.contains(&state);
        let leader = &view.layers[self.program.layers[layer].leader];
        let marks = if leader.next.has(flag::INERTIAL) { Frozen::VELOCITY } else { 0 };
        let entry = |entry: &Frozen| {
            ((entry.leaf & !marks) as usize) < self.leaves.len()
                && entry.time.is_finite()
                && entry.weight.abs() < 1e6
        };
        states.contains(&machine.current.state)
            && [machine.next.state, machine.left[0], machine.left[1]].into_iter().all(optional)
            && (ABSENT..self.program.transitions.len() as i32).contains(&machine.transition)
            && (machine.is_fading() || !machine.next.has(flag::INERTIAL))
            && !machine.next.has(flag::FROZEN)
            && machine.current.time.is_finite()
            && machine.next.time.is_finite()
            && (0.0..=f64::from(machine.is_fading())).contains(&machine.fade)
            && (!machine.is_fading() || machine.fade_seconds > 0.0)
            && machine.frozen as usize <= FROZEN_CAPACITY
            && view.frozen[layer][..machine.frozen as usize].iter().all(entry)
    }
}

/// Characters, as a source of poses.
pub struct Playing<'a> {
    pub machine: &'a Machine<'a>,
    pub rows: &'a Rows<'a>,
}

impl Source for Playing<'_> {
    fn motions(&self) -> &[Motion<'_>] {
        &self.machine.motions
    }

    fn folds(&self) -> &[Fold] {
        &self.machine.folds
    }

    #[inline(always)]
    fn expect(&self, row: usize) {
        let view = self.machine.view(self.rows, row);
        prefetch(view.layers);
        prefetch(view.parameters);
    }

    #[inline(always)]
    fn plan(&self, row: usize, plan: &mut Plan) {
        self.plan_retimed(row, plan, |_| {});
    }
}

impl Playing<'_> {
    /// As `plan`. `retime` may move its samples in time, before the pins are worked out from them.
    #[inline(always)]
    pub fn plan_retimed(&self, row: usize, plan: &mut Plan, retime: impl FnOnce(&mut Plan)) {
        thread_local!(static TREE: RefCell<Weights> = RefCell::default());
        let view = self.machine.view(self.rows, row);
        let (machine, mut may_pin) = (self.machine, false);
        TREE.with_borrow_mut(|tree| {
            for layer in 0..view.layers.len() {
                may_pin |= view.layers[layer].is_fading();
                let weight = machine.program.layer_weight(layer, view.parameters);
                if weight > 0.0 {
                    may_pin |= !machine.folds[layer].model_space.is_empty();
                    machine.samples(view, layer, tree, &mut plan.samples);
                    if view.layers[layer].frozen > 0 {
                        plan.drop_weightless();
                    }
                    plan.close_layer(layer, weight as f32, &machine.motions);
                }
            }
        });
        let shots = match machine.one_shots {
            0 => &[][..],
            _ => &self.rows.one_shots[self.rows.one_shot_slots(row)],
        };
        for shot in shots.iter().filter(|shot| shot.shows()) {
            let (sample, fold, weight) = machine.one_shot_layer(shot, 0.0);
            plan.samples.push(sample);
            plan.close_layer(fold, weight, &machine.motions);
            may_pin = true;
        }
        retime(plan);
        if may_pin {
            machine.pin(view, shots, plan);
        }
    }
}

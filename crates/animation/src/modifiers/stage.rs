//! A run of native modifiers. Python code in the stack divides it into several.

use std::cell::RefCell;

use glam::{Quat, Vec3};

use super::columns::{Column, Group};
use super::lanes::{F, Q, V};
use super::posing::{Cache, Posing};
use super::{Context, Solver};
use crate::level::Level;
use crate::machine::Playing;
use crate::pose::{Batch, Fold, Motion, Plan, Source};
use crate::simd::LANES;
use crate::transform::Transform;

pub struct Entry<'a> {
    pub solver: &'a dyn Solver,
    /// What `solver.moves()` returns.
    pub moves: &'a [usize],
    pub weights: Column<'a>,
    pub columns: Vec<Column<'a>>,
}

/// The poses that an earlier stage left: (N, J) each, and (N, M).
#[derive(Clone, Copy)]
pub struct Locals<'a> {
    pub translations: &'a [Vec3],
    pub rotations: &'a [[f32; 4]],
    pub scales: &'a [Vec3],
    pub morphs: &'a [f32],
}

/// Characters and their modifiers, as a source of poses.
pub struct Stage<'a> {
    pub playing: Playing<'a>,
    pub entries: Vec<Entry<'a>>,
    /// Takes the place of the blended pose.
    pub start: Option<Locals<'a>>,
    /// For the first entry.
    pub answers: Column<'a>,
    /// If present, the last entry only asks its rays.
    pub rays: Option<Column<'a>>,
    pub dt: Option<f64>,
}

#[derive(Default)]
struct Scratch {
    cache: Cache,
    before: Vec<(Q, V)>,
}

impl Stage<'_> {
    fn load(&self, start: Locals, group: &Group, batch: &mut Batch) {
        let joints = self.playing.machine.rig.parents.len();
        for (joint, block) in batch.local[..joints].iter_mut().enumerate() {
            for lane in 0..LANES {
                let at = group.rows[lane] * joints + joint;
                let (translation, scale) = (start.translations[at], start.scales[at]);
                let rotation = Quat::from_array(start.rotations[at]);
                Transform { rotation, translation, scale }.write(block, lane);
            }
        }
    }

    fn solving(&self) -> &[Entry<'_>] {
        &self.entries[..self.entries.len() - usize::from(self.rays.is_some())]
    }

    fn context<'c>(&'c self, entry: &'c Entry, group: &'c Group) -> Context<'c> {
        Context { group, columns: &entry.columns, dt: self.dt, answers: self.answers }
    }
}

fn apply(entry: &Entry, pose: &mut Posing, context: &Context, before: &mut Vec<(Q, V)>) {
    let weight = context.group.weights(entry.weights, 0);
    if context.dt.is_none() && weight.simd_gt(F::ZERO).none() {
        return;
    }
    before.clear();
    before.extend(entry.moves.iter().map(|&joint| pose.local(joint)));
    let weight = entry.solver.solve(pose, context) & weight;
    let shares = entry.solver.joint_weights().map(|column| entry.columns[column]);
    for (place, (&joint, &(rotation, translation))) in entry.moves.iter().zip(&*before).enumerate()
    {
        let (turned, shifted) = pose.local(joint);
        let weight = shares.map_or(weight, |shares| weight * context.group.weights(shares, place));
        // A joint under one that is scaled to nothing has no answer, and stays as it was.
        let weight = turned.is_finite() & shifted.is_finite() & weight;
        let (whole, some) = (weight.simd_eq(F::ONE), weight.simd_gt(F::ZERO));
        if !whole.all() {
            let turned = turned.or(whole, rotation.nlerp(turned, weight));
            let shifted = shifted.or(whole, translation + (shifted - translation) * weight);
            pose.set_local(joint, (turned.or(some, rotation), shifted.or(some, translation)));
        }
    }
}

impl Source for Stage<'_> {
    fn motions(&self) -> &[Motion<'_>] {
        self.playing.motions()
    }

    fn folds(&self) -> &[Fold] {
        self.playing.folds()
    }

    fn plan(&self, row: usize, plan: &mut Plan) {
        self.playing.plan(row, plan);
    }

    fn correct_curves(&self, row: usize, curves: &mut [f32]) {
        if let Some(start) = self.start {
            let count = start.morphs.len() / self.playing.rows.count();
            curves[..count].copy_from_slice(&start.morphs[row * count..][..count]);
        }
        for entry in self.solving().iter().filter(|entry| entry.moves.is_empty()) {
            entry.solver.shape(&entry.columns, row, entry.weights.weight(row, 0), curves);
        }
    }

    fn correct(&self, level: &Level, rows: &[u32], batch: &mut Batch) {
        thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
        let (rig, group) = (&self.playing.machine.rig, &Group::new(self.playing.rows, rows));
        if let Some(start) = self.start {
            self.load(start, group, batch);
        }
        // A step's own level keeps all that the solvers read.
        if self.dt.is_none() {
            batch.rest(rig, &level.dropped);
        }
        SCRATCH.with_borrow_mut(|Scratch { cache, before }| {
            let pose = &mut Posing::new(rig, batch, cache);
            for entry in self.solving() {
                apply(entry, pose, &self.context(entry, group), before);
            }
            if let (Some(rays), Some(entry)) = (self.rays, self.entries.last()) {
                entry.solver.ask(pose, &self.context(entry, group), rays);
            }
        });
    }
}

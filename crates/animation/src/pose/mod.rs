//! From clips and weights to poses.
//!
//! Each character's clips are sampled and blended eight numbers at a time, and only those that can
//! change. Eight characters are then transposed, and composed eight characters at a time.

mod batch;
mod blend;
mod layout;
mod output;
mod palette;
mod plan;

use std::cell::RefCell;

use fearless_simd::{dispatch, prelude::*};

pub use batch::Batch;
pub use layout::Layout;
pub use output::{Outputs, Table};
pub(crate) use palette::Palette;
pub use plan::{Fold, Motion, Plan, PlanLayer, Sample};

use self::blend::{Blender, Inputs};
use crate::keys::{Keys, Position};
use crate::level::Level;
use crate::rig::Rig;
use crate::simd::{self, LANES, each, four, normalize, store_four};
use crate::transform::{Block, COMPONENTS, ROTATION};

/// The fewest characters that are worth a job on the thread pool.
const MIN_JOB_ROWS: usize = 4 * LANES;
/// With this many jobs each, threads that start late or run slowly hold the others up very little.
const JOBS_PER_THREAD: usize = 16;

/// Says what each character plays.
pub trait Source: Sync {
    fn motions(&self) -> &[Motion<'_>];
    fn folds(&self) -> &[Fold];
    /// Appends the character's layers to an empty `plan`.
    fn plan(&self, row: usize, plan: &mut Plan);
    /// Says that `row` will soon be planned.
    fn expect(&self, _row: usize) {}
    /// Plans a batch, in one call through the trait. `later` are the rows of the next.
    fn plan_batch(&self, rows: &[u32], later: &[u32], plans: &mut [Plan; LANES]) {
        later.iter().for_each(|&row| self.expect(row as usize));
        for (plan, &row) in plans.iter_mut().zip(rows) {
            plan.clear();
            self.plan(row as usize, plan);
        }
    }
    /// Changes a character's blended morph weights.
    fn correct_curves(&self, _row: usize, _curves: &mut [f32]) {}
    /// Whether `correct` does anything.
    fn corrects(&self) -> bool {
        false
    }
    /// Whether anything reads the poses of this level. If not, `correct` is given none.
    fn reads_poses(&self, _level: &Level) -> bool {
        true
    }
    /// Changes a batch's blended local poses. It may use `batch.model` as it likes.
    fn correct(&self, _level: &Level, _rows: &[u32], _batch: &mut Batch) {}
}

/// Memory that a thread reuses, so that a frame allocates nothing.
#[derive(Default)]
struct Scratch {
    plans: [Plan; LANES],
    /// Where each plan's samples fall in their clips.
    positions: [Vec<Position>; LANES],
    blender: Blender,
    batch: Batch,
}

/// Shares `rows` out among the threads, in whole batches.
fn for_each_job(rig: &Rig, rows: &[u32], work: impl Fn(&[u32], &mut Scratch) + Sync) {
    thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
    assert!(rows.is_sorted_by(|a, b| a < b), "two threads would write one row");
    let threads = amble_threads::count();
    let jobs = if threads > 1 { threads * JOBS_PER_THREAD } else { 1 };
    let size = rows.len().div_ceil(jobs).next_multiple_of(LANES).max(MIN_JOB_ROWS);
    amble_threads::for_each(rows.len().div_ceil(size), |job| {
        SCRATCH.with_borrow_mut(|scratch| {
            scratch.batch.fit(rig);
            work(&rows[job * size..rows.len().min((job + 1) * size)], scratch);
        });
    });
}

/// Poses the characters in `rows`, which must rise strictly, into those rows of `outputs`.
/// `layout` must have been made of this rig and of the source's motions and folds.
pub fn evaluate(
    rig: &Rig,
    layout: &Layout,
    level: &Level,
    source: &dyn Source,
    rows: &[u32],
    outputs: &Outputs,
) {
    let mut other = None;
    let pass = layout.kept_pass(rig, level).unwrap_or_else(|| other.insert(layout.pass(level)));
    let palette = &*match outputs.palette {
        Some(_) => layout.palette(rig, level, pass, outputs.sockets, source.corrects()),
        None => Default::default(),
    };
    for_each_job(rig, rows, |rows, scratch| {
        let inputs =
            &Inputs { rig, layout, pass, motions: source.motions(), folds: source.folds() };
        scratch.blender.fit(rig, layout);
        dispatch!(simd::level().1, simd => {
            pose_rows(simd, inputs, (level, palette), source, rows, outputs, scratch)
        });
    });
}

#[inline(always)]
fn pose_rows<S: Simd>(
    simd: S,
    inputs: &Inputs,
    (level, palette): (&Level, &Palette),
    source: &dyn Source,
    rows: &[u32],
    outputs: &Outputs,
    Scratch { plans, positions, blender, batch }: &mut Scratch,
) {
    let (&Inputs { rig, layout, pass, .. }, corrects) = (inputs, source.corrects());
    if !source.reads_poses(level) {
        return rows.chunks(LANES).for_each(|rows| source.correct(level, rows, batch));
    }
    for (index, batch_rows) in rows.chunks(LANES).enumerate() {
        let (later, rows) = (&rows[index * LANES + batch_rows.len()..], batch_rows);
        // Each of these steps is a long chain of waits, which overlap when it is taken for all eight.
        source.plan_batch(rows, &later[..later.len().min(LANES)], plans);
        for (plan, positions) in plans[..rows.len()].iter().zip(&mut *positions) {
            positions.clear();
            for sample in &plan.samples {
                positions.push(inputs.motions[sample.motion].keys.locate(sample.time));
            }
        }
        let mut unnormalised = [false; LANES];
        for (lane, &row) in rows.iter().enumerate() {
            if layout.prefetches && lane + 1 < rows.len() {
                blender.prefetch(inputs, &plans[lane + 1], &positions[lane + 1]);
            }
            outputs.palette.iter().for_each(|table| table.prefetch(row));
            unnormalised[lane] = blender.blend(simd, inputs, &plans[lane], &positions[lane], lane);
            if !rig.curves.is_empty() {
                source.correct_curves(row as usize, &mut blender.curves);
                // SAFETY: `for_each_job` gives each row to one job.
                unsafe { outputs.write_curves(row, &blender.curves) };
            }
        }
        blender.normalize(simd, inputs, unnormalised);
        // What no clip changes stays in the batch, unless a correction has moved it.
        let is_stale = index == 0 || corrects;
        if is_stale {
            batch.rest(rig, &level.kept);
        }
        let (size, last) = (layout.sample_rows, rows.len() - 1);
        let poses = each!(lane in 8 => &blender.poses[lane.min(last) * size..][..size]);
        for &(row, to) in &pass.destinations {
            batch.gather(simd, each!(lane in 8 => &poses[lane][row]), to);
        }
        for (lane, plan) in plans[..rows.len()].iter().enumerate() {
            for &(joint, rotation) in plan.pins.iter().filter(|pin| level.keeps[pin.0]) {
                each!(c in 4 => batch.local[joint][ROTATION + c][lane] = rotation.to_array()[c]);
            }
        }
        source.correct(level, rows, batch);
        if is_stale && outputs.needs_every_joint() {
            batch.rest(rig, &level.dropped);
        }
        // SAFETY: as above.
        unsafe { outputs.write(simd, rig, palette, batch, rows) };
    }
}

/// Poses one clip, or with none the rest pose, at each of `times`. It needs no [`Layout`].
pub fn sample(rig: &Rig, motion: Option<&Motion>, times: &[f64], outputs: &Outputs) {
    for_each_job(rig, &Vec::from_iter(0..times.len() as u32), |rows, Scratch { batch, .. }| {
        let (mut curves, mut values) = (rig.curves.clone(), Vec::new());
        for rows in rows.chunks(LANES) {
            batch.rest(rig, if motion.is_none() { &rig.levels[0].kept } else { &[] });
            for &row in rows {
                if let Some(Motion { keys, routes, .. }) = motion {
                    let (at, groups) =
                        (keys.at(times[row as usize]), keys.curve_count().div_ceil(LANES));
                    values.clear();
                    values.extend((0..groups).flat_map(|group| at.curves(group)));
                    routes.iter().for_each(|&(from, to)| curves[to] = values[from]);
                }
                // SAFETY: `for_each_job` gives each row to one job.
                unsafe { outputs.write_curves(row, &curves) };
            }
            dispatch!(simd::level().1, simd => {
                if let Some(motion) = motion {
                    sample_joints(simd, &motion.keys, &times[rows[0] as usize..][..rows.len()], batch);
                }
                // SAFETY: as above.
                unsafe { outputs.write(simd, rig, &rig.whole_palette, batch, rows) }
            });
        }
    });
}

#[inline(always)]
fn sample_joints<S: Simd>(simd: S, keys: &Keys, times: &[f64], batch: &mut Batch) {
    let (joints, mut blocks) = (keys.joint_count(), [Block::default(); LANES]);
    for group in 0..joints.div_ceil(LANES) {
        for (block, &time) in blocks.iter_mut().zip(times) {
            *block = keys.at(time).joints(group);
            store_four(normalize(simd, four(simd, block)), block);
        }
        #[allow(clippy::needless_range_loop)]
        for row in 0..COMPONENTS {
            let to =
                each!(lane in 8 => ((group * LANES + lane).min(joints) * COMPONENTS + row) as u32);
            batch.gather(simd, each!(lane in 8 => &blocks[lane][row]), to);
        }
    }
}

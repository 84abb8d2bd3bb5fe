//! What the kernel works out once for a rig and the clips that it plays.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use glam::Vec4;

use super::palette::Palette;
use super::plan::{Fold, Motion};
use crate::keys::{Arranged, Cell, Channel, Keys, Order, STILL_ERROR, Selection};
use crate::level::Level;
use crate::rig::{Matrix, Rig};
use crate::simd::{Aligned, LANES, Row};
use crate::transform::{COMPONENTS, ROTATION, TRANSLATION, Transform};

/// Clips that take more than this together are unlikely to stay in the processor's cache.
const CACHE_BYTES: usize = 1 << 20;

/// The channels that can leave the rest pose, packed into rows. Those that the most levels of detail
/// keep come first, so a level needs only the first rows of each kind.
pub struct Layout {
    pub(super) order: Order,
    pub(super) rest: Aligned<Row>,
    /// For each layer, its mask's weight in each lane.
    pub(super) masks: Vec<Option<Aligned<Row>>>,
    /// The rows of a sample of any clip.
    pub(super) sample_rows: usize,
    /// The lane of each number of the root's rotation and translation, if root motion is taken.
    pub(super) root: [usize; 7],
    pub(super) prefetches: bool,
    /// For each motion, its index in `clips`: several states may play one clip.
    clip_indices: Vec<usize>,
    clips: Vec<OnceLock<Arranged>>,
    /// For each joint, whether it has a channel in `order`.
    changes: Vec<bool>,
    passes: Vec<OnceLock<Pass>>,
}

/// The part of a layout that one level of detail needs.
pub struct Pass {
    /// The kept joints' rows, and of those, the ones that each layer's mask lets through.
    pub(super) rows: Selection,
    pub(super) layers: Vec<Selection>,
    /// Each row to transpose, and each of its lanes' row in `Batch::local`.
    pub(super) destinations: Vec<(usize, [u32; LANES])>,
    /// For clips alone, and for poses in which any joint may have been moved since.
    palettes: [OnceLock<Palette>; 2],
}

fn value(local: &Transform, channel: Channel) -> Vec4 {
    [local.rotation.into(), local.translation.extend(0.0), local.scale.extend(0.0)]
        [channel as usize]
}

impl Layout {
    pub fn new(rig: &Rig, motions: &[Motion], folds: &[Fold]) -> Self {
        let (mut indices, mut distinct) = (HashMap::new(), Vec::<&Keys>::new());
        let mut clip_indices = Vec::new();
        for Motion { keys, .. } in motions {
            let index = *indices.entry(keys.bytes().as_ptr()).or_insert(distinct.len());
            distinct.extend((index == distinct.len()).then_some(keys));
            clip_indices.push(index);
        }
        let root = motions.iter().find_map(|motion| Some(motion.root.as_ref()?.joint));
        let additive = folds.iter().any(|fold| fold.additive);
        let changes = |channel: Channel, joint: usize| {
            let rest = value(&rig.rest[joint], channel);
            let slack = STILL_ERROR * rest.abs().max_element();
            let rests = |still: Option<Vec4>| still.is_some_and(|at| at.abs_diff_eq(rest, slack));
            // An additive clip that holds the rest pose would add it a second time.
            (additive && !rests(Some(value(&Transform::IDENTITY, channel))))
                || (root == Some(joint) && channel != Channel::Scale)
                || (channel == Channel::Rotation
                    && folds.iter().any(|fold| fold.model_space.contains(&joint)))
                || !distinct.iter().all(|keys| rests(keys.constant(channel, joint)))
        };
        let mut joints = Vec::from_iter(0..rig.parents.len());
        joints
            .sort_by_key(|&joint| Reverse(rig.levels.iter().filter(|at| at.keeps[joint]).count()));
        let order = Order::new(Channel::OF_JOINTS.map(|channel| {
            joints.iter().copied().filter(|&joint| changes(channel, joint)).collect()
        }));

        let arrange = |number: &dyn Fn(usize, Channel, usize) -> f32| {
            let lane = |cell: Option<_>| {
                cell.map_or(0.0, |Cell { joint, channel, component }| {
                    number(joint, channel, component)
                })
            };
            Aligned::from(&Vec::from_iter(order.cells.iter().map(|row| row.map(lane)))[..])
        };
        let mask = |fold: &Fold| {
            let weights = fold.mask.as_ref()?.0.as_flattened();
            Some(arrange(&|joint, _, _| weights[joint]))
        };
        let (mut changes, mut root_lanes) = (vec![false; rig.parents.len()], [0; 7]);
        for (lane, cell) in order.lanes() {
            changes[cell.joint] = true;
            if root == Some(cell.joint) && cell.channel != Channel::Scale {
                root_lanes[cell.index() % COMPONENTS] = lane;
            }
        }
        const { assert!(ROTATION == 0 && TRANSLATION == 4) };
        let curves = distinct.iter().map(|keys| keys.curve_count()).max().unwrap_or(0);
        Self {
            rest: arrange(&|joint, channel, c| value(&rig.rest[joint], channel)[c]),
            masks: folds.iter().map(mask).collect(),
            sample_rows: order.cells.len() + curves.div_ceil(LANES),
            root: root_lanes,
            prefetches: distinct.iter().map(|keys| keys.expanded_size()).sum::<usize>()
                > CACHE_BYTES,
            clips: distinct.iter().map(|_| OnceLock::new()).collect(),
            passes: rig.levels.iter().map(|_| OnceLock::new()).collect(),
            clip_indices,
            changes,
            order,
        }
    }

    #[inline(always)]
    pub(super) fn clip(&self, motions: &[Motion], motion: usize) -> &Arranged {
        let arrange = || Arranged::new(&motions[motion].keys, &self.order);
        self.clips[self.clip_indices[motion]].get_or_init(arrange)
    }

    /// The pass for `level`, if that is one of the rig's own.
    pub(super) fn kept_pass(&self, rig: &Rig, level: &Level) -> Option<&Pass> {
        let index = rig.levels.iter().position(|own| std::ptr::eq(own, level))?;
        Some(self.passes[index].get_or_init(|| self.pass(level)))
    }

    pub(super) fn pass(&self, level: &Level) -> Pass {
        let rows = self.order.select(|_, cell| level.keeps[cell.joint]);
        let shown = |mask: &Option<Aligned<Row>>| match mask {
            Some(mask) => self
                .order
                .select(|lane, cell| level.keeps[cell.joint] && mask.as_flattened()[lane] != 0.0),
            None => rows.clone(),
        };
        // Other lanes go to the spare block that follows the joints'.
        let spare = level.keeps.len() * COMPONENTS;
        let lanes = |row: usize| {
            let kept = self.order.cells[row].map(|cell| cell.filter(|it| level.keeps[it.joint]));
            (row, kept.map(|cell| cell.map_or(spare, |cell| cell.index()) as u32))
        };
        Pass {
            layers: self.masks.iter().map(shown).collect(),
            destinations: (0..rows.has.len()).filter(|&row| rows.has[row]).map(lanes).collect(),
            palettes: Default::default(),
            rows,
        }
    }

    /// `corrected` says that joints which no clip changes may have been moved too.
    pub(super) fn palette<'a>(
        &self,
        rig: &Rig,
        level: &Level,
        pass: &'a Pass,
        sockets: &[(usize, Matrix)],
        corrected: bool,
    ) -> Cow<'a, Palette> {
        let make = |rows| Palette::new(rig, rows, level, |joint| corrected || self.changes[joint]);
        match sockets {
            [] => Cow::Borrowed(
                pass.palettes[usize::from(corrected)].get_or_init(|| make(&rig.palette)),
            ),
            _ => Cow::Owned(make(sockets)),
        }
    }
}

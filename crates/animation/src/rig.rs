//! A model as the pose kernels see it.

use glam::Affine3A;

use crate::level::Level;
use crate::pose::Palette;
use crate::transform::{COMPONENTS, Transform};

/// An affine matrix: three rows of four.
pub type Matrix = [f32; 12];

/// In place of a parent: the joint is a root.
pub const NO_JOINT: usize = usize::MAX;

#[derive(Clone)]
pub struct Rig {
    /// Each is less than its own index, or `NO_JOINT`.
    pub parents: Vec<usize>,
    pub rest: Vec<Transform>,
    /// The same, as the ten numbers of a block's lane.
    pub rest_numbers: Vec<[f32; COMPONENTS]>,
    /// The joint and the inverse bind behind each palette row.
    pub palette: Vec<(usize, Matrix)>,
    /// The morph weights, and then the named floats, that hold where no clip sets them.
    pub curves: Vec<f32>,
    /// The first keeps every joint.
    pub levels: Vec<Level>,
    /// For the first level, with every joint moving.
    pub(crate) whole_palette: Palette,
}

impl Rig {
    pub fn new(
        parents: Vec<usize>,
        rest: Vec<Transform>,
        palette: Vec<(usize, Matrix)>,
        curves: Vec<f32>,
    ) -> Self {
        let levels = vec![Level::new(&parents, vec![true; parents.len()])];
        let rest_numbers = rest.iter().map(|local| local.to_array()).collect();
        let whole_palette = Palette::default();
        let rig = Self { parents, rest, rest_numbers, palette, curves, levels, whole_palette };
        Self { whole_palette: Palette::new(&rig, &rig.palette, &rig.levels[0], |_| true), ..rig }
    }

    /// Adds the next level of detail.
    pub fn add_level(&mut self, keeps: Vec<bool>) {
        self.levels.push(Level::new(&self.parents, keeps));
    }

    /// `joint` and its ancestors, from the joint upward.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        let present = |joint: usize| (joint != NO_JOINT).then_some(joint);
        std::iter::successors(present(joint), move |&joint| present(self.parents[joint]))
    }

    /// The rest pose of `joint` in model space; the identity for `NO_JOINT`.
    pub fn rest_matrix(&self, joint: usize) -> Affine3A {
        self.lineage(joint).fold(Affine3A::IDENTITY, |below, up| self.rest[up].to_affine() * below)
    }
}

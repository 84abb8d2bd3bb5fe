//! Eight characters side by side: every row holds one number of one joint for each of them.

use fearless_simd::prelude::*;

use super::Layout;
use crate::rig::{Matrix, NO_JOINT, Rig};
use crate::simd::{Aligned, LANES, Lanes, Row, each, load, splat, transpose};
use crate::transform::{Block, COMPONENTS, Transforms};

/// An affine matrix for each character: three rows of four.
pub type Matrices = [Row; 12];

#[derive(Default)]
pub struct Batch {
    /// For each joint, padded to a multiple of eight.
    pub local: Aligned<Block>,
    /// For each joint.
    pub model: Aligned<Matrices>,
}

impl Batch {
    pub(super) fn fit(&mut self, rig: &Rig) {
        self.local.resize(rig.rest_blocks.len() * LANES);
        self.model.resize(rig.parents.len());
    }

    /// Transposes the first `count` of eight poses. Spare lanes repeat the last of them.
    #[inline(always)]
    pub(super) fn gather<S: Simd>(
        &mut self,
        simd: S,
        layout: &Layout,
        poses: &[Block],
        count: usize,
    ) {
        let stride = poses.len() / LANES;
        let local = &mut *self.local;
        for &group in layout.groups {
            let joints = layout.joints[group];
            assert!(joints.iter().all(|&joint| joint < local.len()));
            let blocks = each!(lane in 8 => &poses[lane.min(count - 1) * stride + group]);
            for component in 0..COMPONENTS {
                let rows = transpose(each!(lane in 8 => load(simd, &blocks[lane][component])));
                each!(joint in 8 => rows[joint].store_array(&mut local[joints[joint]][component]));
            }
        }
    }

    /// Gives `joints` their rest pose in local space.
    pub fn rest(&mut self, rig: &Rig, joints: &[usize]) {
        for &joint in joints {
            let block = &rig.rest_blocks[joint / LANES];
            self.local[joint] = block.map(|row| [row[joint % LANES]; LANES]);
        }
    }

    /// Works out `joints`, which must rise, in model space.
    #[inline(always)]
    pub fn compose<S: Simd>(&mut self, simd: S, rig: &Rig, joints: &[usize]) {
        for &joint in joints {
            let parent = rig.parents[joint];
            let mut matrix = to_matrices(simd, Transforms::load(simd, &self.local[joint]));
            if parent != NO_JOINT {
                matrix = product(simd, &self.model[parent], matrix);
            }
            let model = &mut self.model[joint];
            each!(cell in 12 => matrix[cell].store_array(&mut model[cell]));
        }
    }

    /// The model-space matrix of `joint`, times a matrix that all characters share.
    #[inline(always)]
    pub(super) fn bound<S: Simd>(&self, simd: S, joint: usize, bind: &Matrix) -> [Lanes<S>; 12] {
        product(simd, &self.model[joint], each!(cell in 12 => splat(simd, bind[cell])))
    }
}

#[inline(always)]
#[rustfmt::skip]
fn to_matrices<S: Simd>(simd: S, local: Transforms<S>) -> [Lanes<S>; 12] {
    let Transforms { rotation: [x, y, z, w], translation: t, scale: s } = local;
    let (x2, y2, z2, one) = (x + x, y + y, z + z, splat(simd, 1.0));
    let (xx, yy, zz) = (x * x2, y * y2, z * z2);
    let (xy, xz, yz) = (x * y2, x * z2, y * z2);
    let (wx, wy, wz) = (w * x2, w * y2, w * z2);
    [
        (one - (yy + zz)) * s[0], (xy - wz) * s[1],         (xz + wy) * s[2],         t[0],
        (xy + wz) * s[0],         (one - (xx + zz)) * s[1], (yz - wx) * s[2],         t[1],
        (xz - wy) * s[0],         (yz + wx) * s[1],         (one - (xx + yy)) * s[2], t[2],
    ]
}

#[inline(always)]
fn product<S: Simd>(simd: S, a: &Matrices, b: [Lanes<S>; 12]) -> [Lanes<S>; 12] {
    each!(cell in 12 => {
        let (row, column) = (cell / 4 * 4, cell % 4);
        let terms = each!(k in 3 => load(simd, &a[row + k]) * b[4 * k + column]);
        let sum = terms[0] + terms[1] + terms[2];
        if column == 3 { sum + load(simd, &a[row + 3]) } else { sum }
    })
}

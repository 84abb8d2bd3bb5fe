//! What modifiers are aimed at and remember, and where their characters stand.

use std::array::from_fn;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DMat3, DQuat, DVec3, Vec3};

use super::lanes::{F, Q, V, per_lane};
use crate::machine::state::Rows;
use crate::simd::LANES;

/// Further than this, a target is as good as a direction, and its square would overflow.
const FARTHEST: f64 = 1e12;

/// Floats with one row for each character. NaN stands for "not set".
///
/// Threads write their own rows at once. Relaxed atomics allow that, and cost nothing.
#[derive(Clone, Copy, Default)]
pub struct Column<'a> {
    cells: &'a [AtomicU64],
    width: usize,
}

impl<'a> Column<'a> {
    pub fn new(cells: &'a mut [f64], rows: usize) -> Self {
        const { assert!(align_of::<AtomicU64>() == align_of::<f64>()) };
        // SAFETY: the two types have one size and alignment, and the borrow is exclusive.
        let cells = unsafe { &*(std::ptr::from_mut(cells) as *const [AtomicU64]) };
        Self { cells, width: cells.len().checked_div(rows).unwrap_or(0) }
    }

    /// The `item`th run of `N` numbers in a row.
    #[inline]
    pub fn get<const N: usize>(&self, row: usize, item: usize) -> [f64; N] {
        let cells = &self.cells[row * self.width + item * N..][..N];
        from_fn(|i| f64::from_bits(cells[i].load(Relaxed)))
    }

    #[inline]
    pub fn set<const N: usize>(&self, row: usize, item: usize, values: [f64; N]) {
        for (cell, value) in self.cells[row * self.width + item * N..][..N].iter().zip(values) {
            // Processors disagree on the bits of a NaN, and snapshots must not.
            cell.store(if value.is_nan() { f64::NAN } else { value }.to_bits(), Relaxed);
        }
    }

    /// A weight, held between 0 and 1.
    #[inline]
    pub fn weight(&self, row: usize, item: usize) -> f32 {
        let [weight] = self.get(row, item);
        if weight > 0.0 { weight.min(1.0) as f32 } else { 0.0 }
    }
}

/// From one character's model space to the world.
pub struct Placement {
    position: DVec3,
    rotation: DQuat,
    axes: DMat3,
    pub scale: f64,
    shrink: f64,
}

impl Placement {
    fn new(rows: &Rows, row: usize) -> Self {
        let (rotation, scale) =
            (DQuat::from_array(rows.rotations[row]).normalize(), rows.scales[row]);
        let (position, axes) = (rows.positions[row].into(), DMat3::from_quat(rotation) * scale);
        Self { position, rotation, axes, scale, shrink: 1.0 / (scale * scale) }
    }

    #[inline]
    pub fn vector_to_world(&self, vector: Vec3) -> DVec3 {
        self.axes * vector.as_dvec3()
    }

    #[inline]
    pub fn to_world(&self, point: Vec3) -> DVec3 {
        self.position + self.vector_to_world(point)
    }

    #[inline]
    pub fn vector_to_model(&self, vector: DVec3) -> Vec3 {
        let vector = self.axes.transpose() * vector * self.shrink;
        let size = vector.x.abs() + vector.y.abs() + vector.z.abs();
        if size > FARTHEST { vector * (FARTHEST / size) } else { vector }.as_vec3()
    }

    /// A plane in model space, as `(normal, offset)` with `normal . p = offset`.
    pub fn plane_to_model(&self, point: DVec3, normal: DVec3) -> (Vec3, f32) {
        let offset = normal.dot(point - self.position) / self.scale;
        ((self.rotation.conjugate() * normal).as_vec3(), offset as f32)
    }

    #[inline]
    pub fn to_model(&self, point: DVec3) -> Vec3 {
        self.vector_to_model(point - self.position)
    }
}

/// Up to eight characters. Spare lanes repeat the last of them.
pub struct Group {
    pub rows: [usize; LANES],
    pub count: usize,
    pub places: [Placement; LANES],
}

impl Group {
    pub fn new(state: &Rows, chosen: &[u32]) -> Self {
        let rows = from_fn(|lane| chosen[lane.min(chosen.len() - 1)] as usize);
        Self { rows, count: chosen.len(), places: rows.map(|row| Placement::new(state, row)) }
    }

    /// The lanes that are not spare, with their rows and placements.
    pub fn members(&self) -> impl Iterator<Item = (usize, usize, &Placement)> {
        (0..self.count).map(|lane| (lane, self.rows[lane], &self.places[lane]))
    }

    pub fn weights(&self, column: Column, item: usize) -> F {
        per_lane(|lane| column.weight(self.rows[lane], item))
    }

    fn has<const N: usize>(&self, column: Column, item: usize) -> bool {
        self.rows.iter().any(|&row| !column.get::<N>(row, item)[0].is_nan())
    }

    /// World-space points in model space, and the mask of those that are set; `None` if none is.
    pub fn points(&self, column: Column, item: usize) -> Option<(V, F)> {
        self.has::<3>(column, item).then(|| {
            let point = |lane: usize| column.get(self.rows[lane], item).into();
            let points = V::per_lane(|lane| self.places[lane].to_model(point(lane)));
            (points, points.is_finite())
        })
    }

    /// The same for rotations.
    pub fn rotations(&self, column: Column, item: usize) -> Option<(Q, F)> {
        self.has::<4>(column, item).then(|| {
            let world = |lane: usize| DQuat::from_array(column.get(self.rows[lane], item));
            let placed = Q::per_lane(|lane| self.places[lane].rotation.as_quat());
            let rotations = placed.inverse() * Q::per_lane(|lane| world(lane).as_quat()).unit();
            (rotations, rotations.is_finite())
        })
    }
}

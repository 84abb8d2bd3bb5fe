//! A few rays from one origin, which are tested together.

use fearless_simd::{f64x8, prelude::*};
use glam::{DMat3, DVec3, Vec3};

use crate::simd::{LANES, Lanes, Row, each, load, splat};

/// Covers float32's rounding, so that nothing is missed.
pub const SLACK: f32 = 1e-6;

/// Up to eight unit vectors in a sensor's space, by axis. Spare lanes repeat the last.
pub struct Packet {
    exact: [[f64; LANES]; 3],
    rough: [Row; 3],
    /// A bit for each lane that has a ray of its own.
    pub used: u32,
}

/// The directions in which a sphere lies, as seen from the origin.
#[derive(Clone, Copy)]
pub struct Cone {
    axis: Vec3,
    /// A unit vector is inside if its product with the axis is at least this.
    least: f32,
}

impl Cone {
    #[inline(always)]
    pub fn new(centre: Vec3, radius: f32) -> Self {
        let square = centre.length_squared() * (1.0 - 4.0 * SLACK) - radius * radius * 1.001;
        Self { axis: centre, least: if square > 0.0 { square.sqrt() } else { f32::NEG_INFINITY } }
    }
}

/// glam's own takes its root with an SSE instruction, which stalls the AVX code around it.
#[inline(always)]
pub fn length(vector: DVec3) -> f64 {
    vector.length_squared().sqrt()
}

/// The lanes whose bits are set.
#[inline(always)]
pub fn set_lanes(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

impl Packet {
    /// `None` if one of the vectors has no direction.
    pub fn new(vectors: &[DVec3]) -> Option<Self> {
        let mut exact = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            let way = vectors[lane.min(vectors.len() - 1)];
            // Scaling first keeps the square of a tiny or huge vector in range.
            let scaled = || (way / way.abs().max_element()).try_normalize();
            let unit = way.try_normalize().or_else(scaled)?;
            exact.iter_mut().zip(unit.to_array()).for_each(|(axis, value)| axis[lane] = value);
        }
        let rough = exact.map(|axis| axis.map(|value| value as f32));
        Some(Self { exact, rough, used: (1 << vectors.len()) - 1 })
    }

    #[inline(always)]
    pub fn direction(&self, lane: usize) -> DVec3 {
        DVec3::new(self.exact[0][lane], self.exact[1][lane], self.exact[2][lane])
    }

    /// The directions once `rotation` has turned them.
    #[inline(always)]
    pub fn turned<S: Simd>(&self, simd: S, rotation: &DMat3) -> [f64x8<S>; 3] {
        let [x, y, z] = each!(axis in 3 => f64x8::load_array_ref(simd, &self.exact[axis]));
        let DMat3 { x_axis, y_axis, z_axis } = rotation;
        each!(axis in 3 => x * x_axis[axis] + y * y_axis[axis] + z * z_axis[axis])
    }

    /// Each direction's product with a vector, in float32.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, other: Vec3) -> Lanes<S> {
        let [x, y, z] = each!(axis in 3 => load(simd, &self.rough[axis]));
        x * other.x + y * other.y + z * other.z
    }

    /// A bit for each ray that may be inside the cone.
    #[inline(always)]
    pub fn within<S: Simd>(&self, simd: S, Cone { axis, least }: Cone) -> u32 {
        !(self.dot(simd, axis).simd_lt(splat(simd, least)).to_bitmask() as u32) & self.used
    }
}

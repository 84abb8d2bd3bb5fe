//! A character's solids, bounded eight at a time so that few are placed exactly.

use fearless_simd::{f32x4, prelude::*};
use glam::{DAffine3, DVec3, Vec3};

use super::Solid;
use super::fan::Bodies;
use super::packet::{Cone, Packet, length};
use crate::rig::Matrix;
use crate::simd::{LANES, Lanes, Row, each, load, splat, transpose_halves};

/// A sleeve is wider by this share of its distance, which covers float32's rounding.
const WIDER: f32 = 1e-4;

/// A character that has been posed.
pub struct Posed<'a> {
    /// What a hit calls it.
    pub character: i32,
    /// From model space. It scales every way alike.
    pub world: DAffine3,
    /// From each solid's space to model space.
    pub frames: &'a [Matrix],
}

pub struct Hitboxes {
    solids: Vec<Solid>,
    /// For each eight, a capsule round each: its middle, half its axis, and its radius.
    bounds: Vec<[Row; 7]>,
}

/// Capsules that hold eight posed solids, in a sensor's space.
pub struct Sleeves<S: Simd> {
    middle: [Lanes<S>; 3],
    /// From the middle to an end.
    axis: [Lanes<S>; 3],
    radius: Lanes<S>,
    /// From the middle to the farthest point.
    reach: Lanes<S>,
    pub used: u32,
}

/// One of those.
pub struct Sleeve {
    cone: Cone,
    axis: Vec3,
    /// The middle crossed with the axis.
    moment: Vec3,
    radius: f32,
}

#[inline(always)]
fn dot<S: Simd>(a: [Lanes<S>; 3], b: [Lanes<S>; 3]) -> Lanes<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl Hitboxes {
    pub fn new(solids: Vec<Solid>) -> Self {
        let numbers = |solid: &Solid| {
            let (middle, axis, radius) = match *solid {
                Solid::Capsule { ends: [a, b], radius } => (a.midpoint(b), (b - a) / 2.0, radius),
                Solid::Box { centre, half, .. } => (centre, DVec3::ZERO, half.length()),
            };
            [middle.x, middle.y, middle.z, axis.x, axis.y, axis.z, radius]
        };
        let group = |solids: &[Solid]| {
            let number = |row, lane| solids.get(lane).map_or(0.0, |solid| numbers(solid)[row]);
            std::array::from_fn(|row| std::array::from_fn(|lane| number(row, lane) as f32))
        };
        Self { bounds: solids.chunks(LANES).map(group).collect(), solids }
    }

    pub(super) fn group_count(&self) -> usize {
        self.bounds.len()
    }

    /// A solid in the space that `matrix` takes model space to. `None` if it has been flattened.
    #[inline(never)]
    pub(super) fn placed(
        &self,
        part: usize,
        frames: &[Matrix],
        matrix: &DAffine3,
    ) -> Option<Solid> {
        let cells = std::array::from_fn(|cell| frames[part][cell % 3 * 4 + cell / 3].into());
        self.solids[part].transformed(&(*matrix * DAffine3::from_cols_array(&cells)))
    }

    #[inline(always)]
    pub(super) fn sleeves<S: Simd>(
        &self,
        simd: S,
        group: usize,
        frames: &[Matrix],
        to_sensor: &DAffine3,
    ) -> Sleeves<S> {
        let (frames, bounds) = (&frames[group * LANES..], &self.bounds[group]);
        let rows = each!(row in 3 => {
            let of = |lane: usize| &frames[lane.min(frames.len() - 1)][4 * row..][..4];
            transpose_halves(simd, each!(lane in 4 => {
                f32x4::from_slice(simd, of(lane)).combine(f32x4::from_slice(simd, of(lane + 4)))
            }))
        });
        let turn = to_sensor.matrix3.as_mat3();
        let [middle, axis] = each!(part in [0 1] => {
            let own = each!(c in 3 => load(simd, &bounds[3 * part + c]));
            let [x, y, z] = each!(row in 3 => {
                let turned = dot(each!(c in 3 => rows[row][c]), own);
                if part == 0 { turned + rows[row][3] } else { turned }
            });
            each!(row in 3 => x * turn.x_axis[row] + y * turn.y_axis[row] + z * turn.z_axis[row])
        });
        let middle = each!(row in 3 => middle[row] + to_sensor.translation[row] as f32);
        // No frame, however it shears, stretches a length by more than this.
        let [x, y, z] = each!(c in 3 => each!(row in 3 => rows[row][c]));
        let shear = dot(x, y).abs() + dot(y, z).abs() + dot(z, x).abs();
        let stretch = (dot(x, x).max(dot(y, y)).max(dot(z, z)) + shear).sqrt();
        let (distance, half) = (dot(middle, middle).sqrt(), dot(axis, axis).sqrt());
        let radius = load(simd, &bounds[6])
            * stretch
            * (length(to_sensor.matrix3.x_axis) as f32 * (1.0 + WIDER))
            + (distance + half + splat(simd, length(to_sensor.translation) as f32)) * WIDER;
        let used = (1 << frames.len().min(LANES)) - 1;
        Sleeves { middle, axis, radius, reach: half + radius, used }
    }
}

impl<S: Simd> Bodies<S> for Sleeves<S> {
    #[inline(always)]
    fn middle(&self) -> [Lanes<S>; 3] {
        self.middle
    }

    #[inline(always)]
    fn extent(&self, way: [Lanes<S>; 3]) -> Lanes<S> {
        dot(self.axis, way).abs() + self.radius
    }
}

impl Sleeve {
    /// A bit for each ray that may touch it.
    #[inline(always)]
    pub fn crossed_by<S: Simd>(&self, simd: S, packet: &Packet) -> u32 {
        let (aside, along) = (packet.dot(simd, self.moment), packet.dot(simd, self.axis));
        let across = splat(simd, self.axis.length_squared() * 1.0001) - along * along;
        let misses = (aside * aside).simd_gt(across * self.radius.powi(2));
        packet.within(simd, self.cone) & !(misses.to_bitmask() as u32)
    }
}

impl<S: Simd> Sleeves<S> {
    #[inline(always)]
    pub fn get(&self, lane: usize) -> Sleeve {
        let middle = Vec3::from_array(each!(c in 3 => self.middle[c][lane]));
        let axis = Vec3::from_array(each!(c in 3 => self.axis[c][lane]));
        let cone = Cone::new(middle, self.reach[lane]);
        Sleeve { cone, axis, moment: middle.cross(axis), radius: self.radius[lane] }
    }
}

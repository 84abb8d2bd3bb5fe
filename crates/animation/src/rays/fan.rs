//! A beam's directions, and which of them can meet a body.
//!
//! A lidar's rays go round an axis, at much the same elevation. So most bodies are above or below
//! them all, and the bearings of the rest name the few packets that are worth trying.

use fearless_simd::prelude::*;
use glam::{DMat3, DVec3, Vec3};

use super::packet::Packet;
use crate::simd::{LANES, Lanes, Row, each, splat};

/// A bit for each of a fan's packets.
pub type Packets = u32;

const SECTORS_PER_PACKET: usize = 8;
/// Radians by which the elevations are widened, to cover rounding.
const SPREAD: f64 = 1e-6;
/// Its square is still a normal float32.
const TINY: f32 = 1e-15;

/// The directions are in the sensor's space, so sensors may share them.
pub struct Fan {
    pub packets: Vec<Packet>,
    /// The rays go round its z axis, from about -x.
    frame: DMat3,
    /// The least and the most that a ray rises along that axis, for a metre away from it.
    slopes: [f32; 2],
    /// For each sector of bearings: those with a ray in it or after it, and in it or before it.
    sectors: Vec<[Packets; 2]>,
}

/// Eight bodies, measured from a sensor. Each is symmetric about its middle.
pub trait Bodies<S: Simd> {
    fn middle(&self) -> [Lanes<S>; 3];
    /// How far each reaches from its middle along a unit vector, with room for rounding.
    fn extent(&self, way: [Lanes<S>; 3]) -> Lanes<S>;
}

/// A fan as a sensor holds it.
pub struct View<'a> {
    pub fan: &'a Fan,
    frame: [Vec3; 3],
    range: f32,
}

/// Where eight bodies lie in a view.
#[derive(Default)]
pub struct Sight {
    /// A bit for each that a ray may meet.
    pub lanes: u32,
    /// No ray meets it sooner.
    pub gaps: Row,
    /// The first and the last sector that it covers.
    sectors: [Row; 2],
}

impl Fan {
    /// `None` if one of the vectors has no direction.
    pub fn new(vectors: &[DVec3]) -> Option<Self> {
        let packets: Vec<_> = vectors.chunks(LANES).map(Packet::new).collect::<Option<_>>()?;
        let unit = |ray: usize| packets[ray / LANES].direction(ray % LANES);
        let [a, b, c] = [0, 1, 2].map(|third| unit(third * vectors.len() / 3));
        let frame = frame_of((b - a).cross(c - a), a + (a - unit(1)) / 4.0);
        let mut slopes = [f32::INFINITY, f32::NEG_INFINITY];
        let mut sectors = vec![[0; 2]; SECTORS_PER_PACKET * packets.len()];
        let last = sectors.len() - 1;
        for ray in 0..vectors.len() {
            let DVec3 { x, y, z } = frame.transpose() * unit(ray);
            let out = (x * x + y * y).sqrt();
            let slope = |tilt: f64| ((z + tilt * out) / (out - tilt * z).max(TINY.into())) as f32;
            slopes = [slopes[0].min(slope(-SPREAD)), slopes[1].max(slope(SPREAD))];
            let bearing = 0.5 + (1.0 - x / (x.abs() + y.abs())).copysign(y) / 4.0;
            let own = &mut sectors[((bearing * (last + 1) as f64) as usize).min(last)];
            *own = own.map(|packets| packets | 1 << (ray / LANES));
        }
        for sector in 1..=last {
            sectors[last - sector][0] |= sectors[last - sector + 1][0];
            sectors[sector][1] |= sectors[sector - 1][1];
        }
        Some(Self { packets, frame, slopes, sectors })
    }

    #[inline(always)]
    pub fn all(&self) -> Packets {
        self.sectors[0][0]
    }

    #[inline(always)]
    pub fn view(&self, rotation: &DMat3, range: f64) -> View<'_> {
        let frame = each!(axis in 3 => (*rotation * self.frame.col(axis)).as_vec3());
        View { fan: self, frame, range: range as f32 }
    }
}

/// Axes with z along `axis` and -x towards `start`. Where those say nothing, any will serve.
fn frame_of(axis: DVec3, start: DVec3) -> DMat3 {
    let z = axis.try_normalize().unwrap_or_else(|| start.normalize().any_orthonormal_vector());
    let y = start.cross(z);
    let y = if y.length_squared() > 1e-12 { y.normalize() } else { z.any_orthonormal_vector() };
    DMat3::from_cols(y.cross(z), y, z)
}

/// The share of a turn from -x. It rises with the angle, and needs no trigonometry.
#[inline(always)]
fn bearing<S: Simd>(x: Lanes<S>, y: Lanes<S>) -> Lanes<S> {
    (x / (x.abs() + y.abs()) * -0.25 + 0.25).copysign(y) + 0.5
}

impl View<'_> {
    /// `used` has a bit for each of the bodies that there is.
    #[inline(always)]
    pub fn sight<S: Simd>(&self, simd: S, bodies: &impl Bodies<S>, used: u32) -> Sight {
        let (middle, [first, second, axis]) = (bodies.middle(), self.frame);
        let [x, y, z] = each!(index in 3 => {
            let way = self.frame[index];
            middle[0] * way.x + middle[1] * way.y + middle[2] * way.z
        });
        let x = x + splat(simd, TINY).copysign(x);
        let distance = (x * x + y * y).sqrt();
        let (x, y) = (x / distance, y / distance);
        let depth = bodies.extent(each!(c in 3 => x * first[c] + y * second[c]));
        let width = bodies.extent(each!(c in 3 => x * second[c] - y * first[c]));
        let height = bodies.extent(each!(c in 3 => splat(simd, axis[c])));
        let (near, far) = ((distance - depth).max(0.0), distance + depth + width);
        let [low, high] = self.fan.slopes;
        let missed = (z - height).simd_gt((near * high).max(far * high))
            | (z + height).simd_lt((near * low).min(far * low))
            | near.simd_gt(self.range);
        let lanes = used & !(missed.to_bitmask() as u32);
        if lanes == 0 {
            return Sight::default();
        }
        let (aside, count) = (near.simd_gt(0.0), self.fan.sectors.len() as f32);
        let start = bearing(x * near + y * width, y * near - x * width) * count;
        let end = bearing(x * near - y * width, y * near + x * width) * count;
        let sectors =
            [aside.select(start, splat(simd, 0.0)), aside.select(end, splat(simd, count))];
        Sight { lanes, gaps: near.into(), sectors: each!(end in [0 1] => sectors[end].into()) }
    }

    /// Those with a ray that may meet one of the bodies.
    #[inline(always)]
    pub fn toward(&self, sight: &Sight, lane: usize) -> Packets {
        let sectors = &self.fan.sectors;
        let [start, end] = each!(end in [0 1] => (sight.sectors[end][lane] as u16 as usize).min(sectors.len() - 1));
        let (after, before) = (sectors[start][0], sectors[end][1]);
        if start <= end { after & before } else { after | before }
    }
}

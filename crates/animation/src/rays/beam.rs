//! Consecutive rays of one sensor, and the first thing that each has met so far.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use glam::{DAffine3, DMat3, DVec3, Vec3};

use super::hitboxes::{Hitboxes, Posed};
use super::packet::{Cone, Packet, length, set_lanes};
use super::packet_tree::{PacketTree, narrowed};
use super::{Ground, Hit, Ray, Sphere};
use crate::simd::{LANES, splat};

#[derive(Clone, Copy)]
pub struct Sensor {
    pub origin: DVec3,
    /// Turns its directions into world space.
    pub rotation: DMat3,
    pub range: f64,
    pub environment: i64,
    /// A character that it does not see.
    pub ignored: i64,
}

/// A beam's directions in its sensor's space. Sensors may share them.
pub struct Fan {
    pub packets: Vec<Packet>,
    /// Of a plane through the sensor. A 2D lidar's rays lie in it, and miss most hitboxes by far.
    normal: Vec3,
    /// The most that a ray strays from that plane in a metre.
    thickness: f32,
}

impl Fan {
    /// `None` if one of the vectors has no direction.
    pub fn new(vectors: &[DVec3]) -> Option<Self> {
        let packets: Vec<_> = vectors.chunks(LANES).map(Packet::new).collect::<Option<_>>()?;
        let unit = |ray: usize| packets[ray / LANES].direction(ray % LANES);
        let normal = unit(0).cross(unit(vectors.len() / 3)).normalize_or(DVec3::Y);
        let strays = (0..vectors.len()).map(|ray| unit(ray).dot(normal).abs());
        let thickness = strays.fold(0.0, f64::max) as f32;
        Some(Self { packets, normal: normal.as_vec3(), thickness })
    }
}

/// A row for each of some rays, as `amble.runtime.Scan` describes them.
pub struct Hits<'a> {
    pub distances: &'a mut [f64],
    pub characters: &'a mut [i32],
    pub parts: &'a mut [i32],
    pub normals: &'a mut [[f32; 3]],
}

impl Hits<'_> {
    /// Takes the first `count` rows away.
    pub fn split_off(&mut self, count: usize) -> Self {
        fn front<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
            rest.split_off_mut(..count).expect("there is a row for each ray")
        }
        Self {
            distances: front(&mut self.distances, count),
            characters: front(&mut self.characters, count),
            parts: front(&mut self.parts, count),
            normals: front(&mut self.normals, count),
        }
    }

    #[inline(always)]
    fn set(&mut self, ray: usize, character: i32, hit: Option<Hit>) {
        (self.distances[ray], self.parts[ray], self.normals[ray]) = match hit {
            Some(hit) => (hit.distance, hit.part as i32, hit.normal.as_vec3().into()),
            None => (f64::INFINITY, -1, [0.0; 3]),
        };
        self.characters[ray] = character;
    }
}

pub struct Beam<'a> {
    pub sensor: &'a Sensor,
    pub fan: &'a Fan,
    pub hits: Hits<'a>,
}

impl Beam<'_> {
    /// Gives every ray its first answer.
    #[inline(always)]
    pub fn meet_ground<S: Simd>(&mut self, simd: S, ground: Option<&Ground>) {
        let &Sensor { origin, ref rotation, range, .. } = self.sensor;
        let mut pending = Vec::with_capacity(64);
        for (index, packet) in self.fan.packets.iter().enumerate() {
            let ways = packet.turned(simd, rotation);
            let ray = |lane: usize| {
                let direction = DVec3::new(ways[0][lane], ways[1][lane], ways[2][lane]);
                Ray { origin, direction, length: range }
            };
            let Some(Ground::Mesh { triangles, tree, packet_tree }) = ground else {
                for lane in set_lanes(packet.used) {
                    let hit = ground.and_then(|ground| ground.cast(&ray(lane)));
                    self.hits.set(index * LANES + lane, -1, hit);
                }
                continue;
            };
            let tree = packet_tree.get_or_init(|| PacketTree::new(tree));
            let mut walk = tree.walk(simd, origin, ways, &mut pending);
            let (mut distances, mut parts) = (f64x8::splat(simd, range), [u32::MAX; LANES]);
            let mut lengths = narrowed(distances);
            while let Some(part) = walk.next(simd, lengths) {
                let (along, met) =
                    meet_triangle(&triangles[part as usize], origin, ways, distances);
                if met.any_true() {
                    set_lanes(met.to_bitmask() as u32).for_each(|lane| parts[lane] = part);
                    distances = met.select(along, distances);
                    lengths = narrowed(distances);
                }
            }
            let mut last = (u32::MAX, None);
            for lane in set_lanes(packet.used) {
                if parts[lane] != last.0 {
                    let corners = triangles.get(parts[lane] as usize);
                    let normal = corners.and_then(|&[a, b, c]| {
                        let normal = (b - a).cross(c - a);
                        let normal = Some(normal / length(normal)).filter(|it| it.is_finite())?;
                        Some(if normal.dot(ray(lane).direction) > 0.0 { -normal } else { normal })
                    });
                    last = (parts[lane], normal);
                }
                let (distance, part) = (distances[lane], parts[lane] as usize);
                let hit = last.1.map(|normal| Hit { distance, normal, part });
                self.hits.set(index * LANES + lane, -1, hit);
            }
        }
    }

    /// How far the rays of a packet get.
    #[inline(always)]
    pub fn lengths(&self, packet: usize) -> [f32; LANES] {
        let (distances, range) = (&self.hits.distances[packet * LANES..], self.sensor.range);
        std::array::from_fn(|lane| distances[lane.min(distances.len() - 1)].min(range) as f32)
    }

    /// The part of a run of packets from the first to the last that has a ray near a sphere.
    #[inline(always)]
    pub fn passing<S: Simd>(&self, simd: S, run: Range<usize>, bounds: &Sphere) -> Range<usize> {
        let centre = self.sensor.rotation.transpose() * (bounds.centre - self.sensor.origin);
        let (gap, mut found) = (length(centre) - bounds.radius, run.end..0);
        if gap > self.sensor.range {
            return found;
        }
        let cone = Cone::new(centre.as_vec3(), bounds.radius as f32);
        for index in run {
            let mut inside = set_lanes(self.fan.packets[index].within(simd, cone));
            if inside.any(|lane| self.hits.distances[index * LANES + lane] >= gap) {
                found = found.start.min(index)..index + 1;
            }
        }
        found
    }

    /// Casts a run of packets at one character. It works in the sensor's space.
    #[inline(always)]
    pub fn meet<S: Simd>(
        &mut self,
        simd: S,
        run: Range<usize>,
        hitboxes: &Hitboxes,
        posed: &Posed,
    ) {
        let (&Sensor { origin, rotation, range, .. }, fan) = (self.sensor, self.fan);
        let to_sensor = DAffine3 {
            matrix3: rotation.transpose() * posed.world.matrix3,
            translation: rotation.transpose() * (posed.world.translation - origin),
        };
        for group in 0..hitboxes.group_count() {
            let sleeves = hitboxes.sleeves(simd, group, posed.frames, &to_sensor);
            for lane in set_lanes(sleeves.near_plane(fan.normal, fan.thickness)) {
                let (sleeve, part, mut placed) = (sleeves.get(lane), group * LANES + lane, None);
                for index in run.clone() {
                    let packet = &fan.packets[index];
                    let inside = packet.within(simd, sleeve.cone);
                    if inside == 0 {
                        continue;
                    }
                    let (aside, along) =
                        (packet.dot(simd, sleeve.moment), packet.dot(simd, sleeve.axis));
                    let across = splat(simd, sleeve.axis.length_squared() * 1.0001) - along * along;
                    let misses = (aside * aside).simd_gt(across * sleeve.radius.powi(2));
                    for lane in set_lanes(inside & !(misses.to_bitmask() as u32)) {
                        let ray = index * LANES + lane;
                        let known = (self.hits.distances[ray], self.hits.characters[ray]);
                        let solid = placed
                            .get_or_insert_with(|| hitboxes.placed(part, posed.frames, &to_sensor));
                        let line = Ray {
                            origin: DVec3::ZERO,
                            direction: packet.direction(lane),
                            length: range,
                        };
                        let Some((distance, normal)) =
                            solid.as_ref().and_then(|it| it.cast(&line, 0.0))
                        else {
                            continue;
                        };
                        // Of two at one distance the lower wins, whatever order a tree gave them in.
                        if distance <= range && (distance, posed.character) < known {
                            let hit = Hit { distance, normal: rotation * normal, part };
                            self.hits.set(ray, posed.character, Some(hit));
                        }
                    }
                }
            }
        }
    }
}

/// How far rays go to a triangle's plane, and which meet it within their lengths. This is Moller
/// and Trumbore's test, in which all but three products depend on the origin alone.
#[inline(always)]
fn meet_triangle<S: Simd>(
    &[a, b, c]: &[DVec3; 3],
    origin: DVec3,
    [x, y, z]: [f64x8<S>; 3],
    lengths: f64x8<S>,
) -> (f64x8<S>, <f64x8<S> as SimdBase<S>>::Mask) {
    let (first, second, to_origin) = (b - a, c - a, origin - a);
    let (normal, p, q) = (first.cross(second), to_origin.cross(second), first.cross(to_origin));
    let scale = (x * normal.x + y * normal.y + z * normal.z).recip();
    let (u, v) = ((x * p.x + y * p.y + z * p.z) * scale, (x * q.x + y * q.y + z * q.z) * scale);
    let along = scale * -to_origin.dot(normal);
    let inside = u.simd_ge(0.0) & v.simd_ge(0.0) & (u + v).simd_le(1.0);
    (along, inside & along.simd_ge(0.0) & along.simd_le(lengths))
}

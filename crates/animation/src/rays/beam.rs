//! Consecutive rays of one sensor, and the first thing that each has met so far.

use fearless_simd::{f64x8, prelude::*};
use glam::{DAffine3, DMat3, DVec3};

use super::fan::{Fan, Packets};
use super::hitboxes::{Hitboxes, Posed};
use super::packet::{Cone, length, set_lanes};
use super::packet_tree::{PacketTree, narrowed};
use super::{Ground, Ray, Solid, Sphere};
use crate::simd::{LANES, each};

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

/// A row for each of some rays, as `amble.runtime.Scan` describes them.
pub struct Hits<'a> {
    pub distances: &'a mut [f64],
    pub details: Option<Details<'a>>,
}

pub struct Details<'a> {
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
        let details = self.details.as_mut().map(|rest| Details {
            characters: front(&mut rest.characters, count),
            parts: front(&mut rest.parts, count),
            normals: front(&mut rest.normals, count),
        });
        Self { distances: front(&mut self.distances, count), details }
    }
}

impl Details<'_> {
    #[inline(always)]
    fn set(&mut self, ray: usize, character: i32, part: i32, normal: DVec3) {
        (self.characters[ray], self.parts[ray]) = (character, part);
        self.normals[ray] = normal.as_vec3().into();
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
        if let Some(Ground::Mesh { triangles, tree, packet_tree }) = ground {
            let tree = packet_tree.get_or_init(|| PacketTree::new(tree));
            return self.meet_mesh(simd, triangles, tree);
        }
        let &Sensor { origin, rotation, range, .. } = self.sensor;
        for (ray, distance) in self.hits.distances.iter_mut().enumerate() {
            let direction = rotation * self.fan.packets[ray / LANES].direction(ray % LANES);
            let hit = ground.and_then(|it| it.cast(&Ray { origin, direction, length: range }));
            *distance = hit.map_or(f64::INFINITY, |hit| hit.distance);
            if let Some(details) = &mut self.hits.details {
                let (part, normal) =
                    hit.map_or((-1, DVec3::ZERO), |it| (it.part as i32, it.normal));
                details.set(ray, -1, part, normal);
            }
        }
    }

    #[inline(always)]
    fn meet_mesh<S: Simd>(&mut self, simd: S, triangles: &[[DVec3; 3]], tree: &PacketTree) {
        let &Sensor { origin, ref rotation, range, .. } = self.sensor;
        let mut packets = Vec::with_capacity(self.fan.packets.len());
        for packet in &self.fan.packets {
            // Each ray's direction, distance and triangle.
            let [distances, parts] =
                each!(index in [0 1] => f64x8::splat(simd, [range, -1.0][index]));
            packets.push((packet.turned(simd, rotation), distances, parts));
        }
        let mut walk = tree.walk(simd, self.sensor, self.fan);
        while let Some((part, crossing)) = walk.next(simd) {
            for index in set_lanes(crossing) {
                let (ways, distances, parts) = &mut packets[index];
                let (along, met) =
                    meet_triangle(&triangles[part as usize], origin, *ways, *distances);
                *distances = met.select(along, *distances);
                *parts = met.select(f64x8::splat(simd, part.into()), *parts);
                walk.shorten(index, narrowed(*distances));
            }
        }
        let mut last = (-1, DVec3::ZERO);
        for (index, (ways, distances, parts)) in packets.into_iter().enumerate() {
            let distances = parts.simd_lt(0.0).select(f64x8::splat(simd, f64::INFINITY), distances);
            let own = &mut self.hits.distances[index * LANES..];
            match own.first_chunk_mut() {
                Some(whole) => *whole = distances.into(),
                None => own.copy_from_slice(&distances.as_slice()[..own.len()]),
            }
            let Some(details) = &mut self.hits.details else { continue };
            for lane in set_lanes(self.fan.packets[index].used) {
                let part = parts[lane] as i32;
                if part != last.0 {
                    let way = DVec3::from(each!(axis in 3 => ways[axis][lane]));
                    last = (
                        part,
                        triangles.get(part as usize).map_or(DVec3::ZERO, |it| facing(it, way)),
                    );
                }
                details.set(index * LANES + lane, -1, part, last.1);
            }
        }
    }

    /// How far the rays of a packet get.
    #[inline(always)]
    pub fn lengths(&self, packet: usize) -> [f32; LANES] {
        let (distances, range) = (&self.hits.distances[packet * LANES..], self.sensor.range);
        std::array::from_fn(|lane| distances[lane.min(distances.len() - 1)].min(range) as f32)
    }

    /// Whether one of `packets` has a ray that comes near a sphere.
    #[inline(always)]
    pub fn passes<S: Simd>(&self, simd: S, packets: Packets, bounds: &Sphere) -> bool {
        let centre = self.sensor.rotation.transpose() * (bounds.centre - self.sensor.origin);
        let gap = length(centre) - bounds.radius;
        if gap > self.sensor.range {
            return false;
        }
        let cone = Cone::new(centre.as_vec3(), bounds.radius as f32);
        for index in set_lanes(packets) {
            let mut inside = set_lanes(self.fan.packets[index].within(simd, cone));
            if inside.any(|lane| self.hits.distances[index * LANES + lane] >= gap) {
                return true;
            }
        }
        false
    }

    /// Casts the rays at one character. It works in the sensor's space.
    #[inline(always)]
    pub fn meet<S: Simd>(&mut self, simd: S, hitboxes: &Hitboxes, posed: &Posed) {
        let &Sensor { origin, rotation, range, .. } = self.sensor;
        let view = self.fan.view(&DMat3::IDENTITY, range);
        let to_sensor = DAffine3 {
            matrix3: rotation.transpose() * posed.world.matrix3,
            translation: rotation.transpose() * (posed.world.translation - origin),
        };
        for group in 0..hitboxes.group_count() {
            let sleeves = hitboxes.sleeves(simd, group, posed.frames, &to_sensor);
            let sight = view.sight(simd, &sleeves, sleeves.used);
            for lane in set_lanes(sight.lanes) {
                let (sleeve, part, mut placed) = (sleeves.get(lane), group * LANES + lane, None);
                for index in set_lanes(view.toward(&sight, lane)) {
                    let packet = &view.fan.packets[index];
                    for ray in set_lanes(sleeve.crossed_by(simd, packet)) {
                        if self.hits.distances[index * LANES + ray] >= sight.gaps[lane].into()
                            && let Some(solid) = placed.get_or_insert_with(|| {
                                hitboxes.placed(part, posed.frames, &to_sensor)
                            })
                        {
                            self.meet_solid(index * LANES + ray, solid, posed.character, part);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn meet_solid(&mut self, ray: usize, solid: &Solid, character: i32, part: usize) {
        let direction = self.fan.packets[ray / LANES].direction(ray % LANES);
        let line = Ray { origin: DVec3::ZERO, direction, length: self.sensor.range };
        let Some(distance) = solid.enter(&line).filter(|&it| it <= line.length) else { return };
        let known = &mut self.hits.distances[ray];
        // Of two at one distance the lower wins, whatever order a tree gave them in.
        if let Some(details) = &mut self.hits.details
            && (distance, character) < (*known, details.characters[ray])
            && let Some((_, normal)) = solid.cast(&line, 0.0)
        {
            details.set(ray, character, part as i32, self.sensor.rotation * normal);
        }
        *known = known.min(distance);
    }
}

/// A triangle's unit normal, on the side from which a ray comes.
#[inline(always)]
fn facing(&[a, b, c]: &[DVec3; 3], way: DVec3) -> DVec3 {
    let normal = (b - a).cross(c - a);
    normal / length(normal).copysign(-normal.dot(way))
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

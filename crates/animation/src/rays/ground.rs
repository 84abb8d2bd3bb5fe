//! Surfaces. Both sides of them are solid.

use std::sync::OnceLock;

use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::math::Vector;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy, BvhNode};
use parry3d_f64::query::RayCast;
use parry3d_f64::query::details::local_ray_intersection_with_triangle;

use super::packet_tree::PacketTree;
use super::{Group, Hit, Ray};
use crate::collision::{Capsule, Contact, Face};

/// Each triangle grows by this share of its size, so that rounding opens no crack along an edge.
const OVERLAP: f64 = 1e-7;

pub enum Ground {
    /// The normal is a unit vector.
    Plane {
        point: DVec3,
        normal: DVec3,
    },
    Mesh {
        triangles: Vec<[Vector; 3]>,
        tree: Bvh,
        /// Made when a sensor first scans it.
        packet_tree: OnceLock<PacketTree>,
    },
    Group(Group),
}

impl Ground {
    pub fn mesh(corners: &[[[f64; 3]; 3]]) -> Self {
        let grown = |corners: &[[f64; 3]; 3]| {
            let [a, b, c] = corners.map(Vector::from_array);
            [a, b, c].map(|corner| corner + (corner - (a + b + c) / 3.0) * OVERLAP)
        };
        let triangles: Vec<_> = corners.iter().map(grown).collect();
        let bounds =
            |&[a, b, c]: &[Vector; 3]| Aabb::new(a.min(b).min(c) - 1e-9, a.max(b).max(c) + 1e-9);
        let boxes: Vec<_> = triangles.iter().map(bounds).collect();
        let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);
        Self::Mesh { tree, triangles, packet_tree: OnceLock::new() }
    }

    #[inline]
    pub fn cast(&self, ray: &Ray) -> Option<Hit> {
        let (distance, normal, part) = match self {
            Self::Plane { point, normal } => {
                ((*point - ray.origin).dot(*normal) / ray.direction.dot(*normal), *normal, 0)
            }
            Self::Mesh { triangles, tree, .. } => cast_at_mesh(triangles, tree, ray)?,
            Self::Group(group) => return group.cast(ray),
        };
        let normal = if normal.dot(ray.direction) > 0.0 { -normal } else { normal };
        (distance.is_finite() && (0.0..=ray.length).contains(&distance)).then_some(Hit {
            distance,
            normal,
            part,
        })
    }

    /// Calls `found` with each face that may reach into a box.
    pub fn near(&self, bounds: &Aabb, mut found: impl FnMut(Face)) {
        match self {
            Self::Group(group) => group.near(bounds, &mut found),
            Self::Plane { point, normal } => {
                let middle = bounds.center() - (bounds.center() - point).dot(*normal) * normal;
                let across = normal.any_orthonormal_vector() * 2.0 * bounds.extents().length();
                let along = normal.cross(across);
                let corners = [across, along - across, -along - across].map(|to| middle + to);
                Face::new(corners, -1).into_iter().for_each(found);
            }
            Self::Mesh { triangles, tree, .. } => (tree.intersect_aabb(bounds))
                .filter_map(|each| Face::new(triangles[each as usize], -1))
                .for_each(found),
        }
    }

    /// How far a capsule goes along a unit vector before it touches, how, and which triangle. One
    /// that touches from the start stops there if it `sticks`, and otherwise only if it goes deeper.
    pub fn sweep(
        &self,
        capsule: &Capsule,
        direction: DVec3,
        length: f64,
        sticks: bool,
    ) -> Option<(f64, Contact, usize)> {
        let meet = |face: Face, length: f64| {
            let start = (sticks && !face.is_clear_of(capsule, 0.0)).then(|| face.contact(capsule));
            let stuck = start.filter(|contact| contact.gap <= 0.0).map(|contact| (0.0, contact));
            stuck.or_else(|| face.sweep(capsule, direction, length))
        };
        match self {
            Self::Group(group) => group.sweep(capsule, direction, length, sticks),
            Self::Plane { point, normal } => {
                let heights = capsule.ends.map(|end| (end - point).dot(*normal));
                let side = (heights[0] + heights[1]).signum();
                let lower = usize::from(heights[1] * side < heights[0] * side);
                let (normal, gap) = (normal * side, heights[lower] * side - capsule.radius);
                let closing = -normal.dot(direction);
                let distance = match gap {
                    _ if sticks && gap <= 0.0 => 0.0,
                    _ if closing > 0.0 => gap.max(0.0) / closing,
                    _ => return None,
                };
                let point = capsule.ends[lower] + direction * distance
                    - normal * (capsule.radius + gap.min(0.0));
                (distance <= length).then_some((distance, Contact { point, normal, gap: 0.0 }, 0))
            }
            Self::Mesh { triangles, tree, .. } => {
                let line = parry3d_f64::query::Ray::new(capsule.centre(), direction);
                let reach = capsule.bounds(0.0).half_extents();
                let enter = |node: &BvhNode, most| {
                    let grown = Aabb::new(node.mins() - reach, node.maxs() + reach);
                    grown.cast_local_ray(&line, most, true).unwrap_or(f64::MAX)
                };
                let leaf = |each: u32, most: f64| {
                    meet(Face::new(triangles[each as usize], -1)?, most.min(1e30))
                };
                let (part, (distance, contact)) =
                    tree.find_best(length.next_up().min(f64::MAX), enter, leaf)?;
                Some((distance, contact, part as usize))
            }
        }
    }

    /// How many more faces a ray meets from behind than from the front. In a solid it is positive.
    pub fn winding(&self, ray: &Ray) -> i32 {
        let (triangles, tree) = match self {
            Self::Plane { .. } => return 0,
            Self::Mesh { triangles, tree, .. } => (triangles, tree),
            Self::Group(group) => return group.winding(ray),
        };
        let line = parry3d_f64::query::Ray::new(ray.origin, ray.direction);
        let side = |triangle: u32| {
            let [a, b, c] = triangles[triangle as usize];
            local_ray_intersection_with_triangle(a, b, c, &line)?;
            Some((b - a).cross(c - a).dot(ray.direction).signum() as i32)
        };
        tree.leaves(|node| node.cast_ray(&line, ray.length) < f64::MAX).filter_map(side).sum()
    }
}

fn cast_at_mesh(triangles: &[[Vector; 3]], tree: &Bvh, ray: &Ray) -> Option<(f64, DVec3, usize)> {
    let line =
        parry3d_f64::query::Ray::new(ray.origin.to_array().into(), ray.direction.to_array().into());
    let meet = |triangle: u32| {
        let [a, b, c] = triangles[triangle as usize];
        local_ray_intersection_with_triangle(a, b, c, &line).map(|found| found.0)
    };
    let limit = ray.length.next_up().min(f64::MAX);
    let leaf = |each: u32, _: f64| Some(meet(each)?.time_of_impact);
    // Feet cast most rays, all straight down. Those need no division to meet a box.
    let fall = |node: &BvhNode, limit: f64| {
        let (low, high, at) = (node.mins(), node.maxs(), ray.origin);
        let over = (at.x >= low.x) & (at.x <= high.x) & (at.z >= low.z) & (at.z <= high.z);
        let distance = (at.y - high.y).max(0.0);
        if over & (at.y >= low.y) & (distance <= limit) { distance } else { f64::MAX }
    };
    let (triangle, distance) = match ray.direction == DVec3::NEG_Y {
        true => tree.find_best(limit, fall, leaf)?,
        false => tree.cast_ray(&line, limit, leaf)?,
    };
    Some((distance, meet(triangle)?.normal.to_array().into(), triangle as usize))
}

//! Rays and swept spheres against capsules and boxes, in closed form.
//!
//! A swept sphere is a ray against the solid grown by the sphere's radius.

use glam::{DAffine3, DMat3, DVec3};

use super::{Hit, Ray};
use crate::collision::{Capsule, Swing};

#[derive(Clone, Copy)]
pub struct Sphere {
    pub centre: DVec3,
    pub radius: f64,
}

impl Sphere {
    /// Where the ray's line enters and leaves the sphere.
    #[inline(always)]
    fn chord(&self, ray: &Ray) -> Option<(f64, f64)> {
        let middle = (self.centre - ray.origin).dot(ray.direction);
        let square = self.radius * self.radius - ray.at(middle).distance_squared(self.centre);
        (square >= 0.0).then(|| (middle - square.sqrt(), middle + square.sqrt()))
    }

    /// Whether a sphere of `radius` that is swept along the ray touches the sphere.
    pub fn is_near(&self, ray: &Ray, radius: f64) -> bool {
        let grown = Self { radius: self.radius + radius, ..*self };
        grown.chord(ray).is_some_and(|(enters, leaves)| leaves >= 0.0 && enters <= ray.length)
    }
}

#[derive(Clone, Copy)]
pub enum Solid {
    /// With both ends in one place, a sphere.
    Capsule { ends: [DVec3; 2], radius: f64 },
    /// The axes are unit vectors at right angles.
    Box { centre: DVec3, axes: DMat3, half: DVec3 },
}

fn closest_on([a, b]: [DVec3; 2], point: DVec3) -> DVec3 {
    let share = (point - a).dot(b - a) / a.distance_squared(b);
    if share > 0.0 { a.lerp(b, share.min(1.0)) } else { a }
}

/// Where a ray's line enters a capsule, which may be behind its origin.
#[inline(always)]
fn enter_capsule(ray: &Ray, [a, b]: [DVec3; 2], radius: f64) -> Option<f64> {
    let cap = |centre| Some(Sphere { centre, radius }.chord(ray)?.0);
    // Seen along its axis, the side is a circle. These are longer by the axis's length.
    let (axis, from) = (b - a, ray.origin - a);
    let (across, start) = (ray.direction.cross(axis), from.cross(axis));
    let (square, speed, rise) =
        (axis.length_squared(), across.length_squared(), ray.direction.dot(axis));
    if speed <= 1e-18 * square {
        return cap(if rise > 0.0 { a } else { b });
    }
    let middle = -start.dot(across) / speed;
    let room = radius * radius * square - (start + across * middle).length_squared();
    let distance = middle - (room >= 0.0).then(|| (room / speed).sqrt())?;
    match from.dot(axis) + distance * rise {
        height if height < 0.0 => cap(a),
        height if height > square => cap(b),
        _ => Some(distance),
    }
}

/// Where a ray that starts outside a box around the origin enters it, and through which axis.
fn enter_box(ray: &Ray, half: DVec3) -> Option<(f64, usize)> {
    let (mut enters, mut leaves) = ((f64::NEG_INFINITY, 0), f64::INFINITY);
    for axis in 0..3 {
        let (origin, direction) = (ray.origin[axis], ray.direction[axis]);
        if direction != 0.0 {
            let side = half[axis].copysign(direction);
            let (near, far) = ((-side - origin) / direction, (side - origin) / direction);
            (enters, leaves) =
                (if near > enters.0 { (near, axis) } else { enters }, leaves.min(far));
        } else if origin.abs() > half[axis] {
            return None;
        }
    }
    (0.0..=leaves).contains(&enters.0).then_some(enters)
}

/// A grown box is three boxes, each grown along one axis, and a capsule around each edge.
fn enter_rounded_box(ray: &Ray, half: DVec3, radius: f64) -> Option<f64> {
    let faces = DVec3::AXES.map(|axis| Some(enter_box(ray, half + axis * radius)?.0));
    let edges = (0..12).map(|edge| {
        let [along, first, second] =
            [0, 1, 2].map(|turn| DVec3::AXES[(edge / 4 + turn) % 3] * half);
        let signed = |v: DVec3, bit: usize| if edge & bit == 0 { v } else { -v };
        let middle = signed(first, 1) + signed(second, 2);
        enter_capsule(ray, [middle - along, middle + along], radius).filter(|&at| at >= 0.0)
    });
    faces.into_iter().chain(edges).flatten().reduce(f64::min)
}

impl Solid {
    /// The solid moved by `matrix`, or `None` if that flattens it. A capsule's radius takes the
    /// largest of the scales.
    #[inline]
    pub fn transformed(&self, matrix: &DAffine3) -> Option<Self> {
        let squares = |m: DMat3| [m.x_axis, m.y_axis, m.z_axis].map(DVec3::length_squared);
        match *self {
            Self::Capsule { ends, radius } => {
                let radius = radius * DVec3::from(squares(matrix.matrix3)).max_element().sqrt();
                (radius > 0.0).then(|| Self::Capsule {
                    ends: ends.map(|end| matrix.transform_point3(end)),
                    radius,
                })
            }
            Self::Box { centre, axes, half } => {
                let axes = matrix.matrix3 * axes;
                let x = axes.x_axis.try_normalize()?;
                let y = axes.y_axis.reject_from_normalized(x).try_normalize()?;
                let (centre, half) = (
                    matrix.transform_point3(centre),
                    half * DVec3::from(squares(axes).map(f64::sqrt)),
                );
                Some(Self::Box { centre, axes: DMat3::from_cols(x, y, x.cross(y)), half })
            }
        }
    }

    /// The point of a blade's axis that is nearest to it, and its own that is nearest to that.
    pub fn closest(&self, blade: &Capsule) -> [DVec3; 2] {
        match *self {
            Self::Capsule { ends, radius } => {
                let [on_blade, own] = blade.closest(ends);
                [on_blade, own + (on_blade - own).clamp_length_max(radius)]
            }
            Self::Box { centre, axes, half } => {
                let [a, b] = blade.ends.map(|end| axes.transpose() * (end - centre));
                // The distance is convex along the blade, so its slope says which half to keep.
                let (mut share, mut step) = (0.5, 0.25f64);
                while step > 1e-10 {
                    let point = a.lerp(b, share);
                    let slope = (point - point.clamp(-half, half)).dot(b - a);
                    (share, step) = (share - step.copysign(slope), step / 2.0);
                }
                let point = a.lerp(b, share);
                [point, point.clamp(-half, half)].map(|local| centre + axes * local)
            }
        }
    }

    fn bounds(&self) -> Sphere {
        match *self {
            Self::Capsule { ends: [a, b], radius } => {
                Sphere { centre: a.midpoint(b), radius: radius + a.distance(b) / 2.0 }
            }
            Self::Box { centre, half, .. } => Sphere { centre, radius: half.length() },
        }
    }

    /// How far a ray gets. It saves `cast` the normal, where that is dear.
    #[inline(always)]
    pub(super) fn enter(&self, ray: &Ray) -> Option<f64> {
        if let Self::Capsule { ends, radius } = *self
            && let distance = enter_capsule(ray, ends, radius)?
            && distance > 0.0
        {
            return Some(distance);
        }
        Some(self.cast(ray, 0.0)?.0)
    }

    /// How far a sphere of `swept` radius gets, and the normal there. From inside, that is 0 and
    /// the way back along the ray.
    pub(super) fn cast(&self, ray: &Ray, swept: f64) -> Option<(f64, DVec3)> {
        let inside = Some((0.0, -ray.direction));
        match *self {
            Self::Capsule { ends, radius } => {
                let distance = enter_capsule(ray, ends, radius + swept)?;
                if distance <= 0.0 {
                    let gap = closest_on(ends, ray.origin).distance(ray.origin);
                    return inside.filter(|_| gap <= radius + swept);
                }
                let point = ray.at(distance);
                Some((distance, (point - closest_on(ends, point)).normalize_or(-ray.direction)))
            }
            Self::Box { centre, axes, half } => {
                let (origin, direction) =
                    (axes.transpose() * (ray.origin - centre), axes.transpose() * ray.direction);
                let (local, beyond) =
                    (Ray { origin, direction, ..*ray }, |p: DVec3| p - p.max(-half).min(half));
                if beyond(origin).length() <= swept {
                    return inside;
                }
                if swept == 0.0 {
                    let (distance, axis) = enter_box(&local, half)?;
                    return Some((distance, axes.col(axis) * -direction[axis].signum()));
                }
                let distance = enter_rounded_box(&local, half, swept)?;
                Some((distance, axes * beyond(local.at(distance)).normalize_or(-direction)))
            }
        }
    }
}

/// One character's solids.
pub struct Compound {
    /// Each with its index in the list that it came from.
    solids: Vec<(usize, Solid, Sphere)>,
    bounds: Sphere,
}

impl Compound {
    pub fn new(solids: impl Iterator<Item = Option<Solid>>) -> Self {
        let solids =
            solids.enumerate().filter_map(|(part, solid)| Some((part, solid?, solid?.bounds())));
        let solids: Vec<_> = solids.collect();
        let centre =
            solids.iter().map(|each| each.2.centre).sum::<DVec3>() / solids.len().max(1) as f64;
        let reach =
            solids.iter().map(|(_, _, sphere)| sphere.centre.distance(centre) + sphere.radius);
        Self { bounds: Sphere { centre, radius: reach.fold(0.0, f64::max) * 1.001 }, solids }
    }

    /// Each solid that a swing touches, at what share of the swing, and where.
    pub fn touched(&self, swing: &Swing) -> impl Iterator<Item = (usize, (f64, DVec3))> {
        let solids = if swing.is_near(&self.bounds) { &self.solids[..] } else { &[] };
        let near = solids.iter().filter(|(_, _, bounds)| swing.is_near(bounds));
        near.filter_map(|(part, solid, _)| Some((*part, swing.touch(solid)?)))
    }
}

/// The first hit on any compound but `ignored`, and that compound's index.
pub fn nearest(
    compounds: &[Compound],
    mut ray: Ray,
    swept: f64,
    ignored: Option<usize>,
) -> Option<(usize, Hit)> {
    let mut best = None;
    for (index, compound) in compounds.iter().enumerate() {
        if Some(index) == ignored || !compound.bounds.is_near(&ray, swept) {
            continue;
        }
        for &(part, solid, bounds) in &compound.solids {
            let hit =
                bounds.is_near(&ray, swept + 1e-3 * bounds.radius).then(|| solid.cast(&ray, swept));
            if let Some((distance, normal)) = hit.flatten().filter(|hit| hit.0 <= ray.length) {
                (best, ray.length) =
                    (Some((index, Hit { distance, normal, part })), distance.next_down());
            }
        }
    }
    best
}

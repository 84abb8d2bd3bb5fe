//! Geometry in plan view.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use robust::{Coord, orient2d};

/// Points this near each other, in metres, are the same point.
pub const TOUCHING: f64 = 1e-7;

/// Twice the signed area of a triangle: positive when `point` is left of `from` → `to`.
#[inline]
pub fn side(from: DVec2, to: DVec2, point: DVec2) -> f64 {
    (to - from).perp_dot(point - from)
}

#[inline]
pub fn nearest_on_segment(from: DVec2, to: DVec2, point: DVec2) -> DVec2 {
    let along = to - from;
    let share = (point - from).dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
    from + along * share.clamp(0.0, 1.0)
}

#[inline]
pub fn on_segment(from: DVec2, to: DVec2, point: DVec2) -> bool {
    nearest_on_segment(from, to, point).distance_squared(point) < TOUCHING * TOUCHING
}

/// Whether two segments cross or touch.
pub fn segments_meet([a, b]: [DVec2; 2], [c, d]: [DVec2; 2]) -> bool {
    let (c_side, d_side) = (side(a, b, c), side(a, b, d));
    let grazing = TOUCHING * TOUCHING * a.distance_squared(b);
    if c_side * d_side > 0.0 && (c_side * c_side).min(d_side * d_side) > grazing {
        return false;
    }
    (c_side * d_side < 0.0 && side(c, d, a) * side(c, d, b) < 0.0)
        || on_segment(a, b, c)
        || on_segment(a, b, d)
        || on_segment(c, d, a)
        || on_segment(c, d, b)
}

/// The low and high corners of the box around some points.
pub fn box_around(points: impl IntoIterator<Item = DVec2>) -> [DVec2; 2] {
    let empty = [DVec2::INFINITY, DVec2::NEG_INFINITY];
    points.into_iter().fold(empty, |[low, high], point| [low.min(point), high.max(point)])
}

/// The corners of the convex polygon around some points, counter-clockwise from the least.
pub fn convex_hull(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mut points: Vec<_> =
        points.iter().map(|&[x, y]| Coord { x: x + 0.0, y: y + 0.0 }).collect();
    points.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    points.dedup();
    let mut hull = Vec::with_capacity(points.len() + 1);
    // Andrew's monotone chain: the lower half, and then the upper.
    for _ in 0..points.len().min(2) {
        let first = hull.len();
        for &point in &points {
            while matches!(hull[first..], [.., a, b] if orient2d(a, b, point) <= 0.0) {
                hull.pop();
            }
            hull.push(point);
        }
        hull.truncate(1.max(hull.len() - 1));
        points.reverse();
    }
    hull.into_iter().map(|Coord { x, y }| [x, y]).collect()
}

/// Calls `add` with unit vectors in turn between two others, counter-clockwise and at most half a
/// turn apart. Tangents to a circle in all those directions meet within `excess` radii of it.
pub fn arc_between(from: DVec2, to: DVec2, excess: f64, add: &mut impl FnMut(DVec2)) {
    // The square of the cosine of half the angle.
    if (1.0 + from.dot(to)) / 2.0 * (1.0 + excess) * (1.0 + excess) < 1.0 {
        let middle = (from - to).perp().normalize();
        arc_between(from, middle, excess, add);
        add(middle);
        arc_between(middle, to, excess, add);
    }
}

/// The part of a convex polygon where `inside` is not negative, which must vary linearly.
#[inline]
pub fn clip(polygon: &[DVec3], inside: impl Fn(DVec3) -> f64, kept: &mut Vec<DVec3>) {
    kept.clear();
    let Some(&(mut start)) = polygon.last() else { return };
    let mut first = inside(start);
    for &end in polygon {
        let second = inside(end);
        if first * second < 0.0 {
            kept.push(start.lerp(end, first / (first - second)));
        }
        if second >= 0.0 {
            kept.push(end);
        }
        (start, first) = (end, second);
    }
}

/// The part of a triangle that is left of each of some lines in plan view.
pub fn clip_triangle(
    triangle: &[Vec3; 3],
    lines: impl Iterator<Item = (DVec2, DVec2)>,
) -> Vec<DVec3> {
    let mut part: Vec<DVec3> = triangle.iter().map(|corner| corner.as_dvec3()).collect();
    let mut kept = Vec::with_capacity(8);
    for (from, to) in lines {
        clip(&part, |point| side(from, to, point.xz()), &mut kept);
        std::mem::swap(&mut part, &mut kept);
    }
    part
}

#[inline]
pub fn plan(point: Vec3) -> DVec2 {
    point.xz().as_dvec2()
}

/// A triangle's height at `point`, if that is no farther outside it than `slack`, as a share of
/// its size. `None` for a triangle seen edge on.
#[inline]
pub fn height_in(triangle: &[Vec3; 3], point: DVec2, slack: f64) -> Option<f64> {
    let [a, b, c] = triangle.map(|corner| plan(corner) - point);
    // In plan view, a triangle that faces up runs clockwise.
    let [u, v, w] = [c.perp_dot(b), a.perp_dot(c), b.perp_dot(a)];
    let area = u + v + w;
    if lesser(lesser(u, v), w) < -slack * area || area < 1e-9 {
        return None;
    }
    let [u, v, w] = [u, v, w].map(|weight| weight.max(0.0));
    let [ay, by, cy] = triangle.map(|corner| f64::from(corner.y));
    Some(ay + ((by - ay) * v + (cy - ay) * w) / (u + v + w))
}

/// One instruction, where `f64::min` takes several to see to NaN.
#[inline]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

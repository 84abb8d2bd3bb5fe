//! Heights inside polygons, from the triangles that the bake lays over each.

use glam::{DVec2, Vec3};

use crate::plane::{plan, sample_triangle, side};

struct Patch {
    first: usize,
    end: usize,
    /// The height, if it is the same everywhere.
    level: Option<f64>,
}

pub struct Surface {
    triangles: Vec<[Vec3; 3]>,
    patches: Vec<Patch>,
}

impl Surface {
    pub fn new(triangles: Vec<[Vec3; 3]>, counts: &[u32], polygons: usize) -> Result<Self, String> {
        let total: u64 = counts.iter().map(|&count| u64::from(count)).sum();
        if counts.len() != polygons || counts.contains(&0) || total != triangles.len() as u64 {
            return Err("the surface triangles do not match the polygons".into());
        }
        let mut end = 0;
        let patch = |&count: &u32| {
            let first = end;
            end += count as usize;
            let height = triangles[first][0].y;
            let flat = triangles[first..end].iter().flatten().all(|corner| corner.y == height);
            Patch { first, end, level: flat.then_some(f64::from(height)) }
        };
        let patches = counts.iter().map(patch).collect();
        Ok(Self { triangles, patches })
    }

    pub fn height(&self, polygon: u32, point: DVec2) -> f64 {
        let patch = &self.patches[polygon as usize];
        if let Some(level) = patch.level {
            return level;
        }
        // Rounding can leave a point on the rim just outside every triangle: take the nearest.
        let mut best = (f64::NEG_INFINITY, f64::from(self.triangles[patch.first][0].y));
        for triangle in &self.triangles[patch.first..patch.end] {
            match sample_triangle(triangle, point) {
                Some((inside, height)) if inside >= 0.0 => return height,
                Some(sample) if sample.0 > best.0 => best = sample,
                _ => {}
            }
        }
        best.1
    }

    /// Lists where the slope may change on a straight walk inside a polygon, in order: each as
    /// its share of the way and its height.
    pub fn creases(&self, polygon: u32, from: DVec2, to: DVec2, found: &mut Vec<(f64, f64)>) {
        found.clear();
        let patch = &self.patches[polygon as usize];
        if patch.level.is_some() {
            return;
        }
        let along = (to - from) / from.distance_squared(to);
        for triangle in &self.triangles[patch.first..patch.end] {
            let sides = triangle.map(|corner| side(from, to, plan(corner)));
            // Two triangles run along their shared edge in opposite ways, so this sees it once.
            for (a, b) in [(0, 1), (1, 2), (2, 0)] {
                if sides[a] > 0.0 && sides[b] <= 0.0 {
                    let (start, end) = (triangle[a].as_dvec3(), triangle[b].as_dvec3());
                    let point = start.lerp(end, sides[a] / (sides[a] - sides[b]));
                    let share = (DVec2::new(point.x, point.z) - from).dot(along);
                    if (1e-4..1.0 - 1e-4).contains(&share) {
                        found.push((share, point.y));
                    }
                }
            }
        }
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    }
}

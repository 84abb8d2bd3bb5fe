//! Keeps the surface above the floor.
//!
//! The bake samples heights a few cells apart, so a crest or a kerb can poke through the surface.
//! Those triangles of the level are a polygon's bumps, and heights and routes go over them.

use std::sync::OnceLock;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::mesh::Mesh;
use crate::mesh::surface::Segment;
use crate::plane::{box_around, clip_triangle, height_in, plan};

/// A floor that is less than this far above the surface, in metres, is level with it.
const LEVEL: f64 = 1e-4;

/// Found on first use, which keeps loading quick.
pub type Bumps = OnceLock<Vec<[Vec3; 3]>>;

impl Mesh {
    /// The height of the surface at a point of a polygon.
    pub(crate) fn surface_height(&self, polygon: u32, point: DVec2) -> f64 {
        let patch = self.polygon(polygon).patch;
        let baked = self.terrain.surface.height(patch, point);
        let floors = self.bumps(patch).iter().filter_map(|bump| height_in(bump, point, 1e-6));
        self.over_bumps(baked, floors)
    }

    fn over_bumps(&self, baked: f64, floors: impl Iterator<Item = f64>) -> f64 {
        floors
            .filter(|floor| floor - baked <= self.tallest_bump())
            .fold(baked, |height, floor| height.max(floor + self.tolerances.lift / 10.0))
    }

    /// Lists where the slope may change on a straight walk inside a polygon, in order: each as
    /// its share of the way and its height. Gives the height at the end.
    #[inline]
    pub(crate) fn creases(
        &self,
        polygon: u32,
        from: DVec2,
        to: DVec2,
        found: &mut Vec<[f64; 2]>,
    ) -> f64 {
        found.clear();
        let (patch, surface) = (self.polygon(polygon).patch, &self.terrain.surface);
        let bumps = self.bumps(patch);
        if bumps.is_empty() && surface.is_planar(patch) {
            return surface.height(patch, to);
        }
        let walk = Segment::new(from, to, self.tolerances.cell_size);
        let on_the_way = |share: &f64| (1e-6..1.0 - 1e-6).contains(share);
        // Two triangles run along their shared edge in opposite ways, so this sees it once.
        let mut end = None;
        for triangle in surface.triangles(patch) {
            walk.crossings(triangle, |share, height| {
                if (share - 1.0).abs() < walk.cell / 1e3 {
                    end = Some(height);
                } else if on_the_way(&share) {
                    found.push([share, height]);
                }
            });
        }
        found.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        let end = end.unwrap_or_else(|| surface.height(patch, to));
        let mut crossed = Vec::new();
        for &[a, b, c] in bumps {
            let [mut first, mut last] = [[f64::INFINITY; 2], [f64::NEG_INFINITY; 2]];
            for triangle in [[a, b, c], [c, b, a]] {
                walk.crossings(&triangle, |share, height| {
                    first = if share < first[0] { [share, height] } else { first };
                    last = if share > last[0] { [share, height] } else { last };
                });
            }
            if first[0] < 1.0 + walk.cell && last[0] > -walk.cell {
                crossed.push([first, last]);
            }
        }
        if crossed.is_empty() {
            return end;
        }
        let baked = [&[[0.0, surface.height(patch, from)]], &found[..], &[[1.0, end]]].concat();
        let height_at = |share: f64| {
            let next = baked[1..baked.len() - 1].partition_point(|at| at[0] < share) + 1;
            let under =
                crossed.iter().filter(|[a, b]| (a[0] - 1e-6..=b[0] + 1e-6).contains(&share));
            let floors = under.map(|&ends| height_between(ends, share));
            self.over_bumps(height_between([baked[next - 1], baked[next]], share), floors)
        };
        found.iter_mut().for_each(|[share, height]| *height = height_at(*share));
        for &[[first, _], [last, _]] in &crossed {
            // A cell before and after a bump, the route is back on the baked surface.
            let shares = [first - walk.cell, first, last, last + walk.cell];
            found.extend(shares.into_iter().filter(on_the_way).map(|at| [at, height_at(at)]));
        }
        found.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        height_at(1.0)
    }

    /// Anything higher above the surface is another storey.
    fn tallest_bump(&self) -> f64 {
        self.tolerances.height / 2.0
    }

    /// Whether the surface is at one given height all over a polygon.
    #[inline]
    pub(crate) fn is_level_at(&self, polygon: u32, height: f64) -> bool {
        let patch = self.polygon(polygon).patch;
        self.terrain.surface.level(patch) == Some(height) && self.bumps(patch).is_empty()
    }

    #[inline]
    fn bumps(&self, patch: u32) -> &[[Vec3; 3]] {
        self.terrain.bumps[patch as usize].get_or_init(|| {
            let patch = self.terrain.surface.triangles(patch);
            let boxes: Vec<_> = patch.iter().map(box_of).collect();
            let outline = box_around(patch.iter().flatten().copied().map(plan));
            let pokes_through = |floor: &&[Vec3; 3]| {
                let [low, high] = box_of(floor);
                patch.iter().zip(&boxes).any(|(triangle, &[least, most])| {
                    high.cmpge(least).all()
                        && low.cmple(most + Vec3::Y * self.tallest_bump() as f32).all()
                        && rise_over(floor, triangle).is_some_and(|[least, most]| {
                            most > LEVEL && least <= self.tallest_bump()
                        })
                })
            };
            self.terrain.ground.within(outline).filter(pokes_through).copied().collect()
        })
    }
}

/// The height at `share` of the line between two points, each a share and a height.
fn height_between([[first, from], [last, to]]: [[f64; 2]; 2], share: f64) -> f64 {
    from + (to - from) * ((share - first) / (last - first).max(1e-12)).clamp(0.0, 1.0)
}

fn box_of(&[a, b, c]: &[Vec3; 3]) -> [Vec3; 2] {
    [a.min(b).min(c), a.max(b).max(c)]
}

/// The least and the most that `floor` rises above `triangle`, if they overlap in plan view.
fn rise_over(floor: &[Vec3; 3], triangle: &[Vec3; 3]) -> Option<[f64; 2]> {
    let [a, b, c] = triangle.map(plan);
    let overlap = clip_triangle(floor, [(b, a), (c, b), (a, c)].into_iter());
    let rise = |point: &DVec3| Some(point.y - height_in(triangle, point.xz(), 1.0)?);
    let rises = overlap.iter().filter_map(rise).map(|rise| [rise; 2]);
    rises.reduce(|[least, most], [rise, _]| [least.min(rise), most.max(rise)])
}

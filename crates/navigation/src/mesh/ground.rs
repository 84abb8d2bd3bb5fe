//! The level's own floor. The baked surface floats above it and smooths over steps.

use std::sync::OnceLock;

use glam::{DVec2, DVec3, UVec2, Vec3, Vec3Swizzles};

use crate::mesh::box_grid::BoxGrid;
use crate::mesh::{Location, Mesh, Terrain};
use crate::plane::{box_around, height_in, plan};

pub struct Ground {
    triangles: Vec<[Vec3; 3]>,
    /// Built on first use: a detailed level has many triangles, and loading should be quick.
    grid: OnceLock<BoxGrid>,
    /// For each patch.
    levels: Vec<OnceLock<Level>>,
}

/// Where the floor under a patch is at one height. The patch's box is cut into eight by eight.
#[derive(Clone)]
struct Level {
    height: f64,
    low: DVec2,
    cells_per_metre: DVec2,
    /// A bit for each cell that may have floor at some other height.
    uneven: u64,
}

impl Level {
    #[inline]
    fn cell(&self, point: DVec2) -> UVec2 {
        ((point - self.low) * self.cells_per_metre).as_uvec2().min(UVec2::splat(7))
    }
}

impl Ground {
    pub fn new(triangles: Vec<[Vec3; 3]>, patches: usize) -> Self {
        Self { triangles, grid: OnceLock::new(), levels: vec![OnceLock::new(); patches] }
    }

    fn grid(&self) -> &BoxGrid {
        self.grid.get_or_init(|| {
            let boxes: Vec<_> =
                self.triangles.iter().map(|triangle| box_around(triangle.map(plan))).collect();
            BoxGrid::new(&boxes)
        })
    }

    /// Each triangle that meets a box, and a few more.
    pub fn within(&self, bounds: [DVec2; 2]) -> impl Iterator<Item = &[Vec3; 3]> {
        let mut found: Vec<u32> = self.grid().within(bounds).collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|triangle| &self.triangles[triangle as usize])
    }

    fn highest(&self, point: DVec2, lowest: f64, highest: f64) -> Option<f64> {
        (self.grid().at(point).iter())
            .filter_map(|&triangle| height_in(&self.triangles[triangle as usize], point, 1e-6))
            .filter(|height| (lowest..=highest).contains(height))
            .reduce(f64::max)
    }
}

impl Mesh {
    /// The height of the floor at `point`, on the storey that it stands for.
    pub fn height(&self, point: DVec3) -> Option<f64> {
        Some(self.ground_height(point.xz(), self.position(self.locate(point)?).y))
    }

    pub fn floor_under(&self, location: Location) -> f64 {
        let patch = self.polygon(location.polygon).patch;
        let level = self.terrain.ground.levels[patch as usize].get_or_init(|| self.level(patch));
        let cell = level.cell(location.point);
        match level.uneven >> (8 * cell.y + cell.x) & 1 {
            0 => level.height,
            _ => self.ground_height(location.point, self.position(location).y),
        }
    }

    fn level(&self, patch: u32) -> Level {
        let Terrain { surface, ground, .. } = &*self.terrain;
        let triangles = surface.triangles(patch);
        let [low, high] = box_around(triangles.iter().flatten().copied().map(plan));
        let centre = triangles[0].map(plan).iter().sum::<DVec2>() / 3.0;
        let floor = self.ground_height(centre, surface.height(patch, centre));
        let margin = self.tolerances.height.max(2.0 * self.tolerances.climb);
        let heights = || triangles.iter().flatten().map(|corner| f64::from(corner.y));
        let storey =
            [heights().fold(floor, f64::min) - margin, heights().fold(floor, f64::max) + margin];
        let mut level =
            Level { height: floor, low, cells_per_metre: 8.0 / (high - low), uneven: 0 };
        let mut floored = 0;
        for triangle in ground.within([low, high]) {
            let [least, most] = box_around(triangle.map(plan));
            let heights = triangle.map(|corner| f64::from(corner.y));
            if (least.cmpgt(high) | most.cmplt(low)).any()
                || heights.iter().all(|&height| height < storey[0])
                || heights.iter().all(|&height| height > storey[1])
            {
                continue;
            }
            let (first, last) = (level.cell(least), level.cell(most));
            let columns = (2 << last.x) - (1 << first.x);
            let cells = if heights == [floor; 3] { &mut floored } else { &mut level.uneven };
            (first.y..=last.y).for_each(|row| *cells |= columns << (8 * row));
        }
        if level.uneven != 0 {
            level.uneven |= !floored;
        }
        level
    }

    /// The floor at `point`, given the height of the baked surface there or nearby.
    fn ground_height(&self, point: DVec2, surface: f64) -> f64 {
        let (lift, height) = (self.tolerances.lift, self.tolerances.height);
        // A floor has headroom, so no other storey lies within half an agent's height of it.
        let (expected, margin) = (surface - lift, (height / 2.0).max(self.tolerances.climb));
        self.terrain.ground.highest(point, expected - margin, expected + margin).unwrap_or(expected)
    }
}

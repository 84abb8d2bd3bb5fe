//! The level's own floor. The baked surface floats above it and smooths over steps.

use std::sync::OnceLock;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::mesh::box_grid::BoxGrid;
use crate::mesh::{Location, Mesh, Terrain};
use crate::plane::{box_around, height_in, plan};

pub struct Ground {
    triangles: Vec<[Vec3; 3]>,
    /// Built on first use: a detailed level has many triangles, and loading should be quick.
    grid: OnceLock<BoxGrid>,
    /// For each patch, the floor's height if that is the same all over it.
    levels: Vec<OnceLock<Option<f64>>>,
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

    pub(crate) fn floor_under(&self, location: Location) -> f64 {
        let patch = self.polygon(location.polygon).patch;
        self.terrain.ground.levels[patch as usize]
            .get_or_init(|| self.level(patch))
            .unwrap_or_else(|| self.ground_height(location.point, self.position(location).y))
    }

    /// The floor's height under a patch, if every triangle near it lies at that one.
    fn level(&self, patch: u32) -> Option<f64> {
        let Terrain { surface, ground, .. } = &*self.terrain;
        let triangles = surface.triangles(patch);
        let [low, high] = box_around(triangles.iter().flatten().copied().map(plan));
        let centre = triangles[0].map(plan).iter().sum::<DVec2>() / 3.0;
        let floor = self.ground_height(centre, surface.height(patch, centre));
        let margin = self.tolerances.height.max(2.0 * self.tolerances.climb);
        let apart = |triangle: &[Vec3; 3]| {
            let [least, most] = box_around(triangle.map(plan));
            let rises = triangle.map(|corner| f64::from(corner.y) - floor);
            (least.cmpgt(high) | most.cmplt(low)).any()
                || [1.0, -1.0].iter().any(|up| rises.iter().all(|rise| up * rise > margin))
                || rises == [0.0; 3]
        };
        let mut near = ground.grid().near(low.midpoint(high), (high - low).max_element() / 2.0);
        near.all(|triangle| apart(&ground.triangles[triangle as usize])).then_some(floor)
    }

    /// The floor at `point`, given the height of the baked surface there or nearby.
    fn ground_height(&self, point: DVec2, surface: f64) -> f64 {
        let (lift, height) = (self.tolerances.lift, self.tolerances.height);
        // A floor has headroom, so no other storey lies within half an agent's height of it.
        let (expected, margin) = (surface - lift, (height / 2.0).max(self.tolerances.climb));
        self.terrain.ground.highest(point, expected - margin, expected + margin).unwrap_or(expected)
    }
}

//! The level's own floor. The baked surface floats above it and smooths over steps.

use std::sync::OnceLock;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use crate::grid::BoxGrid;
use crate::locate::Place;
use crate::mesh::Mesh;
use crate::plane::{box_around, plan, sample_triangle};

pub struct Ground {
    triangles: Vec<[Vec3; 3]>,
    /// Built on first use: a detailed level has many triangles, and routes need none of them.
    grid: OnceLock<BoxGrid>,
}

impl Ground {
    pub fn new(triangles: Vec<[Vec3; 3]>) -> Self {
        Self { triangles, grid: OnceLock::new() }
    }

    fn highest(&self, point: DVec2, lowest: f64, highest: f64) -> Option<f64> {
        let grid = self.grid.get_or_init(|| {
            let boxes: Vec<_> =
                self.triangles.iter().map(|triangle| box_around(triangle.map(plan))).collect();
            BoxGrid::new(&boxes)
        });
        grid.near(point, 0.0)
            .filter_map(|triangle| sample_triangle(&self.triangles[triangle as usize], point))
            .filter(|(inside, height)| *inside > -1e-6 && (lowest..=highest).contains(height))
            .map(|(_, height)| height)
            .reduce(f64::max)
    }
}

impl Mesh {
    /// The height of the floor at `point`, on the storey that it stands for.
    pub fn height(&self, point: DVec3) -> Option<f64> {
        Some(self.ground_height(point.xz(), self.position(self.locate(point)?).y))
    }

    pub(crate) fn floor_under(&self, place: Place) -> f64 {
        self.ground_height(place.point, self.position(place).y)
    }

    /// The floor at `point`, given the height of the baked surface there or nearby.
    fn ground_height(&self, point: DVec2, surface: f64) -> f64 {
        let (lift, height) = (self.tolerances.lift, self.tolerances.height);
        // A floor has headroom, so no other storey lies within half an agent's height of it.
        let (expected, margin) = (surface - lift, (height / 2.0).max(self.tolerances.climb));
        self.ground.highest(point, expected - margin, expected + margin).unwrap_or(expected)
    }
}

//! Captured blend shapes, laid over the animated morph weights.

use super::lanes::F;
use super::{Column, Context, NOBODY, Posing, Solver};

/// Columns: the shapes.
pub struct Face {
    /// A morph, a shape that drives it, and by how much; in order of morph.
    pub routes: Vec<(usize, usize, f32)>,
}

impl Solver for Face {
    fn moves(&self) -> Vec<usize> {
        Vec::new()
    }

    fn solve(&self, _: &mut Posing, _: &Context) -> F {
        NOBODY
    }

    fn shape(&self, columns: &[Column], row: usize, weight: f32, morphs: &mut [f32]) {
        for routes in self.routes.chunk_by(|a, b| a.0 == b.0).filter(|_| weight > 0.0) {
            let term = |&(_, shape, gain): &(usize, usize, f32)| {
                columns[0].get::<1>(row, shape)[0] as f32 * gain
            };
            if let Some(sum) =
                routes.iter().map(term).filter(|term| term.is_finite()).reduce(|a, b| a + b)
            {
                let morph = &mut morphs[routes[0].0];
                *morph = *morph * (1.0 - weight) + sum * weight;
            }
        }
    }
}

//! Pose modifiers: an ordered stack that corrects the blended pose in model space.
//!
//! Each solver works at full strength. The stack then blends the joints that it moved, in local
//! space, by the modifier's weight.

mod bending;
mod ccd;
mod columns;
mod fabrik;
mod face;
mod feet;
mod footing;
mod jiggle;
mod joint_limits;
mod lanes;
mod least_squares;
mod leg;
mod look_at;
mod posing;
mod ragdoll;
mod stage;
mod two_bone;

pub use ccd::Ccd;
pub use columns::Column;
pub use fabrik::Fabrik;
pub use face::Face;
pub use feet::Feet;
pub use footing::Lock;
pub use jiggle::{Jiggle, Spring};
pub use joint_limits::Limit;
pub use leg::Leg;
pub use look_at::LookAt;
pub use ragdoll::{Body, Ragdoll};
pub use stage::{Entry, Locals, Stage};
pub use two_bone::{Limb, TwoBone};

use columns::Group;
use lanes::F;
use posing::Posing;

/// What a solver is given besides the pose.
pub struct Context<'a> {
    group: &'a Group,
    /// The modifier's own, after its weight, in the order in which its Python class declares them.
    columns: &'a [Column<'a>],
    /// In a step, its seconds: memory advances by them before it is used.
    dt: Option<f64>,
    /// (N, rays, 4) a distance and a normal for each ray that Python was asked about.
    answers: Column<'a>,
}

pub trait Solver: Send + Sync {
    /// The joints whose local transforms it changes.
    fn moves(&self) -> Vec<usize>;

    /// The lowest of the other joints that it looks at.
    fn reads(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Corrects the pose, and returns the mask of the characters that have something to aim at.
    fn solve(&self, pose: &mut Posing, context: &Context) -> F;

    /// The column with a further weight for each of `moves`.
    fn joint_weights(&self) -> Option<usize> {
        None
    }

    /// Writes to `rays` (N, rays, 7) each origin, direction and length that Python must answer.
    fn ask(&self, _pose: &mut Posing, _context: &Context, _rays: Column) {}

    /// Corrects one character's morph weights.
    fn shape(&self, _columns: &[Column], _row: usize, _weight: f32, _morphs: &mut [f32]) {}
}

const NOBODY: F = F::ZERO;

fn everybody() -> F {
    !NOBODY
}

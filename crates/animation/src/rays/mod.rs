//! Rays against the ground and against hitboxes, in world space.

mod beam;
mod fan;
mod ground;
mod group;
mod hitboxes;
mod packet;
mod packet_tree;
mod scan;
mod shapes;

use glam::DVec3;

pub use beam::{Details, Hits, Sensor};
pub use ground::Ground;
pub use group::Group;
pub use hitboxes::{Hitboxes, Posed};
pub use scan::{Scan, Targets};
pub use shapes::{Compound, Solid, Sphere, nearest};

/// Rays in one job for the thread pool, and the most in a fan.
const JOB_RAYS: usize = fan::Packets::BITS as usize * crate::simd::LANES;

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: DVec3,
    /// A unit vector.
    pub direction: DVec3,
    /// May be infinite.
    pub length: f64,
}

impl Ray {
    fn at(&self, distance: f64) -> DVec3 {
        self.origin + self.direction * distance
    }
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub distance: f64,
    /// A unit vector, on the side from which the ray came.
    pub normal: DVec3,
    /// Which triangle, or which solid of a compound.
    pub part: usize,
}

/// `answer(i)` for each `i` below `count`, on the thread pool.
pub fn cast_all<T: Send>(count: usize, answer: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let job = |job: usize| {
        (job * JOB_RAYS..count.min((job + 1) * JOB_RAYS)).map(&answer).collect::<Vec<_>>()
    };
    amble_threads::map(count.div_ceil(JOB_RAYS), job).into_iter().flatten().collect()
}

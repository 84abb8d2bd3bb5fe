//! Turning a joint, and some above it, towards a point.

use glam::Vec3;

use super::lanes::{F, Q, V};
use super::{Context, NOBODY, Posing, Solver};

/// Columns: target.
pub struct LookAt {
    /// From the top down, each with its share of the turn that is left when its time comes.
    pub chain: Vec<(usize, f32)>,
    /// The joint that looks, and its forward axis in its own space.
    pub eye: (usize, Vec3),
    /// Radians from where the joint looked before.
    pub max_angle: f32,
}

impl Solver for LookAt {
    fn moves(&self) -> Vec<usize> {
        self.chain.iter().map(|&(joint, _)| joint).collect()
    }

    fn reads(&self) -> Vec<usize> {
        vec![self.eye.0]
    }

    fn solve(&self, pose: &mut Posing, &Context { group, columns, .. }: &Context) -> F {
        let Some((target, aimed)) = group.points(columns[0], 0) else { return NOBODY };
        let ((eye, forward), up) = (self.eye, V::splat(Vec3::Y));
        let centre = pose.frame(eye).vector(forward).unit();
        let (sin, cos) = libm::sincosf(self.max_angle);
        for &(joint, share) in &self.chain {
            let frame = pose.frame(eye);
            let (mut wanted, distance) = (target - frame.origin).split();
            let outside = wanted.dot(centre).simd_lt(F::splat(cos)) & distance.simd_gt(F::ZERO);
            if outside.any() {
                let aside = centre.cross(wanted);
                let aside = aside.or(aside.length().simd_gt(F::splat(1e-5)), up).square_to(centre);
                let rim = centre * F::splat(cos) + aside.cross(centre) * F::splat(sin);
                wanted = rim.or(outside, wanted);
            }
            let turn = Q::between(frame.vector(forward).unit(), wanted, up);
            pose.turn(
                joint,
                if share < 1.0 { turn.with_half_angle(|half| half * share) } else { turn },
            );
        }
        aimed
    }
}

//! Rigid bodies' world transforms, as a local pose.

use glam::{Quat, Vec3};

use super::lanes::{F, Q, V};
use super::{Context, NOBODY, Posing, Solver};

pub struct Body {
    pub joint: usize,
    /// Its place in the columns.
    pub place: usize,
    /// The joint's rotation and position in the body's space.
    pub offset: (Quat, Vec3),
    /// Whether the joint goes where the body is. Otherwise it only turns, and its bone keeps its length.
    pub travels: bool,
}

/// Columns: each body's position, its rotation and its weight.
pub struct Ragdoll {
    /// Parents first.
    pub bodies: Vec<Body>,
}

impl Solver for Ragdoll {
    fn moves(&self) -> Vec<usize> {
        let mut joints = vec![0; self.bodies.len()];
        self.bodies.iter().for_each(|body| joints[body.place] = body.joint);
        joints
    }

    fn joint_weights(&self) -> Option<usize> {
        Some(2)
    }

    fn solve(&self, pose: &mut Posing, &Context { group, columns, .. }: &Context) -> F {
        let mut driven = NOBODY;
        for body in &self.bodies {
            let Some((rotation, given)) = group.rotations(columns[1], body.place) else { continue };
            pose.orient(body.joint, rotation * Q::splat(body.offset.0), given);
            driven |= given;
            if let Some((point, placed)) =
                group.points(columns[0], body.place).filter(|_| body.travels)
            {
                let by =
                    point + rotation.rotate(V::splat(body.offset.1)) - pose.position(body.joint);
                pose.shift(body.joint, by, given & placed);
            }
        }
        driven
    }
}

//! Modifiers' settings. `amble.runtime.modifiers` checks them and works out their defaults.

use amble_animation::modifiers::{self as kinds, Body, Leg, Limb, Limit, Lock, Spring};
use glam::{DQuat, Quat};
use pyo3::prelude::*;

use crate::rays::Ground;
use crate::rig::Rig;

type Vector = [f32; 3];
/// The three joints, the way that the middle one bends, and what counts as straight.
type LimbFields = ([usize; 3], Vector, f32);
/// A limb; for each point of its sole, joints with weights and points; and two flags of `Leg`.
type LegFields = (LimbFields, Vec<Vec<(usize, f32, Vector)>>, bool, bool);
/// "free", "hinge" or "cone"; the rest rotation; the axis; and the two angles.
type LimitFields = (String, [f64; 4], [f64; 3], f64, f64);

fn to_limb((joints, bend, straight): LimbFields) -> Limb {
    Limb { joints, bend: bend.into(), straight }
}

fn to_leg((limb, sole, supple, loose): LegFields) -> Leg {
    let term = |&(joint, weight, point): &(usize, f32, Vector)| (joint, weight, point.into());
    let sole = sole.iter().map(|terms| terms.iter().map(term).collect()).collect();
    Leg { limb: to_limb(limb), sole, supple, loose }
}

fn to_limit((kind, rest, axis, first, second): LimitFields) -> Limit {
    let (rest, axis) = (DQuat::from_array(rest), axis.into());
    match kind.as_str() {
        "hinge" => Limit::Hinge { rest, axis, low: first, high: second },
        "cone" => Limit::Cone { rest, axis, swing: first, twist: second },
        _ => Limit::Free,
    }
}

#[pyclass(frozen, module = "amble._native")]
pub struct Solver {
    pub solver: Box<dyn kinds::Solver>,
    pub moves: Vec<usize>,
}

impl Solver {
    fn of(solver: impl kinds::Solver + 'static) -> Self {
        Self { moves: solver.moves(), solver: Box::new(solver) }
    }
}

#[pymethods]
impl Solver {
    #[staticmethod]
    fn two_bone(limb: LimbFields, softness: f32) -> Self {
        Self::of(kinds::TwoBone { limb: to_limb(limb), softness })
    }

    #[staticmethod]
    fn look_at(chain: Vec<(usize, f32)>, eye: usize, forward: Vector, max_angle: f32) -> Self {
        Self::of(kinds::LookAt { chain, eye: (eye, forward.into()), max_angle })
    }

    #[staticmethod]
    fn fabrik(chain: Vec<usize>, iterations: usize, tolerance: f64) -> Self {
        Self::of(kinds::Fabrik { chain, iterations, tolerance })
    }

    #[staticmethod]
    fn ccd(
        rig: &Rig,
        joints: Vec<(usize, LimitFields)>,
        effectors: Vec<usize>,
        iterations: usize,
        tolerance: f64,
    ) -> Self {
        let joints: Vec<_> =
            joints.into_iter().map(|(joint, limit)| (joint, to_limit(limit))).collect();
        Self::of(kinds::Ccd::new(&rig.0, &joints, &effectors, iterations, tolerance))
    }

    /// `limits` has the floor, the greatest step and the greatest slope.
    #[staticmethod]
    fn feet(
        legs: Vec<LegFields>,
        pelvis: usize,
        ground: Option<&Ground>,
        limits: (f32, f32, f32),
        smoothing: f64,
        lock: Option<(f32, f32)>,
    ) -> Self {
        let (legs, (floor, max_step, max_slope)) = (legs.into_iter().map(to_leg).collect(), limits);
        let (ground, lock) = (
            ground.map(|ground| ground.0.clone()),
            lock.map(|(height, slide)| Lock { height, slide }),
        );
        Self::of(kinds::Feet { legs, pelvis, ground, floor, max_step, max_slope, smoothing, lock })
    }

    #[staticmethod]
    fn jiggle(springs: Vec<(usize, Vector, f64, f64, f64)>, gravity: [f64; 3], jump: f64) -> Self {
        let springs = springs.into_iter().map(|(joint, tip, rate, damping, slack)| Spring {
            joint,
            tip: tip.into(),
            rate,
            damping,
            slack,
        });
        Self::of(kinds::Jiggle { springs: springs.collect(), gravity: gravity.into(), jump })
    }

    #[staticmethod]
    fn ragdoll(bodies: Vec<(usize, [f32; 4], Vector, bool)>) -> Self {
        let bodies =
            bodies.into_iter().enumerate().map(|(place, (joint, rotation, position, travels))| {
                Body {
                    joint,
                    place,
                    offset: (Quat::from_array(rotation), position.into()),
                    travels,
                }
            });
        let mut bodies: Vec<_> = bodies.collect();
        bodies.sort_by_key(|body| body.joint);
        Self::of(kinds::Ragdoll { bodies })
    }

    #[staticmethod]
    fn face(routes: Vec<(usize, usize, f32)>) -> Self {
        Self::of(kinds::Face { routes })
    }
}

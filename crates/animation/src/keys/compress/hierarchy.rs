//! Coding translations and rotations from the root down, each against its parent's coded pose.
//!
//! A joint undoes what it can of the error above it, so errors do not add up along a chain, and a
//! joint needs only the precision of its own bone and not that of the whole limb.

use glam::{Affine3A, Mat3A, Quat, Vec2, Vec3, Vec3A, Vec4};

use super::basis::Basis;
use super::coder::Coded;
use super::deviation::{Deviation, matrix, radii, sizes};
use super::leverage::{Leverage, chain_sums};
use super::measure::Source;
use super::tune;
use crate::rig::NO_JOINT;
use crate::transform::Transform;

/// A frame that is over its limit before it is rounded may go this much further. The final
/// measurement then decides.
const LENIENCE: f32 = 0.08;
/// The share of its limit that a joint may use above a coded translation, which needs the rest.
const SHARE_ABOVE_TRANSLATION: f32 = 0.6;

/// One joint's rotation, translation and scale: a value for each frame, or one for all.
pub struct Motion {
    pub values: [Vec<Vec4>; 3],
    /// Whether the rotation and the translation are to be coded.
    pub coded: [bool; 2],
}

fn at<T: Copy>(values: &[T], frame: usize) -> T {
    values[frame.min(values.len() - 1)]
}

impl Motion {
    pub fn still(local: &Transform) -> Self {
        let values =
            [local.rotation.into(), local.translation.extend(0.0), local.scale.extend(0.0)];
        Self { values: values.map(|value| vec![value]), coded: [false; 2] }
    }

    fn local(&self, frame: usize) -> Transform {
        let [rotation, translation, scale] = self.values.each_ref().map(|each| at(each, frame));
        let (translation, scale) = (translation.truncate(), scale.truncate());
        Transform { rotation: Quat::from_vec4(rotation), translation, scale }
    }
}

/// A joint that takes on another's error with no turn of its own to undo it, or the first below
/// that has one.
struct Follower {
    joint: usize,
    /// Its parent's place among the followers, after the joint that leads them.
    parent: usize,
    share: f32,
}

pub struct Hierarchy<'a> {
    parents: &'a [usize],
    children: Vec<Vec<usize>>,
    motions: &'a [Motion],
    /// How many times tighter than usual each frame's limits are.
    care: &'a [f32],
    error: f32,
    /// How far each joint's own position may be off. The rest of `error` is for its shell.
    limits: Vec<f32>,
    /// For each joint, at each frame or once for all: its true local matrix, its true axes in
    /// model space, and its shell.
    locals: Vec<Vec<Affine3A>>,
    axes: Vec<Vec<Mat3A>>,
    shells: Vec<Vec<Vec3A>>,
    /// For each joint that has been coded and has children still to come, at each frame.
    deviations: Vec<Vec<Deviation>>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(
        source: &'a Source,
        leverage: &Leverage,
        motions: &'a [Motion],
        error: f32,
        care: &'a [f32],
    ) -> Self {
        let parents = source.parents;
        let mut children = vec![Vec::new(); parents.len()];
        let (mut locals, mut axes, mut shells) = (Vec::new(), Vec::<Vec<Mat3A>>::new(), Vec::new());
        for (joint, (motion, &parent)) in motions.iter().zip(parents).enumerate() {
            let frames = motion.values.iter().map(Vec::len).max().unwrap_or(1);
            let local: Vec<_> = (0..frames).map(|frame| matrix(motion.local(frame))).collect();
            let above = axes.get(parent).map_or(&[Mat3A::IDENTITY][..], |above| above);
            let own = (0..frames.max(above.len())).map(|f| at(above, f) * at(&local, f).matrix3);
            let own: Vec<_> = own.collect();
            let shell = |&axes: &Mat3A| radii(axes, source.largest[joint], source.shell);
            shells.push(own.iter().map(shell).collect());
            axes.push(own);
            locals.push(local);
            children.get_mut(parent).into_iter().for_each(|siblings| siblings.push(joint));
        }
        // What lies along a bone cannot be undone, so each bone is allowed a little more.
        let bones: Vec<f32> =
            leverage.lengths.iter().map(|&length| f32::from(length > 0.0)).collect();
        let limit = |(above, below): (f32, f32)| {
            error
                * tune(4, 0.7)
                * libm::powf(
                    (above + tune(9, 0.01)) / (above + tune(9, 0.01) + below),
                    tune(5, 0.25),
                )
        };
        let limits = chain_sums(parents, &bones).into_iter().map(limit).collect();
        let deviations = vec![Vec::new(); parents.len()];
        Self { parents, children, motions, care, error, limits, locals, axes, shells, deviations }
    }

    /// Each joint's rotation and translation, where they are to be coded.
    pub fn code(mut self) -> Vec<[Option<Coded>; 2]> {
        (0..self.parents.len()).map(|joint| self.code_joint(joint)).collect()
    }

    fn code_joint(&mut self, joint: usize) -> [Option<Coded>; 2] {
        let mut locals: Vec<_> =
            (0..self.care.len()).map(|f| self.motions[joint].local(f)).collect();
        let [turns, travels] = self.motions[joint].coded;
        let followers = if turns || travels { self.followers(joint) } else { Vec::new() };
        let mut judge = Judge { hierarchy: self, joint, followers, found: Vec::new() };
        let translation = travels.then(|| judge.code_translation(&mut locals));
        let rotation = turns.then(|| judge.code_rotation(&mut locals));
        if !self.children[joint].is_empty() {
            let found = locals.iter().enumerate().map(|(f, &got)| self.deviation(joint, f, got));
            self.deviations[joint] = found.collect();
        }
        let parent = self.parents[joint];
        if parent != NO_JOINT && self.children[parent].last() == Some(&joint) {
            self.deviations[parent] = Vec::new();
        }
        [rotation, translation]
    }

    fn followers(&self, leader: usize) -> Vec<Follower> {
        let mut all = vec![Follower { joint: leader, parent: 0, share: 1.0 }];
        let mut parent = 0;
        while let Some(&Follower { joint, share, .. }) = all.get(parent) {
            if parent == 0 || !self.motions[joint].coded[0] {
                let travels = parent > 0 && self.motions[joint].coded[1];
                let share = if travels { share.min(SHARE_ABOVE_TRANSLATION) } else { share };
                all.extend(self.children[joint].iter().map(|&joint| Follower {
                    joint,
                    parent,
                    share,
                }));
            }
            parent += 1;
        }
        all.split_off(1)
    }

    /// The true axes and the deviation of a joint's parent.
    #[inline]
    fn above(&self, joint: usize, frame: usize) -> (Mat3A, Deviation) {
        match self.parents[joint] {
            NO_JOINT => (Mat3A::IDENTITY, Deviation::NONE),
            parent => (at(&self.axes[parent], frame), self.deviations[parent][frame]),
        }
    }

    #[inline]
    fn deviation(&self, joint: usize, frame: usize, got: Transform) -> Deviation {
        let (axes, above) = self.above(joint, frame);
        above.child(&axes, &at(&self.locals[joint], frame), &matrix(got))
    }
}

/// Codes one joint, by what each value would do to it and to its followers.
struct Judge<'a> {
    hierarchy: &'a Hierarchy<'a>,
    joint: usize,
    followers: Vec<Follower>,
    found: Vec<Deviation>,
}

/// What a point at `arm` adds to the cost of each axis of turning.
fn inertia(arm: Vec3A) -> Mat3A {
    Mat3A::IDENTITY * arm.length_squared() - Mat3A::from_cols(arm * arm.x, arm * arm.y, arm * arm.z)
}

impl Judge<'_> {
    /// The largest share that is used of a shell's limit, and of a position's, if the joint has
    /// `got` at `frame`.
    fn strain(&mut self, frame: usize, got: Transform) -> Vec2 {
        let tree = self.hierarchy;
        let on_shell = |joint: usize, deviation: &Deviation| {
            deviation.on_shell(at(&tree.shells[joint], frame)) / tree.error
        };
        let own = tree.deviation(self.joint, frame, got);
        let mut worst = Vec2::new(on_shell(self.joint, &own), 0.0);
        self.found.clear();
        self.found.push(own);
        for &Follower { joint, parent, share } in &self.followers {
            let mut deviation = self.found[parent].carried(&at(&tree.locals[joint], frame));
            let [turns, travels] = tree.motions[joint].coded;
            if turns || travels {
                worst.y = worst.y.max(deviation.offset.length() / (tree.limits[joint] * share));
            }
            if travels {
                deviation.offset = Vec3A::ZERO;
            }
            if !turns {
                let share = if travels { SHARE_ABOVE_TRANSLATION } else { share };
                worst.x = worst.x.max(on_shell(joint, &deviation) / share);
            }
            self.found.push(deviation);
        }
        worst * tree.care[frame]
    }

    /// Where each follower is in the joint's space, and how far it may be off.
    fn points(&self, frame: usize) -> impl Iterator<Item = (Vec3A, f32)> {
        let tree = self.hierarchy;
        let mut places = vec![Affine3A::IDENTITY];
        self.followers.iter().map(move |&Follower { joint, parent, share }| {
            let place = places[parent] * at(&tree.locals[joint], frame);
            places.push(place);
            (place.translation, tree.limits[joint] * share)
        })
    }

    fn code_translation(&mut self, locals: &mut [Transform]) -> Coded {
        let (tree, joint) = (self.hierarchy, self.joint);
        let size = (0..locals.len()).map(|f| sizes(tree.above(joint, f).0).max_element());
        let size = Some(size.fold(0.0, f32::max)).filter(|&size| size > 1e-12).unwrap_or(1.0);
        let unit = tune(10, 1.5) * tree.limits[joint] / size;
        let aim = |(frame, local): (usize, &Transform)| {
            let offset = tree.deviation(joint, frame, *local).offset;
            let shift = tree.above(joint, frame).0.inverse() * offset;
            // Under a parent that has all but vanished, no fair shift undoes the error.
            let shift = if shift.length() < 4.0 * unit { shift } else { Vec3A::ZERO };
            (local.translation - Vec3::from(shift)).extend(0.0)
        };
        let targets: Vec<Vec4> = locals.iter().enumerate().map(aim).collect();
        let turns = tree.motions[joint].coded[0];
        let mut strain = |frame: usize, value: Vec4| {
            let got = Transform { translation: value.truncate(), ..locals[frame] };
            let own = tree.deviation(joint, frame, got).offset.length() / tree.limits[joint];
            let own = Vec2::new(0.0, own * tree.care[frame]);
            if turns { own } else { own.max(self.strain(frame, got)) }
        };
        let coded = code(&targets, &Basis::plain(&targets, 3, unit), &mut strain);
        locals.iter_mut().zip(&coded.values).for_each(|(l, v)| l.translation = v.truncate());
        coded
    }

    fn code_rotation(&mut self, locals: &mut [Transform]) -> Coded {
        let aim = |(frame, &local): (usize, &Transform)| {
            let aimed = self.aimed(frame, local, tune(6, 1.0));
            let strain = self.strain(frame, aimed);
            if strain.x < tune(11, 0.8) {
                return aimed.rotation.into();
            }
            let upright = self.aimed(frame, local, 0.0);
            Vec4::from(
                if self.strain(frame, upright).max_element() < strain.max_element() {
                    upright
                } else {
                    aimed
                }
                .rotation,
            )
        };
        let targets: Vec<Vec4> = locals.iter().enumerate().map(aim).collect();
        let turned = |local: Transform, value: Vec4| Transform {
            rotation: Quat::from_vec4(value.normalize()),
            ..local
        };
        let basis = Basis::of_rotations(&targets, self.turning_cost());
        let coded = code(&targets, &basis, |f, value| self.strain(f, turned(locals[f], value)));
        locals.iter_mut().zip(&coded.values).for_each(|(l, &value)| *l = turned(*l, value));
        coded
    }

    /// The turn that best brings the shell, and by `pull` the followers, back to where they belong.
    fn aimed(&self, frame: usize, local: Transform, pull: f32) -> Transform {
        let (tree, joint) = (self.hierarchy, self.joint);
        let (deviation, own) = (tree.deviation(joint, frame, local), matrix(local).matrix3);
        let to_parent = tree.above(joint, frame).0.inverse();
        let shell = at(&tree.shells[joint], frame) * tune(7, 1.0);
        let shell = Vec3A::AXES.map(|axis| (axis * shell, 0.0));
        let (mut resistance, mut torque) = (Mat3A::ZERO, Vec3A::ZERO);
        for (point, pull) in shell.into_iter().chain(self.points(frame).map(|(p, _)| (p, pull))) {
            let (arm, off) = (own * point, deviation.axes * point + deviation.offset * pull);
            resistance += inertia(arm);
            torque -= arm.cross(to_parent * off);
        }
        let turn = resistance.inverse() * torque;
        // NaN, from a joint that is scaled to nothing, fails this too.
        let turn = if turn.length() < 0.5 { turn } else { Vec3A::ZERO };
        let rotation = (Quat::from_vec4((turn * 0.5).extend(1.0)) * local.rotation).normalize();
        Transform { rotation, ..local }
    }

    /// A first guess, on the coarse side, at the steps that a turn about each local axis costs.
    fn turning_cost(&self) -> Mat3A {
        let (tree, joint) = (self.hierarchy, self.joint);
        let size = |frame: &usize| sizes(at(&tree.axes[joint], *frame)).max_element();
        let frame = (0..tree.care.len()).max_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(0);
        let size = Some(size(&frame)).filter(|&size| size > 1e-12).unwrap_or(1.0);
        let arms: Vec<_> = self.points(frame).map(|(point, limit)| point * size / limit).collect();
        let squares = arms.iter().map(|arm| arm.length_squared());
        let share = squares.clone().fold(0.0, f32::max) / squares.sum::<f32>().max(1e-30);
        let shell =
            at(&tree.shells[joint], frame).max_element() * size / (tune(8, 0.6) * tree.error);
        let cost = arms.into_iter().map(inertia).sum::<Mat3A>() * share;
        (cost + Mat3A::IDENTITY * (shell * shell)) * (1.0 / (tune(12, 1.5) * tune(12, 1.5)))
    }
}

fn code(targets: &[Vec4], basis: &Basis, mut strain: impl FnMut(usize, Vec4) -> Vec2) -> Coded {
    Coded::new(targets, basis, |frame, value| {
        let found = strain(frame, value);
        found.max_element() <= 1.0
            || found.cmple((strain(frame, targets[frame]) + LENIENCE).max(Vec2::ONE)).all()
    })
}

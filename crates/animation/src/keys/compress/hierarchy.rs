//! Coding translations and rotations from the root down, each against its parent's coded pose.
//!
//! A joint undoes what it can of the error above it, so errors do not add up along a chain, and a
//! joint needs only the precision of its own bone and not that of the whole limb.

use glam::{Affine3A, Mat3A, Quat, Vec3A, Vec4};

use super::coder::Coded;
use super::deviation::{Deviation, SMALLEST_SIZE, matrix, radii, sizes};
use super::judge::Judge;
use super::leverage::{Leverage, chain_sums};
use super::measure::Source;
use super::pulse::Pulse;
use crate::rig::NO_JOINT;
use crate::transform::Transform;

/// The share of the bound for the position of the last joint in a chain.
const POSITION_SHARE: f32 = 0.7;
/// The share of its limit that a joint may use above a coded translation, which needs the rest.
pub const SHARE_ABOVE_TRANSLATION: f32 = 0.6;

/// One joint's rotation, translation and scale: a value for each frame, or one for all.
pub struct Motion {
    pub values: [Vec<Vec4>; 3],
    /// Whether the rotation and the translation are to be coded.
    pub coded: [bool; 2],
}

pub fn at<T: Copy>(values: &[T], frame: usize) -> T {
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
pub struct Follower {
    pub joint: usize,
    /// Its parent's place among the followers, after the joint that leads them.
    pub parent: usize,
    pub share: f32,
}

pub struct Hierarchy<'a> {
    parents: &'a [usize],
    largest: &'a [f32],
    pub pulse: &'a Pulse<'a>,
    children: Vec<Vec<usize>>,
    pub motions: &'a [Motion],
    /// How many times tighter than usual each frame's limits are.
    pub care: &'a [f32],
    pub error: f32,
    /// How far each joint's own position may be off. The rest of `error` is for its shell.
    pub limits: Vec<f32>,
    /// For each joint, at each frame or once for all: its true local matrix, its true axes in
    /// model space, and its shell.
    pub locals: Vec<Vec<Affine3A>>,
    pub axes: Vec<Vec<Mat3A>>,
    pub shells: Vec<Vec<Vec3A>>,
    /// For each joint that has been coded and has children still to come, at each frame.
    deviations: Vec<Vec<Deviation>>,
}

impl<'a> Hierarchy<'a> {
    pub fn new(
        source: &'a Source<'a>,
        leverage: &Leverage,
        motions: &'a [Motion],
        error: f32,
        care: &'a [f32],
    ) -> Self {
        let parents = source.parents;
        let mut children = vec![Vec::new(); parents.len()];
        let (mut locals, mut axes, mut shells) = (Vec::new(), Vec::<Vec<Mat3A>>::new(), Vec::new());
        for (joint, (motion, &parent)) in motions.iter().zip(parents).enumerate() {
            source.pulse.beat(care.len());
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
            error * POSITION_SHARE * ((above + 0.01) / (above + 0.01 + below)).sqrt().sqrt()
        };
        let limits = chain_sums(parents, &bones).into_iter().map(limit).collect();
        let deviations = vec![Vec::new(); parents.len()];
        let (largest, pulse) = (&source.largest[..], source.pulse);
        Self {
            parents,
            largest,
            pulse,
            children,
            motions,
            care,
            error,
            limits,
            locals,
            axes,
            shells,
            deviations,
        }
    }

    /// Each joint's rotation and translation, where they are to be coded.
    pub fn code(mut self) -> Vec<[Option<Coded>; 2]> {
        (0..self.parents.len()).map(|joint| self.code_joint(joint)).collect()
    }

    fn code_joint(&mut self, joint: usize) -> [Option<Coded>; 2] {
        self.pulse.beat(self.care.len());
        let mut locals: Vec<_> =
            (0..self.care.len()).map(|f| self.motions[joint].local(f)).collect();
        let [turns, travels] = self.motions[joint].coded;
        let followers = if turns || travels { self.followers(joint) } else { Vec::new() };
        let mut judge = Judge::new(self, joint, followers);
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

    /// Whether a joint is far smaller than at a neighbouring frame, or than at its largest. The turn
    /// that undoes an error there is large, and would show between frames or in a blend.
    pub fn is_vanishing(&self, joint: usize, frame: usize) -> bool {
        let size = |frame| sizes(at(&self.axes[joint], frame));
        let near = size(frame.saturating_sub(1)).max(size(frame + 1));
        size(frame).cmplt(near / 2.0).any()
            || size(frame).max_element() < self.largest[joint] * SMALLEST_SIZE
    }

    /// The true axes and the deviation of a joint's parent.
    #[inline]
    pub fn above(&self, joint: usize, frame: usize) -> (Mat3A, Deviation) {
        match self.parents[joint] {
            NO_JOINT => (Mat3A::IDENTITY, Deviation::NONE),
            parent => (at(&self.axes[parent], frame), self.deviations[parent][frame]),
        }
    }

    #[inline]
    pub fn deviation(&self, joint: usize, frame: usize, got: Transform) -> Deviation {
        let (axes, above) = self.above(joint, frame);
        above.child(&axes, &at(&self.locals[joint], frame), &matrix(got))
    }
}

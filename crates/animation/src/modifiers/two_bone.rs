//! Analytic IK for an arm or a leg.

use glam::Vec3;

use super::lanes::{F, Q, V, per_lane};
use super::{Context, NOBODY, Posing, Solver};

/// Three joints, each below the last. Any that lie between them keep their local transforms.
pub struct Limb {
    pub joints: [usize; 3],
    /// In the first joint's space: the way that the middle one goes when a straight limb bends.
    pub bend: Vec3,
    /// The sine of the angle within which the limb counts as straight.
    pub straight: f32,
}

impl Limb {
    /// Puts the end at `target`, or as near as it gets, with the middle towards `pole` if it is set.
    pub(super) fn reach(&self, pose: &mut Posing, target: V, pole: Option<(V, F)>, softness: f32) {
        let [start, middle, end] = self.joints;
        let (c, b, frame) = (pose.position(end), pose.position(middle), pose.frame(start));
        let ((upper, upper_length), (lower, lower_length)) =
            ((b - frame.origin).split(), (c - b).split());
        let upper = upper.or(upper_length.simd_gt(lower_length * 1e-6), lower);
        let (aim, distance) = (target - frame.origin).split();

        // A nearly straight limb says little of its plane, so the rig's own gradually takes over.
        let crook = upper.cross(lower);
        let doubt = (F::splat(self.straight) - crook.length()).max(F::ZERO) * 4.0;
        let hinge = (crook + frame.vector(self.bend).unit().cross(upper) * doubt).square_to(upper);

        let (longest, shortest) =
            (upper_length + lower_length, (upper_length - lower_length).abs());
        let span = soften(distance, longest, softness).min(longest).max(shortest);
        // The law of cosines by half angles, which keep their digits at both ends of the range.
        let (open, shut) =
            ((span - shortest) * (span + shortest), (longest - span) * (longest + span));
        let sin = (open.sqrt() * shut.sqrt()) * 2.0;
        let bent = (upper * (open - shut) + hinge.cross(upper) * sin).unit();
        pose.turn(middle, Q::between(lower, bent, hinge));

        let line = (upper * upper_length + bent * lower_length).unit();
        let mut swing = Q::between(line, aim, hinge);
        if let Some((pole, given)) = pole {
            let (wanted, sine) = (pole - frame.origin).unit().cross(aim).across(aim).split();
            let twisted = Q::about(aim, swing.rotate(hinge).across(aim).unit(), wanted) * swing;
            swing = twisted.or(given & sine.simd_gt(F::splat(1e-4)), swing);
        }
        pose.turn(start, swing);
    }
}

/// Eases the last `softness` of the reach, so that the limb does not snap straight.
fn soften(distance: F, longest: F, softness: f32) -> F {
    if softness == 0.0 {
        return distance;
    }
    let soft = longest * softness;
    let excess = (distance - (longest - soft)) / soft;
    let left = per_lane(|lane| libm::expf(-excess.as_array()[lane].max(0.0)));
    excess.simd_gt(F::ZERO).select(longest - soft * left, distance)
}

/// Columns: target, pole, end rotation.
pub struct TwoBone {
    pub limb: Limb,
    /// A share of the limb's length, from 0 to 1.
    pub softness: f32,
}

impl Solver for TwoBone {
    fn moves(&self) -> Vec<usize> {
        self.limb.joints.to_vec()
    }

    fn solve(&self, pose: &mut Posing, &Context { group, columns, .. }: &Context) -> F {
        let Some((target, aimed)) = group.points(columns[0], 0) else { return NOBODY };
        self.limb.reach(pose, target, group.points(columns[1], 0), self.softness);
        if let Some((rotation, given)) = group.rotations(columns[2], 0) {
            pose.orient(self.limb.joints[2], rotation, given);
        }
        aimed
    }
}

//! Secondary motion: the tip of each bone hangs on a damped spring from where it is animated.

use glam::{DMat2, DVec3, Vec3};

use super::lanes::{F, Q, V};
use super::{Context, Posing, Solver, everybody};

pub struct Spring {
    pub joint: usize,
    /// In the joint's space; not zero.
    pub tip: Vec3,
    /// Radians a second, undamped.
    pub rate: f64,
    /// 1 is critical.
    pub damping: f64,
    /// The tangent of the widest swing.
    pub slack: f64,
}

/// Columns: for each spring, the animated tip, the offset from it and the velocity, in world space.
pub struct Jiggle {
    /// Parents first.
    pub springs: Vec<Spring>,
    /// World space.
    pub gravity: DVec3,
    /// A tip that goes further in one step, in model space, has jumped.
    pub jump: f64,
}

impl Spring {
    /// Takes an offset and its rate of change `dt` seconds on. Being exact, it is stable at any step.
    fn flow(&self, dt: f64) -> DMat2 {
        let (rate, drag) = (self.rate, self.rate * self.damping);
        let beat = rate * (1.0 - self.damping * self.damping).abs().sqrt();
        let (even, odd) = if drag * dt > 700.0 && self.damping <= 1.0 {
            (0.0, 0.0)
        } else if beat * dt < 1e-6 {
            (libm::exp(-drag * dt), libm::exp(-drag * dt) * dt)
        } else if self.damping < 1.0 {
            let (fade, (sin, cos)) = (libm::exp(-drag * dt), libm::sincos(beat * dt));
            (fade * cos, fade * sin / beat)
        } else {
            let (slow, fast) = (libm::exp((beat - drag) * dt), libm::exp(-(beat + drag) * dt));
            ((slow + fast) / 2.0, (slow - fast) / (2.0 * beat))
        };
        DMat2::from_cols_array(&[even + drag * odd, -rate * rate * odd, odd, even - drag * odd])
    }
}

impl Jiggle {
    fn advance(&self, place: usize, tips: V, lengths: F, context: &Context, dt: f64) {
        let (spring, memory) = (&self.springs[place], context.columns[0]);
        let (flow, sag) = (spring.flow(dt), self.gravity / (spring.rate * spring.rate));
        for (lane, row, placed) in context.group.members() {
            let [was, offset, velocity] =
                [0, 1, 2].map(|i| DVec3::from(memory.get(row, 3 * place + i)));
            let (tip, scale) = (placed.to_world(tips.lane(lane)), placed.scale.abs());
            // The animated tip is taken to move evenly through the step.
            let carried = (tip - was) * (1.0 / dt);
            let (away, drift) = (offset - sag, velocity - carried);
            let mut offset = away * flow.x_axis.x + drift * flow.y_axis.x + sag;
            let mut drift = away * flow.x_axis.y + drift * flow.y_axis.y;
            let widest = f64::from(lengths.as_array()[lane]) * scale * spring.slack;
            if offset.length_squared() > widest * widest {
                let outward = offset.normalize();
                (offset, drift) = (outward * widest, drift - outward * drift.dot(outward).max(0.0));
            }
            let followed = tip.distance_squared(was) <= (self.jump * scale).powi(2);
            let mut state = [tip, offset, drift + carried];
            if !(followed && (offset + state[2]).is_finite()) {
                state = [tip, DVec3::ZERO, DVec3::ZERO];
            }
            (0..3).for_each(|i| memory.set(row, 3 * place + i, state[i].to_array()));
        }
    }
}

impl Solver for Jiggle {
    fn moves(&self) -> Vec<usize> {
        self.springs.iter().map(|spring| spring.joint).collect()
    }

    fn solve(&self, pose: &mut Posing, context: &Context) -> F {
        let (group, memory) = (context.group, context.columns[0]);
        for (place, spring) in self.springs.iter().enumerate() {
            let frame = pose.frame(spring.joint);
            let bone = frame.vector(spring.tip);
            let (along, length) = bone.split();
            if let Some(dt) = context.dt.filter(|&dt| dt > 0.0) {
                self.advance(place, frame.origin + bone, length, context, dt);
            }
            let offset = |lane: usize| memory.get(group.rows[lane], 3 * place + 1).into();
            let offset = V::per_lane(|lane| group.places[lane].vector_to_model(offset(lane)));
            // Before the first step the offset is NaN, and so the stack leaves the joint alone.
            let aside = offset.across(along).at_most(length * spring.slack as f32);
            let swing = Q { v: along.cross(aside), w: length + (bone + aside).length() };
            pose.turn(spring.joint, swing);
        }
        everybody()
    }
}

//! Reciprocal velocity obstacles, <https://gamma.cs.unc.edu/ORCA/>, as soft limits.
//!
//! In a throng the half-planes conflict, and the exact answer then leaps from step to step. Limits
//! that each give a little have one answer, which moves smoothly. `contacts` keeps bodies apart.

use glam::DVec2;

use super::agent::State;
use super::neighbours::{MOST_NEIGHBOURS, Neighbour};
use super::steering::Steering;
use crate::plane::greater;

/// How many seconds ahead an agent looks. In a jam, looking that far would keep it standing.
const FORESIGHT: f64 = 1.4;
const JAM_FORESIGHT: f64 = 0.7;
/// The seconds in which agents that overlap try to come apart.
const PARTING_TIME: f64 = 0.4;
/// Shares of the smaller radius by which bodies are content to overlap: standing, and in a jam.
pub const AT_EASE: f64 = 0.15;
const SHOULDERS_IN: f64 = 0.24;
/// The share of the avoiding that falls to the agent without the right of way.
const DEFERENCE: f64 = 0.7;
/// How far a limit gives, for each metre a second by which it changes the velocity.
const GIVE: f64 = 0.1;
const SWEEPS: usize = 3;

impl Steering<'_> {
    /// The velocity near `wish` that does the agent's share of avoiding each neighbour.
    pub(super) fn reciprocal_velocity(&self, state: &State, wish: DVec2) -> DVec2 {
        let (mut planes, mut count) = ([(DVec2::ZERO, 0.0, 0.0); MOST_NEIGHBOURS], 0);
        let idle = wish == DVec2::ZERO;
        for (normal, speed) in self.neighbours.iter().filter_map(|near| limit(state, near, idle)) {
            planes[count] = (normal, speed, 0.0);
            count += 1;
        }
        // Projected Gauss-Seidel, with the nearest neighbour last.
        let mut velocity = wish;
        let is_free = planes[..count].iter().all(|(normal, speed, _)| wish.dot(*normal) < *speed);
        for _ in 0..if is_free { 0 } else { SWEEPS } {
            for (normal, speed, push) in planes[..count].iter_mut().rev() {
                let excess = velocity.dot(*normal) - *speed - GIVE * *push;
                let more = greater(excess * (1.0 / (1.0 + GIVE)), -*push);
                *push += more;
                velocity -= *normal * more;
            }
        }
        velocity.clamp_length_max(state.max_speed)
    }
}

/// A unit vector, and the most speed along it. `None` if the neighbour is too far to matter.
#[inline]
fn limit(state: &State, near: &Neighbour, idle: bool) -> Option<(DVec2, f64)> {
    let other = near.body;
    let jam = state.jammed > 0.0 || other.jammed;
    let horizon = if jam { JAM_FORESIGHT } else { FORESIGHT };
    let overlap = if idle || other.resting {
        AT_EASE
    } else if jam {
        SHOULDERS_IN
    } else {
        0.0
    };
    let reach = near.reach - overlap * state.radius.min(other.radius);
    let (distance, relative) = (near.gap + near.reach, state.velocity - other.velocity);
    let furthest = if idle { 0.0 } else { horizon * (state.max_speed + other.velocity.length()) };
    if distance - reach > furthest {
        return None;
    }
    let horizon = if distance > reach { horizon } else { PARTING_TIME };
    // From the middle of the circle that cuts off the cone of colliding velocities.
    let from_cut = relative - near.offset / horizon;
    let along = from_cut.dot(near.offset);
    let at_cut = along < 0.0 && along * along > reach * reach * from_cut.length_squared();
    let (normal, change) = if distance <= reach || at_cut {
        let (outward, length) = from_cut.normalize_and_length();
        (-outward, length - reach / horizon)
    } else {
        let leg =
            (distance * distance - reach * reach).sqrt() * near.offset.perp_dot(from_cut).signum();
        let normal = (near.offset * reach - near.offset.perp() * leg) / (distance * distance);
        (normal, -relative.dot(normal))
    };
    let share = if !other.mobile || (other.intent == DVec2::ZERO && !idle) {
        1.0
    } else if state.outranks(other) {
        1.0 - DEFERENCE
    } else if state.yields_to(other) {
        DEFERENCE
    } else {
        0.5
    };
    Some((normal, state.velocity.dot(normal) + share * change))
}

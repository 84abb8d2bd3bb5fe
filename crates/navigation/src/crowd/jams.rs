//! Keeps count of how long each agent has been held up, which decides the right of way.

use glam::{DVec2, Vec3Swizzles};

use super::agent::{State, status::*};
use super::detours::DETOUR_TIME;
use super::steering::Decision;

/// The shares of its pace below which an agent in company is held up, and as good as stopped.
const HELD_UP: f64 = 0.88;
const STOPPED: f64 = 0.33;
/// The seconds of being held up that start a jam, which is longer than it takes to set off, and
/// the seconds of free walking that end it.
const JAM_TIME: f64 = 0.27;
const CLEAR_TIME: f64 = 0.9;
/// The seconds after which a right of way that gets an agent nowhere is given up.
const FORFEIT_TIME: f64 = 6.0;

impl State {
    /// `moved` is the velocity that the agent really made.
    pub(super) fn note_progress(&mut self, decision: &Decision, moved: DVec2, dt: f64) {
        if self.resting == 1 {
            return;
        }
        let made = moved.dot(decision.intent);
        let held_up = decision.making_way
            || decision.pressing
            || (decision.crowded && made < HELD_UP * decision.pace);
        self.free = if held_up {
            self.free.min(0.0) - dt
        } else {
            (self.free.max(0.0) + dt).min(CLEAR_TIME)
        };
        if self.free == CLEAR_TIME {
            (self.jammed, self.claim) = (0.0, 0.0);
        } else if self.jammed > 0.0 {
            // Those who are getting through pull ahead, so that a narrow way is not turned round
            // while they are in it.
            let advancing = !decision.making_way && made > 0.4 * decision.pace;
            let urgency = if decision.nearly_there {
                11.0
            } else if advancing {
                4.5
            } else {
                1.0
            };
            // Luck parts claims that would otherwise stay level.
            self.claim += urgency * dt * (0.75 + lot(self.point) / 2.0);
            self.jammed += dt;
            if self.status == WALKING {
                self.forfeit_if_stalled(decision, dt);
                if self.jammed % DETOUR_TIME < dt && !decision.nearly_there {
                    self.waiting = self.waiting.max(1);
                }
                self.rank = self.rank.max(self.claim);
            }
        } else if self.free < -JAM_TIME && made < STOPPED * decision.pace {
            // Agents that jam in the same step still need an order, whichever rows they are in.
            (self.jammed, self.claim) = (dt, lot(self.point) / 10.0);
        }
    }

    /// Those who make way may be in a dead end, and then they have to come out first.
    fn forfeit_if_stalled(&mut self, decision: &Decision, dt: f64) {
        if self.point.distance(self.anchor.xz()) > 3.0 * self.radius {
            (self.anchor, self.stalled) = (self.position(), 0.0);
        } else if decision.pressing && self.rank <= self.claim {
            self.stalled += dt;
        }
        if self.stalled > FORFEIT_TIME {
            (self.claim, self.rank, self.stalled) = (0.0, 0.0, 0.0);
        }
    }
}

/// A number from 0 to 1 that looks random, and depends on `point` alone.
pub fn lot(point: DVec2) -> f64 {
    (point.dot(DVec2::new(1298.98, 7823.3)) + 0.3).fract().abs()
}

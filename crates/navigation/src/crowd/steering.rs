//! What each agent decides to do, from the state that all were in when the step began.

use glam::DVec2;

use super::agent::{Agent, State, status::*};
use super::arriving::ON_THE_SPOT;
use super::contacts::Limit;
use super::neighbours::{Neighbour, Neighbours};
use super::right_of_way::lot;
use super::survey::Survey;
use super::{Limits, Walking, World, lanes};
use crate::mesh::NONE;
use crate::plane::nearest_on_segment;

/// How many seconds ahead an agent looks, and the most cells.
const HORIZON: f64 = 2.2;
const FURTHEST_SIGHT: f64 = 6.0;
/// The mean seconds between an agent's looks at its route, where nothing is about to change.
const GLANCE: f64 = 0.12;
/// An agent this many radii from its goal needs only a moment, and soon gets the right of way.
const NEARLY_THERE: f64 = 12.0;
/// One that was moved off its goal by up to this many radii shuffles back without turning.
const SHUFFLE_BACK: f64 = 3.0;
/// The radii by which it aims wide of a corner.
const WIDE: f64 = 1.0;
/// The shares of its speed at which it makes way, and that it tries for in the slowest queue.
const STEPPING_ASIDE: f64 = 0.85;
const SHUFFLE: f64 = 0.1;
/// The seconds in which it takes up a dodge, and a change of speed.
const DODGING: f64 = 0.15;
const REACTION: f64 = 0.1;

#[derive(Clone, Copy, Default)]
pub struct Decision {
    pub velocity: DVec2,
    /// The way that its route leads, or zero if it should hold its facing.
    pub outlook: DVec2,
    /// `State` describes these.
    pub intent: DVec2,
    pub way: DVec2,
    pub rank: f64,
    pub pace: f64,
    pub wary: f64,
    pub dodge: f64,
    pub veer: f64,
    pub glance: f64,
    pub throttle: f64,
    pub making_way: bool,
    /// The space that is sure to be left between it and its nearest neighbour.
    pub clearance: f64,
    /// Whether somebody near it is on the way somewhere.
    pub in_traffic: bool,
    /// Whether somebody is close ahead.
    pub crowded: bool,
    /// Whether it is making others give way, or is in the wake of one that is.
    pub pressing: bool,
    /// Whether those who give way to it would rather go the other way.
    pub prevailing: bool,
    /// Whether it should make way, and has nowhere to go.
    pub cornered: bool,
    /// Whether it has come to its goal or its link, or as near as it can.
    pub done: bool,
    /// Whether its goal is only a few steps away.
    pub nearly_there: bool,
    pub at_waypoint: bool,
    /// Whether it is making for a free place round its goal.
    pub circling: bool,
    /// Whether a body that will not move stands on its route.
    pub blocked: bool,
    /// Whether it overlaps another too far.
    pub heaped: bool,
}

/// Decides for one agent after another.
pub struct Steering<'a> {
    pub world: World<'a>,
    pub limits: &'a Limits,
    pub walking: &'a Walking,
    pub survey: &'a Survey,
    pub dt: f64,
    /// Those of the agent in hand.
    pub neighbours: Neighbours<'a>,
    pub contacts: Vec<Limit>,
}

impl<'a> Steering<'a> {
    pub fn new(
        world: World<'a>,
        limits: &'a Limits,
        walking: &'a Walking,
        survey: &'a Survey,
        dt: f64,
    ) -> Self {
        let (neighbours, contacts) = (Neighbours::default(), Vec::with_capacity(16));
        Self { world, limits, walking, survey, dt, neighbours, contacts }
    }

    pub fn decide(&mut self, row: usize, agent: &Agent) -> Decision {
        let state = &agent.state;
        let on_route = state.resting == 0 && !agent.corridor.is_empty() && state.max_speed > 0.0;
        let sight = (HORIZON * state.max_speed).min(FURTHEST_SIGHT * self.survey.cells.width);
        let still = !on_route && state.velocity == DVec2::ZERO;
        let range = if still { sight.min(3.0 * state.radius) } else { sight }.max(state.radius);
        self.survey.nearest(row, state, range, &mut self.neighbours);
        let closing = |near: &Neighbour| near.gap - (state.max_speed + near.body.pace) * self.dt;
        let mut decision = Decision {
            // One that is only going back to its goal has no right of way, or two could swap for ever.
            rank: if state.status == WALKING { state.claim } else { 0.0 },
            clearance: self.neighbours.iter().map(closing).fold(f64::INFINITY, f64::min),
            heaped: self.neighbours.iter().any(|near| near.is_heaped(state)),
            // People take a moment to set off.
            throttle: if self.walking.is_pedestrian() { state.speed_share() } else { 1.0 },
            ..Decision::default()
        };
        let (looking, mut left) = (state.glance < self.dt / 2.0, f64::INFINITY);
        if on_route && looking {
            left = self.follow_route(agent, &mut decision);
        } else if on_route {
            (decision.intent, decision.glance) = (state.way, state.glance - self.dt);
        } else if state.status == ARRIVED {
            decision.in_traffic = self.neighbours.iter().any(|near| near.body.status == WALKING);
        }
        let mut wish = DVec2::ZERO;
        decision.way = decision.intent;
        if decision.intent != DVec2::ZERO {
            self.set_pace(state, left, &mut decision);
            decision.veer = if looking {
                self.dodge(state, decision.way, decision.pace, sight.min(left))
            } else {
                state.veer
            };
            wish = self.thread_through(state, &mut decision);
        }
        if let Some(aside) = self.make_way(agent, &mut decision) {
            (decision.intent, decision.making_way) = (aside, true);
            decision.pace = STEPPING_ASIDE * state.max_speed;
            wish = aside * decision.pace;
        }
        decision.velocity = self.safe_velocity(agent, wish);
        decision
    }

    /// Sets the way that the agent would take alone. Returns how far it has left to go.
    fn follow_route(&self, agent: &Agent, decision: &mut Decision) -> f64 {
        let state = &agent.state;
        let end = self.world.end_of(state).point;
        let corner = self.world.mesh.next_corner(state.point, &agent.corridor, end);
        // A lower bound on the way that is left, which is exact by the time that it matters.
        let turn = corner.map_or(end, |corner| corner.point);
        let mut left = state.point.distance(turn) + turn.distance(end);
        // How far it can go before it has to turn, or to think of stopping.
        let leeway = (left
            - state.stop_within
            - NEARLY_THERE * state.radius
            - state.max_speed.powi(2) * 2.0 / self.limits.acceleration)
            .min(state.point.distance(turn));
        let (to_link, to_waypoint) = (state.crossing != NONE, state.waypoint().is_some());
        let near = state.radius.max(2.0 * state.max_speed * self.dt).max(ON_THE_SPOT);
        let mut round = None;
        if to_waypoint {
            decision.at_waypoint = left < 2.0 * near;
            if left < near / 2.0 && state.waiting > 1 {
                return 0.0;
            }
            left += end.distance(state.goal);
        } else if to_link {
            decision.done = left < near;
        } else {
            if let Some(direct) = self.distance_in_sight(state) {
                (left, round) = (direct, self.way_to_ring(state));
            }
            decision.done =
                state.is_near_enough(left) || (round.is_none() && self.goal_is_taken(state, left));
            if decision.done {
                return 0.0;
            }
            decision.nearly_there = state.stop_within == 0.0 && left < NEARLY_THERE * state.radius;
            left = state.left_to_walk(left);
        }
        let target = corner.map_or(end, |corner| {
            // Aiming wide of the corner leaves room to be jostled, and rounds the turn.
            let across = corner.opposite - corner.point;
            corner.point + (across / 2.0).clamp_length_max(state.radius * WIDE)
        });
        decision.blocked = self.neighbours.iter().any(|near| {
            let other = near.body;
            other.is_standing()
                && !other.covers(state.goal, state.radius)
                && nearest_on_segment(state.point, turn, other.point).distance(other.point)
                    < 0.85 * near.reach
        });
        let way = (target - state.point).normalize_or_zero();
        decision.intent = if to_waypoint {
            way
        } else if let Some(round) = round {
            decision.circling = true;
            left /= round.dot(way).max(0.1);
            round
        } else {
            lanes::keep_lane(self.world.mesh, agent, corner, left, way)
        };
        if !decision.blocked {
            let seconds = GLANCE * (0.7 + 0.6 * lot(state.point));
            decision.glance = (seconds.min(leeway / state.max_speed) - self.dt).max(0.0);
        }
        left
    }

    /// Sets the speed that the agent would make alone, with `left` metres to go.
    fn set_pace(&self, state: &State, left: f64, decision: &mut Decision) {
        let braking = (self.limits.acceleration * left / 2.0).sqrt().min(left / self.dt);
        let top = if state.crossing != NONE && !decision.done { state.max_speed } else { braking };
        let mut share =
            if self.walking.heeds_slopes() { self.walking.on_slope(state.grade) } else { 1.0 };
        share *= self.world.speed_in(state.polygon);
        if state.status == ARRIVED && left < SHUFFLE_BACK * state.radius {
            share *= 0.4;
        } else if state.focused == 0 {
            // People turn before they set off.
            share *= (0.5 + 0.7 * state.facing.dot(decision.intent)).clamp(0.1, 1.0);
            decision.outlook = decision.intent;
        }
        decision.pace = top.min(state.max_speed) * share;
    }

    /// The velocity that takes an agent past those around it, or keeps it behind them.
    fn thread_through(&self, state: &State, decision: &mut Decision) -> DVec2 {
        let (way, pace, dt) = (decision.intent, decision.pace, self.dt);
        for near in self.neighbours.iter() {
            let other = near.body;
            let close = near.gap < near.reach && near.offset.dot(way) > 0.0;
            let leading = state.yields_to(other) && other.intent.dot(way) > 0.5 && other.wary > 0.5;
            decision.crowded |= close;
            decision.pressing |= (close && other.making_way) || leading;
            decision.prevailing |=
                close && other.making_way && state.outranks(other) && other.way.dot(way) < -0.3;
            decision.wary = decision.wary.max(lanes::warning(way, near));
        }
        decision.dodge = approach(state.dodge, decision.veer, dt / DODGING);
        let course =
            way * (1.0 - decision.dodge * decision.dodge).sqrt() + way.perp() * decision.dodge;
        let headway = self.headway(state, way, course);
        let free = if headway.is_finite() { self.walking.behind(headway, pace) } else { 1.0 };
        let free = free
            .min(if self.walking.is_pedestrian() { self.throng(way) } else { 1.0 })
            .max(SHUFFLE);
        let rising = self.walking.relaxation_time.max(REACTION);
        let seconds = if free > state.throttle { rising } else { REACTION };
        decision.throttle = approach(state.throttle, free, dt / seconds);
        course * pace * decision.throttle
    }
}

/// Goes a `share` of the way to `target`, and all of it once the difference is too small to see.
fn approach(value: f64, target: f64, share: f64) -> f64 {
    if (target - value).abs() < 1e-4 { target } else { value + (target - value) * share.min(1.0) }
}

//! What the caller can tell agents between steps. Positions here are in world space.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

use super::agent::{Agent, State, status::*};
use super::{Crowd, Level, World};
use crate::mesh::{Location, NONE};
use crate::query::route::Rules;

/// A goal that moves by less than this many seconds of walking has only been nudged.
const NUDGE: f64 = 1.5;
/// The seconds between renewals of a stale route. An agent takes the longest that is at most
/// `REFRESH_SHARE` of the walk that it has left: a small change far ahead can wait.
const REFRESH_TIMES: [f64; 3] = [0.5, 1.5, 3.0];
const REFRESH_SHARE: f64 = 0.15;

/// Where an agent is sent, and how near it should get. `State` describes the fields.
#[derive(Clone, Copy)]
pub struct Order {
    pub target: DVec3,
    pub stop_within: f64,
    pub nearest: bool,
}

impl Agent {
    /// Starts afresh at `position`, at rest and with no goal. An unsteered agent only moves.
    pub fn place(&mut self, world: &World, position: DVec3) {
        if self.state.status == UNSTEERED {
            self.state.shown = position;
            return;
        }
        let State { radius, max_speed, environment, facing, .. } = self.state;
        *self = Self { costs: Arc::clone(&self.costs), ..Self::absent() };
        self.state =
            State { radius, max_speed, environment, facing, shown: position, ..self.state };
        self.stand_at(world.mesh, position - world.origin);
        self.show(world);
    }

    /// Goes to the origin as a new agent would, but keeps its settings.
    pub fn reset(&mut self, world: &World) {
        let steered = self.state.is_steered();
        (self.state.status, self.state.facing) = (IDLE, DVec2::Y);
        self.place(world, DVec3::ZERO);
        self.set_steered(world, steered);
    }

    /// Takes up a position or a rotation that the caller has changed. The goal is kept.
    pub fn follow_caller(&mut self, world: &World, position: DVec3, rotation: [f64; 4]) {
        let state = &mut self.state;
        if state.status == ABSENT {
            return;
        }
        if rotation != state.shown_rotation {
            let forward = (DQuat::from_array(rotation).normalize() * DVec3::Z).xz();
            (state.facing, state.shown_rotation) = (forward.normalize_or(state.facing), rotation);
        }
        if state.shown == position {
            return;
        }
        state.shown = position;
        if state.status != UNSTEERED {
            self.stand_at(world.mesh, position - world.origin);
        }
    }

    /// Goes along with a character that has moved itself, as in a lunge, as far as the mesh allows.
    pub fn follow_character(&mut self, world: &World, position: DVec3, rotation: [f64; 4]) {
        let shown = self.state.shown;
        self.follow_caller(world, shown, rotation);
        if self.state.is_afoot() && position.is_finite() {
            self.slide(world, (position - shown).xz());
            self.state.anchor = self.state.position();
        }
    }

    /// Heads for `order.target`, which is in the mesh's space. `at` is `world.goal_for(order)`.
    /// An agent on a link finishes crossing it first.
    pub fn go_to(&mut self, world: &World, order: Order, at: Option<Location>) {
        let state = &mut self.state;
        if !state.is_steered() {
            return;
        }
        let alike = (state.stop_within, state.nearest == 1) == (order.stop_within, order.nearest);
        // The search for the nearest place is not worth making again for each step of a target.
        if state.cut_off == 1 && alike && state.target.distance(order.target) < 2.0 * state.radius {
            return;
        }
        if state.stop_within != order.stop_within {
            state.standoff = order.stop_within;
        }
        (state.target, state.stop_within, state.nearest) =
            (order.target, order.stop_within, order.nearest.into());
        state.ordered = 1;
        self.head_for(world, at, Arc::default(), !alike);
        if at.is_none() && self.state.is_afoot() {
            self.halt(GOAL_OFF_MESH);
        }
    }

    pub fn stop(&mut self, world: &World) {
        self.state.ordered = 0;
        self.head_for(world, None, Arc::default(), false);
        if self.state.is_afoot() {
            self.halt(IDLE);
        }
    }

    /// Heads for whichever of `exits` it expects to reach first.
    pub fn go_to_any(&mut self, world: &World, exits: &Arc<[Location]>) {
        if exits.is_empty() {
            self.stop(world);
        } else if self.exits != *exits && self.state.is_steered() {
            (self.state.stop_within, self.state.standoff, self.state.nearest) = (0.0, 0.0, 0);
            (self.state.target, self.state.ordered) = (world.mesh.position(exits[0]), 1);
            self.head_for(world, Some(exits[0]), Arc::clone(exits), true);
        }
    }

    /// `renewed` makes it act even if the goal is the one that it had.
    fn head_for(
        &mut self,
        world: &World,
        goal: Option<Location>,
        exits: Arc<[Location]>,
        renewed: bool,
    ) {
        let state = &mut self.state;
        if !state.is_steered() {
            return;
        }
        let (old, old_position) = (state.goal_location(), state.goal_position());
        let choosing = !exits.is_empty();
        if choosing || !self.exits.is_empty() {
            self.exits = exits;
        }
        state.cut_off = 0;
        state.set_goal(world.mesh, goal);
        let Some(new) = goal.filter(|&new| state.is_afoot() && (new != old || renewed)) else {
            return;
        };
        let nudged = !choosing
            && (new.polygon == old.polygon
                || state.goal_position().distance(old_position) < NUDGE * state.max_speed);
        match state.status {
            PLANNING => {}
            WALKING if nudged => self.follow_goal(world, old),
            WALKING => self.drop_route(PLANNING),
            ARRIVED if nudged && state.stop_within > 0.0 => {
                if state.goal_position().distance(state.position()) > state.standoff + 1e-9 {
                    (state.status, state.resting) = (WALKING, 0);
                }
                self.follow_goal(world, old);
            }
            _ => self.start_over(),
        }
    }

    /// Keeps the route in use after its goal has moved a little, as in a chase.
    fn follow_goal(&mut self, world: &World, old: Location) {
        let state = &mut self.state;
        let (new, direct) =
            (state.goal_location(), state.crossing == NONE && state.waypoint().is_none());
        if new.polygon == old.polygon {
            return;
        }
        state.stale = 1;
        if direct {
            match world.shortcut(self, old, new) {
                Some(onward) => self.extend_corridor(&onward),
                None => self.state.set_waypoint(Some(old)),
            }
        }
    }

    /// Takes new prices for areas, as `costs` has them. Those that `kept` picks stay.
    pub fn set_costs(&mut self, costs: &[f64], kept: impl Fn(f64, f64) -> bool) {
        let own = |area: usize| *self.costs.get(area).unwrap_or(&0.0);
        let merged = costs
            .iter()
            .enumerate()
            .map(|(area, &new)| if kept(own(area), new) { own(area) } else { new });
        let merged: Arc<[f64]> = merged.collect();
        let merged = if merged.iter().all(|&cost| cost == 0.0) { Arc::default() } else { merged };
        if merged != self.costs {
            self.costs = merged;
            self.reconsider();
        }
    }

    fn reconsider(&mut self) {
        let state = &mut self.state;
        match state.status {
            WALKING => state.waiting = state.waiting.max(1),
            ARRIVED if state.cut_off == 1 => state.waiting = state.waiting.max(1),
            UNREACHABLE => self.start_over(),
            _ => {}
        }
    }

    /// Turns at once to a direction.
    pub fn turn(&mut self, world: &World, way: DVec3) {
        self.state.facing = way.xz().normalize_or(self.state.facing);
        self.state.bearing = DVec2::ZERO;
        self.show(world);
    }

    /// Keeps turning to a point, whichever way it walks.
    pub fn face(&mut self, world: &World, point: Option<DVec3>) {
        let focus = point.map_or(DVec2::ZERO, |point| (point - world.origin).xz());
        (self.state.focus, self.state.focused) = (focus, point.is_some().into());
    }

    /// The corners that it has left to walk, as far as its next link or waypoint.
    pub fn route(&self, world: &World) -> Vec<DVec3> {
        let state = &self.state;
        if state.status != WALKING {
            return Vec::new();
        }
        let mut points = vec![state.position() + world.origin];
        world.mesh.trace(
            &self.corridor,
            state.point,
            world.end_of(state).point,
            |index, from, to| {
                if to != from {
                    let y = world
                        .mesh
                        .floor_under(Location { point: to, polygon: self.corridor[index] });
                    points.push(DVec3::new(to.x, y, to.y) + world.origin);
                }
            },
        );
        points
    }

    pub fn set_steered(&mut self, world: &World, steered: bool) {
        let position = self.state.shown - world.origin;
        match self.state.status {
            ABSENT => {}
            UNSTEERED if steered => self.stand_at(world.mesh, position),
            _ if steered => {}
            _ => {
                (self.state.goal_polygon, self.state.ordered, self.exits) =
                    (NONE, 0, Arc::default());
                self.halt(UNSTEERED);
            }
        }
    }

    /// Updates the position and rotation that the caller sees.
    pub(super) fn show(&mut self, world: &World) {
        let state = &mut self.state;
        if !matches!(state.status, ABSENT | OFF_MESH | UNSTEERED) {
            state.shown = state.position() + state.sway.extend(0.0).xzy() + world.origin;
        }
        if state.status != UNSTEERED {
            let half = (state.facing + DVec2::Y).normalize_or(DVec2::X);
            state.shown_rotation = [0.0, half.x, 0.0, half.y];
        }
    }
}

impl Crowd {
    /// Opens and closes links and areas. Those whose way this may change plan again.
    pub fn set_rules(&mut self, rules: Rules) {
        if rules != *self.level.rules {
            Arc::<Level>::make_mut(&mut self.level).rules = rules.into();
            self.agents.iter_mut().for_each(Agent::reconsider);
        }
    }
}

impl State {
    pub(super) fn order(&self) -> Order {
        Order { target: self.target, stop_within: self.stop_within, nearest: self.nearest == 1 }
    }

    /// Asks for a better route, but not in every step of a chase. Those whose routes go stale
    /// together keep time, and so share their searches.
    pub(super) fn renew_if_stale(&mut self, dt: f64) {
        self.refresh = (self.refresh - dt).max(0.0);
        if self.stale == 1 && self.refresh == 0.0 {
            let share = REFRESH_SHARE * self.point.distance(self.goal);
            let times = REFRESH_TIMES.into_iter().filter(|time| time * self.max_speed <= share);
            self.refresh = times.fold(REFRESH_TIMES[0], f64::max);
            self.waiting = self.waiting.max(1);
        }
    }

    /// Gives an agent that the caller moves its velocity, so that others can see it coming.
    pub(super) fn track_caller(&mut self, origin: DVec3, dt: f64) {
        let position = self.shown - origin;
        let velocity = (position.xz() - self.point) / dt;
        // Nothing on foot goes this fast: it was a jump to somewhere else.
        self.velocity = if velocity.length() < 50.0 { velocity } else { DVec2::ZERO };
        (self.point, self.y) = (position.xz(), position.y);
        (self.intent, self.turn_rate) = (self.velocity.normalize_or_zero(), 0.0);
        (self.pace, self.way) = (self.velocity.length(), self.intent);
    }
}

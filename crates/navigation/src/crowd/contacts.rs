//! Keeps bodies off walls and out of each other, within their acceleration.
//!
//! An agent may close on each wall and neighbour only as fast as it could still stop short of it.
//! Each such limit is a half-plane of velocities, and standing still is within them all.

use glam::{DVec2, Vec2Swizzles};

use super::World;
use super::agent::{Agent, State};
use super::avoidance::AT_EASE;
use super::neighbours::{Neighbour, Neighbours};
use super::right_of_way::lot;
use super::steering::Steering;
use super::survey::Survey;
use crate::plane::nearest_on_segment;

/// The shares of its acceleration that an agent counts on, to brake for a wall and for another.
const WALL_BRAKING: f64 = 0.4;
const BRAKING: f64 = 0.7;
/// The shares of the gap to a neighbour that it may use, and of that one's speed that it relies on.
const GAP_SHARE: f64 = 0.8;
const TRUST: f64 = 0.9;
/// Shares of the smaller radius by which bodies overlap: as they brush past, as they squeeze past in
/// a jam, and before they jump apart.
const BRUSH: f64 = 0.04;
const SQUEEZE: f64 = 0.36;
const HEAPED: f64 = 0.48;
/// One who stands moves no slower than this many metres a second.
const CREEPING: f64 = 0.03;
/// The most polygons in which walls are looked for.
const WALL_POLYGONS: usize = 12;

/// No more than `speed` along the unit vector `normal`.
#[derive(Clone, Copy)]
pub struct Limit {
    normal: DVec2,
    speed: f64,
}

impl Neighbour<'_> {
    pub fn is_heaped(&self, state: &State) -> bool {
        self.gap < -HEAPED * state.radius.min(self.body.radius)
    }
}

impl Steering<'_> {
    /// The velocity nearest to `wish` that the agent can reach in this step, and that is safe.
    pub(super) fn safe_velocity(&mut self, agent: &Agent, wish: DVec2) -> DVec2 {
        let state = &agent.state;
        let (now, most) = (state.velocity, self.limits.acceleration * self.dt);
        let speed = now.length_squared().max(wish.length_squared()).sqrt();
        if speed == 0.0 && self.neighbours.iter().all(|near| near.gap > -AT_EASE * state.radius) {
            return wish;
        }
        self.limit_by_walls(agent, speed.max(0.5 * state.max_speed));
        let (idle, wish) = (wish == DVec2::ZERO, self.reciprocal_velocity(state, wish));
        self.limit_by_neighbours(state, speed.max(wish.length()));
        let target = nearest_within(&self.contacts, wish);
        // One who stands does not creep out of a slight overlap for ever.
        let target = if idle && target.length() < CREEPING { DVec2::ZERO } else { target };
        if target.distance_squared(now) <= most * most {
            return target;
        }
        // Safety comes first, and what acceleration is left goes towards the target.
        let safe = nearest_within(&self.contacts, now);
        let (urgent, onward) = (safe - now, (target - safe).normalize_or_zero());
        let (along, spare) = (urgent.dot(onward), most * most - urgent.length_squared());
        if spare <= 0.0 {
            return now + urgent.clamp_length_max(most);
        }
        safe + onward * ((along * along + spare).sqrt() - along)
    }

    /// The speed from which an agent can stop within `distance`, in whole steps.
    fn stoppable(&self, distance: f64, share: f64) -> f64 {
        let (braking, distance) = (share * self.limits.acceleration, distance.max(0.0));
        let lag = braking * self.dt;
        ((lag * lag + 2.0 * braking * distance).sqrt() - lag).min(distance / self.dt)
    }

    fn limit_by_neighbours(&mut self, state: &State, speed: f64) {
        let far = 2.0 * self.stopping_distance(speed);
        for near in self.neighbours.iter().filter(|near| near.gap < far) {
            let (other, normal) = (near.body, near.offset.normalize_or_zero());
            let give = if other.mobile && state.jammed > 0.0 { SQUEEZE } else { BRUSH };
            let gap = near.gap + give * state.radius.min(other.radius);
            let speed = self.stoppable(gap * if other.mobile { GAP_SHARE } else { 1.0 }, BRAKING)
                + TRUST * other.velocity.dot(normal).max(0.0);
            self.contacts.push(Limit { normal, speed });
        }
    }

    fn stopping_distance(&self, speed: f64) -> f64 {
        speed * (speed / (2.0 * WALL_BRAKING * self.limits.acceleration) + self.dt)
    }

    fn limit_by_walls(&mut self, agent: &Agent, speed: f64) {
        self.find_walls(agent, self.stopping_distance(speed));
        for index in 0..self.contacts.len() {
            self.contacts[index].speed = self.stoppable(self.contacts[index].speed, WALL_BRAKING);
        }
    }

    /// The nearest to each of `steps` that the walls allow.
    pub(super) fn along_walls<const N: usize>(
        &mut self,
        agent: &Agent,
        steps: [DVec2; N],
    ) -> [DVec2; N] {
        self.find_walls(agent, steps[0].length());
        steps.map(|step| nearest_within(&self.contacts, step))
    }

    /// Makes `contacts` the walls within `far`, each with its distance in place of a speed.
    fn find_walls(&mut self, agent: &Agent, far: f64) {
        let state = &agent.state;
        self.contacts.clear();
        let (mut polygons, mut count, mut next) = ([state.polygon; WALL_POLYGONS], 1, 0);
        while next < count {
            for (a, b, other) in self.world.mesh.polygon(polygons[next]).edges() {
                let (edge, inside) = (b - a, (b - a).perp_dot(state.point - a));
                if inside * inside > far * far * edge.length_squared() {
                    continue;
                }
                let offset = nearest_on_segment(a, b, state.point) - state.point;
                let distance = offset.length();
                if distance > far {
                    continue;
                }
                let wall = self.world.bars(agent, other);
                if wall && inside > -1e-9 {
                    let normal =
                        if distance > 1e-6 { offset / distance } else { -edge.perp().normalize() };
                    self.contacts.push(Limit { normal, speed: distance });
                } else if !wall && count < WALL_POLYGONS && !polygons[..count].contains(&other) {
                    polygons[count] = other;
                    count += 1;
                }
            }
            next += 1;
        }
    }
}

/// The velocity nearest to `wish` within all of `limits`, by Seidel's incremental method.
fn nearest_within(limits: &[Limit], wish: DVec2) -> DVec2 {
    let mut best = wish;
    for (index, limit) in limits.iter().enumerate() {
        if best.dot(limit.normal) <= limit.speed + 1e-12 {
            continue;
        }
        let (base, along) = (limit.normal * limit.speed, limit.normal.perp());
        let mut slide = wish.dot(along);
        for earlier in &limits[..index] {
            let (rate, slack) =
                (along.dot(earlier.normal), earlier.speed - base.dot(earlier.normal));
            if rate.abs() > 1e-9 && slide * rate > slack {
                slide = slack / rate;
            }
        }
        best = base + along * slide;
    }
    best
}

impl Agent {
    /// Jumps out of those whom it overlaps too far, which happens only where the caller or root
    /// motion has put them together. Returns whether it had to.
    pub(super) fn push_clear<'a>(
        &mut self,
        world: &World,
        survey: &'a Survey,
        row: usize,
        near: &mut Neighbours<'a>,
    ) -> bool {
        let state = &self.state;
        if !survey.body(row).mobile {
            return false;
        }
        survey.nearest(row, state, 0.0, near);
        let pushes =
            near.iter().filter(|near| near.is_heaped(state)).enumerate().map(|(rank, near)| {
                // This gives a way apart for two on one point, and tilts a heap out of a line.
                let seed = state.point + near.body.point + rank as f64 * 0.37;
                let tilt =
                    DVec2::new(lot(seed) - 0.5, lot(seed.yx() * 1.7) - 0.5) * state.radius / 8.0;
                let away = if row < near.row { tilt } else { -tilt } - near.offset;
                away.normalize_or(DVec2::X) * -near.gap * if near.body.mobile { 0.5 } else { 1.0 }
            });
        let Some(push) = pushes.reduce(|sum, push| sum + push) else { return false };
        self.slide(world, push.clamp_length_max(state.radius));
        self.state.y = world.mesh.floor_under(self.state.location());
        self.show(world);
        true
    }
}

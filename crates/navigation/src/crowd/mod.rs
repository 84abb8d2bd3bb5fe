//! Agents that walk the mesh to their goals and avoid each other.
//!
//! A step has four stages, each spread over the threads: agents are surveyed, those who need a route
//! plan one, each steers and moves by what the survey saw, and any heap is pushed apart.
//!
//! A step depends only on the agents' state. Nothing in it depends on the number of threads, on
//! which rows an environment has so long as their order is kept, or on any other environment.

mod agent;
mod arriving;
mod avoidance;
mod changes;
mod contacts;
mod corridor;
mod crossing;
mod detours;
mod field;
mod heading;
mod lanes;
mod level;
mod motion;
mod neighbours;
mod orders;
mod planning;
mod queues;
mod right_of_way;
mod sharded;
mod snapshot;
mod steering;
mod survey;
mod sway;
mod walking;
mod warm;

use std::collections::{BTreeSet, HashMap};
use std::mem::take;
use std::sync::Arc;

use amble_threads::for_each_mut;
use glam::{DVec2, DVec3, Vec3Swizzles};

use self::agent::status::*;
pub use self::agent::{Agent, State};
pub use self::crossing::Timing;
pub use self::level::{Level, Obstacles, World};
use self::neighbours::Neighbours;
pub use self::orders::Order;
use self::steering::Steering;
use self::survey::Survey;
pub use self::sway::Travel;
pub use self::walking::Walking;

/// A longer step is taken in parts, in seconds.
const LONGEST_STEP: f64 = 0.051;
/// A shorter step is not taken: speeds are found by dividing by it.
const SHORTEST_STEP: f64 = 1e-9;
/// The most rounds of pushing in a step. A large heap takes several steps to come apart.
const MOST_PUSHES: usize = 6;

#[derive(serde::Deserialize)]
pub struct Limits {
    /// Metres a second, each second.
    pub acceleration: f64,
    /// Degrees a second.
    pub turn_rate: f64,
    /// Scales the planning that one step may do.
    pub planning: f64,
}

/// What the agents' animators have to say about a step.
pub struct Animation<'a> {
    /// For each agent, which animator has it. Empty without animators.
    pub owners: &'a [i64],
    /// By animator and link, how its clips pace a crossing.
    pub timings: &'a HashMap<usize, HashMap<u32, Timing>>,
}

impl Animation<'_> {
    fn timing(&self, row: usize, link: u32) -> Option<&Timing> {
        self.timings.get(&(*self.owners.get(row)? as usize))?.get(&link)
    }
}

pub struct Crowd {
    pub agents: Vec<Agent>,
    pub limits: Limits,
    pub walking: Walking,
    pub level: Arc<Level>,
    /// The agents and the level at the last checkpoint.
    saved: (Vec<Agent>, Arc<Level>),
    /// Kept between steps only for its memory.
    survey: Survey,
}

/// What a batch of agents leaves for the end of a step.
#[derive(Default)]
struct Outcome {
    /// The rows of those who are ready to set out over a link, and of those who are on one.
    at_links: Vec<usize>,
    crossing: Vec<usize>,
    /// The environments in which some overlap too far.
    heaped: Vec<u32>,
}

/// A body that agents avoid for one step, though it is none of them. It is in world space.
pub struct Guest {
    pub position: DVec3,
    /// How far it has come in that step.
    pub moved: DVec3,
    pub radius: f64,
    pub environment: u32,
}

impl Crowd {
    pub fn new(level: Level, limits: Limits, walking: Walking) -> Self {
        let level = Arc::new(level);
        let saved = (Vec::new(), Arc::clone(&level));
        Self { agents: Vec::new(), limits, walking, level, saved, survey: Survey::default() }
    }

    /// Remembers the agents and the level, for `rollback`.
    pub fn checkpoint(&mut self) {
        self.saved.1 = Arc::clone(&self.level);
        self.saved.0.resize(self.agents.len(), Agent::absent());
        in_batches(&mut self.saved.0, |first, saved| {
            saved.iter_mut().zip(&self.agents[first..]).for_each(|(to, from)| to.copy_from(from));
        });
    }

    pub fn rollback(&mut self) {
        self.agents.clone_from(&self.saved.0);
        self.level = Arc::clone(&self.saved.1);
    }

    /// Advances by `dt` seconds. Returns the row and the link of each agent that set out over one.
    ///
    /// `between` is called between the parts of a long step. After an error from it, roll back.
    pub fn step<E>(
        &mut self,
        animation: &Animation,
        guests: &[Guest],
        dt: f64,
        between: impl Fn() -> Result<(), E>,
    ) -> Result<Vec<[u32; 2]>, E> {
        let (count, origin, mut started) = (self.agents.len(), self.level.origin, Vec::new());
        self.agents.extend(guests.iter().map(|&Guest { position, moved, radius, environment }| {
            let (mut agent, point) = (Agent::absent(), (position - moved - origin).xz());
            agent.state = State {
                status: UNSTEERED,
                shown: position,
                point,
                radius,
                environment,
                ..agent.state
            };
            agent
        }));
        let parts = if dt < SHORTEST_STEP { 0.0 } else { (dt / LONGEST_STEP).ceil() };
        for part in 0..parts as usize {
            if part > 0 {
                between()?;
            }
            self.survey.take(&self.level, &mut self.agents, (part == 0).then_some(dt));
            self.plan();
            let outcomes = self.advance(animation, dt / parts, parts);
            self.separate(outcomes.iter().flat_map(|outcome| outcome.heaped.clone()).collect());
            self.start_crossings(animation, &outcomes, &mut started);
        }
        self.agents.truncate(count);
        Ok(started)
    }

    fn advance(&mut self, animation: &Animation, dt: f64, parts: f64) -> Vec<Outcome> {
        let Self { agents, limits, walking, survey, level, .. } = self;
        in_batches(agents, |first, agents| {
            warm::routes(level.base(), agents.iter(), 4);
            let mut steering = Steering::new(level.world(0), limits, walking, survey, dt);
            let mut outcome = Outcome::default();
            for (row, agent) in (first..).zip(agents) {
                let world = &level.world(agent.state.environment);
                let dt = dt * agent.time_scale;
                if dt < 1e-9 && agent.time_scale < 1.0 {
                    agent.state.moved = DVec2::ZERO;
                    outcome.crossing.extend((agent.state.status == CROSSING).then_some(row));
                    agent.show(world);
                    continue;
                }
                (steering.world, steering.dt) = (*world, dt);
                let (from, mut clearance) = (agent.state.point, 0.0);
                let travel = agent.travel.map(|travel| travel.part(parts));
                if agent.state.status == CROSSING {
                    let timing = animation.timing(row, world.crossing(agent.state.crossing).link);
                    agent.cross(world, limits, timing, dt);
                } else if agent.state.is_afoot() {
                    let decision = steering.decide(row, agent);
                    let led = travel.filter(|travel| travel.leads && agent.state.focused == 0);
                    let carried = led.map(|travel| travel.step);
                    agent.act(&steering, &decision, carried);
                    if decision.done && agent.state.status == WALKING {
                        outcome.at_links.push(row);
                    }
                    outcome.heaped.extend(decision.heaped.then_some(agent.state.environment));
                    clearance = decision.clearance;
                }
                let state = &mut agent.state;
                let unsteered = state.status == UNSTEERED;
                state.moved = if unsteered { state.velocity } else { (state.point - from) / dt };
                if state.status == CROSSING {
                    outcome.crossing.push(row);
                }
                if let Some(travel) = travel.filter(|travel| !travel.leads) {
                    state.sway_with(world.mesh, travel.step, from, clearance, dt);
                }
                agent.show(world);
            }
            outcome
        })
    }

    /// Pushes apart those of `environments` who overlap too far. It leaves all others exactly as
    /// they are, so extra rounds for one environment's sake change nothing in another.
    fn separate(&mut self, environments: BTreeSet<u32>) {
        if environments.is_empty() {
            return;
        }
        let found = in_batches(&mut self.agents, |_, agents| {
            let is_there = |agent: &&mut Agent| environments.contains(&agent.state.environment);
            agents.iter_mut().filter(is_there).collect::<Vec<_>>()
        });
        let mut agents: Vec<_> = found.into_iter().flatten().collect();
        let (level, mut survey) = (&self.level, self.survey.blank());
        for _ in 0..MOST_PUSHES {
            survey.take(level, &mut agents, None);
            let pushed = in_batches(&mut agents, |first, agents| {
                let mut near = Neighbours::default();
                let push = |(row, agent): (usize, &mut &mut Agent)| {
                    agent.push_clear(&level.world(agent.state.environment), &survey, row, &mut near)
                };
                (first..).zip(agents).map(push).fold(false, |any, pushed| any | pushed)
            });
            if !pushed.contains(&true) {
                break;
            }
        }
    }
}

/// How many agents one job takes: a power of two, which gives at most 256 jobs.
fn batch_size(agents: usize) -> usize {
    agents.div_ceil(256).next_power_of_two().max(64)
}

/// Calls `work` on the threads with each batch of agents and its first row.
fn in_batches<'a, A: Send, T: Send>(
    agents: &'a mut [A],
    work: impl Fn(usize, &'a mut [A]) -> T + Sync,
) -> Vec<T> {
    let size = batch_size(agents.len());
    let mut jobs: Vec<_> = agents.chunks_mut(size).map(|batch| (batch, None)).collect();
    for_each_mut(&mut jobs, |job, (batch, result)| *result = Some(work(job * size, take(batch))));
    jobs.into_iter().filter_map(|(_, result)| result).collect()
}

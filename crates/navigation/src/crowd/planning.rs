//! Finds routes for the agents that want one, a few in each step.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Crowd;
use super::agent::{Agent, status::*};
use super::detours::{Detour, Search};
use super::field::{Field, FirstLeg};
use super::queues::{Forecast, REVIEW_TIME};
use super::right_of_way::lot;
use super::survey::Standing;
use crate::mesh::{Location, Mesh, NONE};
use crate::query::route::{Failure, Leg, Rules};

// Work is counted from the routes found, never timed. A unit is about a microsecond.
const WORK_PER_AGENT: f64 = 2.0;
const LEAST_WORK: f64 = 1000.0;
/// An environment's budget is checked after one plan for each this many of its agents, and at least
/// after `LEAST_BATCH`. Those plans run side by side.
const AGENTS_PER_PLAN: usize = 64;
const LEAST_BATCH: usize = 4;
/// The reviews that an agent skips when it has found no way round those who stand in its way.
const SKIPPED_REVIEWS: f64 = 4.0;

/// The share of a route's time that another must save, on top of half the agent's patience.
const RELUCTANCE: f64 = 0.08;
/// This many who wait for a route to the same goal share one search.
const SHARING: usize = 12;
/// The taut path through a corridor will do if it costs at most this many times what was planned.
const NEAR_ENOUGH: f64 = 1.03;

/// Searches that several agents share, and for each such agent's row, which one and which start.
#[derive(Default)]
struct Shared {
    fields: Vec<Field>,
    starts: HashMap<usize, (usize, usize)>,
}

/// One environment's share of the agents that wait.
struct Queue<'a> {
    environment: u32,
    rows: &'a [usize],
    population: usize,
    spent: f64,
}

/// A route as far as its first link or waypoint. The rest is planned again from there.
struct Plan {
    goal: Location,
    crossing: u32,
    leg: Detour,
    /// Whether bodies stand in its way, with no way round them.
    blocked: bool,
    /// Whether `goal` is only the nearest place that can be reached.
    cut_off: bool,
}

impl Crowd {
    /// Each environment has a budget of its own, so that it runs as it would alone.
    pub(super) fn plan(&mut self) {
        let batches = &self.survey.batches;
        let mut rows: Vec<usize> =
            batches.iter().flat_map(|batch| &batch.waiting).copied().collect();
        if rows.is_empty() {
            return;
        }
        let state = |row: usize| &self.agents[row].state;
        rows.sort_by_cached_key(|&row| (state(row).environment, Reverse(state(row).waiting)));
        let groups = rows.chunk_by(|&a, &b| state(a).environment == state(b).environment);
        let mut queues: Vec<Queue> = groups
            .map(|rows| Queue {
                environment: state(rows[0]).environment,
                rows,
                population: 0,
                spent: 0.0,
            })
            .collect();
        for &(environment, count) in batches.iter().flat_map(|batch| &batch.populations) {
            if let Ok(queue) = queues.binary_search_by_key(&environment, |queue| queue.environment)
            {
                queues[queue].population += count;
            }
        }
        let mut standing: Vec<Standing> =
            batches.iter().flat_map(|batch| &batch.standing).copied().collect();
        standing.sort_by_key(|body| body.environment);
        let shared = self.search_together(&mut queues);
        while !queues.is_empty() {
            self.plan_batch(&standing, &shared, &mut queues);
            let budget = |queue: &Queue| {
                (queue.population as f64 * WORK_PER_AGENT).max(LEAST_WORK) * self.limits.planning
            };
            queues.retain(|queue| queue.spent < budget(queue) && !queue.rows.is_empty());
        }
        for &row in &rows {
            let waiting = &mut self.agents[row].state.waiting;
            *waiting = waiting.saturating_add(u32::from(*waiting > 0));
        }
    }

    fn search_together(&self, queues: &mut [Queue]) -> Shared {
        let key = |row: &usize| {
            let state = &self.agents[*row].state;
            let costs: Vec<u64> =
                self.agents[*row].costs.iter().map(|cost| cost.to_bits()).collect();
            (state.goal_polygon, state.goal.to_array().map(f64::to_bits), costs)
        };
        let mut groups = Vec::new();
        for (index, queue) in
            queues.iter().enumerate().filter(|(_, each)| each.rows.len() >= SHARING)
        {
            let mut rows = queue.rows.to_vec();
            rows.retain(|&row| {
                self.agents[row].exits.is_empty() && self.agents[row].state.cut_off == 0
            });
            rows.sort_by_cached_key(key);
            let alike = rows.chunk_by(|a, b| key(a) == key(b));
            groups.extend(
                alike.filter(|rows| rows.len() >= SHARING).map(|rows| (index, rows.to_vec())),
            );
        }
        let fields = amble_threads::map(groups.len(), |group| {
            let rows = &groups[group].1;
            let starts: Vec<_> =
                rows.iter().map(|&row| self.agents[row].state.location()).collect();
            let first = &self.agents[rows[0]];
            let world = self.level.world(first.state.environment);
            Field::new(world.mesh, &world.rules_for(first), first.state.goal_location(), &starts)
        });
        let mut shared = Shared { fields, ..Shared::default() };
        for (group, (queue, rows)) in groups.iter().enumerate() {
            queues[*queue].spent += shared.fields[group].work().min(LEAST_WORK / 2.0);
            shared
                .starts
                .extend(rows.iter().enumerate().map(|(start, &row)| (row, (group, start))));
        }
        shared
    }

    fn plan_batch(&mut self, standing: &[Standing], shared: &Shared, queues: &mut [Queue]) {
        let mut batch = Vec::new();
        for (index, queue) in queues.iter_mut().enumerate() {
            let size = (queue.population / AGENTS_PER_PLAN).max(LEAST_BATCH).min(queue.rows.len());
            batch.extend(queue.rows[..size].iter().map(|&row| (index, row)));
            queue.rows = &queue.rows[size..];
        }
        let mut plans = amble_threads::map(batch.len(), |job| {
            let (agent, mut work) = (&self.agents[batch[job].1], 1.0);
            let from = |environment| {
                standing.partition_point(|body| u64::from(body.environment) < environment)
            };
            let environment = u64::from(agent.state.environment);
            let standing = &standing[from(environment)..from(environment + 1)];
            let found = shared.starts.get(&batch[job].1);
            let found = found.and_then(|&(field, start)| shared.fields[field].leg(start));
            (batch[job].1, Some(self.choose(agent, standing, found, &mut work)), work)
        });
        batch.iter().zip(&plans).for_each(|(&(queue, _), plan)| queues[queue].spent += plan.2);
        plans.sort_unstable_by_key(|plan| plan.0);
        let agents = amble_threads::pick_mut(&mut self.agents, plans.iter().map(|plan| plan.0));
        let mut jobs: Vec<_> = agents.expect("each waits once").into_iter().zip(plans).collect();
        amble_threads::for_each_mut(&mut jobs, |_, (agent, (_, plan, _))| {
            let mesh = self.level.world(agent.state.environment).mesh;
            agent.follow(mesh, plan.take().expect("each has one job"));
        });
    }

    /// The quickest plan to the agent's goal, or to any of its exits. `found` is from a shared search.
    fn choose(
        &self,
        agent: &Agent,
        standing: &[Standing],
        mut found: Option<(FirstLeg, f64)>,
        work: &mut f64,
    ) -> Result<Plan, Failure> {
        let (state, world) = (&agent.state, self.level.world(agent.state.environment));
        let (mesh, rules, start) = (world.mesh, &*world.rules_for(agent), state.location());
        let forecast = Forecast { survey: &self.survey, walking: &self.walking, state };
        let settled = agent.exits.is_empty() || state.status == ARRIVED;
        let own = if state.cut_off == 1 { world.goal_for(state.order()) } else { None };
        let mut goals =
            if settled { vec![own.unwrap_or(state.goal_location())] } else { agent.exits.to_vec() };
        goals.sort_by(|a, b| {
            a.point.distance(state.point).total_cmp(&b.point.distance(state.point))
        });
        let mut best: Result<Plan, Failure> = Err(Failure::Unreachable);
        for goal in goals {
            let least = rules.least() * forecast.walk(goal.point.distance(state.point), 0.0);
            if best.as_ref().is_ok_and(|best| !best.blocked && best.leg.seconds < least) {
                break;
            }
            // A shared search knows nothing of slopes, and is rough about costs.
            let shared = found.take().filter(|(first, cost)| {
                let end = end_of(mesh, first.crossing, goal);
                taut_cost(mesh, rules, &first.corridor, start, end) + first.beyond
                    < NEAR_ENOUGH * cost
            });
            let first =
                shared.map_or_else(|| search(mesh, rules, start, goal, work), |each| Ok(each.0));
            match (
                first.map(|first| plan_along(mesh, rules, &forecast, standing, goal, first, work)),
                &best,
            ) {
                (Ok(plan), Ok(best))
                    if (plan.blocked, plan.leg.seconds) >= (best.blocked, best.leg.seconds) => {}
                (Err(_), Ok(_)) => {}
                (plan, _) => best = plan,
            }
        }
        if state.nearest == 1 && best.is_err() {
            let goal = mesh.nearest_reachable(rules, start, state.target);
            let first = search(mesh, rules, start, goal, work)?;
            let plan = plan_along(mesh, rules, &forecast, standing, goal, first, work);
            return Ok(Plan { cut_off: true, ..plan });
        }
        best
    }
}

fn end_of(mesh: &Mesh, crossing: Option<u32>, goal: Location) -> Location {
    crossing.map_or(goal, |index| mesh.links.crossings[index as usize].entry)
}

fn taut_cost(mesh: &Mesh, rules: &Rules, corridor: &[u32], start: Location, end: Location) -> f64 {
    let bends = mesh.taut_bends(corridor, start.point, end.point);
    mesh.walk_cost(rules, &Leg { corridor: corridor.to_vec(), bends, crossing: None }, start, end)
}

fn search(
    mesh: &Mesh,
    rules: &Rules,
    start: Location,
    goal: Location,
    work: &mut f64,
) -> Result<FirstLeg, Failure> {
    let mut legs = mesh.plan(rules, start, goal)?;
    *work += 5.0 + legs.iter().map(|leg| 2.0 * leg.corridor.len() as f64).sum::<f64>();
    let beyond = legs.windows(2).filter_map(|pair| {
        let link = &mesh.links.crossings[pair[0].crossing? as usize];
        Some(
            link.cost
                + mesh.walk_cost(rules, &pair[1], link.exit, end_of(mesh, pair[1].crossing, goal)),
        )
    });
    let (mut beyond, mut leg): (f64, _) = (beyond.sum(), legs.swap_remove(0));
    let (mut end, mut waypoint) = (end_of(mesh, leg.crossing, goal), None);
    // Agents walk taut paths, so a route that bends in the open is followed a part at a time.
    if leg.bends != mesh.taut_bends(&leg.corridor, start.point, end.point) {
        let mut cost = mesh.walk_cost(rules, &leg, start, end);
        while taut_cost(mesh, rules, &leg.corridor, start, end) > NEAR_ENOUGH * cost
            && let Some((index, point)) = leg.bends.pop()
            && point.distance(start.point) > mesh.tolerances.height
        {
            leg.corridor.truncate(index + 1);
            end = Location { point, polygon: leg.corridor[index] };
            let shorter = mesh.walk_cost(rules, &leg, start, end);
            (beyond, cost, waypoint) = (beyond + cost - shorter, shorter, Some(end));
        }
    }
    Ok(FirstLeg { corridor: leg.corridor, crossing: leg.crossing, waypoint, beyond })
}

/// The shortest route's first leg, or a detour if that is blocked or slow.
fn plan_along(
    mesh: &Mesh,
    rules: &Rules,
    forecast: &Forecast,
    standing: &[Standing],
    goal: Location,
    first: FirstLeg,
    work: &mut f64,
) -> Plan {
    let (state, patience) = (forecast.state, forecast.walking.patience);
    let end = first.waypoint.unwrap_or(end_of(mesh, first.crossing, goal));
    *work += first.corridor.len() as f64 / 4.0;
    let [seconds, unhindered] = forecast.route(mesh, rules, &first.corridor, end.point);
    // Leaving the queue that it has joined must gain enough, or an agent would dither.
    let reluctance = |leg: &Detour| {
        let own = |pair: &[u32]| {
            mesh.bottleneck(pair[0], pair[1], state.radius)
                .is_some_and(|each| each.id == state.bottleneck)
        };
        if state.bottleneck == NONE || leg.corridor.windows(2).any(own) {
            0.0
        } else {
            patience / 2.0 + RELUCTANCE * leg.seconds
        }
    };
    let mut leg = Detour { corridor: first.corridor, waypoint: first.waypoint, seconds };
    leg.seconds += reluctance(&leg);
    let mut search = Search::new(mesh, rules, forecast, standing, end);
    let mut blocked = state.max_speed > 0.0 && search.is_blocked(&leg.corridor);
    if (blocked || seconds - unhindered > patience / 2.0)
        && let Some(mut detour) = search.run()
    {
        detour.waypoint = detour.waypoint.or(first.waypoint);
        detour.seconds += reluctance(&detour);
        if blocked || detour.seconds < leg.seconds {
            (leg, blocked) = (detour, false);
        }
    }
    *work += search.work;
    leg.seconds += forecast.walk(first.beyond, 0.0);
    Plan { goal, crossing: first.crossing.unwrap_or(NONE), leg, blocked, cut_off: false }
}

impl Agent {
    fn follow(&mut self, mesh: &Mesh, plan: Result<Plan, Failure>) {
        match plan {
            Ok(Plan { goal, crossing, leg, blocked, cut_off }) => {
                let state = &mut self.state;
                if state.status != ARRIVED || goal.point.distance(state.goal) > state.radius {
                    (state.status, state.resting) = (WALKING, 0);
                }
                if goal != state.goal_location() {
                    state.set_goal(mesh, Some(goal));
                    if !self.exits.is_empty() {
                        state.target = state.goal_position();
                    }
                }
                state.set_waypoint(leg.waypoint);
                (state.crossing, state.strayed, state.waiting) = (crossing, 0, 0);
                (state.cut_off, state.stale, state.glance) = (cut_off.into(), 0, 0.0);
                state.review =
                    REVIEW_TIME * (lot(state.point) + if blocked { SKIPPED_REVIEWS } else { 0.5 });
                self.corridor = leg.corridor.into();
                self.find_bottleneck(mesh);
            }
            Err(Failure::GaveUp) => self.halt(GAVE_UP),
            Err(_) => self.halt(UNREACHABLE),
        }
    }
}

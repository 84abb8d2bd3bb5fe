//! What agents can know of each other: how all of them stood when a step began.

use std::borrow::BorrowMut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use amble_threads::for_each_mut;
use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};

use super::agent::{Agent, State, status::*};
use super::neighbours::{Cells, Occupant};
use super::sharded::{Entry, Scatter, Shard, shard_of};
use super::{Level, batch_size};
use crate::mesh::NONE;

const AGENTS_PER_SHARD: usize = 256;
/// In an environment of no more than this, looking at everyone is quicker than a grid.
const FEW: usize = 32;

/// An agent as others see it. `State` describes the fields that the two share.
#[derive(Clone, Copy)]
pub struct Body {
    pub point: DVec2,
    pub velocity: DVec2,
    pub intent: DVec2,
    pub way: DVec2,
    pub radius: f64,
    pub pace: f64,
    pub rank: f64,
    pub wary: f64,
    pub goal: DVec3,
    pub status: u32,
    pub bottleneck: u32,
    pub resting: bool,
    pub making_way: bool,
    pub jammed: bool,
    pub held_up: bool,
    /// Whether it is steered, on the mesh and able to walk.
    pub mobile: bool,
}

/// A body that stands still and will not make way.
#[derive(Clone, Copy)]
pub struct Standing {
    pub environment: u32,
    pub position: DVec3,
    pub radius: f64,
}

#[derive(Default)]
pub struct Batch {
    bodies: Vec<Body>,
    occupants: Scatter<Occupant>,
    tallies: Scatter<Vec2>,
    /// The rows of those who want a route.
    pub waiting: Vec<usize>,
    pub standing: Vec<Standing>,
    /// Runs of agents in the same environment: its number, and how many.
    pub populations: Vec<(u32, usize)>,
    widest: f64,
}

#[derive(Default)]
pub struct Survey {
    pub batches: Vec<Batch>,
    shards: Vec<(Shard<Occupant>, Shard<Vec2>)>,
    /// A batch has this power of two rows.
    batch_bits: u32,
    pub cells: Cells,
    /// Whether an environment has ever had more than a few. It changes no answer.
    divided: bool,
    /// The largest radius.
    pub widest: f64,
}

impl Survey {
    /// One for some of the same agents, which need not find out again that they are crowded.
    pub fn blank(&self) -> Self {
        Self { divided: self.divided, ..Self::default() }
    }

    /// `elapsed` is the time since the caller last had the chance to move agents, if it just had.
    pub fn take(
        &mut self,
        level: &Level,
        agents: &mut [impl BorrowMut<Agent> + Send],
        elapsed: Option<f64>,
    ) {
        let size = batch_size(agents.len());
        let shards = (agents.len() / AGENTS_PER_SHARD).next_power_of_two().min(256);
        let cells = Cells::new(&level.base().tolerances, self.divided);
        self.batches.resize_with(agents.len().div_ceil(size), Batch::default);
        self.shards.resize_with(shards, Default::default);
        let mut jobs: Vec<_> = self.batches.iter_mut().zip(agents.chunks_mut(size)).collect();
        for_each_mut(&mut jobs, |job, (batch, agents)| {
            batch.clear();
            for (row, agent) in (job * size..).zip(agents.iter_mut()) {
                let state = &mut agent.borrow_mut().state;
                if let (UNSTEERED, Some(dt)) = (state.status, elapsed) {
                    state.track_caller(level.origin, dt);
                }
                batch.add(row, state, &cells);
            }
            batch.occupants.group(shards);
            batch.tallies.group(shards);
        });
        let crowded = AtomicBool::new(false);
        for_each_mut(&mut self.shards, |shard, (occupants, tallies)| {
            occupants.gather(shard, self.batches.iter().map(|batch| &batch.occupants));
            tallies.gather(shard, self.batches.iter().map(|batch| &batch.tallies));
            if !self.divided && occupants.repeats(FEW) {
                crowded.store(true, Relaxed);
            }
        });
        if crowded.into_inner() {
            self.divided = true;
            return self.take(level, agents, None);
        }
        self.widest = self.batches.iter().map(|batch| batch.widest).fold(0.0, f64::max);
        (self.batch_bits, self.cells) = (size.ilog2(), cells);
    }

    pub fn body(&self, row: usize) -> &Body {
        &self.batches[row >> self.batch_bits].bodies[row & ((1 << self.batch_bits) - 1)]
    }

    /// Those in the cell with this key, and in the cells after it.
    pub fn occupants_from(&self, key: u64) -> &[Entry<Occupant>] {
        self.shards[shard_of(key, self.shards.len())].0.from(key)
    }

    /// How many will reach a bottleneck, going one way, within `seconds`.
    pub fn queued(&self, environment: u32, bottleneck: u32, seconds: f64) -> usize {
        self.tally(tally_key(environment, bottleneck), (seconds as f32).to_bits()).len()
    }

    /// How many have arrived at `goal`.
    pub fn gathered(&self, environment: u32, goal: DVec3) -> usize {
        self.tally(gathering_key(environment, goal), u32::MAX).len()
    }

    /// Where those stand who have arrived within their range of `goal`.
    pub fn ring(&self, environment: u32, goal: DVec3) -> &[Entry<Vec2>] {
        self.tally(gathering_key(environment, goal), 1)
    }

    fn tally(&self, key: u64, below: u32) -> &[Entry<Vec2>] {
        let entries = self.shards[shard_of(key, self.shards.len())].1.from(key);
        &entries[..entries.partition_point(|entry| entry.key == key && entry.order < below)]
    }
}

impl Batch {
    fn clear(&mut self) {
        self.bodies.clear();
        self.waiting.clear();
        self.standing.clear();
        self.populations.clear();
        self.widest = 0.0;
    }

    fn add(&mut self, row: usize, state: &State, cells: &Cells) {
        let &State {
            point, velocity, intent, radius, pace, rank, wary, status, environment, ..
        } = state;
        let body = Body {
            point,
            velocity,
            intent,
            way: state.way,
            bottleneck: state.bottleneck,
            radius,
            pace,
            rank,
            wary,
            status,
            goal: state.goal_position(),
            resting: state.resting == 1,
            making_way: state.making_way == 1,
            jammed: state.jammed > 0.0,
            held_up: state.free < 0.0,
            mobile: state.is_afoot() && state.max_speed > 0.0,
        };
        self.bodies.push(body);
        if !state.is_solid() {
            return;
        }
        self.widest = self.widest.max(radius);
        let occupant =
            Occupant { point: point.as_vec2(), y: state.y as f32, radius: radius as f32 };
        self.occupants.add(cells.key(environment, point), row as u32, occupant);
        match self.populations.last_mut() {
            Some((last, count)) if *last == environment => *count += 1,
            _ => self.populations.push((environment, 1)),
        }
        if state.waiting > 0 {
            self.waiting.push(row);
        }
        if body.is_standing() {
            self.standing.push(Standing { environment, position: state.position(), radius });
        } else if status == ARRIVED {
            let outside = point.distance(state.goal) > state.stop_within;
            self.tallies.add(
                gathering_key(environment, body.goal),
                outside.into(),
                point.as_vec2(),
            );
        } else if state.bottleneck != NONE {
            // The bits of positive numbers sort as the numbers do.
            let seconds = state.seconds_to_bottleneck() as f32;
            self.tallies.add(
                tally_key(environment, state.bottleneck),
                seconds.to_bits(),
                Vec2::ZERO,
            );
        }
    }
}

impl Body {
    /// Whether routes have to lead round it.
    pub fn is_standing(&self) -> bool {
        !self.mobile && self.status != CROSSING && self.velocity.length_squared() < 0.1 * 0.1
    }

    pub fn covers(&self, point: DVec2, radius: f64) -> bool {
        self.point.distance_squared(point) < (self.radius + radius).powi(2)
    }
}

/// The rotation puts what varies most where it chooses the shard.
fn tally_key(environment: u32, subject: u32) -> u64 {
    (u64::from(environment) << 32 | u64::from(subject)).rotate_left(16)
}

/// The top bit sets it apart from those of bottlenecks.
fn gathering_key(environment: u32, goal: DVec3) -> u64 {
    let mix = |hash: u64, each: &f64| {
        (hash.rotate_left(29) ^ each.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    let hash = goal.xzy().to_array().iter().fold(0, mix);
    tally_key(environment, (hash >> 32) as u32 | 1 << 31)
}

//! Finds the agents near each agent, on its own storey and in its own environment.

use std::ops::Deref;

use glam::{DVec2, Vec2};

use super::agent::State;
use super::sharded::Entry;
use super::survey::{Body, Survey};
use crate::mesh::{NONE, Tolerances};

/// Only this many of the nearest are heeded.
pub const MOST_NEIGHBOURS: usize = 8;
/// No more than this many of one cell are looked at, so a heap costs each agent a bounded time.
const MOST_IN_A_CELL: usize = 64;
/// Those behind an agent count as this many times as far away.
const BEHIND: f32 = 2.5;

#[derive(Clone, Copy)]
pub struct Neighbour<'a> {
    pub body: &'a Body,
    pub row: usize,
    /// From the agent's centre to the neighbour's.
    pub offset: DVec2,
    /// The distance between their centres when they touch.
    pub reach: f64,
    /// The space between the two bodies; negative where they overlap.
    pub gap: f64,
    /// Whether it is bound for the same bottleneck, from whichever side of the queue.
    pub queues_too: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Occupant {
    pub point: Vec2,
    pub y: f32,
    pub radius: f32,
}

/// What a search found, and where it looked last. The next agent's often looks there too.
#[derive(Default)]
pub struct Neighbours<'a> {
    found: Vec<Neighbour<'a>>,
    last: Option<(u64, &'a [Entry<Occupant>])>,
}

impl<'a> Deref for Neighbours<'a> {
    type Target = [Neighbour<'a>];

    fn deref(&self) -> &Self::Target {
        &self.found
    }
}

/// A grid in plan view, which depends on the mesh alone.
#[derive(Clone, Copy, Default)]
pub struct Cells {
    pub width: f64,
    per_metre: f64,
    /// Agents further apart in height are on different storeys.
    pub storey: f64,
}

impl Cells {
    /// Unless it is `divided`, each environment is one cell.
    pub fn new(tolerances: &Tolerances, divided: bool) -> Self {
        let width = tolerances.height.max(tolerances.cell_size);
        Self { width, per_metre: f64::from(divided) / width, storey: 0.95 * tolerances.height }
    }

    /// Whatever is off the grid is in its outermost cells.
    fn index(&self, coordinate: f64) -> u64 {
        ((coordinate * self.per_metre) as u16).into()
    }

    /// Keys rise along a line of cells.
    pub fn key(&self, environment: u32, point: DVec2) -> u64 {
        u64::from(environment) << 32 | self.index(point.y) << 16 | self.index(point.x)
    }
}

/// The nearest that have been seen so far, nearest first.
struct Nearest {
    /// The gap and the row, packed so that they sort by the first and then by the second.
    found: [u64; MOST_NEIGHBOURS],
    /// No wider gap can join them.
    range: f32,
}

impl Nearest {
    /// Gaps are counted from here, so that those of overlaps are positive too.
    const LEAST: f32 = -256.0;

    fn keep(&mut self, gap: f32, row: u32) {
        let mut new = u64::from((gap - Self::LEAST).to_bits()) << 32 | u64::from(row);
        for kept in &mut self.found {
            (*kept, new) = (new.min(*kept), new.max(*kept));
        }
        let last = self.found[MOST_NEIGHBOURS - 1];
        if last != u64::MAX {
            self.range = self.range.min(f32::from_bits((last >> 32) as u32) + Self::LEAST + 1e-3);
        }
    }
}

impl Survey {
    /// Fills `found` with the nearest neighbours of the agent in `row`, up to a gap of `range`.
    pub fn nearest<'a>(
        &'a self,
        row: usize,
        state: &State,
        range: f64,
        Neighbours { found, last: looked }: &mut Neighbours<'a>,
    ) {
        let (cells, point, ahead) = (&self.cells, state.point.as_vec2(), state.intent.as_vec2());
        let (y, radius, storey) = (state.y as f32, state.radius as f32, cells.storey as f32);
        let mut nearest = Nearest { found: [u64::MAX; MOST_NEIGHBOURS], range: range as f32 };
        let consider =
            |nearest: &mut Nearest, &Entry { order, value: other, .. }: &Entry<Occupant>| {
                let (offset, reach) = (other.point - point, radius + other.radius);
                let (squared, most) = (offset.length_squared(), reach + nearest.range);
                if squared < most * most && (other.y - y).abs() < storey && order as usize != row {
                    let gap = squared.sqrt() - reach;
                    nearest.keep(
                        if offset.dot(ahead) < 0.0 { gap.max(gap * BEHIND) } else { gap },
                        order,
                    );
                }
            };
        let home = cells.index(state.point.y);
        // Lines of cells are taken from the middle out, so the range soon shrinks in a throng.
        for away in 0.. {
            let reach = f64::from(nearest.range) + state.radius + self.widest + 0.01;
            let lines = cells.index(state.point.y - reach)..=cells.index(state.point.y + reach);
            let sides = [home + away, if away == 0 { u64::MAX } else { home.wrapping_sub(away) }];
            if !sides.iter().any(|line| lines.contains(line)) {
                break;
            }
            for line in sides.into_iter().filter(|line| lines.contains(line)) {
                let key = |x| u64::from(state.environment) << 32 | line << 16 | cells.index(x);
                let (first, last) = (key(state.point.x - reach), key(state.point.x + reach));
                let known = looked.filter(|&(key, _)| key == first);
                let (_, mut rest) =
                    *looked.insert(known.unwrap_or_else(|| (first, self.occupants_from(first))));
                while let Some(entry) = rest.first().filter(|entry| entry.key <= last) {
                    if rest.get(MOST_IN_A_CELL).is_some_and(|later| later.key == entry.key) {
                        let cell;
                        (cell, rest) =
                            rest.split_at(rest.partition_point(|each| each.key == entry.key));
                        sample(cell, row).iter().for_each(|each| consider(&mut nearest, each));
                    } else {
                        consider(&mut nearest, entry);
                        rest = &rest[1..];
                    }
                }
            }
        }
        found.clear();
        found.extend(nearest.found.iter().take_while(|&&each| each != u64::MAX).map(|&each| {
            let row = each as u32 as usize;
            let body = self.body(row);
            let (offset, reach) = (body.point - state.point, state.radius + body.radius);
            let queues_too = body.bottleneck != NONE && body.bottleneck == state.bottleneck;
            Neighbour { body, row, offset, reach, gap: offset.length() - reach, queues_too }
        }));
    }
}

/// Those of an overfull cell whose rows are nearest to `row`.
fn sample(cell: &[Entry<Occupant>], row: usize) -> &[Entry<Occupant>] {
    let own = cell.partition_point(|entry| (entry.order as usize) < row);
    &cell[own.saturating_sub(MOST_IN_A_CELL / 2).min(cell.len() - MOST_IN_A_CELL)..]
        [..MOST_IN_A_CELL]
}

//! One search for many agents who have the same goal.
//!
//! It is A*, from the goal to the box around them, over the ends and the middle of each portal. As
//! in Theta*, <https://arxiv.org/abs/1401.3843>, a point that can see the last bend is priced from there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec2;

use super::corridor::extend;
use crate::mesh::{Location, Mesh, NONE};
use crate::plane::{box_around, side};
use crate::query::route::Rules;

/// A start that is not found within this many times the distance to the farthest may be cut off.
const WINDING: f64 = 2.0;

/// A straight stretch of a route, by its end that is nearer to the goal.
#[derive(Clone, Copy)]
struct Sight {
    from: DVec2,
    cost: f64,
    /// Points on the left and the right edge of what can be seen from there.
    cone: [DVec2; 2],
}

#[derive(Clone, Copy)]
struct Label {
    /// Its polygon is the one on the side away from the goal.
    at: Location,
    cost: f64,
    sight: Sight,
    /// The next label on the way to the goal, and the crossing that leads to it or `NONE`.
    next: u32,
    crossing: u32,
}

impl Label {
    fn new(at: Location, cost: f64, next: u32, crossing: u32) -> Self {
        Self {
            at,
            cost,
            next,
            crossing,
            sight: Sight { from: at.point, cost, cone: [at.point; 2] },
        }
    }

    /// The stretch by which a point of its polygon is reached, and the cost from that point.
    fn reach(&self, point: DVec2, rate: f64) -> (Sight, f64) {
        let Sight { from, cone: [left, right], .. } = self.sight;
        let seen = side(from, left, point) <= 0.0 && side(from, right, point) >= 0.0;
        let sight = if seen { self.sight } else { Self::new(self.at, self.cost, NONE, NONE).sight };
        (sight, sight.cost + rate * sight.from.distance(point))
    }
}

/// The way to a goal as far as the first link, if there is one.
pub struct FirstLeg {
    pub corridor: Vec<u32>,
    pub crossing: Option<u32>,
    /// Where it ends short of those, because the taut path through all of it would cost too much.
    pub waypoint: Option<Location>,
    /// The cost of the rest.
    pub beyond: f64,
}

pub struct Field {
    labels: Vec<Label>,
    /// For each start, its cost and the label that it walks to first.
    best: Vec<(f64, u32)>,
}

impl Field {
    /// Searches until the best way from each of `starts` is known.
    pub fn new(mesh: &Mesh, rules: &Rules, goal: Location, starts: &[Location]) -> Self {
        let open = &rules.open;
        let mut by_polygon: Vec<usize> = (0..starts.len()).collect();
        by_polygon.sort_unstable_by_key(|&start| starts[start].polygon);
        let crossings = (0..).zip(&mesh.links.crossings).filter(|(_, each)| {
            open[each.link as usize] && !each.covered && !rules.forbids(mesh, each.entry.polygon)
        });
        let mut crossings: Vec<_> = crossings.collect();
        crossings.sort_by_key(|(_, each)| each.exit.polygon);
        let unreached = Label::new(goal, f64::INFINITY, NONE, NONE);
        // The goal's label comes first, then each crossing's, and then three for each edge.
        let mut labels = vec![unreached; 1 + crossings.len()];
        labels[0] = Label::new(goal, 0.0, NONE, NONE);
        let mut firsts = vec![NONE; mesh.polygon_count()];
        let mut best = vec![(f64::INFINITY, NONE); starts.len()];
        let (mut missing, mut furthest) = (starts.len(), 0.0_f64);
        let [low, high] = box_around(starts.iter().map(|start| start.point));
        let least = if crossings.is_empty() { rules.least() } else { 0.0 };
        let bound = |label: &Label| {
            label.cost + least * label.at.point.distance(label.at.point.clamp(low, high))
        };
        let mut patience = WINDING * (goal.point - low).abs().max(high - goal.point).length();
        // The bits of positive numbers sort as the numbers do.
        let mut queue = BinaryHeap::from([Reverse((bound(&labels[0]).to_bits(), 0_u32))]);
        while let Some(Reverse((cost, index))) = queue.pop() {
            let (here, cost) = (labels[index as usize], f64::from_bits(cost));
            if cost != bound(&here) {
                continue;
            } else if cost > patience && missing > 0 {
                // A carved mesh has to find its islands, so they are asked about last.
                let open = starts.iter().zip(&best).filter(|(_, best)| best.1 == NONE);
                missing = open.filter(|each| mesh.connects(&rules.open, *each.0, goal)).count();
                patience = f64::INFINITY;
            }
            if (missing == 0 && cost > furthest) || rules.forbids(mesh, goal.polygon) {
                break;
            }
            let (polygon, shape) = (here.at.polygon, mesh.polygon(here.at.polygon));
            let rate = rules.rate(mesh, polygon);
            let first = by_polygon.partition_point(|&start| starts[start].polygon < polygon);
            for &start in
                by_polygon[first..].iter().take_while(|&&each| starts[each].polygon == polygon)
            {
                let cost = here.reach(starts[start].point, rate).1;
                if best[start].1 == NONE {
                    (missing, furthest) = (missing.saturating_sub(1), furthest.max(cost));
                }
                if cost < best[start].0 - 1e-9 {
                    best[start] = (cost, index);
                }
            }
            if firsts[polygon as usize] == NONE {
                firsts[polygon as usize] = labels.len() as u32;
                labels.resize(labels.len() + 3 * shape.edges().count(), unreached);
            }
            let walked = here.next != NONE && here.crossing == NONE;
            let before = if walked { labels[here.next as usize].at.polygon } else { NONE };
            let mut offer = |slot: usize, label: Label| {
                if label.cost < labels[slot].cost - 1e-9 {
                    labels[slot] = label;
                    queue.push(Reverse((bound(&label).to_bits(), slot as u32)));
                }
            };
            for (edge, (right, left, other)) in shape.edges().enumerate() {
                if other == NONE || other == before || rules.forbids(mesh, other) {
                    continue;
                }
                for (sample, point) in [left, left.midpoint(right), right].into_iter().enumerate() {
                    let (mut sight, cost) = here.reach(point, rate);
                    let [old_left, old_right] = sight.cone;
                    sight.cone = [
                        if side(sight.from, old_left, left) <= 0.0 { left } else { old_left },
                        if side(sight.from, old_right, right) >= 0.0 { right } else { old_right },
                    ];
                    let at = Location { point, polygon: other };
                    if rules.rate(mesh, other) != rate {
                        sight = Label::new(at, cost, NONE, NONE).sight;
                    }
                    let slot = firsts[polygon as usize] as usize + 3 * edge + sample;
                    offer(slot, Label { at, cost, sight, next: index, crossing: NONE });
                }
            }
            let first = crossings.partition_point(|(_, each)| each.exit.polygon < polygon);
            let arriving =
                crossings[first..].iter().take_while(|(_, each)| each.exit.polygon == polygon);
            for (slot, &(crossing, each)) in (1 + first..).zip(arriving) {
                let cost = here.reach(each.exit.point, rate).1 + each.cost + 1e-6;
                offer(slot, Label::new(each.entry, cost, index, crossing));
            }
        }
        Self { labels, best }
    }

    /// In about microseconds.
    pub fn work(&self) -> f64 {
        self.labels.len() as f64 / 20.0
    }

    /// The route from one of the starts, if there is any, and its whole cost in plan view.
    pub fn leg(&self, start: usize) -> Option<(FirstLeg, f64)> {
        let (mut label, mut corridor) = (self.labels.get(self.best[start].1 as usize)?, Vec::new());
        for _ in 0..self.labels.len() {
            extend(&mut corridor, label.at.polygon);
            if label.crossing != NONE || label.next == NONE {
                let crossing = (label.crossing != NONE).then_some(label.crossing);
                return Some((
                    FirstLeg { corridor, crossing, waypoint: None, beyond: label.cost },
                    self.best[start].0,
                ));
            }
            label = &self.labels[label.next as usize];
        }
        None
    }
}

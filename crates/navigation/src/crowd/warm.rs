//! Reads, in tight loops, what a batch of agents is about to need.
//!
//! A large crowd does not fit the cache. Here the misses overlap, where steering would wait for each.

use std::hint::black_box;

use super::agent::Agent;
use super::neighbours::Nearest;
use crate::mesh::Mesh;

/// The first `count` polygons of each agent's corridor.
pub fn routes(mesh: &Mesh, agents: &[Agent], count: usize) {
    for agent in agents {
        black_box(agent.corridor.first().copied());
    }
    for &polygon in agents.iter().flat_map(|agent| agent.corridor.iter().take(count)) {
        let polygon = mesh.polygon(polygon);
        black_box(polygon.corners()[0].x + polygon.corners()[polygon.corners().len() - 1].y);
    }
}

pub fn neighbours(agents: &[Agent], nearest: &[Nearest]) {
    for neighbour in nearest.iter().flat_map(|near| near.iter()) {
        let other = &agents[neighbour.row].state;
        black_box(
            other.point.x + other.radius + other.intent.x + other.wary + f64::from(other.status),
        );
    }
}

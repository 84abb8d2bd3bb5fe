//! Takes agents over links, one way at a time.

use glam::{DVec2, Vec3Swizzles};

use super::agent::{Agent, State, status::*};
use super::{Crowd, Limits, World};
use crate::mesh::NONE;

impl Crowd {
    /// Starts the agents in `ready` over their links, unless someone is in the way on them.
    /// Adds each that starts to `started`, with its link.
    pub(super) fn start_crossings(
        &mut self,
        world: &World,
        ready: &[usize],
        started: &mut Vec<[u32; 2]>,
    ) {
        if ready.is_empty() {
            return;
        }
        let rows = 0..self.agents.len();
        let mut busy: Vec<usize> =
            rows.filter(|&r| self.agents[r].state.status == CROSSING).collect();
        for &row in ready {
            let own = &self.agents[row].state;
            let link = world.crossing(own).link;
            let in_the_way = |other: &State| {
                let behind = own.position().distance(other.position()) < own.radius + other.radius;
                (other.environment, world.crossing(other).link) == (own.environment, link)
                    && (other.crossing != own.crossing || behind)
            };
            if !self.open[link as usize] || busy.iter().any(|&r| in_the_way(&self.agents[r].state))
            {
                continue;
            }
            let agent = &mut self.agents[row];
            let crossing = agent.state.crossing;
            agent.halt(CROSSING);
            (agent.state.crossing, agent.state.crossed) = (crossing, 0.0);
            busy.push(row);
            started.push([row as u32, link]);
        }
    }
}

impl Agent {
    /// `seconds` is how long the animation for the link takes, if there is one.
    pub(super) fn cross(&mut self, world: &World, limits: &Limits, seconds: Option<f64>, dt: f64) {
        let state = &mut self.state;
        let exit = world.crossing(state).exit;
        let (start, end_y) = (state.anchor, world.mesh.floor_under(exit));
        let (across, rise) = (exit.point - start.xz(), end_y - start.y);
        let walking = (across.length_squared() + rise * rise).sqrt() / state.max_speed;
        let seconds = seconds.unwrap_or(walking).max(dt);
        let share = (state.crossed + dt / seconds).min(1.0);
        // Rising early and dropping late keeps the feet clear of the ledge.
        let risen = if rise > 0.0 { share * (2.0 - share) } else { share * share };
        (state.point, state.y) = (start.xz() + across * share, start.y + rise * risen);
        (state.velocity, state.intent) = (across / seconds, across.normalize_or(state.facing));
        state.crossed = share;
        state.turn_to(across, limits, dt);
        if share > 1.0 - 1e-9 {
            (state.point, state.polygon, state.y) = (exit.point, exit.polygon, end_y);
            state.velocity = state.velocity.clamp_length_max(state.max_speed);
            (state.intent, state.crossing) = (DVec2::ZERO, NONE);
            self.start_over();
        }
    }
}

//! Copies between agents and the state columns of an animator's characters, on every thread.

use std::collections::HashMap;
use std::ops::Range;

use amble_navigation::crowd::{Agent, Level, State, Travel};
use amble_navigation::{DVec2, DVec3};
use amble_threads::for_each_mut;
use glam::DQuat;
use numpy::{PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use super::rows;
use crate::errors::invalid;

const AGENTS_PER_JOB: usize = 256;
/// An agent's step is not split for its own time scale, and a longer one would miss others.
const FASTEST_TIME: f64 = 4.0;

/// Those of an animator's state columns that a crowd uses.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Columns<'py> {
    alive: PyReadonlyArrayDyn<'py, bool>,
    generations: PyReadonlyArrayDyn<'py, u32>,
    scales: PyReadonlyArrayDyn<'py, f64>,
    travel: PyReadonlyArrayDyn<'py, f64>,
    time_scales: PyReadonlyArrayDyn<'py, f64>,
    positions: PyReadwriteArrayDyn<'py, f64>,
    rotations: PyReadwriteArrayDyn<'py, f64>,
    parameters: PyReadwriteArrayDyn<'py, f64>,
}

/// Where a controller keeps the parameters that a crowd sets.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parameters {
    /// The index of each float parameter, by name.
    floats: HashMap<String, usize>,
    /// For each link that has one, the index of the bool that is named for its tag.
    link_flags: HashMap<u32, usize>,
}

impl Columns<'_> {
    /// Passes on what the caller has written, to `only` some agents or to all. It does nothing, and
    /// returns false, if any character is not the one in `seen`.
    pub fn read(
        &self,
        level: &Level,
        agents: &mut [Agent],
        [owned, seen]: [&[i64]; 2],
        only: Option<&[i64]>,
    ) -> PyResult<bool> {
        let (alive, generations) = (self.alive.as_slice()?, self.generations.as_slice()?);
        let (positions, rotations): (&[DVec3], &[[f64; 4]]) =
            (rows(&self.positions)?, rows(&self.rotations)?);
        let now = alive
            .iter()
            .zip(generations)
            .map(|(&alive, &each)| if alive { each.into() } else { -1 });
        let (present, gone) = seen.split_at(alive.len());
        if now.zip(present).fold(0, |any, (now, &seen): (i64, _)| any | (now ^ seen)) != 0
            || gone.iter().any(|&each| each >= 0)
        {
            return Ok(false);
        }
        let time_scales = self.time_scales.as_slice()?;
        let follow = |agent: &mut Agent, index: usize| {
            // A write would take the agent from the cache of the thread that steps it.
            let time_scale = time_scales[index].clamp(0.0, FASTEST_TIME);
            if agent.time_scale != time_scale {
                agent.time_scale = time_scale;
            }
            agent.follow_caller(
                &level.world(agent.state.environment),
                positions[index],
                rotations[index],
            );
        };
        let owned = &owned[..alive.len()];
        match only {
            Some(only) => {
                among(owned, only).for_each(|(row, index)| follow(&mut agents[row], index))
            }
            None => for_each(agents, owned, |_| (), |agent, index, ()| follow(agent, index)),
        }
        Ok(true)
    }

    /// Turns the characters of `only` some agents as those are turned, and moves them too.
    pub fn show(&mut self, agents: &[Agent], owned: &[i64], only: &[i64]) -> PyResult<()> {
        let positions: &mut [DVec3] = bytemuck::cast_slice_mut(self.positions.as_slice_mut()?);
        let rotations: &mut [[f64; 4]] = bytemuck::cast_slice_mut(self.rotations.as_slice_mut()?);
        for (row, index) in among(&owned[..positions.len()], only) {
            let state = &agents[row].state;
            if state.is_steered() {
                (positions[index], rotations[index]) = (state.shown, state.shown_rotation);
            }
        }
        Ok(())
    }

    /// Passes on the root motion of the step that the animator has just taken. `warping` may be empty.
    pub fn read_travel(
        &self,
        level: &Level,
        agents: &mut [Agent],
        owned: &[i64],
        leads: bool,
        warping: &[bool],
    ) -> PyResult<()> {
        let travel: &[[f64; 4]] = rows(&self.travel)?;
        let (positions, rotations): (&[DVec3], &[[f64; 4]]) =
            (rows(&self.positions)?, rows(&self.rotations)?);
        let follow = |agent: &mut Agent, index: usize, (): &mut ()| {
            let step = DVec2::new(travel[index][0], travel[index][2]);
            agent.travel = step.length_squared().is_finite().then_some(Travel { step, leads });
            // A one-shot may apply its root motion, though the animator does not.
            let (applied, warps) = (positions[index] != agent.state.shown, warping.get(index));
            let warps = warps.is_some_and(|&warps| warps);
            if (warps || applied && !leads) && agent.state.is_afoot() {
                let (mut position, mut rotation) = (positions[index], rotations[index]);
                if !applied && rotation == agent.state.shown_rotation {
                    position += DVec3::new(step.x, 0.0, step.y);
                    let turn = DQuat::from_rotation_y(travel[index][3]);
                    rotation = (DQuat::from_array(rotation) * turn).to_array();
                }
                agent.follow_character(&level.world(agent.state.environment), position, rotation);
                agent.travel = None;
                // Any step of its own would take it off the warp's path.
                if warps {
                    agent.time_scale = 0.0;
                }
            }
        };
        for_each(agents, &owned[..travel.len()], |_| (), follow);
        Ok(())
    }

    /// Shows the steered agents. With `parameters`, also tells the controller what they are doing.
    pub fn write(
        &mut self,
        level: &Level,
        agents: &mut [Agent],
        owned: &[i64],
        parameters: Option<&Parameters>,
    ) -> PyResult<()> {
        let scales = self.scales.as_slice()?;
        let mut positions: &mut [DVec3] = bytemuck::cast_slice_mut(self.positions.as_slice_mut()?);
        let mut rotations: &mut [[f64; 4]] =
            bytemuck::cast_slice_mut(self.rotations.as_slice_mut()?);
        let mut values = self.parameters.as_slice_mut()?;
        let width = values.len() / scales.len().max(1);
        let floats = parameters.iter().flat_map(|each| &each.floats);
        let floats: Vec<_> =
            floats.filter_map(|(name, &index)| Some((index, reader(name)?))).collect();
        let flags: Vec<_> = parameters.iter().flat_map(|each| &each.link_flags).collect();
        let part = |run: Range<usize>| {
            let values = front(&mut values, run.len() * width);
            (run.start, front(&mut positions, run.len()), front(&mut rotations, run.len()), values)
        };
        let owned = owned.get(..scales.len()).ok_or_else(|| invalid("a character has no agent"))?;
        for_each(agents, owned, part, |agent, index, (first, positions, rotations, values)| {
            let (state, at) = (&agent.state, index - *first);
            if !state.is_steered() {
                return;
            }
            (positions[at], rotations[at]) = (state.shown, state.shown_rotation);
            let (values, leads) =
                (&mut values[at * width..], agent.travel.is_some_and(|travel| travel.leads));
            for &(column, read) in &floats {
                values[column] = read(state, leads, scales[index]);
            }
            flags.iter().for_each(|&(_, &column)| values[column] = 0.0);
            if let Some(&column) = level
                .world(state.environment)
                .link_of(state)
                .and_then(|link| parameters?.link_flags.get(&link))
            {
                values[column] = 1.0;
            }
        });
        Ok(())
    }
}

/// A parameter's value, from an agent, whether root motion leads it, and its character's scale.
fn reader(name: &str) -> Option<fn(&State, bool, f64) -> f64> {
    Some(match name {
        // A larger character covers the same ground in fewer of its own strides.
        "speed" => |state, leads, scale| {
            let speed = if leads {
                state.velocity.dot(state.facing).max(0.0)
            } else {
                state.velocity.length()
            };
            speed / scale.abs().max(1e-9)
        },
        "turn_rate" => |state, _, _| state.turn_rate,
        "velocity_x" => |state, _, _| state.velocity.x,
        "velocity_z" => |state, _, _| state.velocity.y,
        "local_velocity_x" => {
            |state, _, scale| state.velocity.perp_dot(state.facing) / scale.abs().max(1e-9)
        }
        "local_velocity_z" => {
            |state, _, scale| state.velocity.dot(state.facing) / scale.abs().max(1e-9)
        }
        "facing_x" => |state, _, _| state.facing.x,
        "facing_z" => |state, _, _| state.facing.y,
        _ => return None,
    })
}

/// Those of `chosen` that are among the rising rows `owned`, each with its index there.
fn among(owned: &[i64], chosen: &[i64]) -> impl Iterator<Item = (usize, usize)> {
    chosen.iter().filter_map(|row| Some((*row as usize, owned.binary_search(row).ok()?)))
}

fn front<'a, T>(rest: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    rest.split_off_mut(..count).expect("each column has a row for each character")
}

/// Calls `work` with the agent in each of the rising rows `owned`, its index among them, and the
/// `part` for its job's run of those. Jobs go by agent, so a thread gets those that it steps.
fn for_each<T: Send>(
    agents: &mut [Agent],
    owned: &[i64],
    mut part: impl FnMut(Range<usize>) -> T,
    work: impl Fn(&mut Agent, usize, &mut T) + Sync,
) {
    let mut next = 0;
    let jobs = agents.chunks_mut(AGENTS_PER_JOB).enumerate().map(|(job, agents)| {
        let end = owned.partition_point(|&row| (row as usize) < (job + 1) * AGENTS_PER_JOB);
        let run = std::mem::replace(&mut next, end)..end;
        (run.clone(), agents, part(run))
    });
    for_each_mut(&mut jobs.collect::<Vec<_>>(), |_, (run, agents, part)| {
        run.for_each(|index| {
            work(&mut agents[owned[index] as usize % AGENTS_PER_JOB], index, part)
        });
    });
}

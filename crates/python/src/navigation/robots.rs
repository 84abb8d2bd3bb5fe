//! The native half of `amble.envs.Robots`.

use std::f64::consts::{PI, TAU};

use amble_navigation::{DVec2, DVec3};
use glam::Vec3Swizzles;
use numpy::{PyArray1, PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use super::mesh::{NavMesh, local};
use super::rows;
use crate::errors::{detached, invalid};

/// Metres that a robot may stray from the mesh, which on a slope is not straight below it.
const EDGE: f64 = 0.05;

type Numbers<'py> = PyReadonlyArrayDyn<'py, f64>;

/// `amble.envs.Robot`
#[derive(FromPyObject)]
struct Robot {
    action_size: usize,
    max_speed: f64,
    acceleration: f64,
    turn_rate: f64,
}

#[derive(FromPyObject)]
struct Robots<'py> {
    robot: Robot,
    positions: PyReadwriteArrayDyn<'py, f64>,
    headings: PyReadwriteArrayDyn<'py, f64>,
    velocities: PyReadwriteArrayDyn<'py, f64>,
    turn_rates: PyReadwriteArrayDyn<'py, f64>,
    blocked: PyReadwriteArrayDyn<'py, bool>,
}

/// What turns (x, z) by an angle about y, with `rotate`.
fn turn(angle: f64) -> DVec2 {
    let (sine, cosine) = libm::sincos(angle);
    DVec2::new(cosine, -sine)
}

impl Robot {
    /// Its turn rate, heading and velocity after `dt` seconds of an action.
    fn accelerate(
        &self,
        action: &[f64],
        heading: f64,
        velocity: DVec2,
        dt: f64,
    ) -> (f64, f64, DVec2) {
        let share = |index: usize| action[index].clamp(-1.0, 1.0);
        let (holonomic, rate) =
            (action.len() > 2, self.turn_rate.to_radians() * share(action.len() - 1));
        let after = (heading + rate * dt + PI).rem_euclid(TAU) - PI;
        let wanted = DVec2::new(if holonomic { share(1) } else { 0.0 }, share(0));
        // Its momentum stays in the world as it turns. On fixed wheels, it turns along.
        let own = turn(-if holonomic { after } else { heading }).rotate(velocity);
        let change = self.max_speed * wanted.clamp_length_max(1.0) - own;
        (rate, after, turn(after).rotate(own + change.clamp_length_max(self.acceleration * dt)))
    }
}

impl NavMesh {
    /// Where a straight move ends on the floor. `None` if it would leave the mesh.
    fn roll(&self, from: DVec3, step: DVec3) -> Option<DVec3> {
        let (mesh, to) = (&self.mesh, from + step);
        let [from, aim] = [from, to].map(|point| local(self.origin, &point));
        let (start, end) = (mesh.locate(from)?, mesh.locate(aim)?);
        let is_inside = end.point.abs_diff_eq(aim.xz(), EDGE);
        mesh.straight_corridor(start, end).filter(|_| is_inside)?;
        Some(to.with_y(mesh.floor_under(end) + self.origin.y))
    }
}

/// Moves `robots` in place by `actions` (B, A).
#[pyfunction]
fn drive_robots(mut robots: Robots, mesh: &NavMesh, actions: Numbers, dt: f64) -> PyResult<()> {
    let (robot, py, actions) = (&robots.robot, actions.py(), actions.as_slice()?);
    let positions: &mut [DVec3] = bytemuck::cast_slice_mut(robots.positions.as_slice_mut()?);
    let velocities: &mut [DVec3] = bytemuck::cast_slice_mut(robots.velocities.as_slice_mut()?);
    let (headings, rates) = (robots.headings.as_slice_mut()?, robots.turn_rates.as_slice_mut()?);
    let blocked = robots.blocked.as_slice_mut()?;
    let drive = |index: usize| {
        let action = &actions[index * robot.action_size..][..robot.action_size];
        let (rate, heading, level) =
            robot.accelerate(action, headings[index], velocities[index].xz(), dt);
        let velocity = level.extend(0.0).xzy();
        (rate, heading, velocity, mesh.roll(positions[index], velocity * dt))
    };
    let moves = detached(py, || amble_threads::map(positions.len(), drive))?;
    for (index, (rate, heading, velocity, end)) in moves.into_iter().enumerate() {
        (rates[index], headings[index]) = (rate, heading);
        blocked[index] = end.is_none() && velocity != DVec3::ZERO;
        velocities[index] = if end.is_some() { velocity } else { DVec3::ZERO };
        positions[index] = end.unwrap_or(positions[index]);
    }
    Ok(())
}

/// `vectors` (B, ..., 3), less `origins` (B, 3), turned about y by `angles` (B,). Flattened.
#[pyfunction]
#[pyo3(signature = (vectors, angles, origins=None))]
fn turned<'py>(
    vectors: Numbers<'py>,
    angles: Numbers,
    origins: Option<Numbers>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (given, angles): (&[DVec3], &[f64]) = (rows(&vectors)?, rows(&angles)?);
    let origins: Option<&[DVec3]> = origins.as_ref().map(rows).transpose()?;
    if !given.len().is_multiple_of(angles.len()) {
        return Err(invalid("each angle needs as many vectors"));
    }
    let mut found = Vec::with_capacity(given.len());
    for (index, own) in given.chunks((given.len() / angles.len().max(1)).max(1)).enumerate() {
        let (turn, origin) = (turn(angles[index]), origins.map_or(DVec3::ZERO, |all| all[index]));
        found.extend(own.iter().map(|vector| {
            let level = turn.rotate((vector - origin).xz());
            [level.x, vector.y - origin.y, level.y]
        }));
    }
    Ok(PyArray1::from_vec(vectors.py(), found.into_flattened()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(drive_robots, module)?)?;
    module.add_function(wrap_pyfunction!(turned, module)?)
}

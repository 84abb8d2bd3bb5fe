use amble_navigation::crowd::{self, Agent, Animation, Limits, State, Timing, Travel, World};
use amble_navigation::{DVec2, DVec3};
use numpy::{PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::mesh::NavMesh;
use super::rows;
use crate::errors::{detached, invalid, malformed};

type Numbers<'py> = PyReadonlyArrayDyn<'py, f64>;
type Rows<'py> = PyReadonlyArrayDyn<'py, i64>;

#[pyclass(module = "amble._native")]
pub struct Crowd {
    mesh: Py<NavMesh>,
    crowd: crowd::Crowd,
}

/// A list may be empty, where no animator has anything to say.
struct Animators<'a> {
    /// For each agent: root motion along x and z, and 1 if that leads. NaN without any.
    travel: &'a [[f64; 3]],
    /// For each agent, which animator has it.
    owners: &'a [i64],
    /// For each animator and link. It takes NaN seconds where there is no animation for the link.
    timings: Vec<&'a [Timing]>,
}

impl Animation for Animators<'_> {
    fn travel(&self, row: usize) -> Option<Travel> {
        let [x, z, leads] = *self.travel.get(row)?;
        let step = DVec2::new(x, z);
        step.length_squared().is_finite().then_some(Travel { step, leads: leads == 1.0 })
    }

    fn timing(&self, row: usize, link: u32) -> Option<&Timing> {
        let timings = self.timings.get(*self.owners.get(row)? as usize)?;
        timings.get(link as usize).filter(|timing| timing.seconds.is_finite())
    }
}

#[pymethods]
impl Crowd {
    #[new]
    fn new(
        mesh: Py<NavMesh>,
        acceleration: f64,
        turn_rate: f64,
        planning: f64,
        links: usize,
    ) -> Self {
        let limits = Limits { acceleration, turn_rate, planning };
        Self { mesh, crowd: crowd::Crowd { agents: Vec::new(), limits, open: vec![true; links] } }
    }

    #[classattr]
    const TIMING_SHARES: usize = Timing::SHARES;

    fn __len__(&self) -> usize {
        self.crowd.agents.len()
    }

    fn resize(&mut self, count: usize) {
        self.crowd.agents.resize(count, Agent::absent());
    }

    fn set_open(&mut self, open: Vec<bool>, replan: bool) {
        if replan { self.crowd.set_open(open) } else { self.crowd.open = open }
    }

    fn remove(&mut self, chosen: Rows<'_>) -> PyResult<()> {
        self.each(&chosen, |_, _, agent| *agent = Agent::absent())
    }

    fn place(&mut self, chosen: Rows<'_>, positions: Numbers<'_>) -> PyResult<()> {
        let positions: &[DVec3] = rows(&positions)?;
        self.each(&chosen, |world, index, agent| agent.place(world, positions[index]))
    }

    fn face(&mut self, chosen: Rows<'_>, ways: Numbers<'_>) -> PyResult<()> {
        let ways: &[DVec3] = rows(&ways)?;
        self.each(&chosen, |world, index, agent| agent.face(world, ways[index]))
    }

    fn go_to(&mut self, chosen: Rows<'_>, goals: Option<Numbers<'_>>) -> PyResult<()> {
        let goals: Option<&[DVec3]> = goals.as_ref().map(rows).transpose()?;
        self.each(&chosen, |world, index, agent| agent.go_to(world, goals.map(|all| all[index])))
    }

    fn follow_caller(
        &mut self,
        chosen: Rows<'_>,
        positions: Numbers<'_>,
        rotations: Numbers<'_>,
    ) -> PyResult<()> {
        let (positions, rotations): (&[DVec3], &[[f64; 4]]) =
            (rows(&positions)?, rows(&rotations)?);
        self.each(&chosen, |world, index, agent| {
            agent.follow_caller(world, positions[index], rotations[index]);
        })
    }

    fn set(&mut self, name: &str, chosen: Rows<'_>, values: Numbers<'_>) -> PyResult<()> {
        let set: fn(&World, &mut Agent, f64) = match name {
            "radius" => |_, agent, value| agent.state.radius = value,
            "max_speed" => |_, agent, value| agent.state.max_speed = value,
            "environment" => |_, agent, value| agent.state.environment = value as u32,
            "steered" => |world, agent, value| agent.set_steered(world, value != 0.0),
            _ => return Err(invalid(format!("agents have no setting {name}"))),
        };
        let values: &[f64] = rows(&values)?;
        self.each(&chosen, |world, index, agent| set(world, agent, values[index]))
    }

    /// One field of every agent, flattened.
    fn column<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let mesh = self.mesh.borrow(py);
        let world = mesh.world();
        let values = match name {
            "position" => self.gather(|state| state.shown.to_array()),
            "rotation" => self.gather(|state| state.shown_rotation),
            "velocity" => self.gather(|state| [state.velocity.x, 0.0, state.velocity.y]),
            "facing" => self.gather(|state| state.facing.to_array()),
            "goal" => self.gather(|state| world.goal_of(state).unwrap_or(DVec3::NAN).to_array()),
            "link" => self.gather(|state| [world.link_of(state).map_or(-1.0, f64::from)]),
            "speed" => self.gather(|state| [state.velocity.length()]),
            "forward_speed" => self.gather(|state| [state.velocity.dot(state.facing).max(0.0)]),
            "turn_rate" => self.gather(|state| [state.turn_rate]),
            "radius" => self.gather(|state| [state.radius]),
            "max_speed" => self.gather(|state| [state.max_speed]),
            "environment" => self.gather(|state| [state.environment.into()]),
            "status" => self.gather(|state| [state.status.into()]),
            _ => return Err(invalid(format!("agents have no field {name}"))),
        };
        Ok(PyArray1::from_vec(py, values))
    }

    fn step(
        &mut self,
        dt: f64,
        travel: Numbers<'_>,
        owners: Rows<'_>,
        timings: Vec<Numbers<'_>>,
    ) -> PyResult<Vec<[u32; 2]>> {
        let py = travel.py();
        let animators = Animators {
            travel: rows(&travel)?,
            owners: rows(&owners)?,
            timings: timings.iter().map(rows).collect::<PyResult<_>>()?,
        };
        let mesh = self.mesh.borrow(py);
        let (world, crowd) = (mesh.world(), &mut self.crowd);
        let interrupted = || Python::attach(|py| py.check_signals());
        detached(py, || crowd.step(&world, &animators, dt, interrupted))?
    }

    fn snapshot<'py>(&self, chosen: Rows<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        let agents = self.picked(&chosen)?;
        agents.iter().for_each(|&row| self.crowd.agents[row].write(&mut bytes));
        Ok(PyBytes::new(chosen.py(), &bytes))
    }

    /// Reads `count` agents in place of all, or copies `[source, row]` pairs of them.
    /// With `dry_run`, only checks.
    fn restore(
        &mut self,
        py: Python<'_>,
        mut bytes: &[u8],
        count: usize,
        copies: Option<Vec<[usize; 2]>>,
        keep_environments: bool,
        dry_run: bool,
    ) -> PyResult<()> {
        let mesh = self.mesh.borrow(py);
        let read = (0..count).map(|_| Agent::read(&mesh.world(), &mut bytes));
        let read = read.collect::<Option<Vec<_>>>().filter(|_| bytes.is_empty());
        let read = read.ok_or_else(|| malformed("the snapshot's agents do not fit this mesh"))?;
        let agents = &mut self.crowd.agents;
        if copies.iter().flatten().any(|&[source, row]| source >= count || row >= agents.len()) {
            return Err(invalid("a row is out of range"));
        }
        match copies {
            _ if dry_run => {}
            None => *agents = read,
            Some(copies) => copies.into_iter().for_each(|[source, row]| {
                let replaced = std::mem::replace(&mut agents[row], read[source].clone());
                if keep_environments {
                    agents[row].state.environment = replaced.state.environment;
                }
            }),
        }
        Ok(())
    }
}

impl Crowd {
    fn picked(&self, chosen: &Rows<'_>) -> PyResult<Vec<usize>> {
        let row = |&row: &i64| usize::try_from(row).ok().filter(|&row| row < self.__len__());
        let picked: Option<Vec<usize>> = rows(chosen)?.iter().map(row).collect();
        picked.ok_or_else(|| invalid("a row is out of range"))
    }

    /// Calls `change` with each chosen agent and its place among the chosen.
    fn each(
        &mut self,
        chosen: &Rows<'_>,
        change: impl Fn(&World, usize, &mut Agent) + Sync,
    ) -> PyResult<()> {
        let (picked, mesh) = (self.picked(chosen)?, self.mesh.borrow(chosen.py()));
        let (world, agents) = (mesh.world(), &mut self.crowd.agents);
        detached(chosen.py(), || {
            for (index, &row) in picked.iter().enumerate() {
                change(&world, index, &mut agents[row]);
            }
        })
    }

    fn gather<const N: usize>(&self, field: impl Fn(&State) -> [f64; N]) -> Vec<f64> {
        let values: Vec<_> = self.crowd.agents.iter().map(|agent| field(&agent.state)).collect();
        values.into_flattened()
    }
}

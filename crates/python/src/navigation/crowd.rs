use std::collections::HashMap;
use std::sync::Arc;

use amble_navigation::DVec3;
use amble_navigation::crowd::{
    self, Agent, Animation, Guest, Level, Obstacles, Order, State, Timing, Walking, World,
};
use numpy::{PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pythonize::depythonize;

use super::characters::{Columns, Parameters};
use super::mesh::{NavMesh, RuleLists, prism};
use super::phases::Phases;
use super::rows;
use crate::errors::{detached, invalid, malformed};

const ROWS_PER_JOB: usize = 256;
const ORDERS_PER_JOB: usize = 32;

type Numbers<'py> = PyReadonlyArrayDyn<'py, f64>;
type Rows<'py> = PyReadonlyArrayDyn<'py, i64>;
/// By animator and link.
type Timings = Arc<HashMap<usize, HashMap<u32, Timing>>>;
/// The points of each obstacle, by the environment that it belongs to.
type Shapes<'py> = HashMap<Option<u32>, Vec<Numbers<'py>>>;

#[pyclass(module = "amble._native")]
pub struct Crowd {
    crowd: crowd::Crowd,
    timings: Timings,
    /// Those of the last checkpoint.
    saved_timings: Timings,
}

#[pyclass(module = "amble._native", frozen)]
pub struct SavedAgents(Vec<Agent>, Arc<Level>);

fn obstacles(origin: DVec3, shapes: &Shapes) -> PyResult<Obstacles> {
    let prisms = |all: &[Numbers]| -> PyResult<_> {
        all.iter().map(|points| Ok(prism(origin, rows(points)?))).collect()
    };
    shapes.iter().map(|(&environment, all)| Ok((environment, prisms(all)?))).collect()
}

#[pymethods]
impl Crowd {
    #[new]
    fn new(
        mesh: &NavMesh,
        rules: RuleLists,
        speeds: Vec<f64>,
        limits: Bound<PyAny>,
        walking: Bound<PyAny>,
    ) -> PyResult<Self> {
        let level = Level::new(Arc::clone(&mesh.mesh), mesh.origin, rules.into(), speeds);
        let walking: Option<Walking> = depythonize(&walking)?;
        let crowd = crowd::Crowd::new(level, depythonize(&limits)?, walking.unwrap_or_default());
        Ok(Self { crowd, timings: Arc::default(), saved_timings: Arc::default() })
    }

    /// `areas` has the number on the old mesh, if any, of each of the new one's.
    fn set_mesh(
        &mut self,
        mesh: PyRef<NavMesh>,
        rules: RuleLists,
        speeds: Vec<f64>,
        areas: Vec<Option<usize>>,
        shapes: Shapes,
    ) -> PyResult<()> {
        let level = Level::new(Arc::clone(&mesh.mesh), mesh.origin, rules.into(), speeds);
        let (obstacles, crowd) = (obstacles(mesh.origin, &shapes)?, &mut self.crowd);
        for agent in crowd.agents.iter_mut().filter(|agent| !agent.costs.is_empty()) {
            let own =
                |old: &Option<usize>| *old.and_then(|old| agent.costs.get(old)).unwrap_or(&0.0);
            agent.costs = areas.iter().map(own).collect();
        }
        detached(mesh.py(), || crowd.set_level(level.with_obstacles(obstacles)))
    }

    /// Replaces the obstacles of the environments that are listed.
    fn carve(&mut self, py: Python<'_>, shapes: Shapes) -> PyResult<()> {
        let (obstacles, crowd) = (obstacles(self.crowd.level.origin, &shapes)?, &mut self.crowd);
        detached(py, || crowd.set_level(crowd.level.with_obstacles(obstacles)))
    }

    fn tune(&mut self, limits: Bound<PyAny>, walking: Bound<PyAny>) -> PyResult<()> {
        let walking: Option<Walking> = depythonize(&walking)?;
        (self.crowd.limits, self.crowd.walking) =
            (depythonize(&limits)?, walking.unwrap_or_default());
        Ok(())
    }

    fn checkpoint(&mut self) {
        self.crowd.checkpoint();
        self.saved_timings = Arc::clone(&self.timings);
    }

    fn rollback(&mut self) {
        self.crowd.rollback();
        self.timings = Arc::clone(&self.saved_timings);
    }

    fn __len__(&self) -> usize {
        self.crowd.agents.len()
    }

    fn resize(&mut self, count: usize) {
        self.crowd.agents.resize(count, Agent::absent());
    }

    fn set_rules(&mut self, rules: RuleLists) {
        self.crowd.set_rules(rules.into());
    }

    /// Sets what areas cost, or with `forbidding` only which of them cost infinity.
    fn set_costs(&mut self, chosen: Rows, costs: Vec<f64>, forbidding: bool) -> PyResult<()> {
        let kept = |old: f64, new: f64| forbidding == (old.is_finite() && new.is_finite());
        self.each(&chosen, |_, _, agent| agent.set_costs(&costs, kept))
    }

    fn remove(&mut self, chosen: Rows) -> PyResult<()> {
        self.each(&chosen, |_, _, agent| *agent = Agent::absent())
    }

    fn place(&mut self, chosen: Rows, positions: Numbers) -> PyResult<()> {
        let positions: &[DVec3] = rows(&positions)?;
        self.each(&chosen, |world, index, agent| agent.place(world, positions[index]))
    }

    fn turn(&mut self, chosen: Rows, ways: Numbers) -> PyResult<()> {
        let ways: &[DVec3] = rows(&ways)?;
        self.each(&chosen, |world, index, agent| agent.turn(world, ways[index]))
    }

    fn face(&mut self, chosen: Rows, points: Option<Numbers>) -> PyResult<()> {
        let points: Option<&[DVec3]> = points.as_ref().map(rows).transpose()?;
        self.each(&chosen, |world, index, agent| agent.face(world, points.map(|all| all[index])))
    }

    fn go_to(
        &mut self,
        chosen: Rows,
        goals: Numbers,
        ranges: Numbers,
        nearest: bool,
    ) -> PyResult<()> {
        let (goals, ranges): (&[DVec3], &[f64]) = (rows(&goals)?, rows(&ranges)?);
        self.each_with(&chosen, |world, index, agent, last: &mut Option<_>| {
            let order =
                Order { target: goals[index] - world.origin, stop_within: ranges[index], nearest };
            let key = (order.target, std::ptr::from_ref(world.mesh).addr());
            let known = last.filter(|&(known, _)| known == key);
            let (_, at) = *last.insert(known.unwrap_or_else(|| (key, world.goal_for(order))));
            agent.go_to(world, order, at);
        })
    }

    fn stop(&mut self, chosen: Rows) -> PyResult<()> {
        self.each(&chosen, |world, _, agent| agent.stop(world))
    }

    /// Flattened.
    fn route<'py>(&self, chosen: Rows<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let agents = self.picked(&chosen)?.into_iter().map(|row| &self.crowd.agents[row]);
        let points =
            agents.flat_map(|agent| agent.route(&self.crowd.level.world(agent.state.environment)));
        Ok(PyArray1::from_iter(chosen.py(), points.flat_map(|point| point.to_array())))
    }

    /// Returns the index of an exit that is off the mesh, and then changes nothing.
    fn go_to_any(&mut self, chosen: Rows, exits: Numbers) -> PyResult<Option<usize>> {
        let level = &self.crowd.level;
        let points: Vec<_> =
            rows::<_, DVec3>(&exits)?.iter().map(|exit| exit - level.origin).collect();
        if let Some(stray) = points.iter().position(|&exit| level.base().locate(exit).is_none()) {
            return Ok(Some(stray));
        }
        self.each_with(&chosen, |world, _, agent, located: &mut HashMap<_, _>| {
            let locate = || points.iter().filter_map(|&exit| world.mesh.nearest(exit)).collect();
            let exits = located.entry(std::ptr::from_ref(world.mesh).addr()).or_insert_with(locate);
            agent.go_to_any(world, exits);
        })?;
        Ok(None)
    }

    fn read_characters(
        &mut self,
        owned: Rows,
        seen: Rows,
        columns: Columns,
        only: Option<Rows>,
    ) -> PyResult<bool> {
        let (known, only) = ([rows(&owned)?, rows(&seen)?], only.as_ref().map(rows).transpose()?);
        columns.read(&self.crowd.level, &mut self.crowd.agents, known, only)
    }

    fn show_characters(&self, owned: Rows, mut columns: Columns, only: Rows) -> PyResult<()> {
        columns.show(&self.crowd.agents, rows(&owned)?, rows(&only)?)
    }

    /// Without `entering`, it takes the characters that have yet to start.
    fn scatter_phases(
        &self,
        owned: Rows,
        mut phases: Phases,
        entering: Option<Rows>,
    ) -> PyResult<()> {
        phases.scatter(&self.crowd.agents, rows(&owned)?, entering.as_ref().map(rows).transpose()?)
    }

    fn read_travel(
        &mut self,
        owned: Rows,
        columns: Columns,
        leads: bool,
        warping: numpy::PyReadonlyArray1<'_, bool>,
    ) -> PyResult<()> {
        let warping = warping.as_slice()?;
        columns.read_travel(
            &self.crowd.level,
            &mut self.crowd.agents,
            rows(&owned)?,
            leads,
            warping,
        )
    }

    fn write_characters(
        &mut self,
        owned: Rows,
        mut columns: Columns,
        parameters: Option<Parameters>,
    ) -> PyResult<()> {
        columns.write(&self.crowd.level, &mut self.crowd.agents, rows(&owned)?, parameters.as_ref())
    }

    fn set(&mut self, name: &str, chosen: Rows, values: Numbers) -> PyResult<()> {
        let set: fn(&Level, &World, &mut Agent, f64) = match name {
            "radius" => |_, _, agent, value| agent.state.radius = value,
            "max_speed" => |_, _, agent, value| agent.state.max_speed = value,
            "environment" => |level, _, agent, value| agent.join(level, level, value as u32),
            "steered" => |_, world, agent, value| agent.set_steered(world, value != 0.0),
            _ => return Err(invalid(format!("agents have no setting {name}"))),
        };
        let (values, level): (&[f64], _) = (rows(&values)?, Arc::clone(&self.crowd.level));
        self.each(&chosen, |world, index, agent| set(&level, world, agent, values[index]))
    }

    /// Makes agents as new at the origin, but for their settings.
    fn reset(&mut self, chosen: Rows) -> PyResult<()> {
        self.each(&chosen, |world, _, agent| agent.reset(world))
    }

    /// One field of the chosen agents, or of all, flattened.
    #[pyo3(signature = (name, chosen=None))]
    fn column<'py>(
        &self,
        py: Python<'py>,
        name: &str,
        chosen: Option<Rows>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let picked = chosen.map(|chosen| self.picked(&chosen)).transpose()?;
        let only = picked.as_deref();
        let world = self.crowd.level.world(0);
        let values = match name {
            "position" => self.gather(only, |state| world.position_of(state).to_array()),
            "rotation" => self.gather(only, |state| state.shown_rotation),
            "velocity" => self.gather(only, |state| [state.moved.x, 0.0, state.moved.y]),
            "goal" => {
                self.gather(only, |state| world.goal_of(state).unwrap_or(DVec3::NAN).to_array())
            }
            "radius" => self.gather(only, |state| [state.radius]),
            "max_speed" => self.gather(only, |state| [state.max_speed]),
            "environment" => self.gather(only, |state| [state.environment.into()]),
            "steered" => self.gather(only, |state| [state.is_steered().into()]),
            "status" => self.gather(only, |state| [state.shown_status().into()]),
            _ => return Err(invalid(format!("agents have no field {name}"))),
        };
        Ok(PyArray1::from_vec(py, values))
    }

    fn set_timings(&mut self, animator: usize, timings: Bound<PyAny>) -> PyResult<()> {
        Arc::make_mut(&mut self.timings).insert(animator, depythonize(&timings)?);
        Ok(())
    }

    /// Each of `guests` is a position, a displacement, a radius and an environment.
    fn step(&mut self, dt: f64, owners: Rows, guests: Numbers) -> PyResult<Vec<[u32; 2]>> {
        let guest = |each: &[f64; 8]| Guest {
            position: DVec3::from_slice(each),
            moved: DVec3::from_slice(&each[3..]),
            radius: each[6],
            environment: each[7] as u32,
        };
        let guests: Vec<_> = rows(&guests)?.iter().map(guest).collect();
        let (animators, crowd) =
            (Animation { owners: rows(&owners)?, timings: &self.timings }, &mut self.crowd);
        let interrupted = || Python::attach(|py| py.check_signals());
        detached(owners.py(), || crowd.step(&animators, &guests, dt, interrupted))?
    }

    fn snapshot<'py>(&self, chosen: Rows<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut bytes = Vec::new();
        let agents = self.picked(&chosen)?;
        agents.iter().for_each(|&row| self.crowd.agents[row].write(&mut bytes));
        Ok(PyBytes::new(chosen.py(), &bytes))
    }

    /// Checks the agents of a snapshot against its rules and obstacles, and changes nothing.
    /// `layout` is their version, and whether they come from another bake.
    fn read(
        &self,
        py: Python<'_>,
        mut bytes: &[u8],
        count: usize,
        layout: (u32, bool),
        rules: RuleLists,
        shapes: Shapes,
    ) -> PyResult<SavedAgents> {
        let (now, obstacles) = (&self.crowd.level, obstacles(self.crowd.level.origin, &shapes)?);
        let mut level = detached(py, || now.with_obstacles(obstacles))?;
        level.rules = Arc::new(rules.into());
        let read = (0..count).map(|_| Agent::read(&level, &mut bytes, layout.0, layout.1));
        let read = read.collect::<Option<Vec<_>>>().filter(|_| bytes.is_empty());
        let read = read.ok_or_else(|| {
            malformed(if layout.1 {
                "the snapshot comes from a crowd on another mesh, or with other links"
            } else {
                "the snapshot's agents do not fit this mesh"
            })
        })?;
        Ok(SavedAgents(read, level.into()))
    }

    fn replace(&mut self, saved: &SavedAgents) {
        self.crowd.agents.clone_from(&saved.0);
        self.crowd.level = Arc::clone(&saved.1);
    }

    /// Drops every other row.
    fn keep(&mut self, chosen: Rows) -> PyResult<()> {
        let kept = self.picked(&chosen)?.into_iter().map(|row| self.crowd.agents[row].clone());
        self.crowd.agents = kept.collect();
        Ok(())
    }

    fn copy_from(
        &mut self,
        saved: &SavedAgents,
        sources: Vec<usize>,
        chosen: Rows,
        environments: Vec<u32>,
    ) -> PyResult<()> {
        let level = Arc::clone(&self.crowd.level);
        self.each(&chosen, |_, index, agent| {
            agent.clone_from(&saved.0[sources[index]]);
            agent.join(&saved.1, &level, environments[index]);
        })
    }
}

#[pymethods]
impl SavedAgents {
    fn environments(&self) -> Vec<u32> {
        self.0.iter().map(|agent| agent.state.environment).collect()
    }
}

impl Crowd {
    fn picked(&self, chosen: &Rows) -> PyResult<Vec<usize>> {
        let row = |&row: &i64| usize::try_from(row).ok().filter(|&row| row < self.__len__());
        let picked: Option<Vec<usize>> = rows(chosen)?.iter().map(row).collect();
        picked.ok_or_else(|| invalid("a row is out of range"))
    }

    /// Calls `change` with each chosen agent and its index among the chosen.
    fn each(
        &mut self,
        chosen: &Rows,
        change: impl Fn(&World, usize, &mut Agent) + Sync,
    ) -> PyResult<()> {
        self.each_with(chosen, |world, index, agent, ()| change(world, index, agent))
    }

    /// The same, with something that neighbouring agents share. Rising rows go to the threads.
    fn each_with<T: Default>(
        &mut self,
        chosen: &Rows,
        change: impl Fn(&World, usize, &mut Agent, &mut T) + Sync,
    ) -> PyResult<()> {
        let picked = self.picked(chosen)?;
        let (level, agents) = (&self.crowd.level, &mut self.crowd.agents);
        let change = |index: usize, agent: &mut Agent, shared: &mut T| {
            change(&level.world(agent.state.environment), index, agent, shared);
        };
        detached(chosen.py(), || {
            let Some(mut rising) = amble_threads::pick_mut(agents, picked.iter().copied()) else {
                let shared = &mut T::default();
                return (0..).zip(picked).for_each(|(i, row)| change(i, &mut agents[row], shared));
            };
            let size = rising.len().div_ceil(4 * amble_threads::count()).max(ORDERS_PER_JOB);
            amble_threads::for_each_mut(
                &mut Vec::from_iter(rising.chunks_mut(size)),
                |job, own| {
                    let shared = &mut T::default();
                    (job * size..)
                        .zip(own.iter_mut())
                        .for_each(|(i, agent)| change(i, agent, shared));
                },
            );
        })
    }

    fn gather<const N: usize>(
        &self,
        only: Option<&[usize]>,
        field: impl Fn(&State) -> [f64; N] + Sync,
    ) -> Vec<f64> {
        let agents = &self.crowd.agents;
        let mut values = vec![[0.0; N]; only.map_or(agents.len(), <[_]>::len)];
        let mut jobs: Vec<_> = values.chunks_mut(ROWS_PER_JOB).collect();
        amble_threads::for_each_mut(&mut jobs, |job, values| {
            for (index, value) in (job * ROWS_PER_JOB..).zip(values.iter_mut()) {
                *value = field(&agents[only.map_or(index, |only| only[index])].state);
            }
        });
        values.into_flattened()
    }
}

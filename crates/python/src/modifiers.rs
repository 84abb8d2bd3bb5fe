//! Native modifiers. Nothing here knows one kind from another.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use amble_animation::level::Level;
use amble_animation::machine::{Machine, Playing};
use amble_animation::modifiers::{self, Entry, Locals};
use amble_animation::pose::Source;
use amble_animation::rays;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pythonize::{Depythonizer, pythonize};

use crate::animator::state::{Column, Columns};
use crate::errors::invalid;
use crate::rays::Ground;
use crate::rig::Rig;

#[pyclass(frozen, module = "amble._native")]
pub struct Solver {
    solver: Box<dyn modifiers::Solver>,
    moves: Vec<usize>,
    ground: Option<Arc<rays::Ground>>,
}

#[pymethods]
impl Solver {
    #[new]
    fn new(kind: &str, settings: &Bound<'_, PyAny>, ground: Option<&Ground>) -> PyResult<Self> {
        let solver = modifiers::solver(kind, &mut Depythonizer::from_object(settings))?;
        Ok(Self { moves: solver.moves(), solver, ground: ground.map(|ground| ground.0.clone()) })
    }

    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.solver.columns())?)
    }

    fn ray_count(&self) -> usize {
        self.solver.ray_count()
    }
}

/// A solver, and the index in the state of each of its columns.
type BoundSolver = (Py<Solver>, Vec<(String, usize)>);

/// A run of native modifiers, with the arrays that join it to the Python code on either side.
#[pyclass(frozen, module = "amble._native")]
pub struct Stage {
    entries: Vec<BoundSolver>,
    arrays: Mutex<HashMap<String, Column>>,
    /// Keeps only the joints that the solvers need.
    pub level: Level,
    /// Whether it leaves every pose as it was blended.
    pub is_empty: bool,
}

#[pymethods]
impl Stage {
    #[new]
    fn new(
        rig: &Rig,
        entries: Vec<BoundSolver>,
        buffers: HashMap<String, PyBuffer<u8>>,
        count: usize,
    ) -> PyResult<Self> {
        let mut keeps = vec![false; rig.0.parents.len()];
        for Solver { solver, moves, .. } in entries.iter().map(|entry| entry.0.get()) {
            for &joint in moves.iter().chain(&solver.reads()) {
                *keeps.get_mut(joint).ok_or_else(|| invalid("no such joint"))? = true;
            }
        }
        let is_empty = entries.is_empty() && buffers.is_empty();
        let arrays = buffers.into_iter().map(|(name, data)| Ok((name, Column::new(data, count)?)));
        let level = Level::new(&rig.0.parents, keeps);
        Ok(Self { entries, arrays: Mutex::new(arrays.collect::<PyResult<_>>()?), level, is_empty })
    }
}

impl Stage {
    /// Lends `work` the characters of `state`, with these modifiers on them.
    pub fn with_source(
        &self,
        machine: &Machine,
        state: &mut Columns,
        dt: Option<f64>,
        work: impl FnOnce(&dyn Source),
    ) {
        let count = state.count;
        let mut arrays = self.arrays.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let mut arrays: HashMap<_, _> = arrays.iter_mut().map(|(k, v)| (k.as_str(), v)).collect();
        let start = (|| {
            Some(Locals {
                translations: arrays.remove("local_translations")?.cells(count),
                rotations: arrays.remove("local_rotations")?.cells(count),
                scales: arrays.remove("local_scales")?.cells(count),
                morphs: arrays.remove("morphs")?.cells(count),
            })
        })();
        let (rows, others) = state.split();
        let mut others: Vec<_> = others.iter_mut().map(Some).collect();
        let mut entries = Vec::new();
        for (solver, indices) in &self.entries {
            let columns = indices.iter().map(|(name, index)| {
                let column = others[index - Columns::CORE].take().expect("each has one owner");
                (name.as_str(), modifiers::Column::new(column.cells(count), count))
            });
            let (Solver { solver, moves, ground }, columns) = (solver.get(), columns.collect());
            entries.push(Entry { solver: &**solver, moves, ground: ground.as_deref(), columns });
        }
        // A ground in Python: the first entry reads its hits, and the last writes its rays.
        for (name, array) in arrays {
            let is_hit = matches!(name, "distances" | "normals");
            let entry = if is_hit { entries.first_mut() } else { entries.last_mut() };
            let column = modifiers::Column::new(array.cells(count), count);
            entry.into_iter().for_each(|entry| entry.columns.push((name, column)));
        }
        work(&modifiers::Stage { playing: Playing { machine, rows: &rows }, entries, start, dt });
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Solver>()?;
    module.add_class::<Stage>()
}

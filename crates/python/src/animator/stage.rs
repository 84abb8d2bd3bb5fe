//! A run of native modifiers, with the arrays that join it to the Python code on either side.

use std::sync::Mutex;

use amble_animation::level::Level;
use amble_animation::machine::{Machine, Playing};
use amble_animation::modifiers::{self, Entry, Locals};
use amble_animation::pose::Source;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use super::solvers::Solver;
use super::state::{Column, Columns};
use crate::errors::invalid;
use crate::rig::Rig;

/// Translations, rotations, scales and morphs; the ground's answers; and the rays to ask it.
type Carried = [Option<Column>; 6];

#[pyclass(frozen, module = "amble._native")]
pub struct Stage {
    /// Each solver, and the places of its columns in the state, its weight's first.
    entries: Vec<(Py<Solver>, Vec<usize>)>,
    arrays: Mutex<Carried>,
    /// Keeps only the joints that the solvers need.
    pub level: Level,
}

#[pymethods]
impl Stage {
    #[new]
    fn new(
        rig: &Rig,
        entries: Vec<(Py<Solver>, Vec<usize>)>,
        buffers: Vec<Option<PyBuffer<u8>>>,
        count: usize,
    ) -> PyResult<Self> {
        let mut keeps = vec![false; rig.0.parents.len()];
        for (solver, columns) in &entries {
            let Solver { solver, moves } = solver.get();
            for &joint in moves.iter().chain(&solver.reads()) {
                *keeps.get_mut(joint).ok_or_else(|| invalid("a modifier of another skeleton"))? =
                    true;
            }
            if columns.is_empty() || columns.iter().any(|&place| place < Columns::CORE) {
                return Err(invalid("these are not a modifier's columns"));
            }
        }
        let mut arrays = [const { None }; 6];
        for (array, buffer) in arrays.iter_mut().zip(buffers) {
            *array = buffer.map(|buffer| Column::new(buffer, count)).transpose()?;
        }
        let level = Level::new(&rig.0.parents, &rig.0.rest, &[], keeps);
        Ok(Self { entries, arrays: Mutex::new(arrays), level })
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
        let [translations, rotations, scales, morphs, answers, rays] =
            arrays.each_mut().map(Option::as_mut);
        let start = (|| {
            Some(Locals {
                translations: translations?.cells(count),
                rotations: rotations?.cells(count),
                scales: scales?.cells(count),
                morphs: morphs?.cells(count),
            })
        })();
        let [answers, rays] =
            [answers, rays].map(|array| Some(modifiers::Column::new(array?.cells(count), count)));

        let (rows, others) = state.split();
        let mut others: Vec<_> = others.iter_mut().map(Some).collect();
        let mut entries = Vec::new();
        for (solver, places) in &self.entries {
            let column = |&place: &usize| {
                let column = others[place - Columns::CORE].take().expect("each has one owner");
                modifiers::Column::new(column.cells(count), count)
            };
            let (mut columns, solver): (Vec<_>, _) =
                (places.iter().map(column).collect(), solver.get());
            entries.push(Entry {
                solver: &*solver.solver,
                moves: &solver.moves,
                weights: columns.remove(0),
                columns,
            });
        }
        let (playing, answers) = (Playing { machine, rows: &rows }, answers.unwrap_or_default());
        work(&modifiers::Stage { playing, entries, start, answers, rays, dt });
    }
}

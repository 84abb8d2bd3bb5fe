//! What each character plays, packed for the device evaluator.

use amble_animation::machine::Playing;
use amble_animation::pose::{Plan, Source};
use numpy::PyArray1;
use pyo3::prelude::*;

use super::machine::Machine;
use super::state::{State, claim};
use crate::errors::detached;

/// Entries of four words, as `evaluator_blend.wgsl` reads them: one for each character, and then
/// each character's layers, each followed by its samples.
#[pyfunction]
pub fn plans<'py>(
    py: Python<'py>,
    machine: &Machine,
    state: &State,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    let state = &mut *claim(&state.0)?;
    let entries = detached(py, || {
        let rows = state.rows();
        let source = Playing { machine: &machine.machine, rows: &rows };
        let (mut entries, mut plan) = (vec![[0; 4]; rows.count()], Plan::default());
        for row in (0..rows.count()).filter(|&row| rows.alive[row] != 0) {
            plan.clear();
            source.plan(row, &mut plan);
            entries[row] = [entries.len() as u32, plan.layers.len() as u32, 1, 0];
            for layer in &plan.layers {
                let samples = &plan.samples[layer.samples.clone()];
                entries.push([layer.fold as u32, samples.len() as u32, layer.weight.to_bits(), 0]);
                entries.extend(samples.iter().map(|sample| {
                    let time = sample.time as f32;
                    [sample.motion as u32, time.to_bits(), sample.weight.to_bits(), 0]
                }));
            }
        }
        entries
    })?;
    Ok(PyArray1::from_vec(py, entries.into_flattened()))
}

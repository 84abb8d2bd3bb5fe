//! Keeps a crowd's characters from marching in step.

use amble_animation::machine::state::{LayerState, Slot, flag};
use amble_navigation::DVec3;
use amble_navigation::crowd::Agent;
use amble_threads::for_each_mut;
use numpy::{PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use super::rows;

const CHARACTERS_PER_JOB: usize = 256;
/// Below this many metres a second, a character that enters a looping state is setting off.
const SETTING_OFF: f64 = 0.7;

/// An animator's positions and the bytes of its layers, and which first-layer states cycle.
#[derive(FromPyObject)]
pub struct Phases<'py>(
    PyReadonlyArrayDyn<'py, f64>,
    PyReadwriteArrayDyn<'py, u8>,
    PyReadonlyArrayDyn<'py, bool>,
);

impl Phases<'_> {
    /// Starts each cycle at its own phase: for those `entering` a state, or else those yet to start.
    pub fn scatter(
        &mut self,
        agents: &[Agent],
        owned: &[i64],
        entering: Option<&[i64]>,
    ) -> PyResult<()> {
        let Self(positions, layers, cycles) = self;
        let (positions, cycles): (&[DVec3], _) = (rows(positions)?, cycles.as_slice()?);
        if positions.is_empty() {
            return Ok(());
        }
        let layers: &mut [LayerState] = bytemuck::cast_slice_mut(layers.as_slice_mut()?);
        let each = layers.len() / positions.len();
        let state = |index: usize| &agents[owned[index] as usize].state;
        let scatter = |index: usize, slot: &mut Slot| {
            if state(index).is_steered() && cycles.get(slot.state as usize) == Some(&true) {
                // It depends on the position alone, so an environment runs as it would by itself.
                let mixed = positions[index].dot(DVec3::new(12.9898, 4.1414, 78.233));
                slot.time = mixed.rem_euclid(1.0);
            }
        };
        if let Some(entering) = entering {
            for index in entering.iter().map(|&index| index as usize) {
                if (f64::MIN_POSITIVE..SETTING_OFF).contains(&state(index).moved.length()) {
                    scatter(index, &mut layers[index * each].next);
                }
            }
            return Ok(());
        }
        let mut jobs: Vec<_> = layers.chunks_mut(each * CHARACTERS_PER_JOB).collect();
        for_each_mut(&mut jobs, |job, own| {
            for (index, layer) in (job * CHARACTERS_PER_JOB..).zip(own.iter_mut().step_by(each)) {
                if layer.current.has(flag::UNSTARTED) && layer.current.time == 0.0 {
                    scatter(index, &mut layer.current);
                }
            }
        });
        Ok(())
    }
}

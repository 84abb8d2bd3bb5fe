//! Levels of detail and throttling.

use amble_animation::detail::{self, View};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use super::state::{State, claim};
use crate::errors::invalid;

type Bytes<'py> = Bound<'py, PyArray1<u8>>;

/// Each character's level and interval. `choices` has them for each number of `shares` that a
/// character falls short of.
#[pyfunction]
pub fn choose_detail<'py>(
    py: Python<'py>,
    state: &State,
    to_clip: [f64; 16],
    size: f64,
    quality: f64,
    shares: [f64; 5],
    choices: [(u8, u8); 6],
) -> PyResult<(Bytes<'py>, Bytes<'py>)> {
    let view = View::new(&to_clip, size, quality)
        .ok_or_else(|| invalid("to_clip is no camera's matrix: it flattens the world"))?;
    let state = &mut *claim(&state.0)?;
    let rows = state.rows();
    let hidden = (choices[5].0, 0);
    let choose = |(&position, &scale)| {
        let steps = view.steps(position, scale, &shares);
        std::hint::select_unpredictable(steps.is_some(), choices[steps.unwrap_or(0)], hidden)
    };
    let (levels, intervals) = rows.positions.iter().zip(rows.scales.iter()).map(choose).unzip();
    Ok((PyArray1::from_vec(py, levels), PyArray1::from_vec(py, intervals)))
}

#[pyclass(module = "amble._native")]
pub struct Schedule(pub detail::Schedule);

#[pymethods]
impl Schedule {
    #[new]
    fn new(count: usize, last_level: u8) -> Self {
        Self(detail::Schedule::new(count, usize::from(last_level) + 1))
    }

    fn advance(
        &mut self,
        levels: PyReadonlyArrayDyn<'_, u8>,
        intervals: PyReadonlyArrayDyn<'_, u8>,
        cuts: PyReadonlyArray1<'_, u32>,
    ) -> PyResult<bool> {
        let (levels, intervals, cuts) =
            (levels.as_slice()?, intervals.as_slice()?, cuts.as_slice()?);
        let count = self.0.count();
        if cuts.len() != count
            || [levels, intervals].iter().any(|each| ![1, count].contains(&each.len()))
        {
            return Err(invalid("the detail does not suit the characters"));
        }
        let of = |values: &[u8], row: usize| values[row.min(values.len() - 1)];
        match (levels, intervals) {
            (&[level], [1]) => self.0.advance_all(level, cuts),
            _ => self
                .0
                .advance((0..count).map(|row| (of(levels, row), of(intervals, row), cuts[row]))),
        }
        Ok(self.0.rows.len() == count)
    }

    fn due<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_slice(py, &self.0.rows)
    }

    fn everyone(&self) -> Self {
        Self(self.0.everyone())
    }
}

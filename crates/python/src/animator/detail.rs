//! Levels of detail and throttling.

use amble_animation::detail::{self, View};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::state::{State, claim};
use crate::errors::invalid;

type Bytes<'py> = Bound<'py, PyArray1<u8>>;
type RowsByLevel<'py> = Vec<Bound<'py, PyArray1<isize>>>;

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
pub struct Schedule {
    schedule: detail::Schedule,
    levels: usize,
}

impl Schedule {
    fn by_level<'py>(&self, py: Python<'py>, rows: impl Iterator<Item = u32>) -> RowsByLevel<'py> {
        let mut lists = vec![Vec::new(); self.levels];
        for row in rows {
            lists[self.schedule.level(row).min(self.levels - 1)].push(row as isize);
        }
        lists.into_iter().map(|rows| PyArray1::from_vec(py, rows)).collect()
    }
}

#[pymethods]
impl Schedule {
    #[new]
    fn new(count: usize, last_level: u8) -> Self {
        Self { schedule: detail::Schedule::new(count), levels: usize::from(last_level) + 1 }
    }

    fn due<'py>(
        &mut self,
        levels: PyReadonlyArray1<'py, u8>,
        intervals: PyReadonlyArray1<'py, u8>,
        cuts: PyReadonlyArray1<'py, u32>,
    ) -> PyResult<RowsByLevel<'py>> {
        let wanted = levels.as_slice()?.iter().zip(intervals.as_slice()?).zip(cuts.as_slice()?);
        if wanted.len() != self.schedule.count() {
            return Err(invalid("the detail does not suit the characters"));
        }
        let rows = self.schedule.due(wanted.map(|((&a, &b), &c)| (a, b, c)));
        Ok(self.by_level(cuts.py(), rows.into_iter()))
    }

    fn everyone<'py>(&self, py: Python<'py>) -> RowsByLevel<'py> {
        self.by_level(py, 0..self.schedule.count() as u32)
    }
}

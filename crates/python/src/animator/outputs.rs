//! The arrays of a `Poses`, held ready for the kernels.

use std::sync::Mutex;

use amble_animation::pose::{self, Table};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use super::state::Column;

/// In the order of the fields of `pose::Outputs`; `None` for those that are not wanted.
#[derive(Default)]
pub struct Arrays {
    columns: [Option<Column>; 8],
    pub count: usize,
    /// Scratch for the rows to pose.
    pub rows: Vec<u32>,
}

impl Arrays {
    pub fn clear_row(&mut self, row: usize) {
        for column in self.columns.iter_mut().flatten() {
            let start = row * column.row_bytes;
            column.cells::<u8>(row + 1)[start..].fill(0);
        }
    }

    pub fn tables(&mut self) -> (pose::Outputs<'_>, &[u32]) {
        let count = self.count;
        let [
            palette,
            matrices,
            positions,
            local_translations,
            local_rotations,
            local_scales,
            morphs,
            floats,
        ] = self
            .columns
            .each_mut()
            .map(|column| Some(Table::new(column.as_mut()?.cells(count), count)));
        let outputs = pose::Outputs {
            palette,
            matrices,
            positions,
            local_translations,
            local_rotations,
            local_scales,
            morphs,
            floats,
        };
        (outputs, &self.rows)
    }
}

#[pyclass(frozen, module = "amble._native")]
pub struct Outputs(pub Mutex<Arrays>);

#[pymethods]
impl Outputs {
    #[new]
    fn new(buffers: Vec<Option<PyBuffer<u8>>>, count: usize) -> PyResult<Self> {
        let mut columns = [const { None }; 8];
        for (column, buffer) in columns.iter_mut().zip(buffers) {
            *column = buffer.map(|buffer| Column::new(buffer, count)).transpose()?;
        }
        Ok(Self(Mutex::new(Arrays { columns, count, rows: Vec::new() })))
    }
}

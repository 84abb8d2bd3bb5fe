//! The arrays of a `Poses`, held ready for the kernels.

use std::collections::HashMap;
use std::sync::Mutex;

use amble_animation::pose::{self, Table};
use amble_animation::rig::Matrix;
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use super::state::Column;

#[derive(Default)]
pub struct Arrays {
    /// Those that are wanted, each named as its field of `pose::Outputs`.
    columns: Vec<(String, Column)>,
    pub count: usize,
    /// As in `pose::Outputs`.
    pub sockets: Vec<(usize, Matrix)>,
    /// Scratch for the rows to pose.
    pub rows: Vec<u32>,
}

impl Arrays {
    pub fn clear_row(&mut self, row: usize) {
        for (_, column) in &mut self.columns {
            let start = row * column.row_bytes;
            column.cells::<u8>(row + 1)[start..].fill(0);
        }
    }

    pub fn tables(&mut self) -> (pose::Outputs<'_>, &[u32]) {
        let mut outputs = pose::Outputs { sockets: &self.sockets, ..Default::default() };
        for (name, column) in &mut self.columns {
            *outputs.table(name).expect("an array of a pose") =
                Some(Table::new(column.cells(self.count), self.count));
        }
        (outputs, &self.rows)
    }
}

#[pyclass(frozen, module = "amble._native")]
pub struct Outputs(pub Mutex<Arrays>);

#[pymethods]
impl Outputs {
    #[new]
    #[pyo3(signature = (buffers, count, sockets = Vec::new()))]
    fn new(
        buffers: HashMap<String, PyBuffer<u8>>,
        count: usize,
        sockets: Vec<(usize, Matrix)>,
    ) -> PyResult<Self> {
        let columns = buffers.into_iter().map(|(name, each)| Ok((name, Column::new(each, count)?)));
        let columns = columns.collect::<PyResult<_>>()?;
        Ok(Self(Mutex::new(Arrays { columns, count, sockets, rows: Vec::new() })))
    }
}

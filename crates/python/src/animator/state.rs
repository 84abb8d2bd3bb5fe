//! Columns that NumPy owns, held ready for the kernels.

use std::sync::{Mutex, MutexGuard, TryLockError};

use amble_animation::machine::state::{FrozenBlend, LayerState, Rows};
use bytemuck::{Pod, cast_slice_mut};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::errors::{AmbleError, invalid};

/// A writable array with one row for each character.
pub struct Column {
    buffer: PyBuffer<u8>,
    pub row_bytes: usize,
}

impl Column {
    pub fn new(buffer: PyBuffer<u8>, rows: usize) -> PyResult<Self> {
        if buffer.readonly() || !buffer.is_c_contiguous() {
            return Err(invalid("a column must be writable and contiguous"));
        }
        Ok(Self { row_bytes: buffer.len_bytes().checked_div(rows).unwrap_or(0), buffer })
    }

    /// The first `count` rows.
    pub fn cells<T: Pod>(&mut self, count: usize) -> &mut [T] {
        let length = self.buffer.len_bytes().min(count * self.row_bytes);
        if length == 0 {
            return &mut [];
        }
        // SAFETY: the buffer keeps these writable bytes in place, `&mut self` keeps other Rust code
        // off them, and any bits that Python might write meanwhile are a valid `T`.
        cast_slice_mut(unsafe {
            std::slice::from_raw_parts_mut(self.buffer.buf_ptr().cast::<u8>(), length)
        })
    }
}

/// Takes a lock without waiting: a wait with the GIL held could deadlock.
pub fn claim<T>(lock: &Mutex<T>) -> PyResult<MutexGuard<'_, T>> {
    match lock.try_lock() {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => Err(AmbleError::new_err(
            "this animator is in use by another thread; give each thread its own, or hold a lock",
        )),
    }
}

/// The fields of `Rows` in order, and then any others.
pub struct Columns {
    pub columns: Vec<Column>,
    pub count: usize,
}

impl Columns {
    pub fn rows(&mut self) -> Rows<'_> {
        let count = self.count;
        let [frozen, layers, parameters, positions, rotations, scales, travel, alive] =
            self.columns.first_chunk_mut().expect("checked when made");
        Rows {
            frozen: frozen.cells(count),
            layers: layers.cells(count),
            parameters: parameters.cells(count),
            positions: positions.cells(count),
            rotations: rotations.cells(count),
            scales: scales.cells(count),
            travel: travel.cells(count),
            alive: alive.cells(count),
        }
    }

    /// Copies every row of `source`, which has the same columns.
    pub fn copy_from(&mut self, source: &mut Self) {
        self.count = source.count;
        for (to, from) in self.columns.iter_mut().zip(&mut source.columns).skip(1) {
            to.cells::<u8>(self.count).copy_from_slice(from.cells(self.count));
        }
        // Frozen blends are large and rarely in use, so only what is in use moves.
        let [frozen, layers] = source.columns.first_chunk_mut().expect("checked when made");
        let layers: &[LayerState] = layers.cells(self.count);
        let blends = self.columns[0].cells::<FrozenBlend>(self.count).iter_mut();
        for ((to, from), layer) in blends.zip(frozen.cells::<FrozenBlend>(self.count)).zip(layers) {
            let used = (layer.frozen as usize).min(from.len());
            if used > 0 {
                to[..used].copy_from_slice(&from[..used]);
            }
        }
    }
}

#[pyclass(frozen, module = "amble._native")]
pub struct State(pub Mutex<Columns>);

#[pymethods]
impl State {
    #[new]
    fn new(buffers: Vec<PyBuffer<u8>>, capacity: usize, count: usize) -> PyResult<Self> {
        if buffers.len() < 8 || count > capacity {
            return Err(invalid("these are not an animator's columns"));
        }
        let columns = buffers.into_iter().map(|buffer| Column::new(buffer, capacity));
        Ok(Self(Mutex::new(Columns { columns: columns.collect::<PyResult<_>>()?, count })))
    }

    fn copy_from(&self, source: &Self) -> PyResult<()> {
        claim(&self.0)?.copy_from(&mut *claim(&source.0)?);
        Ok(())
    }
}

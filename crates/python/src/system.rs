//! Facts about this process, the checksum that saved formats share, and a check of arguments.

use numpy::{PyArrayDyn, PyArrayMethods};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::errors::invalid;

#[pyfunction]
fn thread_count() -> usize {
    amble_threads::count()
}

#[pyfunction]
fn simd_level() -> &'static str {
    amble_animation::simd::level().0
}

#[pyfunction]
fn checksum(data: PyBuffer<u8>) -> PyResult<u64> {
    Ok(xxhash_rust::xxh3::xxh3_64(bytes_of(&data)?))
}

/// The greatest magnitude in an array, which is NaN if any is. `None` unless it is of float64, with
/// no gaps.
#[pyfunction]
fn largest(array: &Bound<'_, PyAny>) -> Option<f64> {
    let array = array.cast::<PyArrayDyn<f64>>().ok()?.try_readonly().ok()?;
    // Without their signs, the bits of numbers sort as the numbers do, and those of NaN last.
    let bits = array.as_slice().ok()?.iter().map(|value| value.abs().to_bits());
    Some(f64::from_bits(bits.fold(0, u64::max)))
}

/// The bytes of any contiguous Python buffer, without a copy.
pub fn bytes_of(buffer: &PyBuffer<u8>) -> PyResult<&[u8]> {
    if !buffer.is_c_contiguous() {
        return Err(invalid("expected contiguous bytes"));
    }
    if buffer.len_bytes() == 0 {
        return Ok(&[]);
    }
    // SAFETY: the exporter keeps these contiguous bytes in place for as long as `buffer` lives.
    Ok(unsafe { std::slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes()) })
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(thread_count, module)?)?;
    module.add_function(wrap_pyfunction!(simd_level, module)?)?;
    module.add_function(wrap_pyfunction!(largest, module)?)?;
    module.add_function(wrap_pyfunction!(checksum, module)?)
}

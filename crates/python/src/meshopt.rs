//! Decodes the buffer views of glTF's meshopt compression.

use meshopt::ffi;
use numpy::{IntoPyArray, PyArray1};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

use crate::errors::{detached, malformed};
use crate::system::bytes_of;

/// No stream expands by more than this, so a larger claim is refused before it is allocated.
const MOST_EXPANSION: usize = 1024;

/// `count` elements of `stride` bytes, as whole words, which the decoder needs for alignment.
fn decode(
    data: &[u8],
    count: usize,
    stride: usize,
    mode: &str,
    filter: &str,
) -> Result<Vec<u32>, String> {
    // The library asserts these conditions, and a failed assertion would abort the process.
    let decoder = match (mode, stride) {
        ("ATTRIBUTES", 4..=256) if stride.is_multiple_of(4) => ffi::meshopt_decodeVertexBuffer,
        ("TRIANGLES", 2 | 4) if count.is_multiple_of(3) => ffi::meshopt_decodeIndexBuffer,
        ("INDICES", 2 | 4) => ffi::meshopt_decodeIndexSequence,
        _ => return Err(format!("mode {mode:?} cannot hold {count} elements of {stride} bytes")),
    };
    let unfilter: Option<unsafe extern "C" fn(_, _, _)> = match (mode, filter, stride) {
        (_, "NONE", _) => None,
        ("ATTRIBUTES", "OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("ATTRIBUTES", "QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("ATTRIBUTES", "EXPONENTIAL", _) => Some(ffi::meshopt_decodeFilterExp),
        ("ATTRIBUTES", "COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        _ => return Err(format!("filter {filter:?} does not suit elements of {stride} bytes")),
    };
    let size = count.saturating_mul(stride);
    if size == 0 || size / MOST_EXPANSION > data.len() {
        return Err(format!("{} bytes cannot hold {count} elements", data.len()));
    }
    let mut words = vec![0u32; size.div_ceil(4)];
    let out = words.as_mut_ptr().cast();
    // SAFETY: `out` has room for `count * stride` bytes, and the decoder stays within `data`.
    if unsafe { decoder(out, count, stride, data.as_ptr(), data.len()) } != 0 {
        return Err("the data is damaged".into());
    }
    if let Some(unfilter) = unfilter {
        // SAFETY: the same bytes, with a stride that this filter accepts.
        unsafe { unfilter(out, count, stride) };
    }
    Ok(words)
}

#[pyfunction]
fn decode_meshopt<'py>(
    py: Python<'py>,
    data: PyBuffer<u8>,
    count: usize,
    stride: usize,
    mode: &str,
    filter: &str,
) -> PyResult<Bound<'py, PyArray1<u32>>> {
    let bytes = bytes_of(&data)?;
    let words = detached(py, || decode(bytes, count, stride, mode, filter))?;
    Ok(words.map_err(malformed)?.into_pyarray(py))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(decode_meshopt, module)?)
}

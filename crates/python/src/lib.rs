//! `amble._native`: thin bindings, one module for each area. `_native.pyi` describes them.

mod errors;
mod system;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    system::register(module)?;
    Ok(())
}

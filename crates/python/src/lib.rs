//! `amble._native`: thin bindings, one module for each area. `_native.pyi` describes them.

mod bounds;
mod animator;
mod errors;
mod fbx;
mod meshopt;
mod keys;
mod rig;
mod navigation;
mod system;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    fbx::register(module)?;
    meshopt::register(module)?;
    animator::register(module)?;
    keys::register(module)?;
    rig::register(module)?;
    bounds::register(module)?;
    navigation::register(module)?;
    system::register(module)?;
    Ok(())
}

//! The native half of `Animator`.

mod machine;
mod outputs;
mod state;

use pyo3::prelude::*;

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("FROZEN_CAPACITY", amble_animation::machine::state::FROZEN_CAPACITY)?;
    module.add_class::<machine::Machine>()?;
    module.add_class::<outputs::Outputs>()?;
    module.add_class::<state::State>()
}

//! Turns Rust failures, panics included, into amble's Python exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::prelude::*;

pyo3::import_exception!(amble.errors, AmbleError);
pyo3::import_exception!(amble.errors, FormatError);
pyo3::import_exception!(amble.errors, InvalidValueError);

/// An argument that the caller can correct.
pub fn invalid(cause: impl ToString) -> PyErr {
    InvalidValueError::new_err(cause.to_string())
}

/// Bytes that are not what their format says.
pub fn malformed(cause: impl ToString) -> PyErr {
    FormatError::new_err(cause.to_string())
}

/// Runs `work` with the GIL released. A panic comes back as an `AmbleError`.
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| catch_unwind(AssertUnwindSafe(work))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        let cause = text.unwrap_or("no message");
        AmbleError::new_err(format!("internal fault in amble's core ({cause}); please report it"))
    })
}

/// `message` in place of what Python raised. A `KeyboardInterrupt` or the like goes on as it is.
pub fn invalid_instead(error: PyErr, message: impl Into<String>) -> PyErr {
    let ordinary = Python::attach(|py| error.is_instance_of::<pyo3::exceptions::PyException>(py));
    if ordinary { invalid(message.into()) } else { error }
}

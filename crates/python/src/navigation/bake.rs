use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use amble_navigation::{BakeError, Prism, Progress, Settings, Vec2, Vec3};
use bytemuck::cast_slice;
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::rows;
use crate::errors::{detached, invalid};

const REPORT_EVERY: Duration = Duration::from_millis(50);

/// `amble.navigation.grid.Grid`.
#[derive(FromPyObject)]
pub struct Grid {
    size: [f32; 3],
    cell_size: f32,
    cell_height: f32,
    height: u16,
    climb: u16,
    radius: u16,
    least_normal_y: f32,
}

/// The fields of `MeshData` in turn, as bytes.
#[pyfunction]
pub fn bake_navigation<'py>(
    py: Python<'py>,
    triangles: PyReadonlyArrayDyn<f32>,
    obstacles: Vec<(Vec<[f32; 2]>, f32, f32)>,
    grid: Grid,
    report: Bound<'py, PyAny>,
) -> PyResult<[Bound<'py, PyBytes>; 5]> {
    let triangles = rows(&triangles)?.to_vec();
    let prism = |(outline, bottom, top): (Vec<[f32; 2]>, _, _)| Prism {
        outline: outline.into_iter().map(Vec2::from).collect(),
        bottom,
        top,
    };
    let obstacles: Vec<Prism> = obstacles.into_iter().map(prism).collect();
    let Grid { size, cell_size, cell_height, height, climb, radius, least_normal_y } = grid;
    let size = Vec3::from(size);
    let settings = Settings { size, cell_size, cell_height, height, climb, radius, least_normal_y };
    let bake = move |progress: &Progress| {
        amble_navigation::bake(&triangles, &obstacles, &settings, progress)
    };
    let data = watched(&report, bake)?.map_err(|error| match error {
        BakeError::TooComplex(cause) => invalid(format!(
            "the level is too complex to bake at once ({cause}); \
             bake a part of it with bounds, or use a larger cell_size"
        )),
        BakeError::Stopped => invalid("the bake was stopped"),
    })?;
    let sections: [&[u8]; 5] = [
        cast_slice(&data.vertices),
        cast_slice(&data.polygons),
        cast_slice(&data.surface_counts),
        cast_slice(&data.surface),
        cast_slice(&data.ground),
    ];
    Ok(sections.map(|bytes| PyBytes::new(py, bytes)))
}

/// Runs `work` on a thread of its own, and tells `report` how far it is. Rerecast's stages cannot
/// be interrupted, so Ctrl-C returns at once and leaves the thread to end with its stage.
fn watched<T: Send + 'static>(
    report: &Bound<'_, PyAny>,
    work: impl FnOnce(&Progress) -> T + Send + 'static,
) -> PyResult<T> {
    let (py, progress) = (report.py(), Arc::new(Progress::default()));
    let (shared, (running, mut ended)) = (Arc::clone(&progress), channel::<()>());
    let worker = thread::Builder::new().name("amble-bake".into()).spawn(move || {
        let _running = running;
        work(&shared)
    });
    let worker = worker.map_err(|error| invalid(format!("the bake cannot start: {error}")))?;
    loop {
        let ended = &mut ended;
        if py.detach(move || ended.recv_timeout(REPORT_EVERY)) != Err(RecvTimeoutError::Timeout) {
            return detached(py, || worker.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        let heard = py.check_signals().and_then(|()| report.call1((progress.done(),)));
        heard.inspect_err(|_| progress.stop())?;
    }
}

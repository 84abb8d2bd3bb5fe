use amble_navigation::{BakeError, Prism, Settings, Vec2, Vec3};
use bytemuck::cast_slice;
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::rows;
use crate::errors::{detached, invalid};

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
    report: Py<PyAny>,
) -> PyResult<[Bound<'py, PyBytes>; 5]> {
    let triangles = rows(&triangles)?;
    let prism = |(outline, bottom, top): (Vec<[f32; 2]>, _, _)| Prism {
        outline: outline.into_iter().map(Vec2::from).collect(),
        bottom,
        top,
    };
    let obstacles: Vec<Prism> = obstacles.into_iter().map(prism).collect();
    let Grid { size, cell_size, cell_height, height, climb, radius, least_normal_y } = grid;
    let size = Vec3::from(size);
    let settings = Settings { size, cell_size, cell_height, height, climb, radius, least_normal_y };
    let mut stopped = None;
    let mut report = |done: f32| {
        stopped = Python::attach(|py| py.check_signals().and(report.call1(py, (done,))).err());
        stopped.is_none()
    };
    let bake = || amble_navigation::bake(triangles, &obstacles, &settings, &mut report);
    let data = detached(py, bake)?.map_err(|error| match error {
        BakeError::TooComplex(cause) => invalid(format!(
            "the level is too complex to bake at once ({cause}); \
             use a larger cell_size, or bake a part of it with bounds"
        )),
        BakeError::Stopped => stopped.unwrap_or_else(|| invalid("the bake was stopped")),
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

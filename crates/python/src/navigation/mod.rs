//! Navigation: the bake, the mesh's queries, crowds, and the robots among them.

mod bake;
mod characters;
mod crowd;
mod episodes;
mod mesh;
mod phases;
mod robots;

use amble_navigation::{DVec3, MeshData};
use bytemuck::{Pod, cast_slice};
use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors::{invalid, malformed};

/// The arrays of a `MeshData`, as a dictionary of their bytes.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub struct Sections<'py> {
    tiles: Bound<'py, PyBytes>,
    vertices: Bound<'py, PyBytes>,
    polygons: Bound<'py, PyBytes>,
    corners: Bound<'py, PyBytes>,
    surface: Bound<'py, PyBytes>,
    ground: Bound<'py, PyBytes>,
}

impl<'py> Sections<'py> {
    fn of(py: Python<'py>, data: &MeshData) -> PyResult<Self> {
        let bytes = |from: &[u8]| {
            PyBytes::new_with(py, from.len(), |to| {
                to.copy_from_slice(from);
                Ok(())
            })
        };
        Ok(Self {
            tiles: bytes(cast_slice(&data.tiles))?,
            vertices: bytes(cast_slice(&data.vertices))?,
            polygons: bytes(cast_slice(&data.polygons))?,
            corners: bytes(cast_slice(&data.corners))?,
            surface: bytes(cast_slice(&data.surface))?,
            ground: bytes(cast_slice(&data.ground))?,
        })
    }

    fn data(&self) -> PyResult<MeshData> {
        Ok(MeshData {
            tiles: records(&self.tiles)?,
            vertices: records(&self.vertices)?,
            polygons: records(&self.polygons)?,
            corners: records(&self.corners)?,
            surface: records(&self.surface)?,
            ground: records(&self.ground)?,
        })
    }
}

fn records<T: Pod>(section: &Bound<'_, PyBytes>) -> PyResult<Vec<T>> {
    let records = section.as_bytes().chunks_exact(size_of::<T>());
    if !records.remainder().is_empty() {
        return Err(malformed("a section of the mesh is cut short"));
    }
    Ok(records.map(bytemuck::pod_read_unaligned).collect())
}

/// A contiguous array's numbers, grouped into rows of type `Row`.
fn rows<'a, T: Element + Pod, Row: Pod>(array: &'a PyReadonlyArrayDyn<T>) -> PyResult<&'a [Row]> {
    bytemuck::try_cast_slice(array.as_slice().map_err(invalid)?).map_err(invalid)
}

/// Points in the mesh's space as an `(N, 3)` array in the world's.
fn world_points(
    py: Python<'_>,
    origin: DVec3,
    points: impl IntoIterator<Item = DVec3>,
) -> PyResult<Bound<'_, PyArray2<f64>>> {
    let points: Vec<_> = points.into_iter().map(|point| (point + origin).to_array()).collect();
    let count = points.len();
    PyArray1::from_vec(py, points.into_flattened()).reshape([count, 3])
}

#[pyfunction]
fn convex_hull_2d(points: Vec<[f64; 2]>) -> Vec<(f64, f64)> {
    amble_navigation::convex_hull(&points).into_iter().map(Into::into).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("NAVIGATION_LIBRARIES", amble_navigation::LIBRARIES)?;
    module.add_function(wrap_pyfunction!(bake::bake_navigation, module)?)?;
    module.add_function(wrap_pyfunction!(convex_hull_2d, module)?)?;
    episodes::register(module)?;
    robots::register(module)?;
    module.add_class::<crowd::Crowd>()?;
    module.add_class::<crowd::SavedAgents>()?;
    module.add_class::<mesh::NavMesh>()
}

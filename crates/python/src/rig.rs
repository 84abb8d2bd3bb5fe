//! A model's skeleton and palette, and one pose of them.

use amble_animation::pose::{self, Motion, Outputs, Scrub, Table};
use amble_animation::rig;
use amble_animation::transform::Transform;
use numpy::{PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::errors::{detached, invalid, invalid_instead};
use crate::keys::Keys;

/// A float32 array. Unlike the numpy crate's own, it raises when memory runs out.
pub fn zeros<'py>(py: Python<'py>, shape: &[usize]) -> PyResult<Bound<'py, PyArrayDyn<f32>>> {
    let array = py.import("numpy")?.call_method1("zeros", (shape.to_vec(), "float32"));
    let array = array.map_err(|error| {
        invalid_instead(error, format!("no memory for an array of shape {shape:?}"))
    })?;
    Ok(array.cast_into()?)
}

/// Translations (J, 3), rotations (J, 4) and scales (J, 3).
#[derive(FromPyObject)]
pub struct RestPose<'py>(
    PyReadonlyArrayDyn<'py, f64>,
    PyReadonlyArrayDyn<'py, f64>,
    PyReadonlyArrayDyn<'py, f64>,
);

impl RestPose<'_> {
    pub fn transforms(&self) -> PyResult<Vec<Transform>> {
        let translations = self.0.as_slice()?.as_chunks::<3>().0;
        let rotations = self.1.as_slice()?.as_chunks::<4>().0;
        let scales = self.2.as_slice()?.as_chunks::<3>().0;
        let joint = |((t, r), s): ((&[f64; 3], &[f64; 4]), &[f64; 3])| {
            let joint = Transform::from_f64(*t, *r, *s);
            let finite = joint.translation.is_finite() && joint.scale.is_finite();
            finite.then_some(joint).ok_or_else(|| invalid("the rest pose is too large for float32"))
        };
        translations.iter().zip(rotations).zip(scales).map(joint).collect()
    }
}

#[pyclass(frozen, module = "amble._native")]
pub struct Rig(pub rig::Rig);

#[pymethods]
impl Rig {
    #[new]
    fn new(
        parents: Vec<isize>,
        rest: RestPose<'_>,
        palette_joints: Vec<usize>,
        inverse_binds: PyReadonlyArrayDyn<'_, f64>,
        morphs: Vec<f32>,
        levels: Vec<Vec<bool>>,
    ) -> PyResult<Self> {
        let binds = inverse_binds.as_slice()?.as_chunks::<16>().0.iter();
        let binds = binds.map(|cells| std::array::from_fn(|cell| cells[cell] as f32));
        let parents = parents.into_iter().map(|parent| parent as usize).collect();
        let palette = palette_joints.into_iter().zip(binds).collect();
        let mut rig = rig::Rig::new(parents, rest.transforms()?, palette, morphs);
        levels.into_iter().for_each(|keeps| rig.add_level(keeps));
        Ok(Self(rig))
    }

    /// The arrays of a `Pose`, in the order of its fields.
    fn pose<'py>(
        &self,
        py: Python<'py>,
        keys: Option<&Keys>,
        mut routes: Vec<(usize, usize)>,
        time: f64,
    ) -> PyResult<Vec<Bound<'py, PyArrayDyn<f32>>>> {
        let rig = &self.0;
        let joints = rig.parents.len();
        let shapes: [&[usize]; 7] = [
            &[joints, 3],
            &[joints, 4, 4],
            &[rig.palette.len(), 3, 4],
            &[joints, 3],
            &[joints, 4],
            &[joints, 3],
            &[rig.curves.len()],
        ];
        let arrays = shapes.map(|shape| PyArrayDyn::zeros(py, shape, false));
        let mut cells = arrays.each_ref().map(PyArrayMethods::readwrite);
        let [
            positions,
            matrices,
            palette,
            local_translations,
            local_rotations,
            local_scales,
            morphs,
        ] = cells.each_mut().map(|array| Some(Table::new(array.as_slice_mut().ok()?, 1)));
        let outputs = Outputs {
            positions,
            matrices,
            palette,
            local_translations,
            local_rotations,
            local_scales,
            morphs,
            floats: None,
        };
        routes.sort_unstable();
        let motion = keys.map(|keys| Motion { keys: keys.view(), routes, root: None });
        detached(py, || pose::evaluate(rig, &Scrub { motion, times: &[time] }, &[0], &outputs))?;
        drop(cells);
        Ok(arrays.into())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Rig>()
}

//! The native half of `RayCaster`.

use amble_animation::rays::{self, Hitboxes, Posed, Sensor, Sphere};
use amble_animation::rig::Matrix;
use bytemuck::{Pod, cast_slice};
use glam::{DAffine3, DMat3, DQuat, DVec3};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;

use crate::errors::{detached, invalid};
use crate::rays::{Ground, SolidFields, to_solid};

type Array<'py, T> = PyReadonlyArrayDyn<'py, T>;

/// An array's rows, each of which is a `Row`.
fn rows<'a, T: Element + Pod, Row: Pod>(array: &'a Array<'_, T>) -> PyResult<&'a [Row]> {
    Ok(cast_slice(array.as_slice()?))
}

/// `amble.runtime.collision.caster._Sensors`
#[derive(FromPyObject)]
struct Sensors<'py> {
    origins: Array<'py, f64>,
    rotations: Array<'py, f64>,
    ranges: Array<'py, f64>,
    environments: Array<'py, i64>,
    ignored: Array<'py, i64>,
}

/// Columns of an animator's state.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Placements<'py> {
    positions: Array<'py, f64>,
    rotations: Array<'py, f64>,
    scales: Array<'py, f64>,
    alive: Array<'py, bool>,
}

type Output<'py, T> = PyReadwriteArrayDyn<'py, T>;

/// `amble.runtime.collision.caster._Hits`
#[derive(FromPyObject)]
struct Hits<'py> {
    distances: Output<'py, f64>,
    details: Option<(Output<'py, i32>, Output<'py, i32>, Output<'py, f32>)>,
}

impl Hits<'_> {
    fn rows(&mut self) -> PyResult<rays::Hits<'_>> {
        let details = match &mut self.details {
            Some((characters, parts, normals)) => Some(rays::Details {
                characters: characters.as_slice_mut()?,
                parts: parts.as_slice_mut()?,
                normals: normals.as_slice_mut()?.as_chunks_mut().0,
            }),
            None => None,
        };
        Ok(rays::Hits { distances: self.distances.as_slice_mut()?, details })
    }
}

struct Targets<'a> {
    positions: &'a [DVec3],
    scales: &'a [f64],
    alive: &'a [bool],
    reaches: &'a [f64],
    environments: &'a [i64],
    characters: &'a [i64],
}

impl rays::Targets for Targets<'_> {
    fn environments(&self) -> &[i64] {
        self.environments
    }

    #[inline]
    fn character(&self, row: usize) -> i64 {
        self.characters[row]
    }

    #[inline]
    fn bounds(&self, row: usize) -> Option<Sphere> {
        let (centre, radius) = (self.positions[row], self.reaches[row] * self.scales[row].abs());
        (self.alive[row] && centre.is_finite() && radius > 0.0).then_some(Sphere { centre, radius })
    }
}

#[pyclass(module = "amble._native")]
struct Scan(rays::Scan);

#[pymethods]
impl Scan {
    /// Fills `hits` from the ground. `directions` are (R, 3) for every sensor, or (B, R, 3).
    #[new]
    fn new(
        sensors: Sensors<'_>,
        directions: Array<'_, f64>,
        ground: Option<&Ground>,
        mut hits: Hits<'_>,
    ) -> PyResult<Self> {
        let (origins, rotations): (&[DVec3], &[[f64; 4]]) =
            (rows(&sensors.origins)?, rows(&sensors.rotations)?);
        let (ranges, ignored) = (sensors.ranges.as_slice()?, sensors.ignored.as_slice()?);
        let environments = sensors.environments.as_slice()?;
        let rays_each = hits.distances.as_array().shape()[1];
        let (ways, hits) = (rows(&directions)?, hits.rows()?);
        let scan = detached(directions.py(), || {
            let sensor = |i: usize| Sensor {
                origin: origins[i],
                rotation: DMat3::from_quat(DQuat::from_array(rotations[i])),
                range: ranges[i],
                environment: environments[i],
                ignored: ignored[i],
            };
            let mut scan =
                rays::Scan::new((0..origins.len()).map(sensor).collect(), rays_each, ways)?;
            scan.meet_ground(hits, ground.map(|ground| &*ground.0));
            Ok(Self(scan))
        })?;
        scan.map_err(|i: usize| {
            let environment = environments[i];
            let place = if environment < 0 {
                String::new()
            } else {
                format!(", in environment {environment}")
            };
            invalid(format!("sensor {i}{place}: a ray's direction is zero, NaN or infinite"))
        })
    }

    /// The rows that a ray passes within `reaches` (N,) of, in model space.
    fn find_near<'py>(
        &mut self,
        mut hits: Hits<'py>,
        placements: Placements<'py>,
        reaches: Array<'py, f64>,
        environments: Array<'py, i64>,
        characters: Array<'py, i64>,
    ) -> PyResult<Bound<'py, PyArray1<usize>>> {
        let targets = Targets {
            positions: rows(&placements.positions)?,
            scales: placements.scales.as_slice()?,
            alive: placements.alive.as_slice()?,
            reaches: reaches.as_slice()?,
            environments: environments.as_slice()?,
            characters: characters.as_slice()?,
        };
        let (py, hits) = (reaches.py(), hits.rows()?);
        Ok(detached(py, || self.0.find_near(hits, &targets))?.into_pyarray(py))
    }

    /// Meets H `solids` on the rows that were near, each in its one of `frames` (N, H, 3, 4).
    fn meet(
        &mut self,
        mut hits: Hits<'_>,
        solids: Vec<SolidFields>,
        placements: Placements<'_>,
        frames: Array<'_, f32>,
        characters: Array<'_, i64>,
    ) -> PyResult<()> {
        let (count, hitboxes) =
            (solids.len(), Hitboxes::new(solids.into_iter().map(to_solid).collect()));
        let (py, frames, hits): (_, &[Matrix], _) = (frames.py(), rows(&frames)?, hits.rows()?);
        let (positions, rotations): (&[DVec3], &[[f64; 4]]) =
            (rows(&placements.positions)?, rows(&placements.rotations)?);
        let (scales, characters) = (placements.scales.as_slice()?, characters.as_slice()?);
        let posed = |row: usize| {
            let rotation = DQuat::from_array(rotations[row]).normalize();
            let world = DAffine3::from_scale_rotation_translation(
                DVec3::splat(scales[row]),
                rotation,
                positions[row],
            );
            let frames = &frames[row * count..][..count];
            Posed { character: characters[row] as i32, world, frames }
        };
        detached(py, || self.0.meet(hits, &hitboxes, posed))
    }

    /// Fills `ranges` with `distances`, each cut to its sensor's range.
    fn write_ranges(&self, distances: Array<'_, f64>, mut ranges: Output<'_, f32>) -> PyResult<()> {
        self.0.write_ranges(distances.as_slice()?, ranges.as_slice_mut()?);
        Ok(())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Scan>()
}

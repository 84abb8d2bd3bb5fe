//! A motion database, its batched search, and the states that match with it.

use std::sync::Arc;

use amble_animation::machine::{Matched, RootMode};
use amble_animation::matching::{self, Body, HORIZONS, Matcher, Memory, Settings, Tags};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::errors::{detached, invalid};

type Answers<'py> = (Bound<'py, PyArray1<i64>>, Bound<'py, PyArray1<f32>>);

#[pyclass(frozen, module = "amble._native")]
pub struct MotionDatabase(Arc<matching::Database>);

#[pymethods]
impl MotionDatabase {
    /// `body` has the feet, their tips with the heights of those on the ground, and the size.
    #[new]
    fn new(
        takes: Vec<(usize, f64, bool)>,
        body: (Vec<usize>, Vec<(usize, f64)>, f64),
        path: PyReadonlyArray2<'_, f64>,
        measures: PyReadonlyArray2<'_, f32>,
        norms: PyReadonlyArray2<'_, f32>,
        axes: PyReadonlyArray2<'_, f32>,
        tags: PyReadonlyArray1<'_, u32>,
    ) -> PyResult<Self> {
        let py = path.py();
        let (path, norms) = (path.as_slice()?.as_chunks().0, norms.as_slice()?.as_chunks().0);
        let (path, norms) = (path.to_vec(), norms.to_vec());
        let (measures, tags) = (measures.as_slice()?.to_vec(), tags.as_slice()?.to_vec());
        let (body, axes) =
            (Body { feet: body.0, soles: body.1, size: body.2 }, axes.as_slice()?.to_vec());
        let made = detached(py, || {
            matching::Database::new(&takes, body, path, measures, norms, axes, tags)
        });
        Ok(Self(Arc::new(made?.map_err(invalid)?)))
    }

    /// The nearest frame to each query, and its cost. `wanted` has each one's tags among `cared`.
    fn search<'py>(
        &self,
        queries: PyReadonlyArray2<'py, f32>,
        cared: u32,
        wanted: PyReadonlyArray1<'py, u32>,
    ) -> PyResult<Answers<'py>> {
        let (py, queries) = (queries.py(), queries.as_slice()?);
        let tags: Vec<_> =
            wanted.as_slice()?.iter().map(|&wanted| Tags { cared, wanted }).collect();
        if queries.len() != tags.len() * self.0.width() {
            return Err(invalid("these queries do not fit the database"));
        }
        let found: Option<Vec<_>> =
            detached(py, || self.0.search(queries, &tags))?.into_iter().collect();
        let found = found.ok_or_else(|| invalid("a query is too large for float32"))?;
        let (frames, costs) = found.iter().map(|found| (found.frame as i64, found.cost)).unzip();
        Ok((PyArray1::from_vec(py, frames), PyArray1::from_vec(py, costs)))
    }
}

/// `amble.runtime.matching.bound.BoundMatch`
#[derive(FromPyObject)]
pub struct BoundMatch {
    database: Py<MotionDatabase>,
    tree: usize,
    cells: usize,
    velocity: [isize; 2],
    facing: [isize; 2],
    tags: Vec<usize>,
    response: f64,
    blend: f64,
    interval: f64,
    turn_speed: f64,
    rates: [f64; 2],
    root_mode: String,
}

impl BoundMatch {
    /// Puts it in the place of its tree, which is one of `trees`.
    pub fn install(self, first_leaf: usize, matched: &mut Vec<Option<Matched>>, trees: usize) {
        let Self { cells, tags, response, blend, interval, rates, .. } = self;
        let [velocity, facing] =
            [self.velocity, self.facing].map(|pair| pair.map(|at| at as usize));
        let turn_speed = self.turn_speed.to_radians();
        let settings =
            Settings { velocity, facing, tags, response, blend, interval, turn_speed, rates };
        let (database, root_mode) =
            (self.database.get().0.clone(), RootMode::named(&self.root_mode));
        let matcher = Matcher { database, settings, leads: root_mode != RootMode::Keep };
        matched.resize_with(trees, || None);
        matched[self.tree] = Some(Matched { matcher, first_leaf, cells, root_mode });
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("MATCH_HORIZONS", HORIZONS.to_vec())?;
    module.add("MATCH_CELLS", 2 * Memory::CELLS)?;
    module.add_class::<MotionDatabase>()
}

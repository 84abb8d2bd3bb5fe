use std::collections::HashMap;
use std::iter::repeat_with;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use amble_navigation::{DVec3, Failure, Link, Links, Mesh, Prism, Route, Rules, leaps};
use bytemuck::cast_slice;
use numpy::{PyArray1, PyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::{Sections, records, rows, world_points};
use crate::errors::{detached, invalid, malformed};

type Points<'py> = PyReadonlyArrayDyn<'py, f64>;
type Column<'py, T> = Bound<'py, PyArray1<T>>;

type Found = Result<Route, Failure>;
type Leap = ([f64; 3], [f64; 3], bool);

/// `amble.Link`.
#[derive(FromPyObject)]
struct LinkFields {
    start: [f64; 3],
    end: [f64; 3],
    two_way: bool,
    cost: Option<f64>,
}

/// `Routes` in `_native.pyi` describes it.
#[derive(IntoPyObject)]
struct Routes<'py> {
    status: Column<'py, u8>,
    lengths: Column<'py, f64>,
    costs: Column<'py, f64>,
    ends: Column<'py, i64>,
    points: Bound<'py, PyArray2<f64>>,
    links: HashMap<usize, Vec<[u32; 2]>>,
}

/// Queries go to the threads in jobs of this many.
const ROUTES_PER_JOB: usize = 16;
/// Or this many, if they have one goal and so share a search.
const SHARED_PER_JOB: usize = 1024;
const POINTS_PER_JOB: usize = 64;
/// The threads work for this long between looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// `Rules` in `_native.pyi`.
#[derive(FromPyObject)]
pub struct RuleLists(Vec<bool>, Vec<f64>);

impl From<RuleLists> for Rules {
    fn from(RuleLists(open, costs): RuleLists) -> Self {
        Self { open, costs }
    }
}

/// The surface's corners, three to a triangle, and each triangle's island and area.
type Surface<'py> = (Bound<'py, PyArray2<f64>>, Column<'py, i64>, Column<'py, i64>);

#[pyclass(module = "amble._native")]
pub struct NavMesh {
    pub mesh: Arc<Mesh>,
    pub origin: DVec3,
}

#[pymethods]
impl NavMesh {
    #[new]
    fn new(
        sections: Sections<'_>,
        origin: [f64; 3],
        tolerances: Bound<'_, PyAny>,
        volumes: Vec<(Vec<[f64; 3]>, u8)>,
    ) -> PyResult<Self> {
        let (py, data, origin) = (tolerances.py(), sections.data()?, DVec3::from(origin));
        let tolerances = pythonize::depythonize(&tolerances)?;
        let volume = |(points, area): &(Vec<_>, u8)| (prism(origin, cast_slice(points)), *area);
        let volumes: Vec<_> = volumes.iter().map(volume).collect();
        let mesh = detached(py, || Mesh::new(data, tolerances, &volumes))?.map_err(malformed)?;
        Ok(Self { mesh: Arc::new(mesh), origin })
    }

    fn set_links(&mut self, links: Vec<LinkFields>) -> PyResult<()> {
        let locate = |point: [f64; 3]| self.mesh.locate(local(self.origin, &point.into()));
        let link = |LinkFields { start, end, two_way, cost }| {
            Some(Link { start: locate(start)?, end: locate(end)?, two_way, cost })
        };
        let links: Option<Vec<Link>> = links.into_iter().map(link).collect();
        let links =
            Links::new(&self.mesh, &links.ok_or_else(|| invalid("a link is off the mesh"))?);
        Arc::get_mut(&mut self.mesh).ok_or_else(|| invalid("the mesh is in use"))?.set_links(links);
        Ok(())
    }

    /// Each obstacle is the bytes of its points.
    fn carve(&self, py: Python<'_>, obstacles: Vec<Bound<'_, PyBytes>>) -> PyResult<Self> {
        let prisms = obstacles.iter().map(|points| Ok(prism(self.origin, &records(points)?)));
        let prisms = prisms.collect::<PyResult<Vec<_>>>()?;
        Ok(Self { mesh: Arc::new(detached(py, || self.mesh.carve(&prisms))?), origin: self.origin })
    }

    /// The start, the end and whether it drops, of each leap. `level` is in the mesh's space.
    fn leaps(&self, level: Points<'_>, max_jump: f64, max_drop: f64) -> PyResult<Vec<Leap>> {
        let triangles = rows(&level)?;
        let found = detached(level.py(), || leaps(&self.mesh, triangles, max_jump, max_drop))?;
        let world = |point: DVec3| (point + self.origin).to_array();
        Ok(found.iter().map(|leap| (world(leap.start), world(leap.end), leap.drops)).collect())
    }

    fn polygon_count(&self) -> usize {
        (0..self.mesh.polygon_count() as u32).filter(|&at| !self.mesh.polygon(at).is_cut()).count()
    }

    fn island_areas(&self) -> Vec<f64> {
        self.mesh.islands().sizes.clone()
    }

    fn linked_islands(&self) -> Vec<[usize; 2]> {
        self.mesh.linked_islands().collect()
    }

    fn surface<'py>(&self, py: Python<'py>) -> PyResult<Surface<'py>> {
        let (triangles, islands) = (detached(py, || self.mesh.triangles())?, self.mesh.islands());
        let polygons = || triangles.iter().map(|&(_, polygon)| polygon);
        let corners = triangles.iter().flat_map(|(corners, _)| corners.map(|at| at.as_dvec3()));
        Ok((
            world_points(py, self.origin, corners)?,
            PyArray1::from_iter(py, polygons().map(|at| islands.of[at as usize].into())),
            PyArray1::from_iter(py, polygons().map(|at| self.mesh.polygon(at).area.into())),
        ))
    }

    /// Two points to a segment.
    fn outline<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        world_points(py, self.origin, detached(py, || self.mesh.outline())?.into_flattened())
    }

    /// NaN where the start is off the mesh.
    fn nearest_reachable<'py>(
        &self,
        starts: Points<'py>,
        points: Points<'py>,
        rules: RuleLists,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (mesh, rules) = (&self.mesh, rules.into());
        let found = self.each_pair(&starts, &points, ROUTES_PER_JOB, |start, point| {
            let nearest = |start| mesh.position(mesh.nearest_reachable(&rules, start, point));
            mesh.locate(start).map_or(DVec3::NAN, nearest)
        })?;
        world_points(points.py(), self.origin, found)
    }

    fn areas<'py>(&self, points: Points<'py>) -> PyResult<Column<'py, u8>> {
        let area =
            |point| self.mesh.locate(point).map_or(0, |at| self.mesh.polygon(at.polygon).area);
        Ok(PyArray1::from_vec(points.py(), self.each_point(&points, area)?))
    }

    fn nearest<'py>(&self, points: Points<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let nearest = |point| self.mesh.nearest(point).map(|location| self.mesh.position(location));
        let found = self.each_point(&points, |point| nearest(point).unwrap_or(DVec3::NAN))?;
        world_points(points.py(), self.origin, found)
    }

    fn islands<'py>(&self, points: Points<'py>) -> PyResult<Column<'py, i64>> {
        let island = |point| self.mesh.locate(point).map_or(-1, |at| self.mesh.island(at) as i64);
        Ok(PyArray1::from_vec(points.py(), self.each_point(&points, island)?))
    }

    fn heights<'py>(&self, points: Points<'py>) -> PyResult<Column<'py, f64>> {
        let height = |point| self.mesh.height(point).map_or(f64::NAN, |y| y + self.origin.y);
        Ok(PyArray1::from_vec(points.py(), self.each_point(&points, height)?))
    }

    fn can_walk<'py>(
        &self,
        starts: Points<'py>,
        goals: Points<'py>,
    ) -> PyResult<Column<'py, bool>> {
        let clear = self.each_pair(&starts, &goals, POINTS_PER_JOB, |start, goal| {
            let ends = self.mesh.locate(start).zip(self.mesh.locate(goal));
            ends.is_some_and(|(start, goal)| self.mesh.straight_corridor(start, goal).is_some())
        })?;
        Ok(PyArray1::from_vec(starts.py(), clear))
    }

    fn distances<'py>(
        &self,
        starts: Points<'py>,
        goals: Points<'py>,
        rules: RuleLists,
    ) -> PyResult<Column<'py, f64>> {
        let length = |route: Found| route.map_or(f64::INFINITY, |route| route.length);
        Ok(PyArray1::from_vec(starts.py(), self.each_route(&starts, &goals, rules, length)?))
    }

    fn routes<'py>(
        &self,
        starts: Points<'py>,
        goals: Points<'py>,
        rules: RuleLists,
    ) -> PyResult<Routes<'py>> {
        let (py, routes) = (starts.py(), self.each_route(&starts, &goals, rules, |route| route)?);
        let found = || routes.iter().map(|route| route.as_ref().ok());
        let statuses = routes.iter().map(|route| route.as_ref().map_or_else(|e| *e as u8, |_| 0));
        let ends = found().scan(0, |end, route| {
            *end += route.map_or(0, |route| route.points.len() as i64);
            Some(*end)
        });
        let links = found().map(|route| route.map_or(Vec::new(), |route| route.links.clone()));
        let points = found().flatten().flat_map(|route| route.points.iter().copied());
        let or_infinite = |of: fn(&Route) -> f64| found().map(move |r| r.map_or(f64::INFINITY, of));
        Ok(Routes {
            status: PyArray1::from_iter(py, statuses),
            lengths: PyArray1::from_iter(py, or_infinite(|route| route.length)),
            costs: PyArray1::from_iter(py, or_infinite(|route| route.cost)),
            ends: PyArray1::from_iter(py, ends),
            points: world_points(py, self.origin, points)?,
            links: links.enumerate().filter(|(_, taken)| !taken.is_empty()).collect(),
        })
    }
}

impl NavMesh {
    /// What `keep` takes from the route between each pair of points.
    fn each_route<T: Send>(
        &self,
        starts: &Points<'_>,
        goals: &Points<'_>,
        rules: RuleLists,
        keep: impl Fn(Found) -> T + Sync,
    ) -> PyResult<Vec<T>> {
        let (rules, ends): (_, &[DVec3]) = (rules.into(), rows(goals)?);
        if ends.len() <= ROUTES_PER_JOB || ends.iter().any(|&goal| goal != ends[0]) {
            let route = |start, goal| keep(self.mesh.route(&rules, start, goal));
            return self.each_pair(starts, goals, ROUTES_PER_JOB, route);
        }
        self.each_job(starts, goals, SHARED_PER_JOB, |starts, goals| {
            let starts: Vec<_> = starts.iter().map(|at| local(self.origin, at)).collect();
            let routes = self.mesh.route_many(&rules, &starts, local(self.origin, &goals[0]));
            routes.into_iter().map(&keep).collect()
        })
    }

    fn each_point<T: Send>(
        &self,
        points: &Points<'_>,
        query: impl Fn(DVec3) -> T + Sync,
    ) -> PyResult<Vec<T>> {
        self.each_pair(points, points, POINTS_PER_JOB, |point, _| query(point))
    }

    /// Answers `query` for each pair of points, which it gets in the mesh's space.
    fn each_pair<T: Send>(
        &self,
        first: &Points<'_>,
        second: &Points<'_>,
        per_job: usize,
        query: impl Fn(DVec3, DVec3) -> T + Sync,
    ) -> PyResult<Vec<T>> {
        self.each_job(first, second, per_job, |first, second| {
            let pairs = first.iter().zip(second);
            pairs.map(|(a, b)| query(local(self.origin, a), local(self.origin, b))).collect()
        })
    }

    /// Answers `query` for each run of pairs, on every thread, and heeds Ctrl-C between runs.
    fn each_job<T: Send>(
        &self,
        first: &Points<'_>,
        second: &Points<'_>,
        per_job: usize,
        query: impl Fn(&[DVec3], &[DVec3]) -> Vec<T> + Sync,
    ) -> PyResult<Vec<T>> {
        let py = first.py();
        let (first, second): (&[DVec3], &[DVec3]) = (rows(first)?, rows(second)?);
        if first.len() != second.len() {
            return Err(invalid("the points do not come in pairs"));
        }
        let (jobs, next) = (first.len().div_ceil(per_job), AtomicUsize::new(0));
        let take_jobs = |until: Instant| {
            let mut answered = Vec::new();
            for job in repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&job| job < jobs) {
                let run = job * per_job..first.len().min((job + 1) * per_job);
                answered.push((job, query(&first[run.clone()], &second[run])));
                if Instant::now() > until {
                    break;
                }
            }
            answered
        };
        let mut answered = Vec::with_capacity(jobs);
        while answered.len() < jobs {
            py.check_signals()?;
            let (threads, until) =
                (amble_threads::count().min(jobs), Instant::now() + SIGNAL_INTERVAL);
            let batch = detached(py, || amble_threads::map(threads, |_| take_jobs(until)))?;
            answered.extend(batch.into_iter().flatten());
        }
        answered.sort_unstable_by_key(|&(job, _)| job);
        Ok(answered.into_iter().flat_map(|(_, answers)| answers).collect())
    }
}

/// Moving a level changes a point's last bits, which on a vertex decide its polygon.
pub fn local(origin: DVec3, point: &DVec3) -> DVec3 {
    let scaled = (point - origin) * 1e8;
    // As `round` does, which is a call on processors that amble must run on.
    let shift = DVec3::splat(4_503_599_627_370_496.0).copysign(scaled);
    (scaled + shift - shift) / 1e8
}

/// The prism round some points of the world, in the space of a mesh that starts at `origin`.
pub fn prism(origin: DVec3, points: &[DVec3]) -> Prism {
    Prism::new(&points.iter().map(|point| local(origin, point)).collect::<Vec<_>>())
}

//! A controller bound to a model: stepping, commands and evaluation.

use std::sync::OnceLock;

use amble_animation::level::Level;
use amble_animation::machine::program::{Comparison, Program};
use amble_animation::machine::{self, Command, FarApart, Leaf, Outcome, Playing, RootMode};
use amble_animation::pose::{self, Fold, Layout, Motion, Source};
use amble_animation::root::{RootSettings, RootTrack};
use amble_animation::simd::{LANES, Row};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::de::DeserializeOwned;

use super::detail::Schedule;
use super::outputs::{Arrays, Outputs};
use super::state::{Columns, State, claim};
use crate::errors::{detached, invalid};
use crate::keys::Keys;
use crate::matching::BoundMatch;
use crate::modifiers::Stage;
use crate::rig::Rig;

/// `amble.runtime.binding.BoundLeaf`. Its other fields are those of `Leaf`.
#[derive(FromPyObject)]
struct BoundLeaf {
    keys: Py<Keys>,
    routes: Vec<(usize, usize)>,
    matched: Option<BoundMatch>,
    baked_root: Option<(Py<Keys>, usize)>,
}

/// `amble.runtime.binding.BoundLayer`
#[derive(FromPyObject)]
struct BoundLayer {
    additive: bool,
    mask: Option<MaskWeights>,
    model_space: Vec<usize>,
}

#[derive(FromPyObject)]
struct MaskWeights {
    joints: Vec<f32>,
    curves: Vec<f32>,
}

fn to_fold(BoundLayer { additive, mask, model_space }: BoundLayer) -> Fold {
    let padded = |group: &[f32]| -> Row { std::array::from_fn(|i| *group.get(i).unwrap_or(&0.0)) };
    let mask = mask.map(|mask| (mask.joints.chunks(LANES).map(padded).collect(), mask.curves));
    Fold { additive, mask, model_space }
}

/// Plain Python data as the Rust type whose fields or variants have the same names.
pub fn by_name<T: DeserializeOwned>(data: &Bound<'_, PyAny>) -> PyResult<T> {
    Ok(pythonize::depythonize(data)?)
}

#[pyclass(frozen, module = "amble._native")]
pub struct Machine {
    /// Borrows from `_keys`, whatever its lifetime says.
    pub(super) machine: machine::Machine<'static>,
    /// Made when it is first posed.
    layout: OnceLock<Layout>,
    _keys: Vec<Py<Keys>>,
}

/// Runs `change` with the GIL released, and returns its reports' bytes if there are any. After an
/// error the state is half changed, for the caller's `Transaction` to roll back.
fn reporting<'py>(
    py: Python<'py>,
    state: &State,
    change: impl FnOnce(&mut Columns) -> Outcome + Send,
) -> PyResult<Option<Bound<'py, PyBytes>>> {
    let state = &mut *claim(&state.0)?;
    let reports = detached(py, || change(state))?
        .map_err(|(row, error)| invalid(format!("character {row}: {error}")))?;
    Ok((!reports.is_empty()).then(|| PyBytes::new(py, bytemuck::cast_slice(&reports))))
}

impl Machine {
    fn pose(
        &self,
        state: &mut Columns,
        level: &Level,
        due: impl Iterator<Item = usize>,
        arrays: &mut Arrays,
        stage: Option<(&Stage, Option<f64>)>,
    ) {
        let (rows, machine::Machine { rig, motions, folds, .. }) = (state.rows(), &self.machine);
        let layout = self.layout.get_or_init(|| Layout::new(rig, motions, folds));
        arrays.rows.clear();
        for row in due {
            if rows.alive[row] != 0 { arrays.rows.push(row as u32) } else { arrays.clear_row(row) }
        }
        let (outputs, chosen) = arrays.tables();
        let pose =
            |source: &dyn Source| pose::evaluate(rig, layout, level, source, chosen, &outputs);
        match stage {
            Some((stage, dt)) => stage.with_source(&self.machine, state, dt, pose),
            None => pose(&Playing { machine: &self.machine, rows: &rows }),
        }
    }
}

#[pymethods]
impl Machine {
    #[new]
    fn new(
        rig: &Rig,
        #[pyo3(from_py_with = by_name)] program: Program,
        parameter_count: usize,
        float_count: usize,
        bound_leaves: Vec<Bound<'_, PyAny>>,
        layers: Vec<BoundLayer>,
        #[pyo3(from_py_with = by_name)] root: RootSettings,
    ) -> PyResult<Self> {
        let mut rig = rig.0.clone();
        rig.curves.resize(rig.curves.len() + float_count, 0.0);
        let (mut motions, mut leaves, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        let (mut matched, mut root_sources) = (Vec::new(), Vec::new());
        for record in bound_leaves {
            let BoundLeaf { keys: owner, routes, matched: node, baked_root } = record.extract()?;
            let leaf: Leaf = by_name(&record.call_method0("_asdict")?)?;
            if let Some(bound) = node {
                bound.install(leaves.len(), &mut matched, program.trees.len());
            }
            // SAFETY: the owner goes into `_keys`, which outlives `machine`.
            let keys = unsafe { owner.get().unbounded_view() };
            let (source, joint) =
                baked_root.as_ref().map_or((&owner, root.joint), |(k, j)| (k, *j));
            // SAFETY: as above.
            let source = unsafe { source.get().unbounded_view() };
            let track = (leaf.root_mode != RootMode::Keep)
                .then(|| RootTrack::new(&rig, RootSettings { joint, ..root }, &source));
            root_sources.push(track.map(|track| (track, source)));
            let root = track.filter(|_| baked_root.is_none());
            owners.extend(baked_root.map(|(keys, _)| keys));
            owners.push(owner);
            motions.push(Motion { keys, routes, root });
            leaves.push(leaf);
        }
        let travels = root_sources.iter().any(Option::is_some)
            || matched.iter().flatten().any(|each| each.matcher.root_driven);
        let has_events = leaves.iter().any(|leaf| !leaf.events.is_empty());
        let machine = machine::Machine {
            root_joint: travels.then_some(root.joint),
            needs_playback: travels || has_events || !matched.is_empty(),
            writes_parameters: !matched.is_empty()
                || program.conditions.iter().any(|each| each.comparison == Comparison::Trigger),
            matched,
            root_sources,
            far_apart: FarApart::new(motions.len()),
            one_shots: layers.len() - program.layers.len(),
            folds: layers.into_iter().map(to_fold).collect(),
            rig,
            program,
            parameter_count,
            motions,
            leaves,
        };
        Ok(Self { machine, layout: OnceLock::new(), _keys: owners })
    }

    /// The `LAYER_STATE` records of a new character.
    fn initial_layers(&self) -> Vec<u8> {
        bytemuck::cast_slice(&self.machine.initial_layers()).to_vec()
    }

    fn step<'py>(
        &self,
        py: Python<'py>,
        state: &State,
        dt: f64,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        if !(0.0..f64::INFINITY).contains(&dt) {
            return Err(invalid(format!("dt must be finite and not negative, not {dt}")));
        }
        reporting(py, state, |state| self.machine.step(state.rows(), dt))
    }

    /// Carries out `command` on each of `rows`, at that row's normalised time.
    fn command<'py>(
        &self,
        state: &State,
        layer: usize,
        #[pyo3(from_py_with = by_name)] command: Command,
        rows: PyReadonlyArray1<'py, isize>,
        times: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let targets = rows.as_slice()?.iter().map(|&row| row as usize);
        let targets = targets.zip(times.as_slice()?.iter().copied());
        reporting(rows.py(), state, |state| {
            self.machine.command(&mut state.rows(), layer, command, targets)
        })
    }

    /// Poses the characters of `kept`, after copying them from `live` if that is given.
    /// `schedule` has the rows for each level of detail; by default, all are posed in full.
    #[pyo3(signature = (live, kept, outputs, schedule, stage = None))]
    fn evaluate(
        &self,
        py: Python<'_>,
        live: Option<&State>,
        kept: &State,
        outputs: &Outputs,
        schedule: Option<&Schedule>,
        stage: Option<&Stage>,
    ) -> PyResult<()> {
        let stage = stage.map(|stage| (stage, None));
        let (kept, arrays) = (&mut *claim(&kept.0)?, &mut *claim(&outputs.0)?);
        let mut live = live.map(|live| claim(&live.0)).transpose()?;
        let (live, levels) = (live.as_deref_mut(), &self.machine.rig.levels);
        detached(py, || {
            let Some(Schedule(due)) = schedule else {
                live.into_iter().for_each(|live| kept.copy_from(live));
                return self.pose(kept, &levels[0], 0..kept.count, arrays, stage);
            };
            live.into_iter().for_each(|live| kept.copy_rows(live, due.runs.iter().cloned()));
            for (level, rows) in
                due.by_level.iter().enumerate().filter(|(_, rows)| !rows.is_empty())
            {
                let rows = rows.iter().map(|&row| row as usize);
                self.pose(kept, &levels[level], rows, arrays, stage);
            }
        })
    }

    /// Runs `stage` on `state` itself, at full detail. With `dt`, its modifiers' memory advances.
    /// With no `outputs`, or with sockets, only the joints that are needed are posed. `rows` rise; by
    /// default, all.
    #[pyo3(signature = (state, stage, dt, outputs, rows = None))]
    fn run(
        &self,
        py: Python<'_>,
        state: &State,
        stage: &Stage,
        dt: Option<f64>,
        outputs: Option<&Outputs>,
        rows: Option<PyReadonlyArray1<'_, usize>>,
    ) -> PyResult<()> {
        let (state, mut nothing) = (&mut *claim(&state.0)?, Arrays::default());
        let mut arrays = outputs.map(|outputs| claim(&outputs.0)).transpose()?;
        let (rig, mut socketed) = (&self.machine.rig, None);
        let level = match arrays.as_deref().map(|arrays| &arrays.sockets[..]) {
            None => &stage.level,
            Some([]) => &rig.levels[0],
            Some(sockets) => {
                let mut keeps = stage.level.keeps.clone();
                sockets.iter().for_each(|&(joint, _)| keeps[joint] = true);
                socketed.insert(Level::new(&rig.parents, keeps))
            }
        };
        let arrays = arrays.as_deref_mut().unwrap_or(&mut nothing);
        let rows = rows.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let due = (0..rows.map_or(state.count, <[_]>::len)).map(|i| rows.map_or(i, |rows| rows[i]));
        detached(py, || {
            let scales = state.rows().time_scales;
            let Some(dt) = dt.filter(|_| scales.iter().any(|&scale| scale != 1.0)) else {
                return self.pose(
                    state,
                    level,
                    due,
                    arrays,
                    (!stage.is_empty).then_some((stage, dt)),
                );
            };
            // Characters that share a time scale share a batch.
            let mut rows: Vec<_> = due.map(|row| (scales[row], row)).collect();
            rows.sort_by(|a, b| a.0.total_cmp(&b.0));
            for alike in rows.chunk_by(|a, b| a.0 == b.0) {
                let stage = Some((stage, Some(dt * alike[0].0)));
                self.pose(state, level, alike.iter().map(|each| each.1), arrays, stage);
            }
        })
    }

    fn first_invalid(&self, state: &State) -> PyResult<Option<usize>> {
        Ok(self.machine.first_invalid(&claim(&state.0)?.rows()))
    }
}

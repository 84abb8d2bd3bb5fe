//! The random draws of `amble.envs.Worlds`: where episodes start, and where people go next.

use amble_navigation::DVec3;
use numpy::{PyArray1, PyArray2, PyReadonlyArrayDyn, PyReadwriteArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;

use super::{rows, world_points};

/// People start no nearer to the robot than this many metres, while other spots are left.
const CLEAR_OF_ROBOT: f64 = 1.5;
/// The share of the greatest distance from the start at which a goal lies, at least.
const FAR: f64 = 0.75;
/// A person goes to the furthest of this many spots.
const TRIES: usize = 3;

type Streams<'py> = PyReadwriteArrayDyn<'py, u64>;
type Rows<'py> = PyReadonlyArrayDyn<'py, i64>;

/// A number from 0 up to 1, by SplitMix64: <https://doi.org/10.1145/2714064.2660195>.
fn draw(stream: &mut u64) -> f64 {
    (next_word(stream) >> 11) as f64 / (1u64 << 53) as f64
}

fn next_word(stream: &mut u64) -> u64 {
    *stream = stream.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let word = (*stream ^ *stream >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let word = (word ^ word >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    word ^ word >> 31
}

/// `amble.envs.regions.Regions`
#[derive(FromPyObject)]
struct Regions<'py> {
    spots: PyReadonlyArrayDyn<'py, f64>,
    sizes: Rows<'py>,
    outer: PyReadonlyArrayDyn<'py, bool>,
}

impl Regions<'_> {
    /// A region's spots, and which of them are outer ones.
    fn get(&self, region: i64) -> PyResult<(&[DVec3], &[bool])> {
        let first = region as usize * self.spots.shape()[1];
        let own = first..first + self.sizes.as_slice()?[region as usize] as usize;
        Ok((&rows(&self.spots)?[own.clone()], &self.outer.as_slice()?[own]))
    }
}

fn pick<T: Copy>(among: &[T], stream: &mut u64) -> T {
    among[(draw(stream) * among.len() as f64) as usize]
}

fn destination(spots: &[DVec3], from: DVec3, stream: &mut u64) -> DVec3 {
    let further = |a: DVec3, b: DVec3| {
        if b.distance_squared(from) > a.distance_squared(from) { b } else { a }
    };
    (0..TRIES).map(|_| pick(spots, stream)).fold(from, further)
}

/// The spots of a robot's start, of its goal across the region, and of each person.
fn arrange(spots: &[DVec3], outer: &[bool], people: usize, stream: &mut u64) -> Vec<DVec3> {
    let those = |wanted: &dyn Fn(usize) -> bool| -> Vec<_> {
        (0..spots.len()).filter(|&spot| wanted(spot)).map(|spot| spots[spot]).collect()
    };
    let start = pick(&those(&|spot| outer[spot]), stream);
    let squares: Vec<_> = spots.iter().map(|spot| spot.distance_squared(start)).collect();
    let far = FAR * FAR * squares.iter().copied().fold(0.0, f64::max);
    let mut chosen = vec![start, pick(&those(&|spot| squares[spot] >= far), stream)];
    let clear = CLEAR_OF_ROBOT * CLEAR_OF_ROBOT;
    for range in [clear..f64::INFINITY, f64::MIN_POSITIVE..clear] {
        let mut free = those(&|spot| range.contains(&squares[spot]));
        while chosen.len() < 2 + people && !free.is_empty() {
            chosen.push(free.swap_remove((draw(stream) * free.len() as f64) as usize));
        }
    }
    chosen
}

/// Starts the streams of `worlds` again.
#[pyfunction]
fn seed_streams(mut streams: Streams, worlds: Rows, seeds: Vec<u64>) -> PyResult<()> {
    let streams = streams.as_slice_mut()?;
    for (&world, mut seed) in worlds.as_slice()?.iter().zip(seeds) {
        streams[world as usize] = next_word(&mut seed);
    }
    Ok(())
}

/// `count` numbers for each of `worlds`, flattened.
#[pyfunction]
fn draw_numbers<'py>(
    mut streams: Streams<'py>,
    worlds: Rows,
    count: usize,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (py, streams) = (streams.py(), streams.as_slice_mut()?);
    let each = worlds.as_slice()?.iter().flat_map(|&world| std::iter::repeat_n(world, count));
    Ok(PyArray1::from_iter(py, each.map(|world| draw(&mut streams[world as usize]))))
}

/// For each of `worlds`, in its one of `homes`: a robot's start and goal, and each person's.
#[pyfunction]
fn draw_starts<'py>(
    regions: Regions<'py>,
    mut streams: Streams,
    worlds: Rows,
    homes: Rows,
    people: usize,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (streams, mut ends) = (streams.as_slice_mut()?, Vec::new());
    for (&world, &home) in worlds.as_slice()?.iter().zip(homes.as_slice()?) {
        let ((spots, outer), stream) = (regions.get(home)?, &mut streams[world as usize]);
        let chosen = arrange(spots, outer, people, stream);
        ends.extend(&chosen[..2]);
        ends.extend(chosen[2..].iter().flat_map(|&at| [at, destination(spots, at, stream)]));
    }
    world_points(regions.spots.py(), DVec3::ZERO, ends)
}

/// Where some `people` go next, as indices into `positions` (B, P, 3). `homes` (B,) are regions.
#[pyfunction]
fn draw_destinations<'py>(
    regions: Regions<'py>,
    mut streams: Streams,
    homes: Rows,
    positions: PyReadonlyArrayDyn<f64>,
    people: Rows,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (streams, homes, each) = (streams.as_slice_mut()?, homes.as_slice()?, positions.shape()[1]);
    let positions: &[DVec3] = rows(&positions)?;
    let onward = people.as_slice()?.iter().map(|&person| {
        let world = person as usize / each;
        let (spots, _) = regions.get(homes[world])?;
        Ok(destination(spots, positions[person as usize], &mut streams[world]))
    });
    world_points(regions.spots.py(), DVec3::ZERO, onward.collect::<PyResult<Vec<_>>>()?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(seed_streams, module)?)?;
    module.add_function(wrap_pyfunction!(draw_numbers, module)?)?;
    module.add_function(wrap_pyfunction!(draw_starts, module)?)?;
    module.add_function(wrap_pyfunction!(draw_destinations, module)?)
}

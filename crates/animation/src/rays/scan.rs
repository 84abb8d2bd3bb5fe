//! The rays of many sensors, against one ground and the characters of each sensor's environment.
//!
//! A scan meets the ground first. It then finds the characters that its rays pass near, so that
//! only those need be posed, and meets their hitboxes.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::{dispatch, prelude::*};
use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use super::beam::{Beam, Hits, Sensor};
use super::fan::Fan;
use super::hitboxes::{Hitboxes, Posed};
use super::packet_tree::PacketTree;
use super::{Ground, JOB_RAYS, Sphere};
use crate::simd::{self, load};

/// A character in this environment is in all of them, and a sensor in it sees them all.
const EVERYWHERE: i64 = -1;
/// With fewer rays or characters than this, testing every pair is quicker than making a tree.
const TREE_FROM: usize = 64;

/// Characters, by row.
pub trait Targets: Sync {
    fn environments(&self) -> &[i64];
    /// What a sensor that ignores it calls it.
    fn character(&self, row: usize) -> i64;
    /// Where its hitboxes can be. `None` if it has none.
    fn bounds(&self, row: usize) -> Option<Sphere>;
}

pub struct Scan {
    sensors: Vec<Sensor>,
    rays_each: usize,
    /// One for each beam, or for each of the first sensor's if all have the same.
    fans: Vec<Fan>,
    /// For each beam, the rows of the characters that it passes near.
    near: Vec<Vec<u32>>,
}

/// The rows of the targets in order of environment, and trees over the groups that need them.
struct Groups {
    rows: Vec<u32>,
    /// Each with its part of `rows`, and the rows of its leaves.
    trees: Vec<(Range<usize>, PacketTree, Vec<u32>)>,
}

impl Scan {
    /// `directions` are `rays_each` for every sensor, or for each in turn, of any length. Returns the
    /// first sensor with an unusable one.
    pub fn new(
        sensors: Vec<Sensor>,
        rays_each: usize,
        directions: &[DVec3],
    ) -> Result<Self, usize> {
        let beams_each = rays_each.div_ceil(JOB_RAYS);
        let count = directions.len().checked_div(rays_each).unwrap_or(0).min(sensors.len());
        let fans = amble_threads::map(count * beams_each, |beam| {
            let own = &directions[beam / beams_each * rays_each..][..rays_each];
            own.chunks(JOB_RAYS).nth(beam % beams_each).and_then(Fan::new).ok_or(beam / beams_each)
        });
        let near = vec![Vec::new(); sensors.len() * beams_each];
        Ok(Self { sensors, rays_each, fans: fans.into_iter().collect::<Result<_, _>>()?, near })
    }

    /// Calls `work` with each beam, on the thread pool.
    fn for_each(&mut self, mut hits: Hits, work: impl Fn(&mut Beam, &mut Vec<u32>) + Sync) {
        let (rays, beams_each) = (self.rays_each, self.rays_each.div_ceil(JOB_RAYS));
        let beam = |(index, near)| {
            let hits = hits.split_off(JOB_RAYS.min(rays - index % beams_each * JOB_RAYS));
            let (sensor, fan) =
                (&self.sensors[index / beams_each], &self.fans[index % self.fans.len()]);
            (Beam { sensor, fan, hits }, near)
        };
        let mut beams: Vec<_> = self.near.iter_mut().enumerate().map(beam).collect();
        amble_threads::for_each_mut(&mut beams, |_, (beam, near)| work(beam, near));
    }

    /// Fills `hits`, which the later calls must be given too.
    pub fn meet_ground(&mut self, hits: Hits, ground: Option<&Ground>) {
        self.for_each(
            hits,
            |beam, _| dispatch!(simd::level().1, simd => beam.meet_ground(simd, ground)),
        );
    }

    /// The rows that some ray passes near, rising. `meet` then takes their hitboxes.
    pub fn find_near(&mut self, hits: Hits, targets: &impl Targets) -> Vec<usize> {
        let groups = &self.group(targets);
        let found: Vec<_> = targets.environments().iter().map(|_| AtomicBool::new(false)).collect();
        self.for_each(hits, |beam, near| {
            near.clear();
            near.reserve(16);
            for group in groups.seen_from(beam.sensor.environment, targets) {
                dispatch!(simd::level().1, simd => groups.find_near(simd, group.clone(), beam, targets, near));
            }
            near.iter().for_each(|&row| found[row as usize].store(true, Relaxed));
        });
        (0..found.len()).filter(|&row| found[row].load(Relaxed)).collect()
    }

    fn group(&self, targets: &impl Targets) -> Groups {
        let environments = targets.environments();
        let mut groups =
            Groups { rows: (0..environments.len() as u32).collect(), trees: Vec::new() };
        groups.rows.sort_by_key(|&row| environments[row as usize]);
        let crowded = groups.rows.windows(TREE_FROM).any(|rows| {
            environments[rows[0] as usize] == environments[rows[TREE_FROM - 1] as usize]
        });
        let sensors = self.sensors.iter().filter(|each| crowded || each.environment == EVERYWHERE);
        let seen = sensors.flat_map(|each| groups.seen_from(each.environment, targets));
        let mut seen: Vec<_> = seen.filter(|group| group.len() >= TREE_FROM).collect();
        seen.sort_unstable_by_key(|group| (group.start, group.end));
        for alike in
            seen.chunk_by(|a, b| a == b).filter(|it| it.len() * self.rays_each >= TREE_FROM)
        {
            let boxed = |&row: &u32| {
                let Sphere { centre, radius } = targets.bounds(row as usize)?;
                Some((row, Aabb::new(centre - radius, centre + radius)))
            };
            let (rows, boxes): (_, Vec<_>) =
                groups.rows[alike[0].clone()].iter().filter_map(boxed).unzip();
            // A user's modifier may carry a hitbox anywhere, and a tree cannot hold that.
            if boxes.iter().all(|each| each.extents().max_element() < 1e15) {
                let tree = PacketTree::new(&Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes));
                groups.trees.push((alike[0].clone(), tree, rows));
            }
        }
        groups
    }

    /// Meets the hitboxes of the rows that `find_near` gave.
    pub fn meet<'a>(
        &mut self,
        hits: Hits,
        hitboxes: &Hitboxes,
        posed: impl Fn(usize) -> Posed<'a> + Sync,
    ) {
        self.for_each(hits, |beam, near| {
            for row in std::mem::take(near) {
                let posed = &posed(row as usize);
                dispatch!(simd::level().1, simd => beam.meet(simd, hitboxes, posed));
            }
        });
    }

    /// Writes how far each ray got, which for a miss is its sensor's range.
    pub fn write_ranges(&self, distances: &[f64], ranges: &mut [f32]) {
        let mut rows: Vec<_> = ranges.chunks_mut(self.rays_each.max(1)).collect();
        amble_threads::for_each_mut(&mut rows, |sensor, row| {
            let own = row.iter_mut().zip(&distances[sensor * self.rays_each..]);
            own.for_each(|(range, distance)| {
                *range = distance.min(self.sensors[sensor].range) as f32
            });
        });
    }
}

impl Groups {
    /// The parts of `rows` that a sensor in an environment sees.
    fn seen_from(&self, own: i64, targets: &impl Targets) -> [Range<usize>; 2] {
        let environments = targets.environments();
        let end = |of: i64| self.rows.partition_point(|&row| environments[row as usize] <= of);
        match own {
            EVERYWHERE => [0..0, 0..self.rows.len()],
            _ => [0..end(EVERYWHERE), end(own - 1)..end(own)],
        }
    }

    #[inline(always)]
    fn find_near<S: Simd>(
        &self,
        simd: S,
        group: Range<usize>,
        beam: &Beam,
        targets: &impl Targets,
        near: &mut Vec<u32>,
    ) {
        macro_rules! test {
            ($row:expr, $packets:expr) => {
                if targets.character($row as usize) != beam.sensor.ignored
                    && let Some(bounds) = targets.bounds($row as usize)
                    && beam.passes(simd, $packets, &bounds)
                {
                    near.push($row);
                }
            };
        }
        let key = |group: &Range<usize>| (group.start, group.end);
        let Ok(index) = self.trees.binary_search_by_key(&key(&group), |each| key(&each.0)) else {
            for &row in &self.rows[group] {
                test!(row, beam.fan.all());
            }
            return;
        };
        let (_, tree, rows) = &self.trees[index];
        let mut walk = tree.walk(simd, beam.sensor, beam.fan);
        for packet in 0..beam.fan.packets.len() {
            walk.shorten(packet, load(simd, &beam.lengths(packet)));
        }
        while let Some((leaf, packets)) = walk.next(simd) {
            test!(rows[leaf as usize], packets);
        }
    }
}

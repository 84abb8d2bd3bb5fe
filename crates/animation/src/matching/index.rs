//! Exact nearest-neighbour search: a tree of boxes, eight to a node, over runs of 32 frames.
//!
//! A box's distance adds up the same terms in the same order as a frame's, each no larger. Rounding
//! is monotonic, so the bound holds in float32 and the answer is that of brute force.

use fearless_simd::{dispatch, prelude::*};

use crate::simd::{self, LANES, Row, each, load, splat};

const LEAF_ROWS: usize = 4;
const LEAF_FRAMES: usize = LEAF_ROWS * LANES;
const NO_FRAME: u32 = u32::MAX;
/// Frames that are looked at to choose the axis of a split.
const SAMPLED: usize = 256;

#[derive(Clone, Copy, Default)]
enum Branch {
    #[default]
    Empty,
    Node(u32),
    Leaf(u32),
}

/// The tags that a search cares about, and which of them it wants, as bits.
#[derive(Clone, Copy, Default)]
pub struct Tags {
    pub cared: u32,
    pub wanted: u32,
}

impl Tags {
    pub fn misses(self, tags: u32) -> u32 {
        ((tags ^ self.wanted) & self.cared).count_ones()
    }
}

#[derive(Clone, Copy)]
pub struct Found {
    pub frame: usize,
    /// The squared distance.
    pub cost: f32,
}

#[derive(Default)]
pub struct Index {
    width: usize,
    /// A tree for each set of tags that some frame has.
    roots: Vec<(u32, Branch)>,
    children: Vec<[Branch; LANES]>,
    /// (nodes, width): the low and the high side of each child's box.
    boxes: Vec<[Row; 2]>,
    frames: Vec<[u32; LEAF_FRAMES]>,
    /// (leaves, width)
    points: Vec<[Row; LEAF_ROWS]>,
}

impl Index {
    /// `points` is (frames, width).
    pub fn new(points: &[f32], width: usize, tags: &[u32]) -> Self {
        let mut index = Self { width, ..Self::default() };
        let mut frames: Vec<u32> = (0..tags.len() as u32).collect();
        frames.sort_by_key(|&frame| tags[frame as usize]);
        for alike in frames.chunk_by_mut(|&a, &b| tags[a as usize] == tags[b as usize]) {
            let root = index.grow(points, alike);
            index.roots.push((tags[alike[0] as usize], root));
        }
        index
    }

    fn grow(&mut self, points: &[f32], frames: &mut [u32]) -> Branch {
        let width = self.width;
        let point = |frame: u32| &points[frame as usize * width..][..width];
        if frames.len() <= LEAF_FRAMES {
            let padded: [u32; LEAF_FRAMES] =
                std::array::from_fn(|place| *frames.get(place).unwrap_or(&NO_FRAME));
            self.points.extend((0..width).map(|axis| {
                let value =
                    |frame| if frame == NO_FRAME { f32::INFINITY } else { point(frame)[axis] };
                bytemuck::cast::<_, [Row; LEAF_ROWS]>(padded.map(value))
            }));
            self.frames.push(padded);
            return Branch::Leaf(self.frames.len() as u32 - 1);
        }
        let mut share = LEAF_FRAMES;
        while share * LANES < frames.len() {
            share *= LANES;
        }
        split(points, width, frames, share);
        let node = self.children.len();
        self.children.push(Default::default());
        let nothing = [[f32::INFINITY; LANES], [f32::NEG_INFINITY; LANES]];
        self.boxes.resize((node + 1) * width, nothing);
        for (lane, frames) in frames.chunks_mut(share).enumerate() {
            for &frame in frames.iter() {
                for ([low, high], &value) in self.boxes[node * width..].iter_mut().zip(point(frame))
                {
                    (low[lane], high[lane]) = (low[lane].min(value), high[lane].max(value));
                }
            }
            self.children[node][lane] = self.grow(points, frames);
        }
        Branch::Node(node as u32)
    }

    /// The fewest of `tags` that any frame gets wrong. A search keeps to the frames that do so.
    pub fn fewest_misses(&self, tags: Tags) -> u32 {
        self.roots.iter().map(|root| tags.misses(root.0)).min().unwrap_or(0)
    }

    /// The nearest frame that is `allowed` and costs at most `limit`; of equals, the first.
    pub fn nearest(
        &self,
        query: &[f32],
        tags: Tags,
        limit: f32,
        allowed: &dyn Fn(usize) -> bool,
    ) -> Option<Found> {
        let fewest = self.fewest_misses(tags);
        let roots = self.roots.iter().filter(|root| tags.misses(root.0) == fewest);
        let mut pending = Vec::with_capacity(8 * LANES);
        pending.extend(roots.map(|root| (0.0, root.1)));
        let mut best = Found { frame: NO_FRAME as usize, cost: limit };
        dispatch!(simd::level().1, simd => {
            self.descend(simd, query, allowed, &mut pending, &mut best)
        });
        (best.frame != NO_FRAME as usize).then_some(best)
    }

    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        simd: S,
        query: &[f32],
        allowed: &dyn Fn(usize) -> bool,
        pending: &mut Vec<(f32, Branch)>,
        best: &mut Found,
    ) {
        while let Some((bound, branch)) = pending.pop() {
            match branch {
                Branch::Node(node) if bound <= best.cost => {
                    let (bounds, first) = (self.bounds(simd, node as usize, query), pending.len());
                    let children = bounds.into_iter().zip(self.children[node as usize]);
                    pending.extend(children.filter(|child| child.0 <= best.cost));
                    pending[first..].sort_unstable_by_key(|child| !child.0.to_bits());
                }
                Branch::Leaf(leaf) if bound <= best.cost => {
                    self.scan(simd, leaf as usize, query, allowed, best);
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn bounds<S: Simd>(&self, simd: S, node: usize, query: &[f32]) -> Row {
        let mut sum = splat(simd, 0.0);
        for ([low, high], &value) in self.boxes[node * self.width..].iter().zip(query) {
            let value = splat(simd, value);
            let gap = value.max(load(simd, low)).min(load(simd, high)) - value;
            sum += gap * gap;
        }
        let mut bounds = Row::default();
        sum.store_array(&mut bounds);
        bounds
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        leaf: usize,
        query: &[f32],
        allowed: &dyn Fn(usize) -> bool,
        best: &mut Found,
    ) {
        let mut sums = [splat(simd, 0.0); LEAF_ROWS];
        for (rows, &value) in self.points[leaf * self.width..].iter().zip(query) {
            let gaps = each!(row in 4 => load(simd, &rows[row]) - value);
            sums = each!(row in 4 => sums[row] + gaps[row] * gaps[row]);
        }
        let least = sums[0].min(sums[1]).min(sums[2].min(sums[3]));
        if !least.simd_le(splat(simd, best.cost)).any_true() {
            return;
        }
        let mut costs = [Row::default(); LEAF_ROWS];
        each!(row in 4 => sums[row].store_array(&mut costs[row]));
        for (&cost, &frame) in costs.as_flattened().iter().zip(&self.frames[leaf]) {
            let better = (cost, frame as usize) < (best.cost, best.frame);
            if better && frame != NO_FRAME && allowed(frame as usize) {
                *best = Found { frame: frame as usize, cost };
            }
        }
    }
}

/// Orders `frames` so that each run of `share` lies close together.
fn split(points: &[f32], width: usize, frames: &mut [u32], share: usize) {
    if frames.len() <= share {
        return;
    }
    let value = |frame: u32, axis: usize| points[frame as usize * width + axis];
    let spread = |axis: usize| {
        let some = frames.iter().step_by(frames.len().div_ceil(SAMPLED));
        let some = some.map(|&frame| value(frame, axis));
        let mean = some.clone().sum::<f32>() / some.len() as f32;
        some.map(|value| (value - mean) * (value - mean)).sum::<f32>().to_bits()
    };
    let axis = (0..width).max_by_key(|&axis| spread(axis)).expect("there are features");
    let middle = frames.len().div_ceil(share) / 2 * share;
    frames.select_nth_unstable_by(middle, |&a, &b| value(a, axis).total_cmp(&value(b, axis)));
    let (low, high) = frames.split_at_mut(middle);
    split(points, width, low, share);
    split(points, width, high, share);
}

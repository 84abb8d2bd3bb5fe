//! A tree of boxes that a packet of rays walks together.
//!
//! Neighbouring rays of a sensor cross nearly the same boxes, and one test serves them all (Wald and
//! others 2001, <https://doi.org/10.1111/1467-8659.00508>). A node has eight children. The range of
//! the packet's directions rules out most of them at once, and each ray then tries the rest.

use fearless_simd::{f64x8, prelude::*};
use glam::{DVec3, Vec3};
use parry3d_f64::partitioning::{Bvh, BvhNode, BvhNodeIndex, TraversalAction};

use super::packet::{SLACK, set_lanes};
use crate::simd::{LANES, Lanes, Row, each, load, splat};

/// A finite slope gives no NaN in the plane of a box's side.
const STEEPEST: f32 = 1e20;

#[derive(Default)]
struct Node {
    /// The children's low sides and then their high ones, by axis.
    sides: [[Row; 3]; 2],
    /// For a leaf, its item. Otherwise its node.
    links: [u32; LANES],
    /// A bit for each child that there is, and for each that is a leaf.
    used: u8,
    leaves: u8,
}

pub struct PacketTree {
    nodes: Vec<Node>,
    /// What the boxes are measured from, and how far they reach from there.
    centre: DVec3,
    extent: Vec3,
}

/// A subtree's children. Parry's root is no node of its own.
fn children(tree: &Bvh, subtree: Option<BvhNodeIndex>) -> Vec<(BvhNode, BvhNodeIndex)> {
    let (mut found, mut is_top) = (Vec::new(), subtree.is_some());
    tree.traverse_indexed(subtree, |node, index| {
        if std::mem::take(&mut is_top) {
            return TraversalAction::Continue;
        }
        found.push((*node, index));
        TraversalAction::Prune
    });
    found
}

impl PacketTree {
    pub fn new(tree: &Bvh) -> Self {
        let (root, mut nodes, mut subtrees) = (tree.root_aabb(), Vec::new(), vec![None]);
        let centre = root.center();
        let area = |node: &BvhNode| {
            let size = node.maxs() - node.mins();
            (size.x * size.y + size.y * size.z + size.z * size.x).to_bits()
        };
        while let Some(&subtree) = subtrees.get(nodes.len()) {
            let mut own = children(tree, subtree);
            while own.len() < LANES
                && let inner = (0..own.len()).filter(|&lane| !own[lane].0.is_leaf())
                && let Some(largest) = inner.max_by_key(|&lane| area(&own[lane].0))
            {
                let (_, index) = own.swap_remove(largest);
                own.extend(children(tree, Some(index)));
            }
            let mut node = Node::default();
            for (lane, (child, index)) in own.into_iter().enumerate() {
                for (side, corner) in node.sides.iter_mut().zip([child.mins(), child.maxs()]) {
                    (0..3).for_each(|axis| side[axis][lane] = (corner - centre)[axis] as f32);
                }
                node.links[lane] = child.leaf_data().unwrap_or(subtrees.len() as u32);
                subtrees.extend((!child.is_leaf()).then_some(Some(index)));
                node.used |= 1 << lane;
                node.leaves |= u8::from(child.is_leaf()) << lane;
            }
            nodes.push(node);
        }
        Self { nodes, centre, extent: (root.maxs - centre).as_vec3() }
    }

    /// Starts a walk of rays from `origin`. `pending` is memory for it.
    #[inline(always)]
    pub fn walk<'a, S: Simd>(
        &'a self,
        simd: S,
        origin: DVec3,
        directions: [f64x8<S>; 3],
        pending: &'a mut Vec<u64>,
    ) -> Walk<'a, S> {
        let origin = (origin - self.centre).as_vec3();
        let margin = SLACK * (origin.abs() + self.extent).max_element();
        let directions = each!(axis in 3 => narrowed(directions[axis]));
        let slopes = each!(axis in 3 => directions[axis].recip().min(STEEPEST).max(-STEEPEST));
        let limits = [
            each!(axis in 3 => Limit::new(directions[axis].reduce_max(), true)),
            each!(axis in 3 => Limit::new(directions[axis].reduce_min(), false)),
        ];
        let origins = [(origin + margin).to_array(), (origin - margin).to_array()];
        pending.clear();
        let mut walk = Walk { nodes: &self.nodes, origins, slopes, limits, pending };
        walk.open(simd, 0, f32::INFINITY);
        walk
    }
}

#[inline(always)]
pub fn narrowed<S: Simd>(values: f64x8<S>) -> Lanes<S> {
    let (low, high) = values.split();
    low.narrow(high)
}

/// What one side of a box says of the distances at which any ray of a packet can be in it.
#[derive(Clone, Copy)]
struct Limit {
    slope: f32,
    /// Added to the distance of that side, for when the rays enter and for when they leave. One of
    /// them is infinite, so that it says nothing.
    biases: [f32; 2],
}

impl Limit {
    /// `direction` is that of the ray that goes furthest to the side's inside.
    #[inline(always)]
    fn new(direction: f32, is_low: bool) -> Self {
        let slope = (1.0 / direction).clamp(-STEEPEST, STEEPEST);
        let enters = (slope > 0.0) == is_low;
        Self { slope, biases: if enters { [0.0, f32::INFINITY] } else { [f32::NEG_INFINITY, 0.0] } }
    }
}

pub struct Walk<'a, S: Simd> {
    nodes: &'a [Node],
    /// As the low and the high sides of boxes see it, which makes them a little larger.
    origins: [[f32; 3]; 2],
    slopes: [Lanes<S>; 3],
    limits: [[Limit; 3]; 2],
    /// Children to try, each as its distance and then its node times eight plus its lane.
    pending: &'a mut Vec<u64>,
}

impl<S: Simd> Walk<'_, S> {
    /// Lists the children of a node that a ray may meet within `length`, the nearest last.
    #[inline(always)]
    fn open(&mut self, simd: S, index: u32, length: f32) {
        let node = &self.nodes[index as usize];
        let (mut enters, mut leaves) = (splat(simd, 0.0), splat(simd, length));
        for side in 0..2 {
            for axis in 0..3 {
                let Limit { slope, biases } = self.limits[side][axis];
                let at = (load(simd, &node.sides[side][axis]) - self.origins[side][axis]) * slope;
                (enters, leaves) = (enters.max(at + biases[0]), leaves.min(at + biases[1]));
            }
        }
        let first = self.pending.len();
        for lane in set_lanes(enters.simd_le(leaves).to_bitmask() as u32 & u32::from(node.used)) {
            let mut new =
                u64::from(enters[lane].to_bits()) << 32 | u64::from(index) << 3 | lane as u64;
            for kept in &mut self.pending[first..] {
                (*kept, new) = (new.max(*kept), new.min(*kept));
            }
            self.pending.push(new);
        }
    }

    /// Another item whose box a ray of these `lengths` may cross, roughly from the nearest on.
    #[inline(always)]
    pub fn next(&mut self, simd: S, lengths: Lanes<S>) -> Option<u32> {
        let longest = lengths.reduce_max();
        loop {
            let child = self.pending.pop()? as u32 as usize;
            let (node, lane) = (&self.nodes[child / LANES], child % LANES);
            let (mut enters, mut leaves) = (splat(simd, 0.0), lengths);
            for axis in 0..3 {
                let [a, b] = each!(side in [0 1] => {
                    self.slopes[axis] * (node.sides[side][axis][lane] - self.origins[side][axis])
                });
                (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
            }
            if enters.simd_le(leaves).any_true() {
                if node.leaves >> lane & 1 == 1 {
                    return Some(node.links[lane]);
                }
                self.open(simd, node.links[lane], longest);
            }
        }
    }
}

//! A tree of boxes that the rays of a beam walk together.
//!
//! Neighbouring rays of a sensor cross nearly the same boxes, and one test serves them all (Wald and
//! others 2001, <https://doi.org/10.1111/1467-8659.00508>). A node has eight children. The beam's
//! fan rules out most of them at once, and says which packets should try each of the rest.

use fearless_simd::{f64x8, prelude::*, u32x8};
use glam::{DVec3, Vec3};
use parry3d_f64::partitioning::{Bvh, BvhNode, BvhNodeIndex, TraversalAction};

use super::Sensor;
use super::fan::{Bodies, Fan, Packets, View};
use super::packet::{SLACK, set_lanes};
use crate::simd::{LANES, Lanes, Row, each, load, splat};

/// A finite slope gives no NaN in the plane of a box's side.
const STEEPEST: f32 = 1e20;

#[derive(Default)]
struct Node {
    /// The children's middles, and half their sizes, by axis.
    middle: [Row; 3],
    half: [Row; 3],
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
                for axis in 0..3 {
                    node.middle[axis][lane] = (child.aabb().center() - centre)[axis] as f32;
                    node.half[axis][lane] = child.aabb().half_extents()[axis] as f32;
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

    /// Starts a walk of a sensor's rays, each as long as the sensor's range.
    #[inline(always)]
    pub fn walk<'a, S: Simd>(&'a self, simd: S, sensor: &Sensor, fan: &'a Fan) -> Walk<'a, S> {
        let origin = (sensor.origin - self.centre).as_vec3();
        let mut packets = Vec::with_capacity(fan.packets.len());
        for packet in &fan.packets {
            let ways = packet.turned(simd, &sensor.rotation);
            let slopes = each!(c in 3 => narrowed(ways[c]).recip().min(STEEPEST).max(-STEEPEST));
            packets.push(Rays { slopes, lengths: splat(simd, sensor.range as f32) });
        }
        let mut walk = Walk {
            nodes: &self.nodes,
            view: fan.view(&sensor.rotation, sensor.range),
            origin,
            margin: 4.0 * SLACK * (origin.abs() + self.extent).max_element(),
            packets,
            pending: Vec::with_capacity(64),
        };
        walk.open(simd, 0, fan.all());
        walk
    }
}

#[inline(always)]
pub fn narrowed<S: Simd>(values: f64x8<S>) -> Lanes<S> {
    let (low, high) = values.split();
    low.narrow(high)
}

/// A node's children, measured from the sensor.
struct Boxes<S: Simd> {
    middle: [Lanes<S>; 3],
    half: [Lanes<S>; 3],
}

impl<S: Simd> Bodies<S> for Boxes<S> {
    #[inline(always)]
    fn middle(&self) -> [Lanes<S>; 3] {
        self.middle
    }

    #[inline(always)]
    fn extent(&self, [x, y, z]: [Lanes<S>; 3]) -> Lanes<S> {
        self.half[0] * x.abs() + self.half[1] * y.abs() + self.half[2] * z.abs()
    }
}

struct Rays<S: Simd> {
    slopes: [Lanes<S>; 3],
    lengths: Lanes<S>,
}

pub struct Walk<'a, S: Simd> {
    nodes: &'a [Node],
    view: View<'a>,
    origin: Vec3,
    /// Boxes are larger by this, to cover rounding.
    margin: f32,
    packets: Vec<Rays<S>>,
    /// Children to try, each as its node times eight plus its lane, and who may meet it.
    pending: Vec<(u32, Packets)>,
}

impl<S: Simd> Walk<'_, S> {
    /// Says how far the rays of a packet get.
    #[inline(always)]
    pub fn shorten(&mut self, packet: usize, lengths: Lanes<S>) {
        self.packets[packet].lengths = lengths;
    }

    /// Lists the children of a node that some of `packets` may meet, the nearest last.
    #[inline(always)]
    fn open(&mut self, simd: S, index: u32, packets: Packets) {
        let node = &self.nodes[index as usize];
        let middle = each!(axis in 3 => load(simd, &node.middle[axis]) - self.origin[axis]);
        let half = each!(axis in 3 => load(simd, &node.half[axis]) + self.margin);
        let sight = self.view.sight(simd, &Boxes { middle, half }, node.used.into());
        // The bits of positive numbers sort as the numbers do, and the last three name the lane.
        let keys: [u32; LANES] = each!(lane in 8 => sight.gaps[lane].to_bits() & !7 | lane as u32);
        let (keys, seen) = (u32x8::load_array(simd, keys), sight.lanes);
        let first = self.pending.len();
        self.pending.resize(first + seen.count_ones() as usize, (0, 0));
        for lane in set_lanes(seen) {
            let further = (keys.simd_gt(keys[lane]).to_bitmask() as u32 & seen).count_ones();
            self.pending[first + further as usize] =
                (index << 3 | lane as u32, packets & self.view.toward(&sight, lane));
        }
    }

    /// Another item whose box some packets cross, roughly from the nearest on.
    #[inline(always)]
    pub fn next(&mut self, simd: S) -> Option<(u32, Packets)> {
        loop {
            let (child, mut packets) = self.pending.pop()?;
            let (node, lane) = (&self.nodes[child as usize / LANES], child as usize % LANES);
            let middle = Vec3::from(each!(axis in 3 => node.middle[axis][lane])) - self.origin;
            let half = Vec3::from(each!(axis in 3 => node.half[axis][lane])) + self.margin;
            if middle.abs().cmpgt(half).bitmask() != 0 {
                for index in set_lanes(packets) {
                    let Rays { slopes, lengths } = self.packets[index];
                    let (mut enters, mut leaves) = (splat(simd, 0.0), lengths);
                    for axis in 0..3 {
                        let a = slopes[axis] * (middle[axis] - half[axis]);
                        let b = slopes[axis] * (middle[axis] + half[axis]);
                        (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
                    }
                    packets ^= u32::from(!enters.simd_le(leaves).any_true()) << index;
                }
            }
            match (packets, node.leaves >> lane & 1) {
                (0, _) => {}
                (_, 1) => return Some((node.links[lane], packets)),
                _ => self.open(simd, node.links[lane], packets),
            }
        }
    }
}

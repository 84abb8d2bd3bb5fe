//! A compiled controller: flat arrays of records that refer to each other by place.
//!
//! `amble.controller.program` writes these records field for field. Every field takes eight bytes.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// In place of an index: there is none.
pub const NONE: usize = usize::MAX;

const _: () = assert!(size_of::<usize>() == 8 && cfg!(target_endian = "little"));

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Condition {
    pub parameter: usize,
    /// Bits for the outcomes that pass: 1 less, 2 equal, 4 greater. 8 marks a trigger.
    pub passes: usize,
    pub threshold: f64,
}

/// One way through Entry and Exit nodes to a state. The last of a list has no conditions.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Route {
    pub conditions: Span,
    pub state: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Transition {
    pub conditions: Span,
    pub routes: Span,
    /// Negative for none.
    pub exit_time: f64,
    pub duration: f64,
    /// Whether `duration` is a fraction of the source's length.
    pub relative: usize,
    pub offset: f64,
    /// Whose transitions may break in, in order: 0 nobody's, 1 the source's, 2 the destination's.
    pub interrupters: [usize; 2],
    pub ordered: usize,
    pub reenter: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct State {
    pub transitions: Span,
    /// Never negative: a reversed state has reversed leaves.
    pub speed: f64,
    pub speed_parameter: usize,
    pub looping: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Layer {
    /// The layer whose machine it follows: itself, unless it is synced.
    pub leader: usize,
    pub states: Span,
    /// The tree of its first state. The others follow.
    pub first_tree: usize,
    pub any_state: Span,
    pub entry: Span,
    pub weight: f64,
    pub weight_parameter: usize,
}

/// What one state plays in one layer.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Tree {
    /// `NONE` for an empty state.
    pub root: usize,
    pub strongest_events_only: usize,
}

pub mod kind {
    pub const LEAF: usize = 0;
    pub const LINE: usize = 1;
    pub const SIMPLE_DIRECTIONAL: usize = 2;
    pub const FREEFORM_DIRECTIONAL: usize = 3;
    pub const FREEFORM_CARTESIAN: usize = 4;
    pub const DIRECT: usize = 5;
    pub const DIRECT_NORMALIZED: usize = 6;
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Node {
    pub kind: usize,
    pub children: Span,
    pub parameters: [usize; 2],
    /// A leaf's place among the leaves, or where a freeform node's square table of bands starts.
    pub first: usize,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Child {
    pub node: usize,
    pub position: [f64; 2],
    /// Its weight, in a direct tree.
    pub parameter: usize,
}

/// How fast one child's influence falls toward another.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Band {
    pub slope: [f64; 2],
    /// Whether the two point opposite ways, so that a turn to either side counts.
    pub opposed: usize,
}

#[derive(Default)]
pub struct Program {
    pub conditions: Vec<Condition>,
    pub routes: Vec<Route>,
    pub transitions: Vec<Transition>,
    pub states: Vec<State>,
    pub layers: Vec<Layer>,
    pub trees: Vec<Tree>,
    pub nodes: Vec<Node>,
    pub children: Vec<Child>,
    pub bands: Vec<Band>,
}

impl Program {
    /// Reads each array in turn, as a count and then its records.
    pub fn read(mut bytes: &[u8]) -> Option<Self> {
        fn next<T: Pod>(bytes: &mut &[u8]) -> Option<Vec<T>> {
            let count: usize = bytemuck::pod_read_unaligned(bytes.split_off(..8)?);
            let records = bytes.split_off(..count.checked_mul(size_of::<T>())?)?;
            Some(records.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
        }
        let program = Self {
            conditions: next(&mut bytes)?,
            routes: next(&mut bytes)?,
            transitions: next(&mut bytes)?,
            states: next(&mut bytes)?,
            layers: next(&mut bytes)?,
            trees: next(&mut bytes)?,
            nodes: next(&mut bytes)?,
            children: next(&mut bytes)?,
            bands: next(&mut bytes)?,
        };
        bytes.is_empty().then_some(program)
    }

    pub fn state(&self, layer: usize, state: i32) -> &State {
        &self.states[self.layers[layer].states.range()][state as usize]
    }

    pub fn tree(&self, layer: usize, state: i32) -> &Tree {
        &self.trees[self.layers[layer].first_tree + state as usize]
    }

    pub fn layer_weight(&self, layer: usize, parameters: &[f64]) -> f64 {
        let layer = &self.layers[layer];
        parameters.get(layer.weight_parameter).unwrap_or(&layer.weight).clamp(0.0, 1.0)
    }
}

impl Condition {
    pub fn is_trigger(&self) -> bool {
        self.passes & 8 != 0
    }

    pub fn holds(&self, parameters: &[f64]) -> bool {
        let value = parameters[self.parameter];
        let outcome = usize::from(value >= self.threshold) + usize::from(value > self.threshold);
        self.passes >> outcome & 1 != 0
    }
}

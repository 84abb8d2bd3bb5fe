//! A compiled controller: flat arrays of records that refer to each other by index.
//!
//! `amble.controller.program` builds them, and they are read by their field names.

use std::ops::Range;

use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Comparison {
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    GreaterOrEqual,
    Greater,
    /// Holds while the trigger is set. Taking the transition resets it.
    Trigger,
}

#[derive(Deserialize)]
pub struct Condition {
    pub parameter: usize,
    pub comparison: Comparison,
    pub threshold: f64,
}

/// One way through Entry and Exit nodes to a state. The last of a list has no conditions.
#[derive(Clone, Copy, Deserialize)]
pub struct Route {
    pub conditions: Span,
    pub state: usize,
}

/// Whose transitions may interrupt a running one.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Interrupter {
    None,
    Current,
    Next,
}

#[derive(Deserialize)]
pub struct Transition {
    pub conditions: Span,
    pub routes: Span,
    /// Negative for none.
    pub exit_time: f64,
    pub duration: f64,
    /// Whether `duration` is a fraction of the source's length.
    pub relative: bool,
    pub offset: f64,
    /// In order of priority.
    pub interrupters: [Interrupter; 2],
    pub ordered: bool,
    pub reenter: bool,
    pub inertial: bool,
}

#[derive(Deserialize)]
pub struct State {
    pub transitions: Span,
    /// Never negative: a reversed state has reversed leaves.
    pub speed: f64,
    pub speed_parameter: Option<usize>,
    pub looping: bool,
}

#[derive(Deserialize)]
pub struct Layer {
    /// The layer whose machine it follows: itself, unless it is synced.
    pub leader: usize,
    pub states: Span,
    /// The tree of its first state. The others follow.
    pub first_tree: usize,
    pub any_state: Span,
    pub entry: Span,
    pub weight: f64,
    pub weight_parameter: Option<usize>,
}

/// What one state plays in one layer.
#[derive(Deserialize)]
pub struct Tree {
    /// `None` for an empty state.
    pub root: Option<usize>,
    pub strongest_events_only: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Kind {
    Leaf,
    Line,
    SimpleDirectional,
    FreeformDirectional,
    FreeformCartesian,
    Direct,
    DirectNormalized,
}

#[derive(Deserialize)]
pub struct Node {
    pub kind: Kind,
    pub children: Span,
    pub parameters: [Option<usize>; 2],
    /// A leaf's index among the leaves, or where a freeform node's square table of bands starts.
    pub first: Option<usize>,
}

#[derive(Deserialize)]
pub struct Child {
    pub node: usize,
    pub position: [f64; 2],
    /// Its weight, in a direct tree.
    pub parameter: Option<usize>,
}

/// How fast one child's influence falls toward another.
#[derive(Deserialize)]
pub struct Band {
    pub slope: [f64; 2],
    /// Whether the two point opposite ways, so that a turn to either side counts.
    pub opposed: bool,
}

#[derive(Default, Deserialize)]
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

/// The value of an optional parameter.
#[inline(always)]
pub fn value_or(parameters: &[f64], parameter: Option<usize>, default: f64) -> f64 {
    parameter.map_or(default, |index| parameters[index])
}

impl Program {
    pub fn state(&self, layer: usize, state: i32) -> &State {
        &self.states[self.layers[layer].states.range()][state as usize]
    }

    #[inline]
    pub fn tree(&self, layer: usize, state: i32) -> &Tree {
        &self.trees[self.layers[layer].first_tree + state as usize]
    }

    #[inline]
    pub fn layer_weight(&self, layer: usize, parameters: &[f64]) -> f64 {
        let layer = &self.layers[layer];
        value_or(parameters, layer.weight_parameter, layer.weight).clamp(0.0, 1.0)
    }
}

impl Condition {
    pub fn holds(&self, parameters: &[f64]) -> bool {
        let (value, threshold) = (parameters[self.parameter], self.threshold);
        match self.comparison {
            Comparison::Less => value < threshold,
            Comparison::LessOrEqual => value <= threshold,
            Comparison::Equal => value == threshold,
            Comparison::NotEqual => value != threshold,
            Comparison::GreaterOrEqual => value >= threshold,
            Comparison::Greater | Comparison::Trigger => value > threshold,
        }
    }
}

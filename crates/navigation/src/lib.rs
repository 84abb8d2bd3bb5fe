//! Navigation meshes: baking with Rerecast, routes with Polyanya, and crowds that walk them.
//!
//! Positions are in the mesh's own space, whose origin is the low corner of the baked box, so a
//! level behaves the same wherever it stands. A `DVec2` is the plan view `(x, z)` of such a point.

mod bake;
mod bumps;
pub mod crowd;
mod funnel;
mod grid;
mod ground;
mod links;
mod locate;
mod mesh;
mod plane;
mod route;
mod search;
mod surface;
mod tree;

pub use bake::{BakeError, Prism, Progress, Settings, bake};
pub use glam::{DVec2, DVec3, Vec2, Vec3};
pub use links::{Link, Links};
pub use locate::Place;
pub use mesh::{Mesh, MeshData, Tolerances};
pub use route::{Failure, Route};

/// The libraries that shape a mesh and its routes, as `Cargo.toml` pins them.
pub const LIBRARIES: &str = "rerecast 0.5.0, polyanya 0.18.0";

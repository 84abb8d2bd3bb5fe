//! From triangles to a mesh, by Rerecast's stages: voxels, regions, polygons and heights.

mod polygons;
mod regions;
mod voxels;

use glam::{Vec2, Vec3};

use crate::mesh::MeshData;

/// A bake's settings. Whole numbers count cells.
pub struct Settings {
    /// The far corner of the box to bake, which starts at the origin.
    pub size: Vec3,
    pub cell_size: f32,
    pub cell_height: f32,
    pub height: u16,
    pub climb: u16,
    pub radius: u16,
    /// The least upward part of a walkable triangle's unit normal.
    pub least_normal_y: f32,
}

/// No floor between `bottom` and `top` is walkable inside `outline`.
pub struct Prism {
    pub outline: Vec<Vec2>,
    pub bottom: f32,
    pub top: f32,
}

pub enum BakeError {
    /// The level has more separate pieces or more floors than Rerecast can number.
    TooComplex(String),
    /// `report` asked to stop.
    Stopped,
}

/// Bakes `triangles`. After each stage `report` hears the share done, and says whether to go on.
pub fn bake(
    triangles: &[[Vec3; 3]],
    obstacles: &[Prism],
    settings: &Settings,
    report: &mut dyn FnMut(f32) -> bool,
) -> Result<MeshData, BakeError> {
    let mut report = |done: f32| if report(done) { Ok(()) } else { Err(BakeError::Stopped) };
    let (solid, ground) = voxels::rasterize(triangles, settings, &mut |done| report(0.3 * done))?;
    let mut field = voxels::walkable_space(solid, obstacles, settings)?;
    report(0.5)?;
    regions::partition(&mut field)?;
    report(0.75)?;
    let pieces = regions::polygons_of_regions(&mut field)?;
    report(0.85)?;
    Ok(MeshData { ground, ..polygons::assemble(&pieces, &field) })
}

fn too_complex(cause: impl ToString) -> BakeError {
    BakeError::TooComplex(cause.to_string())
}

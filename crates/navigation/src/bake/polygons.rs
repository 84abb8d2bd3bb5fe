//! Joins the regions' polygons into one mesh.

use std::collections::HashMap;

use glam::U16Vec3;
use rerecast::{CompactHeightfield, PolygonNavmesh};

use super::heights::Patch;
use crate::mesh::{MAX_CORNERS, MeshData, NONE};

pub fn assemble(
    pieces: &[PolygonNavmesh],
    patches: Vec<Vec<Patch>>,
    field: &CompactHeightfield,
) -> MeshData {
    let mut data = MeshData::default();
    let mut floors: HashMap<[u16; 2], Vec<(u16, u32)>> = HashMap::new();
    // Regions can disagree on the height of a shared vertex by a step, but never by a storey.
    let same_floor = field.walkable_climb.max(2).min(field.walkable_height - 1);
    for (piece, patches) in pieces.iter().zip(patches) {
        let mut weld = |at: &U16Vec3| {
            let known = floors.entry([at.x, at.z]).or_default();
            if let Some(&(_, vertex)) = known.iter().find(|(y, _)| y.abs_diff(at.y) <= same_floor) {
                return vertex;
            }
            known.push((at.y, data.vertices.len() as u32));
            data.vertices.push([at.x, at.z]);
            data.vertices.len() as u32 - 1
        };
        let welded: Vec<u32> = piece.vertices.iter().map(&mut weld).collect();
        for (polygon, Patch { triangles, .. }) in piece.polygons().zip(patches) {
            let mut vertices: Vec<u32> = polygon.map(|at| welded[usize::from(at)]).collect();
            vertices.reverse();
            let padded: [u32; MAX_CORNERS] =
                std::array::from_fn(|corner| vertices.get(corner).copied().unwrap_or(NONE));
            data.polygons.push(padded);
            data.surface_counts.push(triangles.len() as u32);
            data.surface.extend(triangles);
        }
    }
    data
}

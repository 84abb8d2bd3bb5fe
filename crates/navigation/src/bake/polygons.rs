//! Gives each region's polygons their heights, and joins the regions into one mesh.

use std::collections::HashMap;

use glam::{U16Vec3, Vec3};
use rerecast::{CompactHeightfield, DetailNavmesh, PolygonNavmesh};

use crate::mesh::{MAX_CORNERS, MeshData, NONE};

/// Heights are sampled this many cells apart, as in Recast.
const SAMPLE_SPACING: f32 = 6.0;

pub fn assemble(pieces: &[PolygonNavmesh], field: &CompactHeightfield) -> MeshData {
    let surfaces = amble_threads::map(pieces.len(), |piece| surfaces(&pieces[piece], field));
    let mut data = MeshData::default();
    let mut floors: HashMap<[u16; 2], Vec<(u16, u32)>> = HashMap::new();
    // Regions can disagree on the height of a shared vertex by a step, but never by a storey.
    let same_floor = field.walkable_climb.max(2).min(field.walkable_height - 1);
    for (piece, surfaces) in pieces.iter().zip(surfaces) {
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
        for (polygon, surface) in piece.polygons().zip(surfaces) {
            let mut vertices: Vec<u32> = polygon.map(|at| welded[usize::from(at)]).collect();
            vertices.reverse();
            let padded: [u32; MAX_CORNERS] =
                std::array::from_fn(|corner| vertices.get(corner).copied().unwrap_or(NONE));
            data.polygons.push(padded);
            data.surface_counts.push(surface.len() as u32);
            data.surface.extend(surface);
        }
    }
    data
}

/// For each polygon of a region, the triangles that follow the voxels' heights.
fn surfaces(piece: &PolygonNavmesh, field: &CompactHeightfield) -> Vec<Vec<[Vec3; 3]>> {
    let Ok(detail) =
        DetailNavmesh::new(piece, field, SAMPLE_SPACING * field.cell_size, field.cell_height);
    let surface = |(polygon, patch): (_, &rerecast::SubMesh)| {
        let vertices = &detail.vertices[patch.base_vertex_index as usize..];
        let mut vertices = vertices[..patch.vertex_count as usize].to_vec();
        let corner_count = Iterator::count(polygon);
        // Rerecast lifts every vertex by a cell. As in Detour, only the sampled ones stay lifted.
        for corner in &mut vertices[..corner_count] {
            corner.y -= field.cell_height;
        }
        let triangles = &detail.triangles[patch.base_triangle_index as usize..];
        let triangles: Vec<[Vec3; 3]> = triangles[..patch.triangle_count as usize]
            .iter()
            .map(|corners| corners.map(|corner| vertices[usize::from(corner)]))
            .collect();
        let corners = &vertices[..corner_count];
        let fan: Vec<_> = corners[1..].windows(2).map(|b| [corners[0], b[0], b[1]]).collect();
        // Rerecast marks a height that it could not find with a huge one, and can lose triangles.
        let found = triangles.iter().flatten().all(|corner| corner.y <= field.aabb.max.y);
        let whole = (area(&triangles) - area(&fan)).abs() < 0.1 * area(&fan);
        if found && whole { triangles } else { fan }
    };
    piece.polygons().zip(&detail.meshes).map(surface).collect()
}

fn area(triangles: &[[Vec3; 3]]) -> f32 {
    triangles.iter().map(|[a, b, c]| (b - a).cross(c - a).y.abs() / 2.0).sum()
}

// The box around one posed character, for culling, so that its palette need not come back.

// Characters, palette rows, morphs.
@group(0) @binding(0) var<uniform> counts: vec4u;
@group(0) @binding(1) var palette: texture_2d<u32>;
@group(0) @binding(2) var morphs: texture_2d<u32>;
// For each row: the centre and the half size of its vertices, and how far each morph moves them.
@group(0) @binding(3) var extents: texture_2d<u32>;
@group(0) @binding(4) var<storage, read_write> boxes: array<mat2x4f>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= counts.x { return; }
    var low = vec3f(3e38);
    var high = vec3f(-3e38);
    for (var row = 0u; row < counts.y; row++) {
        let start = row * (2u + counts.z);
        var half = floats(extents, start + 1u).xyz;
        if half.x < 0.0 { continue; }
        for (var morph = 0u; morph < counts.z; morph++) {
            let place = id.x * counts.z + morph;
            half += abs(floats(morphs, place / 4u)[place % 4u]) * floats(extents, start + 2u + morph).xyz;
        }
        let matrix = palette_matrix(palette, id.x * counts.y + row);
        let center = vec4f(floats(extents, start).xyz, 1.0) * matrix;
        let reach = vec4f(half, 0.0) * mat3x4f(abs(matrix[0]), abs(matrix[1]), abs(matrix[2]));
        low = min(low, center - reach);
        high = max(high, center + reach);
    }
    boxes[id.x] = mat2x4f(vec4f(low + high, 0.0) * 0.5, vec4f(high - low, 0.0) * 0.5);
}

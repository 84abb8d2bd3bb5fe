// Composes one palette row of one character, from its joint up to the root.

@group(0) @binding(3) var<storage, read> locals: array<mat3x4f>;
@group(0) @binding(4) var palette: texture_storage_2d<rgba32uint, write>;

// Matrices are kept by rows, so the product is written the other way round.
fn then(inner: mat3x4f, outer: mat3x4f) -> mat3x4f {
    return mat4x4f(inner[0], inner[1], inner[2], vec4f(0.0, 0.0, 0.0, 1.0)) * outer;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= rig.count * rig.row_count { return; }
    let character = id.x / rig.row_count;
    let row = id.x % rig.row_count;
    var matrix = matrix_at(rig.binds + 3u * row);
    var joint = i32(words(data, rig.row_joints + row).x);
    while joint >= 0 {
        matrix = then(matrix, locals[character * rig.joint_count + u32(joint)]);
        joint = bitcast<i32>(words(data, rig.parents + u32(joint)).x);
    }
    matrix *= f32(words(plans, rig.first + character).z);
    let start = 3u * (rig.first * rig.row_count + id.x);
    for (var line = 0u; line < 3u; line++) {
        let place = vec2u((start + line) % TABLE_WIDTH, (start + line) / TABLE_WIDTH);
        textureStore(palette, place, bitcast<vec4u>(matrix[line]));
    }
}

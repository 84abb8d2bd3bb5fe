// Morphs and then skins one vertex of one character, into model space.
//
// `source` starts with four entries for each vertex:
//   position, and 1 for dual quaternions | normal | tangent | the spans of its two lists.
// An entry in the first list holds two (palette row, weight) pairs, heaviest first.
// The second has three entries a target: position offset and morph | normal | tangent.

struct Job { vertex_count: u32, palette_rows: u32, morph_count: u32, first_character: u32 }

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var source: texture_2d<u32>;
@group(0) @binding(2) var palette: texture_2d<u32>;
@group(0) @binding(3) var morph_weights: texture_2d<u32>;
@group(0) @binding(4) var turns: texture_2d<u32>;
@group(0) @binding(5) var<storage, read> slots: array<u32>;
@group(0) @binding(6) var<storage, read_write> vertices: array<vec4u>;
// The lowest bit is set where the bitangent is flipped.
@group(0) @binding(7) var<storage, read_write> tangents: array<u32>;

fn blend_linearly(first_row: u32, span: vec2u) -> mat3x4f {
    var blended = mat3x4f();
    for (var i = span.x; i < span.y; i++) {
        let pairs = floats(source, i);
        blended += palette_matrix(palette, first_row + u32(pairs.x)) * pairs.y;
        blended += palette_matrix(palette, first_row + u32(pairs.z)) * pairs.w;
    }
    return blended;
}

fn multiply(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn rotation_matrix(q: vec4f) -> mat3x3f {
    let v = q.xyz;
    let diagonal = q.w * q.w - dot(v, v);
    let spin = 2.0 * q.w * v;
    return mat3x3f(
        2.0 * v * v.x + vec3f(diagonal, spin.z, -spin.y),
        2.0 * v * v.y + vec3f(-spin.z, diagonal, spin.x),
        2.0 * v * v.z + vec3f(spin.y, -spin.x, diagonal),
    );
}

// Each joint's motion is taken about the vertex itself, where its scale moves nothing, and so is
// rigid. What is left of the matrices blends linearly, and only shapes the normal and tangent.
// The result's last column is the finished position.
fn blend_dual_quaternions(first_row: u32, span: vec2u, position: vec3f) -> mat3x4f {
    let heaviest = floats(turns, first_row + u32(floats(source, span.x).x));
    var real = vec4f();
    var dual = vec4f();
    var stretch = mat3x3f();
    for (var i = 2u * span.x; i < 2u * span.y; i++) {
        let pairs = floats(source, i / 2u);
        let pair = select(pairs.xy, pairs.zw, i % 2u == 1u);
        let row = first_row + u32(pair.x);
        let rows = palette_matrix(palette, row);
        let turn = floats(turns, row);
        let weighted = turn * select(pair.y, -pair.y, dot(turn, heaviest) < 0.0);
        real += weighted;
        dual += multiply(vec4f(vec4f(position, 1.0) * rows, 0.0), weighted);
        stretch += mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz) * rotation_matrix(turn) * pair.y;
    }
    let moved = multiply(dual, vec4f(-real.xyz, real.w)).xyz / dot(real, real);
    let rows = stretch * transpose(rotation_matrix(normalize(real)));
    return mat3x4f(vec4f(rows[0], moved.x), vec4f(rows[1], moved.y), vec4f(rows[2], moved.z));
}

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= job.vertex_count {
        return;
    }
    let slot = slots[id.y];
    let character = job.first_character + slot;
    let first = floats(source, 4u * id.x);
    let spans = words(source, 4u * id.x + 3u);
    var position = first.xyz;
    var normal = floats(source, 4u * id.x + 1u).xyz;
    var tangent = floats(source, 4u * id.x + 2u);

    if MORPHS {
        for (var i = spans.z; i < spans.w; i += 3u) {
            let offset = floats(source, i);
            let morph = character * job.morph_count + u32(offset.w);
            let weight = floats(morph_weights, morph / 4u)[morph % 4u];
            position += weight * offset.xyz;
            normal += weight * floats(source, i + 1u).xyz;
            tangent += weight * floats(source, i + 2u);
        }
    }

    var m: mat3x4f;
    if DUAL_QUATERNIONS && first.w != 0.0 {
        m = blend_dual_quaternions(character * job.palette_rows, spans.xy, position);
        position = vec3f(m[0].w, m[1].w, m[2].w);
    } else {
        m = blend_linearly(character * job.palette_rows, spans.xy);
        position = vec4f(position, 1.0) * m;
    }

    let place = slot * job.vertex_count + id.x;
    normal = carry_normal(m[0].xyz, m[1].xyz, m[2].xyz, normal);
    vertices[place] = vec4u(bitcast<vec3u>(position), pack_direction(normal));
    if TANGENTS {
        let flipped = tangent.w * handedness(m[0].xyz, m[1].xyz, m[2].xyz) < 0.0;
        tangents[place] = (pack_direction(vec4f(tangent.xyz, 0.0) * m) & ~1u) | u32(flipped);
    }
}

// Motion blur and noise, in linear light. A pixel gathers along the fastest motion near it, and
// takes from each tap the share of the exposure for which that surface covers it.
// McGuire and others, "A Reconstruction Filter for Plausible Motion Blur", 2012.

// include shared/view.wgsl

struct Job { first_camera: u32, columns: u32, size: vec2u }

const CELL = 16u;
// Of a smear, to each side, in cells.
const REACH = 2;
const MOST_TAPS = 64.0;

var<uniform> job: Job;
var sharp: texture_2d<f32>;
var motion: texture_2d<u32>;
var smears: texture_2d<u32>;
// Two words, in halves, since OpenGL's kernels cannot write two channels.
var new_smears: texture_storage_2d<rgba16uint, write>;
var fastest: texture_2d<u32>;
var new_fastest: texture_storage_2d<r32uint, write>;
var picture: texture_storage_2d<rgba8unorm, write>;

fn cells() -> vec2u {
    return (job.size + CELL - 1u) / CELL;
}

// How many pixels a surface is smeared to each side, and its depth.
fn smear_at(texel: vec2u) -> vec3f {
    let halves = textureLoad(smears, texel, 0);
    let packed = halves.xy | (halves.zw << vec2u(16u));
    return vec3f(unpack2x16float(packed.x), bitcast<f32>(packed.y));
}

@compute @workgroup_size(8, 8)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) { return; }
    view = load_view(frame, job.first_camera + id.z);
    let corner = tile_corner(id.z, job.size);
    var moved = bitcast<vec4f>(textureLoad(motion, corner + id.xy, 0));
    // if SMOOTHED
    // An edge's colour has spread to the pixels beside it, which must move with it.
    for (var i = 0; i < 9; i++) {
        let near = clamp(vec2i(id.xy) + vec2i(i % 3, i / 3) - 1, vec2i(), vec2i(job.size) - 1);
        let other = bitcast<vec4f>(textureLoad(motion, corner + vec2u(near), 0));
        moved = select(moved, other, other.z < 0.98 * moved.z);
    }
    // end
    let half = 0.5 * view.sensor.x * moved.xy;
    let smear = half / max(1.0, length(half) / (f32(REACH) * f32(CELL)));
    let packed = vec2u(pack2x16float(smear), bitcast<u32>(min(moved.z, 1e15)));
    textureStore(new_smears, corner + id.xy, vec4u(packed & vec2u(0xffffu), packed >> vec2u(16u)));
}

fn longer(a: vec2f, b: vec2f) -> vec2f {
    return select(a, b, dot(b, b) > dot(a, a));
}

@compute @workgroup_size(8, 8)
fn reduce(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= cells()) { return; }
    let corner = tile_corner(id.z, job.size);
    var longest = vec2f();
    for (var i = 0u; i < CELL * CELL; i++) {
        longest = longer(longest, smear_at(corner + min(id.xy * CELL + vec2u(i % CELL, i / CELL), job.size - 1u)).xy);
    }
    textureStore(new_fastest, tile_corner(id.z, cells()) + id.xy, vec4u(pack2x16float(longest)));
}

fn light_at(texel: vec2u) -> vec3f {
    return from_srgb(textureLoad(sharp, texel, 0).rgb);
}

fn blurred(tile: u32, pixel: vec2u) -> vec3f {
    let corner = tile_corner(tile, job.size);
    let own = smear_at(corner + pixel);
    var longest = vec2f();
    for (var y = -REACH; y <= REACH; y++) {
        for (var x = -REACH; x <= REACH; x++) {
            let near = vec2u(clamp(vec2i(pixel / CELL) + vec2i(x, y), vec2i(), vec2i(cells()) - 1));
            let smear = unpack2x16float(textureLoad(fastest, tile_corner(tile, cells()) + near, 0).x);
            let reaches = length(smear) + 1.0 > f32(CELL) * f32(max(abs(x), abs(y)) - 1);
            longest = longer(longest, smear * f32(reaches));
        }
    }
    // A surface that moves nearly as fast keeps to its own way.
    let share = length(own.xy) / max(length(longest), 1e-6);
    longest = select(longest, own.xy / max(share, 0.5), share > 0.5);
    let span = length(longest);
    var total = vec4f();
    let taps = select(0.0, min(2.0 * ceil(2.0 * span), MOST_TAPS), span > 0.25);
    for (var tap = 0.0; tap < taps; tap += 1.0) {
        let along = (2.0 * (tap + 0.5) / taps - 1.0) * span;
        let place = vec2f(pixel) + 0.5 + longest / span * along;
        let texel = corner + vec2u(clamp(place, vec2f(), vec2f(job.size - 1u)));
        let other = smear_at(texel);
        // What is in front smears over this pixel. What is behind shows as this pixel's own leaves.
        let behind = saturate(0.5 + 25.0 * (other.z - own.z) / own.z);
        let reach = abs(vec2f(dot(other.xy, longest), dot(own.xy, longest))) / span;
        let half_step = span / taps;
        let covers = clamp(reach - abs(along) + half_step, vec2f(), vec2f(2.0 * half_step)) / max(2.0 * reach, vec2f(1e-3));
        total += mix(covers.x, covers.y, behind) * vec4f(light_at(texel), 1.0);
    }
    return (total.rgb + max(0.0, 1.0 - total.w) * light_at(corner + pixel)) / max(total.w, 1.0);
}

// Jarzynski and Olano, "Hash Functions for GPU Rendering", https://jcgt.org/published/0009/03/02/
fn pcg4d(seed: vec4u) -> vec4u {
    var v = seed * 1664525u + 1013904223u;
    for (var round = 0; round < 2; round++) {
        v.x += v.y * v.w;
        v.y += v.z * v.x;
        v.z += v.x * v.y;
        v.w += v.y * v.z;
        v ^= select(vec4u(), v >> vec4u(16u), round == 0);
    }
    return v;
}

// Three normal deviates, by Box and Muller's transform.
fn deviates(seed: vec4u) -> vec3f {
    let even = (vec4f(pcg4d(seed) >> vec4u(9u)) + 0.5) / 8388608.0;
    let angles = 2.0 * PI * even.zw;
    return sqrt(max(-2.0 * log(even.xxy), vec3f())) * vec3f(cos(angles.x), sin(angles.x), cos(angles.y));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= job.size) { return; }
    view = load_view(frame, job.first_camera + id.z);
    let texel = tile_corner(id.z, job.size) + id.xy;
    // if BLUR
    let light = blurred(id.z, id.xy);
    // else
    let light = light_at(texel);
    // end
    let spread = sqrt(light * view.sensor.y * view.sensor.y + view.sensor.z * view.sensor.z);
    let noise = deviates(vec4u(id.x | (id.y << 16u), view.noise.xyz));
    textureStore(picture, texel, vec4f(to_srgb(light + spread * noise), 1.0));
}

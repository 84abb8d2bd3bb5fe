// What the device evaluator knows of a model and its controller, and exact sampling of one track.
//
// `data` is a table of four-word entries, and `Rig` says where its sections start:
//   rest     for each joint, its rotation, translation and scale
//   folds    for each layer: additive, masked, the mask's joint weights, the mask's morph weights
//   leaves   for each clip in use: its tracks, each morph's curve or -1, takes the root, the root
//   a track  its times (four to an entry), its values, its keys, and 0 step, 1 linear or 2 cubic

struct Rig {
    joint_count: u32,
    row_count: u32,
    morph_count: u32,
    root_joint: u32,
    rest: u32,
    parents: u32,
    row_joints: u32,
    binds: u32,
    morphs: u32,
    folds: u32,
    leaves: u32,
    // The characters of this dispatch.
    first: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> rig: Rig;
@group(0) @binding(1) var data: texture_2d<u32>;
// For each character: where its layers start, how many it has, and whether it is alive. A layer is
// its fold, its number of samples and its weight; a sample is its leaf, its time and its weight.
@group(0) @binding(2) var plans: texture_2d<u32>;

fn number(start: u32, index: u32) -> f32 {
    return floats(data, start + index / 4u)[index % 4u];
}

// How many keys are at or before `time`.
fn keys_before(track: vec4u, time: f32) -> u32 {
    var low = 0u;
    var high = track.z;
    while low < high {
        let middle = (low + high) / 2u;
        if number(track.x, middle) <= time { low = middle + 1u; } else { high = middle; }
    }
    return low;
}

fn short_arc(start: vec4f, end: vec4f, t: f32) -> vec4f {
    let a = normalize(start);
    let b = normalize(end) * select(1.0, -1.0, dot(start, end) < 0.0);
    // Halving the arc twice leaves one on which a cubic is as good as sines, and devices agree.
    var near = a;
    var far = b;
    var rest = t;
    for (var halvings = 0; halvings < 2; halvings++) {
        let middle = normalize(near + far);
        if rest < 0.5 { far = middle; rest *= 2.0; } else { near = middle; rest = rest * 2.0 - 1.0; }
    }
    let shares = vec2f(1.0 - rest, rest);
    let weights = shares * (1.0 + (shares * shares - 1.0) * (dot(near, far) - 1.0) / 3.0);
    return near * weights.x + far * weights.y;
}

fn sample_track(track: vec4u, time: f32, is_rotation: bool, absent: vec4f) -> vec4f {
    if track.z == 0u { return absent; }
    let stride = select(1u, 3u, track.w == 2u);
    let next = keys_before(track, time);
    let at = track.y + (max(next, 1u) - 1u) * stride + stride / 2u;
    let a = floats(data, at);
    if next == 0u || next == track.z || track.w == 0u { return a; }
    let b = floats(data, at + stride);
    let start = number(track.x, next - 1u);
    let span = number(track.x, next) - start;
    let t = (time - start) / span;
    if track.w == 2u {
        let tangents = floats(data, at + 1u) * (1.0 - t) - floats(data, at + 2u) * t;
        return mix(a, b, t * t * (3.0 - 2.0 * t)) + tangents * (t * (1.0 - t) * span);
    }
    if is_rotation { return short_arc(a, b, t); }
    return mix(a, b, t);
}

fn mask_weight(fold: vec4u, weights: u32, index: u32) -> f32 {
    if fold.y == 0u { return 1.0; }
    return number(weights, index);
}

fn matrix_at(start: u32) -> mat3x4f {
    return mat3x4f(floats(data, start), floats(data, start + 1u), floats(data, start + 2u));
}

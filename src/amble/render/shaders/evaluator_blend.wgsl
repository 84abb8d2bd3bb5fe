// Samples, blends and folds one joint of one character, into its local matrix.

@group(0) @binding(3) var<storage, read_write> locals: array<mat3x4f>;

struct Local {
    rotation: vec4f,
    translation: vec4f,
    scale: vec4f,
}

fn times(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn unit(q: vec4f) -> vec4f {
    return q * inverseSqrt(dot(q, q) + 1e-30);
}

fn nearer(q: vec4f, to: vec4f) -> vec4f {
    return select(q, -q, dot(q, to) < 0.0);
}

// The root with its travel and turn since the clip's first frame taken out; see root.rs.
fn without_root_motion(root: Local, record: u32) -> Local {
    let parent = matrix_at(record);
    let up = floats(data, record + 6u);
    let taken = floats(data, record + 7u);
    let change = times(root.rotation, floats(data, record + 8u) * vec4f(-1.0, -1.0, -1.0, 1.0));
    var half = vec2f(dot(change.xyz, up.xyz), change.w);
    half = select(vec2f(0.0, 1.0), normalize(half), taken.w != 0.0 && length(half) > 1e-6);
    let back = vec4f(0.0, -half.x * up.w, 0.0, half.y);
    let left = (vec4f(root.translation.xyz, 1.0) * parent) * (1.0 - taken.xyz);
    let turned = left + 2.0 * cross(back.xyz, cross(back.xyz, left) + back.w * left);
    let position = (floats(data, record + 9u) * parent) * taken.xyz + turned;
    let translation = vec4f(vec4f(position, 1.0) * matrix_at(record + 3u), 0.0);
    return Local(times(vec4f(up.xyz * -half.x, half.y), root.rotation), translation, root.scale);
}

fn sample_joint(leaf: vec4u, joint: u32, time: f32, rest: Local) -> Local {
    let tracks = leaf.x + 3u * joint;
    let local = Local(
        unit(sample_track(words(data, tracks), time, true, rest.rotation)),
        sample_track(words(data, tracks + 1u), time, false, rest.translation),
        sample_track(words(data, tracks + 2u), time, false, rest.scale),
    );
    if leaf.z != 0u && joint == rig.root_joint { return without_root_motion(local, leaf.w); }
    return local;
}

fn fold_joint(below: Local, over: Local, additive: bool, t: f32) -> Local {
    if additive {
        let none = vec4f(0.0, 0.0, 0.0, 1.0);
        return Local(
            times(below.rotation, unit(mix(none, nearer(over.rotation, none), t))),
            below.translation + over.translation * t,
            below.scale * mix(vec4f(1.0), over.scale, t),
        );
    }
    return Local(
        unit(mix(below.rotation, nearer(over.rotation, below.rotation), t)),
        mix(below.translation, over.translation, t),
        mix(below.scale, over.scale, t),
    );
}

fn to_matrix(local: Local) -> mat3x4f {
    let q = local.rotation;
    let twice = 2.0 * q.xyz;
    let square = q.xyz * twice;
    let turn = q.w * twice;
    let across = q.yzx * twice.zxy;
    let s = local.scale.xyz;
    let t = local.translation;
    return mat3x4f(
        vec4f(vec3f(1.0 - square.y - square.z, across.z - turn.z, across.y + turn.y) * s, t.x),
        vec4f(vec3f(across.z + turn.z, 1.0 - square.x - square.z, across.x - turn.x) * s, t.y),
        vec4f(vec3f(across.y - turn.y, across.x + turn.x, 1.0 - square.x - square.y) * s, t.z),
    );
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= rig.count * rig.joint_count { return; }
    let joint = id.x % rig.joint_count;
    let plan = words(plans, rig.first + id.x / rig.joint_count);
    let at_rest = rig.rest + 3u * joint;
    let rest = Local(floats(data, at_rest), floats(data, at_rest + 1u), floats(data, at_rest + 2u));
    var pose = rest;
    var entry = plan.x;
    for (var place = 0u; place < plan.y; place++) {
        let layer = words(plans, entry);
        let fold = words(data, rig.folds + layer.x);
        let share = bitcast<f32>(layer.z) * mask_weight(fold, fold.z, joint);
        if share != 0.0 {
            var sum = Local(vec4f(0.0), vec4f(0.0), vec4f(0.0));
            for (var each = 1u; each <= layer.y; each++) {
                let playing = words(plans, entry + each);
                let leaf = words(data, rig.leaves + playing.x);
                let local = sample_joint(leaf, joint, bitcast<f32>(playing.y), rest);
                let weight = bitcast<f32>(playing.z);
                sum.rotation += nearer(local.rotation, sum.rotation) * weight;
                sum.translation += local.translation * weight;
                sum.scale += local.scale * weight;
            }
            sum.rotation = unit(sum.rotation);
            pose = fold_joint(pose, sum, fold.x != 0u, share);
        }
        entry += 1u + layer.y;
    }
    locals[id.x] = to_matrix(pose);
}

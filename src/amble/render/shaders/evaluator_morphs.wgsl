// Blends and folds morph weights, four at a time, for all characters in one dispatch.

@group(0) @binding(3) var morphs: texture_storage_2d<rgba32uint, write>;

fn morph_weight(character: u32, morph: u32) -> f32 {
    if character >= rig.count { return 0.0; }
    let plan = words(plans, character);
    let rest = number(rig.morphs, morph);
    var value = rest * f32(plan.z);
    var entry = plan.x;
    for (var place = 0u; place < plan.y; place++) {
        let layer = words(plans, entry);
        let fold = words(data, rig.folds + layer.x);
        let unset = select(rest, 0.0, fold.x != 0u);
        var sum = 0.0;
        for (var each = 1u; each <= layer.y; each++) {
            let playing = words(plans, entry + each);
            let leaf = words(data, rig.leaves + playing.x);
            let curve = bitcast<i32>(words(data, leaf.y + morph).x);
            var own = unset;
            if curve >= 0 {
                let track = words(data, leaf.x + 3u * rig.joint_count + u32(curve));
                own = sample_track(track, bitcast<f32>(playing.y), false, vec4f(0.0)).x;
            }
            sum += own * bitcast<f32>(playing.z);
        }
        let share = bitcast<f32>(layer.z) * mask_weight(fold, fold.w, morph);
        value = select(mix(value, sum, share), value + sum * share, fold.x != 0u);
        entry += 1u + layer.y;
    }
    return value;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var four = vec4f(0.0);
    for (var lane = 0u; lane < 4u; lane++) {
        let place = 4u * (id.y * TABLE_WIDTH + id.x) + lane;
        four[lane] = morph_weight(place / rig.morph_count, place % rig.morph_count);
    }
    textureStore(morphs, id.xy, bitcast<vec4u>(four));
}

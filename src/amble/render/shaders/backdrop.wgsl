// The sky and the ground, worked out along each pixel's ray wherever nothing else was drawn.

struct Sight {
    direction: vec3f,
    // Where the ray meets the ground, and how far along the view axis: FAR if it never does.
    position: vec3f,
    depth: f32,
}

fn look(pixel: vec2f) -> Sight {
    let start = view.ray_start * vec3f(pixel - 0.5, 1.0);
    let direction = view.ray_direction * vec3f(pixel - 0.5, 1.0);
    let depth = (view.ground.y + start.y) / max(-direction.y, 1e-7);
    let hits = view.ground_color.w != 0.0 && direction.y < -1e-7 && depth > 0.0;
    return Sight(direction, start + direction * depth, select(FAR, depth, hits));
}

@fragment
fn labels_fragment(@builtin(position) pixel: vec4f) -> Labels {
    let sight = look(pixel.xy);
    if sight.depth == FAR {
        let far = vec4f(sight.direction, 0.0);
        return labels(pixels_moved(view.clip * far, view.previous_clip * far), vec2f(FAR), vec3f(), -1);
    }
    let previous = sight.position + view.eye_step.xyz;
    let moved = pixels_moved(view.clip * vec4f(sight.position, 1.0), view.previous_clip * vec4f(previous, 1.0));
    let depths = vec2f(sight.depth, dot(previous, view.previous_forward.xyz));
    return labels(moved, depths, vec3f(0.0, 1.0, 0.0), -1);
}

// A chequer from -1 to 1, averaged over a box of side `width` so that it never shimmers.
fn chequer(tiles: vec2f, width: vec2f) -> f32 {
    let before = abs(fract((tiles - 0.5 * width) * 0.5) - 0.5);
    let after = abs(fract((tiles + 0.5 * width) * 0.5) - 0.5);
    let mean = 2.0 * (before - after) / width;
    return mean.x * mean.y;
}

@fragment
fn color_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let sight = look(pixel.xy / view.eye_step.w - view.size.zw);
    let tiles = (sight.position.xz + view.ground.xz) / view.ground.w;
    let width = fwidth(tiles) + 1e-3;
    var color = sky(normalize(sight.direction).y);
    if sight.depth != FAR {
        let up = vec3f(0.0, 1.0, 0.0);
        let paving = view.ground_color.rgb * (1.0 + 0.04 * chequer(tiles, width));
        let sun = view.sun_color.rgb * max(view.to_sun.y, 0.0) / PI * sunlight(sight.position, vec3f());
        let lamps = lamplight(Surface(sight.position, up, paving, 0.0, 1.0, 1.0), -normalize(sight.direction));
        // Matte, with the 4% of plain reflection that the tone map expects.
        let lit = mix(paving, vec3f(1.0), 0.04) * (surroundings(up, 1.0) + sun) + lamps;
        let far = length(sight.position.xz) / (60.0 * view.ground.w + 6.0 * view.ground.y);
        color = mix(view.horizon_color.rgb, lit, 1.0 / (1.0 + far * far));
    }
    return vec4f(to_srgb(tone_map(color)), 1.0);
}

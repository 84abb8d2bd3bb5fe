// Debug lines: each is a quad of constant width on the screen, with soft edges.

struct Stroke {
    @builtin(position) clip: vec4f,
    @location(0) color: vec3f,
    // Pixels from the middle of the line, times w so that it interpolates evenly on the screen.
    @location(1) across: vec2f,
    @location(2) @interpolate(flat) half_width: f32,
}

// `point`, moved along the line to the near plane if it lies behind it.
fn in_front(point: vec4f, other: vec4f) -> vec4f {
    let here = point.w - point.z;
    let there = other.w - other.z;
    return select(point, mix(point, other, here / (here - there)), here < 0.0 && there > 0.0);
}

@vertex
fn stroke(
    @builtin(vertex_index) corner: u32,
    @location(0) start: vec3f,
    @location(1) end: vec3f,
    @location(2) color: vec3f,
    @location(3) width_on_top: vec2f,
) -> Stroke {
    let first = view.clip * vec4f(start, 1.0);
    let last = view.clip * vec4f(end, 1.0);
    let a = in_front(first, last);
    let b = in_front(last, first);
    let along = unit(vec3f((b.xy / b.w - a.xy / a.w) * view.size.xy, 0.0)).xy;
    let half_width = 0.5 * width_on_top.x;
    let across = (half_width + 0.5) * select(-1.0, 1.0, corner % 2u == 1u);
    var clip = select(a, b, corner >= 2u);
    let shift = vec2f(-along.y, along.x) * across * 2.0 / view.size.xy * clip.w;
    // Drawn a little nearer than it is, so that a line on a surface shows.
    let nearer = select(clip.z * 1.002, clip.z + 4e-6, view.forward.w != 0.0);
    let depth = select(min(nearer, clip.w), clip.w, width_on_top.y != 0.0);
    clip = vec4f(clip.xy + shift, depth, clip.w);
    if first.z > first.w && last.z > last.w {
        clip = vec4f(2.0, 2.0, 0.0, 1.0);
    }
    return Stroke(clip, to_srgb(color), vec2f(across, 1.0) * clip.w, half_width);
}

@fragment
fn paint(in: Stroke) -> @location(0) vec4f {
    return vec4f(in.color, saturate(in.half_width + 0.5 - abs(in.across.x / in.across.y)));
}

// One camera's frame. Positions are in world space less the eye, so they stay exact far from the
// origin. view.py fills this in the same order.

struct View {
    clip: mat4x4f,
    previous_clip: mat4x4f,  // for positions less the previous eye
    shadow_clip: mat4x4f,
    near_shadow_clip: mat4x4f,
    ray_start: mat3x3f,  // from pixel (x, y, 1)
    ray_direction: mat3x3f,
    size: vec4f,  // width, height, and the colour pass's jitter in pixels
    forward: vec4f,  // w is 1 for an orthographic camera
    previous_forward: vec4f,
    eye_step: vec4f,  // the eye less the previous eye; w is the colour samples along a pixel's side
    ground: vec4f,  // the eye's x within two tiles, its height above the ground, its z, a tile's side
    ground_color: vec4f,  // w is 1 if the ground is in sight
    sky_color: vec4f,  // w is the strength of ambient light
    horizon_color: vec4f,  // w is the exposure
    to_sun: vec4f,
    sun_color: vec4f,  // w is the number of other lights
    // The side of a texel in each shadow map (0 if it is absent), 1 / their resolution, their reach.
    shadow: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;

// What the label pass writes.
struct Labels {
    // As float bits: pixels moved right and down, then this frame's and the last frame's depth.
    @location(0) motion: vec4u,
    @location(1) normal: vec4f,
    @location(2) id: i32,
}

fn labels(moved: vec2f, depths: vec2f, normal: vec3f, id: i32) -> Labels {
    return Labels(bitcast<vec4u>(vec4f(moved, depths)), vec4f(normal, 0.0), id);
}

// Stands for the sky's depth, since shaders need not keep infinities.
const FAR = 1e30;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return screen_corner(index);
}

fn pixels_moved(now: vec4f, before: vec4f) -> vec2f {
    // What was behind the camera has no pixel to come from.
    if before.w <= 0.0 {
        return vec2f();
    }
    return (now.xy / now.w - before.xy / before.w) * view.size.xy * vec2f(0.5, -0.5);
}

fn to_srgb(color: vec3f) -> vec3f {
    let c = saturate(color);
    return select(1.055 * pow(c, vec3f(1.0 / 2.4)) - 0.055, 12.92 * c, c < vec3f(0.0031308));
}

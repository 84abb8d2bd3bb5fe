// Copies a finished picture to a window of any size.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var bilinear: sampler;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let clip = screen_corner(index);
    return Corner(clip, clip.xy * vec2f(0.5, -0.5) + 0.5);
}

@fragment
fn copy(in: Corner) -> @location(0) vec4f {
    return textureSample(picture, bilinear, in.uv);
}

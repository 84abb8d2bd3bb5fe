// Averages the samples of each pixel of a supersampled picture.

@group(0) @binding(1) var samples: texture_2d<f32>;

@fragment
fn shrink(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let side = u32(view.eye_step.w);
    var total = vec4f();
    for (var y = 0u; y < side; y++) {
        for (var x = 0u; x < side; x++) {
            total += textureLoad(samples, vec2u(pixel.xy) * side + vec2u(x, y), 0);
        }
    }
    return total / f32(side * side);
}

// Temporal anti-aliasing: blends each jittered frame into the earlier ones, found by its motion.

@group(0) @binding(1) var jittered: texture_2d<f32>;
@group(0) @binding(2) var motion: texture_2d<u32>;
@group(0) @binding(3) var history: texture_2d<f32>;
@group(0) @binding(4) var history_depth: texture_2d<u32>;
@group(0) @binding(5) var bilinear: sampler;

const MOST_FRAMES = 12.0;

struct Resolved {
    @location(0) color: vec4f,
    // Alpha counts the frames that have gone into it.
    @location(1) history: vec4f,
    // The nearest depth among the pixel's neighbours: whatever may have tinted it.
    @location(2) depth: u32,
}

fn inside(pixel: vec2i) -> vec2i {
    return clamp(pixel, vec2i(), vec2i(view.size.xy) - 1);
}

fn history_at(pixel: vec2f) -> vec4f {
    return textureSampleLevel(history, bilinear, pixel / view.size.xy, 0.0);
}

// A cubic filter from five bilinear taps. It is sharper than Catmull-Rom, whose slope is 0.5,
// because clamping takes off the overshoot that would keep edges from spreading frame by frame.
fn sharp_history(pixel: vec2f) -> vec4f {
    const SLOPE = 1.25;
    let middle = floor(pixel - 0.5) + 0.5;
    let f = pixel - middle;
    let before = -SLOPE * f * (1.0 - f) * (1.0 - f);
    let after = -SLOPE * f * f * (1.0 - f);
    let inner = 1.0 - before - after;
    let at = middle + (f + before - 2.0 * after) / inner;
    let sides = vec4f(before, after) * inner.yxyx;
    let sum = history_at(at) * inner.x * inner.y
        + history_at(vec2f(middle.x - 1.0, at.y)) * sides.x
        + history_at(vec2f(at.x, middle.y - 1.0)) * sides.y
        + history_at(vec2f(middle.x + 2.0, at.y)) * sides.z
        + history_at(vec2f(at.x, middle.y + 2.0)) * sides.w;
    return sum / (inner.x * inner.y + dot(sides, vec4f(1.0)));
}

// Whether the history at `pixel` shows something that was at `depth`, and not what covered it.
fn same_surface(pixel: vec2f, depth: f32) -> bool {
    let corner = vec2i(floor(pixel - 0.5));
    var nearest = FAR;
    var farthest = 0.0;
    for (var i = 0; i < 4; i++) {
        let seen = bitcast<f32>(textureLoad(history_depth, inside(corner + vec2i(i % 2, i / 2)), 0).x);
        nearest = min(nearest, seen);
        farthest = max(farthest, seen);
    }
    return depth > 0.97 * nearest && 0.97 * depth < farthest;
}

// This frame's colour at a place, with its jitter undone.
fn steady(pixel: vec2f) -> vec3f {
    return textureSampleLevel(jittered, bilinear, (pixel + view.size.zw) / view.size.xy, 0.0).rgb;
}

// An edge pixel moves with whatever is in front. Its own motion wins a near tie, then a side's.
fn front_motion(pixel: vec2i) -> vec4f {
    var front = vec4f();
    var best = 2.0 * FAR;
    for (var i = 0; i < 9; i++) {
        let step = vec2i(i % 3 - 1, i / 3 - 1);
        let moved = bitcast<vec4f>(textureLoad(motion, inside(pixel + step), 0));
        let rank = moved.z * (1.0 + 0.01 * f32(dot(step, step)));
        front = select(front, moved, rank < best);
        best = min(best, rank);
    }
    return front;
}

@fragment
fn resolve(@builtin(position) pixel: vec4f) -> Resolved {
    let front = front_motion(vec2i(pixel.xy));
    let source = pixel.xy - front.xy;
    let in_frame = all(source >= vec2f()) && all(source <= view.size.xy);
    let past = sharp_history(source);
    // Each move resamples the history and softens it, so a moving pixel keeps fewer frames.
    let speed = saturate(8.0 * length(front.xy));
    let most = mix(MOST_FRAMES, 1.5, speed);
    let frames = select(0.0, clamp(past.a, 0.0, most), in_frame && same_surface(source, front.w));

    // The past may only hold colours that lie within this pixel now, so shadows leave no trail.
    let sampled = textureLoad(jittered, vec2i(pixel.xy), 0).rgb;
    var low = sampled;
    var high = sampled;
    let reach = mix(0.7, 0.3, speed);
    for (var i = 0; i < 4; i++) {
        let color = steady(pixel.xy + reach * vec2f(vec2i(i % 2, i / 2) * 2 - 1));
        low = min(low, color);
        high = max(high, color);
    }
    // A long history averages the jitter out, and is the sharper for it. A short one cannot.
    let fresh = mix(steady(pixel.xy), sampled, saturate((frames - 1.5) / 4.0));
    let color = mix(clamp(past.rgb, low, high), fresh, 1.0 / (frames + 1.0));
    return Resolved(vec4f(color, 1.0), vec4f(color, frames + 1.0), bitcast<u32>(front.z));
}

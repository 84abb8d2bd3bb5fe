// Colours each pixel: the mean of its samples, each with its see-through layers over what is solid.

// include shared/surface.wgsl
// include shared/toon_lighting.wgsl
// include shared/openness.wgsl
// include ../resources/looks.wgsl

struct Job {
    first_camera: u32,
    columns: u32,
    size: vec2u,
    pitch: u32,
    samples: f32,
    jittered: f32,
    coarse_atlas: vec2u,
    stride: u32,
    shadow_atlas: vec2u,
    shadow_columns: u32,
    resolution: u32,
}

const MOST_LAYERS = 64u;

var<uniform> job: Job;
var<storage, read> heads: array<u32>;
var fragments: texture_2d<u32>;
// It holds sRGB values, tone mapped already, so that edges are smoothed as they will be seen.
var shaded: texture_storage_2d<rgba8unorm, write>;
// Those of the toon surface that was found last.
var<private> toon_uvs: mat3x2f;

// One of the material's maps, whose uvs are in half of the vertices' entry `entry`.
fn read_map(triangle: Triangle, hit: Hit, map: vec4u, uvs: mat3x2f, srgb: bool) -> vec4f {
    let along_x = uvs * weight_change(triangle, hit.along_x) / job.samples;
    let along_y = uvs * weight_change(triangle, hit.along_y) / job.samples;
    return sample_map(map, uvs * hit.weights, along_x, along_y, srgb);
}

fn vertex_entries(triangle: Triangle, entry: u32) -> mat3x4f {
    let at = triangle.corners + entry;
    return mat3x4f(floats(heap, at.x), floats(heap, at.y), floats(heap, at.z));
}

fn bent_normal(triangle: Triangle, hit: Hit, uvs: mat3x2f, bent: vec3f, strength: f32) -> vec3f {
    var tangent = hit.side * (triangle.tangents * hit.weights);
    if (triangle.flags & TANGENTS) == 0u {
        // The directions in which u grows and v falls.
        let b = uvs[1] - uvs[0];
        let c = uvs[2] - uvs[0];
        let flip = hit.side * select(-1.0, 1.0, b.x * c.y >= c.x * b.y);
        let sides = mat2x3f(triangle.points[1] - triangle.points[0], triangle.points[2] - triangle.points[0]);
        let along = unit(sides * vec2f(c.y, -b.y)) * flip;
        tangent = vec4f(along, dot(cross(hit.normal, along), sides * vec2f(c.x, -b.x) * flip));
    }
    let along = unit(tangent.xyz - hit.normal * dot(hit.normal, tangent.xyz));
    let upward = cross(hit.normal, along) * select(-1.0, 1.0, tangent.w >= 0.0);
    return unit((along * bent.x + upward * bent.y) * strength + hit.normal * bent.z);
}

// For a mesh with no uvs: its positions at rest, seen along the axis that the triangle faces most.
fn projected_uvs(triangle: Triangle) -> mat3x2f {
    let entries = vertex_entries(triangle, 0u);
    let face = cross(entries[1].xyz - entries[0].xyz, entries[2].xyz - entries[0].xyz);
    let most = abs(face) >= max(abs(face.yzx), abs(face.zxy));
    let right = select(vec3f(select(sign(face.z), 1.0, most.y), 0.0, 0.0), vec3f(0.0, 0.0, -sign(face.x)), most.x && !most.y);
    let down = select(vec3f(0.0, -1.0, 0.0), vec3f(0.0, 0.0, 1.0), most.y);
    return transpose(mat2x3f(right, down)) * mat3x3f(entries[0].xyz, entries[1].xyz, entries[2].xyz);
}

fn tint_of(triangle: Triangle) -> vec3f {
    return bitcast<vec3f>(tint_and_id(triangle.source.batch.span.y + triangle.source.row).xyz) * view.tint.rgb;
}

fn surface_of(triangle: Triangle, hit: Hit) -> Surface {
    let material = triangle.corners.w;
    let a = words(heap, triangle.corners.x + 1u);
    let b = words(heap, triangle.corners.y + 1u);
    let c = words(heap, triangle.corners.z + 1u);
    let painted = mat3x4f(vertex_color(a), vertex_color(b), vertex_color(c)) * hit.weights;
    let factors = words(heap, material + 2u);
    let finish = unpack2x16float(factors.x);
    var base = floats(heap, material).rgb;
    var color_map = words(heap, material + MATERIAL_MAPS);
    var uvs = mat3x2f(bitcast<vec2f>(a.zw), bitcast<vec2f>(b.zw), bitcast<vec2f>(c.zw));
    // if TOON
    let toon = toon_of(material);
    if toon != 0u {
        toon_uvs = animated_uvs(toon, plain_uvs(triangle.corners), hit.weights, frame_time());
        uvs = transformed(heap, toon_texture(toon, 0u), toon_uvs);
    }
    // end
    // if LOOKS
    let look = look_of(triangle.source.batch.looks, material, triangle.source.row);
    if COLOR_MAPS && look.w != 0u {
        if color_map.x == 0u { uvs = projected_uvs(triangle); }
        uvs = transformed(looks, look.w, uvs);
        color_map = words(looks, look.w);
        base = vec3f(1.0);
    }
    base = select(base, bitcast<vec3f>(look.xyz), bitcast<f32>(look.x) >= 0.0);
    // end
    var surface = Surface(hit.position, hit.normal, base * painted.rgb * tint_of(triangle), finish.x, finish.y, 1.0, floats(heap, material + 1u).rgb);
    // if COLOR_MAPS
    if color_map.x != 0u {
        surface.color *= read_map(triangle, hit, color_map, uvs, true).rgb;
    }
    // end
    // if OTHER_MAPS
    let strengths = unpack2x16float(factors.y);
    // A bit for each of the normal, metallic-roughness, occlusion and emissive maps that it has.
    var remaining = factors.w;
    while remaining != 0u {
        let which = firstTrailingBit(remaining);
        remaining &= remaining - 1u;
        let entries = vertex_entries(triangle, 4u + which / 2u);
        let second = which % 2u == 1u;
        uvs = mat3x2f(
            select(entries[0].xy, entries[0].zw, second),
            select(entries[1].xy, entries[1].zw, second),
            select(entries[2].xy, entries[2].zw, second),
        );
        // if TOON
        if toon != 0u { uvs = transformed(heap, toon_texture(toon, 1u + which), toon_uvs); }
        // end
        let texel = read_map(triangle, hit, words(heap, material + MATERIAL_MAPS + 1u + which), uvs, which == 3u).rgb;
        if which == 0u {
            surface.normal = bent_normal(triangle, hit, uvs, texel * 2.0 - 1.0, strengths.x);
        } else if which == 1u {
            surface.metallic *= texel.b;
            surface.roughness *= texel.g;
        } else if which == 2u {
            surface.occlusion = mix(1.0, texel.r, strengths.y);
        } else {
            surface.glow *= texel;
        }
    }
    // end
    return surface;
}

// Call it after `surface_of`, for a material that has toon entries.
fn toon_surface(triangle: Triangle, hit: Hit, surface: Surface, to_eye: vec3f) -> Toon {
    let material = triangle.corners.w;
    let at = toon_of(material);
    var texels = array(vec3f(1.0), vec3f(), vec3f(), vec3f(1.0));
    for (var which = SHADE_MAP; which <= RIM_MAP; which++) {
        let texture = toon_texture(at, which);
        if words(heap, texture).x != 0u {
            var uvs = toon_uvs;
            if which == MATCAP {
                let uv = matcap_uv(surface.normal, to_eye);
                uvs = mat3x2f(uv, uv, uv);
            }
            texels[which - SHADE_MAP] = read_map(triangle, hit, words(heap, texture), transformed(heap, texture, uvs), which != SHIFT_MAP).rgb;
        }
    }
    let own = floats(heap, at);
    var shade = own.rgb * texels[0] * tint_of(triangle);
    // if LOOKS
    // Another colour or texture is darkened as much as the material's own.
    let look = look_of(triangle.source.batch.looks, material, triangle.source.row);
    let darker = saturate(own.rgb / max(floats(heap, material).rgb, vec3f(1e-3)));
    shade = select(shade, surface.color * darker, look.w != 0u || bitcast<f32>(look.x) >= 0.0);
    // end
    let shift = own.w + texels[1].r * floats(heap, at + 1u).z;
    return Toon(at, shade, shift, texels[2], texels[3], (triangle.flags & OUTLINE) != 0u);
}

// A chequer from -1 to 1, averaged over a box of side `width` so that it never shimmers.
fn chequer(tiles: vec2f, width: vec2f) -> f32 {
    let before = abs(fract((tiles - 0.5 * width) * 0.5) - 0.5);
    let after = abs(fract((tiles + 0.5 * width) * 0.5) - 0.5);
    let mean = 2.0 * (before - after) / width;
    return mean.x * mean.y;
}

fn ground_at(ray: Ray, depth: f32) -> Surface {
    let position = ray.start + ray.direction * depth;
    let slant = ray.direction.xz / min(ray.direction.y, -1e-7);
    let width = abs(view.ray_x.xz - slant * view.ray_x.y) + abs(view.ray_y.xz - slant * view.ray_y.y);
    let footprint = width * select(depth, 1.0, orthographic()) / (job.samples * view.ground.w) + 1e-3;
    let paving = 1.0 + 0.04 * chequer((position.xz + view.ground.xz) / view.ground.w, footprint);
    return Surface(position, vec3f(0.0, 1.0, 0.0), view.ground_color.rgb * paving, 0.0, 1.0, 1.0, vec3f());
}

fn ground_texture_at(ray: Ray, position: vec3f, depth: f32) -> vec3f {
    let slant = ray.direction.xz / min(ray.direction.y, -1e-7);
    let matrix = uv_matrix(looks, view.pictures.x) * (1.0 / view.ground.w);
    let steps = matrix * (select(depth, 1.0, orthographic()) / job.samples);
    let along_x = steps * (view.ray_x.xz - slant * view.ray_x.y);
    let along_y = steps * (view.ray_y.xz - slant * view.ray_y.y);
    return sample_map(words(looks, view.pictures.x), matrix * position.xz + view.surroundings.xy, along_x, along_y, true).rgb;
}

// The picture is scaled to cover the frame, and cropped about its middle.
fn backdrop_at(sample: vec2f) -> vec3f {
    var map = words(looks, view.pictures.y);
    let size = vec2f(words(heap, map.x).yz);
    let cover = size / vec2f(job.size);
    let step = min(cover.x, cover.y) / size;
    let matrix = uv_matrix(looks, view.pictures.y);
    let uv = 0.5 + (sample - job.jittered * job.samples * view.extent.zw - 0.5 * vec2f(job.size)) * step;
    // Its far side must not bleed in at an edge.
    map = vec4u(map.x, MIRROR, MIRROR, map.w);
    return sample_map(map, matrix * uv + floats(looks, view.pictures.y + 2u).xy, matrix[0] * step.x, matrix[1] * step.y, true).rgb;
}

// The sRGB colour of a triangle, or with a zero key of the ground or the sky.
fn color_of(tile: u32, sample: vec2f, ray: Ray, seen: Seen, solid: bool) -> vec3f {
    let toward = normalize(ray.direction);
    var surface = ground_at(ray, min(seen.depth, 1e15));
    var lift = vec3f();
    var unlit = false;
    var toon: Toon;
    // With no haze, only the ground fades into the horizon.
    var far = length(surface.position.xz) / (60.0 * view.ground.w + 6.0 * view.ground.y);
    if seen.key.y != 0u {
        let triangle = triangle_of(seen.key);
        let hit = hit_on(triangle, ray);
        surface = surface_of(triangle, hit);
        lift = hit.normal;
        unlit = (triangle.flags & UNLIT) != 0u;
        far = 0.0;
        // if TOON
        if toon_of(triangle.corners.w) != 0u { toon = toon_surface(triangle, hit, surface, -toward); }
        // end
    }
    far = select(far, length(surface.position) * view.surroundings.w, view.surroundings.w > 0.0);
    let clarity = select(1.0 / (1.0 + far * far), 0.0, seen.depth == FAR);
    // if GROUND_TEXTURE
    if seen.key.y == 0u && clarity > 0.0 && view.pictures.x != 0u {
        surface.color = ground_texture_at(ray, surface.position, seen.depth);
    }
    // end
    var lit = vec3f();
    var sun = 1.0;
    if clarity > 0.0 {
        var open = 1.0;
        // if SHADOWS
        sun = sunlight(tile, surface.position, lift);
        // end
        // if AMBIENT_OCCLUSION
        open = select(1.0, openness_at(tile, sample, seen.depth), solid);
        // end
        lit = shade(surface, -toward, sun, open);
    }
    // if BACKDROP
    if seen.key.y == 0u && view.pictures.y != 0u {
        let behind = backdrop_at(sample) * view.horizon_color.w;
        // A ground with its own texture fades into the backdrop. Any other only lends it its shade.
        let shaded = behind * (lit + 1e-6) / (shade(surface, -toward, 1.0, 1.0) + 1e-6);
        return to_srgb(mix(behind, select(shaded, tone_map(lit), view.pictures.x != 0u), clarity));
    }
    // end
    let beyond = sky(vec3f(toward.x, select(0.0, toward.y, seen.depth == FAR), toward.z));
    // if TOON
    if toon.at != 0u {
        surface.color = shade_toon(toon, surface, -toward, sun);
        unlit = true;
    }
    // end
    let mapped = tone_map(mix(beyond, lit, select(clarity, 0.0, unlit)));
    return to_srgb(mix(mapped, surface.color, select(0.0, clarity, unlit)));
}

// The nearest see-through fragment that is behind `front`.
fn next_layer(head: u32, front: vec2u) -> vec4u {
    var best = vec4u();
    for (var index = head; index != 0u;) {
        let fragment = words(fragments, index - 1u);
        if nearer(front, fragment.xy) && nearer(fragment.xy, best.xy) { best = fragment; }
        index = fragment.z;
    }
    return best;
}

fn nearer(a: vec2u, b: vec2u) -> bool {
    return a.y > b.y || (a.y == b.y && a.x > b.x);
}

fn ray_of(sample: vec2f) -> Ray {
    return ray_through(sample / job.samples - job.jittered * view.extent.zw);
}

// `sample` is a point in the tile, and `texel` the atlas's that shows `seen`.
fn layered_color(tile: u32, sample: vec2f, texel: vec2u, seen: Seen) -> vec3f {
    let ray = ray_of(sample);
    // if BLENDS
    let head = heads[texel.y * job.pitch + texel.x];
    let hidden_beyond = select(FAR, seen.depth, view.ground_color.w == 2.0);
    var total = vec3f();
    var remaining = 1.0;
    var layer = vec4u(0xffffffffu);
    var count = 0u;
    loop {
        layer = next_layer(head, layer.xy);
        count++;
        let last = layer.y == 0u || count > MOST_LAYERS || key_depth(layer.xy) > hidden_beyond;
        let alpha = select(saturate(bitcast<f32>(layer.w)), 1.0, last);
        let shown = Seen(select(layer.xy, seen.key, last), select(key_depth(layer.xy), seen.depth, last));
        total += remaining * alpha * color_of(tile, sample, ray, shown, last);
        remaining *= 1.0 - alpha;
        if remaining < 0.002 { break; }
    }
    return total;
    // else
    return color_of(tile, sample, ray, seen, true);
    // end
}

// Whether one shading will do for all of a pixel's samples that show the same thing: if it has no
// texture, and the pixel is finer than the edge of a shadow.
fn shades_evenly(seen: Seen) -> bool {
    let fine = pixel_size(seen.depth) < 4.0 * FINEST_TEXEL * view.ground.w;
    let plain = !select(COLOR_MAPS || OTHER_MAPS || TOON, BACKDROP || GROUND_TEXTURE, seen.key.y == 0u);
    return plain && (fine || (seen.depth == FAR && view.forward.w > 200.0));
}

fn same_thing(a: Seen, b: Seen) -> bool {
    return a.key.x == b.key.x && ((a.key.y ^ b.key.y) & 15u) == 0u && (a.key.y == 0u) == (b.key.y == 0u)
        && (a.depth == FAR) == (b.depth == FAR);
}

// Each lane has RUN pixels of a column. It goes on to the next without waiting for its neighbours,
// which may have more things to shade in theirs.
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var pixel = id.xy * vec2u(1u, RUN);
    if any(pixel * SIDE >= job.size) { return; }
    view = load_view(frame, job.first_camera + id.z);
    let corner = tile_corner(id.z, job.size);
    let end = min(pixel.y + RUN, job.size.y / SIDE);
    var total = vec3f();
    var index = 0u;
    // With SHARING, a bit for each sample that has its colour.
    var done = 0u;
    loop {
        let sample = pixel * SIDE + vec2u(index % SIDE, index / SIDE);
        var seen = seen_at(corner + sample, ray_of(vec2f(sample) + 0.5));
        var sum = vec4f(vec2f(sample) + 0.5, seen.depth, 1.0);
        // if SHARING
        done |= 1u << index;
        for (var later = index + 1u; later < select(0u, SIDE * SIDE, shades_evenly(seen)); later++) {
            let other = pixel * SIDE + vec2u(later % SIDE, later / SIDE);
            let also = seen_at(corner + other, ray_of(vec2f(other) + 0.5));
            if (done & (1u << later)) == 0u && same_thing(seen, also) {
                sum += vec4f(vec2f(other) + 0.5, also.depth, 1.0);
                done |= 1u << later;
            }
        }
        seen.depth = select(sum.z / sum.w, FAR, seen.depth == FAR);
        index = firstTrailingBit(~done);
        // else
        index++;
        // end
        total += sum.w * layered_color(id.z, sum.xy / sum.w, corner + sample, seen);
        if index >= SIDE * SIDE {
            textureStore(shaded, tile_corner(id.z, job.size / SIDE) + pixel, vec4f(total / f32(SIDE * SIDE), 1.0));
            pixel.y++;
            if RUN == 1u || pixel.y >= end { break; }
            total = vec3f();
            index = 0u;
            done = 0u;
        }
    }
}

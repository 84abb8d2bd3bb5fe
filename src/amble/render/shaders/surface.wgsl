// Draws deformed vertices for the shadow, label and colour passes.

struct Material {
    base_color: vec4f,
    emissive: vec4f,  // w is the alpha below which a pixel is cut out
    factors: vec4f,  // metallic, roughness, normal scale, occlusion strength
}

// A position and a packed normal, in model space, from the skin pass.
@group(1) @binding(0) var<storage, read> vertices: array<vec4u>;
@group(1) @binding(1) var<storage, read> previous_vertices: array<vec4u>;
@group(1) @binding(2) var<storage, read> tangents: array<u32>;

@group(2) @binding(0) var<uniform> material: Material;
@group(2) @binding(1) var color_map: texture_2d<f32>;
@group(2) @binding(2) var color_sampler: sampler;
@group(2) @binding(3) var normal_map: texture_2d<f32>;
@group(2) @binding(4) var normal_sampler: sampler;
@group(2) @binding(5) var metal_map: texture_2d<f32>;
@group(2) @binding(6) var metal_sampler: sampler;
@group(2) @binding(7) var occlusion_map: texture_2d<f32>;
@group(2) @binding(8) var occlusion_sampler: sampler;
@group(2) @binding(9) var emissive_map: texture_2d<f32>;
@group(2) @binding(10) var emissive_sampler: sampler;

struct Input {
    @builtin(vertex_index) index: u32,
    @location(0) color: vec4f,
    @location(1) color_normal_uv: vec4f,
    @location(2) metal_occlusion_uv: vec4f,
    @location(3) emissive_uv: vec2f,
    // The rest is per instance: the rows of this frame's and the last frame's model matrix...
    @location(4) x: vec4f,
    @location(5) y: vec4f,
    @location(6) z: vec4f,
    @location(7) previous_x: vec4f,
    @location(8) previous_y: vec4f,
    @location(9) previous_z: vec4f,
    @location(10) tint: vec3f,
    // ...and its first vertex, whether it has previous ones, and its id.
    @location(11) tags: vec3i,
}

fn deformed(in: Input) -> vec4u {
    return vertices[u32(in.tags.x) + in.index];
}

fn placed(in: Input, vertex: vec4u) -> vec3f {
    return vec4f(bitcast<vec3f>(vertex.xyz), 1.0) * mat3x4f(in.x, in.y, in.z);
}

fn placed_normal(in: Input, vertex: vec4u) -> vec3f {
    return unit(carry_normal(in.x.xyz, in.y.xyz, in.z.xyz, unpack_direction(vertex.w)));
}

fn base_color(color: vec4f, uv: vec2f) -> vec4f {
    if COLOR_MAP {
        return material.base_color * color * textureSample(color_map, color_sampler, uv);
    }
    return material.base_color * color;
}

// The surface's own normal, on the side that is seen.
fn facing_normal(position: vec3f, normal: vec3f, front: bool) -> vec3f {
    if FLAT {
        let face = cross(unit(dpdy(position)), unit(dpdx(position)));
        return unit(faceForward(face, -direction_to_eye(position), face));
    }
    return unit(select(-normal, normal, front));
}

// Shadows. `view.clip` is the map's.

struct Caster {
    @builtin(position) clip: vec4f,
    @location(0) uv_alpha: vec3f,
}

@vertex
fn shadow_vertex(in: Input) -> Caster {
    let clip = view.clip * vec4f(placed(in, deformed(in)), 1.0);
    return Caster(clip, vec3f(in.color_normal_uv.xy, in.color.a));
}

@fragment
fn shadow_fragment(in: Caster) {
    if base_color(vec4f(in.uv_alpha.z), in.uv_alpha.xy).a < material.emissive.w {
        discard;
    }
}

// Labels

struct Labelled {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) previous: vec3f,
    @location(2) normal: vec3f,
    @location(3) uv_alpha: vec3f,
    @location(4) @interpolate(flat) id: i32,
}

@vertex
fn labels_vertex(in: Input) -> Labelled {
    let vertex = deformed(in);
    var before = vertex.xyz;
    if in.tags.y != 0 {
        before = previous_vertices[u32(in.tags.x) + in.index].xyz;
    }
    let position = placed(in, vertex);
    return Labelled(
        view.clip * vec4f(position, 1.0),
        position,
        vec4f(bitcast<vec3f>(before), 1.0) * mat3x4f(in.previous_x, in.previous_y, in.previous_z),
        placed_normal(in, vertex),
        vec3f(in.color_normal_uv.xy, in.color.a),
        in.tags.z,
    );
}

@fragment
fn labels_fragment(in: Labelled, @builtin(front_facing) front: bool) -> Labels {
    let normal = facing_normal(in.position, in.normal, front);
    if CUT_OUT && base_color(vec4f(in.uv_alpha.z), in.uv_alpha.xy).a < material.emissive.w {
        discard;
    }
    let moved = pixels_moved(view.clip * vec4f(in.position, 1.0), view.previous_clip * vec4f(in.previous, 1.0));
    let depths = vec2f(dot(in.position, view.forward.xyz), dot(in.previous, view.previous_forward.xyz));
    return labels(moved, depths, normal, in.id);
}

// Colour

struct Shaded {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(3) color_normal_uv: vec4f,
    @location(4) metal_occlusion_uv: vec4f,
    @location(5) emissive_uv: vec2f,
    @location(6) tangent: vec4f,
}

@vertex
fn color_vertex(in: Input) -> Shaded {
    let vertex = deformed(in);
    let position = placed(in, vertex);
    let clip = view.clip * vec4f(position, 1.0);
    let jitter = view.size.zw / view.size.xy * vec2f(2.0, -2.0);
    var tangent = vec4f();
    if NORMAL_MAP && TANGENTS {
        let word = tangents[u32(in.tags.x) + in.index];
        let along = unit(vec4f(unpack_direction(word), 0.0) * mat3x4f(in.x, in.y, in.z));
        tangent = vec4f(along, (1.0 - 2.0 * f32(word & 1u)) * handedness(in.x.xyz, in.y.xyz, in.z.xyz));
    }
    return Shaded(
        vec4f(clip.xy + jitter * clip.w, clip.zw),
        position,
        placed_normal(in, vertex),
        in.color * vec4f(in.tint, 1.0),
        in.color_normal_uv,
        in.metal_occlusion_uv,
        in.emissive_uv,
        tangent,
    );
}

fn mapped_normal(in: Shaded, normal: vec3f, front: bool) -> vec3f {
    let uv = in.color_normal_uv.zw;
    let side = select(-1.0, 1.0, front);
    var along = side * in.tangent.xyz;
    var sense = side * in.tangent.w;
    if !TANGENTS {
        // The directions in which u grows and v falls, from their change across the pixel.
        let area = dpdx(uv.x) * dpdy(uv.y) - dpdy(uv.x) * dpdx(uv.y);
        let flip = side * select(-1.0, 1.0, area >= 0.0);
        along = unit(dpdx(in.position) * dpdy(uv.y) - dpdy(in.position) * dpdx(uv.y)) * flip;
        let upward = (dpdx(in.position) * dpdy(uv.x) - dpdy(in.position) * dpdx(uv.x)) * flip;
        sense = dot(cross(normal, along), upward);
    }
    along = unit(along - normal * dot(normal, along));
    let upward = cross(normal, along) * select(-1.0, 1.0, sense >= 0.0);
    let bent = textureSample(normal_map, normal_sampler, uv).xyz * 2.0 - 1.0;
    return unit((along * bent.x + upward * bent.y) * material.factors.z + normal * bent.z);
}

@fragment
fn color_fragment(in: Shaded, @builtin(front_facing) front: bool) -> @location(0) vec4f {
    let base = base_color(in.color, in.color_normal_uv.xy);
    let normal = facing_normal(in.position, in.normal, front);
    var surface = Surface(in.position, normal, base.rgb, material.factors.x, material.factors.y, 1.0);
    var glow = material.emissive.rgb;
    if NORMAL_MAP {
        surface.normal = mapped_normal(in, normal, front);
    }
    if OTHER_MAPS {
        let metal = textureSample(metal_map, metal_sampler, in.metal_occlusion_uv.xy);
        let open = textureSample(occlusion_map, occlusion_sampler, in.metal_occlusion_uv.zw).r;
        surface.metallic *= metal.b;
        surface.roughness *= metal.g;
        surface.occlusion = mix(1.0, open, material.factors.w);
        glow *= textureSample(emissive_map, emissive_sampler, in.emissive_uv).rgb;
    }
    if CUT_OUT && base.a < material.emissive.w {
        discard;
    }
    var color = base.rgb;
    if !UNLIT {
        color = tone_map(shade(surface, sunlight(in.position, normal)) + glow);
    }
    return vec4f(to_srgb(color), select(1.0, base.a, BLEND));
}

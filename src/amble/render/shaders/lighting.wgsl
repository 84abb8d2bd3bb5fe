// Metallic-roughness lighting by the sun, the sky and the scene's lights, and tone mapping.

struct Light {
    position: vec4f,  // w is 0 for a directional light
    direction: vec4f,  // w is 1 / range, or 0
    color: vec4f,
    cone: vec4f,  // the scale and offset that take a cosine to a spot's strength
}

struct Surface {
    position: vec3f,
    normal: vec3f,
    color: vec3f,
    metallic: f32,
    roughness: f32,
    occlusion: f32,
}

@group(0) @binding(1) var<storage, read> lights: array<Light>;
@group(0) @binding(2) var shadow_map: texture_depth_2d_array;
@group(0) @binding(3) var shadow_sampler: sampler_comparison;

fn sky(height: f32) -> vec3f {
    let below_zenith = 1.0 - saturate(height);
    let squared = below_zenith * below_zenith;
    return mix(view.sky_color.rgb, view.horizon_color.rgb, squared * squared * below_zenith);
}

// The light from around `direction`, from a mirror's view at blur 0 to a whole hemisphere at 1.
fn surroundings(direction: vec3f, blur: f32) -> vec3f {
    let overhead = mix(view.sky_color.rgb, view.horizon_color.rgb, 0.55);
    let sunlit = view.sun_color.rgb * max(view.to_sun.y, 0.0) / PI;
    let below = view.ground_color.rgb * (0.6 * sunlit + overhead * view.sky_color.w);
    let above = mix(sky(direction.y), overhead, blur) * view.sky_color.w;
    let spread = 0.03 + blur;
    return mix(below, above, saturate(0.5 + 0.5 * direction.y / spread));
}

// How much of the sun reaches a point. The ground casts no shadow, and passes a zero normal.
fn sunlight(position: vec3f, normal: vec3f) -> f32 {
    // Lifting the point off its surface keeps the filter's outer taps from shading it.
    let facing = saturate(dot(normal, view.to_sun.xyz));
    let lift = normal * (0.5 + 2.5 * sqrt(1.0 - facing * facing));
    let far = (view.shadow_clip * vec4f(position + lift * view.shadow.x, 1.0)).xyz;
    let near = (view.near_shadow_clip * vec4f(position + lift * view.shadow.y, 1.0)).xyz;
    let strength = saturate(5.0 - 5.0 * dot(position, view.forward.xyz) / view.shadow.w);
    let nearness = select(saturate(9.9 - 10.0 * max(abs(near.x), abs(near.y))), 0.0, view.shadow.y == 0.0);
    if view.shadow.x == 0.0 || max(abs(far.x), abs(far.y)) >= 1.0 || strength == 0.0 {
        return 1.0;
    }
    // The second round is needed only where one map fades into the other.
    var lit = 0.0;
    for (var layer = i32(nearness == 1.0); layer <= i32(nearness > 0.0); layer++) {
        lit += filtered(select(far, near, layer == 1), layer) * select(1.0 - nearness, nearness, layer == 1);
    }
    return mix(1.0, lit, strength);
}

// A 5 x 5 tent filter, made of nine bilinear taps.
fn filtered(clip: vec3f, layer: i32) -> f32 {
    let step = view.shadow.z;
    let texel = (clip.xy * vec2f(0.5, -0.5) + 0.5) / step + 0.5;
    let f = fract(texel);
    let corner = floor(texel) - 0.5;
    let weights = mat3x2f(4.0 - 3.0 * f, vec2f(7.0), 1.0 + 3.0 * f);
    let before = (corner + (3.0 - 2.0 * f) / weights[0] - 2.0) * step;
    let middle = (corner + (3.0 + f) / 7.0) * step;
    let after = (corner + f / weights[2] + 2.0) * step;
    let across = vec3f(before.x, middle.x, after.x);
    let depth = max(clip.z, 0.0);
    let rows = mat3x3f(
        taps(across, before.y, layer, depth),
        taps(across, middle.y, layer, depth),
        taps(across, after.y, layer, depth),
    );
    let spread = transpose(weights);
    return dot(spread[0], rows * spread[1]) / 144.0;
}

fn taps(across: vec3f, down: f32, layer: i32, depth: f32) -> vec3f {
    return vec3f(
        textureSampleCompareLevel(shadow_map, shadow_sampler, vec2f(across.x, down), layer, depth),
        textureSampleCompareLevel(shadow_map, shadow_sampler, vec2f(across.y, down), layer, depth),
        textureSampleCompareLevel(shadow_map, shadow_sampler, vec2f(across.z, down), layer, depth),
    );
}

fn fifth_power(x: f32) -> f32 {
    return x * x * x * x * x;
}

// Lambert plus GGX, with height-correlated masking and Schlick's Fresnel term.
fn reflected(surface: Surface, to_eye: vec3f, to_light: vec3f) -> vec3f {
    let half = unit(to_eye + to_light);
    let lit = saturate(dot(surface.normal, to_light));
    let seen = max(dot(surface.normal, to_eye), 1e-3);
    let aligned = saturate(dot(surface.normal, half));
    let alpha = max(surface.roughness * surface.roughness, 0.004);
    let a2 = alpha * alpha;
    let lobe = aligned * aligned * (a2 - 1.0) + 1.0;
    let masking = lit * sqrt(mix(seen * seen, 1.0, a2)) + seen * sqrt(mix(lit * lit, 1.0, a2));
    let head_on = mix(vec3f(0.04), surface.color, surface.metallic);
    let fresnel = mix(head_on, vec3f(1.0), fifth_power(1.0 - saturate(dot(to_eye, half))));
    let diffuse = (1.0 - fresnel) * surface.color * (1.0 - surface.metallic);
    return (diffuse + fresnel * a2 / (2.0 * lobe * lobe * masking)) * lit / PI;
}

fn direction_to_eye(position: vec3f) -> vec3f {
    return -unit(select(position, view.forward.xyz, view.forward.w != 0.0));
}

fn lamplight(surface: Surface, to_eye: vec3f) -> vec3f {
    var total = vec3f();
    for (var i = 0u; i < u32(view.sun_color.w); i++) {
        let light = lights[i];
        var to_light = -light.direction.xyz;
        var strength = 1.0;
        if light.position.w != 0.0 {
            let offset = light.position.xyz - surface.position;
            let squared = max(dot(offset, offset), 1e-8);
            let near_range = squared * light.direction.w * light.direction.w;
            to_light = unit(offset);
            let cone = saturate(dot(light.direction.xyz, -to_light) * light.cone.x + light.cone.y);
            strength = cone * cone * saturate(1.0 - near_range * near_range) / squared;
        }
        total += reflected(surface, to_eye, to_light) * light.color.rgb * strength;
    }
    return total;
}

// `sun` is how much of the sun reaches the surface.
fn shade(surface: Surface, sun: f32) -> vec3f {
    let to_eye = direction_to_eye(surface.position);
    let head_on = mix(vec3f(0.04), surface.color, surface.metallic);
    let grazing = max(vec3f(1.0 - surface.roughness), head_on);
    let fresnel = mix(head_on, grazing, fifth_power(1.0 - saturate(dot(surface.normal, to_eye))));
    let mirrored = surroundings(reflect(-to_eye, surface.normal), surface.roughness);
    let scattered = surroundings(surface.normal, 1.0) * surface.color * (1.0 - surface.metallic);
    let ambient = mix(scattered, mirrored, fresnel) * surface.occlusion;
    let direct = reflected(surface, to_eye, view.to_sun.xyz) * view.sun_color.rgb * sun;
    return ambient + direct + lamplight(surface, to_eye);
}

// Leaves colours as they are up to a knee, then rolls them off towards white, keeping their hue.
fn tone_map(light: vec3f) -> vec3f {
    const KNEE = 0.76;
    let darkest = min(light.r, min(light.g, light.b)) * view.horizon_color.w;
    // Takes off the 4% that every surface reflects, which would wash out its base colour.
    let toe = min(darkest, 0.08);
    let color = light * view.horizon_color.w - (toe - 6.25 * toe * toe);
    let peak = max(KNEE, max(color.r, max(color.g, color.b)));
    let rolled = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3f(rolled), color * rolled / peak, 1.0 / (0.15 * (peak - rolled) + 1.0));
}

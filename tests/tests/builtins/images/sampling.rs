//! Reads with every sampler and writes, for every type of image, against the specification's formulas.

use ferrocl_tests::in_own_process;

use super::*;
use crate::samples;

const ONE_FLOAT: cl_image_format = format(CL_R, CL_FLOAT);

#[derive(Clone, Copy, Debug)]
struct Sampler {
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
}

impl Sampler {
    fn all() -> impl Iterator<Item = Self> {
        let clamping = [CL_ADDRESS_CLAMP, CL_ADDRESS_CLAMP_TO_EDGE].map(|mode| [(false, mode), (true, mode)]);
        let modes =
            clamping.into_iter().flatten().chain([(true, CL_ADDRESS_REPEAT), (true, CL_ADDRESS_MIRRORED_REPEAT)]);
        modes.flat_map(|(normalized, addressing)| {
            [CL_FILTER_NEAREST, CL_FILTER_LINEAR].map(|filter| Self { normalized, addressing, filter })
        })
    }

    /// The texels that a coordinate selects on an axis, with their weights. The border is left out, being zero.
    fn taps(self, coordinate: f32, size: usize) -> Vec<(usize, f32)> {
        let end = size as f32;
        let position = match self.addressing {
            CL_ADDRESS_REPEAT => (coordinate - coordinate.floor()) * end,
            CL_ADDRESS_MIRRORED_REPEAT => (coordinate - 2.0 * (coordinate / 2.0).round_ties_even()).abs() * end,
            _ if self.normalized => coordinate * end,
            _ => coordinate,
        };
        let (first, weight) = match self.filter {
            CL_FILTER_NEAREST => (position.floor(), 0.0),
            _ => ((position - 0.5).floor(), (position - 0.5).rem_euclid(1.0)),
        };
        let address = |index: f32| match self.addressing {
            CL_ADDRESS_CLAMP => (0.0..end).contains(&index).then_some(index),
            CL_ADDRESS_REPEAT => Some(index.rem_euclid(end)),
            _ => Some(index.clamp(0.0, end - 1.0)),
        };
        let taps = [(first, 1.0 - weight), (first + 1.0, weight)];
        taps.into_iter().filter_map(|(index, weight)| Some((address(index)? as usize, weight))).collect()
    }

    fn sample(self, shape: Shape, texels: &[f32], point: [f32; 4]) -> f32 {
        let layer = |axis: usize| (point[axis].round_ties_even() as usize).min(shape.size[axis] - 1);
        let [xs, ys, zs] = [0, 1, 2].map(|axis| match axis < shape.dimensions {
            true => self.taps(point[axis], shape.size[axis]),
            false => vec![(layer(axis), 1.0)],
        });
        let row = |y, z| xs.iter().map(|&(x, weight)| weight * texels[shape.index([x, y, z])]).sum::<f32>();
        let plane = |z| ys.iter().map(|&(y, weight)| weight * row(y, z)).sum::<f32>();
        zs.iter().map(|&(z, weight)| weight * plane(z)).sum()
    }
}

/// Distinct, and none equal to the border.
fn texels(shape: Shape) -> Vec<f32> {
    (1..=shape.length()).map(|index| index as f32).collect()
}

/// Samples at `points`, which the kernel converts to the type `coordinates`.
fn check(shape: Shape, coordinates: &str, points: &[[f32; 4]], samplers: impl Iterator<Item = Sampler>) {
    let (client, texels) = (Client::new(), texels(shape));
    let kernel = client.kernel(format!(
        "kernel void sample(global float *results, {} image, sampler_t sampler, global float4 *points) {{
            size_t i = get_global_id(0);
            results[i] = read_imagef(image, sampler, convert_{coordinates}(points[i]).{}).x;
        }}",
        shape.name,
        shape.swizzle()
    ));
    let image = image_of(&client, ONE_FLOAT, shape, &texels);
    let (buffer, results) = (client.buffer(points), client.zeroed::<f32>(points.len()));
    for sampler in samplers {
        let object = try_sampler(&client, sampler.normalized, sampler.addressing, sampler.filter).unwrap();
        client.launch(&kernel, &[&results, &image, &object, &buffer], &[points.len()], None);
        for (found, &point) in client.read(&results).into_iter().zip(points) {
            let expected = sampler.sample(shape, &texels, point);
            assert!((found - expected).abs() < 1e-4, "{shape:?} {sampler:x?} at {point:?}: {found} for {expected}");
        }
    }
}

#[test]
fn every_sampler_follows_the_formulas() {
    for tier in ["quick", "wide"] {
        in_own_process(&[("FERROCL_TIER", tier)], || {
            // Sixteenths are exact, and include the edges between texels.
            let points = |range: std::ops::Range<i16>, step: f32| {
                let points = samples([(); 4].map(|()| range.clone()), 512).into_iter();
                points.map(|point| point.map(|steps| f32::from(steps) * step)).collect::<Vec<_>>()
            };
            for shape in SHAPES {
                let normalized = |wanted| Sampler::all().filter(move |sampler| sampler.normalized == wanted);
                check(shape, "float4", &points(-36..52, 1.0 / 16.0), normalized(true));
                check(shape, "float4", &points(-32..160, 1.0 / 16.0), normalized(false));
                let nearest = normalized(false).filter(|sampler| sampler.filter == CL_FILTER_NEAREST);
                check(shape, "int4", &points(-2..10, 1.0), nearest);
            }
        });
    }
}

#[test]
fn any_coordinate_reads_a_texel_or_the_border() {
    let (client, texels) = (Client::new(), [7_f32; 120]);
    let wild = proptest::sample::select(vec![f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 3e38, -3e9, 3e9, -1e-30, 0.5]);
    let points = client.buffer(&samples([(); 4].map(|()| wild.clone()), 512));
    let kernel = client.kernel(
        "kernel void sample(global float4 *results, image3d_t image, sampler_t sampler, global float4 *points) {
            float4 point = points[get_global_id(0)];
            int4 whole = convert_int4_sat(point);
            results[get_global_id(0)] = (float4)(read_imagef(image, sampler, point).x,
                read_imagef(image, sampler, whole).x, read_imagef(image, whole).x, 0);
        }",
    );
    let (image, results) = (image_of(&client, ONE_FLOAT, VOLUME, &texels), client.zeroed::<f32>(4 * 512));
    let unchecked = Sampler { normalized: false, addressing: CL_ADDRESS_NONE, filter: CL_FILTER_LINEAR };
    for sampler in Sampler::all().chain([unchecked]) {
        let object = try_sampler(&client, sampler.normalized, sampler.addressing, sampler.filter).unwrap();
        client.launch(&kernel, &[&results, &image, &object, &points], &[512], None);
        assert!(client.read(&results).iter().all(|value| (0.0..7.001).contains(value)), "{sampler:x?}");
    }
}

#[test]
fn a_read_write_image_is_updated_in_place_and_writes_outside_it_are_dropped() {
    for tier in ["quick", "wide"] {
        in_own_process(&[("FERROCL_TIER", tier)], || {
            let client = Client::new();
            for shape in SHAPES {
                let (name, swizzle) = (shape.name, shape.swizzle());
                let source = format!(
                    "kernel void negate(read_write {name} image) {{
                        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                        write_imagef(image, (at - 1).{swizzle}, -read_imagef(image, (at - 1).{swizzle}));
                    }}"
                );
                let kernel = client.kernel_named(&client.build(source, "-cl-std=CL3.0"), "negate");
                let image = image_of(&client, ONE_FLOAT, shape, &texels(shape));
                client.launch(&kernel, &[&image], &shape.size.map(|size| if size > 1 { size + 2 } else { 1 }), None);
                let negated: Vec<_> = texels(shape).into_iter().map(|texel| -texel).collect();
                assert_eq!(contents::<f32>(&client, &image, shape, shape.length()), negated, "{name}");
            }
        });
    }
}

#[test]
fn a_kernel_can_ask_about_an_image() {
    let client = Client::new();
    let kernel = client.kernel(
        "kernel void ask(global int8 *answers, image3d_t volume, image2d_array_t planes) {
            *answers = (int8)(get_image_dim(volume).xyz, get_image_dim(planes), get_image_array_size(planes),
                get_image_channel_order(volume) == CLK_R, get_image_channel_data_type(planes) == CLK_SNORM_INT16);
        }",
    );
    let volume = empty_image(&client, ONE_FLOAT, VOLUME);
    let planes = empty_image(&client, format(CL_RG, CL_SNORM_INT16), Shape { size: [2, 4, 6], ..PLANES });
    let answers = client.zeroed::<i32>(8);
    client.launch(&kernel, &[&answers, &volume, &planes], &[1], None);
    assert_eq!(client.read(&answers), [8, 5, 3, 2, 4, 6, 1, 1]);
}

//! sRGB images store three of their channels along a curve, and are filtered after it has been undone.

use super::*;

const ROW: Shape = Shape { size: [256, 1, 1], ..PLANE };

fn linear(level: u8) -> f64 {
    let stored = f64::from(level) / 255.0;
    if stored > 0.04045 { ((stored + 0.055) / 1.055).powf(2.4) } else { stored / 12.92 }
}

#[test]
fn every_level_is_read_filtered_written_and_filled() {
    let client = Client::new();
    let kernel = client.kernel(
        "kernel void copy(image2d_t from, write_only image2d_t to, global float4 *read, global float *between) {
            const sampler_t filter = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
            int2 at = (int2)(get_global_id(0), 0);
            write_imagef(to, at, read[at.x] = read_imagef(from, at));
            between[at.x] = read_imagef(from, filter, (float2)(at.x + 1, 0.5f)).y;
        }",
    );
    let texels = Vec::from_iter((0..=255_u8).map(|level| [level, level.wrapping_mul(101), !level, level]));
    for (order, [red, blue]) in [(CL_sRGBA, [0, 2]), (CL_sBGRA, [2, 0])] {
        let format = format(order, CL_UNORM_INT8);
        let (from, to) = (image_of(&client, format, ROW, &texels), empty_image(&client, format, ROW));
        let (read, between) = (client.zeroed::<[f32; 4]>(256), client.zeroed::<f32>(256));
        client.launch(&kernel, &[&from, &to, &read, &between], &[256], None);
        assert_eq!(contents::<[u8; 4]>(&client, &to, ROW, 256), texels);

        let (colors, between, filled) = (client.read(&read), client.read(&between), empty_image(&client, format, ROW));
        for (x, (texel, color)) in texels.iter().zip(colors).enumerate() {
            let halfway = (linear(texel[1]) + linear(texels[255.min(x + 1)][1])) / 2.0;
            let expected = [linear(texel[red]), linear(texel[1]), linear(texel[blue]), f64::from(texel[3]) / 255.0];
            let mut pairs = color.into_iter().zip(expected).chain([(between[x], halfway)]);
            assert!(pairs.all(|(found, exact)| (f64::from(found) - exact).abs() < 1e-6), "{texel:?} gave {color:?}");
            fill(&client, &filled, color, [x, 0, 0], [1; 3]);
        }
        assert_eq!(contents::<[u8; 4]>(&client, &filled, ROW, 256), texels);
    }
}

#[test]
fn an_image_can_be_seen_without_its_curve() {
    let client = Client::new();
    let texels = Vec::from_iter((0..=255_u8).map(|level| [level; 4]));
    let curved = image_of(&client, format(CL_sRGBA, CL_UNORM_INT8), ROW, &texels);
    let description = cl_image_desc { buffer: *curved, ..ROW.description() };
    let view = |order| try_image(&client, 0, format(order, CL_UNORM_INT8), description, null::<u8>());
    assert_eq!(contents::<[u8; 4]>(&client, &view(CL_RGBA).unwrap(), ROW, 256), texels);
    assert_eq!(view(CL_BGRA).err(), Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR));
}

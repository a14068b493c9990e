//! Every format stores and returns colors as the specification's conversion rules say.

use ferrocl_tests::in_own_process;
use half::f16;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::samples;

enum Channel {
    Normalized { least: f64, most: f64 },
    Signed { most: f64 },
    Unsigned { most: f64 },
    Half,
    Float,
}

/// A channel's meaning, and its size in bytes.
fn channel(format: cl_image_format) -> (Channel, usize) {
    match format.image_channel_data_type {
        CL_SNORM_INT8 => (Channel::Normalized { least: -128.0, most: 127.0 }, 1),
        CL_SNORM_INT16 => (Channel::Normalized { least: -32768.0, most: 32767.0 }, 2),
        CL_UNORM_INT8 => (Channel::Normalized { least: 0.0, most: 255.0 }, 1),
        CL_UNORM_INT16 => (Channel::Normalized { least: 0.0, most: 65535.0 }, 2),
        CL_SIGNED_INT8 => (Channel::Signed { most: i8::MAX.into() }, 1),
        CL_SIGNED_INT16 => (Channel::Signed { most: i16::MAX.into() }, 2),
        CL_SIGNED_INT32 => (Channel::Signed { most: i32::MAX.into() }, 4),
        CL_UNSIGNED_INT8 => (Channel::Unsigned { most: u8::MAX.into() }, 1),
        CL_UNSIGNED_INT16 => (Channel::Unsigned { most: u16::MAX.into() }, 2),
        CL_UNSIGNED_INT32 => (Channel::Unsigned { most: u32::MAX.into() }, 4),
        CL_HALF_FLOAT => (Channel::Half, 2),
        CL_FLOAT => (Channel::Float, 4),
        other => panic!("the tests do not know channel type {other:#x}"),
    }
}

/// For each stored channel, its place in RGBA.
fn components(format: cl_image_format) -> &'static [usize] {
    match format.image_channel_order {
        CL_R | CL_INTENSITY | CL_LUMINANCE => &[0],
        CL_A => &[3],
        CL_RG => &[0, 1],
        CL_RGBA => &[0, 1, 2, 3],
        CL_BGRA => &[2, 1, 0, 3],
        CL_ARGB => &[3, 0, 1, 2],
        other => panic!("the tests do not know channel order {other:#x}"),
    }
}

impl Channel {
    /// The suffix of the built-ins that apply, and their element type.
    fn built_in(&self) -> (&'static str, &'static str) {
        match self {
            Self::Signed { .. } => ("i", "int"),
            Self::Unsigned { .. } => ("ui", "uint"),
            _ => ("f", "float"),
        }
    }

    /// The bits of color components, in and out of the channel's range.
    fn components(&self) -> BoxedStrategy<u32> {
        if self.built_in().0 != "f" {
            return (any::<i32>(), 0..32_u32).prop_map(|(bits, shift)| (bits >> shift).cast_unsigned()).boxed();
        }
        let edges = select(vec![0.0, 1.0, -1.0, 1e-6, 1e20, f32::INFINITY, f32::NEG_INFINITY]);
        prop_oneof![4 => -1.2_f32..1.2, 1 => edges].prop_map(f32::to_bits).boxed()
    }

    /// What is stored for a component, and what is then read.
    fn convert(&self, bits: u32) -> (i64, f64) {
        let (float, whole) = (f32::from_bits(bits), |x: f64| (x as i64, x));
        match *self {
            Self::Normalized { least, most } => {
                let level = f64::from((float * most as f32).round_ties_even()).clamp(least, most);
                (level as i64, (level / most).max(-1.0))
            }
            Self::Signed { most } => whole(f64::from(bits.cast_signed()).clamp(-most - 1.0, most)),
            Self::Unsigned { most } => whole(f64::from(bits).min(most)),
            Self::Half => (f16::from_f32(float).to_bits().into(), f16::from_f32(float).into()),
            Self::Float => (bits.into(), float.into()),
        }
    }
}

fn supported_formats(client: &Client) -> Vec<cl_image_format> {
    let (mut formats, mut count) = (vec![format(0, 0); 256], 0);
    let (context, list) = (*client.context, formats.as_mut_ptr());
    assert_eq!(cl!(clGetSupportedImageFormats(context, 0, ROW.object_type, 256, list, &mut count)), CL_SUCCESS);
    formats.truncate(count as usize);
    formats
}

const ROW: Shape = Shape { size: [64, 1, 1], ..LINE };

fn check(client: &Client, format: cl_image_format) {
    let ((channel, bytes), components) = (channel(format), components(format));
    let colors = samples([(); 4].map(|()| channel.components()), ROW.length());
    let stored = colors.iter().flat_map(|color| components.iter().map(|&place| channel.convert(color[place]).0));
    let stored: Vec<u8> = stored.flat_map(|level| level.to_le_bytes().into_iter().take(bytes)).collect();

    let filled = empty_image(client, format, ROW);
    colors.iter().enumerate().for_each(|(x, &color)| fill(client, &filled, color, [x, 0, 0], [1; 3]));
    assert_eq!(contents::<u8>(client, &filled, ROW, stored.len()), stored, "filling {format:x?}");

    let (suffix, element) = channel.built_in();
    let kernel = client.kernel(format!(
        "kernel void convert(write_only image1d_t to, global {element}4 *colors, image1d_t from, global double4 *read) {{
            int x = get_global_id(0);
            write_image{suffix}(to, x, colors[x]);
            read[x] = convert_double4(read_image{suffix}(from, x));
        }}"
    ));
    let (written, read) = (empty_image(client, format, ROW), client.zeroed::<[f64; 4]>(ROW.length()));
    client.launch(&kernel, &[&written, &client.buffer(&colors), &filled, &read], &[ROW.length()], None);
    assert_eq!(contents::<u8>(client, &written, ROW, stored.len()), stored, "writing {format:x?}");

    for (found, color) in client.read(&read).into_iter().zip(colors) {
        let mut expected = [0.0, 0.0, 0.0, 1.0];
        components.iter().for_each(|&place| expected[place] = channel.convert(color[place]).1);
        match format.image_channel_order {
            CL_INTENSITY => expected = [expected[0]; 4],
            CL_LUMINANCE => expected = [expected[0], expected[0], expected[0], 1.0],
            _ => {}
        }
        let may_round = |x: f64| matches!(channel, Channel::Normalized { .. }) && x.abs() != 1.0;
        let is_close = |(found, x): (f64, f64)| found == x || may_round(x) && (found / x - 1.0).abs() < 1.2e-7;
        assert!(found.into_iter().zip(expected).all(is_close), "{format:x?} gave {found:?} for {expected:?}");
    }
}

#[test]
fn every_format_is_filled_written_and_read() {
    for tier in ["quick", "wide"] {
        in_own_process(&[("FERROCL_TIER", tier)], || {
            let client = Client::new();
            let formats = supported_formats(&client);
            assert_eq!(formats.len(), 4 * 12 + 2 * 4 + 2 * 6 + 2);
            let is_linear = |format: &cl_image_format| ![CL_sRGBA, CL_sBGRA].contains(&format.image_channel_order);
            formats.into_iter().filter(is_linear).for_each(|format| check(&client, format));
        });
    }
}

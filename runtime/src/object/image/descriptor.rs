//! What a kernel knows of an image. The library's `image/descriptor.h` reads it.

use super::format::{ChannelOrder, Encoding};
use super::{Format, Layout};
use crate::object::Memory;

const FORMAT_SIGNED: u32 = 0x10;
const FORMAT_FLOATING: u32 = 0x20;
const FORMAT_BGRA: u32 = 0x40;
const FORMAT_ARGB: u32 = 0x80;
const FORMAT_LARGE: u32 = 0x100;
const FORMAT_ALPHA: u32 = 0x200;
const FORMAT_INTENSITY: u32 = 0x400;
const FORMAT_LUMINANCE: u32 = 0x800;
const FORMAT_SRGB: u32 = 0x1000;

#[repr(C)]
pub(super) struct Descriptor {
    /// All that a launch is specialised on.
    pub(super) format: u32,
    extent: [u32; 3],
    data: usize,
    row_pitch: usize,
    slice_pitch: usize,
    channel_order: u32,
    channel_type: u32,
}

impl Descriptor {
    pub(super) fn new(layout: &Layout, memory: &Memory) -> Self {
        let large = i32::try_from(memory.size()).is_err();
        Self {
            format: format_code(layout.format) | if large { FORMAT_LARGE } else { 0 },
            extent: layout.extent.map(|length| length as u32),
            data: memory.address().expose_provenance(),
            row_pitch: layout.pitches.row,
            slice_pitch: layout.pitches.slice,
            channel_order: layout.format.order() as u32,
            channel_type: layout.format.channel_type() as u32,
        }
    }
}

fn format_code(format: Format) -> u32 {
    let encoding = match format.channel_type().encoding() {
        Encoding::SignedNormalized | Encoding::Signed => FORMAT_SIGNED,
        Encoding::UnsignedNormalized | Encoding::Unsigned => 0,
        Encoding::Floating => FORMAT_FLOATING,
    };
    let order = match format.order() {
        ChannelOrder::R | ChannelOrder::Depth | ChannelOrder::Rg | ChannelOrder::Rgba => 0,
        ChannelOrder::Bgra => FORMAT_BGRA,
        ChannelOrder::Argb => FORMAT_ARGB,
        ChannelOrder::A => FORMAT_ALPHA,
        ChannelOrder::Intensity => FORMAT_INTENSITY,
        ChannelOrder::Luminance => FORMAT_LUMINANCE,
        ChannelOrder::Srgba => FORMAT_SRGB,
        ChannelOrder::Sbgra => FORMAT_SRGB | FORMAT_BGRA,
    };
    format.channel_type().size().ilog2() | format.order().components().len().ilog2() << 2 | encoding | order
}

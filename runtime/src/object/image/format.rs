//! Image formats: which ones exist, which ones the device has, and how a color is stored in each.

use ferrocl_ir::ImageKind;
use half::f16;
use smallvec::SmallVec;

use crate::config::Limits;
use crate::error::{Result, ensure, error};

/// Declares an enum whose values are those of the C API, with a list of them all.
macro_rules! enumeration {
    ($name:ident { $($variant:ident = $value:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($variant = $value,)*
        }

        impl $name {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            fn find(value: u32) -> Option<Self> {
                Self::ALL.iter().copied().find(|&known| known as u32 == value)
            }
        }
    };
}

enumeration!(ChannelOrder {
    R = 0x10b0,
    A = 0x10b1,
    Rg = 0x10b2,
    Rgba = 0x10b5,
    Bgra = 0x10b6,
    Argb = 0x10b7,
    Intensity = 0x10b8,
    Luminance = 0x10b9,
    Depth = 0x10bd,
    Srgba = 0x10c1,
    Sbgra = 0x10c2,
});

enumeration!(ChannelType {
    SnormInt8 = 0x10d0,
    SnormInt16 = 0x10d1,
    UnormInt8 = 0x10d2,
    UnormInt16 = 0x10d3,
    SignedInt8 = 0x10d7,
    SignedInt16 = 0x10d8,
    SignedInt32 = 0x10d9,
    UnsignedInt8 = 0x10da,
    UnsignedInt16 = 0x10db,
    UnsignedInt32 = 0x10dc,
    HalfFloat = 0x10dd,
    Float = 0x10de,
});

const ALPHA: usize = 3;

/// What the bits of a channel mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    SignedNormalized,
    UnsignedNormalized,
    Signed,
    Unsigned,
    Floating,
}

impl ChannelOrder {
    /// For each stored channel, its place in RGBA.
    pub(super) fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Depth | Self::Intensity | Self::Luminance => &[0],
            Self::A => &[ALPHA],
            Self::Rg => &[0, 1],
            Self::Rgba | Self::Srgba => &[0, 1, 2, 3],
            Self::Bgra | Self::Sbgra => &[2, 1, 0, 3],
            Self::Argb => &[3, 0, 1, 2],
        }
    }

    /// The same order without the sRGB curve.
    fn linear(self) -> Self {
        match self {
            Self::Srgba => Self::Rgba,
            Self::Sbgra => Self::Bgra,
            other => other,
        }
    }
}

impl ChannelType {
    pub(super) fn size(self) -> usize {
        match self {
            Self::SnormInt8 | Self::UnormInt8 | Self::SignedInt8 | Self::UnsignedInt8 => 1,
            Self::SnormInt16 | Self::UnormInt16 | Self::SignedInt16 | Self::UnsignedInt16 | Self::HalfFloat => 2,
            Self::SignedInt32 | Self::UnsignedInt32 | Self::Float => 4,
        }
    }

    pub(super) fn encoding(self) -> Encoding {
        match self {
            Self::SnormInt8 | Self::SnormInt16 => Encoding::SignedNormalized,
            Self::UnormInt8 | Self::UnormInt16 => Encoding::UnsignedNormalized,
            Self::SignedInt8 | Self::SignedInt16 | Self::SignedInt32 => Encoding::Signed,
            Self::UnsignedInt8 | Self::UnsignedInt16 | Self::UnsignedInt32 => Encoding::Unsigned,
            Self::HalfFloat | Self::Float => Encoding::Floating,
        }
    }

    /// Converts the bits of a `float`, `int` or `uint` as a kernel's write does. The channel is in the low bytes.
    fn encode(self, component: u32) -> u32 {
        let unsigned_max = u32::MAX >> (32 - 8 * self.size());
        let signed_max = (unsigned_max / 2).cast_signed();
        let saturate_signed = |value: i32| value.clamp(-signed_max - 1, signed_max).cast_unsigned();
        let float = f32::from_bits(component);
        match self.encoding() {
            Encoding::SignedNormalized => saturate_signed((float * signed_max as f32).round_ties_even() as i32),
            Encoding::UnsignedNormalized => ((float * unsigned_max as f32).round_ties_even() as u32).min(unsigned_max),
            Encoding::Signed => saturate_signed(component.cast_signed()),
            Encoding::Unsigned => component.min(unsigned_max),
            Encoding::Floating if self == Self::HalfFloat => f16::from_f32(float).to_bits().into(),
            Encoding::Floating => component,
        }
    }
}

/// A format that FerroCL supports, for every access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    order: ChannelOrder,
    channel_type: ChannelType,
}

impl Format {
    /// Takes the C API's values.
    pub fn new(order: u32, channel_type: u32) -> Result<Self> {
        ensure!(
            is_valid(order, channel_type),
            InvalidImageFormatDescriptor,
            "channel order {order:#x} with channel type {channel_type:#x} is not an image format"
        );
        let known = ChannelOrder::find(order).zip(ChannelType::find(channel_type));
        known.and_then(|(order, channel_type)| Self::supported(order, channel_type)).ok_or_else(|| {
            error!(
                ImageFormatNotSupported,
                "channel order {order:#x} with channel type {channel_type:#x} is not supported"
            )
        })
    }

    fn supported(order: ChannelOrder, channel_type: ChannelType) -> Option<Self> {
        use ChannelOrder::*;
        let is_supported = match order {
            R | A | Rg | Rgba => true,
            Bgra | Argb => channel_type.size() == 1,
            Intensity | Luminance => !matches!(channel_type.encoding(), Encoding::Signed | Encoding::Unsigned),
            Depth => matches!(channel_type, ChannelType::UnormInt16 | ChannelType::Float),
            Srgba | Sbgra => channel_type == ChannelType::UnormInt8,
        };
        is_supported.then_some(Self { order, channel_type })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let with_order = |&order| ChannelType::ALL.iter().filter_map(move |&each| Self::supported(order, each));
        ChannelOrder::ALL.iter().flat_map(with_order)
    }

    pub fn order(self) -> ChannelOrder {
        self.order
    }

    pub fn channel_type(self) -> ChannelType {
        self.channel_type
    }

    pub fn is_depth(self) -> bool {
        self.order == ChannelOrder::Depth
    }

    /// Whether a device has the format for this kind of image.
    pub fn suits(self, kind: ImageKind, limits: &Limits) -> bool {
        !self.is_depth() || kind.of_depths().is_some() && limits.has_extension("cl_khr_depth_images")
    }

    /// Whether an image of this format can be made from one of the other. They may differ in the sRGB curve, or in
    /// whether their one channel is red or a depth.
    pub fn can_view(self, other: Self) -> bool {
        let plain = |format: Self| if format.is_depth() { ChannelOrder::R } else { format.order.linear() };
        (plain(self), self.channel_type) == (plain(other), other.channel_type)
    }

    pub fn element_size(self) -> usize {
        self.order.components().len() * self.channel_type.size()
    }

    /// The element that stores an RGBA color, given as the bits of four `float`s, `int`s or `uint`s.
    pub fn encode(self, mut color: [u32; 4]) -> SmallVec<[u8; 16]> {
        if self.order != self.order.linear() {
            color[..ALPHA].iter_mut().for_each(|bits| *bits = to_srgb(f32::from_bits(*bits)).to_bits());
        }
        let channels = self.order.components().iter().map(|&component| self.channel_type.encode(color[component]));
        channels.flat_map(|channel| channel.to_le_bytes().into_iter().take(self.channel_type.size())).collect()
    }
}

fn to_srgb(linear: f32) -> f32 {
    if linear > 0.003_130_8 { 1.055 * linear.powf(1.0 / 2.4) - 0.055 } else { 12.92 * linear }
}

/// Whether the core specification defines this format, supported or not.
fn is_valid(order: u32, channel_type: u32) -> bool {
    const RGB: u32 = 0x10b4;
    const RGBX: u32 = 0x10bc;
    const ABGR: u32 = 0x10c3;
    const UNORM_SHORT_565: u32 = 0x10d4;
    const UNORM_INT_101010: u32 = 0x10d6;
    const UNORM_INT_101010_2: u32 = 0x10e0;
    match channel_type {
        UNORM_SHORT_565..=UNORM_INT_101010 => matches!(order, RGB | RGBX),
        UNORM_INT_101010_2 => order == ChannelOrder::Rgba as u32,
        _ => ChannelType::find(channel_type).is_some() && (ChannelOrder::R as u32..=ABGR).contains(&order),
    }
}

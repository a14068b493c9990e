//! Types written out as a programmer would write them.

use super::{Access, Handle, ImageKind, Qualified, Space, Type, Types};

pub const IMAGE_KINDS: [ImageKind; 8] = [
    ImageKind::Image1d,
    ImageKind::Image1dArray,
    ImageKind::Image1dBuffer,
    ImageKind::Image2d,
    ImageKind::Image2dArray,
    ImageKind::Image3d,
    ImageKind::Image2dDepth,
    ImageKind::Image2dArrayDepth,
];

/// What OpenCL C writes as one word.
pub trait Keyword {
    fn name(self) -> &'static str;
}

impl Keyword for Space {
    fn name(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Local => "local",
            Self::Generic => "generic",
        }
    }
}

impl Keyword for Access {
    fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::WriteOnly => "write_only",
            Self::ReadWrite => "read_write",
        }
    }
}

impl Keyword for ImageKind {
    fn name(self) -> &'static str {
        match self {
            Self::Image1d => "image1d_t",
            Self::Image1dArray => "image1d_array_t",
            Self::Image1dBuffer => "image1d_buffer_t",
            Self::Image2d => "image2d_t",
            Self::Image2dArray => "image2d_array_t",
            Self::Image3d => "image3d_t",
            Self::Image2dDepth => "image2d_depth_t",
            Self::Image2dArrayDepth => "image2d_array_depth_t",
        }
    }
}

impl Keyword for Handle {
    fn name(self) -> &'static str {
        match self {
            Self::Reservation => "reserve_id_t",
            Self::Queue => "queue_t",
            Self::DeviceEvent => "clk_event_t",
            Self::Kernel => "block",
        }
    }
}

impl Types {
    pub fn spell(&self, ty: impl Into<Qualified>) -> String {
        self.spell_around(ty.into(), String::new())
    }

    /// Spells the declaration of `declarator` with the type `ty`.
    fn spell_around(&self, ty: Qualified, declarator: String) -> String {
        let base = match ty.ty {
            Type::Pointer(id) => {
                let declarator = format!("*{}{declarator}", spell_qualifiers(ty));
                let declarator = declarator.trim_end();
                let binds_tighter = matches!(self[id].ty, Type::Array(_) | Type::Function(_));
                let declarator = if binds_tighter { format!("({declarator})") } else { declarator.to_owned() };
                return self.spell_around(self[id], declarator);
            }
            Type::Array(id) => {
                let length = self[id].length.map(|length| length.to_string()).unwrap_or_default();
                return self.spell_around(ty.with_type(self[id].element), format!("{declarator}[{length}]"));
            }
            Type::Function(id) => {
                let parameters = self.spell_list(&self[id].parameters);
                return self.spell_around(self[id].result.into(), format!("{declarator}({parameters})"));
            }
            Type::Block(id) => return self.spell_around(Type::Function(id).into(), format!("(^{declarator})")),
            Type::Void => "void".to_owned(),
            Type::Scalar(scalar) => scalar.name().to_owned(),
            Type::Vector(element, lanes) => format!("{}{lanes}", element.name()),
            Type::Record(id) => self[id].name.clone(),
            Type::Image(kind, access) => format!("{} {}", access.name(), kind.name()),
            Type::Sampler => "sampler_t".to_owned(),
            Type::Event => "event_t".to_owned(),
            Type::Pipe(packet, access) => format!("{} pipe {}", access.name(), self.spell(self[packet].ty)),
            Type::Handle(handle) => handle.name().to_owned(),
        };
        let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{}{base}{gap}{declarator}", spell_qualifiers(ty))
    }

    /// Spells types with commas between them.
    pub fn spell_list(&self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.spell(ty)).collect::<Vec<_>>().join(", ")
    }
}

/// Each qualifier, followed by a space. `private` goes without saying.
fn spell_qualifiers(ty: Qualified) -> String {
    let words = [
        (ty.qualifiers.is_const, "const"),
        (ty.qualifiers.is_volatile, "volatile"),
        (ty.qualifiers.is_restrict, "restrict"),
        (ty.space() != Space::Private, ty.space().name()),
    ];
    words.into_iter().filter(|&(present, _)| present).flat_map(|(_, word)| [word, " "]).collect()
}

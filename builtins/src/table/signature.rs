//! Generic signatures, and the choice of the overload that fits a call best.
//!
//! A scalar argument widens to a vector parameter, so `max(float4, float)` needs no signature of its own. Where C++'s
//! rules would find a call such as `clamp(x, 0, 1)` or `sqrt(2)` ambiguous, the overload that loses nothing is chosen.

use super::{Builtin, Overload, no_overload};
use crate::types::Scalar::{self, *};
use crate::types::{Qualified, Qualifiers, Space, Type, Types};

// Of overloads that fit equally well, the one whose element type is listed first is chosen.
pub(super) const FLOATS: &[Scalar] = &[Float, Double, Half];
pub(super) const INTEGERS: &[Scalar] = &[Int, UInt, Long, ULong, Short, UShort, Char, UChar];
pub(super) const NUMBERS: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double, Short, UShort, Char, UChar, Half];

pub(super) const READABLE: &[Space] = &[Space::Global, Space::Local, Space::Private, Space::Generic, Space::Constant];
pub(super) const WRITABLE: &[Space] = &[Space::Global, Space::Local, Space::Private, Space::Generic];

pub(super) const VOID: Pattern = Pattern::Fixed(Type::Void);
pub(super) const BOOL: Pattern = Pattern::Fixed(Type::BOOL);
pub(super) const INT: Pattern = Pattern::Fixed(Type::INT);
pub(super) const UINT: Pattern = Pattern::Fixed(Type::UINT);
pub(super) const SIZE: Pattern = Pattern::Fixed(Type::SIZE);

/// A type, in terms of the signature's generic type.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    /// The specification's `gentype`.
    Generic,
    /// One lane of it.
    Element,
    Fixed(Type),
    /// As many lanes of another element type.
    LanesOf(Scalar),
    /// As many lanes of the signed integer type of the same size.
    Signed,
    Unsigned,
    /// As many lanes of the integer type of twice the size.
    Doubled,
    /// The result of a comparison: `int` for scalars, and otherwise [`Pattern::Signed`].
    Truth,
    /// The type in the function's name.
    Named,
    /// The generic element type, in as many lanes as the last argument has.
    Shuffled,
    /// The same, as unsigned integers.
    ShuffleMask,
    /// A pointer into one of these spaces, through which the function only reads.
    In(&'static Pattern, &'static [Space]),
    /// A pointer into one of these spaces, through which the function writes.
    Out(&'static Pattern, &'static [Space]),
}

/// One overload for each element type and lane count.
pub(super) struct Signature {
    pub(super) elements: &'static [Scalar],
    pub(super) lanes: &'static [u8],
    pub(super) parameters: &'static [Pattern],
    pub(super) result: Pattern,
}

/// A signature for scalars and vectors of these element types.
pub(super) const fn over(elements: &'static [Scalar], parameters: &'static [Pattern], result: Pattern) -> Signature {
    Signature { elements, lanes: &[1, 2, 3, 4, 8, 16], parameters, result }
}

/// A signature for scalars of these types.
pub(super) const fn scalars(elements: &'static [Scalar], parameters: &'static [Pattern], result: Pattern) -> Signature {
    over(elements, parameters, result).with_lanes(&[1])
}

/// A signature that is not generic.
pub(super) const fn plain(parameters: &'static [Pattern], result: Pattern) -> Signature {
    scalars(&[Int], parameters, result)
}

impl Signature {
    pub(super) const fn with_lanes(self, lanes: &'static [u8]) -> Self {
        Self { lanes, ..self }
    }

    /// The lane count that the arguments give the generic type.
    fn lanes_for(&self, arguments: &[Type], types: &Types) -> u8 {
        let lanes = self.parameters.iter().zip(arguments).map(|(pattern, &argument)| match pattern {
            Pattern::Generic | Pattern::LanesOf(_) | Pattern::Signed | Pattern::Unsigned => argument.lanes(),
            Pattern::In(Pattern::Generic, _) | Pattern::Out(Pattern::Generic, _) if self.lanes.len() > 1 => {
                types.pointee(argument).map_or(1, |target| target.ty.lanes())
            }
            _ => 1,
        });
        lanes.max().unwrap_or(1)
    }
}

/// What the generic type stands for in one overload.
#[derive(Clone, Copy)]
pub(super) struct Instance {
    pub(super) element: Scalar,
    pub(super) lanes: u8,
    pub(super) named: Option<Scalar>,
    pub(super) mask_lanes: u8,
}

impl Instance {
    /// The pattern's type or, for a pointer, that of its target.
    pub(super) fn apply(self, pattern: Pattern) -> Type {
        let lanes_of = |element| Type::numeric(element, self.lanes);
        match pattern {
            Pattern::Generic => lanes_of(self.element),
            Pattern::Element => Type::Scalar(self.element),
            Pattern::Fixed(ty) => ty,
            Pattern::LanesOf(element) => lanes_of(element),
            Pattern::Truth if self.lanes == 1 => Type::INT,
            Pattern::Signed | Pattern::Truth => lanes_of(self.element.to_signed()),
            Pattern::Unsigned => lanes_of(self.element.to_unsigned()),
            Pattern::Doubled => lanes_of(match self.element {
                Char => Short,
                UChar => UShort,
                Short => Int,
                UShort => UInt,
                Int => Long,
                _ => ULong,
            }),
            Pattern::Named => lanes_of(self.named.unwrap_or(self.element)),
            Pattern::Shuffled => Type::numeric(self.element, self.mask_lanes),
            Pattern::ShuffleMask => Type::numeric(self.element.to_unsigned(), self.mask_lanes),
            Pattern::In(target, _) | Pattern::Out(target, _) => self.apply(*target),
        }
    }

    fn cost(self, pattern: Pattern, argument: Type, types: &Types) -> Option<Cost> {
        let parameter = self.apply(pattern);
        if let Pattern::In(_, spaces) | Pattern::Out(_, spaces) = pattern {
            let Some(target) = types.pointee(argument) else {
                // A null pointer constant.
                return (argument.is_integer() && parameter == Type::Event).then_some(Cost::CONVERSION);
            };
            return spaces.contains(&target.space()).then_some(match target.ty {
                ty if ty == parameter => Cost::EXACT,
                ty if ty.element() == parameter.element() => Cost::PUNNED,
                _ => Cost::PUNNED + Cost::PUNNED,
            });
        }
        match (argument, parameter) {
            (_, Type::Scalar(_)) if matches!(pattern, Pattern::ShuffleMask) => None,
            _ if argument == parameter => Some(Cost::EXACT),
            (Type::Scalar(from), Type::Scalar(to) | Type::Vector(to, _)) => Some(Cost::of_conversion(from, to)),
            (_, Type::Sampler | Type::Event) if argument.is_integer() => Some(Cost::CONVERSION),
            (Type::Pointer(_), Type::Event) => Some(Cost::CONVERSION),
            _ => None,
        }
    }

    fn parameter(self, pattern: Pattern, argument: Type, types: &mut Types) -> Type {
        let (Pattern::In(_, spaces) | Pattern::Out(_, spaces)) = pattern else { return self.apply(pattern) };
        let given = types.pointee(argument).unwrap_or(Qualified::in_space(Type::Void, spaces[0]));
        let qualifiers = Qualifiers { is_const: matches!(pattern, Pattern::In(..)), ..given.qualifiers };
        types.pointer_to(Qualified { ty: self.apply(pattern), qualifiers })
    }
}

/// How badly arguments fit parameters. An earlier field outweighs all later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    punned_pointers: u8,
    losses: u8,
    changes: u8,
    dropped_fractions: u8,
}

impl Cost {
    const EXACT: Self = Self { punned_pointers: 0, losses: 0, changes: 0, dropped_fractions: 0 };
    const PROMOTION: Self = Self { changes: 1, ..Self::EXACT };
    const CONVERSION: Self = Self { changes: 2, ..Self::EXACT };
    const LOSS: Self = Self { losses: 1, ..Self::CONVERSION };
    const TRUNCATION: Self = Self { dropped_fractions: 1, ..Self::LOSS };
    const PUNNED: Self = Self { punned_pointers: 1, ..Self::EXACT };

    fn of_conversion(from: Scalar, to: Scalar) -> Self {
        match (from, to) {
            _ if from == to => Self::EXACT,
            _ if from.is_float() && to.is_integer() => Self::TRUNCATION,
            _ if to < from => Self::LOSS,
            (_, Int) | (Half, Float) | (Float, Double) => Self::PROMOTION,
            _ => Self::CONVERSION,
        }
    }
}

impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            punned_pointers: self.punned_pointers + other.punned_pointers,
            losses: self.losses + other.losses,
            changes: self.changes + other.changes,
            dropped_fractions: self.dropped_fractions + other.dropped_fractions,
        }
    }
}

pub(super) fn resolve(
    builtin: Builtin,
    signatures: &[Signature],
    arguments: &[Type],
    types: &mut Types,
) -> Result<Overload, String> {
    let mask_lanes = arguments.last().map_or(1, |last| last.lanes());
    let mut best: Option<(Cost, &Signature, Instance)> = None;
    let mut tied = false;
    for signature in signatures.iter().filter(|signature| signature.parameters.len() == arguments.len()) {
        let lanes = builtin.suffix.lanes.unwrap_or_else(|| signature.lanes_for(arguments, types));
        for &element in signature.elements.iter().filter(|_| signature.lanes.contains(&lanes)) {
            let instance = Instance { element, lanes, named: builtin.suffix.element, mask_lanes };
            let mut pairs = signature.parameters.iter().zip(arguments);
            let total =
                pairs.try_fold(Cost::EXACT, |sum, (&pattern, &ty)| Some(sum + instance.cost(pattern, ty, types)?));
            match (total, best) {
                (Some(cost), Some((least, ..))) if cost >= least => tied |= cost == least,
                (Some(cost), _) => (best, tied) = (Some((cost, signature, instance)), false),
                (None, _) => {}
            }
        }
    }
    // Guessing what a pointer of the wrong type points to, or which integer `abs(-0.5f)` takes, would hide a mistake.
    let is_safe_guess = |cost: &Cost| cost.punned_pointers == 0 && cost.dropped_fractions == 0;
    let Some((_, signature, instance)) = best.filter(|(cost, ..)| !tied || is_safe_guess(cost)) else {
        return Err(no_overload(builtin, arguments, types));
    };
    let pairs = signature.parameters.iter().zip(arguments);
    let parameters = pairs.map(|(&pattern, &argument)| instance.parameter(pattern, argument, types)).collect();
    Ok(Overload { builtin, element: instance.element, parameters, result: instance.apply(signature.result) })
}

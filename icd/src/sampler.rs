//! Sampler objects.

use ferrocl_runtime::{Addressing, Argument, Filter};

use crate::context::{Context, property_pairs};
use crate::prelude::*;

pub(crate) struct Sampler {
    inner: runtime::Sampler,
    pub context: Handle<Context>,
    settings: Settings,
    properties: Vec<cl_sampler_properties>,
}
object!(Sampler, "sampler", InvalidSampler);

/// A sampler in the C API's terms.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    pub normalized: cl_bool,
    pub addressing: cl_addressing_mode,
    pub filter: cl_filter_mode,
}

impl Settings {
    fn of_properties(properties: &[cl_sampler_properties]) -> Result<Self> {
        let mut settings = Self { normalized: CL_TRUE, addressing: CL_ADDRESS_CLAMP, filter: CL_FILTER_NEAREST };
        let pairs = property_pairs(properties).ok_or_else(|| error!(InvalidValue, "a property is given twice"))?;
        for &[name, value] in pairs {
            let setting = match name.try_into() {
                Ok(CL_SAMPLER_NORMALIZED_COORDS) => &mut settings.normalized,
                Ok(CL_SAMPLER_ADDRESSING_MODE) => &mut settings.addressing,
                Ok(CL_SAMPLER_FILTER_MODE) => &mut settings.filter,
                _ => return Err(error!(InvalidValue, "{name:#x} is not a sampler property")),
            };
            *setting = value.try_into().map_err(|_| error!(InvalidValue, "{value:#x} is no value for {name:#x}"))?;
        }
        Ok(settings)
    }

    fn check(self) -> Result<runtime::Sampler> {
        let Self { normalized, addressing, filter } = self;
        ensure!(normalized <= CL_TRUE, InvalidValue, "{normalized} is neither CL_TRUE nor CL_FALSE");
        let addressing = match addressing {
            CL_ADDRESS_NONE => Addressing::None,
            CL_ADDRESS_CLAMP_TO_EDGE => Addressing::ClampToEdge,
            CL_ADDRESS_CLAMP => Addressing::Clamp,
            CL_ADDRESS_REPEAT => Addressing::Repeat,
            CL_ADDRESS_MIRRORED_REPEAT => Addressing::MirroredRepeat,
            _ => return Err(error!(InvalidValue, "{addressing:#x} is not an addressing mode")),
        };
        let filter = match filter {
            CL_FILTER_NEAREST => Filter::Nearest,
            CL_FILTER_LINEAR => Filter::Linear,
            _ => return Err(error!(InvalidValue, "{filter:#x} is not a filter mode")),
        };
        Ok(runtime::Sampler { normalized_coordinates: normalized == CL_TRUE, addressing, filter })
    }
}

fn new(
    context: cl_context,
    settings: Result<Settings>,
    properties: &[cl_sampler_properties],
) -> Result<Handle<Sampler>> {
    let (context, settings) = (Context::with_images(context)?, settings?);
    Handle::new(Sampler { inner: settings.check()?, context, settings, properties: properties.to_vec() })
}

pub(crate) fn create(context: cl_context, settings: Settings) -> Result<Handle<Sampler>> {
    new(context, Ok(settings), &[])
}

pub(crate) fn create_with_properties(
    context: cl_context,
    properties: &[cl_sampler_properties],
) -> Result<Handle<Sampler>> {
    new(context, Settings::of_properties(properties), properties)
}

pub(crate) fn argument(context: &Context, sampler: cl_sampler) -> Result<Argument> {
    let sampler = Handle::<Sampler>::get(sampler)?;
    context.require_same(&sampler.context, "sampler")?;
    Ok(Argument::Sampler(sampler.inner))
}

pub(crate) fn info(sampler: cl_sampler, name: cl_sampler_info) -> Result<Answer> {
    let sampler = Handle::<Sampler>::get(sampler)?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Answer::uint(sampler.reference_count()),
        CL_SAMPLER_CONTEXT => Answer::handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => Answer::uint(sampler.settings.normalized),
        CL_SAMPLER_ADDRESSING_MODE => Answer::uint(sampler.settings.addressing),
        CL_SAMPLER_FILTER_MODE => Answer::uint(sampler.settings.filter),
        CL_SAMPLER_PROPERTIES => Answer::array(&sampler.properties),
        _ => return Err(unknown_query(name)),
    })
}

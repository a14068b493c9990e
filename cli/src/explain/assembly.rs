//! A listing of native code.

use ferrocl_runtime::Explanation;
use iced_x86::{Decoder, DecoderOptions, FastFormatter, Mnemonic};

pub fn list(explanation: &Explanation) -> Result<String, String> {
    if !cfg!(target_arch = "x86_64") {
        return Err("only code for x86-64 can be listed".into());
    }
    let functions = explanation.native_code().map_err(|cause| cause.to_string())?;
    if functions.is_empty() {
        return Err("the interpreter has no native code: choose another FERROCL_TIER".into());
    }
    Ok(functions.iter().map(|code| list_function(code)).collect::<Vec<_>>().join("\n"))
}

fn list_function(code: &[u8]) -> String {
    let mut formatter = FastFormatter::new();
    formatter.options_mut().set_space_after_operand_separator(true);
    formatter.options_mut().set_use_hex_prefix(true);
    formatter.options_mut().set_uppercase_hex(false);
    let (mut listing, mut first_constant) = (String::new(), u64::MAX);
    for instruction in Decoder::new(64, code, DecoderOptions::NONE) {
        if instruction.next_ip() > first_constant {
            break;
        }
        // Constants follow the code, and nothing else is read relative to it.
        if instruction.is_ip_rel_memory_operand() && instruction.mnemonic() != Mnemonic::Lea {
            first_constant = first_constant.min(instruction.ip_rel_memory_address());
        }
        listing += &format!("{:6x}  ", instruction.ip());
        formatter.format(&instruction, &mut listing);
        listing.push('\n');
    }
    listing
}

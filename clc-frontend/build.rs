//! Generates the parser from its grammar, and identifies the sources.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    ferrocl_fingerprint::emit(&["src"])?;
    lalrpop::Configuration::new().use_cargo_dir_conventions().emit_rerun_directives(true).process()
}

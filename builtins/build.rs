//! Identifies the sources that have a part in a program's IR.

fn main() -> std::io::Result<()> {
    ferrocl_fingerprint::emit(&["src"])
}

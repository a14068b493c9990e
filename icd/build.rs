//! Linker flags that make the library a safe guest.

fn main() {
    // The loader exports the same `cl*` names, and ours must never bind to those.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Workers outlive `dlclose`, so their code must too.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}

//! Linker flags that make the library a safe guest.

fn main() {
    // The loader exports the same `cl*` names, and ours must never bind to those.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Workers outlive `dlclose`, so their code must too.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // A program that links the library finds it by this name, not by the path that it had then.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libferrocl_icd.so");
    println!("cargo::rerun-if-changed=build.rs");
}

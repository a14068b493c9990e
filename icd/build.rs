//! Linker flags that make the library a safe guest.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A DLL binds its own names, and the runtime pins it as its first thread starts.
    if std::env::var_os("CARGO_CFG_WINDOWS").is_some() {
        return;
    }
    // The loader exports the same `cl*` names, and ours must never bind to those.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    // Workers outlive `dlclose`, so their code must too.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // A program that links the library finds it by this name, not by the path that it had then.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libferrocl_icd.so");
}

//! Keeps the target's name, which `cc` needs to choose a compiler at run time.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=ALLO_SIM_TARGET={}", std::env::var("TARGET").unwrap_or_default());
}

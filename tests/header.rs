//! The committed header is what cbindgen makes of `src/ffi`. `make header` rewrites it.

const HEADER: &str = "include/gridlens.h";

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate().unwrap().write(&mut generated);
    if std::env::var_os("GRIDLENS_WRITE_HEADER").is_some() {
        std::fs::write(HEADER, &generated).unwrap();
    }
    assert!(std::fs::read(HEADER).unwrap() == generated, "{HEADER} is out of date: run `make header`");
}

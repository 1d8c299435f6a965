//! The release's number.

use std::ffi::c_char;

/// Changes, with the soname, only when the ABI breaks.
pub const GRIDLENS_VERSION_MAJOR: u32 = 1;
/// Changes when something is added.
pub const GRIDLENS_VERSION_MINOR: u32 = 1;
/// Changes when something is mended.
pub const GRIDLENS_VERSION_PATCH: u32 = 0;

const _: () = assert!(
    matches!(u32::from_str_radix(env!("CARGO_PKG_VERSION_MAJOR"), 10), Ok(GRIDLENS_VERSION_MAJOR))
        && matches!(u32::from_str_radix(env!("CARGO_PKG_VERSION_MINOR"), 10), Ok(GRIDLENS_VERSION_MINOR))
        && matches!(u32::from_str_radix(env!("CARGO_PKG_VERSION_PATCH"), 10), Ok(GRIDLENS_VERSION_PATCH)),
    "the version macros must match Cargo.toml"
);

/// The version of the library that is linked, such as "1.0.0". The text lives for ever.
#[unsafe(no_mangle)]
pub extern "C" fn gridlens_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

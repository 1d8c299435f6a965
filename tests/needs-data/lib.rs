//! `#[needs_data::test]`: a test that runs when `GRIDLENS_DATA` is set, and shows as ignored when it is not.
//!
//! A Rust test cannot skip itself as it runs, so the choice is made as it compiles. Cargo watches the variable, and
//! compiles the tests again when it changes. A build script could do the same, but would rebuild the library too.

use proc_macro::TokenStream;

/// Takes the place of `#[test]`.
#[proc_macro_attribute]
pub fn test(_arguments: TokenStream, function: TokenStream) -> TokenStream {
    let attributes = match option_env!("GRIDLENS_DATA") {
        None | Some("") => r#"#[test] #[ignore = "needs the real data: set GRIDLENS_DATA"]"#,
        Some(_) => "#[test]",
    };
    let mut test: TokenStream = attributes.parse().expect("these are attributes");
    test.extend(function);
    test
}

//! Another vendor's Rust archive, with its own copy of std.

/// Uses the allocator and the unwinder, whose symbols would clash.
#[unsafe(no_mangle)]
pub extern "C" fn neighbour_digits(number: u32) -> usize {
    std::panic::catch_unwind(|| number.to_string().len()).unwrap_or(0)
}

//! Picks a kernel's instruction set when it runs.

/// Runs `$body` with `$simd` bound to the best token that `$level` allows: AVX2, or else the target's baseline.
///
/// `fearless_simd`'s own macro compiles each kernel five times on x86-64. Two keep the library small, and are all that
/// `make cross` can prove equal. Unit tests get the scalar kernel too, to hold the others against.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {{
        let level: fearless_simd::Level = $level;
        'chosen: {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            if let Some(token) = level.as_avx2() {
                break 'chosen $crate::base::dispatch!(@with token, $simd => $body);
            }
            #[cfg(target_arch = "x86_64")]
            let baseline = fearless_simd::Level::baseline().as_sse2().expect("x86-64 has SSE2");
            #[cfg(target_arch = "aarch64")]
            let baseline = fearless_simd::Level::baseline().as_neon().expect("aarch64 has NEON");
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            let baseline = fearless_simd::Fallback::new();
            #[cfg(test)]
            if level.is_fallback() {
                break 'chosen $crate::base::dispatch!(@with fearless_simd::Fallback::new(), $simd => $body);
            }
            let _ = level;
            break 'chosen $crate::base::dispatch!(@with baseline, $simd => $body);
        }
    }};
    (@with $token:expr, $simd:pat => $body:expr) => {{
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || $body)
    }};
}

pub(crate) use dispatch;

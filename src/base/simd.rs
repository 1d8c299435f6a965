//! Picks a kernel's instruction set when it runs.

/// Runs `$body` with `$simd` bound to the best token that `$level` allows: AVX2, or else the target's baseline.
///
/// `fearless_simd`'s own macro compiles each kernel five times on x86-64. Two keep the library small, and are all that
/// `make cross` can prove equal. Unit tests get the scalar kernel too, to hold the others against.
///
/// `dispatch!(large level, ...)` leaves the scalar kernel out of unit tests, where it would take a minute to compile.
///
/// `dispatch!(widest level, ...)` adds AVX-512, for kernels whose vectors are 512 bits wide. Each form of those is slow
/// to compile, so test builds go without AVX-512 and the scalar one. The conformance program covers both: the first on a
/// CPU that has it, and the second on armv7 in `make cross`.
macro_rules! dispatch {
    (widest $level:expr, $simd:pat => $body:expr) => {{
        let level: fearless_simd::Level = $level;
        'widest: {
            #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
            if let Some(token) = level.as_avx512() {
                break 'widest $crate::base::dispatch!(@with token, $simd => $body);
            }
            break 'widest $crate::base::dispatch!(large level, $simd => $body);
        }
    }};
    (large $level:expr, $simd:pat => $body:expr) => {{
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
            let _ = level;
            break 'chosen $crate::base::as_baseline(#[inline(always)] || $crate::base::dispatch!(@with baseline, $simd => $body));
        }
    }};
    ($level:expr, $simd:pat => $body:expr) => {{
        let level: fearless_simd::Level = $level;
        'scalar: {
            #[cfg(test)]
            if level.is_fallback() {
                break 'scalar $crate::base::dispatch!(@with fearless_simd::Fallback::new(), $simd => $body);
            }
            break 'scalar $crate::base::dispatch!(large level, $simd => $body);
        }
    }};
    (@with $token:expr, $simd:pat => $body:expr) => {{
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || $body)
    }};
}

pub(crate) use dispatch;

/// Runs the baseline's kernel in a stack frame of its own. In the caller's, its arrays would lie under a wider kernel's too.
#[cfg_attr(any(target_arch = "x86", target_arch = "x86_64"), inline(never))]
#[cfg_attr(not(any(target_arch = "x86", target_arch = "x86_64")), inline(always))]
pub fn as_baseline<T>(kernel: impl FnOnce() -> T) -> T {
    kernel()
}

/// Whether the kernel that [`dispatch`] picks for `level` shuffles bytes in one instruction.
#[inline(always)]
pub fn shuffles_bytes(level: fearless_simd::Level) -> bool {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    return level.as_avx2().is_some();
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    {
        let _ = level;
        cfg!(target_arch = "aarch64")
    }
}

/// Whether one register holds 16 lanes of 32 bits. It is known when the kernel is compiled.
#[inline(always)]
pub fn is_512_bits_wide<S: fearless_simd::Simd>(_: S) -> bool {
    <S::i32s as fearless_simd::SimdBase<S>>::LEN == 16
}

/// Asks for `values` to be brought into the cache, for when they are read after other work. Only x86-64 has the hint.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn line(_token: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T1>(address);
            }
        );
        values.iter().step_by(64 / size_of::<T>()).for_each(|value| line(sse2, std::ptr::from_ref(value).cast()));
    }
    let _ = values;
}

/// The larger of two numbers in one instruction, where `f64::max` takes several to order NaN.
#[inline(always)]
pub fn higher<T: PartialOrd>(one: T, other: T) -> T {
    if one > other { one } else { other }
}

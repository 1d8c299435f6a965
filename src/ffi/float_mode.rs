//! The floating-point control register, which hosts set to trap, to flush to zero or to round another way.

/// Holds the register at its default, and gives the host's value back when dropped.
pub(super) struct DefaultFloatMode {
    host: register::Bits,
}

impl DefaultFloatMode {
    #[inline]
    pub(super) fn enter() -> Self {
        let host = register::read();
        if host & !register::STICKY_FLAGS != register::DEFAULT {
            register::write(register::DEFAULT);
        }
        Self { host }
    }
}

impl Drop for DefaultFloatMode {
    #[inline]
    fn drop(&mut self) {
        if register::read() != self.host {
            register::write(self.host);
        }
    }
}

#[cfg(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse2")))]
mod register {
    use std::arch::asm;

    pub(super) type Bits = u32;
    /// MXCSR with every exception masked, rounding to nearest, and subnormals kept.
    pub(super) const DEFAULT: Bits = 0x1F80;
    pub(super) const STICKY_FLAGS: Bits = 0x3F;

    pub(super) fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: stores four bytes in a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    pub(super) fn write(bits: Bits) {
        // SAFETY: sets the mode that Rust assumes, or the host's own after our last float operation.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub(super) type Bits = u64;
    pub(super) const DEFAULT: Bits = 0;
    /// They live in FPSR, apart from the modes in FPCR.
    pub(super) const STICKY_FLAGS: Bits = 0;

    pub(super) fn read() -> Bits {
        let bits;
        // SAFETY: reads a register that user code may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub(super) fn write(bits: Bits) {
        // SAFETY: sets the mode that Rust assumes, or the host's own after our last float operation.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

#[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
mod register {
    use std::arch::asm;

    pub(super) type Bits = u32;
    pub(super) const DEFAULT: Bits = 0;
    /// FPSCR's comparison, saturation and exception flags.
    pub(super) const STICKY_FLAGS: Bits = 0xF800_009F;

    pub(super) fn read() -> Bits {
        let bits;
        // SAFETY: reads a register that every hard-float target has.
        unsafe { asm!("vmrs {}, fpscr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    pub(super) fn write(bits: Bits) {
        // SAFETY: sets the mode that Rust assumes, or the host's own after our last float operation.
        unsafe { asm!("vmsr fpscr, {}", in(reg) bits, options(nostack)) };
    }
}

/// On other CPUs the host must call with the default mode.
#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "x86", target_feature = "sse2"),
    target_arch = "aarch64",
    all(target_arch = "arm", target_abi = "eabihf")
)))]
mod register {
    pub(super) type Bits = u32;
    pub(super) const DEFAULT: Bits = 0;
    pub(super) const STICKY_FLAGS: Bits = 0;

    pub(super) fn read() -> Bits {
        DEFAULT
    }

    pub(super) fn write(_: Bits) {}
}

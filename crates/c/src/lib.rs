//! `libgridlens`: the exports of the `gridlens` crate, and what keeps a host alive when the system refuses memory.
//!
//! This is a package of its own because a program has one allocator, and a Rust program that depends on `gridlens`
//! keeps its own. Nothing here is visible to the host, whose `malloc` still serves every block that it can.

#![allow(unsafe_code)]

mod allocator;
mod reserve;
#[cfg(target_os = "linux")]
mod thread_exit;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

//! The working memory that the streams of one model share.
//!
//! A thread needs it only while it codes a strip, and for a small frame it is many times the stream's own state. So a
//! gateway with a hundred cameras holds one workspace for each thread that codes at the same time, not one for each camera.

use std::sync::{Arc, Mutex};

use super::scratch::Scratch;
use crate::base::{Result, memory};
use crate::codec::entropy::{WideWriter, Writer};

/// What one thread needs. It holds whatever its last user left, which may have been another stream.
#[derive(Debug, Default)]
pub struct Workspace {
    pub scratch: Scratch,
    pub writer: Writer,
    pub wide: WideWriter,
    pub samples: Vec<u16>,
}

/// The idle workspaces. A model has one of these, and each of its streams a clone.
///
/// Nothing waits for the lock: a thread that finds it held makes or frees a workspace. So a child process cannot hang on
/// a lock that another thread held when it was forked.
#[derive(Clone, Debug, Default)]
pub struct Workspaces(Arc<Mutex<Vec<Workspace>>>);

impl Workspaces {
    pub fn lend<T>(&self, work: impl FnOnce(&mut Workspace) -> Result<T>) -> Result<T> {
        let mut workspace = self.0.try_lock().ok().and_then(|mut idle| idle.pop()).unwrap_or_default();
        let result = work(&mut workspace)?;
        if let Ok(mut idle) = self.0.try_lock() {
            memory::push(&mut idle, workspace)?;
        }
        Ok(result)
    }
}

impl Drop for Workspaces {
    /// A model keeps no working memory once its last stream is gone.
    fn drop(&mut self) {
        if Arc::strong_count(&self.0) == 2
            && let Ok(mut idle) = self.0.try_lock()
        {
            *idle = Vec::new();
        }
    }
}

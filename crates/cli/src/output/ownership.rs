//! Gives a new file the owner, group, mode and access list of the one that it replaces.

use std::fs::{File, Metadata};
use std::path::Path;

/// Copies what the system allows, and names the rest.
pub(super) fn inherit(new: &File, old_path: &Path, old: &Metadata) -> Vec<&'static str> {
    let mut lost = Vec::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        // Anyone may choose among their own groups, and only root an owner, so each is asked for alone. Both come
        // before the mode, from which a change of owner takes the set-id bits.
        let own = new.metadata().ok();
        if own.as_ref().is_none_or(|own| own.gid() != old.gid()) && fchown(new, None, Some(old.gid())).is_err() {
            lost.push("group");
        }
        if own.is_none_or(|own| own.uid() != old.uid()) && fchown(new, Some(old.uid()), None).is_err() {
            lost.push("owner");
        }
        if old.nlink() > 1 {
            lost.push("hard links");
        }
    }
    // FAT and some network shares refuse to set a mode, and give every file the same one.
    let has_mode = || new.metadata().is_ok_and(|own| own.permissions() == old.permissions());
    if new.set_permissions(old.permissions()).is_err() && !has_mode() {
        lost.push("mode");
    }
    if !copy_access_list(new, old_path) {
        lost.push("access list");
    }
    lost
}

/// With an access list, the mode's group bits are the list's mask. Without it they would go to the owning group.
#[cfg(target_os = "linux")]
fn copy_access_list(new: &File, old: &Path) -> bool {
    use rustix::fs::{XattrFlags, fremovexattr, fsetxattr, getxattr};

    const NAME: &str = "system.posix_acl_access";
    /// The most that Linux lets an attribute hold.
    const MOST_BYTES: usize = 1 << 16;

    let mut list = vec![0; MOST_BYTES];
    match getxattr(old, NAME, &mut list[..]) {
        Ok(len) => fsetxattr(new, NAME, &list[..len], XattrFlags::empty()).is_ok(),
        Err(_) => {
            // The new file may have taken a list from its folder. Failure means that it has none.
            let _ = fremovexattr(new, NAME);
            true
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn copy_access_list(_: &File, _: &Path) -> bool {
    true
}

//! Where a file is, as seen from a folder or a repository.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// With slashes on every system, and `.` for `base` itself.
pub fn relative(path: &Path, base: &Path) -> String {
    match pathdiff::diff_paths(path, base).unwrap_or(path.to_owned()).to_string_lossy().replace(MAIN_SEPARATOR, "/") {
        name if name.is_empty() => ".".to_owned(),
        name => name,
    }
}

/// The top of the git repository that holds `folder`.
pub fn repository_of(folder: &Path) -> Option<PathBuf> {
    std::fs::canonicalize(folder).ok()?.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

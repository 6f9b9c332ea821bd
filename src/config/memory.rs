//! How much memory the process may have.

use std::fs;
use std::path::Path;

/// The lowest limit of this process's cgroup and those above it, or else all the machine's memory.
pub fn available() -> usize {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let total = read(Path::new("/proc/meminfo")).split_whitespace().nth(1).and_then(|kib| kib.parse::<usize>().ok());
    let limit = cgroup_limit(Path::new("/sys/fs/cgroup"), &read(Path::new("/proc/self/cgroup")));
    [total.map(|kib| kib << 10), limit].into_iter().flatten().min().unwrap_or(usize::MAX)
}

/// `memberships` has a line for each hierarchy: `0::/path` in version 2, and `7:memory:/path` in version 1.
fn cgroup_limit(root: &Path, memberships: &str) -> Option<usize> {
    let files = memberships.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", path] => Some((root.to_owned(), path, "memory.max")),
        [_, "memory", path] => Some((root.join("memory"), path, "memory.limit_in_bytes")),
        _ => None,
    });
    // In a container the path may be the host's, whose top is the container's own group.
    let limits = files.flat_map(|(root, path, file)| {
        Path::new(path.trim_start_matches('/')).ancestors().map(move |group| root.join(group).join(file))
    });
    limits.filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_the_process_holds() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in
            [("a/memory.max", "500\n"), ("a/b/memory.max", "max\n"), ("memory/memory.limit_in_bytes", "70\n")]
        {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), limit).unwrap();
        }
        let limits =
            ["0::/a/b\n", "0::/\n", "3:cpu:/a\n7:memory:/docker/f00\n"].map(|it| cgroup_limit(root.path(), it));
        assert_eq!(limits, [Some(500), None, Some(70)]);
    }
}

//! The processors and memory that this process may use, as Linux describes them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

/// Follows the process's affinity mask and the cgroup's quota.
pub(crate) fn processors() -> usize {
    let count = super::affinity::with_process_affinity(std::thread::available_parallelism).map_or(1, usize::from);
    // The standard library ignores a mask of more than 1,024 bits.
    match super::affinity::of_process().len() {
        0 => count,
        allowed => count.min(allowed),
    }
}

/// The machine's memory in bytes, or the cgroup's limit if that is less.
pub(crate) fn memory() -> usize {
    // SAFETY: `sysconf` takes any name.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    cgroup_memory_limit(Path::new("/sys/fs/cgroup"), &membership).map_or(physical, |limit| limit.min(physical))
}

/// The tightest limit on the process's group and its ancestors, in either version of the hierarchy.
fn cgroup_memory_limit(mount: &Path, membership: &str) -> Option<usize> {
    let limit_in = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        // Beyond `memory.high` a process is not killed, but held back until it hardly runs.
        let (root, files): (_, &[_]) = match controllers {
            "" => (mount.to_owned(), &["memory.max", "memory.high"]),
            "memory" => (mount.join("memory"), &["memory.limit_in_bytes"]),
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors().map(|group| root.join(group));
        let paths = groups.flat_map(|group| files.iter().map(move |file| group.join(file)));
        paths.filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok()).min()
    };
    membership.lines().filter_map(limit_in).min()
}

/// Linux has none for an Arm processor.
pub(crate) fn model_name() -> Option<String> {
    processor_field("model name")
}

pub(crate) fn megahertz() -> Option<u32> {
    let highest = || {
        let kilohertz = fs::read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq").ok()?;
        Some(kilohertz.trim().parse::<u32>().ok()? / 1000)
    };
    processor_field("cpu MHz").and_then(|text| text.split('.').next()?.parse().ok()).or_else(highest)
}

/// A field of the first processor in `/proc/cpuinfo`. The rest of that file is slow to read on a large machine.
fn processor_field(name: &str) -> Option<String> {
    let lines = BufReader::new(File::open("/proc/cpuinfo").ok()?).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).find_map(|line| {
        let (key, value) = line.split_once(':')?;
        (key.trim() == name).then(|| value.trim().to_owned())
    })
}

/// The size in bytes of the last level of cache.
pub(crate) fn cache_size() -> Option<usize> {
    let size = |index| fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size")).ok();
    (0..).map_while(size).filter_map(|size| size.trim().strip_suffix('K')?.parse().ok()).max().map(|k: usize| k << 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(files: &[(&str, &str)], membership: &str) -> Option<usize> {
        let mount = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        cgroup_memory_limit(mount.path(), membership)
    }

    #[test]
    fn the_tightest_ancestor_sets_the_memory_limit() {
        let files = [("a/memory.max", "1000\n"), ("a/b/memory.max", "max\n"), ("a/b/c/memory.max", "2000\n")];
        assert_eq!(limit(&files, "0::/a/b/c\n"), Some(1000));
        assert_eq!(limit(&files, "0::/\n"), None);
    }

    #[test]
    fn the_throttle_counts_as_a_limit() {
        let files = [("a/memory.high", "500\n"), ("a/b/memory.max", "1000\n"), ("a/b/memory.high", "max\n")];
        assert_eq!(limit(&files, "0::/a/b\n"), Some(500));
    }

    #[test]
    fn a_container_sees_its_own_group_at_the_root() {
        assert_eq!(limit(&[("memory.max", "3000\n")], "0::/\n"), Some(3000));
        let membership = "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n";
        assert_eq!(limit(&[("memory/memory.limit_in_bytes", "4000\n")], membership), Some(4000));
    }
}

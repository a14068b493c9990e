//! `install` and `uninstall`, always in a temporary folder.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use crate::{Installation, WHEEL_FOLDER, assert_fails, printed};

const INSTALL: [&str; 3] = ["install", "--prefix", "a prefix"];
const UNINSTALL: [&str; 3] = ["uninstall", "--prefix", "./a prefix/"];
const OTHER_VENDOR: &str = "etc/OpenCL/vendors/other.icd";

fn files_in(folder: &Path) -> Vec<String> {
    let listing = printed(Command::new("find").arg(folder).args(["-type", "f", "-printf", "%P\n"]).output().unwrap());
    let mut files: Vec<_> = listing.lines().map(String::from).collect();
    files.sort();
    files
}

#[test]
fn an_installation_stands_alone_and_leaves_only_what_was_there() {
    let ferrocl = Installation::new(Some("bin"));
    let prefix = ferrocl.path("a prefix");
    ferrocl.write(&format!("a prefix/{OTHER_VENDOR}"), "libother.so\n");
    let vendors = prefix.join("etc/OpenCL/vendors");
    assert!(printed(ferrocl.run(&INSTALL)).contains(&format!("export OCL_ICD_VENDORS='{}'", vendors.display())));
    assert_eq!(
        files_in(&prefix),
        [
            "bin/ferrocl",
            "etc/OpenCL/vendors/ferrocl.icd",
            OTHER_VENDOR,
            "lib/libferrocl_icd.so",
            "lib/pkgconfig/ferrocl.pc"
        ]
    );

    fs::remove_file(ferrocl.path("bin/libferrocl_icd.so")).unwrap();
    let listing = printed(Command::new("clinfo").arg("--list").env("OCL_ICD_VENDORS", vendors).output().unwrap());
    assert!(listing.starts_with("Platform #0: FerroCL"), "{listing}");

    printed(ferrocl.run(&UNINSTALL));
    assert_eq!(files_in(&prefix), [OTHER_VENDOR]);
    assert_eq!(fs::read_to_string(prefix.join(OTHER_VENDOR)).unwrap(), "libother.so\n");
    assert!(printed(ferrocl.run(&UNINSTALL)).starts_with("nothing is installed"));
}

#[test]
fn installing_again_replaces_files_and_never_writes_into_one() {
    let ferrocl = Installation::new(Some("lib"));
    let driver = ferrocl.path("lib/libferrocl_icd.so");
    let (in_use, expected) = (fs::File::open(&driver).unwrap(), fs::read(&driver).unwrap());
    for _ in 0..2 {
        printed(ferrocl.run(&["install", "--prefix", "."]));
        assert_ne!(fs::metadata(&driver).unwrap().ino(), in_use.metadata().unwrap().ino());
        assert!(fs::read(&driver).unwrap() == expected);
    }
}

#[test]
fn a_failure_changes_no_file() {
    let ferrocl = Installation::new(Some("bin"));
    ferrocl.write("a prefix/lib/libferrocl_icd.so", "the old driver");
    ferrocl.write("a prefix/etc", "not a folder");
    assert_fails(ferrocl.run(&INSTALL), 1, "etc/OpenCL/vendors/ferrocl.icd");
    assert_eq!(files_in(&ferrocl.path("a prefix")), ["etc", "lib/libferrocl_icd.so"]);
    assert_eq!(fs::read(ferrocl.path("a prefix/lib/libferrocl_icd.so")).unwrap(), b"the old driver");
    assert_fails(ferrocl.run(&["install", "--prefix", "two\nlines"]), 1, "line break");
}

#[test]
fn every_user_can_read_it_whatever_the_umask() {
    let ferrocl = Installation::new(Some("bin"));
    let mut shell = Command::new("sh");
    shell.args(["-c", "umask 077 && bin/ferrocl install --prefix new"]).current_dir(ferrocl.path(""));
    printed(shell.output().unwrap());
    let modes = ["", "etc/OpenCL", "bin/ferrocl", "lib/libferrocl_icd.so", "etc/OpenCL/vendors/ferrocl.icd"]
        .map(|file| fs::metadata(ferrocl.path("new").join(file)).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o755, 0o755, 0o755, 0o644, 0o644]);
}

#[test]
fn the_static_library_comes_and_goes_with_its_driver() {
    let ferrocl = Installation::new(Some("bin"));
    let present = || {
        ["libferrocl_icd.a", "pkgconfig/ferrocl-static.pc"].map(|file| ferrocl.path("a prefix/lib").join(file).exists())
    };
    ferrocl.write("bin/libferrocl_icd.a", "!<arch>\n");
    printed(ferrocl.run(&INSTALL));
    assert_eq!(present(), [true; 2]);
    fs::remove_file(ferrocl.path("bin/libferrocl_icd.a")).unwrap();
    printed(ferrocl.run(&INSTALL));
    assert_eq!(present(), [false; 2]);
}

#[test]
fn what_a_package_manager_installed_is_left_to_it() {
    let ferrocl = Installation::new(Some(WHEEL_FOLDER));
    ferrocl.write("conda-meta/history", "");
    assert!(!printed(ferrocl.run(&["install", "--prefix", "."])).contains("export"));
    let wheel_driver = format!("{WHEEL_FOLDER}/libferrocl_icd.so");
    ferrocl.write("etc/OpenCL/vendors/ferrocl.icd", ferrocl.path(&wheel_driver).to_str().unwrap());
    printed(ferrocl.run(&["uninstall", "--prefix", "."]));
    let left = ["bin/ferrocl", "conda-meta/history", "etc/OpenCL/vendors/ferrocl.icd", &wheel_driver];
    assert_eq!(files_in(&ferrocl.path("")), left);
}

#[test]
fn a_registration_does_not_lead_through_the_current_folder() {
    let ferrocl = Installation::new(Some("bin"));
    printed(ferrocl.command(&["install", "--prefix", "../prefix"]).current_dir(ferrocl.path("lib")).output().unwrap());
    let driver = ferrocl.path("prefix/lib/libferrocl_icd.so").canonicalize().unwrap();
    let registration = fs::read_to_string(ferrocl.path("prefix/etc/OpenCL/vendors/ferrocl.icd")).unwrap();
    assert_eq!(registration, format!("{}\n", driver.display()));
}

#[test]
fn destdir_takes_the_files_and_is_in_none_of_them() {
    let ferrocl = Installation::new(Some("bin"));
    let staged = |action| printed(ferrocl.command(&[action]).env("DESTDIR", "stage").output().unwrap());
    // With a prefix first, so that a fault cannot touch the system's own folders.
    printed(ferrocl.command(&INSTALL).env("DESTDIR", "trial").output().unwrap());
    assert!(!ferrocl.path("a prefix").exists());

    staged("install");
    let (registration, driver) = ("etc/OpenCL/vendors/ferrocl.icd", "usr/local/lib/libferrocl_icd.so");
    let expected = [registration, "usr/local/bin/ferrocl", driver, "usr/local/lib/pkgconfig/ferrocl.pc"];
    assert_eq!(files_in(&ferrocl.path("stage")), expected);
    assert_eq!(fs::read_to_string(ferrocl.path("stage").join(registration)).unwrap(), format!("/{driver}\n"));
    staged("uninstall");
    assert_eq!(files_in(&ferrocl.path("stage")), [""; 0]);
}

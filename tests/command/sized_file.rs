//! `size -o` on a file that is there already.

use super::*;

const SIZE: &str = "size stuck.mlir -o d.toml";
const STEP: &str = "# Tuned.\n[[step]]\nop = 'pipeline'\nloop = 'splitter_0:i'\nii = 2\n";

fn assert_keeps(folder: &Folder, before: &str) {
    let after = folder.read("d.toml");
    before.lines().for_each(|line| assert_has(&after, line));
    folder.json("run stuck.mlir --directives d.toml", "finished");
}

#[test]
fn its_steps_comments_and_other_depths_stay() {
    let folder = Folder::new();
    for before in [
        format!("version = 1\n\n{STEP}\n[hls]\nclock_mhz = 200\n"),
        "# Room to spare.\n[depths]\nto_peak = 9 # for bursts\n".into(),
        "depths = {peak = 5, bypass = 12}\n".into(),
    ] {
        folder.write("d.toml", &before);
        folder.json(SIZE, "finished");
        assert_keeps(&folder, &before);
        let once = folder.read("d.toml");
        folder.json(SIZE, "finished");
        assert_eq!(folder.read("d.toml"), once);
    }
}

#[test]
fn a_depth_that_is_too_small_is_raised_in_its_place() {
    let folder = Folder::new();
    folder.write("d.toml", "version = 1\n[depths]\nbypass = 3 # the long way\n");
    folder.json(SIZE, "finished");
    assert_eq!(folder.read("d.toml"), "version = 1\n[depths]\nbypass = 12 # the long way\n");
}

#[test]
fn a_larger_depth_stays_and_is_reported_unless_the_least_are_asked_for() {
    let folder = Folder::new();
    folder.write("other.toml", STEP);
    let before = "[depths]\nbypass = 64\nto_peak = 9\n";
    for flags in ["", "--depth bypass=20", "--directives other.toml"] {
        folder.write("d.toml", before);
        let depths = &folder.json(&format!("{SIZE} {flags}"), "finished")["depths"];
        assert!(depths["bypass"] == 64 && depths["to_peak"] == 9, "{flags}: {depths}");
        assert_keeps(&folder, before);
    }
    for flag in ["--shrink", "--throughput"] {
        folder.write("d.toml", before);
        let depths = &folder.json(&format!("{SIZE} {flag}"), "finished")["depths"];
        for (stream, held) in [("bypass", 64), ("to_peak", 9)] {
            assert!(depths[stream].as_u64().unwrap() < held, "{flag}: {depths}");
            assert_has(folder.read("d.toml"), &format!("{stream} = {}\n", depths[stream]));
        }
    }
}

#[test]
fn the_depths_are_found_with_the_steps_that_they_stand_beside() {
    let folder = Folder::new();
    folder.write("d.toml", STEP);
    let sized = folder.json(&format!("{SIZE} --throughput"), "finished");
    assert_eq!(found(&sized, "sized-with-output").len(), 1);
    let timed = folder.json("run stuck.mlir --timed --directives d.toml", "finished");
    assert_eq!(sized["throughput"]["cycles"], timed["calls"][0]["cycles"]);
}

#[test]
fn a_file_that_is_no_directives_or_has_other_steps_is_refused() {
    let folder = Folder::new();
    folder.write("other.toml", STEP.replace("ii = 2", "ii = 3"));
    for (before, flags) in [
        ("[package]\nname = 'mine'\n", ""),
        ("My notes.\n", ""),
        ("[depths]\nof_another_design = 4\n", ""),
        (STEP, "--directives other.toml"),
    ] {
        folder.write("d.toml", before);
        assert_has(&folder.invalid(&format!("{SIZE} {flags}"))["message"], "d.toml");
        assert_eq!(folder.read("d.toml"), before);
    }
}

#[test]
fn a_copy_of_other_directives_follows_them_until_it_is_edited() {
    let (folder, line) = (Folder::new(), format!("{SIZE} --directives source.toml"));
    for ii in ["ii = 2", "ii = 3"] {
        let step = STEP.replace("ii = 2", ii);
        folder.write("source.toml", &step);
        folder.json(&line, "finished");
        assert_keeps(&folder, &step);
    }
    let edited = folder.read("d.toml").replace("ii = 3", "ii = 4");
    folder.write("d.toml", &edited);
    assert_eq!(folder.invalid(&line)["code"], "output-exists");
    assert_eq!(folder.read("d.toml"), edited);
}

//! The files that `mutate` reads and writes.

use super::*;

#[test]
fn init_writes_a_campaign_that_runs_and_never_replaces_a_file() {
    let folder = Folder::with_campaign("", "");
    std::fs::create_dir(folder.path("elsewhere")).unwrap();
    folder.json("mutate --init relay.mlir elsewhere/new.toml", "finished");
    let text = folder.read("elsewhere/new.toml");
    assert_has(&text, "design = \"../relay.mlir\"");
    assert_has(&text, "\"../strong.in.json\",\n  \"../weak.in.json\",");
    folder.edit("elsewhere/new.toml", "  \"../in.json\",\n", "");
    let report = folder.json("mutate elsewhere/new.toml --stages tests", "survivors");
    assert_eq!(mutant(&report, "receiver.dst.muli-to-addi")["caught_by"], json!(["tests"]));
    assert_eq!(folder.invalid("mutate --init relay.mlir c.toml")["code"], "output-collision");

    // With no calls beside it, one of zeros is held to the unmutated design.
    folder.write("elsewhere/relay.mlir", RELAY);
    folder.json("mutate --init elsewhere/relay.mlir", "finished");
    let report = folder.json("mutate campaign.toml --stages tests", "survivors");
    assert_eq!(mutant(&report, "receiver.dst.muli-to-addi")["how"], "mismatch");
}

#[test]
fn a_patch_may_move_but_fails_loudly_when_it_is_stale_or_could_be_misplaced() {
    let folder = Folder::with_patches("");
    folder.patch("wrong", "muli", "addi");
    folder.write(
        "wrong.diff",
        format!("It adds.\n\n{}", folder.read("wrong.diff")).replace('\n', "\r\n"),
    );
    folder.write("relay.mlir", format!("// Moved.\n{RELAY}"));
    let report = folder.json(&format!("mutate c.toml {SOFT}"), "finished");
    assert_eq!(
        (&mutants(&report)[0]["what"], &mutants(&report)[0]["line"]),
        (&json!("It adds."), &json!(18))
    );

    folder.edit("relay.mlir", "%token, %gain", "%gain, %token");
    assert_has(
        &folder.invalid("mutate c.toml")["message"],
        "wrong.diff is stale: hunk 1 fits nowhere",
    );
    folder.patch("wrong", "    return", "    func.return");
    assert_has(&folder.invalid("mutate c.toml")["message"], "fits in several places");
    folder.write("wrong.diff", "Only words.\n");
    assert_eq!(folder.invalid("mutate c.toml")["code"], "bad-patch");
}

#[test]
fn no_output_replaces_a_file_that_is_not_its_own() {
    let folder = Folder::with_campaign("", "[generate]");
    for flags in ["--results weak.in.json", "--junit relay.mlir", "--junit r --results r"] {
        assert_eq!(folder.invalid(&format!("mutate c.toml {flags}"))["code"], "output-collision");
    }
    assert_eq!(folder.invalid("mutate c.toml --results divide.mlir")["code"], "bad-results");
    assert_eq!(folder.invalid("mutate c.toml --results in.json")["code"], "bad-results");
    assert_eq!((&*folder.read("relay.mlir"), &*folder.read("divide.mlir")), (RELAY, DIVIDE));
}

#[test]
fn a_patch_is_of_the_directives_if_either_of_its_names_says_so() {
    let folder = Folder::with_patches("");
    let hunk = "@@ -0,0 +1,3 @@\n+version = 1\n+[depths]\n+link = 1\n";
    for old in ["/dev/null", "d.toml.orig"] {
        folder.write("shallow.diff", format!("--- {old}\n+++ d.toml\n{hunk}"));
        let report = folder.json(&format!("mutate c.toml {SOFT}"), "finished");
        assert_eq!(mutant(&report, "shallow")["how"], "deadlock");
    }
}

#[test]
fn a_patch_of_two_files_is_refused_where_the_second_begins() {
    let folder = Folder::with_patches("");
    folder.patch("both", "muli", "addi");
    let directives =
        "diff -u a/d.toml b/d.toml\n--- a/d.toml\n+++ b/d.toml\n@@ -0,0 +1 @@\n+version = 1\n";
    folder.write("both.diff", folder.read("both.diff") + directives);
    let error = folder.invalid("mutate c.toml");
    assert_has(&error["message"], "both.diff:7: a second file begins here");
    assert_has(&error["repair"], "another of the directives");
}

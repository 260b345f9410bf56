//! Standard input, budgets, help and colour.

use super::*;

/// Counts for centuries, and never comes back to a state that it was in.
pub(crate) const ENDLESS: &str = r#"func.func @counter(%a: memref<1xi64>) {
  %one = arith.constant 1 : i64
  affine.for %i = 0 to 9000000000000000000 {
    %0 = affine.load %a[0] : memref<1xi64>
    %1 = arith.addi %0, %one : i64
    affine.store %1, %a[0] : memref<1xi64>
  }
  return
}
"#;

#[test]
fn the_design_may_come_from_standard_input() {
    let folder = Folder::new();
    let mut command =
        assert_cmd::Command::from_std(folder.command("run - -i in.json -e out.json --json"));
    assert_eq!(report(command.write_stdin(DIVIDE).assert(), "finished")["design"], "<stdin>");
}

#[test]
fn a_run_that_outlasts_its_budget_is_inconclusive() {
    let folder = Folder::new();
    folder.write("endless.mlir", ENDLESS);
    for engine in ENGINES {
        let report = folder
            .json(&format!("run endless.mlir --max-steps 1e5 --engine {engine}"), "inconclusive");
        assert_has(&report["diagnostics"], "--max-steps");
    }
}

#[test]
fn every_command_has_an_example_in_its_help_and_is_completed() {
    let folder = Folder::new();
    let (help, completions) = (folder.text("--help", 0).0, folder.text("completions bash", 0).0);
    let listed = help.lines().skip_while(|it| *it != "Commands:").skip(1);
    let commands = listed.map_while(|it| it.split_whitespace().next()).filter(|it| *it != "help");
    assert!(commands.clone().count() >= 7, "{help}");
    for command in commands {
        let help = folder.text(&format!("{command} --help"), 0).0;
        let (_, examples) = help.split_once("Examples:").expect(command);
        assert!(examples.contains(&format!("allo-sim {command} ")), "{command}");
        assert!(completions.contains(&format!(",{command})")), "{command}");
    }
    assert_eq!(folder.text("--version", 0).0, format!("allo-sim {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn no_color_turns_off_even_forced_colour() {
    let folder = Folder::new();
    for line in ["run stuck.mlir", "--help", "run --bad"] {
        let is_coloured = |no_color| {
            let mut command = folder.command(line);
            let done =
                command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
            [done.stdout, done.stderr].concat().contains(&0x1b)
        };
        assert_eq!((is_coloured(""), is_coloured("1")), (true, false), "{line}");
    }
}

//! Campaign files, good and bad.

use super::*;

#[test]
fn a_mistake_in_a_campaign_is_named_with_its_line_and_its_repair() {
    for (settings, tables, message, repair) in [
        ("version = 2", "", "c.toml:2: this allo-sim reads only version 1", "version = 1"),
        ("patchs = []", "", "c.toml:2: unknown key `patchs`", "`patches`"),
        ("stages = ['stong']", "", "c.toml:2: there is no stage `stong`", "`strong`"),
        (
            "patches = ['*.diff']",
            "",
            "c.toml:2: no file matches `*.diff`",
            "campaign file's folder",
        ),
        ("max_slowdown = 0.5", "", "c.toml:2: `max_slowdown` is not", "from 1 up"),
        ("", "", "c.toml has no mutants", "[generate]"),
        ("", "[generate]\nkinds = ['bounds']", "c.toml:10: there is no kind", "`bound`"),
        ("", "[generate]\nfunctions = ['sneder']", "`sneder`", "`sender`"),
        ("", "[[suite]]\nname = 'cosim'", "c.toml:10: another stage is called `cosim`", "own"),
        (
            "",
            "[[suite]]\nname = 'a'\ncalls = ['c.toml']",
            "c.toml has no expected values",
            "x.out.npz",
        ),
        ("", "[[suite]]\nname = 'a'\ncalls = [{inptu = 'a'}]", "unknown key `inptu`", "`input`"),
        (
            "",
            "[[program]]\nname = 'a'\ncommand = ['make']",
            "c.toml:11: the command does not have",
            "{out}",
        ),
        (
            "",
            "[[program]]\nname = 'a'\nfolder = '.'\ntimeout = 1",
            "c.toml:12: `timeout` goes",
            "remove",
        ),
        ("", "[[equivalent]]\nname = 'a'", "`because` is missing", "add `because`"),
        (
            "",
            "[[equivalent]]\nname = 'gone'\nbecause = 'b'",
            "c.toml:9: there is no mutant `gone`",
            "--list",
        ),
        ("engine = 'thread'", "", "c.toml:2: unknown `engine` `thread`", "`threads`"),
        ("sanitize = 'yes'", "", "c.toml:2: `sanitize` is not true or false", "no quotes"),
        ("top = 1", "", "c.toml:2: `top` is not a string", "in quotes"),
        ("stages = 'weak'", "", "c.toml:2: `stages` is not a list", "`stages = [...]`"),
        ("stages = [\n1]", "", "c.toml:3: an entry of `stages` is not a string", "in quotes"),
        ("seed = -1", "", "c.toml:2: `seed` is not a whole number from 0 up", "give it"),
        ("", "[[generate]]", "c.toml:9: `generate` is not a table", "write [generate]"),
        ("", "[program]", "c.toml:9: `program` is not a list of tables", "[[program]]"),
        ("", "[generate]\nsampel = 1", "c.toml:10: unknown key `sampel`", "`sample`"),
        ("", "[[suite]]\nname = 'a'", "c.toml:9: `calls` is missing", "calls/*.in.npz"),
        ("", "[[suite]]\nname = 'a'\ncalls = []", "c.toml:11: `calls` is not a call", "a.npz"),
    ] {
        let error = Folder::with_campaign(settings, tables).invalid();
        assert_has(&error["message"], message);
        assert_has(&error["repair"], repair);
    }
}

#[test]
fn calls_may_be_written_in_any_of_their_forms() {
    let pair = "{ input = 'strong.in.json', expect = 'strong.out.json' }";
    let tables = "[[suite.calls]]\ninput = 'strong.in.json'\nexpect = 'strong.out.json'";
    for calls in [
        "calls = 'strong.in.json'",
        "calls = ['st*.in.json']",
        &format!("calls = {pair}"),
        &format!("calls = ['weak.in.json', {pair}]"),
        tables,
    ] {
        let folder = Folder::with_campaign("", &format!("[[suite]]\nname = 'a'\n{calls}"));
        let only = vec!["sender.link.i32-to-i16".into()];
        let report = folder.run(Request { only, ..stages("a") }, "finished");
        assert_has(&mutants(&report)[0]["stages"]["a"]["message"], "strong.out.json");
    }
}

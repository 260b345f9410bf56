//! Random designs, on which every engine and compiler must agree. `docs/testing.md` says how
//! to make a large run. Each file in `found/` is a case that once failed.

mod case;
mod check;
mod generate;
#[path = "../support/hardware.rs"]
mod hardware;
mod lost_sign;
mod nests;
mod record;
#[path = "../../sim/tests/engines/retime/circuits.rs"]
mod retime;
mod shrink;
#[path = "../support/mod.rs"]
mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use self::case::{Case, Kind};
use self::check::Backend::{self, *};
use self::check::{Fault, check};
use self::generate::generate;
use self::shrink::shrink;
use crate::support::{files_under, have_headers, have_verilator, repository};

/// The names by which a run chooses its back ends.
const GROUPS: [(&str, &[Backend]); 5] = [
    ("fast", &[Fast]),
    ("timed", &[Timed, Eager, Retimed]),
    ("monitors", &[Shuffled, Sanitized, Watched, EagerWatched]),
    ("cpp", &[Vitis, Catapult]),
    ("verilator", &[Verilator, Disturbed, Lint]),
];
/// How many designs share one build, whose cost is mostly fixed.
const BATCH: usize = 10;
/// A run stops after this many failures.
const MOST_FAULTS: usize = 20;

#[test]
fn the_engines_agree_on_random_designs() {
    run(0..32, "fast,timed,monitors", 0);
}

#[test]
fn the_compilers_agree_with_the_engines_on_random_designs() {
    run(35..40, &installed("fast"), 0);
}

#[test]
#[ignore = "a large run, which ALLO_SIM_RANDOM describes"]
fn any_number_of_designs_agree() {
    let settings = std::env::var("ALLO_SIM_RANDOM").unwrap_or_default();
    let mut chosen = BTreeMap::from([
        ("count", "1000"),
        ("first", "0"),
        ("through", "fast,timed"),
        ("shrink", "500"),
    ]);
    for setting in settings.split_whitespace() {
        let known = setting.split_once('=').and_then(|(key, value)| chosen.insert(key, value));
        assert!(known.is_some(), "`{setting}` does not set count, first, through or shrink");
    }
    let [count, first, tries] = ["count", "first", "shrink"]
        .map(|key| chosen[key].parse::<u64>().unwrap_or_else(|_| panic!("`{key}` is no number")));
    run(first..first + count, chosen["through"], tries as usize);
}

#[test]
fn each_case_that_once_failed_passes() {
    let files = files_under(&repository().join("tests/random/found"));
    let (usable, mut faults) = (backends(&installed("fast,timed,monitors")), Vec::new());
    for path in files {
        // A build is made only for the compiler that was at fault.
        let file = std::fs::read_to_string(&path).unwrap();
        let failed = usable.iter().filter(|it| file.contains(&format!("// failed: {it:?}\n")));
        let backends = with_peers(failed.chain(&backends("fast,timed,monitors")));
        faults.extend(check(&Case::parse(&file), &backends).err().map(|fault| (path, fault)));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_failure_shrinks_to_a_short_file_that_still_runs() {
    let divides = |case: &Case| case.text.contains("arith.divui");
    let whole = |seed| generate(&[seed], &BTreeSet::new()).0;
    let is_large = |case: &Case| case.kind == Kind::General && case.text.lines().count() > 300;
    let seed =
        (0..).find(|&seed| Some(whole(seed)).is_some_and(|it| divides(&it) && is_large(&it)));
    let small = shrink(&[seed.unwrap()], usize::MAX, divides);
    assert!(divides(&small) && small.text.lines().count() < 100, "{small}");
    assert_eq!(Case::parse(&small.to_string()), small);
    check(&small, &backends("fast,timed")).unwrap();
}

/// `groups`, and those of the compilers that can be run here.
fn installed(groups: &str) -> String {
    let compilers = [(",cpp", have_headers()), (",verilator", have_verilator())];
    compilers.iter().filter(|it| it.1).fold(groups.into(), |groups, it| groups + it.0)
}

fn backends(groups: &str) -> Vec<Backend> {
    with_peers(groups.split(',').flat_map(|name| {
        let group = GROUPS.iter().find(|it| it.0 == name);
        group.unwrap_or_else(|| panic!("`{name}` is none of {:?}", GROUPS.map(|it| it.0))).1
    }))
}

fn with_peers<'a>(backends: impl IntoIterator<Item = &'a Backend>) -> Vec<Backend> {
    let all = backends.into_iter().flat_map(|it| it.peers().iter().chain([it]));
    all.copied().collect::<BTreeSet<_>>().into_iter().collect()
}

/// Prints how many designs each back end agreed on, and fails if there was any that it did not.
fn run(seeds: Range<u64>, groups: &str, tries: usize) {
    let backends = backends(groups);
    let batch = if backends.iter().any(|&it| it >= Vitis) { BATCH } else { 1 };
    let (mut agreed, mut faults) = (BTreeMap::<Backend, usize>::new(), 0);
    // Each round fills the batches of every kind.
    for round in Vec::from_iter(seeds).chunks(8 * BATCH) {
        for kind in Kind::ALL {
            let takers: Vec<_> = backends.iter().copied().filter(|it| it.takes(kind)).collect();
            let seeds: Vec<u64> =
                round.iter().copied().filter(|&it| Kind::of(it) == kind).collect();
            for seeds in seeds.chunks(batch) {
                // A crash in generated code leaves this file behind.
                let case = generate(seeds, &BTreeSet::new()).0;
                let running = write(&format!("running_{}", seeds[0]), &case.to_string());
                let verdict = check(&case, &takers);
                _ = std::fs::remove_file(running);
                match verdict {
                    Ok(()) => {
                        takers.iter().for_each(|&it| *agreed.entry(it).or_default() += seeds.len())
                    }
                    Err(fault) => {
                        save(seeds, &fault, tries);
                        faults += 1;
                        assert!(faults < MOST_FAULTS, "too many failures");
                    }
                }
            }
        }
        println!("up to seed {}: {faults} failures; agreed: {agreed:?}", round[round.len() - 1]);
    }
    assert_eq!(faults, 0, "the failures are printed above");
}

fn save(seeds: &[u64], Fault { backend, message }: &Fault, tries: usize) {
    println!("seeds {seeds:?} fail on {backend:?}: {message}");
    let (backends, mut last) = (with_peers([backend]), message.clone());
    let case = shrink(seeds, tries, |case| {
        let fault = check(case, &backends).err().filter(|it| it.backend == *backend);
        fault.map(|it| last = it.message).is_some()
    });
    let path = write(&format!("seed_{}", seeds[0]), &format!("// failed: {backend:?}\n{case}"));
    println!("wrote {}, of {} lines: {last}", path.display(), case.text.lines().count());
}

fn write(name: &str, text: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
    let path = folder.join(name).with_extension("mlir");
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, text)).unwrap();
    path
}

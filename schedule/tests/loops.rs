//! The II that each kind of loop gets, worked out from the latencies and the ports.

use allo_sim_ir::transform::{Action, Step, apply_steps};
use allo_sim_ir::{Design, Failure, Partition};
use allo_sim_schedule::{Library, LoopReport, schedule};

/// A kernel whose loop has `body` and `attributes`. `A`, `F` and `S` stand for the types of arrays
/// of integers, arrays of floats and streams.
fn kernel(body: &str, attributes: &str) -> Design {
    let text = format!(
        "func.func @unit(%a: A, %b: A, %f: F, %in: S, %out: S) attributes {{df.kernel}} {{
          %one = arith.constant 1 : i32
          %sum = memref.alloc() {{name = \"sum\"}} : memref<f32>
          %own = memref.alloc() {{name = \"own\"}} : A
          affine.for %i = 8 to 24 {{
            {body}
          }} {{loop_name = \"i\"{attributes}}}
          %total = affine.load %sum[] : memref<f32>
          affine.store %total, %f[0] : F
          return
        }}
        func.func @top(%a: A, %b: A, %f: F) attributes {{dataflow}} {{
          %in = allo.stream_construct() {{name = \"in\"}} : S
          %out = allo.stream_construct() {{name = \"out\"}} : S
          call @unit(%a, %b, %f, %in, %out) : (A, A, F, S, S) -> ()
          return
        }}"
    );
    let text = text.replace('A', "memref<128xi32>").replace('F', "memref<128xf32>");
    let text = text.replace('S', "!allo.stream<i32, 2>");
    allo_sim_mlir::parse(&text).unwrap().lower(None, &[]).unwrap().design
}

fn report(design: &Design, library: &Library) -> LoopReport {
    schedule(design, library).unwrap().loops[0].clone()
}

/// The II, and what limits it.
fn ii(design: &Design) -> (u32, String) {
    let report = report(design, &Library::default());
    (report.pipelining.unwrap().ii, report.limit.unwrap_or_default())
}

const SUM: &str = "%x = affine.load %f[%i] : F
    %old = affine.load %sum[] : memref<f32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %sum[] : memref<f32>";

const HISTOGRAM: &str = "%key = affine.load %a[%i] : A
    %bin = arith.index_cast %key : i32 to index
    %old = memref.load %own[%bin] : A
    %new = arith.muli %old, %key : i32
    memref.store %new, %own[%bin] : A";

const ASKED: &str = ", pipeline_ii = 1";

fn claim(more: &str) -> String {
    format!(", dependence = [{{variable = \"own\", {more}}}]")
}

#[test]
fn a_float_sum_waits_for_its_adder_whatever_the_library_says_that_takes() {
    let limit = "a recurrence through `sum`: fadd (line 8, 6 cycles)";
    assert_eq!(ii(&kernel(SUM, "")), (6, limit.into()));
    let mut library = Library::default();
    library.set_latency("fadd", 2).unwrap();
    assert_eq!(report(&kernel(SUM, ""), &library).pipelining.unwrap().ii, 2);
    let error = library.set_latency("fad", 2).unwrap_err();
    assert!(error.repair.starts_with("did you mean `fadd`? the operators are: add, compare"));
}

#[test]
fn a_requested_ii_is_a_floor_and_zero_turns_pipelining_off() {
    assert_eq!(ii(&kernel(SUM, ", pipeline_ii = 9")), (9, String::new()));
    assert_eq!(ii(&kernel(SUM, ", pipeline_ii = 2")).0, 6);
    assert_eq!(report(&kernel(SUM, ", pipeline_ii = 0"), &Library::default()).pipelining, None);
}

#[test]
fn a_claim_is_trusted_for_its_own_direction_and_distance() {
    // With no claim the product is forwarded, and only the multiplier recurs.
    assert_eq!(ii(&kernel(HISTOGRAM, ASKED)).0, 1);
    // Through the RAM it is one cycle to read, one to multiply, and one until the write shows.
    for (more, wanted) in [
        ("dependent = false", 1),
        ("distance = 2", 1),
        ("dependent = true", 3),
        ("dependent = true, distance = 2", 2),
        ("dependent = true, distance = 3", 1),
        ("direction = \"war\"", 3),
        ("direction = \"raw\"", 1),
        ("type = \"intra\"", 3),
    ] {
        assert_eq!(ii(&kernel(HISTOGRAM, &(claim(more) + ASKED))).0, wanted, "{more}");
    }
}

#[test]
fn a_claimed_read_waits_until_just_before_its_write() {
    let body = "%key = affine.load %a[%i] : A
        %bin = arith.index_cast %key : i32 to index
        %old = memref.load %own[%bin] : A
        %slow = arith.divui %one, %key : i32
        %new = arith.addi %old, %slow : i32
        memref.store %new, %own[%bin] : A";
    let report = report(&kernel(body, &claim("dependent = false")), &Library::default());
    let claimed = report.pipelining.unwrap().claimed;
    let found: Vec<_> = claimed.iter().map(|it| (it.position.line, it.write, it.offset)).collect();
    // The word arrives in stage 36, where the sum leaves no time for the write.
    assert_eq!(found, [(8, false, 35), (11, true, 37)]);
}

#[test]
fn subscripts_give_the_distance_of_a_dependence() {
    // The recurrence takes eight cycles: a read, an addition and a write. Forwarding the latest
    // write leaves just the addition, but every load must then wait for it.
    for (read, wanted) in [("%i - 1", 6), ("%i - 3", 3), ("%i - 8", 1), ("%i + 1", 1), ("64", 1)] {
        let body = format!(
            "%x = affine.load %f[{read}] : F
            %y = arith.addf %x, %x : f32
            affine.store %y, %f[%i] : F"
        );
        assert_eq!(ii(&kernel(&body, ASKED)).0, wanted, "{read}");
    }
}

#[test]
fn neighbours_of_an_address_that_comes_from_data_are_told_apart() {
    let body = "%key = affine.load %a[%i] : A
        %next = arith.addi %key, %one : i32
        %first = arith.index_cast %key : i32 to index
        %second = arith.index_cast %next : i32 to index
        memref.store %key, %b[%first] : A
        memref.store %key, %b[%second] : A";
    assert_eq!(ii(&kernel(body, "")).0, 1);
}

#[test]
fn ports_limit_the_ii_until_the_array_is_partitioned() {
    let load = |k| format!("%x{k} = affine.load %a[%i * 5 + {k}] : A\n");
    let add = |k: usize| format!("%y{k} = arith.xori %x{k}, %y{} : i32\n", k + 1);
    let body: String = (0..5).map(load).chain(["%y5 = arith.constant 0 : i32\n".into()]).collect();
    let body = body + &(0..5).rev().map(add).collect::<String>() + "affine.store %y0, %b[%i] : A";
    let mut design = kernel(&body, "");
    assert_eq!(ii(&design), (3, "`arg0` has 2 ports for 5 accesses in each iteration".into()));
    design.memories[design.arguments[0].memory].partition = vec![Partition::Cyclic { banks: 5 }];
    assert_eq!(ii(&design).0, 1);
    // A local array is copied instead.
    assert_eq!(ii(&kernel(&body.replace("%a[", "%own["), "")), (1, String::new()));
}

#[test]
fn an_unrolled_sum_into_one_element_reads_and_writes_it_once() {
    let body = "affine.for %k = 0 to 8 {
        %x = affine.load %a[%i] : A
        %old = affine.load %b[%i] : A
        %new = arith.addi %old, %x : i32
        affine.store %new, %b[%i] : A
      }";
    assert_eq!(ii(&kernel(body, ", pipeline_ii = 1")).0, 1);
}

#[test]
fn two_puts_to_a_stream_take_two_cycles_unless_they_exclude_each_other() {
    let put = "allo.stream_put(%out, [], %x) : S contains i32";
    let start = "%x = affine.load %a[%i] : A\n%is = arith.cmpi eq, %x, %one : i32";
    let (both, limit) = ii(&kernel(&format!("{start}\n{put}\n{put}"), ""));
    assert!(both == 2 && limit.starts_with("the order of the operations on `out`"), "{limit}");
    let either = format!("{start}\nscf.if %is {{\n{put}\n}} else {{\n{put}\n}}");
    assert_eq!(ii(&kernel(&either, "")).0, 1);
}

#[test]
fn a_get_runs_ahead_of_an_earlier_put_but_a_probe_does_not() {
    let rest = "%y = arith.divui %one, %x : i32\nallo.stream_put(%out, [], %y) : S contains i32";
    let get = format!("%x = allo.stream_get(%in, []) : S -> i32\n{rest}");
    let probe = format!("%x, %ok = allo.stream_try_get(%in, []) : S -> i32, i1\n{rest}");
    assert_eq!((ii(&kernel(&get, "")).0, ii(&kernel(&probe, "")).0), (1, 35));
}

#[test]
fn an_outer_loop_that_is_asked_to_be_a_pipeline_has_its_inner_loops_unrolled() {
    let body = "affine.for %j = 0 to 4 {\naffine.store %one, %b[%i * 4 + %j] : A\n}";
    let loops = |attributes| {
        let scheduled = schedule(&kernel(body, attributes), &Library::default()).unwrap();
        scheduled.loops.iter().map(|it| Some(it.pipelining.as_ref()?.ii)).collect::<Vec<_>>()
    };
    assert_eq!((loops(""), loops(", pipeline_ii = 1")), (vec![Some(1)], vec![Some(2)]));
}

#[test]
fn hardware_too_large_to_build_is_refused_with_its_position() {
    let put = "allo.stream_put(%out, [], %one) : S contains i32";
    let puts = format!("affine.for %j = 0 to 8000 {{\n{put}\n}} {{unroll = 0}}");
    let mut wide = kernel(SUM, "");
    wide.streams.values_mut().for_each(|stream| stream.block = Some(vec![1 << 16]));
    for design in [kernel(SUM, ", pipeline_ii = 4000000000"), kernel(&puts, ""), wide] {
        let Err(Failure::Invalid(error)) = schedule(&design, &Library::default()) else {
            panic!("it was not refused");
        };
        assert!(
            error.code.name() == "limit" && error.position.is_some_and(|it| it.line > 1),
            "{error:?}"
        );
    }
}

#[test]
fn the_pieces_of_a_step_have_ids_of_their_own_and_an_unrolled_remainder_has_its_loops() {
    let ids = |action: Action| {
        let mut design = kernel(SUM, "");
        let steps = [Step { label: "a step".into(), action }];
        apply_steps(&mut design, &steps, &Default::default()).unwrap();
        let scheduled = schedule(&design, &Library::default()).unwrap();
        let named = |report: &LoopReport| {
            let written = design.units[report.unit].find_loop(report.id).unwrap();
            let name = written.loop_info().unwrap().name.as_ref().unwrap();
            let nest: String = report.nest.iter().map(|outer| format!(" in {outer}")).collect();
            format!("{} is {} {name} by {}{nest}", report.name, report.id, report.unrolled)
        };
        scheduled.loops.iter().map(named).collect::<Vec<_>>()
    };
    let target = || "unit:i".to_string();
    assert_eq!(
        ids(Action::Peel { target: target(), count: 2 }),
        ["i.peeled is loop0 i.peeled by 1", "i.rest is loop1 i.rest by 1"]
    );
    assert_eq!(
        ids(Action::Split { target: target(), factor: 4 }),
        ["i.inner is loop1 i.inner by 1 in loop0"]
    );
    assert_eq!(
        ids(Action::Unroll { target: target(), factor: 3 }),
        ["i is loop0 i by 3", "i.rest is loop0 i by 1"]
    );
}

#[test]
fn a_claims_window_is_the_iterations_that_start_between_a_read_and_its_write() {
    let design = kernel(HISTOGRAM, &claim("dependent = false"));
    let own = design.memories.iter().find(|(_, memory)| memory.name == "own").unwrap().0;
    for multiplier in [1, 5] {
        let mut library = Library::at(100);
        library.set_latency("mul", multiplier).unwrap();
        // The load takes one cycle, and an iteration starts in each.
        assert_eq!(report(&design, &library).claim_window(own), 1 + u64::from(multiplier));
    }
    assert_eq!(report(&kernel(HISTOGRAM, ""), &Library::default()).claim_window(own), 0);
}

#[test]
fn joining_bit_fields_takes_no_time_unless_they_overlap() {
    let depth = |shift: u32| {
        let mut body = "%x = affine.load %a[%i] : A\n%f0 = arith.trunci %x : i32 to i8\n\
                        %w0 = arith.extui %f0 : i8 to i256\n"
            .to_owned();
        for k in 1..20 {
            let (before, by) = (k - 1, k * shift);
            body += &format!(
                "%by{k} = arith.constant {by} : i256
                 %s{k} = arith.shli %w0, %by{k} : i256
                 %m{k} = arith.constant {} : i256
                 %kept{k} = arith.andi %w{before}, %m{k} : i256
                 %w{k} = arith.ori %kept{k}, %s{k} : i256\n",
                (num_bigint::BigInt::from(1) << (8 * k)) - 1
            );
        }
        body += "%zero = arith.constant 0 : i256
                 %any = arith.cmpi ne, %w19, %zero : i256
                 %y = arith.extui %any : i1 to i32
                 affine.store %y, %b[%i] : A";
        report(&kernel(&body, ""), &Library::default()).pipelining.unwrap().depth
    };
    assert!(depth(8) < depth(7), "{} and {}", depth(8), depth(7));
}

#[test]
fn an_addition_between_a_get_and_a_put_takes_more_stages_at_a_faster_clock() {
    let depths = |token: &str| {
        let body = format!(
            "%x = allo.stream_get(%in, []) : S -> i32
            %y = arith.addi %x, %one : i32
            allo.stream_put(%out, [], {token}) : S contains i32"
        );
        let design = kernel(&body, "");
        [100, 300, 500].map(|clock| report(&design, &Library::at(clock)).pipelining.unwrap().depth)
    };
    // The first stage tests the count.
    assert_eq!((depths("%x"), depths("%y")), ([2, 2, 2], [2, 3, 4]));
}

/// The II and the depth of a loop whose body has `count` copies of `step`, in each of which `#` is its number.
fn with_copies(count: u32, step: &str) -> [u32; 2] {
    let steps = (0..count).map(|it| step.replace('#', &it.to_string()));
    let body = format!("%key = affine.load %a[%i] : A\n{}", String::from_iter(steps));
    let pipelining = report(&kernel(&body, ASKED), &Library::default()).pipelining.unwrap();
    [pipelining.ii, pipelining.depth]
}

#[test]
fn each_of_many_updates_at_unknown_places_adds_what_each_of_a_few_does() {
    let update = "%salt# = arith.constant # : i32
        %mixed# = arith.xori %key, %salt# : i32
        %bin# = arith.index_cast %mixed# : i32 to index
        %old# = memref.load %b[%bin#] : A
        %new# = arith.muli %old#, %key : i32
        memref.store %new#, %b[%bin#] : A\n";
    let [few, more, many] = [10, 11, 110].map(|count| with_copies(count, update));
    assert!(more[0] > few[0]);
    assert_eq!(many, [0, 1].map(|it| few[it] + 100 * (more[it] - few[it])));
}

#[test]
fn many_arms_of_a_switch_take_no_longer_than_a_few() {
    let arm = |effect: &str| {
        format!(
            "%case# = arith.constant # : i32
             %is# = arith.cmpi eq, %key, %case# : i32
             scf.if %is# {{\n{effect}\n}}\n"
        )
    };
    for effect in
        ["affine.store %case#, %b[%i] : A", "allo.stream_put(%out, [], %case#) : S contains i32"]
    {
        assert_eq!(with_copies(200, &arm(effect)), with_copies(3, &arm(effect)), "{effect}");
    }
}

#[test]
fn a_read_of_one_of_many_registers_goes_through_a_tree_and_not_a_chain() {
    let body = "%registers = memref.alloc() : memref<1024xi32, affine_map<(d0) -> (d0, 0)>>
        %key = affine.load %a[%i] : A
        %from = arith.index_cast %key : i32 to index
        %word = memref.load %registers[%from] : memref<1024xi32, affine_map<(d0) -> (d0, 0)>>
        memref.store %key, %registers[%from] : memref<1024xi32, affine_map<(d0) -> (d0, 0)>>
        affine.store %word, %b[%i] : A";
    // A chain of seven selects and seven levels of the tree take 5.3 ns, or three cycles.
    let depth = report(&kernel(body, ASKED), &Library::default()).pipelining.unwrap().depth;
    assert!((4..=7).contains(&depth), "{depth}");
}

#[test]
fn a_value_that_a_loop_of_one_trip_overwrites_takes_no_stage() {
    let depth = |before: &str| {
        let body = format!(
            "{before}
             affine.for %j = 0 to 3 {{
               affine.for %k = 0 to 1 {{
                 %x = affine.load %f[%j] : F
                 affine.store %x, %sum[] : memref<f32>
               }} {{pipeline_ii = 1}}
             }}"
        );
        report(&kernel(&body, ""), &Library::default()).pipelining.unwrap().depth
    };
    let dead = "%y = affine.load %f[%i] : F
        %square = arith.mulf %y, %y : f32
        affine.store %square, %sum[] : memref<f32>";
    assert_eq!(depth(dead), depth(""));
}

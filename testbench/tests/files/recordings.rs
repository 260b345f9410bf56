//! Waveforms and token logs made from given events. wellen reads the waveforms back.

use std::fs::{self, File};

use allo_sim_ir::{Design, StreamId};
use allo_sim_testbench::{
    Event, Recorder, Selection, TokenLog, UnitState, Watcher, WaveFormat, Waveform,
};
use tempfile::TempDir;

const FORMATS: [WaveFormat; 2] = [WaveFormat::Vcd, WaveFormat::Fst];

/// A design with these streams, each as its name and its type.
fn design(streams: &[(&str, &str)]) -> Design {
    let stream = |(k, (name, ty)): (usize, &(&str, &str))| {
        format!("%s{k} = allo.stream_construct() {{name = \"{name}\"}} : !allo.stream<{ty}, 2>\n")
    };
    let streams: String = streams.iter().enumerate().map(stream).collect();
    let text = format!("func.func @top() {{\n{streams}return\n}}");
    allo_sim_mlir::parse(&text).unwrap().lower(None, &[]).unwrap().design
}

fn stream(index: u32) -> StreamId {
    StreamId::from_u32(index)
}

/// A folder with the files `wave` and `log`.
fn record(
    design: &Design,
    format: WaveFormat,
    cycles: bool,
    feed: impl Fn(&mut Recorder),
) -> TempDir {
    let (folder, all) = (TempDir::new().unwrap(), Selection::all(design));
    let file = |name| File::create_new(folder.path().join(name)).unwrap();
    let wave = Waveform::new(design, &all, format, file("wave")).unwrap();
    let log = TokenLog::new(design, &all, cycles, [file("log"), file("scratch")]).unwrap();
    let mut recorder = Recorder::new(design, &all, Some(wave), Some(log));
    feed(&mut recorder);
    recorder.finish().unwrap();
    folder
}

fn log(folder: &TempDir) -> Vec<String> {
    fs::read_to_string(folder.path().join("log")).unwrap().lines().skip(1).map(Into::into).collect()
}

/// Each change of a signal, with its time.
fn changes(folder: &TempDir, name: &str) -> Vec<(u64, String)> {
    let mut wave = wellen::simple::read(folder.path().join("wave")).unwrap();
    let hierarchy = wave.hierarchy();
    let var = hierarchy.all_vars().find(|&it| hierarchy[it].full_name(hierarchy) == name);
    let signal = hierarchy[var.expect(name)].signal_ref();
    wave.load_signals(&[signal]);
    let changes = wave.get_signal(signal).unwrap().iter_changes();
    changes.map(|(at, it)| (wave.time_table()[at as usize], it.to_bit_string().unwrap())).collect()
}

fn two_calls(recorder: &mut Recorder, reversed: bool) {
    let (a, b, busy) = (stream(0), stream(1), Event::State(Design::TOP, UnitState::Busy));
    let mut cycle = |cycle, events: &[Event<'_>]| match reversed {
        true => events.iter().rev().for_each(|&it| recorder.event(cycle, it)),
        false => events.iter().for_each(|&it| recorder.event(cycle, it)),
    };
    cycle(1, &[busy, Event::Put(b, &[1]), Event::Put(a, &[0b1110])]);
    cycle(2, &[Event::Put(a, &[3]), Event::Get(a), Event::Put(b, &[0])]);
    cycle(3, &[Event::Put(a, &[4])]);
    cycle(6, &[Event::State(Design::TOP, UnitState::Blocked)]);
    recorder.end_call(3);
    // The second call gets a token that the first has left.
    recorder.event(1, Event::Get(a));
    recorder.event(2, Event::Put(a, &[5]));
    recorder.end_call(2);
}

#[test]
fn a_fifo_shows_each_strobe_a_cycle_later_and_calls_follow_each_other() {
    let design = design(&[("a", "i4"), ("b", "i1")]);
    for format in FORMATS {
        let folder = record(&design, format, true, |it| two_calls(it, false));
        let shown = |name| {
            let changes = changes(&folder, name).into_iter();
            changes.map(|(time, bits)| format!("{time}:{bits}")).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(shown("top.a.data"), "0:xxxx 2:1110 3:0011 9:0100");
        assert_eq!(shown("top.a.occupancy"), "0:00 2:01 4:10 9:01 10:10");
        assert_eq!(shown("top.a.valid"), "0:0 2:1");
        assert_eq!(shown("top.a.ready"), "0:1 4:0 9:1 10:0");
        assert_eq!(shown("top.a.put"), "0:0 1:1 4:0 9:1 10:0");
        assert_eq!(shown("top.a.get"), "0:0 2:1 3:0 8:1 9:0");
        assert_eq!(shown("top.b.data"), "0:x 2:1");
        assert_eq!(shown("top.state"), "0:00 1:01 6:11 7:00");
        assert_eq!(shown("top.blocked"), "0:0 6:1 7:0");
        assert_eq!(changes(&folder, "top.call")[1], (7, format!("{:032b}", 1)));
        let wanted = [
            "# call 0",
            "a -2 put=1 get=2",
            "a 3 put=2 get=never",
            "a 4 put=3 get=never",
            "b 1 put=1 get=never",
            "b 0 put=2 get=never",
            "# call 1",
            "a 5 put=2 get=never",
        ];
        assert_eq!(log(&folder), wanted);
    }
}

#[test]
fn the_order_of_events_in_a_cycle_changes_no_byte() {
    let design = design(&[("a", "i4"), ("b", "i1")]);
    for format in FORMATS {
        let folders =
            [false, true].map(|how| record(&design, format, true, |it| two_calls(it, how)));
        for name in ["wave", "log"] {
            let [first, second] =
                folders.each_ref().map(|it| fs::read(it.path().join(name)).unwrap());
            assert_eq!(first, second);
        }
    }
}

#[test]
fn any_name_stays_one_name_and_any_token_is_shown_as_numbers() {
    let streams = [("a $end\\0A", "f32"), ("a__end_", "memref<3xi40>"), ("a.$end[", "i70")];
    for format in FORMATS {
        let folder = record(&design(&streams), format, false, |recorder| {
            recorder.event(0, Event::Put(stream(0), &[1.5f32.to_bits().into()]));
            recorder.event(0, Event::Put(stream(1), &[7 | 0xff_ffff << 40, 0xffff | 9 << 16]));
            recorder.event(0, Event::Put(stream(2), &[0, 1]));
        });
        let wanted = [r"a\u{20}$end\n 1.5", "a__end_ [7,-1,9]", "a.$end[ 18446744073709551616"];
        assert_eq!(log(&folder)[1..], wanted);
        let width = |name| changes(&folder, name)[1].1.len();
        assert_eq!(
            ["top.a__end__1.data", "top.a__end_.data", "top.a__end__2.data"].map(width),
            [32, 120, 70]
        );
    }
}

#[test]
fn a_run_that_outgrows_the_buffers_loses_nothing() {
    const CYCLES: u64 = 180_000;
    let name = "n".repeat(20);
    let design = design(&[(&name, "i64"), ("b", "i64")]);
    let value = |cycle: u64| cycle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1;
    let folder = record(&design, WaveFormat::Fst, false, |recorder| {
        for (cycle, id) in (0..CYCLES).flat_map(|cycle| [0, 1].map(|k| (cycle, stream(k)))) {
            recorder.event(2 * cycle + u64::from(id.as_u32()), Event::Put(id, &[value(cycle)]));
            recorder.event(2 * cycle + u64::from(id.as_u32()) + 1, Event::Get(id));
        }
    });
    let lines = [&name, "b"].map(|name| (0..CYCLES).map(move |it| format!("{name} {}", value(it))));
    assert!(log(&folder).into_iter().skip(1).eq(lines.into_iter().flatten()));
    let known = changes(&folder, "top.b.data").into_iter().filter(|it| !it.1.contains('x'));
    assert!(known.eq((0..CYCLES).map(|it| (2 * it + 2, format!("{:064b}", value(it))))));
}

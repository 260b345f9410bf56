//! The token log: a line for each token, by call, then by stream, then in order. A call's tokens are followed
//! by the writes to each watched variable.
//!
//! Tokens come in the order of time, which must not show. So each stream's lines are set aside
//! until the call ends, in a chain of chunks in a scratch file once they outgrow memory.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use allo_sim_ir::{Bits, Design, Element, subscripts_of};

use super::recorder::Cycle;
use super::{Assignment, Selection};
use crate::divergence::element_of;

const HEADING: &str = "# allo-sim token log, version";
const BUFFERED_BYTES: usize = 4 << 20;

pub struct TokenLog {
    out: BufWriter<File>,
    scratch: File,
    with_cycles: bool,
    /// Those of the streams, and then those of the variables.
    lanes: Vec<Lane>,
    /// The shape of each variable.
    shapes: Vec<Vec<usize>>,
    buffered: usize,
}

struct Lane {
    name: String,
    element: Element,
    /// The number of elements, for a stream of blocks.
    block: Option<usize>,
    /// The lines of the tokens in the FIFO, which lack the cycle of their `get`.
    held: VecDeque<String>,
    /// How many tokens of earlier calls are ahead of those. Their lines have been written.
    inherited: usize,
    lines: Vec<u8>,
    /// Where its first and its last chunk are. A chunk is the offset of the next or 0, its own
    /// length, and lines.
    chunks: Option<(u64, u64)>,
}

impl TokenLog {
    /// `scratch` is an empty file that can be read and written.
    pub fn new(
        design: &Design,
        selection: &Selection,
        with_cycles: bool,
        [out, scratch]: [File; 2],
    ) -> io::Result<Self> {
        let mut lanes = Vec::new();
        for stream in selection.streams.iter().map(|&id| &design.streams[id]) {
            let block = stream.block.as_ref().map(|_| stream.elements());
            lanes.push(Lane::new(&stream.name.short, element_of(stream), block));
        }
        let mut out = BufWriter::new(out);
        // Version 2 adds variables, so a log without them stays as readers know it.
        writeln!(out, "{HEADING} {}", if selection.variables.is_empty() { 1 } else { 2 })?;
        for variable in &selection.variables {
            let name = format!("{}/{}", design.units[variable.unit].name, variable.name);
            let lane = Lane::new(&name, variable.element, None);
            writeln!(out, "# {}: {}{}", lane.name, lane.element, brackets(&variable.shape))?;
            lanes.push(lane);
        }
        let shapes = selection.variables.iter().map(|variable| variable.shape.clone()).collect();
        Ok(Self { out, scratch, with_cycles, lanes, shapes, buffered: 0 })
    }

    pub(super) fn begin_call(&mut self, number: usize) -> io::Result<()> {
        writeln!(self.out, "# call {number}")
    }

    pub(super) fn cycle(&mut self, cycle: u64, events: &Cycle) -> io::Result<()> {
        for &place in &events.streams {
            let (lane, strobes) = (&mut self.lanes[place], &events.strobes[place]);
            let before = lane.lines.len();
            if strobes.get && lane.inherited > 0 {
                lane.inherited -= 1;
            } else if strobes.get
                && let Some(line) = lane.held.pop_front()
            {
                writeln!(lane.lines, "{line} get={cycle}")?;
            }
            if strobes.put {
                let value = lane.show(&strobes.token);
                match self.with_cycles {
                    true => lane.held.push_back(format!("{} {value} put={cycle}", lane.name)),
                    false => writeln!(lane.lines, "{} {value}", lane.name)?,
                }
            }
            self.buffered += lane.lines.len() - before;
        }
        let streams = self.lanes.len() - self.shapes.len();
        for Assignment { variable, element, value } in &events.assignments {
            let lane = &mut self.lanes[streams + variable];
            let subscripts = brackets(&subscripts_of(&self.shapes[*variable], *element));
            let (value, before) = (crate::show(value, lane.element), lane.lines.len());
            let time = if self.with_cycles { format!(" at={cycle}") } else { String::new() };
            writeln!(lane.lines, "{}{subscripts} = {value}{time}", lane.name)?;
            self.buffered += lane.lines.len() - before;
        }
        if self.buffered > BUFFERED_BYTES {
            self.buffered = 0;
            self.lanes.iter_mut().try_for_each(|lane| lane.set_aside(&mut self.scratch))?;
        }
        Ok(())
    }

    pub(super) fn end_call(&mut self) -> io::Result<()> {
        for lane in &mut self.lanes {
            let mut next = lane.chunks.take().map(|chunks| chunks.0);
            while let Some(chunk) = next {
                let mut header = [[0; 8]; 2];
                self.scratch.seek(SeekFrom::Start(chunk))?;
                self.scratch.read_exact(header.as_flattened_mut())?;
                let [following, length] = header.map(u64::from_le_bytes);
                io::copy(&mut (&self.scratch).take(length), &mut self.out)?;
                next = Some(following).filter(|&offset| offset != 0);
            }
            lane.inherited += lane.held.len();
            lane.held.drain(..).try_for_each(|line| writeln!(lane.lines, "{line} get=never"))?;
            self.out.write_all(&std::mem::take(&mut lane.lines))?;
        }
        self.buffered = 0;
        self.scratch.set_len(0)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl Lane {
    fn new(name: &str, element: Element, block: Option<usize>) -> Self {
        let name = name.escape_debug().to_string().replace(' ', "\\u{20}");
        Self {
            name,
            element,
            block,
            held: VecDeque::new(),
            inherited: 0,
            lines: Vec::new(),
            chunks: None,
        }
    }

    fn show(&self, token: &[u64]) -> String {
        let width = self.element.ty().width() as usize;
        let element =
            |index: usize| crate::show(&Bits::field(token, index * width, width), self.element);
        match self.block {
            Some(count) => format!("[{}]", (0..count).map(element).collect::<Vec<_>>().join(",")),
            None => element(0),
        }
    }

    fn set_aside(&mut self, scratch: &mut File) -> io::Result<()> {
        let lines = std::mem::take(&mut self.lines);
        if lines.is_empty() {
            return Ok(());
        }
        let chunk = scratch.seek(SeekFrom::End(0))?;
        scratch.write_all([0, lines.len() as u64].map(u64::to_le_bytes).as_flattened())?;
        scratch.write_all(&lines)?;
        if let Some((_, last)) = self.chunks {
            scratch.seek(SeekFrom::Start(last))?;
            scratch.write_all(&chunk.to_le_bytes())?;
        }
        self.chunks = Some((self.chunks.map_or(chunk, |chunks| chunks.0), chunk));
        Ok(())
    }
}

/// Subscripts or a shape, such as `[1,2]`. A scalar has none.
fn brackets(numbers: &[usize]) -> String {
    let listed = Vec::from_iter(numbers.iter().map(usize::to_string)).join(",");
    if numbers.is_empty() { listed } else { format!("[{listed}]") }
}

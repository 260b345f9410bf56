//! Verilog that another tool made, such as Vitis HLS.
//!
//! The files are read, and Verilator lists the top's ports. Those are grouped by protocol and matched to the
//! design's arguments, and the processes and FIFOs inside are matched to its units and streams. A bench is then
//! written that plays the other end of each port, and tells what happens inside.

pub use inside::{Inside, Probes};
pub use matching::{Mapping, Match};
pub use observer::VendorCall;
pub use solution_data::SolutionData;

mod addresses;
mod bench;
mod breach;
mod buses;
mod cores;
mod folder;
mod inside;
mod inspect;
mod layout;
mod lexer;
mod matching;
mod observer;
mod ports;
mod power_up;
mod registers;
mod reshape;
mod solution;
mod solution_data;
mod tokens;

use std::collections::BTreeMap;

use allo_sim_emit::{Interface, Protocol, Ram, Rtl};
use allo_sim_host::Interrupted;
use allo_sim_ir::{Data, Design, Expr, Failure, Type};
use allo_sim_testbench::{Slot, Watcher};

use crate::verilator::{self, Wrapper};
use crate::{Model, Options, Tools};
use bench::{Bench, Connections};
use breach::Breaches;
use layout::{Placed, Wiring};
use observer::Observer;
use ports::{Kind, Ports};
use solution::Solution;

/// The files of some Verilog, with its top.
pub struct Sources {
    pub top: String,
    /// The files, by the names that they have in a build, as in [`Rtl::files`].
    pub files: BTreeMap<String, String>,
    /// The operators that the simulator computes, as in [`Rtl::hosted`]. Without them, every model of an operator uses the C library.
    pub hosted: Vec<(Expr, Type)>,
    /// The floating-point cores that may differ from their models in the last place.
    pub approximate_cores: Vec<String>,
    /// The words in the top's heading, which has its ports in order.
    heading: Vec<String>,
    /// Why each core that has a Tcl script and no model has none.
    unmodelled: Vec<String>,
    /// True if the top has a net `ap_done`.
    has_done_net: bool,
    solution: Solution,
}

/// Verilog that Verilator accepts, and whose protocols can be driven.
pub struct Vendor {
    pub sources: Sources,
    ports: Ports,
    flags: String,
}

/// A [`Vendor`] with its ports matched to a design's arguments and results.
pub struct Wired {
    pub matches: Vec<Match>,
    pub inside: Inside,
    /// The design, with the depths that its streams have in the RTL.
    pub design: Design,
    /// The RTL, with a last result that is the bench's own: the number of tokens that each FIFO port has moved.
    rtl: Rtl,
    bench: Wrapper,
    fifos: Vec<Traffic>,
    breaches: Breaches,
}

/// What one FIFO port did in a call.
#[derive(Clone, Debug)]
pub struct Traffic {
    pub port: String,
    /// The argument or result, as an index into the slots.
    pub slot: usize,
    pub is_input: bool,
    /// The tokens that its array has, or has room for.
    pub tokens: u64,
    pub moved: u64,
}

impl Vendor {
    pub fn wire(
        &self,
        design: &Design,
        slots: &[Slot],
        mappings: &[Mapping],
    ) -> Result<Wired, Failure> {
        let Sources { top, files, hosted, solution, .. } = &self.sources;
        let (matches, wirings) = matching::pair(design, slots, &self.ports, solution, mappings)?;
        let mut rtl = Rtl {
            top: top.clone(),
            files: files.clone(),
            hosted: hosted.clone(),
            ..Rtl::default()
        };
        let (mut links, mut fifos, mut fifo_ports) = (Vec::new(), Vec::new(), Vec::new());
        for (slot, (port, wiring)) in design.ports().zip(&wirings).enumerate() {
            let Wiring { banks, words, ref places, .. } = *wiring;
            let (ty, elements) = (port.element.ty(), design.memories[port.memory].elements());
            for link in &wiring.links {
                let (memory, is_computed) =
                    (rtl.rams.len() + link.bank, slots[slot].role.is_computed());
                links.push(Placed { link, slot, is_computed, memory, words });
                if let Kind::Fifo(fifo) = &link.kind {
                    fifo_ports.push((port.memory, fifo));
                    let (port, is_input) = (link.name.clone(), fifo.data.is_input);
                    let tokens = (words / link.lanes) as u64;
                    fifos.push(Traffic { port, slot, is_input, tokens, moved: 0 });
                }
            }
            let interface = add_rams(&mut rtl, ty, elements, [banks, words], places.clone());
            if slot < design.arguments.len() { &mut rtl.arguments } else { &mut rtl.results }
                .push(interface);
        }
        // An output that nothing asks for must still be acknowledged.
        let mut control = self.ports.control.clone();
        for channel in &self.ports.channels {
            if let Kind::Wires(wires) = &channel.kind
                && links.iter().all(|it| it.link.name != channel.name)
            {
                control.extend(wires[0].acknowledge.clone());
            }
        }
        let buses = &self.ports.buses;
        let regions = addresses::allocate(&links, &buses.masters)?;
        let (name, inside) =
            (crate::bench::name(&rtl), Inside::find(design, files, top, &fifo_ports));
        inside.add_peeks(&mut rtl.files, &name);
        let has_done_net = self.sources.has_done_net;
        let connections = Connections {
            control: &control,
            buses,
            links: &links,
            regions: &regions,
            inside: &inside,
            has_done_net,
        };
        let Bench { text, ports } = bench::module(&name, &rtl, &connections);
        let breaches = Breaches { ports, regions, slots: slots.to_vec() };
        let counts = add_rams(&mut rtl, Type::Int(64), fifos.len(), [1, fifos.len()], Vec::new());
        rtl.results.push(counts);
        let bench = Wrapper { name, text, flags: self.flags.clone(), is_opaque: true };
        Ok(Wired {
            design: inside.with_depths(design),
            matches,
            inside,
            rtl,
            bench,
            fifos,
            breaches,
        })
    }
}

impl Wired {
    /// Builds the model, whose calls are made by [`Wired::run`].
    pub fn build(&self, tools: &Tools, interrupted: Interrupted) -> Result<Model<'_>, Failure> {
        verilator::build(&self.rtl, &self.bench, tools, interrupted)
    }

    /// As [`Model::watch`].
    pub fn run(
        &self,
        model: &Model<'_>,
        arguments: &[Vec<Data>],
        options: &Options,
        interrupted: Interrupted,
        watcher: Option<&mut dyn Watcher>,
    ) -> Result<Vec<VendorCall>, Failure> {
        let mut observer = Observer::new(self, watcher.map(|it| it as &mut dyn Watcher));
        model.converse(arguments, options, interrupted, None, Some(&mut observer))?;
        Ok(observer.calls)
    }
}

/// Gives an array its memories in the harness. The bench alone knows their ports.
fn add_rams(
    rtl: &mut Rtl,
    ty: Type,
    elements: usize,
    [banks, words]: [usize; 2],
    places: Vec<(usize, usize)>,
) -> Interface {
    let (first, ram) =
        (rtl.rams.len(), Ram { words, width: ty.width(), address_width: 0, ports: Vec::new() });
    rtl.rams.resize(first + banks, ram);
    Interface { ty, elements, protocol: Protocol::Memory { banks: first..first + banks, places } }
}

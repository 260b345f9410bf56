//! Adds streams to a design, each under a path of its own.

use rustc_hash::FxHashSet;

use crate::{Binding, Design, Name, Position, Stream, StreamId, Target, Type, UnitId};

pub(super) struct NewStreams {
    taken: FxHashSet<String>,
}

impl NewStreams {
    pub(super) fn new(design: &Design) -> Self {
        Self { taken: design.streams.values().map(|stream| stream.name.path.clone()).collect() }
    }

    /// A stream of scalars that `unit` declares as `own`. The caller opens it.
    pub(super) fn add(
        &mut self,
        design: &mut Design,
        unit: UnitId,
        own: &str,
        ty: Type,
        depth: usize,
        position: Position,
    ) -> StreamId {
        let own = own.replace('/', "_");
        let base = if unit == Design::TOP {
            own
        } else {
            format!("{}/{own}", design.units[unit].name.path)
        };
        let mut paths =
            std::iter::once(base.clone()).chain((2..).map(|repeat| format!("{base}-{repeat}")));
        let path =
            paths.find(|path| self.taken.insert(path.clone())).expect("there is no last path");
        let name = Name { path, short: String::new() };
        design.streams.push(Stream {
            name,
            ty,
            block: None,
            depth,
            unsigned: false,
            fixed: None,
            hands_over: None,
            position,
        })
    }

    /// The handshake by which process `from` hands `array` to process `to`.
    pub(super) fn handshake(
        &mut self,
        design: &mut Design,
        array: &str,
        [from, to]: [UnitId; 2],
        depth: usize,
    ) -> StreamId {
        let own =
            |unit: UnitId| design.units[unit].name.path.rsplit('/').next().unwrap_or_default();
        let name = format!("{array}_{}_to_{}", own(from), own(to));
        let (parent, position) =
            (design.units[to].parent.expect("a process has a parent"), design.units[to].position);
        let stream = self.add(design, parent, &name, Type::BOOL, depth, position);
        design.streams[stream].hands_over = Some(array.into());
        for unit in [from, to] {
            design.units[unit]
                .bindings
                .push(Binding { target: Target::Stream(stream), name: None });
        }
        stream
    }
}

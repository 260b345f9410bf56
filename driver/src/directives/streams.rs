//! Finding streams by the names that users give them.

use std::collections::BTreeMap;

use allo_sim_ir::{Code, Design, Diagnostic, Failure, StreamId, arrays_of, suggest};

pub(super) struct StreamNames<'a> {
    design: &'a Design,
    names: BTreeMap<&'a str, (NameKind, Vec<StreamId>)>,
}

/// What a name is to a stream. Where a name is several of these, the first counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameKind {
    Path,
    Own,
    ArrayPath,
    Array,
}

impl<'a> StreamNames<'a> {
    pub(super) fn new(design: &'a Design) -> Self {
        let mut names = BTreeMap::new();
        for (id, stream) in &design.streams {
            let (path, own) = (stream.name.path.as_str(), stream.name.own());
            let arrays = arrays_of(path).map(|name| (name, NameKind::ArrayPath));
            let arrays = arrays.chain(arrays_of(own).map(|name| (name, NameKind::Array)));
            for (name, kind) in
                [(path, NameKind::Path), (own, NameKind::Own)].into_iter().chain(arrays)
            {
                let entry = names.entry(name).or_insert((kind, Vec::new()));
                if kind < entry.0 {
                    *entry = (kind, Vec::new());
                }
                if kind == entry.0 {
                    entry.1.push(id);
                }
            }
        }
        Self { design, names }
    }

    /// The stream with this path or name, or every stream of the array with it. `origin` says where
    /// the user wrote it.
    pub(super) fn find(&self, name: &str, origin: &str) -> Result<&[StreamId], Failure> {
        let Some((_, found)) = self.names.get(name) else {
            let known: Vec<&str> = self.names.keys().copied().collect();
            let message = format!("{origin}: the design has no stream `{name}`");
            let repair = suggest(name, &known, "streams");
            return Err(Diagnostic::error(Code::UnknownStream, message, repair).invalid());
        };
        let region = |id: &StreamId| {
            self.design.streams[*id].name.path.rsplit_once('/').map_or("", |(region, _)| region)
        };
        let first = region(&found[0]);
        let Some(other) = found.iter().map(region).find(|other| *other != first) else {
            return Ok(found);
        };
        let message = format!("{origin}: several regions have a stream `{name}`");
        let repair = format!("give its path, such as `{first}/{name}` or `{other}/{name}`");
        Err(Diagnostic::error(Code::AmbiguousStream, message, repair).invalid())
    }
}

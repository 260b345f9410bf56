//! Findings as text, each beside its line of Python and its line of IR.

use std::collections::BTreeMap;

use allo_sim_driver::{Finding, Report};
use allo_sim_ir::{Note, Position, Severity, SourceLocation};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use crate::text::{one_line, printable};

/// How many findings with one code a terminal shows.
const REPEATS_SHOWN: usize = 5;
/// How many characters are kept after a position. A line may hold megabytes of constants.
const REACH: usize = 160;

/// The findings for a terminal, in colour.
pub fn styled(report: &Report) -> String {
    render(report, &Renderer::styled(), REPEATS_SHOWN)
}

/// The same text with no colour.
pub fn plain(report: &Report) -> String {
    render(report, &Renderer::plain(), REPEATS_SHOWN)
}

/// Warnings come before the first error, so that errors and what follows from them are seen last.
pub(crate) fn render(report: &Report, renderer: &Renderer, repeats: usize) -> String {
    if report.findings.is_empty() {
        return String::new();
    }
    let listing = Listing { report, lines: report.text.lines().collect() };
    let first_error =
        report.findings.iter().position(|it| it.diagnostic.severity == Severity::Error);
    let (before, after) = report.findings.split_at(first_error.unwrap_or(0));
    let (warnings, rest): (Vec<_>, Vec<_>) =
        after.iter().partition(|it| it.diagnostic.severity == Severity::Warning);
    let (mut text, mut counts) = (String::new(), BTreeMap::new());
    for finding in before.iter().chain(warnings).chain(rest) {
        let count = counts.entry(finding.diagnostic.code).or_insert(0);
        *count += 1;
        if *count <= repeats {
            text += &(renderer.render(&[listing.group(finding)]) + "\n\n");
        }
    }
    for (code, count) in counts.into_iter().filter(|(_, count)| *count > repeats) {
        let title =
            format!("{} more of [{code}] are not shown; --json has them all", count - repeats);
        text +=
            &(renderer.render(&[Group::with_title(Level::NOTE.secondary_title(title))]) + "\n\n");
    }
    text
}

struct Listing<'a> {
    report: &'a Report,
    lines: Vec<&'a str>,
}

impl Listing<'_> {
    fn group(&self, Finding { diagnostic, calls }: &Finding) -> Group<'static> {
        let level = match diagnostic.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = level.primary_title(printable(&diagnostic.message)).id(diagnostic.code.name());
        let mut group = self.point(Group::with_title(title), diagnostic.position);
        if let Some(first) = calls.first().filter(|_| self.report.planned_calls > 1) {
            group = group.element(Level::NOTE.message(match calls.len() {
                1 => format!("in call {first}"),
                count => format!("in {count} calls, first in call {first}"),
            }));
        }
        for note in &diagnostic.notes {
            group = group.element(Level::NOTE.message(self.note(note)));
        }
        if !diagnostic.repair.is_empty() {
            group = group.element(Level::HELP.message(printable(&diagnostic.repair)));
        }
        group
    }

    /// The message and its place, with the author's line beneath.
    fn note(&self, Note { message, position }: &Note) -> String {
        let Some(Position { line, .. }) = position else { return printable(message) };
        let Some(location) = self.report.location(*position) else {
            return printable(&format!("{message} (line {line})"));
        };
        let statement = location.statement().map(|text| format!("\n    {}", one_line(text)));
        let place = one_line(&location.file_and_line());
        format!("{} ({place}, IR line {line}){}", printable(message), statement.unwrap_or_default())
    }

    /// Adds the author's line, if its text is known, and then the line of IR at `position`.
    fn point(&self, group: Group<'static>, position: Option<Position>) -> Group<'static> {
        let Some(Position { line, column }) = position else { return group };
        let location = self.report.location(position);
        let group = group.elements(location.and_then(python_snippet));
        let Some(text) = self.lines.get((line as usize).wrapping_sub(1)) else {
            return group.element(Level::NOTE.message(format!("at {}:{line}", self.path())));
        };
        let column = (column as usize).saturating_sub(1);
        let text = printable(&text.chars().take(column + REACH).collect::<String>());
        let start = text.char_indices().nth(column).map_or(text.len(), |(start, _)| start);
        // An operation's position is that of its results, and the mark should reach its name.
        let defined = text[start..].split_once(" = ").map(|(results, _)| results);
        let defined =
            defined.filter(|it| it.split(", ").all(|it| it.starts_with('%') && !it.contains(' ')));
        let word = start + defined.map_or(0, |results| results.len() + " = ".len());
        let end = text[word..].find([' ', '\t', '(', ',']).map_or(text.len(), |it| word + it);
        let mark = match location {
            Some(SourceLocation { text: Some(_), .. }) => AnnotationKind::Context.span(start..end),
            _ => {
                let origin = location.map(|it| one_line(&format!("from {it}")));
                AnnotationKind::Primary.span(start..end).label(origin)
            }
        };
        group.element(
            Snippet::source(text).line_start(line as usize).path(self.path()).annotation(mark),
        )
    }

    fn path(&self) -> String {
        printable(self.report.design.as_deref().unwrap_or_default())
    }
}

/// The author's line, with the expression or statement at `location` marked.
fn python_snippet(location: &SourceLocation) -> Option<Snippet<'static, Annotation<'static>>> {
    let line = location.text.as_deref()?;
    let indentation = line.len() - line.trim_start().len();
    let (before, rest) =
        line.split_at(line.floor_char_boundary(location.column as usize).max(indentation));
    let (before, rest) = (printable(before), printable(rest));
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + expression(&rest).len());
    let snippet = Snippet::source(before + &rest).line_start(location.line as usize);
    Some(snippet.path(one_line(&location.file)).annotation(mark))
}

/// The start of `code`, up to a comment or to the end of the argument or subscript that it is.
fn expression(code: &str) -> &str {
    let mut depth = 0;
    let end = code.find(|character| {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        depth < 0 || character == '#' || depth == 0 && character == ',' && !code.starts_with("for ")
    });
    code[..end.unwrap_or(code.len())].trim_end()
}

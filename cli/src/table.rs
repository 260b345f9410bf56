//! Text in aligned columns.

use crate::summary::more;

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// The table is indented, and says how many rows were `left_out`. An empty line follows it.
pub(crate) fn render<const N: usize>(
    columns: [(&str, Align); N],
    rows: impl IntoIterator<Item = [String; N]>,
    left_out: usize,
) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| cell.replace('\n', "\\n")));
    let rows: Vec<[String; N]> = [columns.map(|it| it.0.into())].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|it| it[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let mut text = String::new();
    for row in &rows {
        let cells =
            row.iter().zip(widths).zip(columns).map(|((cell, width), (_, align))| match align {
                Align::Left => format!("  {cell:width$}"),
                Align::Right => format!("  {cell:>width$}"),
            });
        text += cells.collect::<String>().trim_end();
        text += "\n";
    }
    if left_out > 0 {
        text += &format!("  {}\n", more(left_out));
    }
    text + "\n"
}

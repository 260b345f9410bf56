//! Text in aligned columns.

#[derive(Clone, Copy)]
pub(crate) enum Align {
    Left,
    Right,
}

/// The table is indented, and says how many rows were `left_out`. An empty line follows it. A column
/// with no title is not shown.
pub(crate) fn render<const N: usize>(
    columns: [(&str, Align); N],
    rows: impl IntoIterator<Item = [String; N]>,
    left_out: usize,
) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| cell.replace('\n', "\\n")));
    let shown: Vec<usize> = (0..N).filter(|&column| !columns[column].0.is_empty()).collect();
    let rows = [columns.map(|it| it.0.into())].into_iter().chain(rows);
    let rows: Vec<Vec<String>> =
        rows.map(|row| shown.iter().map(|&column| row[column].clone()).collect()).collect();
    let mut text = aligned(&rows, "  ", |column| columns[shown[column]].1);
    if left_out > 0 {
        text += &format!("  {}\n", more(left_out));
    }
    text + "\n"
}

/// A line for each of `rows`, which are equally long, with two spaces between columns.
pub(crate) fn aligned(
    rows: &[impl AsRef<[String]>],
    indent: &str,
    align: impl Fn(usize) -> Align,
) -> String {
    let rows = || rows.iter().map(AsRef::as_ref);
    let width = |column: usize| rows().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..rows().next().map_or(0, <[_]>::len)).filter_map(width).collect();
    let line = |row: &[String]| {
        let cells =
            row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
                match align(column) {
                    Align::Left => format!("{cell:width$}  "),
                    Align::Right => format!("{cell:>width$}  "),
                }
            });
        format!("{indent}{}", cells.collect::<String>()).trim_end().to_owned() + "\n"
    };
    rows().map(line).collect()
}

/// The line that ends a list that was cut short.
pub(crate) fn more(count: usize) -> String {
    format!("and {count} more; --json has them all")
}

// The article's look. It uses no package, and only fonts that come with Typst.

#let accent = rgb("#0072b2")

#let article(title: "", authors: (), note: [], body) = {
  set document(title: title, author: authors, date: none)
  set page(paper: "a4", margin: (x: 2.3cm, y: 2.3cm), numbering: "1")
  set text(font: "Libertinus Serif", size: 11pt, lang: "en", region: "gb")
  set par(justify: true, leading: 0.6em, spacing: 0.95em)
  set heading(numbering: "1.1")
  show heading: set block(above: 1.4em, below: 0.8em)
  show heading.where(level: 1): set text(size: 13pt, fill: accent)
  show heading.where(level: 2): set text(size: 11pt)
  show raw: set text(size: 8.5pt)
  show " ± ": [~±~]
  set figure(gap: 0.7em)
  show figure: set block(spacing: 1.4em)
  show figure.where(kind: table): set figure.caption(position: top)
  show figure.caption: it => align(left, text(size: 9pt)[
    *#it.supplement #context it.counter.display().* #it.body
  ])
  show bibliography: set text(size: 9pt)

  text(size: 19pt, weight: "bold", hyphenate: false, par(justify: false, title))
  v(-0.6em)
  authors.join(", ")
  parbreak()
  text(size: 9pt, note)
  line(length: 100%, stroke: 0.6pt + accent)
  body
}

// A study's table. Each of its `columns` is a group and a name, and each of its `rows` starts with a label.
#let scores(grid) = {
  set text(size: 8.5pt, hyphenate: false)
  set par(justify: false, leading: 0.4em)
  let groups = grid.columns.map(column => column.first())
  let span-of(group) = groups.filter(each => each == group).len()
  let heading-of(group) = table.cell(colspan: span-of(group), align: center, strong(group))
  let is-words = grid.rows.all(row => row.slice(1).all(cell => cell.match(regex("\d")) == none))
  table(
    columns: grid.columns.len() + 1,
    align: (x, y) => if x == 0 or is-words { left } else { right },
    inset: (x: if is-words { 4pt } else { 7pt }, y: 3pt),
    stroke: none,
    fill: (x, y) => if y > 1 and calc.odd(y) { luma(245) },
    table.hline(stroke: 0.7pt),
    table.header([], ..groups.dedup().map(heading-of), [], ..grid.columns.map(column => column.last())),
    table.hline(stroke: 0.4pt),
    ..grid.rows.flatten().map(cell => cell.replace(regex("^-"), "−")),
    table.hline(stroke: 0.7pt),
  )
}

"""Tables as Markdown and as LaTeX. A model's name is the user's text, and stays text."""

from zeodiff.reports.leaderboard.sections import Section
from zeodiff.reports.markdown import markdown_table

_LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        **{char: f"{{{char}}}" for char in "[]*"},  # after \\ they would be its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "½": r"$\frac{1}{2}$",
        "²": r"$^2$",
    }
)


def _rows(section: Section) -> list[list[str]]:
    cells = section.cells
    return [[str(cells.index.name), *cells.columns], *map(list, cells.itertuples())]


def markdown(sections: list[Section]) -> str:
    blocks = []
    for section in sections:
        table = markdown_table(section.cells.reset_index())
        blocks += [f"### {section.title}", table, section.note]
    return "\n\n".join(filter(None, blocks)) + "\n"


def latex(sections: list[Section]) -> str:
    lines = [r"% Needs \usepackage{booktabs} and \usepackage{graphicx}."]
    for section in sections:
        header, *body = (
            " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in _rows(section)
        )
        caption = f"{section.title}. {section.note}".strip().translate(_LATEX)
        lines += [
            "",
            r"\begin{table}",
            rf"\caption{{{caption}}}",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * section.cells.shape[1]}}}",
            *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"

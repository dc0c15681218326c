"""HTML as Markdown. turbohtml writes it, once each element has been made what it looks like."""

import re

from turbohtml import Element, Markdown, Text

from rl_summ.io.extracted import lowered, raised
from rl_summ.text.markup import escaped
from rl_summ.text.sentences import one_line

_FORMULAS = {"mfrac": "({})/({})", "msub": "{}_{}", "msubsup": "{}_{}^{}", "mroot": "({})^(1/{})"}
_ALIKE = {"summary": "h4", "dt": "h4", "legend": "h4", "dd": "div", "fieldset": "div", "textarea": "div"}
_ALIKE |= dict.fromkeys(("kbd", "tt", "samp"), "code")
_BLOCKS = "p, div, li, td, section, main, article, body"
_LONGEST_TITLE, _LONGEST_CELL = 100, 200


def as_markdown(body: Element) -> str:
    for element in reversed(body.select("sup, sub, msup, msub, msubsup, mfrac, mroot, msqrt, input, select")):
        element.replace_with(Text(_spelt_out(element)))
    for table in reversed(body.select("table")):
        if caption := table.select_one(":scope > caption"):
            caption.tag = "figcaption"
            table.insert_before(caption)
        for element in () if _holds_data(table) else (*table.select("thead, tbody, tfoot, tr, td, th"), table):
            element.tag = "div"
    length = len(body.text.strip())
    for element in body.select(", ".join([*_ALIKE, "button, p > :is(b, strong):only-child, pre"])):
        _retag(element, length)
    for element in body.select("a, button"):  # A link on its own is no prose, and only then keeps its marks.
        is_alone = _is_alone(element) and element.text.strip()[-1:] not in ".!?。"
        element.tag = "a" if is_alone and not element.select_one(f"{_BLOCKS}, h1, h2, h3, h4") else "span"
        element.attrs["href"] = "#"
    body.strip_tags("span, font, b, strong, i, em, u, ins, mark").normalize()
    for node in body.descendants:
        if isinstance(node, Text) and (text := escaped(node.data)) != node.data and not node.closest("pre, code"):
            node.data = text
    options = Markdown(
        images=Markdown.Images("ignore"),
        tables=Markdown.Tables(cell_blocks="text"),
        escaping=Markdown.Escaping("none", asterisks=False, underscores=False),
        converters={"figcaption": lambda _, text: f"![{one_line(text)}](#)"},
    )
    markdown = re.sub(r"(?m)(?<=\S)  $|^([ >]*)\\$", r"\1", body.to_markdown(options))  # The marks of line breaks.
    return markdown and markdown + "\n"


def _spelt_out(element: Element) -> str:
    """What only its place or a control shows, so that 10⁶ does not read 106."""
    tag, text = element.tag, one_line(element.text)
    parts = [one_line(child.text) for child in element.select(":scope > *")] + [""] * 3
    if tag == "sup":
        link = element.select_one("a[href*='#']") or element.closest("a[href*='#']")
        return "" if link and one_line(link.text).strip("[]") in text else raised(text)  # A footnote's mark goes.
    if tag == "sub":
        return lowered(text, before.text if (before := element.previous_sibling) else "")
    if element.matches("input:is([type=checkbox], [type=radio])"):
        return "☒ " if element.checked else "☐ "
    if tag in ("input", "select"):
        shown = element.select_one("option[selected]")
        is_typed = element.matches(":not([type]), [type=text], [type=number], [type=date], [type=email], [type=tel]")
        return shown.text if shown else (element.attr("value") or "") * is_typed
    return parts[0] + raised(parts[1]) if tag == "msup" else _FORMULAS.get(tag, "√({text})").format(*parts, text=text)


def _retag(element: Element, page_length: int) -> None:
    tag, text = element.tag, one_line(element.text)
    if tag == "pre":  # Mail programs and archives put whole messages in one.
        if "wrap" in element.attrs or len(element.text) > 0.9 * page_length:
            element.tag = "div"
            element.set_inner_html(element.inner_html.replace("\n", "<br>"))
    elif tag in ("b", "strong"):  # People make headings by hand, as a paragraph all in bold.
        is_title = len(text) <= _LONGEST_TITLE and not text.endswith((".", "!", "。")) and _is_alone(element)
        element.tag = "h4" if is_title and not element.closest("li, blockquote, table") else tag
    elif tag == "button":  # The question of an accordion.
        element.tag = "h4" if re.search("[?？]", text) and not element.closest("h1, h2, h3, h4, h5, h6") else tag
    else:
        element.tag = _ALIKE[tag]


def _is_alone(element: Element) -> bool:
    """With no words beside it, but those of other links."""
    beside = (element.previous_sibling, element.next_sibling)
    has_words = any(getattr(node, "data", "").strip(" \t\r\n|·•") for node in beside)
    return not has_words and element.parent is not None and element.parent.matches(_BLOCKS)


def _holds_data(table: Element) -> bool:
    """Or else it only lays out a page, as in many e-mails."""
    rows = [[len(one_line(cell.text)) for cell in row.select("td, th")] for row in table.select("tr")]
    is_grid = sum(sum(map(bool, row)) > 1 for row in rows) > 1 and not table.select_one("table, h1, h2")
    has_short_cells = all(cell <= _LONGEST_CELL for row in rows for cell in row)
    return is_grid and table.attr("role") != "presentation" and (has_short_cells or bool(table.select_one("th")))

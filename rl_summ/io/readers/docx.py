"""Word documents, from their XML. Every element gives its text, unless it is known to be hidden, struck or deleted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element

from rl_summ.io.bounded import earn
from rl_summ.io.extracted import TICKED, UNTICKED, Extracted, as_row, lowered, raised
from rl_summ.io.files import File
from rl_summ.io.readers.office import Package, is_on, open_package, value
from rl_summ.io.watch import warn
from rl_summ.text.layout.lead_ins import LeadIn
from rl_summ.text.layout.wrapping import ends_sentence
from rl_summ.text.markup import as_code, escaped
from rl_summ.text.sentences import count_words, one_line

_GONE = ("del", "moveFrom", "rt")
_NOT_SHOWN = ("vanish", "strike", "dstrike")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNREAD = {"object": "embedded objects", "altChunk": "embedded documents", "relIds": "diagrams", "chart": "charts"}
_GAP = "\ufffc"
_DRAWN_FIELD = re.compile(r"\s*(?:EQ|SYMBOL)\b", re.IGNORECASE)  # Word stores no result for these.
_LIFTED = re.compile(r"[4-9]|[1-9]\d")  # In half points.
_MATH = {"num": "{}/", "den": "{}", "sup": "^{}", "sub": "_{}", "lim": "_{}", "deg": "[{}]", "rad": "√{}"}
_MATH_SIGNS = {"nary": "∫", "acc": "\u0302", "bar": "¯"}
# These fonts draw other characters than their codes say.
_SYMBOLS = {
    "Symbol": str.maketrans("abgdelmprstDSW£³¹»´¸¥®·", "αβγδελμπρστΔΣΩ≤≥≠≈×÷∞→•"),
    "Wingdings": str.maketrans("¨opqrþýxüû§àè", "☐☐☐☐☐☑☒☒✓✗▪→→"),
    "Wingdings 2": str.maketrans("£*RSTQPO", "☐☐☑☒☒☒✓✗"),
}
_CODE_STYLE = re.compile(r"code\b|source code|html (?:code|pre)|preformatted|macro|verbatim")
_QUOTE_STYLE = re.compile(r"(?:intense )?quot|block text")
_LIST_STYLE = re.compile(r"list(?: bullet| number)?(?: (\d))?")
_BOXES = re.compile(f"(?=[{UNTICKED}{TICKED}])")
_LONGEST_TITLE, _SENTENCE_WORDS, _PROSE_WORDS = 100, 5, 12

Format = dict[str, Element]


class Block(NamedTuple):
    text: str
    markdown: str
    level: int = 0
    """Of a list's item, from 1."""


def read_docx(file: File) -> Extracted:
    with open_package(file, "a Word document", "document") as (package, document):
        reader = _Reader(package)
        blocks = reader.blocks(document)
        notes = [note for kind in ("footnotes", "endnotes") for note in package.linked(kind)]
        if cited := reader.blocks(note for note in notes if (note.tag, value(note, "id")) in reader.cited):
            blocks += [Block("", "## Notes"), *cited]
    if reader.unread:
        warn(f"{file.name} has {' and '.join(sorted(reader.unread))}, which are not read.")
    pieces, depth = [], 0
    for _, markdown, level in blocks:
        depth = min(level, depth + 1)  # A level that is skipped would read as code.
        indent = "  " * depth
        pieces.append(indent[2:] + "- " * bool(depth) + markdown.replace("\n", f"\n{indent}"))
    return Extracted("\n\n".join(pieces).replace("\n````\n\n````\n", "\n") + "\n", is_markdown=True)


class _Reader:
    def __init__(self, package: Package) -> None:
        self.cited: set[tuple[str, str]] = set()
        self.unread: set[str] = set()
        self._styles = {value(style, "styleId"): style for style in package.linked("styles").iter("style")}
        defaults = (key for key, style in self._styles.items() if value(style, "default") in ("1", "true"))
        self._default = next((key for key in defaults if value(self._styles[key], "type") == "paragraph"), "")
        self._of_table: Format = {}
        self._checklists = _checklists(package.linked("numbering"))
        self._formats: dict[tuple[str, str], Format] = {}
        self._runs: list[tuple[str, bool, bool]] = []  # The paragraph so far: text, whether code, whether bold.
        self._boxes: list[Element] = []  # Text boxes wait for the end of the paragraph that they hang in.
        self._fields: list[bool] = []  # For each open field, whether its result has begun.
        self._has_backdrop = False

    def _styled(self, style_id: str, kind: str) -> Format:
        if (style_id, kind) not in self._formats:
            self._formats[style_id, kind] = {}  # Styles may be based on each other in a circle.
            if (style := self._styles.get(style_id)) is not None:
                base = self._styled(value(style.find("basedOn")), kind)
                self._formats[style_id, kind] = base | _format(style, kind)
        return self._formats[style_id, kind]

    def _name(self, style_id: str) -> str:
        return value(self._styles.get(style_id, Element("")).find("name"), default=style_id).lower()

    def blocks(self, elements: Iterable[Element]) -> list[Block]:
        return [*self._walk(elements), *self._paragraph("", {})]

    def _walk(self, elements: Iterable[Element]) -> Iterator[Block]:
        for element in elements:
            if element.tag == "p":
                style = value(element.find("pPr/pStyle"), default=self._default)
                own = self._styled(style, "pPr") | _format(element, "pPr")
                shading = {key: own[key] for key in own.keys() & {"shd"}}
                self._inline(element, self._of_table | self._styled(style, "rPr") | shading)
                if not any(is_on(element.find(f"pPr/rPr/{tag}")) for tag in ("del", "moveFrom", "vanish")):
                    yield from self._paragraph(self._name(style), own)  # Without its mark, it runs on into the next.
            elif element.tag == "tbl":
                yield from self._paragraph("", {})
                rows = [row for row in _below(element, "tr") if row.find("trPr/del") is None]
                outer, self._of_table = self._of_table, self._styled(value(element.find("tblPr/tblStyle")), "rPr")
                yield from _table([[self._backed(cell) for cell in _below(row, "tc")] for row in rows])
                self._of_table = outer
            elif element.tag in ("r", "oMath", "altChunk"):
                self._inline([element], {})
            elif element.tag not in _GONE:
                yield from self._walk(_shown(element))

    def _backed(self, container: Element) -> list[Block]:
        """A cell or a box, in which white text may stand on a colour."""
        before, self._has_backdrop = self._has_backdrop, True
        blocks = self.blocks(container)
        self._has_backdrop = before
        return blocks

    def _inline(self, elements: Iterable[Element], format: Format) -> None:
        for element in elements:
            match tag := element.tag:
                case "r":
                    own = _format(element, "rPr")
                    own = format | self._styled(value(own.get("rStyle")), "rPr") | own
                    if not self._is_hidden(own):
                        self._inline(element, own)
                    else:
                        self._inline(element.iterfind("fldChar"), own)
                case "t":
                    self._write(element.text or "", format, value(format.get("rFonts"), "ascii"))
                case "sym":
                    self._write(chr(int(value(element, "char"), 16)), format, value(element, "font"))
                case "fldChar":
                    self._field(element, format)
                case "footnoteReference" | "endnoteReference":
                    self.cited.add((tag.removesuffix("Reference"), value(element, "id")))
                case "sdt" if (box := element.find("sdtPr/checkbox")) is not None:  # Its sign may be any character.
                    self._write(TICKED[0] if is_on(box.find("checked")) else UNTICKED, {})
                case "sdt" if is_on(element.find("sdtPr/showingPlcHdr")) and self._runs:  # A prompt is no answer.
                    self._write("[…]", format)
                case "instrText" | "fldSimple" if _DRAWN_FIELD.match(element.text or value(element, "instr")):
                    self.unread.add("equations or signs made by fields")
                    self._runs += [(_GAP, False, False)] * all(self._fields[:-1])
                case "txbxContent":
                    self._boxes.append(element)
                case "oMath":
                    self._write(self._math(element), format)
                case _ if tag in _CHARACTERS:
                    self._write(_CHARACTERS[tag] if value(element, "type") != "page" else " ", format)
                case _ if tag not in _GONE and not tag.endswith("Pr"):
                    self.unread.update([_UNREAD[tag]] if tag in _UNREAD else [])
                    self._write(_GAP * (tag in ("inline", "object", "imagedata")), {})
                    self._inline(_shown(element), format)

    def _is_hidden(self, format: Format) -> bool:
        colour, highlight = value(format.get("color"), default="auto").upper(), value(format.get("highlight"))
        ground = value(format.get("shd"), "fill", "auto").upper() if highlight in ("", "none") else highlight
        if ground in ("AUTO", "FFFFFF", "white"):
            is_blended = colour == "FFFFFF" and not self._has_backdrop
        else:  # Word turns automatic text white on dark shading, but not on a highlight.
            is_blended = colour == ground or (ground == "black" and colour in ("AUTO", "000000"))
        if is_blended:
            self.unread.add("words in the colour of their background")
            return True
        return any(is_on(format.get(tag)) for tag in _NOT_SHOWN)

    def _field(self, mark: Element, format: Format) -> None:
        kind = value(mark, "fldCharType")
        if (box := mark.find("ffData/checkBox")) is not None and not self._is_hidden(format):
            state = [*box.iterfind("checked"), *box.iterfind("default"), None][0]
            self._write(TICKED[0] if is_on(state) else UNTICKED, {})
        if choices := mark.findall("ffData/ddList/listEntry"):
            self._write(value(choices[int(value(mark.find("ffData/ddList/result"), default="0"))]), format)
        self._fields[len(self._fields) - (kind != "begin") :] = [] if kind == "end" else [kind == "separate"]

    def _write(self, text: str, format: Format, font: str = "") -> None:
        if text and all(self._fields):
            if font in _SYMBOLS:
                text = re.sub("[\uf020-\uf0ff]", lambda code: chr(ord(code[0]) & 0xFF), text).translate(_SYMBOLS[font])
            place, before = value(format.get("vertAlign")), self._runs[-1][0] if self._runs else ""
            is_lifted = _LIFTED.fullmatch(value(format.get("position"))) and before[-1:].isalnum() and len(text) < 4
            is_raised = place == "superscript" or is_lifted
            text = lowered(text, before) if place == "subscript" else text
            is_code = "rStyle" in format and bool(_CODE_STYLE.match(self._name(value(format["rStyle"]))))
            self._runs.append((raised(text) if is_raised else text, is_code, is_on(format.get("b"))))

    def _math(self, element: Element) -> str:
        """On one line, as in (a+b)/2 or x^2."""
        tag, own = element.tag, _format(element, f"{element.tag}Pr")
        if tag in _GONE or tag.endswith("Pr") or (tag == "r" and self._is_hidden(_format(element, "rPr"))):
            return ""
        parts = [text for child in element if (text := self._math(child))]
        if tag in ("d", "m", "mr", "eqArr"):
            inside = value(own.get("sepChr"), default=", ").join(parts)
            return value(own.get("begChr"), default="(") + inside + value(own.get("endChr"), default=")")
        if tag in _MATH_SIGNS:
            sign = value(own.get("chr"), default=_MATH_SIGNS[tag])
            return sign + " ".join(parts) if tag == "nary" else "".join(parts) + sign
        text = element.text or "" if tag == "t" else (" " * (tag == "func")).join(parts)
        if tag in _MATH and text:
            return _MATH[tag].format(text if text.isalnum() else f"({text})")
        return f"({text})" if tag == "f" else text

    def _paragraph(self, style: str, format: Format) -> Iterator[Block]:
        runs, boxes, self._runs, self._boxes = self._runs, self._boxes, [], []
        self._fields = [True] * len(self._fields)  # Or a damaged field would hide the rest of the document.
        text = _tidied("".join(run[0] for run in runs))
        earn(len(text))
        if text and _list_level(format) in self._checklists:  # It may be a mere bullet, so the item can be picked.
            runs, text = [("□ ", False, False), *runs], f"□ {text}"
        if text and not style.startswith("toc "):
            stretches = (("".join(run[0] for run in own), is_code) for is_code, own in groupby(runs, lambda r: r[1]))
            markdown = _tidied("".join(as_code(each) if code else escaped(each) for each, code in stretches))
            is_bold = all(run[2] for run in runs if run[0].strip())
            yield from _styled_blocks(text, markdown, is_bold, style, format)
        for box in boxes:
            yield from self._backed(box)


def _checklists(numbering: Element) -> set[tuple[str, str]]:
    """The lists, with their levels, whose bullet is an empty box."""
    kinds = {value(kind, "abstractNumId"): kind for kind in numbering.iterfind("abstractNum")}
    return {
        (value(each, "numId"), value(level, "ilvl"))
        for each in numbering.iterfind("num")
        for level in kinds.get(value(each.find("abstractNumId")), each).iter("lvl")
        if (sign := value(level.find("lvlText"))) in (UNTICKED, "□")
        or (sign in ("\uf0a8", "\uf06f") and value(level.find("rPr/rFonts"), "ascii") == "Wingdings")
    }


def _list_level(format: Format) -> tuple[str, str]:
    numbering = format.get("numPr", Element(""))
    return value(numbering.find("numId"), default="0"), value(numbering.find("ilvl"), default="0")


def _styled_blocks(text: str, markdown: str, is_bold: bool, style: str, format: Format) -> Iterator[Block]:
    (list_id, depth), listed = _list_level(format), _LIST_STYLE.fullmatch(style)
    level = int(listed[1] or 1) if listed else 0
    if list_id != "0":
        level = max(level, int(depth) + 1)
    named = re.fullmatch(r"heading ?(\d)|title|subtitle", style)
    rank = int(named[1] or 1 + (style == "subtitle")) if named else int(value(format.get("outlineLvl")) or 9) + 1
    if _CODE_STYLE.match(style):
        yield Block("", f"````\n{text}\n````")
    elif _BOXES.search(text):  # An option that is not ticked can be seen, but not picked.
        for option in filter(None, map(str.strip, _BOXES.split(text) if _BOXES.match(text) else [text])):
            yield Block(option, as_row([option]) if UNTICKED in option else escaped(option), level)
    elif style in ("caption", "signature"):
        yield Block(text, as_row([text]))
    elif rank < 10 and not (text.endswith(".") and _is_prose(text)):  # Contracts put whole clauses in heading styles.
        yield Block(text, f"{'#' * min(rank, 6)} {one_line(markdown)}")
    elif is_bold and not level and len(text) <= _LONGEST_TITLE and not text.endswith((".", "!", "。")):
        yield Block(text, f"#### {one_line(markdown)}")
    else:
        yield Block(text, "> " + markdown.replace("\n", "\n> ") if _QUOTE_STYLE.match(style) else markdown, level)


def _table(rows: list[list[list[Block]]]) -> Iterator[Block]:
    """Cells of labels and figures stay rows of a table. Cells of prose become paragraphs, which can be picked."""
    texts = [[one_line(" ".join(block.text for block in cell)) for cell in row] for row in rows]
    header: list[str] = []
    for cells, row in zip(rows, texts):
        is_unticked = any(UNTICKED in text and not _is_prose(text) for text in row)
        is_frame = len(rows) == 1 or len(row) == 1
        prose = [not is_unticked and (_is_prose(text) or (is_frame and ends_sentence(text))) for text in row]
        labels = [text for text, is_prose in zip(row, prose) if text and not is_prose]
        header = row if row is texts[0] and not any(prose) else header
        for is_prose, places in groupby(range(len(row)), prose.__getitem__):
            if not is_prose and any(shown := [row[at] for at in places]):
                yield Block(" ".join(shown), as_row(shown))
            for at in places if is_prose else ():
                # "Myth" above a sentence, or "Rejected" beside it, has to be printed with it.
                name = header[at] if len(header) == len(row) else ""
                leads = [each for each in (*labels, name) if LeadIn().then(each).reverses]
                leads += [name] * bool(name and sum(prose) > 1 and name not in leads)
                if leads:
                    yield Block("", escaped(", ".join(leads).rstrip(":.")) + ":")
                yield from (block._replace(level=block.level + bool(leads)) for block in cells[at])


def _is_prose(text: str) -> bool:
    return count_words(text) >= (_SENTENCE_WORDS if ends_sentence(text) else _PROSE_WORDS)


def _tidied(text: str) -> str:
    """A picture inside a sentence may stand for a formula, so its place is marked."""
    text = re.sub(f"(?m)^[{_GAP} ]+|(?<![{_GAP} ])[{_GAP} ]+$", "", text)
    text = re.sub(f"{_GAP}+", "[…]", text)
    return "\n".join(filter(None, map(one_line, text.split("\n"))))


def _format(element: Element, kind: str) -> Format:
    return {setting.tag: setting for settings in element.findall(kind) for setting in settings}


def _shown(element: Element) -> Iterable[Element]:
    """Its children, or the fullest of several forms of one thing."""
    if element.tag != "AlternateContent":
        return element
    return max(element, key=lambda form: len(list(form.iter("t"))), default=())


def _below(element: Element, tag: str) -> Iterator[Element]:
    """Rows and cells may be wrapped, as in a content control."""
    for child in element:
        yield from [child] if child.tag == tag else _below(child, tag)

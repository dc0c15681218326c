"""The lines of a PDF's page as they are seen: upright, with the answers in its form, without struck or hidden text."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from ctypes import addressof, c_double, c_float, c_int, c_uint, create_string_buffer
from itertools import groupby, pairwise, repeat
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, PdfPage, raw

from rl_summ.io.extracted import TICKED, UNTICKED, raised
from rl_summ.io.readers.pdf_layout import Line

_WORD = re.compile(r"[^\s\x02]+\x02?")  # PDFium puts \x02 in place of a hyphen and its line break.
_LETTERS = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\x02": "-"})
_CONTROLS = re.compile(r"[\x00-\x08\x0a-\x1f\ufffe\uffff]")
_BOLD = re.compile(rb"bold|black|demi|-medi|cmbx|sfbx", re.IGNORECASE)
_MONOSPACED = re.compile(rb"mono|courier|consol|menlo|cmtt|sftt|nimbusmon", re.IGNORECASE)
_CELL_GAP = 1.5
"""In font sizes. Justified text has narrower spaces."""
_THICKEST_RULE, _TALLEST_COVER, _BAND = 4, 40, 8  # In points.
_STROKE, _MOST_SEGMENTS = [raw.FPDF_SEGMENT_MOVETO, raw.FPDF_SEGMENT_LINETO], 200

Box = tuple[float, float, float, float]


class Word(NamedTuple):
    text: str
    left: float
    right: float
    base: float
    height: float
    at: int = -1
    end: int = -1
    """PDFium's indices of its characters. A form's answer has none."""


class Page:
    def __init__(self, page: PdfPage) -> None:
        self._page, self._text = page, page.get_textpage()
        count = self._text.count_chars()
        turns = Counter(round(self._angle(at) / 90) % 4 for at in range(0, count, count // 25 + 1))
        rotation = 90 * max(turns, key=turns.__getitem__, default=0) % 360
        if rotation != page.get_rotation():  # PDFium finds lines best in text that it shows upright.
            page.set_rotation(rotation)
            self._text = page.get_textpage()
        # One for one with PDFium's indices, which its text of a whole range is not.
        codes = map(raw.FPDFText_GetUnicode, repeat(self._text.raw), range(self._text.count_chars()))
        self._characters = "".join([chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes])
        turned = PdfMatrix().rotate(rotation)
        left, bottom, right, top = turned.on_rect(*page.get_bbox())
        self._upright, self._width, self._height = turned.translate(-left, -bottom), right - left, top - bottom or 1
        self._point, self._box = (c_double(), c_double()), raw.FS_RECTF()
        self.pictures: list[Box] = []
        self._backdrops: list[Box] = []
        self._black: set[Box] = set()
        self._black_text: set[int] = set()
        self._faint: list[tuple[int, Box]] = []
        self._order: dict[int, int] = {}
        self._marks: dict[int, list[tuple[Box, float]]] = {}
        """By height on the page: rules, and covers with their place in the order of drawing."""
        self._look_at(raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject, page.raw, self._upright)
        # White or unpainted text is a scan's recognized text, or stands on a colour. Otherwise nobody sees it.
        grounds = self.pictures + self._backdrops
        self._unseen = {key for key, box in self._faint if not any(_overlap(box, each) for each in grounds)}
        self.has_unseen_words = False
        self._answers = list(self._read_annotations())

    def _angle(self, at: int) -> float:
        raw.FPDFText_GetMatrix(self._text.raw, at, matrix := raw.FS_MATRIX())
        return math.degrees(math.atan2(matrix.b, matrix.a))

    def _look_at(self, count: Callable[..., int], get: Callable[..., Any], parent: Any, matrix: PdfMatrix) -> None:
        edges, colour = [c_float() for _ in range(4)], [c_uint() for _ in range(4)]
        for index in range(count(parent)):
            kind = raw.FPDFPageObj_GetType(drawn := get(parent, index))
            if kind == raw.FPDF_PAGEOBJ_FORM:
                raw.FPDFPageObj_GetMatrix(drawn, own := raw.FS_MATRIX())
                inner = PdfMatrix.from_raw(own).multiply(matrix)
                self._look_at(raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject, drawn, inner)
                continue
            has_colour = raw.FPDFPageObj_GetFillColor(drawn, *colour)
            lightness = min(each.value for each in colour[:3]) / 255 if has_colour else 0
            is_black = has_colour and max(each.value for each in colour[:3]) < 16
            is_faint = has_colour and (lightness > 0.96 or not colour[3].value)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._order[key := addressof(drawn.contents)] = len(self._order)
                mode = raw.FPDFTextObj_GetTextRenderMode(drawn)
                if is_black and self._black:
                    self._black_text.add(key)
                if mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE and not (is_faint and mode == 0):
                    continue
            raw.FPDFPageObj_GetBounds(drawn, *edges)
            box = matrix.on_rect(*(edge.value for edge in edges))
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._faint.append((key, box))
            elif kind != raw.FPDF_PAGEOBJ_PATH:
                self.pictures.append(box)
            else:
                raw.FPDFPath_GetDrawMode(drawn, is_filled := c_int(), c_int())
                is_opaque = is_filled.value and not raw.FPDFPageObj_HasTransparency(drawn)
                if box[3] - box[1] <= _THICKEST_RULE:
                    if not (is_filled.value and lightness > 0.6):  # Shading may be drawn in strips.
                        self._mark(box)
                elif is_opaque and box[3] - box[1] < _TALLEST_COVER and raw.FPDFPath_CountSegments(drawn) <= 5:
                    self._mark(box, len(self._order))
                    self._black.update([box] * is_black)
                elif not is_filled.value:
                    self._mark_strokes(drawn, matrix)
                self._backdrops += [box] * (is_filled.value and not is_faint)

    def _mark_strokes(self, path: Any, matrix: PdfMatrix) -> None:
        """One path may strike several lines, and a stroke by hand is not quite level."""
        if (count := raw.FPDFPath_CountSegments(path)) > _MOST_SEGMENTS:
            return
        segments = [raw.FPDFPath_GetPathSegment(path, at) for at in range(count)]
        if list(map(raw.FPDFPathSegment_GetType, segments)) != _STROKE * (count // 2):
            return
        raw.FPDFPageObj_GetMatrix(path, own := raw.FS_MATRIX())
        matrix, x, y, points = PdfMatrix.from_raw(own).multiply(matrix), c_float(), c_float(), []
        for segment in segments:
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            points.append(matrix.on_point(x.value, y.value))
        for (left, low), (right, high) in map(sorted, zip(points[::2], points[1::2])):
            if abs(high - low) <= min(_THICKEST_RULE, (right - left) / 10):
                self._mark((left, min(low, high), right, max(low, high)))

    def _mark(self, box: Box, order: float = -1) -> None:
        for band in range(int(box[1] // _BAND) - 2, int(box[3] // _BAND) + 1):
            self._marks.setdefault(band, []).append((box, order))

    def _read_annotations(self) -> Iterator[Word]:
        form, rectangle = self._page.formenv, raw.FS_RECTF()
        for index in range(raw.FPDFPage_GetAnnotCount(self._page)):
            note = raw.FPDFPage_GetAnnot(self._page, index)
            is_hidden = raw.FPDFAnnot_GetFlags(note) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
            kind, answer = None if is_hidden else raw.FPDFAnnot_GetSubtype(note), ""
            raw.FPDFAnnot_GetRect(note, rectangle)
            box = self._upright.on_rect(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                for at in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                    raw.FPDFAnnot_GetAttachmentPoints(note, at, quad := raw.FS_QUADPOINTSF())
                    xs, ys = ([getattr(quad, f"{axis}{corner}") for corner in "1234"] for axis in "xy")
                    self._mark(self._upright.on_rect(min(xs), min(ys), max(xs), max(ys)), math.inf)
            elif kind == raw.FPDF_ANNOT_FREETEXT:  # How people type on a form that has no fields.
                answer = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
            elif kind == raw.FPDF_ANNOT_WIDGET and form:
                field = raw.FPDFAnnot_GetFormFieldType(form, note)
                if field in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
                    answer = TICKED[0] if raw.FPDFAnnot_IsChecked(form, note) else UNTICKED
                elif not raw.FPDFAnnot_GetFormFieldFlags(form, note) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
                    answer = _string(raw.FPDFAnnot_GetFormFieldValue, form, note)
            raw.FPDFPage_CloseAnnot(note)
            if answer := " ".join(answer.split()):
                height = min(box[3] - box[1], 20)
                yield Word(answer, box[0], box[2], box[3] - 0.75 * height, height)

    def lines(self, numbered: set[int]) -> list[Line]:
        """`numbered` gathers, from page to page, where line numbers end."""
        level = [line for line in self._words_by_line() if not 20 < self._angle(line[0].at) % 90 < 70]  # No watermark.
        lines = _without_line_numbers(level, numbered)
        for answer in sorted(self._answers, key=lambda word: (-word.base, word.left)):
            if line := next((each for each in lines if abs(each[0].base - answer.base) < answer.height / 2), None):
                line.insert(sum(word.left < answer.left for word in line), answer)
            else:
                above = [(line[0].base, at) for at, line in enumerate(lines) if line[0].base > answer.base]
                lines.insert(min(above)[1] + 1 if above else 0, [answer])
        return [each for each in map(self._line, lines) if each.text]

    def _words_by_line(self) -> list[list[Word]]:
        lines: list[list[Word]] = []
        before = Word("", 0, 0, math.inf, 0, 0, 0)
        for word in (
            each for match in _WORD.finditer(self._characters) for each in self._pieces(match[0], match.start())
        ):
            space = self._characters[before.end : word.at]
            rise, gap, height = word.base - before.base, word.left - before.right, max(before.height, word.height)
            # PDFium also breaks a line at a superscript, and at words that are drawn later than their neighbours.
            is_broken = "\n" in space and not (abs(rise) < 0.7 * height and -height < gap < height)
            if not lines or is_broken or before.text.endswith("\x02"):
                lines.append([word])
            elif not any(map(str.isspace, space.strip("\r\n"))) and ("\n" not in space or gap < 0.1 * height):
                is_raised = 0.15 * height < rise < 0.7 * height and word.height <= 1.01 * before.height
                lines[-1][-1] = _joined(before, raised(word.text) if is_raised else word.text, word)
            else:
                lines[-1].append(word)
            before = lines[-1][-1]
        return lines

    def _pieces(self, text: str, start: int) -> list[Word]:
        """A word is taken apart only if it may be partly raised or struck."""
        whole = self._word(text, start)
        if marks := self._marks.get(int(whole.base // _BAND), []):
            marks = [mark for mark in marks if mark[0][0] < whole.right and _hides(*mark, whole)]
        if not (-whole.height < whole.base < self._height and whole.right > 0 and whole.left < self._width):
            return []
        if not marks and not (self._unseen and self._key(start) in self._unseen):
            is_level = len(text) == 1 or raw.FPDFText_CountRects(self._text.raw, start, len(text)) == 1  # One object.
            if is_level or (text.isalpha() and abs(self._origin(start + len(text) - 1)[1] - whole.base) < 0.5):
                return [whole]
        letters = (self._word(letter, at) for at, letter in enumerate(text, start))
        seen = (letter for letter in letters if self._is_seen(letter, marks))
        runs = (list(run) for _, run in groupby(seen, lambda letter: round(letter.base - whole.base)))
        return [_joined(run[0], "".join(each.text for each in run[1:]), run[-1]) for run in runs]

    def _is_seen(self, letter: Word, marks: list[tuple[Box, float]]) -> bool:
        middle, key = (letter.left + letter.right) / 2, self._key(letter.at)
        self.has_unseen_words |= key in self._unseen
        over = [(box, order) for box, order in marks if box[0] < middle < box[2] and _hides(box, order, letter)]
        is_blacked_out = over and key in self._black_text and over[-1][0] in self._black  # As by a black highlight.
        is_on_top = all(0 <= order <= self._order.get(key, 0) for _, order in over)
        return is_on_top and not is_blacked_out and key not in self._unseen

    def _key(self, at: int) -> int:
        drawn = raw.FPDFText_GetTextObject(self._text.raw, at)
        return addressof(drawn.contents) if drawn else 0

    def _origin(self, at: int) -> tuple[float, float]:
        x, y = self._point
        raw.FPDFText_GetCharOrigin(self._text.raw, at, x, y)
        return self._upright.on_point(x.value, y.value)

    def _word(self, text: str, at: int) -> Word:
        (left, base), box = self._origin(at), self._box
        raw.FPDFText_GetLooseCharBox(self._text.raw, at + len(text) - 1, box)
        x, y = self._upright.on_point(box.left, box.bottom)
        other_x, other_y = self._upright.on_point(box.right, box.top)
        return Word(text, left, max(x, other_x), base, abs(other_y - y), at, at + len(text))

    def _line(self, words: list[Word]) -> Line:
        # The second word is past any bullet, which may have a font of its own.
        typeset = [word.at for word in words if word.at >= 0]
        sampled = [typeset[at] for at in (min(1, len(typeset) - 1), len(typeset) // 2, -1)] if typeset else []
        sizes, fonts = zip(*map(self._font, sampled)) if sampled else ((0.0, 0.0), (b"",))
        size, text = sorted(sizes)[1], words[0].text
        for before, word in pairwise(words):
            # An answer, or words that were left out, leave a gap that is no cell's edge.
            is_next = min(before.at, word.at) >= 0 and not _WORD.search(self._characters, before.end, word.at)
            text += ("\t" if is_next and word.left - before.right > _CELL_GAP * size else " ") + word.text
        text = _CONTROLS.sub("", text.translate(_LETTERS)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        is_bold, is_monospaced = (all(map(style.search, fonts)) for style in (_BOLD, _MONOSPACED))
        left, right, base = words[0].left, words[-1].right, words[len(words) // 2].base
        return Line(text.strip(), left, right, base, base / self._height, size, is_bold, is_monospaced)

    def _font(self, at: int) -> tuple[float, bytes]:
        """Its size on the page, and its name."""
        name, matrix, text = create_string_buffer(128), raw.FS_MATRIX(), self._text.raw
        raw.FPDFText_GetFontInfo(text, at, name, len(name), None)
        raw.FPDFText_GetMatrix(text, at, matrix)
        return round(raw.FPDFText_GetFontSize(text, at) * math.hypot(matrix.c, matrix.d), 1) or 1.0, name.value


def _without_line_numbers(lines: list[list[Word]], numbered: set[int]) -> list[list[Word]]:
    """They count evenly, outside the text's edges, and unlike a list's they also stand in the middle of sentences."""
    ends = {word for line in lines for word in (line[0], line[-1]) if word.text.isdecimal() and len(word.text) < 6}
    texts = [words for line in lines if (words := [word for word in line if word not in ends])] if ends else []
    if not texts:
        return lines
    left, right = sorted(line[0].left for line in texts)[len(texts) // 4], max(line[-1].right for line in texts)
    prose = [line for line in texts if all(word.left - each.right < 2 * word.height for each, word in pairwise(line))]
    wrapped = [line for above, line in pairwise(prose) if len(above) > 4 and not above[-1].text.endswith((".", ":"))]
    midway = [line[0] for line in wrapped if line[0].text[0].islower() and any(w.text.endswith(".") for w in line)]
    for side in ([word for word in ends if word.right < left], [word for word in ends if word.left > right]):
        side.sort(key=lambda word: -word.base)
        steps = Counter(int(below.text) - int(word.text) for word, below in pairwise(side))
        is_even = 2 * max(steps[1], steps[5], steps[10]) >= len(side)
        if is_even and any(abs(word.base - number.base) < word.height / 2 for word in midway for number in side):
            numbered.update(round(word.right) for word in side)
        if numbers := {word for word in side if round(word.right) in numbered}:
            lines = [kept for line in lines if (kept := [word for word in line if word not in numbers])]
    return lines


def _hides(box: Box, order: float, word: Word) -> bool:
    """Whether a rule is at the height to strike the word, or a cover at the height to cover it."""
    low, high = word.base + 0.12 * word.height, word.base + 0.45 * word.height
    return box[2] > word.left and (low < (box[1] + box[3]) / 2 < high if order < 0 else box[1] < low and high < box[3])


def _joined(first: Word, text: str, last: Word) -> Word:
    return first._replace(text=first.text + text, right=last.right, end=last.end)


def _overlap(box: Box, other: Box) -> bool:
    return box[0] < other[2] and other[0] < box[2] and box[1] < other[3] and other[1] < box[3]


def _string(get: Callable[..., int], *arguments: object) -> str:
    buffer = (raw.FPDF_WCHAR * (get(*arguments, None, 0) // 2 + 1))()
    get(*arguments, buffer, 2 * len(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")

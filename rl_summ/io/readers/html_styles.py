"""Leaves in a page's tree only the text that its reader sees, by its elements and its own style sheets."""

import re
from collections.abc import Iterable

from turbohtml import Document, Element, Node, Text
from turbohtml.cssom import ComputedStyle, computed_style

_NOT_CONTENT = """script, style, title, template, noscript, noembed, noframes, iframe, video, audio, svg, datalist,
    canvas, del, s, strike, rt, rp, annotation, annotation-xml, dialog:not([open]), [role=dialog], [role=doc-noteref],
    .headerlink, .sr-only, .visually-hidden, .screen-reader-text, .mw-editsection, .gmail_signature, .moz-signature,
    .byline, nav, [role=navigation], [role=search]"""
_TOGGLE = "button, label, [role=button], [aria-expanded], [onclick]"
_TARGETS = ("aria-controls", "data-bs-target", "data-target", "popovertarget")
_COMMENT = re.compile(r"/\*.*?(?:\*/|$)|<!--|-->", re.DOTALL)
_BRACE = re.compile(r"([^{}]*+)([{}]|$)")
_MATTERS = re.compile(r"display|visibility|opacity|font-size|height|overflow|position|left|top|indent|outline|align")
_SHRUNK = re.compile(r"(?<![\w-])(?:clip\s*:\s*rect\((?:[01](?:px)?[, ]*){4}\)|clip-path\s*:\s*inset\((?:50|100)%\))")
# turbohtml's cascade has no text-decoration, so the value travels in a property that is otherwise of no use here.
_DECORATION, _CARRIER = re.compile(r"text-decoration(?:-line)?(?=\s*:)", re.IGNORECASE), "outline-style"
_WIDTH = re.compile(r"\(\s*(min|max)-(?:device-)?width\s*:\s*(\d+)[.\d]*(px|r?em)\s*\)")
_SCREEN_PIXELS = 1280
_NIL = re.compile(r"0*\.?0+(?:[a-z]*|%)|1px")
_OFF_SCREEN = re.compile(r"-\d{3,}e|-(?:999|\d{4,})")


def keep_what_is_seen(page: Document, body: Element) -> None:
    """What a click unfolds counts as seen."""
    sheets = page.select("style")
    for sheet in sheets:
        applies = not sheet.closest("noscript") and _applies(f"@media {sheet.attr('media') or 'all'}")
        sheet.text = _screen_rules(sheet.text) if applies else ""
    for element in body.select("[style]"):
        element.attrs["style"] = _declarations(element.attr("style") or "")
    for outer in (body, body.parent):  # Pages hide themselves until their scripts have run.
        outer.attrs["style"] = "visibility: visible !important; font-size: medium !important"  # type: ignore[union-attr]
    folded = _folded(body)
    styled = body.select("*" if sheets else "[style], [style] *, [hidden]")
    # Changing the tree makes the cascade start again, so every element is judged before any is changed.
    for element, look in [(element, _look(element, computed_style(element), folded)) for element in styled]:
        if look == "gone":
            element.extract()
        elif look == "blank":  # Its children may show themselves again.
            for child in [child for child in element if isinstance(child, Text)]:
                child.data = " "
        elif look and element.tag in ("span", "font", "i", "b", "em", "strong", "small"):
            element.tag = look
    body.remove(_NOT_CONTENT)


def first_element(nodes: Iterable[Node]) -> Element | None:
    return next((node for node in nodes if isinstance(node, Element)), None)


def _folded(body: Element) -> set[Element]:
    """What a control names as its target, and what follows a question that can be clicked."""
    targets = (str(each.attr(key)) for key in _TARGETS for each in body.select(f"[{key}]"))
    names = {name.lstrip("#") for target in targets for name in target.split()}
    folded = {each for each in body.select("[id]") if each.attr("id") in names} if names else set()
    for each in body.select(f":is({_TOGGLE}, :is(h2, h3, h4, dt):has(> :is({_TOGGLE}))) + *"):
        if (toggle := first_element(each.previous_siblings)) and re.search("[?？]", toggle.text):
            folded.add(each)
    return folded | set(body.select(":is(button.accordion, button.collapsible, [aria-expanded]) + *"))


def _look(element: Element, style: ComputedStyle, folded: set[Element]) -> str:
    """Gone, blank, or the element that it is made to look like."""
    display = style["display"].lower()
    is_clipped = style["overflow-y"] == "hidden" and any(_NIL.fullmatch(style[key]) for key in ("height", "max-height"))
    is_hidden = (
        display == "none"
        or (element.attr("hidden") not in (None, "until-found") and display == "inline")
        or is_clipped
        or _NIL.fullmatch(style["opacity"])
        or (style["position"] != "static" and any(_OFF_SCREEN.match(style[side]) for side in ("left", "top")))
    )
    if (is_hidden and element not in folded) or "line-through" in style[_CARRIER]:
        return "gone"
    is_shifted = _OFF_SCREEN.match(style["text-indent"])
    if style["visibility"].lower() in ("hidden", "collapse") or _NIL.fullmatch(style["font-size"]) or is_shifted:
        return "blank"
    return {"super": "sup", "sub": "sub"}.get(style["vertical-align"]) or ("div" if display == "block" else "")


def _screen_rules(sheet: str) -> str:
    """Those that can hide text on a desktop's screen, out of their at-rules, which the cascade would pass over."""
    rules, opened = [], list[str]()
    for text, brace in _BRACE.findall(_COMMENT.sub("", sheet)):
        text, _, inner = text.rpartition(";") if brace == "{" else (text, "", "")
        if len(opened) < 10 and _MATTERS.search(text := _declarations(text)) and (selector := _selector(opened)):
            rules.append(f"{selector} {{{text}}}")
        opened[len(opened) - (brace != "{") :] = [inner.strip()] * (brace == "{")
    return "\n".join(rules)


def _selector(nested: list[str]) -> str:
    """Of the innermost rule. Empty if an at-rule around it does not apply."""
    selector = ""
    for each in nested:
        if each.startswith("@"):
            if not _applies(each):
                return ""
        elif selector:
            selector = (each if "&" in each else f"& {each}").replace("&", f":is({selector})", 1)
        else:
            selector = each
    return selector


def _declarations(text: str) -> str:
    text = _DECORATION.sub(_CARRIER, _SHRUNK.sub("visibility: hidden", text.lower()).replace("outline", "ignored"))
    return text.replace("opacity", "ignored") if "transition" in text or "animation" in text else text


def _applies(at_rule: str) -> bool:
    def width(limit: re.Match[str]) -> str:
        pixels = int(limit[2][:6]) * (1 if limit[3] == "px" else 16)
        return "all" if (pixels <= _SCREEN_PIXELS) == (limit[1] == "min") else "other"

    name, _, queries = _WIDTH.sub(width, at_rule.lower().replace("(", " (")).partition(" ")
    is_met = any({"all", "screen", "only", "and"}.issuperset(query.split()) for query in queries.split(","))
    return is_met if name == "@media" else name in ("@layer", "@supports") and "not" not in queries.split()

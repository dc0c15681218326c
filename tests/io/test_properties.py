"""In documents generated from a seed, every visible sentence comes out once, in order, unchanged."""

import html
import random
import textwrap
from email.message import EmailMessage

import pytest

from rl_summ.io.documents import read_documents
from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import one_line

SUBJECTS = ["The ferry", "Dr. Müller", "A well-known café", "Our R&D unit", "Each tenant", "It"]
VERBS = ["was not cleared for", "must pay $4,200 for", "counted 10⁵ cells in", "paid 3.5% (or less) for", "left"]
ENDS = [".", " on 4 May.", ", as the report says.", " when x < 2.", ' under the "old" rules.', "!"]
UNSEEN = "The secret plan was dropped."
HEADINGS = ["Background", "Related work", "Social costs", "Share prices"]


class Author:
    """Remembers each sentence that it writes. No two are alike."""

    def __init__(self, seed):
        self.random, self.sentences = random.Random(seed), []
        self.pick = lambda *choices: self.random.choice(choices)

    def prose(self):
        count = self.random.randint(1, 3)
        for _ in range(count):
            lot = f"lot {len(self.sentences)} of the order"
            self.sentences.append(f"{self.pick(*SUBJECTS)} {self.pick(*VERBS)} {lot}{self.pick(*ENDS)}")
        return " ".join(self.sentences[-count:])

    def wrapped(self, first="", rest=""):
        width = self.pick(60, 72, 1000)
        return textwrap.fill(self.prose(), width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)

    def blocks(self, heading, *kinds):
        blocks = []
        for _ in range(self.random.randint(1, 4)):
            blocks += [heading(self.pick(*HEADINGS)), self.wrapped()]
            blocks += [self.pick(self.wrapped, *kinds)() for _ in range(self.random.randint(0, 4))]
        return "\n\n".join(blocks) + "\n"

    def items(self, *markers):
        marker = self.pick(*markers)
        return "\n".join(self.wrapped(marker.format(n), " " * len(marker.format(n))) for n in (1, 2, 3))


def plain(author):
    def heading(text):
        return author.pick(text, text.upper(), f"{text}\n{'-' * len(text)}")

    return author.blocks(heading, lambda: author.items("- ", "• ", "{}. ", "({}) "), lambda: author.wrapped("  "))


def markdown(author):
    def marked():
        mark = author.pick("**{}**", "_{}_", "[{}](https://example.org/a)", "{}<!-- a note -->", "~~no~~ {}")
        return author.wrapped().replace("order", mark.format("order"))

    return author.blocks(
        lambda text: author.pick(f"## {text}", f"{text}\n==="),
        marked,
        lambda: author.items("- ", "* ", "{}. "),
        lambda: author.wrapped("> ", "> "),
        lambda: author.pick(f"```\n{UNSEEN}\n```", f"~~{UNSEEN}~~", f"<!-- {UNSEEN} -->", "![A map.](a.png)"),
    )


def restructured(author):
    def marked():
        mark = author.pick("*order*", "`order <https://example.org>`_", ":term:`order`", "order [1]_")
        return author.wrapped().replace("order", mark)

    unshown = (f".. code:: text\n\n   # {UNSEEN}", f".. {UNSEEN}", f":Status: {UNSEEN}", f"::\n\n  {UNSEEN}")
    return ".. _top:\n\n" + author.blocks(
        lambda text: f"{text}\n{author.pick('=', '-', '~') * len(text)}",
        marked,
        lambda: author.items("* ", "{}. "),
        lambda: author.pick(".. note::\n\n", ".. admonition:: Costs\n   :class: a\n\n") + author.wrapped("   ", "   "),
        lambda: author.pick(*unshown),
    )


def page(author):
    def prose():
        mark = author.pick("order", "<b>or</b>der", "<a href=/a>order</a>", "<s>no</s> order", "or<i hidden>x</i>der")
        return html.escape(author.wrapped()).replace("order", mark).replace("⁵", "<sup>5</sup>")

    def block():
        unseen = author.pick("class=off", "hidden", "style='text-decoration:line-through'")
        form = author.pick(
            *("<p>{}", "<div class=related>{}</div>", "<ul><li>{}</ul>", "<blockquote>{}</blockquote>"),
            *("<table><tr><td>{}</table>", "<details><summary>More</summary>{}</details>", "<dl><dd>{}</dl>"),
            f"<p {unseen}>{UNSEEN}</p><p>{{}}</p>",
        )
        return form.format(prose())

    def part():
        title = author.pick(*HEADINGS)
        blocks = "".join(block() for _ in range(author.random.randint(1, 4)))
        return f"<{tag} id={title.split()[0].lower()}><h2>{title}</h2>{blocks}</{tag}>"

    tag = author.pick("section", "article", "div")
    frame = author.pick("{}", "<main>{}</main>", "<div id=page>{}</div>", "<article><h1>Report</h1>{}</article>")
    parts = "".join(part() for _ in range(author.random.randint(1, 5)))
    return f"<html><style>.off {{ display: none }}</style><nav>{UNSEEN}</nav>{frame.format(parts)}"


def email(author):
    def options():
        return {"charset": author.pick("utf-8", "gb18030"), "cte": author.pick("base64", "quoted-printable")}

    message = EmailMessage()
    message["Subject"] = "Orders für May"
    if author.pick(True, False):
        message.set_content(f"Hi Ben,\n\n{plain(author)}", **options())
    else:
        message.set_content(UNSEEN)
        message.add_alternative(page(author), "html", **options())
    for _ in range(author.random.randint(0, 2)):
        message.add_attachment(b"\x89PNG", "image", "png", disposition="inline")
        message.add_attachment(author.wrapped(), disposition="inline", **options())
        message.add_attachment(UNSEEN, filename="notes.txt")
    if author.pick(True, False):
        header = author.pick("Le 4 mai 2027 à 09:12, Ben a écrit :", "2027年5月4日(火) 9:12 Ben <\nben@example.org>:")
        message.add_attachment(f"{header}\n> {UNSEEN}", disposition="inline", **options())
    return message.as_string()


@pytest.mark.parametrize(
    "suffix, write", [("txt", plain), ("md", markdown), ("rst", restructured), ("html", page), ("eml", email)]
)
def test_every_visible_sentence_comes_out_once_in_order_unchanged(save, suffix, write):
    for seed in range(40):
        author = Author(seed)
        content = write(author).replace("\n", author.pick("\n", "\r\n"))
        [found] = read_documents([save(f"a.{suffix}", content.encode(author.pick("utf-8", "utf-8-sig")))])
        sentences = [one_line(each.text) for each in Document(found.text, found.is_markdown).sentences]
        assert sentences == author.sentences, f"seed {seed}:\n{found.text}"

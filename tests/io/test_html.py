"""A page is read as a browser shows it."""

import pytest

from rl_summ.io.documents import read_documents
from rl_summ.io.formats import string_reader
from rl_summ.text.layout.document import Document
from rl_summ.text.sentences import one_line

FIRST = "The harbour wall will be rebuilt next spring, and the work, which starts in April, should take five months."
SECOND, THIRD, OTHER = "Boats will moor at the north quay.", "The fish market stays open.", "Try our new crossword."


def extracted(html):
    return string_reader("html")(html)


def sentences(html):
    return [one_line(each.text) for each in Document(*extracted(html)).sentences]


@pytest.mark.parametrize(
    "html, expected",
    [
        ("", []),
        ("<p>Short.</p>", ["Short."]),
        ("<div>" * 5000 + "It is deep.", ["It is deep."]),
        ("It is <del>5</del> <ins>3</ins> m<sup>2</sup>, or 10<sup>6</sup> mm.", ["It is 3 m², or 10⁶ mm."]),
        ("It is <a href=/a>10<sup>+5</sup></a>, 2<sup>n</sup> or 10<sub>2</sub>.", ["It is 10⁺⁵, 2^n or 10₂."]),
        ("It is 10<span style='vertical-align:super'>5</span>.<sup><a href=#n>3</a></sup>", ["It is 10⁵."]),
        ("It is <math><msup><mn>10</mn><mn>5</mn></msup></math>.", ["It is 10⁵."]),
        ("It is <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>.", ["It is (1)/(2)."]),
        ("<p>Type *all* of &lt;b&gt; and 2*3*4 &amp;amp; more.", ["Type *all* of <b> and 2*3*4 &amp; more."]),
        ("<p># of items is low.</p><p>1999. It was a year.", ["# of items is low.", "1999. It was a year."]),
        ("<p>Call <code>a.B! c*</code> first.</p>", ["Call `a.B! c*` first."]),
        ("<p>Press <button>Save</button> first.</p><button>Save</button>", ["Press Save first."]),
        ("<p><input type=checkbox>We paid <input value=40> pounds.", ["☐ We paid 40 pounds."]),
        ("<p>It is <select><option>hot<option selected>cold</select>.", ["It is cold."]),
        ("<p><s>It is hot.<p>It is dry.</s> It is cold.", ["It is cold."]),
        ("<table><tr><td><p>A layout holds it.</p></td></tr></table>", ["A layout holds it."]),
        ("<pre>It is a letter\nand no code.</pre>", ["It is a letter and no code."]),
        ('<html xmlns="http://www.w3.org/1999/xhtml"><title/><p>It is XML.</p></html>', ["It is XML."]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_html_reads_as_it_is_shown(html, expected):
    assert " ".join(sentences(html)) == " ".join(expected)


def test_a_table_holds_what_is_seen_in_it():
    table = "<table><caption>Doses</caption><tr><th>A<th>B<tr><td>10<sup>5</sup><td><s>4</s>un<b>safe</b><br>now"
    assert extracted(table).text == "![Doses](#)\n\n| A | B |\n| --- | --- |\n| 10⁵ | unsafe now |\n"


@pytest.mark.parametrize(
    "sheet, attributes, is_seen",
    [
        ("", "hidden", False),
        ("", "style='DISPLAY : None'", False),
        ("", "style='text-decoration: red line-through'", False),
        ("", "style='max-height:0; overflow:hidden'", False),
        ("", "style='position:absolute; left:-9999px'", False),
        ("", "style='font-size:0px'", False),
        ("", "style='opacity:0'", False),
        ("", "style='opacity:0.5; font-size:0.9em'", True),
        (".a { opacity: 0; transition: opacity 1s }", "class=a", True),
        ("/* } */ h1, body > .a { display: none }", "class=a", False),
        ("#a { visibility: hidden }", "id=a", False),
        ("p[data-old] { text-decoration-line: line-through }", "data-old", False),
        (".a.b { display: block } .a { display: none }", "class='a b'", True),
        (".a { display: none !important }", "class=a style='display:block'", False),
        (".a::before, .a:hover, ul .a { display: none }", "class=a", True),
        ("@media print { .a { display: none } }", "class=a", True),
        ("@media (max-width: 600px) { .a { display: none } }", "class=a", True),
        ("@import 'a.css'; @layer b { @media only screen { .a { display: none } } }", "class=a", False),
        (".a { display: none } @media screen and (min-width:48em) { .a { display: block } }", "class=a", True),
        (".a { position: absolute; top: -9999px }", "class=a", False),
        (".a { position: absolute; clip: rect(1px, 1px, 1px, 1px) }", "class=a", False),
        (".a { display: none; &:hover { color: red } }", "class=a", False),
        ("body { color: red; .a { display: none } }", "class=a", False),
        ("ul { .a { display: none } }", "class=a", True),
        ("body { display: none; visibility: hidden }", "", True),
    ],
)
def test_styles_decide_what_is_seen(sheet, attributes, is_seen):
    page = f"<html><style>{sheet}</style><p>{FIRST}</p><p {attributes}><b>{SECOND}</b></p>"
    assert sentences(page) == [FIRST, SECOND][: 1 + is_seen]


@pytest.mark.parametrize("question", ["<h3>{}</h3>", "<div>{}</div>", "{}"])
def test_an_accordion_gives_its_answer_under_its_question(question):
    button = question.format("<button aria-controls=a>Can I moor here?</button>")
    [answer] = Document(*extracted(f"<main>{button}<div id=a hidden><p>{SECOND}</div></main>")).sentences
    assert (answer.section, answer.text) == ("Can I moor here?", SECOND)


@pytest.mark.parametrize(
    "body",
    [
        "<main><p>{0}</p><div class=share><p>{1}</div><div id=related>{2}</div></main><div class=side>{3}</div>",
        "<main><article><h1>A</h1><p>{0}<p>{1}<p>{2}</article><section id=comments><h2>B</h2>{3}</section></main>",
        "<div class=top>{3}</div><h1>A</h1><div class=a><p>{0}</div><div id=social>{1}</div><div id=x>{2}</div>",
        "<ul class=a><li class=b><article><p>{0}<p>{1}</article><li class=b><article>{2}</article></ul>",
        "<div class=top>{3}</div><header><h1>A</h1></header><div class=text><p>{0}<p>{1}<p>{2}</div>",
        "<div><div id=a><h2>A</h2><p>{0}<p>{1}</div><div id=comments><h2>B</h2>{2}</div></div><aside>{3}</aside>",
        "<div class=text><h1>A</h1><p>{0}<p>{1}<p>{2}</div><div class=side><h3>B</h3>{3}</div>",
        "<main><p>{0}</main><div class=side>{3}</div></body></html>{1}<div class=late>{2}</div>",
        "<main><p>{0}</html><p>{1}<footer>{2}</footer></main><footer>{3}</footer>",
        "<main></main><div id=a>{0}</div><div id=b>{1} {2}</div>",
    ],
)
def test_all_of_the_content_is_read_and_not_its_frame(body):
    assert sentences("<html><body>" + body.format(FIRST, SECOND, THIRD, OTHER)) == [FIRST, SECOND, THIRD]


@pytest.mark.parametrize(
    "head, text, codec",
    [
        ("<meta charset=x-sjis>", "①図書館", "cp932"),
        ("<meta charset=gb2312>", "镕𠮷", "gb18030"),
        ("<meta http-equiv=content-type content='text/html; charset=ks_c_5601-1987'>", "똠방", "cp949"),
        ("<!-- <meta charset=koi8-r> --><meta charset=latin1>", "€5", "cp1252"),
        ('<?xml version="1.0" encoding="ISO-8859-2"?>', "Łódź", "iso-8859-2"),
        ("<meta charset=latin1>", "Łódź", "utf-8-sig"),
        ("", "Łódź", "utf-16"),
        ("", "Łódź", "utf-8"),
    ],
)
def test_a_charset_label_means_what_it_does_to_a_browser(save, head, text, codec):
    [found] = read_documents([save("a.html", f"{head}<p>{text}".encode(codec))])
    assert found.text == text + "\n"


@pytest.mark.parametrize(
    "control, is_seen",
    [
        ("<button>Can I moor here?</button>", True),
        ("<h3><button>Can I moor here?</button></h3>", True),
        ("<button class=accordion>Mooring</button>", True),
        ("<button data-bs-target='#a'>Mooring</button><hr>", True),
        ("<button>Order</button>", False),
    ],
)
def test_what_a_click_unfolds_is_read(control, is_seen):
    assert sentences(f"<main>{control}<div id=a hidden><p>{SECOND}</div></main>") == [SECOND] * is_seen


TEXT = f"<p>{FIRST}</p>" * 3
COMMENT = f"<div class=comment><div class=comment-text><p>{OTHER}</div></div>"
TEASER = f"<article><h2><a href=/b>More</a></h2><p>{OTHER}</article>"


@pytest.mark.parametrize(
    "extra",
    [
        f"<div id=comments><h2>Replies</h2>{COMMENT * 40}</div>",
        COMMENT * 3,
        f"<section>{TEASER * 3}</section>",
        f"<aside class=related-box><p>{OTHER}</aside>",
        f"<div class=newsletter><p>{OTHER}</p><form><input type=email></form></div>",
        f"<div id=cookie-notice><p>{OTHER}</p><button>Accept</button></div>",
        f"<div class=ad-slot><p>{OTHER}</div><div id=sidebar><h2>About</h2><p>{OTHER}</div>",
    ],
    ids=range(7),
)
@pytest.mark.parametrize("page", ["<article><h1>A</h1>{}{}<p>{}</article>", "<div><h2>A</h2>{}</div>{}<p>{}"])
def test_what_a_site_adds_to_a_text_is_left_out(page, extra):
    assert sentences("<html>" + page.format(TEXT, extra, SECOND)) == [FIRST] * 3 + [SECOND]


@pytest.mark.parametrize(
    "part",
    [
        "<section id=comments><h2>Comments</h2><p>{}</p><pre><span class=hljs-comment>#</span></pre></section>",
        "<section id=use><h2>Use</h2></section><section id=cookies><h2>B</h2><p>{}</p><button>Off</button></section>",
        "<div class='css-1ad3 elementor-widget share-price'><p>{}</div>",
        "<aside class=note><p>{}</aside>",
        "<article><h2>B</h2><p>{}</article>",
    ],
)
def test_a_part_of_the_text_is_not_taken_for_an_extra(part):
    page = f"<main><article><h1>A</h1>{TEXT}</article>" if part.startswith("<article") else f"<main><h1>A</h1>{TEXT}"
    assert sentences(page + part.format(SECOND)) == [FIRST] * 3 + [SECOND]


@pytest.mark.parametrize("entry", [COMMENT, TEASER])
def test_a_forum_or_an_index_is_read_whole(entry):
    assert sentences(f"<main><h1>A</h1>{entry * 20}</main>") == [OTHER] * 20

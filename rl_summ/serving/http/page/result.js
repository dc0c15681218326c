// The summaries beside their sources. A user's text reaches the page only as text nodes, never as markup.

export const field = (id) => document.getElementById(id);
let shown = { answers: [], isTable: false };

function element(tag, properties, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) made.append(child);
  return made;
}

const note = (text) => element("p", { className: "note", dir: "auto" }, [text]);
const titled = (title, children) => element("section", {}, [title && element("h3", { dir: "auto" }, [title]), ...children]);
const NO_ANSWER = "Nothing here seems to answer the question.";
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Inline code is the only markup that the service leaves in a text. */
function withCode(text) {
  return text.split(/`` (.+?) ``|`([^`]+)`/).map((part, at) => (part && at % 3 ? element("code", {}, [part]) : part)).filter(Boolean);
}

export function clearResult() {
  field("status").textContent = "";
  field("warnings").replaceChildren();
  field("result").hidden = true;
}

export function showResult(answers, isTable, warnings) {
  shown = { answers, isTable };
  field("warnings").replaceChildren(...warnings.map(note));
  field("summary").replaceChildren(...answers.map((answer, row) => titled(isTable && answer.id, summaryOf(answer, row))));
  field("source").replaceChildren(...answers.flatMap((answer, row) => sourcesOf(answer, row, isTable)));
  field("result").hidden = false;
  field("copy").textContent = "Copy";
  field("summary").scrollTop = 0;
  scrollSourceTo(field("source").querySelector("mark"));

  const status = field("status");
  status.textContent = isTable ? `${counted(answers.length, "row")}, each with its own summary.` : sizeOf(answers[0]);
  status.scrollIntoView({ block: field("result").getBoundingClientRect().bottom > innerHeight ? "start" : "nearest" });
}

function sizeOf({ sentences, summary, view }) {
  if (!sentences.length) return "The summary is empty.";
  const words = (text) => counted(text.match(/\S+/g)?.length ?? 0, "word");
  const cells = view.passages.flat().flatMap(({ rows }) => rows.flat());
  const source = cells.map((pieces) => pieces.map(([text]) => text).join("")).join(" ");
  const from = view.passages.length > 1 ? `${counted(view.passages.length, "document")} with` : "a source of";
  return `${counted(sentences.length, "sentence")}: ${words(summary)}, from ${from} ${words(source)}.`;
}

/** Only where there are several. */
function passageName({ names, view }, at) {
  return view.passages.length > 1 && (names?.[at] ?? `passage ${at + 1}`);
}

function summaryOf(answer, row) {
  const { sentences, summary, view, error } = answer;
  if (error) return [note(error)];
  if (!sentences.length) return [note(view.seems_unanswered ? NO_ANSWER : "It has no sentences to summarize.")];
  const lines = summary.split("\n");
  const hasSections = new Set(sentences.map((each) => each.section)).size > 1;
  const paragraphs = sentences.map(({ action, passage, section, page, score }, at) => {
    const about = [passageName(answer, passage), hasSections && section, page && `page ${page}`, `score ${score.toFixed(2)}`];
    const link = element("a", { href: `#pick-${row}-${at}`, dir: "auto" }, withCode(about.filter(Boolean).join(", ")));
    return element("p", { className: `sentence ${action}`, dir: "auto" }, [element("span", {}, withCode(lines[at])), link]);
  });
  return [view.seems_unanswered && note(`${NO_ANSWER} These sentences come closest.`), ...paragraphs];
}

function sourcesOf(answer, row, isTable) {
  const markFor = (at) => element("mark", { className: answer.sentences[at].action, id: `pick-${row}-${at}`, tabIndex: -1 });
  return (answer.view?.passages ?? []).map((blocks, at) => {
    const title = [isTable && answer.id, passageName(answer, at)].filter(Boolean).join(", ");
    return titled(title, blocks.map((each) => blockOf(each, markFor)));
  });
}

function blockOf({ kind, depth, rows }, markFor) {
  const cell = (tag, pieces) => element(tag, {}, kind === "code" ? [pieces[0][0]] : marked(pieces, markFor));
  const block = ["table", "code"].includes(kind)
    ? element("table", {}, rows.map((cells) => element("tr", {}, cells.map((pieces) => cell("td", pieces)))))
    : cell(kind === "heading" ? "h4" : "p", rows[0][0]);
  block.style.setProperty("--depth", depth);
  return Object.assign(block, { className: kind, dir: "auto" });
}

/** The pieces of one sentence share a mark. */
function marked(pieces, markFor) {
  const nodes = [];
  pieces.forEach(([text, sentence, isCut], at) => {
    if (sentence === null) return nodes.push(...withCode(text));
    if (sentence !== pieces[at - 1]?.[1]) nodes.push(markFor(sentence));
    nodes.at(-1).append(...(isCut ? [element("del", {}, withCode(text))] : withCode(text)));
  });
  return nodes;
}

/** Only the source's pane moves, so the summary stays where it is being read. */
function scrollSourceTo(mark) {
  const pane = field("source");
  const top = mark ? pane.scrollTop + mark.getBoundingClientRect().top - pane.getBoundingClientRect().top : 0;
  pane.scrollTop = top - pane.clientHeight / 4;
}

function asText() {
  return shown.answers.map(({ id, summary, error }) => (shown.isTable ? `${id}\n` : "") + (error ?? summary)).join("\n\n");
}

function asCsv() {
  // A spreadsheet would run a cell that begins like a formula. It needs the byte order mark to read UTF-8.
  const cell = (text) => `"${text.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const rows = [["id", "summary", "error"], ...shown.answers.map(({ id, summary, error }) => [id, summary, error ?? ""])];
  return "\ufeff" + rows.map((row) => row.map(cell).join(",") + "\r\n").join("");
}

field("summary").addEventListener("click", (event) => {
  const link = event.target.closest(".sentence")?.querySelector("a");
  if (!link || (event.target !== link && !getSelection().isCollapsed)) return;
  event.preventDefault();
  const mark = field(link.hash.slice(1));
  if (!mark) return;
  scrollSourceTo(mark);
  if (event.target === link) mark.focus({ preventScroll: true });  // From the text, it would spoil a double click.
  field("source").querySelector(".chosen")?.classList.remove("chosen");
  mark.classList.add("chosen");
});

// `navigator.clipboard` is missing where the service is reached over plain HTTP.
field("copy").addEventListener("click", () => {
  const fill = (event) => {
    event.preventDefault();
    event.clipboardData.setData("text/plain", asText());
    field("copy").textContent = "Copied";
  };
  getSelection().selectAllChildren(field("summary"));
  document.addEventListener("copy", fill);
  document.execCommand("copy");
  document.removeEventListener("copy", fill);
  getSelection().removeAllRanges();
});

field("download").addEventListener("click", () => {
  const [download, content] = shown.isTable ? ["summaries.csv", asCsv()] : ["summary.txt", asText() + "\n"];
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download }).click();
  URL.revokeObjectURL(href);
});

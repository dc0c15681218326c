// A user's text reaches the page only as text nodes, never as markup.
"use strict";

const field = (id) => document.getElementById(id);
let pending = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

function options() {
  const chosen = { document: true, marks: true, copy_only: field("copy-only").checked };
  const unit = field("unit").value;
  if (unit) chosen[unit] = field("amount").valueAsNumber / (unit === "ratio" ? 100 : 1);
  if (field("query").value.trim()) chosen.query = field("query").value;
  return chosen;
}

function request() {
  const token = field("token").value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const [file] = field("file").files;
  if (!file) {
    const body = JSON.stringify({ text: field("text").value, ...options() });
    return { headers: { ...headers, "Content-Type": "application/json" }, body };
  }
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...options(), file })) body.append(name, value);
  return { headers, body };
}

async function summarize() {
  pending?.abort();
  field("error").hidden = true;
  if (!field("file").files.length && !field("text").value.trim()) {
    field("text").focus();
    return fail("Paste a text or choose a file first.");
  }
  const own = (pending = new AbortController());
  field("status").textContent = "Summarizing…";
  try {
    const response = await fetch("summarize", { method: "POST", signal: own.signal, ...request() });
    const body = await response.text();
    if (response.ok) return show(body.trim().split("\n").map((line) => JSON.parse(line)));
    if (response.status === 401) {
      field("token-field").hidden = false;
      field("token").focus();
      return fail("This service needs its token. Enter it above.");
    }
    fail(response.headers.get("Content-Type")?.includes("json") ? JSON.parse(body).detail : body);
  } catch (error) {
    if (!own.signal.aborted) fail(`The service did not answer: ${error.message}`);
  }
}

function fail(message) {
  field("status").textContent = "";
  field("result").hidden = true;
  Object.assign(field("error"), { textContent: message, hidden: false });
}

function show([answer, ...otherRows]) {
  const lines = answer.summary.split("\n");
  const hasSections = new Set(answer.sentences.map((sentence) => sentence.section)).size > 1;
  field("summary").replaceChildren(...answer.sentences.map((each, at) => summaryLine(each, lines[at], at, hasSections)));
  field("source").replaceChildren(markedSource(answer));
  field("result").hidden = false;
  field("source").scrollTop = (field("source").querySelector("mark")?.offsetTop ?? 0) - 100;

  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const words = (text) => counted(text.match(/\S+/g)?.length ?? 0, "word");
  const size = answer.sentences.length
    ? `${counted(answer.sentences.length, "sentence")}: ${words(answer.summary)}, from a source of ${words(answer.document)}.`
    : "It has no sentences to summarize.";
  const table = otherRows.length ? ` This is the first of the table's ${counted(otherRows.length + 1, "row")}.` : "";
  field("status").textContent = size + table;
  field("status").scrollIntoView({ block: field("status").getBoundingClientRect().top > innerHeight / 2 ? "start" : "nearest" });
}

function summaryLine(sentence, line, at, hasSections) {
  const about = [hasSections && sentence.section, sentence.page && `page ${sentence.page}`, `score ${sentence.score.toFixed(2)}`];
  const properties = { className: `sentence ${sentence.action}`, href: `#pick-${at}`, dir: "auto" };
  return element("a", properties, element("span", {}, line), element("small", {}, about.filter(Boolean).join(", ")));
}

function markedSource(answer) {
  const characters = Array.from(answer.document); // Offsets count an emoji once, and a JavaScript string twice.
  let done = 0;
  const upTo = (end) => characters.slice(done, (done = Math.max(done, end))).join("").replace(/\n*\f\n*/g, "\n\n");
  const source = document.createDocumentFragment();
  for (const [at, sentence] of [...answer.sentences.entries()].sort(([, a], [, b]) => a.start - b.start)) {
    source.append(upTo(sentence.start));
    const mark = element("mark", { className: sentence.action, id: `pick-${at}`, tabIndex: -1 });
    for (const [start, end] of sentence.cuts) mark.append(upTo(start), element("del", {}, upTo(end)));
    mark.append(upTo(sentence.end));
    source.append(mark);
  }
  source.append(upTo(characters.length));
  return source;
}

function chooseUnit() {
  const { usual, most } = field("unit").selectedOptions[0].dataset;
  Object.assign(field("amount"), { value: usual ?? "", max: most ?? "", hidden: !usual, disabled: !usual });
}

field("form").addEventListener("submit", (event) => {
  event.preventDefault();
  summarize();
});
field("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field("form").requestSubmit();
});
// Whichever was given last, the text or the file, is the document. The text is kept, but greyed.
const showChoice = () => field("text").classList.toggle("unused", field("file").files.length > 0);
field("form").addEventListener("input", showChoice);
field("form").addEventListener("submit", showChoice);
field("text").addEventListener("input", () => (field("file").value = ""));
field("unit").addEventListener("change", chooseUnit);
addEventListener("pageshow", () => field("unit").value && field("amount").hidden && chooseUnit());

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  if (event.dataTransfer.files.length > 1) return fail("Drop one file at a time.");
  field("file").files = event.dataTransfer.files;
  field("form").requestSubmit();
});

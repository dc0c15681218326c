// The form, and what it asks of the service.
import { clearResult, field, showResult } from "./result.js";

const STOPPED = "The service is not running, or cannot be reached. Try again when it is back.";
const OVERLOADED = "The service is busy or is stopping. Try again in a moment.";
const WRONG_TOKEN = "That token is wrong. Check it and try again.";
const BY_STATUS = { 413: "That is more than this service takes at once.", 500: "The service failed on this request." };
const fileOptions = [...document.querySelectorAll(".of-a-file")];
let pending = null;

/** Its message is for the user, who can mend it in `control`. */
class Problem extends Error {
  constructor(message, control) {
    super(message);
    this.control = control;
  }
}

function reveal(control) {
  control.closest("div, form").hidden = false;
}

/** Advice names the API's fields. This shows their controls, and names them by their labels. */
function inOwnWords(advice) {
  return advice.replace(/`(\w+)`/g, (quoted, name) => {
    const control = fileOptions.find((each) => each.id === name);
    if (!control) return quoted;
    reveal(control);
    return `“${control.labels[0].textContent}”`;
  });
}

function options() {
  const chosen = { view: true, copy_only: field("copy-only").checked };
  const unit = field("unit").value;
  if (unit) chosen[unit] = field("amount").valueAsNumber / (unit === "ratio" ? 100 : 1);
  if (field("query").value.trim()) chosen.query = field("query").value;
  return chosen;
}

async function body() {
  const files = [...field("file").files];
  if (!files.length) {
    if (!field("text").value.trim()) throw new Problem("Paste a text or choose a file first.", field("text"));
    return new Blob([JSON.stringify({ text: field("text").value, ...options() })], { type: "application/json" });
  }
  const form = new FormData();
  for (const [name, value] of Object.entries(options())) form.append(name, value);
  for (const control of fileOptions) form.append(control.id, control.value.trim());
  for (const file of files) form.append("file", await checked(file));
  return form;
}

/** A browser does not read a file that was saved again after it was chosen, and `fetch` would blame the network. */
async function checked(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
    return file;
  } catch {
    field("file").value = "";
    throw new Problem(`${file.name} was changed or moved after you chose it, or is a folder. Choose it again.`, field("file"));
  }
}

function headers() {
  const token = field("token").value.trim();
  if (/[^!-~]/.test(token)) throw new Problem(WRONG_TOKEN, field("token"));
  return token ? { Authorization: `Bearer ${token}` } : {};
}

async function ask(signal) {
  const request = { method: "POST", signal, headers: headers(), body: await body() };
  let response, text;
  try {
    response = await fetch("summarize", request);
    text = await response.text();
  } catch {
    throw new Problem(STOPPED);
  }
  if (!response.ok) throw refusal(response, text);
  const isTable = response.headers.get("Content-Type").includes("ndjson");
  return { isTable, answers: text.trim().split("\n").map((line) => JSON.parse(line)) };
}

function refusal({ status, headers }, text) {
  if (status === 401) {
    return new Problem(field("token").value.trim() ? WRONG_TOKEN : "This service needs its token. Enter it above.", field("token"));
  }
  if (status === 503) return new Problem(OVERLOADED);
  if (!headers.get("Content-Type")?.includes("json")) {  // A proxy has answered for the service.
    return new Problem(BY_STATUS[status] ?? STOPPED);
  }
  const { detail } = JSON.parse(text);
  return new Problem(inOwnWords(detail), fileOptions.find((each) => detail.includes(`\`${each.id}\``)));
}

async function summarize() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  field("error").hidden = true;
  field("status").textContent = "Summarizing…";
  try {
    const { answers, isTable } = await ask(signal);
    if (isTable) reveal(field("text_column"));
    for (const answer of answers) answer.error &&= inOwnWords(answer.error);
    showResult(answers, isTable, (answers[0].warnings ?? []).map(inOwnWords));
  } catch (problem) {
    if (signal.aborted) return;
    clearResult();
    Object.assign(field("error"), { textContent: problem.message, hidden: false });
    if (problem.control) reveal(problem.control);
    problem.control?.focus();
  }
}

function chooseUnit() {
  const { usual, most } = field("unit").selectedOptions[0].dataset;
  Object.assign(field("amount"), { value: usual ?? "", max: most ?? "", hidden: !usual, disabled: !usual });
}

/** Whichever was given last, the text or the files, is the document. The text is kept, but greyed. */
function chooseDocument() {
  field("text").classList.toggle("unused", field("file").files.length > 0);
  for (const control of fileOptions) {  // The last file's encoding would garble the next one.
    control.value = "";
    control.parentElement.hidden = true;
  }
}

field("form").addEventListener("submit", (event) => {
  event.preventDefault();
  summarize();
});
field("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field("form").requestSubmit();
});
field("text").addEventListener("input", () => {
  field("file").value = "";
  chooseDocument();
});
field("file").addEventListener("change", chooseDocument);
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
  field("file").files = event.dataTransfer.files;
  chooseDocument();
  field("form").requestSubmit();
});

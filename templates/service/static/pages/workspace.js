// Sends the editor's code, and brings in the verdict without leaving the page.

import { Editor } from "./editor.js";
import { untilChanged } from "./polling.js";
import { showTimes } from "./times.js";

const byId = (id) => document.getElementById(id);
const form = byId("work");
const servedLanguage = byId("language")?.value;
const editor = form && new Editor();
let isSending = false;
let lastSubmitted = null;

async function fetchPage(address, options) {
  const answer = await fetch(address, options);
  return { ok: answer.ok, page: new DOMParser().parseFromString(await answer.text(), "text/html") };
}

function refuse(reason) {
  Object.assign(byId("refusal"), { textContent: reason, hidden: !reason });
}

function takeVerdictFrom(page) {
  for (const old of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(old.id);
    old.replaceWith(fresh);
    showTimes(fresh);
  }
  byId("announcement").textContent = byId("outcome").innerText;
}

// Marks the verdict on show in the text of `language`, and keeps it up to date until it is final.
async function follow(language) {
  const verdict = byId("verdict");
  editor?.mark(language, JSON.parse(verdict.dataset.marks ?? "null"));
  while (verdict.dataset.url && verdict.isConnected) {
    await untilChanged(verdict.dataset, () => verdict.isConnected);
    const answer = await fetchPage(verdict.dataset.page).catch(() => null);
    if (verdict.isConnected && answer?.page.getElementById("outcome")) {
      takeVerdictFrom(answer.page);
      return follow(language);
    }
  }
  if (verdict.isConnected) lastSubmitted = null;
}

async function send(button) {
  const { code, language } = editor;
  // The same code with the same key is one attempt, however often it is sent before its verdict.
  if (button.value !== "run" && code !== lastSubmitted) {
    form.elements.key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
    lastSubmitted = code;
  }
  const body = new FormData(form, button);
  body.set("stay", "");
  if (button.value === "run") body.delete("file");
  const { ok, page } = await fetchPage(form.action, { method: "POST", body });
  if (!ok || !page.getElementById("outcome")) {
    const reason = page.querySelector("[role=alert]")?.textContent;
    return refuse(reason || "The server did not take it. Your code is still here, so try again.");
  }
  takeVerdictFrom(page);
  if (button.value === "file") form.elements.file.value = "";
  if (button.value !== "run") editor.submitted(button.value === "code" ? code : null);
  byId("outcome").scrollIntoView({ block: "nearest" });
  follow(language);
}

async function onSubmit(event) {
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  event.submitter.ariaDisabled = "true";
  refuse("");
  try {
    await send(event.submitter);
  } catch {
    refuse("The server cannot be reached. Your code is still here, so try again.");
  }
  isSending = false;
  event.submitter.ariaDisabled = null;
}

// The keys work anywhere in the form: in the editor, in its search field and on a button.
function onKey(event) {
  if (event.key !== "Enter" || event.altKey || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.querySelector(`button[value=${event.shiftKey ? "code" : "run"}]`)?.click();
}

if (editor) {
  form.addEventListener("keydown", onKey);
  form.addEventListener("submit", onSubmit);
  document.addEventListener("click", ({ target }) => {
    if (target.dataset.line) editor.goTo(Number(target.dataset.line));
  });
}
follow(servedLanguage);

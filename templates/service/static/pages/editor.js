// Makes the text area fit for code, and keeps what is typed in this browser until it is submitted.

const INDENT = "    ";
const editor = document.getElementById("code");

function keepDrafts() {
  const name = `warpgrade/draft/${editor.dataset.draft}`;
  const attempts = editor.dataset.attempts;
  const save = () => localStorage.setItem(name, JSON.stringify({ format: 1, code: editor.value, attempts }));
  const draft = JSON.parse(localStorage.getItem(name));
  const origin = document.getElementById("origin");
  const restore = () => {
    editor.value = draft.code;
    origin.textContent = "From your unsent draft.";
  };
  editor.addEventListener("input", save);
  if ("refused" in editor.dataset) return save();
  if (draft?.format !== 1 || draft.code === editor.value) return;
  if (draft.attempts === attempts && !location.search) return restore();
  // Other code has since been submitted or requested, so offer the draft instead of restoring it.
  const offer = Object.assign(document.createElement("button"), {
    type: "button", className: "link", textContent: "Restore your draft.", onclick: restore,
  });
  origin.append(" ", offer);
}

const lineStart = () => editor.value.slice(0, editor.selectionStart).lastIndexOf("\n") + 1;

// Unlike setting the value, this can be undone.
const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);

function shift(outwards) {
  const { selectionStart, selectionEnd, value } = editor;
  if (!outwards && selectionStart === selectionEnd) return type(INDENT);
  const start = lineStart();
  const found = value.indexOf("\n", Math.max(selectionEnd - 1, selectionStart));
  const end = found < 0 ? value.length : found;
  const lines = value.slice(start, end);
  const shifted = outwards ? lines.replace(/^ {1,4}/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
  if (shifted === lines) return;
  editor.setSelectionRange(start, end);
  type(shifted);
  if (selectionStart !== selectionEnd) editor.setSelectionRange(start, start + shifted.length);
}

function breakLine() {
  const before = editor.value.slice(lineStart(), editor.selectionStart);
  type(`\n${before.match(/^ */)[0]}${/^[^#]*[:{]\s*$/.test(before) ? INDENT : ""}`);
}

function takeKeys() {
  // Tab moves the focus until the user has used the editor, and again after Escape.
  let editing = false;
  editor.addEventListener("pointerdown", () => { editing = true; });
  editor.addEventListener("blur", () => { editing = document.activeElement === editor; });
  editor.addEventListener("keydown", (event) => {
    if (event.isComposing || event.key === "Shift") return;
    if (event.key !== "Tab") editing = event.key !== "Escape";
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) editor.form.elements.send[0].click();
    else if (event.key === "Enter") breakLine();
    else if (event.key === "Tab" && editing) shift(event.shiftKey);
    else return;
    event.preventDefault();
  });
  // A report names lines, and a text area does not number them.
  const place = () => {
    const line = editor.value.slice(0, editor.selectionStart).split("\n").length;
    document.getElementById("place").textContent = `Line ${line}.`;
  };
  for (const name of ["keyup", "click", "input"]) editor.addEventListener(name, place);
  document.getElementById("keys").hidden = false;
}

if (editor) {
  takeKeys();
  // This comes last, since it throws if the browser blocks storage.
  keepDrafts();
}

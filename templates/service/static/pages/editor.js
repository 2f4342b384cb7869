// Puts Ace in place of the text area, with a text for each language, and saves each change.

import { Drafts } from "./drafts.js";
import { Marks } from "./marks.js";
import { showTimes } from "./times.js";

const MODES = { ".py": "ace/mode/python", ".cu": "ace/mode/c_cpp" };
const REDRAW_MILLISECONDS = 150;
// In pixels. On a phone, wrapped code is harder to read than code that scrolls.
const NARROWEST_TO_WRAP = 480;
const byId = (id) => document.getElementById(id);
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

// The pages allow no inline style, so Ace's own comes from a file.
ace.config.set("useStrictCSP", true);

export class Editor {
  #field = byId("code");
  #chooser = byId("language");
  #drafts = new Drafts(this.#field.dataset.draft, this.#chooser.value);
  #marks = new Marks();
  #sessions = new Map();
  #isLoading = false;
  #redraw;
  #ace;

  constructor() {
    const host = create("div", { id: "editor" });
    this.#field.after(host);
    this.#field.hidden = true;
    this.#ace = ace.edit(host, {
      enableKeyboardAccessibility: true,
      textInputAriaLabel: "Your code",
      showPrintMargin: false,
      showFoldWidgets: false,
      displayIndentGuides: false,
    });
    this.#ace.renderer.setScrollMargin(6, 6);
    // Ace's dialogs do not follow the site's colours, and the last would take the browser's Ctrl+L.
    this.#ace.commands.removeCommands(["showSettingsMenu", "openCommandPalette", "gotoline"]);
    this.#field.labels[0].addEventListener("click", () => this.#ace.focus());
    this.#chooser.addEventListener("change", () => this.#switchTo(this.language));
    byId("starter").addEventListener("click", () => this.#load(this.#starter, "the starter"));
    addEventListener("beforeunload", (event) => this.#drafts.failed && event.preventDefault());
    this.#chooser.hidden = byId("keys").hidden = false;
    byId("starter").hidden = !this.#starter;
    this.#open();
  }

  get code() {
    return this.#ace.getValue();
  }

  get language() {
    return this.#chooser.value;
  }

  get #starter() {
    return this.#chooser.selectedOptions[0].dataset.starter;
  }

  mark(language, verdict) {
    this.#marks.show(this.#session(language), verdict);
    // Bring the first finding into view, unless the student has gone on typing.
    const line = verdict?.source === this.code && verdict.findings[0]?.line;
    if (line && !this.#ace.isRowFullyVisible(line - 1)) this.#ace.scrollToLine(line - 1, true);
  }

  goTo(line) {
    this.#marks.draw();
    const row = this.#marks.isOn(this.#ace.session) ? this.#marks.rowOf(line) : null;
    this.#ace.gotoLine(row === null ? line : row + 1);
    this.#ace.navigateLineStart();
    this.#ace.container.scrollIntoView({ block: "nearest" });
    this.#ace.focus();
  }

  // The server has `code` as an attempt, so it need not be set aside when it is replaced.
  submitted(code) {
    const unsent = code !== this.code && this.#drafts.read().current[this.language]?.unsent;
    this.#save({ unsent });
  }

  // Starts from the draft, unless other code has since been submitted or is asked for.
  #open() {
    const { attempts, language, current } = this.#drafts.read();
    const [served, refused] = [this.#field.value, "refused" in this.#field.dataset];
    const asked = new URLSearchParams(location.search);
    const isAsked = refused || asked.has("from") || asked.has("run");
    const isCurrent = attempts === byId("history").dataset.attempts && this.#offers(language);
    if (!isAsked && isCurrent && (current[language]?.unsent || language !== this.language)) {
      this.#switchTo(language);
    } else {
      this.#ace.setSession(this.#session(this.language, served));
      this.#save({ unsent: refused, replacing: true });
    }
    // A reload should bring back the draft, and not once more what the address asked for.
    history.replaceState(null, "", location.pathname);
  }

  #offers(language) {
    return [...this.#chooser.options].some((option) => option.value === language);
  }

  // Each language has a text of its own, which starts as `code`, its draft or its starter.
  #session(language, code) {
    if (!this.#sessions.has(language)) {
      const { suffix, starter } = [...this.#chooser.options].find((it) => it.value === language).dataset;
      const session = ace.createEditSession(code ?? this.#drafts.open(language)?.code ?? starter);
      const wrap = this.#ace.container.clientWidth >= NARROWEST_TO_WRAP;
      session.setOptions({ useWorker: false, wrap, newLineMode: "unix", mode: MODES[suffix] });
      session.on("change", () => this.#changed());
      this.#sessions.set(language, session);
    }
    return this.#sessions.get(language);
  }

  #switchTo(language) {
    this.#chooser.value = language;
    for (const lesson of document.querySelectorAll(".lesson [data-language]")) {
      lesson.hidden = lesson.dataset.language !== language;
    }
    this.#ace.setSession(this.#session(language));
    const stored = this.#drafts.read().current[language];
    const unsent = stored?.code === this.code ? stored.unsent : this.code !== this.#starter;
    const origin = this.code === this.#starter ? "the starter" : unsent ? "your unsent draft" : "your last code";
    byId("origin").textContent = `From ${origin}.`;
    this.#save({ unsent });
  }

  #load(code, origin, unsent = false) {
    this.#isLoading = true;
    this.#ace.setValue(code, -1);
    this.#isLoading = false;
    byId("origin").textContent = `From ${origin}.`;
    this.#save({ unsent, replacing: true });
  }

  #changed() {
    clearTimeout(this.#redraw);
    this.#redraw = setTimeout(() => this.#marks.draw(), REDRAW_MILLISECONDS);
    if (this.#isLoading) return;
    byId("origin").textContent = "Draft saved.";
    this.#save({ unsent: true });
  }

  #save(options) {
    this.#field.value = this.code;
    this.#drafts.save(this.language, this.code, { ...options, attempts: byId("history").dataset.attempts });
    if (this.#drafts.failed) byId("origin").textContent = "This browser is not saving your draft.";
    byId("origin").classList.toggle("bad", this.#drafts.failed);
    this.#listEarlier();
  }

  #listEarlier() {
    const { earlier } = this.#drafts.read();
    byId("earlier").hidden = !earlier.length;
    byId("earlier").querySelector("ul").replaceChildren(...earlier.map(({ code, language, at }) => {
      const restore = () => {
        if (this.#offers(language)) this.#switchTo(language);
        this.#load(code, "an earlier draft", true);
        this.#ace.focus();
      };
      const label = create("span", { textContent: `${code.trimEnd().split("\n").length}-line draft, set aside ` });
      label.append(create("time", { dateTime: at }));
      const item = create("li");
      item.append(label, create("button", { type: "button", className: "link", textContent: "Restore", onclick: restore }));
      return item;
    }));
    showTimes(byId("earlier"));
  }
}

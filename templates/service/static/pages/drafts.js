// Keeps what is typed in this browser: a draft for each language, and those that were replaced.

const FORMAT = 2;
const MAX_EARLIER = 20;

export class Drafts {
  // The draft of each language as this tab last saw it. Another tab may have saved one since.
  #seen = {};
  #name;
  #language;

  // Whether the browser has refused to store the latest change.
  failed = false;

  constructor(name, language) {
    this.#name = `warpgrade/draft/${name}`;
    this.#language = language;
  }

  // `current` has `{ code, unsent }` by language, and `earlier` has `{ code, language, at }`.
  read() {
    const empty = { format: FORMAT, language: this.#language, current: {}, earlier: [] };
    let stored;
    try {
      stored = JSON.parse(localStorage.getItem(this.#name));
    } catch {
      return empty;
    }
    if (stored?.format !== 1) return stored?.format === FORMAT ? stored : empty;
    const current = { [this.#language]: { code: stored.code, unsent: true } };
    return { ...empty, current, attempts: stored.attempts };
  }

  open(language) {
    const draft = this.read().current[language];
    this.#seen[language] = draft?.code;
    return draft;
  }

  // An unsent draft is set aside if this is `replacing` it, or if this tab has never seen it.
  save(language, code, { unsent, attempts, replacing = false }) {
    const stored = this.read();
    const old = stored.current[language];
    if (old?.unsent && old.code !== code && (replacing || old.code !== this.#seen[language])) {
      const others = stored.earlier.filter((each) => each.code !== old.code);
      const aside = { code: old.code, language, at: new Date().toISOString() };
      stored.earlier = [aside, ...others].slice(0, MAX_EARLIER);
    }
    stored.current[language] = { code, unsent };
    try {
      localStorage.setItem(this.#name, JSON.stringify({ ...stored, language, attempts }));
      this.#seen[language] = code;
      this.failed = false;
    } catch {
      this.failed = true;
    }
  }
}

// Marks a verdict's findings and each line's cost in the editor, on the lines that are unchanged.

const { Range } = ace.require("ace/range");
const { DiffProvider } = ace.require("ace/ext/diff");
// The least share of the modelled time for each shade.
const HEAT = [0, 0.1, 0.25, 0.5];
const LABEL_CHARACTERS = 4;

export class Marks {
  #session = null;
  #verdict = null;
  #markers = [];
  #changes = [];

  // `verdict` has the `source` that was graded, and its `findings` and `costs` by line.
  show(session, verdict) {
    this.#clear();
    this.#session = session;
    this.#verdict = verdict;
    this.draw();
  }

  // The editor's row for a line of the graded source, or null if that line has been edited.
  rowOf(line) {
    let shift = 0;
    for (const change of this.#changes) {
      if (line - 1 < change.old.start.row) break;
      if (line - 1 < change.old.end.row) return null;
      shift = change.new.end.row - change.old.end.row;
    }
    return line - 1 + shift;
  }

  isOn(session) {
    return Boolean(this.#verdict) && session === this.#session;
  }

  draw() {
    this.#clear();
    if (!this.#verdict) return;
    const session = this.#session;
    const graded = this.#verdict.source.split("\n");
    this.#changes = new DiffProvider().compute(graded, session.getDocument().getAllLines());
    const placed = (marks) =>
      marks.map((mark) => ({ ...mark, row: this.rowOf(mark.line) })).filter((it) => it.row !== null);
    const [findings, costs] = [placed(this.#verdict.findings), placed(this.#verdict.costs)];

    const shade = (row, style) => session.addMarker(new Range(row, 0, row, 1), `mark ${style}`, "fullLine");
    this.#markers = [
      ...costs.map(({ row, share }) => shade(row, `heat-${HEAT.filter((least) => share >= least).length}`)),
      ...findings.map(({ row, severity }) => shade(row, severity)),
    ];
    if (costs.length) session.gutterRenderer = gutterWith(costs);
    session.setAnnotations([
      ...findings.map(({ row, text, severity }) => ({ row, text, type: severity === "error" ? "error" : "warning" })),
      ...costs.map(({ row, text }) => ({ row, text, type: "info" })),
    ]);
  }

  #clear() {
    if (!this.#session) return;
    for (const marker of this.#markers.splice(0)) this.#session.removeMarker(marker);
    this.#session.gutterRenderer = null;
    this.#session.clearAnnotations();
  }
}

// Puts each line's share of the time before its number.
function gutterWith(costs) {
  const labels = new Map(costs.map(({ row, label }) => [row, label]));
  const digits = (session) => String(session.getLength()).length;
  return {
    getText: (session, row) => `${labels.get(row) ?? ""} ${String(row + 1).padStart(digits(session))}`,
    getWidth: (session, _, { characterWidth }) => (LABEL_CHARACTERS + 1 + digits(session)) * characterWidth,
  };
}

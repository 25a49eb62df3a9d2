// The table of changes that the page holds, and reading and writing it as CSV.

const linesOf = (id) => document.getElementById(id).textContent.split("\n");
const facts = JSON.parse(document.getElementById("facts").textContent);
const rowCount = facts.order.length;
// A row or a scene is parsed only when it is needed, so that a long table opens quickly.
const rowLines = linesOf("rows");
const sceneLines = linesOf("scenes");
const cellsOf = (row) => JSON.parse(rowLines[row]);
const sceneOf = (row) => JSON.parse(sceneLines[facts.scene[row]]);

/** A row's cells by their columns, with what its code says. See curation/change_codes.py. */
function changeOf(row) {
  const cells = cellsOf(row);
  const [start, ...further] = cells.slice(facts.header.indexOf("change"));
  const code = start + further.map((piece) => piece.slice(1)).join("");
  const [, , , position, before, , pixels] = code.split(":");
  const named = Object.fromEntries(facts.header.map((name, column) => [name, cells[column]]));
  return { ...named, row, start: position - 1, end: position - 1 + before.split("+").length, pixels };
}

const FORMULA = new RegExp(`^(?:${facts.formula})`);

function csvCell(value) {
  if (typeof value !== "string") return value;
  const text = FORMULA.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** The file that `correct` wrote, with its decisions filled in. */
function tableAsCsv(decisionOf) {
  const [confidence, decision] = ["confidence", "decision"].map((name) => facts.header.indexOf(name));
  const lines = [facts.header.join(",")];
  for (let row = 0; row < rowCount; row++) {
    const cells = cellsOf(row);
    cells[confidence] = facts.confidence[row].toFixed(4);
    cells[decision] = decisionOf(row);
    lines.push(cells.map(csvCell).join(","));
  }
  return `\ufeff${lines.join("\r\n")}\r\n`;
}

function* csvRows(text, separator) {
  const cell = new RegExp(`(?: *"([^"]*(?:""[^"]*)*)"|([^${separator}\r\n]*))([${separator}]|\r\n?|\n|$)`, "y");
  let cells = [];
  while (cell.lastIndex < text.length) {
    const [, quoted, plain, end] = cell.exec(text);
    cells.push((quoted ?? plain).trim());
    if (end !== separator || cell.lastIndex === text.length) {
      yield cells;
      cells = [];
    }
  }
}

/** The rows after the header, as their codes and their decisions. */
function* codesAndDecisions(text) {
  const header = new RegExp(`^.*?([${facts.separators}]) *"?change"? *(?:\\1|$)`, "im").exec(text);
  const rows = csvRows(header ? text.slice(header.index) : "", header?.[1] ?? ",");
  const names = (rows.next().value ?? []).map((name) => name.toLowerCase());
  const [code, decision] = [names.indexOf("change"), names.indexOf("decision")];
  if (code < 0 || decision < 0) throw new Error("it lacks the column 'change' or 'decision'");
  for (const cells of rows) {
    if (cells.some(Boolean) && cells[code]?.toLowerCase() !== "change") yield [cells[code], cells[decision] ?? ""];
  }
}

/** Whether each row that a saved table decides is accepted. Throws if the table is not this page's. */
function verdictsIn(text) {
  const column = facts.header.indexOf("change");
  const rowByCode = new Map(facts.order.map((row) => [cellsOf(row)[column], row]));
  const verdicts = new Map();
  for (const [code, decision] of codesAndDecisions(text)) {
    const [row, word] = [rowByCode.get(code), decision.toLowerCase()];
    if (row === undefined) throw new Error("it has changes that this page has not");
    if (!Object.hasOwn(facts.verdicts, word)) throw new Error(`'${decision}' is neither accept nor reject`);
    const verdict = facts.verdicts[word];
    if (verdict === null) continue;
    if (verdicts.get(row) === !verdict) throw new Error("it both accepts and rejects one change");
    verdicts.set(row, verdict);
  }
  return verdicts;
}

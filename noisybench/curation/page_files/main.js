// The controls: filters, keys, buttons, saving and loading.

const tell = (text) => (byId("notice").textContent = text);
const decisions = new Decisions(rowCount, `noisybench-review-${facts.id}`, () =>
  tell("This browser cannot keep your decisions for the next visit. Save them before you leave."),
);
const list = new List(byId("list"), byId("cards"), sceneType.height, showCards);
let detailedRow;

function showCards() {
  for (const card of list.cards.values()) showDecision(card, decisions.values[card.dataset.row]);
  const row = list.currentRow;
  if (!sceneType.detail || row === detailedRow) return;
  detailedRow = row;
  byId("detail").replaceChildren(row === undefined ? " " : sceneType.detail(sceneOf(row), changeOf(row)));
  byId("detail").querySelector(".changed")?.scrollIntoView({ block: "nearest" });
}

function showCounts() {
  const [open, accepted, rejected] = decisions.counts();
  byId("tally").textContent =
    `${withCommas(accepted)} accepted · ${withCommas(rejected)} rejected · ${withCommas(open)} undecided`;
  byId("accepted-share").style.width = `${(100 * accepted) / rowCount}%`;
  byId("rejected-share").style.width = `${(100 * rejected) / rowCount}%`;
  byId("undo").disabled = !decisions.steps.length;
  const { above, below } = undecidedByThreshold();
  byId("accept-above").textContent = `Accept ${withCommas(above.length)} at or above`;
  byId("accept-above").disabled = !above.length;
  byId("reject-below").textContent = `Reject ${withCommas(below.length)} below`;
  byId("reject-below").disabled = !below.length;
}

/** Of the rows that the filters show. Without a threshold, neither side has any. */
function undecidedByThreshold() {
  const [threshold, above, below] = [byId("threshold").valueAsNumber, [], []];
  for (const row of Number.isNaN(threshold) ? [] : list.rows) {
    if (decisions.values[row] === OPEN) (facts.confidence[row] >= threshold ? above : below).push(row);
  }
  return { above, below };
}

function decide(pairs) {
  decisions.decide(pairs);
  showCards();
  showCounts();
}

function decideCurrent(decision) {
  if (!list.rows.length) return;
  decide([[list.currentRow, decision]]);
  list.goTo(list.current + 1);
}

function undo() {
  const rows = decisions.undo();
  const index = rows.length === 1 ? list.rows.indexOf(rows[0]) : -1;
  list.goTo(index < 0 ? list.current : index);
  showCounts();
}

function filter() {
  const [kind, category, by, state] = ["kind", "category", "by", "state"].map((id) => byId(id).value);
  const [lowest, highest] = [byId("lowest").valueAsNumber, byId("highest").valueAsNumber];
  const decision = { open: OPEN, accept: ACCEPT, reject: REJECT }[state];
  const isShown = (row) =>
    (!kind || facts.kind[row] === kind) &&
    (!category || facts.categories[row].includes(Number(category))) &&
    (!by || facts.by[row] === by) &&
    (!state || decisions.values[row] === decision) &&
    !(facts.confidence[row] < lowest || facts.confidence[row] > highest);
  list.show(facts.order.filter(isShown));
  byId("shown").textContent = `${withCommas(list.rows.length)} of ${withCommas(rowCount)} shown`;
  showCounts();
}

/** An option for each value that occurs, the commonest first. */
function offer(id, values, nameOf = (value) => value) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  for (const [value, count] of [...counts].sort((a, b) => b[1] - a[1])) {
    byId(id).append(element("option", { value }, `${nameOf(value)} (${withCommas(count)})`));
  }
}

function save() {
  const file = new Blob([tableAsCsv((row) => DECISION_WORDS[decisions.values[row]])], { type: "text/csv" });
  const link = element("a", { href: URL.createObjectURL(file), download: facts.saveAs });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  const [open, accepted] = decisions.counts();
  const outcome =
    open === rowCount
      ? "Nothing is decided, so apply will make every change."
      : `apply will make the ${withCommas(accepted)} accepted, and leave out the ${withCommas(open)} undecided.`;
  tell(`Saved as ${facts.saveAs} among your downloads. ${outcome}`);
}

/** The file's decisions replace those on the page. Where it has none, the page's stay. */
async function load(file) {
  try {
    const verdicts = verdictsIn(await file.text());
    tell(`Loaded the decisions on ${withCommas(verdicts.size)} of the changes from ${file.name}.`);
    decide([...verdicts].map(([row, isAccepted]) => [row, isAccepted ? ACCEPT : REJECT]));
  } catch (error) {
    tell(`Nothing was loaded from ${file.name}: ${error.message}.`);
  }
}

const LETTER_KEYS = {
  a: () => decideCurrent(ACCEPT),
  r: () => decideCurrent(REJECT),
  j: () => list.goTo(list.current + 1),
  k: () => list.goTo(list.current - 1),
  u: undo,
  s: save,
};
const MOVING_KEYS = {
  ArrowDown: LETTER_KEYS.j,
  ArrowUp: LETTER_KEYS.k,
  PageDown: () => list.goTo(list.current + list.cardsInView),
  PageUp: () => list.goTo(list.current - list.cardsInView),
  Home: () => list.goTo(0),
  End: () => list.goTo(Infinity),
};

document.addEventListener("keydown", (event) => {
  // No field takes letters, but each needs the arrows.
  const isInField = event.target.matches("input, select");
  const action = LETTER_KEYS[event.key.toLowerCase()] ?? (isInField ? undefined : MOVING_KEYS[event.key]);
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  byId("list").focus();
  action();
});

byId("cards").addEventListener("click", ({ target }) => {
  const [card, button] = [target.closest("article"), target.closest("button")];
  if (!card) return;
  list.current = Number(card.dataset.index);
  list.draw();
  if (!button) return;
  const isTakenBack = decisions.values[list.currentRow] === Number(button.value);
  decide([[list.currentRow, isTakenBack ? OPEN : Number(button.value)]]);
});

byId("accept-above").addEventListener("click", () => decide(undecidedByThreshold().above.map((row) => [row, ACCEPT])));
byId("reject-below").addEventListener("click", () => decide(undecidedByThreshold().below.map((row) => [row, REJECT])));
byId("threshold").addEventListener("input", showCounts);
byId("filters").addEventListener("input", filter);
byId("undo").addEventListener("click", undo);
byId("save").addEventListener("click", save);
byId("load").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", ({ target }) => load(target.files[0]).finally(() => (target.value = "")));

// The same page may be open in another tab, whose decisions this one must not write over.
window.addEventListener("storage", ({ key }) => {
  if (key !== decisions.key) return;
  decisions.restore();
  decide([]);
});

offer("kind", facts.kind);
offer("category", facts.categories.flat(), (category) => facts.categoryNames[category]);
offer("by", facts.by);
filter();
byId("list").focus();

// A card shows one change, with the buttons that decide it.

const SCENE_TYPES = {
  sentence: { height: 98, card: sentenceCard, detail: sentenceDetail },
  mask: { height: 320, card: maskCard, summary: maskSummary },
  image: { height: 150, card: imageCard },
};
const sceneType = SCENE_TYPES[rowCount ? sceneOf(0).type : "sentence"];

function maskSummary(change) {
  const pixels = `${withCommas(change.elements)} ${change.elements === 1 ? "pixel" : "pixels"}`;
  return element("span", {}, classChange(change), ` in ${pixels}`);
}

function cardOf(row) {
  const change = changeOf(row);
  const summary = element(
    "div",
    { className: "facts" },
    element("span", { className: "kind" }, change.kind),
    ...(sceneType.summary ? [sceneType.summary(change)] : []),
    ...(change.kind === "respelt" ? [element("bdi", {}, `${change.before} → ${change.after}`)] : []),
    element("span", {}, change.by === "gold" ? "from gold" : `confidence ${facts.confidence[row].toFixed(4)}`),
    element("bdi", {}, change.place),
  );
  const choices = element(
    "div",
    { className: "choices" },
    element("button", { className: "accept", value: ACCEPT, tabIndex: -1 }, "✓ Accept"),
    element("button", { className: "reject", value: REJECT, tabIndex: -1 }, "✕ Reject"),
  );
  const card = element("article", {}, summary, sceneType.card(sceneOf(row), change), choices);
  card.dataset.row = row;
  return card;
}

function showDecision(card, decision) {
  card.dataset.decision = DECISION_WORDS[decision];
  for (const button of card.querySelectorAll("button")) button.ariaPressed = Number(button.value) === decision;
}

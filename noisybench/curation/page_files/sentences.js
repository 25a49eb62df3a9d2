// Drawing a change to tags.

const CONTEXT_WORDS = 20;
const DETAIL_WORDS = 150;
const MOST_SPAN_WORDS = 300;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}]/gu;

/** The words from one position up to another, with their entities marked. */
function markedWords(words, marks, from, to) {
  const [first, end] = [Math.max(from, 0), Math.min(to, words.length)];
  const last = Math.min(end, first + MOST_SPAN_WORDS);
  const pieces = [];
  let done = first;
  for (const [start, stop, category] of marks.filter(([start, stop]) => stop > first && start < last)) {
    const entity = marked(category, words.slice(Math.max(start, first), Math.min(stop, last)).join(" "));
    if (category >= 0) entity.append(element("small", {}, facts.categoryNames[category]));
    pieces.push(words.slice(done, start).join(" "), entity);
    done = stop;
  }
  pieces.push(words.slice(done, last).join(" "), last < end ? "…" : "");
  const spaced = pieces.filter(Boolean).flatMap((piece) => [" ", piece]);
  return element("bdi", { dir: directionOf(words) }, ...spaced.slice(1));
}

/** That of most of the letters, since a sentence may well start with a name in another script. */
function directionOf(words) {
  const letters = words.slice(0, DETAIL_WORDS).join("").replace(/\P{L}/gu, "");
  return 2 * (letters.match(RIGHT_TO_LEFT)?.length ?? 0) > letters.length ? "rtl" : "ltr";
}

function sentenceCard({ words, before, after }, { start, end }) {
  const part = (marks, from, to) => markedWords(words, marks, from, to);
  const version = (name, marks) => [element("span", { className: "side" }, name), part(marks, start, end)];
  return element(
    "div",
    { className: "sentence", dir: directionOf(words) },
    element("div", { className: "context preceding" }, part(before, start - CONTEXT_WORDS, start)),
    element("div", { className: "span" }, ...version("before", before), ...version("after", after)),
    element("div", { className: "context following" }, part(before, end, end + CONTEXT_WORDS)),
  );
}

/** The whole sentence with all of its changes made. */
function sentenceDetail({ words, after }, { start, end }) {
  return element(
    "div",
    { dir: directionOf(words) },
    markedWords(words, after, start - DETAIL_WORDS, start),
    " ",
    element("span", { className: "changed" }, markedWords(words, after, start, end)),
    " ",
    markedWords(words, after, end, end + DETAIL_WORDS),
  );
}

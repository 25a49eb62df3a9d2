// What has been decided: kept in the browser's storage, with the steps to undo.

const [OPEN, ACCEPT, REJECT] = [0, 1, 2];
const DECISION_WORDS = ["", "accept", "reject"];
const ZERO = "0".charCodeAt(0);

class Decisions {
  /** All local files may share one storage, so `key` must be this page's own. */
  constructor(count, key, onUnstored) {
    Object.assign(this, { key, onUnstored, values: new Uint8Array(count), steps: [] });
    this.restore();
  }

  /** One step, of pairs of a row and its new decision. */
  decide(pairs) {
    if (!pairs.length) return;
    this.steps.push(pairs.map(([row]) => [row, this.values[row]]));
    this.#put(pairs);
  }

  /** Returns the rows of the step that it took back. */
  undo() {
    const pairs = this.steps.pop() ?? [];
    this.#put(pairs);
    return pairs.map(([row]) => row);
  }

  /** How many rows have each decision. */
  counts() {
    const counts = [0, 0, 0];
    for (let row = 0; row < this.values.length; row++) counts[this.values[row]]++;
    return counts;
  }

  /** They are stored as a digit for each row. */
  restore() {
    try {
      const stored = localStorage.getItem(this.key);
      if (stored?.length !== this.values.length) return;
      this.values = new TextEncoder().encode(stored).map((digit) => digit - ZERO);
    } catch {
      this.onUnstored();
    }
  }

  #put(pairs) {
    for (const [row, decision] of pairs) this.values[row] = decision;
    try {
      localStorage.setItem(this.key, new TextDecoder().decode(this.values.map((each) => each + ZERO)));
    } catch {
      this.onUnstored();
    }
  }
}

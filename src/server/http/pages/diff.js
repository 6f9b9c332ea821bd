// What changed between two texts: letter by letter, or word by word if they are long.

/** The table is quadratic. Past this size, all between the first and the last change is one change. */
const MOST_CELLS = 4_000_000;

/** Stretches of `{kept, removed, added}`, which follow each other in that order. */
export function diff(before, after) {
  const granularity = before.length * after.length > MOST_CELLS ? "word" : "grapheme";
  const segmenter = new Intl.Segmenter(undefined, { granularity });
  const [a, b] = [before, after].map((text) => Array.from(segmenter.segment(text), ({ segment }) => segment));
  let [head, tail] = [0, 0];
  const shorter = Math.min(a.length, b.length);
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return [
    stretch(a.slice(0, head).join("")),
    ...align(a.slice(head, a.length - tail), b.slice(head, b.length - tail)),
    stretch(a.slice(a.length - tail).join("")),
  ];
}

const stretch = (kept = "", removed = "", added = "") => ({ kept, removed, added });

function align(a, b) {
  if (a.length * b.length > MOST_CELLS) return [stretch("", a.join(""), b.join(""))];
  // The most characters that a[i..] and b[j..] share, so that a word counts for more than a space.
  const shared = Array.from({ length: a.length + 1 }, () => new Uint32Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      shared[i][j] = a[i] === b[j] ? shared[i + 1][j + 1] + a[i].length : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const stretches = [stretch()];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    const last = stretches.at(-1);
    if (a[i] === b[j]) {
      stretches.push(stretch(a[i++]));
      j++;
    } else if (j === b.length || (i < a.length && shared[i + 1][j] >= shared[i][j + 1])) {
      last.removed += a[i++];
    } else {
      last.added += b[j++];
    }
  }
  return stretches;
}

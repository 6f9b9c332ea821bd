// What changed between two texts, letter by letter.

/** The table is quadratic, so a long text is aligned a window at a time. */
const WINDOW = 600;

const stretch = (kept = "", removed = "", added = "") => ({ kept, removed, added });

/** Stretches of `{kept, removed, added}`, which follow each other in that order. With `isCut`, both texts go on. */
export function diff(before, after, isCut) {
  const letters = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
  const [a, b] = [before, after].map(letters);
  const stretches = [stretch()];
  let [i, j, shared] = [0, 0, null];
  while (isCut ? i < a.length && j < b.length : i < a.length || j < b.length) {
    const last = stretches.at(-1);
    if (a[i] === b[j]) {
      if (last.removed || last.added) stretches.push(stretch(a[i]));
      else last.kept += a[i];
      [i, j] = [i + 1, j + 1];
      continue;
    }
    // Only the first half of a window sees far enough ahead.
    if (!shared || Math.max(i - shared.i, j - shared.j) >= WINDOW / 2) shared = table(a, b, i, j);
    if (j === b.length || (i < a.length && shared.at(i + 1, j) >= shared.at(i, j + 1))) last.removed += a[i++];
    else last.added += b[j++];
  }
  return stretches;
}

/** How many letters the window of `a` from `i` and that of `b` from `j` share, after any two places. */
function table(a, b, i, j) {
  const [rows, columns] = [a.slice(i, i + WINDOW), b.slice(j, j + WINDOW)];
  const width = columns.length + 1;
  const cells = new Uint16Array((rows.length + 1) * width);
  for (let row = rows.length - 1; row >= 0; row--) {
    for (let column = columns.length - 1; column >= 0; column--) {
      const at = row * width + column;
      cells[at] = rows[row] === columns[column] ? cells[at + width + 1] + 1 : Math.max(cells[at + width], cells[at + 1]);
    }
  }
  return { i, j, at: (row, column) => cells[(row - i) * width + column - j] };
}

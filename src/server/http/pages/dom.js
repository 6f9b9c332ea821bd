// The one way in which the pages make elements. A string is always a text node, never markup.

/** Laying out more of a text would make typing slow. */
export const SHOWN_CHARACTERS = 10_000;

export const $ = (selector) => document.querySelector(selector);

/** Lists among `children` are spread, and `false`, `null` and `undefined` are left out. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null) node.append(child);
  }
  return node;
}

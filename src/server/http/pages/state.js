// What the controls hold: kept in the browser, and carried by a link's fragment, which no server is sent.

const STORED = "tokend-playground";

/** The state in the address, or else that of the last visit. */
export function saved() {
  const linked = location.hash.slice(1);
  // From here on the page's own changes count, also after a reload.
  if (linked) history.replaceState(null, "", location.pathname + location.search);
  return new URLSearchParams(linked || withStorage((storage) => storage.getItem(STORED)) || "");
}

export function save(form) {
  withStorage((storage) => storage.setItem(STORED, stateOf(form)));
}

export const link = (form) => `${new URL("#", location)}${stateOf(form)}`;

/** A choice that a list does not have is left as it is. */
export function restore(form, state) {
  for (const control of form.elements) {
    const value = state.get(control.name);
    if (value === null) continue;
    if (control.type === "radio") control.checked = control.value === value;
    else if (control.type === "checkbox") control.checked = value === "true";
    else if (Array.from(control.options ?? [{ value }]).some((option) => option.value === value)) control.value = value;
  }
}

function stateOf(form) {
  const chosen = Array.from(form.elements).filter(({ name, type, checked }) => name && (type !== "radio" || checked));
  return new URLSearchParams(chosen.map(({ name, type, checked, value }) => [name, type === "checkbox" ? checked : value]));
}

/** A browser may forbid storage, or have it full. The page works without it. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

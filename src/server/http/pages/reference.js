// The API reference: draws openapi.json.

import { $, element } from "./dom.js";
import { curl, literal } from "./snippets.js";

const api = await (await fetch("openapi.json")).json();
const isLocked = (await fetch("v1/models")).status === 401;

const nameOf = (reference) => reference.split("/").at(-1);
const resolve = (schema) => (schema.$ref ? api.components.schemas[nameOf(schema.$ref)] : schema);
const joined = (parts, between) => parts.flatMap((part, at) => (at ? [between, part] : [part]));
const code = (text) => element("code", {}, text);
const faint = (...children) => element("div", { className: "faint" }, children);
const heading = (text) => element("h3", {}, text);
const row = (term, meaning) => element("div", {}, element("dt", {}, term), element("dd", {}, meaning));

/** The only Markdown in the descriptions is paragraphs and code. */
function prose(text = "") {
  const inline = (paragraph) => paragraph.split("`").map((part, at) => (at % 2 ? code(part) : part));
  return text.split("\n\n").filter(Boolean).map((paragraph) => element("p", {}, inline(paragraph)));
}

/** A type in words. Null is left out for a key, where it only means the default. */
function typeOf(schema, withNull = false) {
  if (resolve(schema).enum) return joined(resolve(schema).enum.map(code), ", ");
  if (schema.$ref) return element("a", { href: `#${nameOf(schema.$ref)}` }, nameOf(schema.$ref));
  const choices = schema.oneOf ?? schema.anyOf ?? [schema.type].flat().map((type) => ({ ...schema, type, isPlain: true }));
  const named = (choice) => {
    if (!choice.isPlain) return typeOf(choice);
    return choice.type === "array" ? ["list of ", typeOf(choice.items, true)] : choice.type;
  };
  // A choice with no type is the bad item that a batch takes in order to refuse it alone.
  const isOffered = ({ $ref, type }) => $ref || (type && (withNull || type !== "null"));
  return joined(choices.filter(isOffered).map(named), " or ");
}

function shape(schema) {
  if (schema.allOf && !schema.properties) return schema.allOf.toReversed().map((part) => shape(resolve(part)));
  if (schema.oneOf?.every((choice) => choice.properties) && !schema.properties) {
    return schema.oneOf.map((choice, at) => [heading(at ? "Or" : "Either"), shape(choice)]);
  }
  if (!schema.properties) return element("p", {}, typeOf(schema));
  const isRequired = (key) => schema.required?.includes(key) ?? false;
  const keys = Object.entries(schema.properties).sort(([a], [b]) => isRequired(b) - isRequired(a));
  const describe = ([key, value]) => {
    const description = value.description ?? value.oneOf?.find((choice) => choice.description)?.description;
    const byDefault = value.default !== undefined && faint("Default: ", code(literal(value.default)));
    return row([code(key), faint(typeOf(value), isRequired(key) && ", required")], [prose(description), byDefault]);
  };
  return element("dl", {}, keys.map(describe));
}

function operation({ path, method, operationId, summary, description, parameters = [], requestBody, responses }) {
  const request = requestBody?.content["application/json"];
  const [answer] = Object.values(responses[200].content);
  const filled = parameters.reduce((path, { name, example }) => path.replace(`{${name}}`, example), path);
  const needsKey = path.startsWith("/v1/admin") || (isLocked && 401 in responses);
  const call = curl({ method, path: `.${filled}`, body: request?.example, needsKey });
  const errors = Object.entries(responses).filter(([status]) => status >= 400);
  const itemErrors = Object.entries(responses[200]["x-item-errors"] ?? {});
  const headers = Object.entries(responses[200].headers ?? {});
  const folded = (title, rows) =>
    rows.length > 0 && element("details", {}, element("summary", {}, title), element("dl", {}, rows));
  return element(
    "section",
    { className: "card", id: operationId },
    element("h2", {}, summary),
    element("code", { className: "route" }, element("b", {}, method), ` ${path}`),
    prose(description),
    element("pre", {}, call),
    element("pre", {}, typeof answer.example === "string" ? answer.example : literal(answer.example)),
    request && [heading("Request"), shape(resolve(request.schema))],
    [heading("Response"), shape(resolve(answer.schema))],
    folded("Headers of the response", headers.map(([name, header]) => row(code(name), prose(header.description)))),
    folded("Errors of the request", errors.map(([status, error]) => row(code(status), prose(error.description)))),
    folded("Errors of an item in the batch", itemErrors.map(([name, cause]) => row(code(name), prose(cause)))),
  );
}

function type([name, schema]) {
  const title = element("h2", {}, name);
  return element("section", { className: "card", id: name }, title, prose(schema.description), shape(schema));
}

const operations = Object.entries(api.paths)
  .flatMap(([path, methods]) => Object.entries(methods).map(([verb, rest]) => ({ path, method: verb.toUpperCase(), ...rest })))
  // The plainest route of each group comes first, and encoding before decoding.
  .sort((a, b) => a.path.length - b.path.length || b.path.localeCompare(a.path));
const groups = api.tags.map(({ name }) => [name, operations.filter(({ tags }) => tags.includes(name))]);
const requests = operations.map(({ requestBody }) => requestBody?.content["application/json"].schema.$ref);
const types = Object.entries(api.components.schemas).filter(([name]) => !requests.includes(`#/components/schemas/${name}`));

const link = (id, text) => element("a", { href: `#${id}` }, text);
const entries = ([name, members]) => [heading(name), ...members.map((it) => link(it.operationId, it.summary))];
$("#contents").append(...groups.flatMap(entries), heading("Types"), link(types[0][0], "All types"));
$("main").append(
  element("section", { className: "card" }, element("h2", {}, `tokend ${api.info.version}`), prose(api.info.description)),
  ...groups.flatMap(([, members]) => members.map(operation)),
  ...types.map(type),
);
// The browser looked for the address's section before there was one.
document.getElementById(location.hash.slice(1))?.scrollIntoView();

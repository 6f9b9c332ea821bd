// A call as code to paste. The key is read from the environment, so that it is never on screen.

const keyFor = (path) => (path.includes("v1/admin/") ? "TOKEND_ADMIN_KEY" : "TOKEND_API_KEY");

const PYTHON_WORDS = { true: "True", false: "False", null: "None" };

/** JSON on one line, with `words` in place of `true`, `false` or `null`. */
export function literal(value, words = {}) {
  if (Array.isArray(value)) return `[${value.map((item) => literal(item, words)).join(", ")}]`;
  if (value && typeof value === "object") {
    return `{${Object.entries(value).map(([key, item]) => `"${key}": ${literal(item, words)}`).join(", ")}}`;
  }
  return (typeof value !== "string" && words[value]) || JSON.stringify(value);
}

export function curl({ method, path, body, needsKey }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const lines = [
    `curl ${method === "POST" && !body ? "-X POST " : ""}${quoted(new URL(path, location).href)}`,
    needsKey && `-H "Authorization: Bearer $${keyFor(path)}"`,
    body && `-d ${quoted(literal(body))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

export function python({ path, body, needsKey }) {
  const header = `    headers={"Authorization": "Bearer " + os.environ["${keyFor(path)}"]},\n`;
  return `${needsKey ? "import os\n" : ""}import requests

answer = requests.post(
    ${literal(new URL(path, location).href)},
${needsKey ? header : ""}    json=${literal(body, PYTHON_WORDS)},
)
print(answer.json())`;
}

/** The package reads the key from the environment by itself. */
export function pythonPackage({ path, body: { model, text, ...options }, needsKey }) {
  const isDocument = path.includes("documents");
  const keywords = Object.entries(options).map(([key, value]) => `${key}=${literal(value, PYTHON_WORDS)}`);
  return `import tokend

client = tokend.Client(${literal(new URL(".", location).href)})${needsKey ? `  # The key is read from ${keyFor(path)}.` : ""}
${isDocument ? "document" : "encoding"} = client[${literal(model)}].${isDocument ? "encode_document" : "encode"}(
${[literal(text), ...keywords].map((argument) => `    ${argument},\n`).join("")})
print(${isDocument ? "[segment.to_dict() for segment in document.segments]" : "encoding.to_dict()"})`;
}

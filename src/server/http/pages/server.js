// Calls the server, and says in plain words why a call failed.

const TIMEOUT_MS = 10_000;

/** The server gave no answer of its own, so the same call may work later. */
export class Outage extends Error {}

export class Locked extends Error {}

export const credentials = { key: "" };

export async function ask(path, body, signal) {
  const headers = credentials.key ? { Authorization: `Bearer ${credentials.key}` } : {};
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers };
  const fail = (message) => () => {
    throw new Outage(timeout.aborted ? `The server has not answered in ${TIMEOUT_MS / 1000} seconds.` : message);
  };
  request.signal = signal ? AbortSignal.any([signal, timeout]) : timeout;
  const response = await fetch(path, request).catch(fail("The server does not answer."));
  if (response.status === 401) {
    throw new Locked(credentials.key ? "The server does not know this key." : "This server needs an API key.");
  }
  const notOurs = fail(`Something between this page and the server answered with status ${response.status}.`);
  const answer = await response.json().catch(notOurs);
  if (response.ok) return answer;
  if (!answer?.error?.message) notOurs();
  throw new (answer.error.code === "busy" ? Outage : Error)(answer.error.message);
}

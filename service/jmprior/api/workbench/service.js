// Talking to the service: its address, the API key, retries, and answers that came too late.

import { byId } from "./dom.js";

const RETRIES = 4;
const LONGEST_WAIT = 10;

export const serviceUrl = new URL("..", import.meta.url).href.replace(/\/$/, "");
export const catalog = {};

let key = "";
export const needsKey = () => !byId("key-panel").hidden || key !== "";

/** Why there is no answer. `errors` are rows of path and message; `passing` says that asking again may help. */
export class Problem extends Error {
  constructor(errors, passing = false) {
    super(errors.map((error) => error.message).join(" "));
    Object.assign(this, { errors, passing });
  }
}

const failure = (message) => new Problem([{ path: "", message }], true);

// A proxy's sign-in page has status 200 too, and may echo any header. So an answer must have a media type that its
// path gives, and hold the text that the service always writes in it.
const MARKS = {
  report: { "text/html": '<meta name="generator" content="jmprior ' },
  figures: { "image/png": "IHDR", "image/svg+xml": "<svg" },
  catalog: { "application/json": '"finding_codes"' },
};
const OPERATION_MARKS = { "application/json": '"findings"' };

const mediaType = (response) => response.headers.get("Content-Type")?.split(";")[0];

function notOurs({ status }) {
  const answer = status ? `The answer, with status ${status},` : "The answer, a redirect,";
  return failure(`${answer} did not come from the jmprior service. If a proxy wants you to sign in, reload the page.`);
}

async function answerOf(response, name) {
  const mark = (MARKS[name] ?? OPERATION_MARKS)[mediaType(response)];
  const blob = await response.blob();
  const text = await blob.text();
  if (!mark || !text.includes(mark)) throw notOurs(response);
  return mediaType(response) === "application/json" ? JSON.parse(text) : blob;
}

async function send(name, options) {
  for (let attempt = 0; ; attempt++) {
    // The service never redirects, and following one would carry the key to another address.
    const response = await fetch(`${serviceUrl}/v1/${name}`, { ...options, redirect: "manual" });
    if (response.ok) return await answerOf(response, name);
    if (response.status !== 503 || attempt === RETRIES) throw await problemOf(response);
    const seconds = Number.parseInt(response.headers.get("Retry-After") ?? "", 10);
    await new Promise((resume) => setTimeout(resume, 1000 * Math.min(seconds >= 0 ? seconds : 1, LONGEST_WAIT)));
  }
}

async function problemOf(response) {
  if (response.status === 503) return failure("The service is busy.");
  const { code, errors } = mediaType(response) === "application/problem+json" ? await response.json() : {};
  if (!code || !errors) return notOurs(response);
  if (response.status === 401) {
    byId("key-panel").hidden = false;
    byId("key").focus();
    return failure(key ? "The service did not accept this API key." : "Enter your API key at the top of the page.");
  }
  return new Problem(errors, response.status >= 500);
}

/** The parsed answer, or a Blob for a figure or a report. Only ever throws a Problem. */
async function call(name, options) {
  try {
    return await send(name, options);
  } catch (error) {
    throw error instanceof Problem ? error : failure("The service cannot be reached.");
  }
}

export function post(operation, body, signal) {
  const headers = { "Content-Type": "application/json", ...(key && { "X-API-Key": key }) };
  return call(operation, { method: "POST", headers, body: JSON.stringify(body), signal });
}

export async function loadCatalog() {
  Object.assign(catalog, await call("catalog"));
}

export function onNewKey(retry) {
  const use = () => {
    const typed = byId("key").value.trim();
    // A header cannot carry other characters, and fetch would fail as if the service were down.
    byId("key").setCustomValidity(/^[ -~]+$/.test(typed) ? "" : "A key has only ASCII letters, digits and signs.");
    if (!byId("key").reportValidity()) return;
    key = typed;
    byId("key-panel").hidden = true;
    retry();
  };
  byId("use-key").addEventListener("click", use);
  byId("key").addEventListener("keydown", (event) => event.key === "Enter" && use());
}

/** Each call of the result aborts the signal that the call before it returned. */
export function turns() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

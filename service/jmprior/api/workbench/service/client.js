// One request to the service: its address, its time limit, and telling its answers from a proxy's.

import { key, turnedDown } from "./key.js";
import { Problem } from "./problem.js";

const RETRIES = 4;
const LONGEST_WAIT = 10;
// In seconds. The service itself gives up after 60.
const TIME_LIMIT = 75;

export const serviceUrl = new URL("../..", import.meta.url).href.replace(/\/$/, "");

/** @param {string} message */
export const failure = (message, passing = true) => new Problem([{ path: "", message }], passing);

// A proxy's sign-in page has status 200 too, and may echo any header. So an answer must have a media type that its
// path gives, and hold the text that the service always writes in it.
/** @type {Record<string, Record<string, string>>} */
const MARKS = {
  report: {
    "text/html": '<meta name="generator" content="jmprior ',
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "word/document.xml",
  },
  figures: { "image/png": "IHDR", "image/svg+xml": "<svg" },
  catalog: { "application/json": '"finding_codes"' },
};
/** @type {Record<string, string>} */
const OPERATION_MARKS = { "application/json": '"findings"' };

/** @param {Response} response */
const mediaType = (response) => response.headers.get("Content-Type")?.split(";")[0] ?? "";

/** @param {Response} response */
function notOurs({ status }) {
  const answer = status ? `The answer, with status ${status},` : "The answer, a redirect,";
  return failure(`${answer} did not come from the jmprior service. If a proxy wants you to sign in, reload the page.`);
}

/** @param {Response} response @param {string} name */
async function answerOf(response, name) {
  const mark = (MARKS[name] ?? OPERATION_MARKS)[mediaType(response)];
  // Reading a Blob back is a round trip to another of the browser's processes.
  const bytes = await response.arrayBuffer();
  const text = new TextDecoder().decode(bytes);
  if (!mark || !text.includes(mark)) throw notOurs(response);
  if (mediaType(response) === "application/json") return JSON.parse(text);
  return new Blob([bytes], { type: response.headers.get("Content-Type") ?? "" });
}

/** @param {Response} response @param {string} sentKey */
async function problemOf(response, sentKey) {
  if (response.status === 503) return failure("The service is busy.");
  const { code, errors } = mediaType(response) === "application/problem+json" ? await response.json() : {};
  if (!code || !errors) return notOurs(response);
  if (response.status !== 401) return new Problem(errors, response.status >= 500);
  turnedDown(sentKey);
  return failure("Enter your API key at the top of the page.", false);
}

/** @param {string} name @param {Fields | undefined} body @param {AbortSignal} signal */
async function send(name, body, signal) {
  const sentKey = key.value;
  const headers = { "Content-Type": "application/json", ...(sentKey && { "X-API-Key": sentKey }) };
  const options = body && { method: "POST", headers, body: JSON.stringify(body) };
  for (let attempt = 0; ; attempt++) {
    // The service never redirects, and following one would carry the key to another address.
    const response = await fetch(`${serviceUrl}/v1/${name}`, { ...options, signal, redirect: "manual" });
    if (response.ok) return await answerOf(response, name);
    if (response.status !== 503 || attempt === RETRIES) throw await problemOf(response, sentKey);
    const seconds = Number.parseInt(response.headers.get("Retry-After") ?? "", 10);
    await new Promise((resume) => setTimeout(resume, 1000 * Math.min(seconds >= 0 ? seconds : 1, LONGEST_WAIT)));
  }
}

/**
 * The parsed answer, or a Blob for a figure or a report. It only ever throws a Problem. Without a body, it is a GET.
 * @param {string} operation @param {Fields} [body] @param {AbortSignal} [signal] @returns {Promise<any>}
 */
export async function post(operation, body, signal) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), 1000 * TIME_LIMIT);
  try {
    return await send(operation, body, AbortSignal.any(signal ? [signal, limit.signal] : [limit.signal]));
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw failure(limit.signal.aborted ? "The service did not answer in time." : "The service cannot be reached.");
  } finally {
    clearTimeout(timer);
  }
}

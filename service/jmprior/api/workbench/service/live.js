// A request that follows the draft: it is sent when it changes, a late answer is dropped, and a failure is tried again.

import { redraw } from "../parts/redraw.js";
import { failure } from "./client.js";
import { Problem } from "./problem.js";

/** @typedef {"waiting" | "current" | "invalid"} State */

// All in milliseconds. On the way to "0.25" a field holds "" and "0": the numbers go at once, but the complaint waits.
const PAUSE = 350;
// After this long the page says that there is no answer yet, and offers to ask again. The request goes on meanwhile.
const SLOW = 10_000;
// How long a request that is out of date may hold up its successor.
const GRACE = 1000;
const [FIRST_RETRY, LONGEST_RETRY] = [2000, 30_000];

/** Those whose last request went without an answer. @type {Set<Live<any>>} */
const unanswered = new Set();

let asking = true;

/** Runs `draw`, for a draft that is only being tried, and sends no request for it. @param {() => void} draw */
export function withoutAsking(draw) {
  asking = false;
  try {
    draw();
  } finally {
    asking = true;
  }
}

export function retryAll() {
  for (const live of unanswered) live.retry();
}

/** Make one for each request of a screen, outside `view`, and call `follow` inside it. @template T */
export class Live {
  /** @type {State} */
  state = "waiting";
  /** The request as the draft now gives it. @type {any} */
  request;
  /** The answer to show, which is out of date while the state is "waiting". @type {T | undefined} */
  shown;
  /** The last answer that there was, even if the state is "invalid". @type {T | undefined} */
  last;
  /** @type {Problem | undefined} */
  problem;

  #send;
  #oneAtATime;
  #key = "";
  /** @type {AbortController | undefined} */
  #running;
  /** @type {number[]} */
  #timers = [];
  #retryAfter = FIRST_RETRY;
  /** @type {(() => void)[]} */
  #waiting = [];

  /**
   * @param {(request: any, signal: AbortSignal) => Promise<T>} send
   * @param {{ oneAtATime?: boolean }} options `oneAtATime` is for costly requests, which must not pile up in the service.
   */
  constructor(send, { oneAtATime = false } = {}) {
    this.#send = send;
    this.#oneAtATime = oneAtATime;
  }

  /** The answer to the request as it is now, if there is one. Only this may be copied, saved or built upon. */
  get value() {
    return this.state === "current" ? this.shown : undefined;
  }

  /**
   * `build` returns the request, or null while there is nothing to ask. It may throw a Problem.
   * @param {() => unknown} build
   */
  follow(build) {
    if (!asking) return this;
    let request, problem;
    try {
      request = build();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problem = error;
    }
    const key = JSON.stringify([request, problem?.errors]);
    if (key === this.#key) return this;
    this.#key = key;
    this.request = request;
    this.#settle("waiting");
    if (!this.#oneAtATime) this.#running?.abort();
    if (problem) this.#fail(problem);
    else if (!request) this.problem = undefined;
    else if (!this.#oneAtATime || !this.#running) this.#start();
    return this;
  }

  /** Takes the old answer off the screen, so that it does not come back while its successor is awaited. */
  withdraw() {
    this.shown = undefined;
  }

  /** Asks again, if the screen still shows this. */
  retry() {
    unanswered.delete(this);
    this.#running?.abort();
    this.#key = "";
    redraw();
  }

  /**
   * Resolves once the state is not "waiting", or after `most` milliseconds.
   * @param {number} most @returns {Promise<void>}
   */
  settled(most) {
    return new Promise((done) => {
      if (this.state !== "waiting") return done();
      this.#waiting.push(done);
      setTimeout(done, most);
    });
  }

  /** @param {number} delay @param {() => void} act */
  #later(delay, act) {
    this.#timers.push(setTimeout(act, delay));
  }

  /** @param {State} state */
  #settle(state) {
    this.state = state;
    unanswered.delete(this);
    for (const timer of this.#timers.splice(0)) clearTimeout(timer);
    if (state !== "waiting") for (const done of this.#waiting.splice(0)) done();
  }

  /** @param {Problem} problem */
  #fail(problem) {
    this.#settle("invalid");
    this.withdraw();
    this.#later(PAUSE, () => {
      this.problem = problem;
      redraw();
    });
    if (problem.errors.every(({ path }) => !path)) unanswered.add(this);
    if (!problem.passing) return;
    this.#later(this.#retryAfter, () => this.retry());
    this.#retryAfter = Math.min(2 * this.#retryAfter, LONGEST_RETRY);
  }

  async #start() {
    const key = this.#key;
    const running = (this.#running = new AbortController());
    this.#later(SLOW, () => {
      this.withdraw();
      this.problem = failure("The service has not answered yet.");
      unanswered.add(this);
      redraw();
    });
    const watch = setInterval(() => key !== this.#key && running.abort(), GRACE);
    const [result] = await Promise.allSettled([this.#send(this.request, running.signal)]);
    clearInterval(watch);
    if (running !== this.#running) return;
    this.#running = undefined;
    if (key !== this.#key || running.signal.aborted) {
      if (this.#oneAtATime && this.#key && this.request) this.#start();
      return;
    }
    if (result.status === "fulfilled") {
      this.#settle("current");
      this.shown = this.last = result.value;
      this.problem = undefined;
      this.#retryAfter = FIRST_RETRY;
    } else if (result.reason instanceof Problem) {
      this.#fail(result.reason);
    } else {
      this.#fail(failure("The workbench could not show this answer.", false));
      reportError(result.reason);
    }
    redraw();
  }
}

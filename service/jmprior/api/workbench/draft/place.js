// A place in the draft: what it holds now, and how to change it.

import { change, copyOf, draft } from "./store.js";

/** @typedef {(string | number)[]} Keys */

/** @param {string} path @returns {Keys} */
export const keysOf = (path) => (path.match(/[^.[\]]+/g) ?? []).map((key) => (/^\d+$/.test(key) ? Number(key) : key));

/** @param {Fields} holder @param {Keys} keys @returns {any} */
const getIn = (holder, keys) => keys.reduce((inner, key) => inner?.[key], holder);

/**
 * Sets a nested value, and makes the lists and objects on the way.
 * @param {Fields} holder @param {Keys} keys @param {unknown} value
 */
export function setIn(holder, [key, ...rest], value) {
  if (rest.length) setIn((holder[key] ??= typeof rest[0] === "number" ? [] : {}), rest, value);
  else holder[key] = value;
}

export class Place {
  /**
   * @param {any} value
   * @param {Keys} keys The way to it from the top of the draft, so the first is a screen's id.
   * @param {[Keys, unknown][]} defaults What is shown, here or above, in the place of something that the draft lacks.
   */
  constructor(value, keys, defaults = []) {
    this.value = value;
    this.keys = keys;
    this.defaults = defaults;
  }

  /** Its path within its screen's slice, such as terms[0].prior. Controls and errors are known by it. */
  get path() {
    const parts = this.keys.slice(1).map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`));
    return parts.join("").slice(1);
  }

  /** @param {string | number} key */
  at(key) {
    return new Place(this.value?.[key], [...this.keys, key], this.defaults);
  }

  /** @returns {Place[]} */
  get items() {
    return Array.from(this.value ?? [], (_, index) => this.at(index));
  }

  /** This place, showing `fallback` until something is entered in it. @param {unknown} fallback @returns {Place} */
  or(fallback) {
    if (this.value !== undefined && this.value !== null) return this;
    return new Place(fallback, this.keys, [...this.defaults, [this.keys, fallback]]);
  }

  /** What a draft that is being changed holds here. @param {Draft} next */
  in(next) {
    for (const [keys, fallback] of this.defaults) setIn(next, keys, getIn(next, keys) ?? copyOf(fallback));
    return getIn(next, this.keys);
  }

  /** Puts `value` here, in a draft that is being changed. @param {Draft} next @param {unknown} value */
  set(next, value) {
    this.in(next);
    setIn(next, this.keys, value);
  }

  /** Changes the draft to hold `value` here. @param {unknown} value @param {import("./store.js").Step} [step] */
  write(value, step) {
    change((next) => this.set(next, value), step);
  }
}

/** The slice of the screen with this id. @param {string} id @param {Draft} [whole] */
export const sliceOf = (id, whole = draft()) => new Place(whole[id], [id]);

// Why there is no answer.

export class Problem extends Error {
  /** @param {Fault[]} errors @param {boolean} passing Whether asking again may help. */
  constructor(errors, passing = false) {
    super([...new Set(errors.map((error) => error.message))].join(" "));
    this.errors = errors;
    this.passing = passing;
  }

  /** The same problem, at the paths of the controls. @param {PathOf} pathOf */
  moved(pathOf) {
    return new Problem(
      this.errors.map((error) => ({ ...error, path: pathOf(error.path) })),
      this.passing,
    );
  }
}

/** @param {string} path @param {string} message @returns {never} */
export function refuse(path, message) {
  throw new Problem([{ path, message }]);
}

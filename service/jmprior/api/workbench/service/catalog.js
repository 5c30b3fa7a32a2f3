// The names that the service knows. The page fills this in before it draws any screen.

export const catalog = /** @type {Catalog} */ ({});

/** @param {string} name */
export const limit = (name) => catalog.limits.find((each) => each.name === name)?.value ?? Infinity;

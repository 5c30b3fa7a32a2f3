// The screen's words for the names and the advice in the service's messages.

/** @type {Record<string, string>} */
export const LABELS = {};

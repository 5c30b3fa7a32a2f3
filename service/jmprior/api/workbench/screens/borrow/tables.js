// What the studies' and the experts' tables have in common.

/** @param {number | null} ratio */
export const logOf = (ratio) => (ratio === null ? null : Math.log(ratio));

/** A row of ratios, with the logs from which they are written. @param {Fields} row */
export const withLogs = ({ lower, median = null, upper }) => ({
  log_lower: logOf(lower),
  log_median: logOf(median),
  log_upper: logOf(upper),
});

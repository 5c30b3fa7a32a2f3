// The API key, for a service that wants one. It is no part of the draft, so no link or file can hold it.

export const key = { value: "", asked: false, refused: false };

export const needsKey = () => key.asked || key.value !== "";

/**
 * Notes that the service turned down a request that carried `sent`. An older key says nothing of a newer one.
 * @param {string} sent
 */
export function turnedDown(sent) {
  if (sent === key.value) Object.assign(key, { value: "", asked: true, refused: key.refused || sent !== "" });
}

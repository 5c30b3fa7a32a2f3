// What links and files have in common.

export const VERSION = 2;

/** Saved work cannot be shown whole. The message continues "This link …" or "This file …". */
export class Unopened extends Error {}

/** The CRC-32 of the text's UTF-8, in hexadecimal. Any one changed character changes it. @param {string} text */
export function checkValue(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (0xedb88320 & -(crc & 1));
  }
  return (~crc >>> 0).toString(16).padStart(8, "0");
}

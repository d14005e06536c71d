// @ts-nocheck
// Which characters hide or reorder text: those that are drawn as nothing, unless one stands alone
// where emoji or a script need it. The gateway's `text/hidden.rs` has the same rule.

const pattern = String.raw;

const INVISIBLE = pattern`[\p{Cc}\p{Cs}\p{DI}\u2028\u2029\u2800\ufff9-\ufffb]`;
const VISIBLE = pattern`(?!${INVISIBLE})[^]`;
// The scripts whose spelling uses joiners, and those that put no spaces between words.
const JOINED = pattern`(?!${INVISIBLE})[\u0600-\u0dff\u0f00-\u109f\u1780-\u18af\ufb50-\ufdff\ufe70-\ufefc]`;
const UNSPACED = pattern`(?!${INVISIBLE})[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]`;

const tags = (code) => [...code].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0)));
const FLAGS = ['gbeng', 'gbsct', 'gbwls'].map((code) => `🏴${tags(`${code}\x7f`).join('')}`);

const NEEDED = [
  pattern`[\t\n]|\r\n`,
  pattern`\u200d(?<=[\p{ExtPict}\p{EMod}]\ufe0f?.)(?=\p{ExtPict})`,
  pattern`[\u200c\u200d](?:(?<=${JOINED}.)|(?<=${VISIBLE}.)(?=${JOINED}))`,
  pattern`\u200b(?<=${UNSPACED}.)(?=${UNSPACED})`,
  pattern`[\ufe0e\ufe0f](?<=\p{Emoji}.)(?:(?<=\P{ASCII}.)|(?=\u20e3))`,
  pattern`[\ufe00-\ufe02\u{e0100}-\u{e011f}](?<=\p{Ideographic}.)`,
  pattern`[\u180b-\u180f](?<=[\u1820-\u18aa].)`,
].join('|');

// A flag is matched whole, so that its tags are passed over.
const HIDDEN = new RegExp(
  `${FLAGS.join('|')}|(?<hidden>(?:(?=${INVISIBLE})(?!${NEEDED})[^]){1,64})`,
  'gu',
);

/**
 * Cuts `text` into pieces. Those at odd places hide or reorder text, and the others do not.
 * @type {(text: string) => string[]}
 */
export function splitAtHidden(text) {
  const pieces = [];
  let end = 0;
  for (const { groups, index } of text.matchAll(HIDDEN)) {
    if (!groups.hidden) continue;
    pieces.push(text.slice(end, index), groups.hidden);
    end = index + groups.hidden.length;
  }
  return [...pieces, text.slice(end)];
}

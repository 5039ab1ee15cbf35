// Words and their vectors, as in fewshot_lib/data/words.py and vectors.py.

import { readSafetensors } from "./files.js";

const NUMBER = /\p{Nd}+(?:[.,]\p{Nd}+)*/u.source;
const LETTER = /[\p{L}\p{Nl}\p{No}]/u.source;
// Many scripts write vowels as marks, which a word keeps.
const MARKS = /(?:\p{M}|\u200c|\u200d)+/u.source;
const WORD = new RegExp(`${NUMBER}|${LETTER}+(?:${MARKS}${LETTER}*)*`, "gu");

/**
 * Lower-case words and numbers, without punctuation.
 * @param {string} text
 * @returns {string[]}
 */
export function tokenize(text) {
  return text.toLowerCase().match(WORD) ?? [];
}

/** The table that fewshot_lib/site/playground/vectors.py packs, with two numbers in each byte. */
export class WordVectors {
  /** @param {ArrayBuffer} file */
  constructor(file) {
    const { metadata, bytes, floats } = readSafetensors(file);
    this.rows = new Map(metadata.words.split(" ").map((word, row) => [word, row]));
    this.codes = bytes("codes");
    this.steps = floats("steps");
    this.size = (2 * this.codes.length) / this.steps.length;
  }

  /** @param {string} word */
  knows(word) {
    return this.rows.has(word);
  }

  /**
   * An unknown word is a vector of zeros.
   * @param {string} word
   */
  vector(word) {
    const vector = new Float64Array(this.size);
    const row = this.rows.get(word);
    if (row === undefined) return vector;
    return vector.map((_, i) => {
      const byte = this.codes[(row * this.size + i) >> 1];
      const half = i % 2 === 0 ? byte & 15 : byte >> 4;
      return (half - 8) * this.steps[row];
    });
  }
}

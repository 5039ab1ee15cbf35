import assert from "node:assert/strict";
import { test } from "node:test";
import { attentionIsStill, readingNotes } from "../../book/_static/playground/ataml-panel.js";

/** A text in which the words in capitals are unknown. */
function read(text, unread = 0) {
  return { words: text.split(" ").map((word) => ({ word, known: word === word.toLowerCase() })), unread };
}

for (const [reading, example, notes] of [
  [read("a cat"), read("a dog"), ""],
  [read("a CAT CAT"), read("a dog"), "Unknown words, which are underlined: CAT."],
  [read("a cat", 3), read("a dog"), "It reads 2 words, and leaves out 3."],
  [read("a cat"), read("a dog", 1), "It reads only the first 2 words of 1 example."],
  [
    read("a"),
    read("A B C D E F G H I J"),
    "Unknown words in the examples: A, B, C, D, E, F, G, H and 2 more.",
  ],
]) {
  test(`the note is “${notes}”`, () => assert.equal(readingNotes({ reading, examples: [example] }), notes));
}

test("attention is still unless a word's weight moves by a tenth of the largest, at some step", () => {
  const steps = (moved) => [1, moved, 1].map((weight) => ({ attention: [-10, weight] }));
  assert.equal(attentionIsStill(steps(1.9)), true);
  assert.equal(attentionIsStill(steps(2.1)), false);
});

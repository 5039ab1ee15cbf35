// ATAML from one start, on texts: what `AtamlLearner` and its predictor are in Python.

import { argmax, weightedSum } from "./algebra.js";
import { Layer } from "./encoder.js";
import { readSafetensors } from "./files.js";
import { classify, innerLoop, pushes } from "./inner-loop.js";
import { supportSet } from "./task.js";
import { tokenize } from "./words.js";

/**
 * @import { Vector } from "./algebra.js"
 * @import { Example, Label } from "./task.js"
 * @import { WordVectors } from "./words.js"
 * @typedef {"meta" | "random"} Start
 * @typedef {ReturnType<typeof innerLoop>} History
 */

const REMEMBERED_TEXTS = 300;

export class Ataml {
  /** @type {Map<string, Vector[]>} So that a keystroke encodes one text, and not all the examples again. */
  #encoded = new Map();

  /**
   * @param {ArrayBuffer} file What fewshot_lib/site/playground/starts.py writes.
   * @param {Start} start
   * @param {WordVectors} vectors
   */
  constructor(file, start, vectors) {
    const { metadata, floats } = readSafetensors(file);
    const tensor = (/** @type {string} */ name) => floats(`${start}/network.${name}`);
    const rate = (/** @type {string} */ part) => Math.exp(floats(`${start}/log_rates.${part}`)[0]);
    /** @type {{ max_tokens: number, test_steps: number, scale: number }} */
    this.settings = JSON.parse(metadata.about).settings;
    this.vectors = vectors;
    this.wordMean = tensor("word_mean");
    this.first = new Layer(tensor("encoder.first.weight"), tensor("encoder.first.bias"), 1);
    this.second = new Layer(tensor("encoder.second.weight"), tensor("encoder.second.bias"), 3);
    this.theta = { attention: tensor("attention"), row: tensor("weight"), bias: tensor("bias")[0] };
    this.rates = { attention: rate("attention"), head: rate("weight"), bias: rate("bias") };
  }

  /**
   * The words that it reads, and how many more the text has.
   * @param {string} text
   */
  words(text) {
    const all = tokenize(text);
    const read = all.slice(0, this.settings.max_tokens);
    const words = read.map((word) => ({ word, known: this.vectors.knows(word) }));
    return { words, unread: all.length - read.length };
  }

  /**
   * A text without words reads as one unknown word.
   * @param {string} text
   */
  states(text) {
    let states = this.#encoded.get(text);
    if (!states) {
      const words = this.words(text).words.map(({ word }) => word);
      const vectors = (words.length ? words : [""]).map((word) => this.vectors.vector(word));
      const centred = vectors.map((vector) => weightedSum([vector, this.wordMean], [1, -1]));
      const phrases = this.second.apply(this.first.apply(centred));
      states = phrases.map((phrase, t) => weightedSum([phrase, centred[t]], [1, 1])); // The skip connection.
    }
    this.#encoded.delete(text); // A Map keeps its order, so the first key is the one longest unused.
    this.#encoded.set(text, states);
    const [oldest] = this.#encoded.keys();
    if (this.#encoded.size > REMEMBERED_TEXTS) this.#encoded.delete(oldest);
    return states;
  }

  /**
   * Every label starts from the same row of the head.
   * @param {Label[]} labels
   * @returns {History}
   */
  adapt(labels) {
    const { attention, row, bias } = this.theta;
    const start = { attention, head: labels.map(() => row), bias: labels.map(() => bias) };
    const support = supportSet(labels).map(({ text, label }) => ({ states: this.states(text), label }));
    const { test_steps: steps, scale } = this.settings;
    return innerLoop(support, start, { rates: this.rates, steps, scale });
  }

  /**
   * How it reads a text at each step. The pushes are towards `label`, which wins at the last step.
   * @param {History} history
   * @param {string} text
   */
  read(history, text) {
    const states = this.states(text);
    const { scale } = this.settings;
    const passes = history.map(({ weights }) => classify(states, weights, scale));
    const label = argmax(passes[passes.length - 1].scores);
    const steps = history.map(({ weights, loss }, step) => ({
      loss,
      scores: passes[step].scores,
      attention: passes[step].alpha,
      push: pushes(states, weights, scale, label),
    }));
    return { ...this.words(text), label, steps };
  }

  /**
   * How many of some texts get their own label, at each step.
   * @param {History} history
   * @param {Example[]} tests
   */
  countRight(history, tests) {
    return history.map(({ weights }) => {
      const predict = (/** @type {string} */ text) =>
        argmax(classify(this.states(text), weights, this.settings.scale).scores);
      return tests.filter(({ text, label }) => predict(text) === label).length;
    });
  }
}

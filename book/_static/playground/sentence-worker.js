// Runs the sentence method off the page's thread, on MiniLM with its weights rounded to eight bits.

import { argmax, unit, weightedSum } from "./algebra.js";
import { fetchFile } from "./files.js";
import { prototypeScores, withNames } from "./prototypes.js";
import { answerWith } from "./workers.js";

/**
 * @import { Vector } from "./algebra.js"
 * @import { Example, Label } from "./task.js"
 * @typedef {{ labels: Label[], tests: Example[], names: boolean, text: string }} Question
 * @typedef {Awaited<ReturnType<typeof answer>>} Answer
 * @typedef {{ vector: Vector, cut: boolean, unknown: number, known: number }} Encoded
 */

const MAX_TOKENS = 128;
const UNKNOWN_TOKEN = 100; // "[UNK]" in BERT's vocabulary.

/**
 * Loads the runtime and the model, and returns a function that encodes a text.
 * @param {(bytes: number) => void} progress
 */
async function load(progress) {
  const file = (/** @type {string} */ name) => fetchFile(`fetched/sentence/${name}`, progress);
  const script = (/** @type {string} */ name) => import(`./fetched/sentence/${name}`);
  const [ort, { Tokenizer }, runtime, model, vocabulary, configuration] = await Promise.all([
    script("onnxruntime.js"),
    script("tokenizers.js"),
    file("onnxruntime.wasm").then((response) => response.arrayBuffer()),
    file("model_quantized.onnx").then((response) => response.arrayBuffer()),
    file("tokenizer.json").then((response) => response.json()),
    file("tokenizer_config.json").then((response) => response.json()),
  ]);
  ort.env.wasm.wasmBinary = runtime;
  ort.env.wasm.numThreads = 1; // More would need headers that a static host does not send.
  const session = await ort.InferenceSession.create(model);
  const tokenizer = new Tokenizer(vocabulary, configuration);

  // One text at a time. The model rounds by the largest value in a batch, so texts in one would interact.
  return async (/** @type {string} */ text) => {
    /** @type {number[]} */
    const all = tokenizer.encode(text).ids;
    const ids = [...all.slice(0, -1).slice(0, MAX_TOKENS - 1), ...all.slice(-1)]; // The last one ends a text.
    const tensor = (/** @type {number[]} */ values) =>
      new ort.Tensor("int64", BigInt64Array.from(values, BigInt), [1, ids.length]);
    const { last_hidden_state: output } = await session.run({
      input_ids: tensor(ids),
      attention_mask: tensor(ids.map(() => 1)),
      token_type_ids: tensor(ids.map(() => 0)),
    });
    const size = output.dims[2];
    const states = ids.map((_, t) => new Float64Array(output.data.subarray(t * size, (t + 1) * size)));
    const unknown = ids.filter((id) => id === UNKNOWN_TOKEN).length;
    const known = ids.length - unknown - 2; // Two tokens mark the start and the end.
    return { vector: unit(weightedSum(states)), cut: all.length > ids.length, unknown, known };
  };
}

/** @type {Awaited<ReturnType<typeof load>> | undefined} */
let encode;

/** @type {Map<string, Encoded>} The texts of the latest question. */
let encoded = new Map();

/**
 * @param {Question} question
 * @param {(bytes: number) => void} progress
 */
async function answer({ labels, tests, names, text }, progress) {
  encode ??= await load(progress);
  const examples = (names ? withNames(labels) : labels).map((label) => label.examples);
  const known = new Map();
  for (const each of new Set([text, ...examples.flat(), ...tests.map((test) => test.text)])) {
    known.set(each, encoded.get(each) ?? (await encode(each)));
  }
  encoded = known;

  const of = (/** @type {string} */ each) => /** @type {Encoded} */ (known.get(each));
  const vectors = examples.map((texts) => texts.map((each) => of(each).vector));
  const scores = (/** @type {string} */ each) => prototypeScores(vectors, of(each).vector);
  return {
    scores: scores(text),
    unreadable: of(text).known === 0,
    cut: [text, ...examples.flat()].filter((each) => of(each).cut).length,
    unknown: [text, ...examples.flat()].filter((each) => of(each).unknown > 0).length,
    right: tests.filter((test) => argmax(scores(test.text)) === test.label).length,
  };
}

answerWith(answer);

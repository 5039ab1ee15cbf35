import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { Draft } from "../../book/_static/playground/draft.js";

const task = (text) => ({ labels: ["a", "b"].map((name) => ({ name, examples: [] })), text });
const EMPTY = { chosen: "", tasks: {} };
const useStorage = (value) =>
  Object.defineProperty(globalThis, "localStorage", { value, configurable: true });
let stored;

beforeEach(() => {
  stored = new Map();
  useStorage({
    getItem: (key) => stored.get(key) ?? null,
    setItem: (key, value) => stored.set(key, value),
    removeItem: (key) => stored.delete(key),
  });
});

test("two tabs keep each other's tasks, and clearing leaves nothing", () => {
  const [one, other] = [new Draft(), new Draft()];
  one.write("x", task("first"));
  other.write("y", task("second"));
  one.write("y");
  assert.deepEqual(new Draft().read(), { chosen: "y", tasks: { x: task("first"), y: task("second") } });
  one.clear();
  assert.equal(stored.size, 0);
});

test("a damaged draft is passed over, and a damaged task spares the others", () => {
  for (const damaged of ["{", "null", "7", '{"tasks": null}']) {
    stored.set("fewshot-playground-1", damaged);
    assert.deepEqual(new Draft().read(), EMPTY);
  }
  stored.set("fewshot-playground-1", JSON.stringify({ chosen: "x", tasks: { x: task(5), y: task("") } }));
  assert.deepEqual(new Draft().read().tasks, { y: task("") });
});

test("without storage, the work lasts as long as the page", () => {
  useStorage(null);
  const draft = new Draft();
  draft.write("x", task("first"));
  draft.write("y");
  assert.deepEqual([draft.kept, draft.read().tasks], [false, { x: task("first") }]);
  draft.clear();
  assert.deepEqual(draft.read(), EMPTY);
});

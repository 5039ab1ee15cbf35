// Equation 1 of the ATAML paper: a layer of the TCN in fewshot_lib/models/encoders.py. No task changes it.

/** @import { Vector } from "./algebra.js" */

/** A causal convolution of width 3, and then a leaky ReLU. */
export class Layer {
  /**
   * @param {Vector} weight [inputs, 3, outputs], flattened.
   * @param {Vector} bias [outputs]
   * @param {number} dilation
   */
  constructor(weight, bias, dilation) {
    this.weight = weight;
    this.bias = bias;
    this.dilation = dilation;
  }

  /**
   * What one input adds to the outputs at three places: [3, outputs], flattened.
   * The page spends most of its time here. Taking four inputs at once saves three passes over the sums.
   * @param {Vector} input Its length must be a multiple of 4.
   */
  #taps(input) {
    const { weight } = this;
    const width = 3 * this.bias.length;
    const sums = new Float64Array(width);
    for (let i = 0; i < input.length; i += 4) {
      const [a, b, c, d] = [input[i], input[i + 1], input[i + 2], input[i + 3]];
      for (let j = 0, at = i * width; j < width; j++, at++) {
        sums[j] +=
          a * weight[at] + b * weight[at + width] + c * weight[at + 2 * width] + d * weight[at + 3 * width];
      }
    }
    return sums;
  }

  /**
   * Output t sums taps 0, 1 and 2 of the inputs t − 2d, t − d and t, where d is the dilation.
   * @param {Vector[]} inputs
   * @returns {Vector[]}
   */
  apply(inputs) {
    const size = this.bias.length;
    const taps = inputs.map((input) => this.#taps(input));
    return inputs.map((_, t) => {
      const output = this.bias.slice();
      for (let tap = 0; tap < 3; tap++) {
        const source = t - (2 - tap) * this.dilation;
        if (source < 0) continue;
        for (let i = 0; i < size; i++) output[i] += taps[source][tap * size + i];
      }
      return output.map((value) => (value > 0 ? value : 0.01 * value));
    });
  }
}

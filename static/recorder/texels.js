// Reads a tensor straight from its texture. `dataSync` would free the texture and draw with the
// backend's own programs, and either can hide a fault; this leaves no trace that tf.js could see.

import { readEncoded } from "./encoded.js";

/** @typedef {{width: number, height: number, format: string, lanes: number}} Layout */

/** @type {WeakMap<WebGLRenderingContext, WebGLFramebuffer>} */
const framebuffers = new WeakMap();
/** Whether each format can be read as floats. @type {WeakMap<object, Record<string, boolean>>} */
const readable = new WeakMap();
// No half float has this value, and no read is likely to.
const UNWRITTEN = Math.fround(-1.2345678e-33);

/** @param {number[]} shape */
export const sizeOf = (shape) => shape.reduce((size, side) => size * side, 1);

/**
 * @param {WebGLRenderingContext} gl The real context, beneath any emulation.
 * @param {any} held The WebGL backend's notes on the tensor.
 * @param {Layout} layout
 * @returns {Float32Array | null} Null for a texture of bytes, or on a lost context.
 */
export function valuesInTexture(gl, held, layout) {
  const texture = held.texture.texture ?? held.texture;
  const texels = layout.format.endsWith("f") && read(gl, texture, layout);
  if (!texels) return null;
  if (layout.lanes > 1) return fromBlocks(texels, held.shape);
  // A contiguous slice lies in the texture of the tensor that it was cut from.
  const offset = held.slice?.flatOffset ?? 0;
  const values = new Float32Array(sizeOf(held.shape));
  for (let at = 0; at < values.length; at++) values[at] = texels[4 * (offset + at)];
  return values;
}

/** @param {WebGLRenderingContext} gl @param {WebGLTexture} texture @param {Layout} layout */
function read(gl, texture, layout) {
  if (gl.isContextLost()) return null;
  const before = gl.getParameter(gl.FRAMEBUFFER_BINDING);
  if (!framebuffers.has(gl)) framebuffers.set(gl, gl.createFramebuffer());
  /** @param {WebGLTexture | null} target */
  const attach = (target) =>
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, target, 0);
  gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffers.get(gl) ?? null);
  attach(texture);
  try {
    const texels = readFloats(gl, layout) ?? readEncoded(gl, texture, layout);
    return gl.isContextLost() ? null : texels;
  } finally {
    attach(null);
    gl.bindFramebuffer(gl.FRAMEBUFFER, before);
  }
}

/**
 * Extensions do not tell whether a format can be read, so it is tried.
 * @param {WebGLRenderingContext} gl @param {Layout} layout
 */
function readFloats(gl, { width, height, format }) {
  const formats = readable.get(gl) ?? {};
  readable.set(gl, formats);
  if (formats[format] === false) return null;
  if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) !== gl.FRAMEBUFFER_COMPLETE) return null;
  const texels = new Float32Array(4 * width * height);
  texels[0] = UNWRITTEN;
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.FLOAT, texels);
  formats[format] = texels[0] !== UNWRITTEN;
  if (formats[format]) return texels;
  // The error is ours, and tf.js must not find it.
  gl.getError();
  return null;
}

/**
 * A packed texel holds a 2×2 block of the last two axes, and blocks follow in row-major order.
 * @param {Float32Array} texels @param {number[]} shape
 */
function fromBlocks(texels, shape) {
  const [rows, columns] = [1, 1, ...shape].slice(-2);
  const [blockRows, blockColumns] = [Math.ceil(rows / 2), Math.ceil(columns / 2)];
  const values = new Float32Array(sizeOf(shape));
  for (let at = 0, batch = 0; at < values.length; batch++) {
    for (let row = 0; row < rows; row++) {
      const start = 4 * (batch * blockRows + (row >> 1)) * blockColumns + 2 * (row & 1);
      for (let column = 0; column < columns; column++) {
        values[at++] = texels[start + 4 * (column >> 1) + (column & 1)];
      }
    }
  }
  return values;
}

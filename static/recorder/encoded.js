// Reads a float texture on a device that cannot, such as an iPhone with WebGL 1: a shader of ours
// writes each float's four bytes as a colour. All the state that it touches is put back.

// tf.js takes the first two.
const ATTRIBUTE = 7;
const VERTEX = "attribute vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }";
const FRAGMENT = `precision highp float;
uniform highp sampler2D source;
uniform vec3 sizeAndLane;

vec4 bytesOf(float value) {
  if (!(value < 1.0 || value > 0.0)) return vec4(0.0, 0.0, 192.0, 127.0);
  float size = abs(value), signBit = value < 0.0 ? 128.0 : 0.0;
  if (size < 1.17549435e-38) return vec4(0.0);
  if (size > 3.4028234e38) return vec4(0.0, 0.0, 128.0, signBit + 127.0);
  float exponent = clamp(floor(log2(size)), -126.0, 126.0);
  float scaled = size * exp2(-exponent);
  if (scaled < 1.0) { scaled *= 2.0; exponent -= 1.0; }
  if (scaled >= 2.0) { scaled *= 0.5; exponent += 1.0; }
  float fraction = (scaled - 1.0) * 8388608.0, biased = exponent + 127.0;
  return vec4(
    mod(fraction, 256.0),
    mod(floor(fraction / 256.0), 256.0),
    floor(fraction / 65536.0) + 128.0 * mod(biased, 2.0),
    signBit + floor(biased / 2.0));
}

void main() {
  vec4 texel = texture2D(source, gl_FragCoord.xy / sizeAndLane.xy);
  float lane = sizeAndLane.z;
  float value = lane < 0.5 ? texel.r : lane < 1.5 ? texel.g : lane < 2.5 ? texel.b : texel.a;
  gl_FragColor = bytesOf(value) / 255.0;
}`;

/** @type {WeakMap<object, {program: WebGLProgram, corners: WebGLBuffer}>} */
const tools = new WeakMap();

/**
 * Draws to the framebuffer that is bound.
 * @param {WebGLRenderingContext} gl @param {WebGLTexture} texture
 * @param {import("./texels.js").Layout} layout
 * @returns {Float32Array | null} Four to a texel.
 */
export function readEncoded(gl, texture, { width, height, lanes }) {
  const restore = saveState(gl);
  const target = gl.createTexture();
  try {
    const { program, corners } = tools.get(gl) ?? makeTools(gl);
    if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return null;
    gl.bindTexture(gl.TEXTURE_2D, target);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, width, height, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, target, 0);
    if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) !== gl.FRAMEBUFFER_COMPLETE) return null;
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.useProgram(program);
    const unit = gl.getParameter(gl.ACTIVE_TEXTURE) - gl.TEXTURE0;
    gl.uniform1i(gl.getUniformLocation(program, "source"), unit);
    gl.bindBuffer(gl.ARRAY_BUFFER, corners);
    gl.vertexAttribPointer(ATTRIBUTE, 2, gl.FLOAT, false, 0, 0);
    gl.enableVertexAttribArray(ATTRIBUTE);
    gl.viewport(0, 0, width, height);
    gl.scissor(0, 0, width, height);

    const texels = new Float32Array(4 * width * height);
    const floats = new Float32Array(width * height);
    for (let lane = 0; lane < lanes; lane++) {
      gl.uniform3f(gl.getUniformLocation(program, "sizeAndLane"), width, height, lane);
      gl.drawArrays(gl.TRIANGLES, 0, 3);
      gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(floats.buffer));
      for (let at = 0; at < floats.length; at++) texels[4 * at + lane] = floats[at];
    }
    return texels;
  } finally {
    gl.disableVertexAttribArray(ATTRIBUTE);
    restore();
    gl.deleteTexture(target);
  }
}

/** @param {WebGLRenderingContext} gl */
function saveState(gl) {
  const [program, buffer, texture, viewport, scissor] = [
    gl.CURRENT_PROGRAM, gl.ARRAY_BUFFER_BINDING, gl.TEXTURE_BINDING_2D, gl.VIEWPORT, gl.SCISSOR_BOX,
  ].map((name) => gl.getParameter(name));
  return () => {
    gl.useProgram(program);
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.viewport(viewport[0], viewport[1], viewport[2], viewport[3]);
    gl.scissor(scissor[0], scissor[1], scissor[2], scissor[3]);
  };
}

/** @param {WebGLRenderingContext} gl */
function makeTools(gl) {
  const made = { program: gl.createProgram(), corners: gl.createBuffer() };
  /** @param {number} type @param {string} source */
  const attach = (type, source) => {
    const shader = /** @type {WebGLShader} */ (gl.createShader(type));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(made.program, shader);
  };
  attach(gl.VERTEX_SHADER, VERTEX);
  attach(gl.FRAGMENT_SHADER, FRAGMENT);
  gl.bindAttribLocation(made.program, ATTRIBUTE, "corner");
  gl.linkProgram(made.program);
  gl.bindBuffer(gl.ARRAY_BUFFER, made.corners);
  gl.bufferData(gl.ARRAY_BUFFER, new Float32Array([-1, -1, 3, -1, -1, 3]), gl.STATIC_DRAW);
  tools.set(gl, made);
  return made;
}

// A network of MobileNet's form at half its width, as an app would run it on tf.js.
(function () {
  "use strict";
  const { tf } = self;
  const WIDTHS = [32, 64, 64, 128, 128, 256, 256, 256, 256, 256, 256, 512, 512];
  const HALVING = [1, 3, 5, 11];
  tf.env().set("SOFTWARE_WEBGL_ENABLED", true);

  let seed = 0;
  const random = (shape, inputs) =>
    tf.randomNormal(shape, 0, Math.sqrt(2 / inputs), "float32", ++seed);
  const picture = random([1, 224, 224, 3], 2);
  const first = random([3, 3, 3, 16], 27);
  const blocks = WIDTHS.map((width, index) => {
    const before = WIDTHS[index - 1] ?? 16;
    return {
      depthwise: random([3, 3, before, 1], 9),
      pointwise: random([1, 1, before, width], before),
      bias: random([width], 200),
      stride: HALVING.includes(index) ? 2 : 1,
    };
  });

  function network() {
    let x = picture.conv2d(first, 2, "same").relu6();
    for (const { depthwise, pointwise, bias, stride } of blocks) {
      x = x.depthwiseConv2d(depthwise, stride, "same").relu6();
      x = x.conv2d(pointwise, 1, "same").add(bias).relu6();
    }
    return x.mean([1, 2]).softmax();
  }

  self.infer = () => {
    if (tf.getBackend() !== "webgl") throw new Error("tf.js did not start WebGL");
    const start = performance.now();
    const scores = tf.tidy(() => Array.from(network().dataSync()));
    return { ms: performance.now() - start, scores };
  };
})();

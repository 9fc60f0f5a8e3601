// The shape of SSD MobileNet v1 at 300×300, a quarter as wide, with seeded weights.
function weights(shape, inputs) {
  return tf.randomNormal(shape, 0, Math.sqrt(2 / inputs));
}
function conv(x, size, depth, strides, activation) {
  const filter = weights([size, size, x.shape[3], depth], size * size * x.shape[3]);
  const bias = tf.randomUniform([depth], -0.1, 0.1);
  return tf.fused.conv2d({x, filter, strides, pad: 'same', bias, activation});
}
function separable(x, depth, strides) {
  const filter = weights([3, 3, x.shape[3], 1], 9);
  const depthwise = tf.fused.depthwiseConv2d({x, filter, strides, pad: 'same', activation: 'relu6'});
  return conv(depthwise, 1, depth, 1, 'relu6');
}
function extra(x, depth) {
  const narrowed = conv(x, 1, depth / 2, 1, 'relu6');
  return conv(narrowed, 3, depth, 2, 'relu6');
}
function heads(maps, values) {
  return maps.map((x, i) => conv(x, 1, (i ? 6 : 3) * values, 1, 'linear').reshape([1, -1, values]));
}

const image = tf.randomUniform([1, 300, 300, 3], -1, 1);
const stem = conv(image, 3, 8, 2, 'relu6');
const block1 = separable(stem, 16, 1);
const block2 = separable(block1, 32, 2);
const block3 = separable(block2, 32, 1);
const block4 = separable(block3, 64, 2);
const block5 = separable(block4, 64, 1);
const block6 = separable(block5, 128, 2);
const block7 = separable(block6, 128, 1);
const block8 = separable(block7, 128, 1);
const block9 = separable(block8, 128, 1);
const block10 = separable(block9, 128, 1);
const block11 = separable(block10, 128, 1);
const block12 = separable(block11, 256, 2);
const block13 = separable(block12, 256, 1);
const extra1 = extra(block13, 128);
const extra2 = extra(extra1, 64);
const extra3 = extra(extra2, 64);
const extra4 = extra(extra3, 32);

// 1,917 anchors, each with a box and a score for 21 classes.
const maps = [block11, block13, extra1, extra2, extra3, extra4];
const boxes = tf.concat(heads(maps, 4), 1);
const scores = tf.concat(heads(maps, 21), 1).sigmoid();
// @output boxes
// @output scores

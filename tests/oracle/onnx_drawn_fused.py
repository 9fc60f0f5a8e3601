"""Recipes for the nodes of the domain com.microsoft."""

import numpy as np

from tests.oracle.onnx_drawn import Fixed, model, recipe


def fused(op, /, *inputs, **attributes):
    return model(f"microsoft.{op}", 17, *inputs, **attributes)


@recipe
def fused_layers(d):
    (x, skip), (gamma, beta, bias) = d.floats(2, 2, 3, 8), d.floats(3, 8)
    ids, mask = d.ints(2, 3, low=0, high=4, dtype="int32"), np.int32([[1, 1, 0], [1, 1, 1]])
    words, places, segments = d.floats(3, 5, 8)
    return d.one(
        fused(d.one("Gelu", "FastGelu", "QuickGelu"), x),
        fused(d.one("BiasGelu", "FastGelu"), x, bias),
        fused("FusedMatMul", x, skip, alpha=0.3, **d.one({"transA": 1}, {"transB": 1})),
        fused("FusedMatMul", x, d.floats(8, 3, 4), transBatchA=1, transBatchB=1),
        fused("SkipLayerNormalization", x, skip, gamma, d.maybe(beta), d.maybe(bias), epsilon=1e-5),
        fused("SkipSimplifiedLayerNormalization", x, skip, gamma, epsilon=1e-5),
        fused(
            "EmbedLayerNormalization",
            ids,
            ids // 3,
            words,
            places,
            segments,
            gamma,
            beta,
            mask,
            outputs=2,
        ),
    )


@recipe
def fused_attention(d):
    q, k, v = d.floats(3, 2, 3, 8)
    mask = d.one(None, np.int32([2, 3]), np.int32([[1, 1, 0], [1, 0, 1]]))
    bias, added = d.maybe(d.floats(24)), d.maybe(d.floats(2, 2, 3, 3))
    shared = {"num_heads": 2, "unidirectional": d.maybe(1), "scale": d.maybe(0.3)}
    return d.one(
        fused("MultiHeadAttention", q, k, v, bias, mask, added, **shared),
        fused(
            "MultiHeadAttention",
            q,
            k,
            v,
            None,
            None,
            None,
            *d.floats(2, 2, 2, 2, 4),
            outputs=3,
            **shared,
        ),
        fused("Attention", q, d.floats(8, 24) / 3, d.floats(24), mask, None, added, **shared),
    )


@recipe
def rotary_attention(d):
    seen, length = d.one((0, 3), (4, 1), (2, 3))
    total, is_interleaved = seen + length, d.maybe(1)
    q, (k, v), caches = d.floats(1, length, 64), d.floats(2, 1, length, 32), d.floats(2, 9, 8)
    parts = d.one((q, k, v), (np.concatenate([q, k, v], 2), None, None))
    lengths, rotates = (np.int32([total - 1]), np.int32(total)), d.maybe(1)
    places = d.one(np.int64([seen]), d.ints(1, length, low=0, high=8))
    return d.one(
        fused("RotaryEmbedding", q, places, *caches, interleaved=is_interleaved),
        fused(
            *("GroupQueryAttention", *parts, *d.floats(2, 1, 2, seen, 16), *lengths),
            *(caches if rotates else ()),
            outputs=3,
            num_heads=4,
            kv_num_heads=2,
            do_rotary=rotates,
            rotary_interleaved=is_interleaved,
            local_window_size=d.maybe(2),
            softcap=d.maybe(2.0),
        ),
    )


@recipe
def fused_quantisation(d):
    def parameters():
        return d.scales(), d.ints(dtype="uint8")

    (a, b), x = d.ints(2, 1, 4, 5, 6, dtype="uint8"), d.floats(2, 3, 6)
    matrix, columns = d.ints(6, 4, low=-63, high=63, dtype="int8"), d.one((), (4,))
    scale, zero_point = d.scales(*columns), d.ints(*columns, low=-9, high=9, dtype="int8")
    layout = {"channels_last": d.one(0, 1)}
    return d.one(
        fused(d.one("QLinearAdd", "QLinearMul"), a, *parameters(), b, *parameters(), *parameters()),
        fused("QLinearSigmoid", a, *parameters(), *parameters()),
        fused("QLinearGlobalAveragePool", a, *parameters(), *parameters(), **layout),
        fused("QLinearAveragePool", a, *parameters(), *parameters(), kernel_shape=[2, 3], **layout),
        fused("DynamicQuantizeMatMul", x, matrix, scale, zero_point, d.maybe(d.floats(4))),
        fused("MatMulIntegerToFloat", a, matrix, d.scales(), scale, parameters()[1], zero_point),
    )


@recipe
def quantised_classifier(d):
    def parameters():
        return Fixed(d.scales()), Fixed(d.ints(dtype="uint8"))

    (a, b), is_transposed = d.ints(2, 3, 4, 6, dtype="uint8"), d.one(0, 1)
    matrix, columns = d.ints(6, 4, low=-63, high=63, dtype="int8"), d.one((), (4,))
    weights = matrix.T if is_transposed else matrix, d.scales(*columns), np.zeros(columns, np.int8)
    bias, axis = d.maybe(d.ints(4, low=-999, high=999, dtype="int32")), d.one(-1, 1)
    shares = Fixed(np.float32(1 / 256)), Fixed(np.uint8(0))
    requantised = d.one((), (d.scales() * 9, parameters()[1]))
    return d.one(
        fused("QLinearLeakyRelu", a, *parameters(), *parameters(), alpha=0.2),
        fused("QLinearSoftmax", a, *parameters(), *shares, axis=axis, opset=d.one(11, 13)),
        fused("QLinearConcat", *parameters(), a, *parameters(), b, *parameters(), axis=axis),
        fused("QGemm", a[0], *parameters(), *weights, bias, *requantised, transB=is_transposed),
    )


@recipe
def fused_conv(d):
    name, parameters = d.one(
        (d.one("Relu", "Sigmoid", "Tanh"), None),
        (d.one("Clip", "HardSigmoid"), [0.2, 0.6]),
        ("LeakyRelu", [0.1]),
    )
    inputs = d.floats(1, 4, 5, 5), d.floats(2, 2, 3, 3), d.maybe(d.floats(2))
    return fused("FusedConv", *inputs, group=2, activation=name, activation_params=parameters)


@recipe
def packed_table(d):
    bits, blocks = d.one(4, 8), d.one(2, 3)
    table, scales = d.ints(5, blocks * 2 * bits, dtype="uint8"), d.scales(5, blocks)
    zero_points = d.maybe(d.ints(5, -(-blocks * bits // 8), dtype="uint8"))
    inputs = table, d.ints(2, 3, low=-5, high=4), scales, zero_points
    return fused("GatherBlockQuantized", *inputs, bits=bits, block_size=16)


@recipe
def packed_weights(d):
    bits, width = d.one(4, 8), d.one(32, 40)
    blocks = -(-width // 16)
    packed = Fixed(d.ints(5, blocks, 2 * bits, dtype="uint8"))
    zero_points = d.maybe(Fixed(d.ints(5, -(-blocks * bits // 8), dtype="uint8")))
    inputs = d.floats(2, 3, width), packed, Fixed(d.scales(5, blocks)), zero_points
    return fused("MatMulNBits", *inputs, K=width, N=5, bits=bits, block_size=16)


@recipe
def quantised_lstm(d):
    ways = d.randint(1, 2)
    w, r = (Fixed(d.ints(ways, rows, 16, low=-63, high=63, dtype="int8")) for rows in (3, 4))
    columns = d.one((ways,), (ways, 16))
    parameters = Fixed(d.scales(*columns) / 5), Fixed(np.zeros(columns, np.int8))
    return fused(
        *("DynamicQuantizeLSTM", d.floats(5, 1, 3), w, r, d.floats(ways, 32), *[None] * 4),
        *parameters * 2,
        outputs=3,
        hidden_size=4,
        direction="forward" if ways == 1 else "bidirectional",
    )

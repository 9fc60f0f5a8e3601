"""Attention and rotary embeddings, in ONNX's own domain and in com.microsoft."""

import functools
import math

from playground.tensor.onnx.elements import UnsupportedError
from playground.tensor.onnx.nodes.shaping import padded
from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, call_many, concat, positions, tf, where
from playground.tensor.ops.arguments import Ints, require_rank


def _by_head(x: Value, heads: int) -> Value:
    """As [batch, heads, sequence, size]."""
    require_rank(x.node, "each of the queries, keys and values", 3, 4)
    if x.rank == 4:
        return x
    return x.reshape(*x.shape[:2], heads, x.shape[2] // heads).transpose(0, 2, 1, 3)


def _merged(x: Value) -> Value:
    batch, heads, length, size = x.shape
    return x.transpose(0, 2, 1, 3).reshape(batch, length, heads * size)


def _after(past: Value | None, x: Value) -> Value:
    return concat([past, x], 2) if past and past.size else x


def _shared_product(a: Value, b: Value, *, transposes: bool = False) -> Value:
    """Neighbouring heads of a share one of b."""
    grouped = a.reshape(a.shape[0], b.shape[1], -1, a.shape[3])
    product = tf.matMul(grouped, b, False, transposes)
    return product.reshape(*a.shape[:3], product.shape[3])


def _scores(q: Value, k: Value, scale: float | None) -> Value:
    return _shared_product(q, k, transposes=True) * (scale or 1 / math.sqrt(q.shape[3]))


def _soft_capped(scores: Value, cap: float) -> Value:
    return tf.tanh(scores / cap) * cap if cap else scores


def _leads(scores: Value, offset: Value | int) -> Value:
    """How far each key lies after each query, where the first query stands at `offset`."""
    queries, keys = scores.shape[2:]
    return positions(keys) - (positions(queries).reshape(queries, 1) + offset)


@node("Attention")
def attention(
    q: Value,
    k: Value,
    v: Value,
    attn_mask: Value | None = None,
    past_key: Value | None = None,
    past_value: Value | None = None,
    nonpad_kv_seqlen: Value | None = None,
    *,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    scale: float | None = None,
    softcap: float = 0,
    is_causal: bool = False,
    left_window_size: int = -1,
    right_window_size: int = -1,
    qk_matmul_output_mode: int = 0,
) -> list[Value]:
    keys = _after(past_key, _by_head(k, kv_num_heads))
    values = _after(past_value, _by_head(v, kv_num_heads))
    raw = _scores(_by_head(q, q_num_heads), keys, scale)
    capped, total = _soft_capped(raw, softcap), keys.shape[2]
    offset: Value | int = past_key.shape[2] if past_key else 0
    allowed = []
    if nonpad_kv_seqlen:
        lengths = nonpad_kv_seqlen.along(0, 4)
        offset = offset if past_key else lengths - raw.shape[2]
        allowed.append(positions(total) < lengths)
    if is_causal or right_window_size >= 0:
        allowed.append(_leads(raw, offset) <= (0 if is_causal else right_window_size))
    if left_window_size >= 0:
        allowed.append(_leads(raw, offset) >= -left_window_size)
    biases = [where(each, 0, -math.inf) for each in allowed]
    if attn_mask:
        given = where(attn_mask, 0, -math.inf) if attn_mask.dtype == "bool" else attn_mask
        margins = [(0, 0)] * (given.rank - 1) + [(0, total - given.shape[-1])]
        biases.append(padded(given.cast("float32"), margins, -math.inf))
    biased, weights = capped, tf.softmax(capped)
    if biases:
        bias = functools.reduce(tf.add, biases)
        biased, sees_nothing = capped + bias, tf.all(bias.equals(-math.inf), -1, True)
        weights = where(sees_nothing, 0, tf.softmax(where(sees_nothing, 0, biased)))
    result = _shared_product(weights, values)
    stages = raw, capped, biased, weights
    return [_merged(result) if q.rank == 3 else result, keys, values, stages[qk_matmul_output_mode]]


def _visible(mask: Value, scores: Value) -> Value:
    """From each sequence's length, or from a one for each key that counts."""
    if mask.shape == scores.shape[:1]:
        return positions(scores.shape[3]) < mask.along(0, 4)
    if mask.rank not in (2, 3):
        raise UnsupportedError("its mask has a form that is not supported")
    return mask.reshape(mask.shape[0], 1, -1, mask.shape[-1]) > 0


@node("microsoft.MultiHeadAttention")
def multi_head_attention(
    query: Value,
    key: Value | None = None,
    value: Value | None = None,
    bias: Value | None = None,
    key_padding_mask: Value | None = None,
    attention_bias: Value | None = None,
    past_key: Value | None = None,
    past_value: Value | None = None,
    *,
    num_heads: int,
    scale: float | None = None,
    mask_filter_value: float = -10000,
    unidirectional: bool = False,
) -> list[Value]:
    if not (key and value):
        raise UnsupportedError("its queries, keys and values are packed")
    parts = [query, key, value]
    if bias:
        widths = query.shape[2], query.shape[2], -1
        pairs = zip(parts, call_many("split", bias, widths), strict=True)
        parts = [part + added if part.rank == 3 else part for part, added in pairs]
    q, k, v = (_by_head(part, num_heads) for part in parts)
    k, v = _after(past_key, k), _after(past_value, v)
    scores = _scores(q, k, scale).plus(attention_bias)
    if key_padding_mask:
        scores = scores + where(_visible(key_padding_mask, scores), 0, mask_filter_value)
    if unidirectional:
        scores = where(_leads(scores, past_key.shape[2] if past_key else 0) > 0, -math.inf, scores)
    return [_merged(tf.matMul(tf.softmax(scores), v)), k, v]


@node("microsoft.Attention")
def projected_attention(
    x: Value,
    weights: Value,
    bias: Value | None = None,
    mask_index: Value | None = None,
    past: Value | None = None,
    attention_bias: Value | None = None,
    *,
    num_heads: int,
    qkv_hidden_sizes: Ints = (),
    scale: float | None = None,
    mask_filter_value: float = -10000,
    unidirectional: bool = False,
) -> list[Value]:
    projected = tf.matMul(x, weights).plus(bias)
    q, k, v = call_many("split", projected, qkv_hidden_sizes or 3, 2)
    past_key, past_value = call_many("unstack", past) if past else (None, None)
    result, *present = multi_head_attention(
        *(q, k, v, None, mask_index, attention_bias, past_key, past_value),
        num_heads=num_heads,
        scale=scale,
        mask_filter_value=mask_filter_value,
        unidirectional=unidirectional,
    )
    return [result, tf.stack(tuple(present))] if k.shape == v.shape else [result]


@node("microsoft.GroupQueryAttention")
def group_query_attention(
    query: Value,
    key: Value | None,
    value: Value | None,
    past_key: Value | None,
    past_value: Value | None,
    seqlens_k: Ints,
    total_sequence_length: int,
    cos_cache: Value | None = None,
    sin_cache: Value | None = None,
    *,
    num_heads: int,
    kv_num_heads: int,
    scale: float | None = None,
    softcap: float = 0,
    local_window_size: int = -1,
    do_rotary: bool = False,
    rotary_interleaved: bool = False,
) -> list[Value]:
    seen, total = past_key.shape[2] if past_key else 0, total_sequence_length
    if {seen + query.shape[1], *(last + 1 for last in seqlens_k)} != {total}:
        raise UnsupportedError("its sequences are padded, or its cache has room to spare")
    if key and value:
        q, k, v = _by_head(query, num_heads), *(_by_head(x, kv_num_heads) for x in (key, value))
    else:
        counts = num_heads, kv_num_heads, kv_num_heads
        q, k, v = call_many("split", _by_head(query, sum(counts)), counts, 1)
    if do_rotary and cos_cache and sin_cache:
        cos, sin = cos_cache.narrow(0, seen, total), sin_cache.narrow(0, seen, total)
        q, k = (_rotated(x, cos, sin, is_interleaved=rotary_interleaved) for x in (q, k))
    result, keys, values, _ = attention(
        *(q, k, v, None, past_key, past_value),
        scale=scale,
        softcap=softcap,
        is_causal=True,
        left_window_size=max(local_window_size - 1, -1),
    )
    return [_merged(result), keys, values]


def _rotated(x: Value, cos: Value, sin: Value, *, is_interleaved: bool) -> Value:
    """Turns a pair along the last axis by each angle, and leaves the rest as they are."""
    count, size = cos.shape[-1], x.shape[-1]
    turned = x.narrow(-1, 0, 2 * count)
    pairs, axis = ((count, 2), 2) if is_interleaved else ((2, count), 1)
    parts = call_many("unstack", turned.reshape(-1, *pairs), axis)
    first, second = (part.reshape(*x.shape[:-1], count) for part in parts)
    parts = [first * cos - second * sin, first * sin + second * cos]
    turned = tf.stack(tuple(part.reshape(-1, count) for part in parts), axis).reshape(*turned.shape)
    return turned if 2 * count == size else concat([turned, x.narrow(-1, 2 * count, size)], -1)


@node("RotaryEmbedding")
def rotary_embedding(
    x: Value,
    cos_cache: Value,
    sin_cache: Value,
    position_ids: Value | None = None,
    *,
    interleaved: bool = False,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> Value:
    heads = _by_head(x, num_heads or x.shape[-1] // (2 * cos_cache.shape[-1]))
    count = (rotary_embedding_dim or heads.shape[3]) // 2
    by_token = (
        tf.gather(each, position_ids) if position_ids else each for each in (cos_cache, sin_cache)
    )
    cos, sin = (tf.expandDims(each, 1).narrow(3, 0, count) for each in by_token)
    result = _rotated(heads, cos, sin, is_interleaved=interleaved)
    return _merged(result) if x.rank == 3 else result


@node("microsoft.RotaryEmbedding")
def rotary_embedding_from(
    x: Value,
    position_ids: Value,
    cos_cache: Value,
    sin_cache: Value,
    *,
    interleaved: bool = False,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1,
) -> Value:
    """A single position is that of the first token."""
    if scale != 1:
        raise UnsupportedError("it has a scale")
    if position_ids.size == 1:
        position_ids = position_ids.reshape(1, 1) + positions(x.shape[-2])
    return rotary_embedding(
        *(x, cos_cache, sin_cache, position_ids),
        interleaved=interleaved,
        num_heads=num_heads,
        rotary_embedding_dim=rotary_embedding_dim,
    )

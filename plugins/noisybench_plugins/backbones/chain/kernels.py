"""The CRF's inner loops.

Sentences come in blocks of 16, side by side. A position is one step along a block: 16 tokens, one in each lane of a
vector. A token's scores are the sum of some rows of a table, which `rows[position, :, lane]` names, and of some
single weights.

Work arrays hold one block. They have a vector for each label at each position, and `width` vectors to a position.
"""

from typing import NamedTuple

import numpy as np

from noisybench_plugins.backbones.chain.edges import Edges
from noisybench_plugins.backbones.chain.rows import Singles, add_singles, collect_singles, gather, scatter
from noisybench_plugins.backbones.chain.simd import (
    LANES,
    add_to,
    exp,
    kernel,
    load,
    maximum,
    repeat,
    step,
    store,
    total,
    where_equal,
)

POSITIONS_PER_FLUSH = 512
"""Sums over more positions than this would lose too much in float32."""
Array = np.ndarray


class Chain(NamedTuple):
    """Block k has the positions `range(blocks[k], blocks[k + 1])`. `values` has a vector for each edge.

    A noise channel may give each token transitions of its own. `links[position, 0, lane]` then names the row of
    `link_values` with the edges that lead to that token, and `values` is refilled at each position.
    """

    blocks: Array
    rows: Array
    table: Array
    singles: Singles
    values: Array
    links: Array
    link_values: Array


@step
def _score(chain: Chain, position: int, scores: Array, here: int) -> None:
    gather(chain.table, chain.rows, position, scores, here)
    add_singles(chain.singles, position, scores, here)


@step
def _follow_links(chain: Chain, position: int) -> None:
    """Set the edges' values for the step into this position."""
    if len(chain.link_values) > 1:
        gather(chain.link_values, chain.links, position, chain.values, np.intp(0))


@step
def _flush(pairs: Array, links: Array, position: int, pair_sums: Array) -> None:
    for lane in range(LANES):
        link = links[position, 0, lane]
        for edge in range(pair_sums.shape[1]):
            pair_sums[link, edge] += pairs[edge, lane]
            pairs[edge, lane] = 0


@kernel
def forward_backward(
    chain: Chain,
    edges: Edges,
    truths: Array,
    weights: Array,
    work: tuple[Array, Array, Array],
    scales: Array,
    sink_rows: Array,
    sink: Array,
    pair_sums: Array,
) -> float:
    """Add each token's weight × (marginals − one-hot truth) to the rows of `sink` that `sink_rows` names.

    An edge's value is exp(its weight), less the constant 1 where its target `has_rest`. Afterwards `pair_sums` ×
    exp(weight) are the expected counts by [link, edge], and the result plus Σ weight × log(scales) is
    Σ weight × (log Z − the true labels' token scores). Past a sentence's end, the tokens' weights are 0.
    """
    blocks, values, (emitted, alpha, pairs) = chain.blocks, chain.values, work
    labels, width = len(edges.has_rest), chain.table.shape[1]
    zero, one, loss = repeat(0.0), repeat(1.0), 0.0
    for block in range(len(blocks) - 1):
        begin, end = blocks[block], blocks[block + 1]

        # Forward. A position's `alpha` sums to its scale, and is divided by that only where it is read.
        shrink = one
        for position in range(begin, end):
            here, truth = (position - begin) * width, load(truths, position)
            _score(chain, position, emitted, here)
            _follow_links(chain, position)
            top, true_score = load(emitted, here), zero
            for label in range(labels):
                top = maximum(top, load(emitted, here + label))
                true_score = true_score + where_equal(truth, np.float32(label), load(emitted, here + label))
            loss += total(load(weights, position) * (top - true_score))
            scale = zero
            for label in range(labels):
                reach = one
                if position > begin:
                    inflow = zero
                    for k in range(edges.in_starts[label], edges.in_starts[label + 1]):
                        edge = edges.inward[k]
                        inflow = inflow + load(alpha, here - width + np.intp(edges.sources[edge])) * load(values, edge)
                    reach = inflow * shrink + edges.has_rest[label]
                emission = exp(load(emitted, here + label) - top)
                store(emitted, here + label, emission)
                store(alpha, here + label, reach * emission)
                scale = scale + reach * emission
            store(scales, position, scale)
            shrink = one / scale

        # Backward. `emitted` becomes what flows back from each label, and `rest` is that flow through the constant.
        rest, weight_after, undrift = zero, zero, one
        for position in range(end - 1, begin - 1, -1):
            here, truth, weight = (position - begin) * width, load(truths, position), load(weights, position)
            shrink = one / load(scales, position)
            # At a sentence's last token, `beta` starts as its weight. So all that follows from it is weighted.
            ending, through_constant = weight - weight_after, rest
            rest, mass = zero, zero
            for label in range(labels):
                share, beta = load(alpha, here + label) * shrink, through_constant
                if position < end - 1:
                    for edge in range(edges.out_starts[label], edges.out_starts[label + 1]):
                        onward = load(emitted, here + width + np.intp(edges.targets[edge]))
                        beta = beta + onward * load(values, edge)
                        add_to(pairs, edge, onward * share)
                beta = beta * undrift + ending
                mass = mass + share * beta
                onward = load(emitted, here + label) * shrink * beta
                store(emitted, here + label, onward)
                rest = rest + onward * edges.has_rest[label]
                # Marginal minus truth, token by token: subtracting two large float32 sums would lose the gradient.
                store(alpha, here + label, share * beta - where_equal(truth, np.float32(label), weight))
            # The marginals should sum to the weight. Along a sentence, rounding would carry them away from it.
            if_unweighted = where_equal(weight, zero, one)
            undrift, weight_after = (weight + if_unweighted) / (mass + if_unweighted), weight
            collect_singles(alpha, here, chain.singles, position)
            scatter(alpha, here, sink_rows, position, sink)
            is_the_last_step = position == blocks[-2]
            if len(chain.link_values) > 1 or position % POSITIONS_PER_FLUSH == 0 or is_the_last_step:
                _flush(pairs, chain.links, min(position + 1, end - 1), pair_sums)
            _follow_links(chain, position)
    return loss


@kernel
def viterbi(chain: Chain, edges: Edges, transitions: Array, lengths: Array, best: Array, paths: Array) -> None:
    """Fill `paths[position, lane]` with the labels of the best sequences.

    An edge's value is its weight, which is above 0 where its target `has_rest`. `transitions` has all weights, by
    [link, to, from], and `lengths` each sentence's length, by [block, lane].
    """
    blocks, values, links = chain.blocks, chain.values, chain.links
    labels, width = len(edges.has_rest), chain.table.shape[1]
    for block in range(len(blocks) - 1):
        begin, end = blocks[block], blocks[block + 1]

        # A position's `best` has a maximum of 0, which is thus what the constant offers to the next.
        for position in range(begin, end):
            here = (position - begin) * width
            _score(chain, position, best, here)
            _follow_links(chain, position)
            top = repeat(-np.inf)
            for label in range(labels):
                if position > begin:
                    reach = repeat(0.0 if edges.has_rest[label] else -np.inf)
                    for k in range(edges.in_starts[label], edges.in_starts[label + 1]):
                        edge = edges.inward[k]
                        before = load(best, here - width + np.intp(edges.sources[edge]))
                        reach = maximum(reach, before + load(values, edge))
                    add_to(best, here + label, reach)
                top = maximum(top, load(best, here + label))
            for label in range(labels):
                store(best, here + label, load(best, here + label) - top)

        for position in range(end - 1, begin - 1, -1):
            here = (position - begin) * width
            for lane in range(LANES):
                goes_on, highest = position + 1 - begin < lengths[block, lane], -np.inf
                for label in range(labels):
                    score = best[(here + label) * LANES + lane]
                    if goes_on:
                        score += transitions[links[position + 1, 0, lane], paths[position + 1, lane], label]
                    if score > highest:
                        highest, paths[position, lane] = score, label

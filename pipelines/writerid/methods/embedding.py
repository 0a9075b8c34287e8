"""The embedding: stroke descriptors, pooled by VLAD, whitened across pages, compared by cosine."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from writerid.errors import UsageError
from writerid.methods.base import Encodings, Measure, Method, Model
from writerid_core.arrays import Floats, Ints
from writerid_core.blocks import Blocks
from writerid_core.features.strokes import DESCRIPTOR_SIZE, direction_grids, trace_outline
from writerid_core.ink.page import Ink
from writerid_core.matching.cosine import cosine_distances, quantise, unit_rows
from writerid_core.models.vlad import Vocabulary, aggregate, fit_vocabulary
from writerid_core.models.whitening import Whitening, fit_whitening, whiten

_CELLS = (3.5, 6.0)
_DIMENSIONS = 64
_CLUSTERS = 128
_MOST_DESCRIPTORS = 16_000
_VOCABULARY_PAGES = 128
_VOCABULARY_DESCRIPTORS = 48_000


class Cosine(Measure):
    def distances(self, queries: Ints, references: Ints) -> Floats:
        return cosine_distances(queries, references)


@dataclass(frozen=True)
class Embedding(Method):
    """1,024 bytes for each page."""

    name = "embedding"
    version = 1
    depends_on = ("seed",)
    sample_pages = 3072

    def fit(self, sample: Blocks[Sequence[Ink]]) -> tuple[Model, Blocks[Encodings]]:
        seed = self.settings.seed
        drawn = sample.map(_draw_descriptors, sum(sample.gather(len)), seed)
        vocabularies = drawn.together(_fit_vocabularies, seed)
        vectors = sample.map(_page_vectors, vocabularies)
        whitening = vectors.together(_fit_whitening, seed)
        model = {f"whitening_{name}": array for name, array in whitening._asdict().items()}
        for name, arrays in zip(Vocabulary._fields, zip(*vocabularies, strict=True), strict=True):
            model[f"vocabulary_{name}"] = np.stack(arrays)
        return model, vectors.map(_encodings, whitening)

    def encode(self, inks: Sequence[Ink], model: Model) -> Ints:
        return _encodings(_page_vectors(inks, _vocabularies(model)), _whitening(model))

    def measure(self, model: Model, features: str | None, metric: str | None) -> Measure:
        if features is not None or metric not in (None, "cosine"):
            raise UsageError("--features and --metric apply only to --method histograms")
        return Cosine()

    def pool(self, encodings: Encodings) -> Ints:
        return quantise(unit_rows(np.asarray(encodings)).sum(axis=0, keepdims=True))


def _vocabularies(model: Model) -> list[Vocabulary]:
    stacks = (model[f"vocabulary_{name}"] for name in Vocabulary._fields)
    return [Vocabulary(*arrays) for arrays in zip(*stacks, strict=True)]


def _whitening(model: Model) -> Whitening:
    return Whitening(*(model[f"whitening_{name}"] for name in Whitening._fields))


def _draw_descriptors(inks: Sequence[Ink], pages: int, seed: int) -> Floats:
    drawn = [np.empty((len(_CELLS), 0, DESCRIPTOR_SIZE), np.float32)]
    stride = -(-pages // _VOCABULARY_PAGES)
    for index in range(0, len(inks), stride):
        ink = inks[index]
        outline = trace_outline(ink.mask, ink.scale)
        random = np.random.default_rng([seed, zlib.crc32(outline.sources[:64].tobytes())])
        chosen = random.permutation(len(outline.points))[
            : _VOCABULARY_DESCRIPTORS * stride // pages
        ]
        drawn.append(np.stack([direction_grids(outline, chosen, cell) for cell in _CELLS]))
    return np.concatenate(drawn, axis=1)


def _fit_vocabularies(blocks: list[Floats], seed: int) -> list[Vocabulary]:
    drawn = np.concatenate(blocks, axis=1)
    if not drawn.size:
        drawn = np.zeros((len(_CELLS), 1, DESCRIPTOR_SIZE), np.float32)
    return [fit_vocabulary(rows, _DIMENSIONS, _CLUSTERS, seed) for rows in drawn]


def _page_vectors(inks: Sequence[Ink], vocabularies: list[Vocabulary]) -> Ints:
    vectors = np.empty((len(inks), len(_CELLS) * _CLUSTERS * _DIMENSIONS), np.int8)
    for vector, ink in zip(vectors, inks, strict=True):
        outline = trace_outline(ink.mask, ink.scale)
        count = len(outline.points)
        chosen = np.arange(0, count, max(2, -(-count // _MOST_DESCRIPTORS)))
        parts = [
            aggregate(direction_grids(outline, chosen, cell), vocabulary).ravel()
            for cell, vocabulary in zip(_CELLS, vocabularies, strict=True)
        ]
        vector[:] = quantise(unit_rows(np.stack(parts)).ravel())
    return vectors


def _fit_whitening(blocks: list[Ints], seed: int) -> Whitening:
    return fit_whitening(np.concatenate(blocks), seed)


def _encodings(vectors: Ints, whitening: Whitening) -> Ints:
    return quantise(whiten(vectors, whitening))

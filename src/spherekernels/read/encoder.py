"""Texts as unit vectors, by a sentence encoder that runs on this machine."""

import hashlib
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.base.threads import slices, thread_count
from spherekernels.read.options import USUAL_ENCODER, spell
from spherekernels.read.tables.samples import Samples

_NETWORKS = ("onnx/model.onnx", "model.onnx")
_WANTED = ["*.json", "*model.onnx", "*model.onnx_data"]
_SETTINGS = ("sentence_bert_config.json", "1_Pooling/config.json", "modules.json")
# An ONNX copy often lacks these files, and names its original. This spares the usual one a visit.
_LIMITS = {"sentence-transformers/all-MiniLM-L6-v2": 256}
_POOLINGS = {
    "mean_tokens": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.mean(axis=1),
    "cls_token": lambda tokens: tokens[:, 0],
    "max_tokens": lambda tokens: tokens.max(axis=1),
    "lasttoken": lambda tokens: tokens[:, -1],
}
_TOKENS_PER_BATCH, _TEXTS_PER_BLOCK, _SECONDS_PER_REPORT = 2048, 10_000, 3


class TextEncoder(TransformerMixin, BaseEstimator):
    """Turns texts into unit vectors, with a pretrained model in ONNX form. It learns nothing.

    It needs the extra `encoder`. A hub's model is downloaded once; no text leaves the machine.

    Parameters
    ----------
    model : str or path
        A name on the Hugging Face hub, or a folder, with tokenizer.json and onnx/model.onnx. Its
        own pooling and length limit apply; where it states no pooling, the tokens' mean.
    n_jobs : int or None
        Threads; None means the cores given to this process.
    verbose : bool
        Report progress on standard error.

    Attributes
    ----------
    checksum_ : str
        The SHA-256 of all that decides the vectors: network, tokenizer, pooling and limit.
    max_tokens_ : int
        The length at which a text is cut.
    n_cut_ : int
        How many texts the last `transform` cut.

    References
    ----------
    Reimers and Gurevych (2019), Sentence-BERT, EMNLP.

    Examples
    --------
    >>> encoder = TextEncoder("Xenova/all-MiniLM-L6-v2")
    >>> encoder.fit_transform(["Where is my card?"]).shape  # doctest: +SKIP
    (1, 384)
    """

    def __init__(
        self, model: str | Path = USUAL_ENCODER, n_jobs: int | None = None, verbose: bool = False
    ) -> None:
        self.model = model
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Find or download the model. It ignores the texts."""
        try:
            import huggingface_hub  # noqa: F401
            import onnxruntime  # noqa: F401
            import tokenizers  # noqa: F401
        except ImportError as error:
            raise InputError(
                f'An encoder needs {error.name}. Run: pip install "spherekernels[encoder]"'
            ) from None
        self._files = files = _Files.of(str(self.model))
        digest = hashlib.sha256(f"{files.pooling} {files.limit}".encode())
        for path in (files.tokenizer, *sorted(files.network.parent.glob("model.onnx*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        self.checksum_, self.max_tokens_ = digest.hexdigest(), files.limit
        return self

    def transform(self, X: Any) -> Array:
        """Return a unit vector for each text. A blank one gets zeros."""
        codes, texts = pd.factorize(_checked_texts(X))
        tokenizer, network = self._opened()
        pool, cut = _POOLINGS[self._files.pooling], []
        parts: dict[int, Array] = {}
        wanted, said = {one.name for one in network.get_inputs()}, time.monotonic()
        for block in slices(len(texts), _TEXTS_PER_BLOCK):
            own = _tokens(tokenizer, texts[block], self.max_tokens_)
            longer = _tokens(tokenizer, texts[block], self.max_tokens_ + 1)
            cut += [len(ids) > self.max_tokens_ for ids in longer]
            for rows in _batches(own):
                ids = np.array([own[row] for row in rows], np.int64)
                given = {"input_ids": ids, "attention_mask": 1 + 0 * ids, "token_type_ids": 0 * ids}
                found = network.run(None, {name: given[name] for name in given.keys() & wanted})[0]
                parts |= dict(zip(block.start + rows, pool(found), strict=True))
                if self.verbose and time.monotonic() > said + _SECONDS_PER_REPORT:
                    print(f"encoded {len(parts):,} of {len(texts):,} texts", file=sys.stderr)
                    said = time.monotonic()
        vectors = np.array([parts[row] for row in range(len(texts))], np.float64)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        vectors[[not text for text in texts]] = 0
        self.n_cut_ = int(np.array(cut)[codes].sum())
        return vectors[codes]

    def _opened(self) -> tuple[Any, Any]:
        files = self._files if hasattr(self, "_files") else self.fit()._files
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count(self.n_jobs)
        try:
            tokenizer = Tokenizer.from_file(str(files.tokenizer))
            tokenizer.padding = None
            network = onnxruntime.InferenceSession(files.network, options, ["CPUExecutionProvider"])
        except Exception as error:  # neither library has a class for its errors
            raise InputError(f"The encoder {self.model} is damaged. Fetch it again.") from error
        return tokenizer.compile(), network


def _tokens(tokenizer: Any, texts: Array, limit: int) -> list[list[int]]:
    from tokenizers import Truncation

    return [one.ids for one in tokenizer.encode_batch(list(texts), truncation=Truncation(limit))]


def _batches(tokens: list[list[int]]) -> Iterator[Array]:
    """Yield rows of one length. They need no padding, so that none depends on the others."""
    for length, rows in pd.Series(tokens).groupby(list(map(len, tokens))).indices.items():
        yield from (rows[at] for at in slices(len(rows), _TOKENS_PER_BATCH // (length + 1) + 1))


def encoded(samples: Samples, model: str, checksum: str | None = None) -> tuple[Samples, str]:
    """Return the documents as vectors, and the encoder's checksum, which must be the given one."""
    if samples.texts is None:
        raise InputError(
            f"It holds no texts for {spell('encoder')}. Name their column with {spell('keep')}."
        )
    blank = [i for i, text in enumerate(samples.texts) if not text.strip()]
    if checksum is None and len(blank) < len(samples.ids):  # of new rows, each gets an answer
        samples = samples.without(blank, "with no text")
    encoder = TextEncoder(model, verbose=True).fit()
    if checksum not in (None, encoder.checksum_):
        raise InputError(
            f"The encoder {model} is not the one that the model was trained with: its checksum "
            f"starts {encoder.checksum_[:8]}, not {checksum!s:.8}. Name that one with --encoder."
        )
    X = encoder.transform(samples.texts)
    note = (
        f"Each text became a vector, by the encoder {Path(model).name}, and no word was counted. "
        f"{encoder.n_cut_:,} of {len(X):,} were cut at {encoder.max_tokens_} tokens."
    )
    columns = [f"dimension {j + 1}" for j in range(X.shape[1])]
    return replace(samples, X=X, columns=columns).noting(note), encoder.checksum_


@dataclass(frozen=True)
class _Files:
    network: Path
    tokenizer: Path
    pooling: str
    limit: int

    @classmethod
    def of(cls, model: str) -> Self:
        is_local = Path(model).is_dir()
        folder = Path(model) if is_local else _fetched(model, _WANTED, _NETWORKS[0])
        network = next((folder / name for name in _NETWORKS if (folder / name).is_file()), None)
        if network is None or not (folder / "tokenizer.json").is_file():
            raise InputError(
                f"The encoder {model} lacks tokenizer.json or onnx/model.onnx. Name a copy in ONNX "
                f"form, such as {USUAL_ENCODER}."
            )
        config, home = _settings(folder / "config.json"), folder
        origin = config.get("_name_or_path", "")
        if not (is_local or origin in _LIMITS or (folder / _SETTINGS[0]).is_file()):
            with suppress(InputError):
                home = _fetched(origin, list(_SETTINGS), _SETTINGS[0])
        stated, pooling, modules = (_settings(home / name) for name in _SETTINGS)
        modes = [key.removeprefix("pooling_mode_") for key, on in pooling.items() if on is True]
        modes = [mode for mode in modes if mode != "include_prompt"] or ["mean_tokens"]
        if modes[1:] or modes[0] not in _POOLINGS or re.search(r"\bDense\b", str(modules)):
            raise InputError(f"The encoder {model} has layers after its pooling. Choose another.")
        limit = stated.get("max_seq_length") or _LIMITS.get(origin)
        longest = _settings(folder / "tokenizer_config.json").get("model_max_length", 512)
        limit = limit or min(longest, config.get("max_position_embeddings", 512))
        return cls(network, folder / "tokenizer.json", modes[0], int(limit))


def _fetched(name: str, patterns: list[str], needed: str) -> Path:
    """Return the hub's folder in its local cache. Only what is not there is asked for."""
    from huggingface_hub import snapshot_download

    for is_offline in (True, False):
        with suppress(Exception):  # the hub's errors are of many unrelated classes
            folder = snapshot_download(name, allow_patterns=patterns, local_files_only=is_offline)
            if not is_offline or Path(folder, needed).is_file():
                return Path(folder)
    raise InputError(
        f"The encoder {name!r} is no folder, and could not be downloaded from the hub. Check "
        "its name and the network, or download it elsewhere and name its folder."
    )


def _settings(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _checked_texts(X: Any) -> Array:
    texts = np.asarray(X, dtype=object)
    texts = texts[:, 0] if texts.shape[1:] == (1,) else texts
    if texts.ndim != 1 or not len(texts):
        raise InputError("Give the encoder a list of texts, or one column of them.")
    if odd := [row for row, text in enumerate(texts) if not isinstance(text, str)]:
        raise InputError(f"Row {odd[0]} (counting from 0) is {texts[odd[0]]!r}, and no text.")
    return np.array([text.strip().encode(errors="replace").decode() for text in texts], object)

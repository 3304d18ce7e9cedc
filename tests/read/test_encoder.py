"""The text encoder, with the usual model from the hub. Without a network these tests skip."""

import json
import shutil
import sys

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from tokenizers import Tokenizer

from spherekernels import SphereSVC, TextEncoder, load_model, read_dataset
from spherekernels.base.errors import InputError
from spherekernels.study.saved_model import SavedModel

TEXTS = ["Where is my card?", "My card has not arrived.", "Bake the bread for an hour."]


@pytest.fixture(scope="module")
def encoder():
    try:
        return TextEncoder().fit()
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def folder(encoder, tmp_path):
    """The usual model as a folder of the user's own."""
    source, home = encoder._files.tokenizer.parent, tmp_path / "encoder"
    for name in ("tokenizer.json", "config.json"):
        (home / "onnx").mkdir(exist_ok=True, parents=True)
        shutil.copy(source / name, home)
    (home / "onnx/model.onnx").symlink_to(encoder._files.network)
    return home


def tokens_of(encoder, text):
    tokenizer = Tokenizer.from_file(str(encoder._files.tokenizer))
    tokenizer.padding = None
    ids = np.array([tokenizer.compile().encode(text).ids])
    given = {"input_ids": ids, "attention_mask": 1 + 0 * ids, "token_type_ids": 0 * ids}
    return onnxruntime.InferenceSession(encoder._files.network).run(None, given)[0][0]


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-6)


def test_a_vector_is_the_mean_of_the_tokens_whatever_else_is_encoded(encoder):
    X = encoder.transform([*TEXTS, " ", TEXTS[0]])
    assert X[0] == unit(tokens_of(encoder, TEXTS[0]).mean(axis=0))
    assert (X[0] @ X[1] > 0.5 > X[0] @ X[2], X[3].any(), list(X[4])) == (True, False, list(X[0]))


def test_texts_are_cut_at_the_model_s_own_limit_and_counted(encoder):
    X = encoder.transform(["word " * 253 + end for end in ("cat", "dog", "cat dog", "cat fish")])
    assert (encoder.max_tokens_, encoder.n_cut_) == (256, 2)
    assert X[0] == unit(X[2]) != X[1].tolist()


def test_a_folder_s_own_pooling_is_followed_and_changes_the_checksum(encoder, folder):
    assert TextEncoder(folder).fit().checksum_ == encoder.checksum_
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    other = TextEncoder(folder).fit()
    assert other.transform(TEXTS[:1])[0] == unit(tokens_of(encoder, TEXTS[0])[0])
    assert other.checksum_ != encoder.checksum_


def test_a_model_encodes_new_texts_and_refuses_another_encoder(folder, tmp_path):
    things = {"fruit": "apples pears plums figs limes", "pet": "dogs cats puppies rabbits hamsters"}
    rows = [
        (k, f"{say} {w}")
        for k, ws in things.items()
        for w in ws.split()
        for say in ("I like", "Buy two")
    ]
    data = read_dataset(pd.DataFrame(rows, columns=["class", "text"]), encoder=folder)
    SavedModel(SphereSVC().fit(data.X, data.y), data.columns, data.recipe).save(tmp_path / "m.npz")
    model, new = (
        load_model(tmp_path / "m.npz"),
        pd.DataFrame({"text": ["fresh mangoes", "a kitten"]}),
    )
    assert list(model.predict(new).predicted) == ["fruit", "pet"]
    moved = folder.rename(tmp_path / "moved")
    assert list(model.predict(new, encoder=moved).predicted) == ["fruit", "pet"]
    (moved / "sentence_bert_config.json").write_text('{"max_seq_length": 8}')
    with pytest.raises(InputError, match="is not the one that the model was trained with"):
        model.predict(new, encoder=moved)


def test_blank_texts_are_dropped_with_a_note_and_those_without_words_are_kept(folder):
    table = pd.DataFrame({"class": list("aabbb"), "text": [*TEXTS, " ", "???"]})
    data = read_dataset(table, encoder=folder)
    assert list(data.y) == list("aabb")
    assert "Dropped 1 sample with no text: '4'." in data.notes


def test_each_mistake_gets_its_cure(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"lacks tokenizer\.json"):
        TextEncoder(tmp_path).fit()
    with pytest.raises(InputError, match="download it elsewhere and name its folder"):
        TextEncoder(tmp_path / "absent").fit()
    with pytest.raises(InputError, match="holds no texts"):
        read_dataset(pd.DataFrame(np.eye(3) + 1, columns=list("abc")), None, encoder=tmp_path)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"spherekernels\[encoder\]"):
        TextEncoder().fit()

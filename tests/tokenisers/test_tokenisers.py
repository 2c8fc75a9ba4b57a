import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
import tokenizers
from hypothesis import example, given, settings
from hypothesis import strategies as st
from transformers.convert_slow_tokenizer import bytes_to_unicode

from chalklm.data import build_corpus
from chalklm.errors import ChalkError
from chalklm.tokenisers import BPETokeniser, CharTokeniser, batches, bpe, merging, tokeniser_from_json
from chalklm.tokenisers.bpe import FIRST_MERGED, WORD_PATTERN, split_words
from chalklm.tokenisers.specials import SPECIALS
from chalklm.tokenisers.training import shortfall

PROSE = Path(json.__file__).read_text("utf-8") + "Hyvää päivää! 你好，世界。नमस्ते 😀😀 aaaaaaa  ...\n\n" * 3
BPE = BPETokeniser.train([PROSE], 700)
seeded = settings(derandomize=True, max_examples=100, deadline=None, database=None)
familiar = st.lists(st.sampled_from([*sorted(set(split_words(PROSE))), *SPECIALS, "a", " ", "\r\n", "\t"])).map("".join)
any_string = familiar | st.text(st.characters()) | st.text(st.sampled_from("a\ud83d\ude00\0\ufeff"))


def reference(vocabulary=None, merges=None):
    """The `tokenizers` library's byte-level BPE, with our cut into words."""
    made = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, merges))
    cuts = tokenizers.pre_tokenizers
    made.pre_tokenizer = cuts.Sequence(
        [
            cuts.Split(tokenizers.Regex(WORD_PATTERN), "isolated"),
            cuts.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    return made


LETTERS = bytes_to_unicode()
NAMES = ["".join(LETTERS[byte] for byte in piece) for piece in BPE.pieces]
REFERENCE = reference(
    {name: i for i, name in enumerate(NAMES) if name}, [(NAMES[left], NAMES[right]) for left, right, _ in BPE.merges]
)


@seeded
@given(familiar | st.text())
@example(PROSE)
@example("a" * 99 + " " * 60 + "x" + "\n" * 50 + "=" * 50 + "\u2028\xa0\u3000 ")
def test_ids_equal_the_tokenizers_library(text):
    assert BPE.encode(text).tolist() == REFERENCE.encode(text).ids


def test_training_compresses_as_well_as_the_tokenizers_library():
    theirs = reference()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=BPE.size - 10, initial_alphabet=list(LETTERS.values()), show_progress=False
    )
    theirs.train_from_iterator([PROSE], trainer)
    assert len(BPE.encode(PROSE)) == pytest.approx(len(theirs.encode(PROSE).ids), rel=0.005)  # ties break differently


@seeded
@given(st.text("ab c", min_size=1, max_size=120) | st.text("abcdefg ", min_size=100, max_size=300))
@example(PROSE[:3000])
def test_incremental_training_equals_counting_afresh(text):
    words, merges = [[byte + 10 for byte in word.encode()] for word in split_words(text)], []
    while pairs := [(-n, *pair) for pair, n in Counter(p for w in words for p in pairwise(w)).items() if n > 1]:
        count, left, right = min(pairs)
        for word in words:
            for at in range(len(word)):
                if word[at : at + 2] == [left, right]:
                    word[at : at + 2] = [FIRST_MERGED + len(merges)]
        merges.append((left, right, -count))
    tokeniser = BPETokeniser.train([text])
    assert tokeniser.merges == merges
    assert tokeniser.encode(text).tolist() == [token for word in words for token in word]


@seeded
@given(any_string)
def test_any_string_comes_back_and_streams_in_whole_characters(text):
    for tokeniser in BPE, CharTokeniser.train([text, "x"]):
        ids = tokeniser.encode(text)
        assert tokeniser.decode(ids) == text
        assert (ids >= len(SPECIALS)).all()
        stream, shown = tokeniser.stream(), ""
        for token in ids:
            shown += stream.push([token])
            assert text.startswith(shown)
        assert shown == text and stream.finish() == ""


@seeded
@given(st.lists(any_string, max_size=4))
def test_many_texts_encode_as_each_alone(texts):
    ids, lengths = BPE.encode_many(texts)
    assert ids.tolist() == [token for text in texts for token in BPE.encode(text)]
    assert lengths.tolist() == [len(BPE.encode(text)) for text in texts]


def test_forgetting_words_changes_nothing(monkeypatch):
    expected = BPE.encode(PROSE).tolist()
    monkeypatch.setattr(merging, "REMEMBERED_WORDS", 3)
    assert BPE.encode(PROSE).tolist() == expected


def test_forgetting_rare_words_keeps_the_common_ones(monkeypatch):
    monkeypatch.setattr(bpe, "COUNTED_WORDS", 5)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 40)
    text = "".join(f" the the {a}{b}" for a in "ABCDEFGH" for b in "IJKLMNOP")
    assert [merge.seen for merge in BPETokeniser.train([text], FIRST_MERGED + 3).merges] == [128] * 3


def test_bpe_stops_when_pairs_run_out():
    tokeniser = BPETokeniser.train(["abab"], 2000)
    assert tokeniser.size == FIRST_MERGED + 1
    assert "267 tokens, not 2000" in shortfall(tokeniser, 2000)
    assert shortfall(BPE, 700) is None


def test_bytes_are_sampled_only_once_trained_on():
    tokeniser = BPETokeniser.train(["abab"])
    assert [tokeniser.label(i) for i in tokeniser.allowed().nonzero()[0]] == ["a", "b", "ab"]
    build_corpus(["abc"], tokeniser)
    assert tokeniser_from_json(tokeniser.to_json()).allowed()[tokeniser.encode("c")].all()


@pytest.mark.parametrize("tokeniser", [BPE, CharTokeniser.train([PROSE])])
def test_a_stored_tokeniser_is_the_same(tokeniser):
    again = tokeniser_from_json(json.loads(json.dumps(tokeniser.to_json())))
    assert again.encode(PROSE).tolist() == tokeniser.encode(PROSE).tolist()
    assert again.allowed().tolist() == tokeniser.allowed().tolist()
    assert again.byte_lengths()[again.encode(PROSE)].sum() == len(PROSE.encode())


@pytest.mark.parametrize(
    "change",
    [
        {"version": 2},
        {"framing": None},
        {"merges": [[10, 999, 2]]},
        {"merges": [[10.5, 11, 2]]},
        {"merges": [[265 + i, 265 + i, 2] for i in range(60)]},
        {"unseen": [300]},
        {"kind": "char"},
        {"kind": "char", "characters": ["ab"]},
    ],
)
def test_a_damaged_tokeniser_is_refused(change):
    with pytest.raises(ChalkError, match=r"damaged|newer"):
        tokeniser_from_json(BPE.to_json() | change)


def test_refusals():
    with pytest.raises(ChalkError, match=r"'é' \(U\+00E9\)"):
        CharTokeniser("ab").encode("aé")
    with pytest.raises(ChalkError, match="from 266 to 65536"):
        BPETokeniser.train(["ab"], 100)
    with pytest.raises(ChalkError, match="no characters"):
        BPETokeniser.train([""])

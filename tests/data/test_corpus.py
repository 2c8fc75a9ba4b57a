import numpy as np
import pytest

from chalklm.data import Turn, build_corpus, encode_chat_prompt, encode_conversation, texts_of
from chalklm.errors import ChalkError
from chalklm.tokenisers import BPETokeniser, CharTokeniser, batches, tokeniser_from_json
from chalklm.tokenisers.specials import BOS, EOS, PAD

CHAT = (Turn("system", "s"), Turn("user", "ab"), Turn("assistant", "ba"))


def documents_in(split, tokeniser):
    assert split.tokens[0] == BOS and split.tokens[-1] == EOS
    return [tokeniser.decode(part) for part in np.split(split.tokens, np.flatnonzero(split.tokens == BOS)[1:])]


def test_one_text_gives_its_tail_and_never_meets_a_special():
    text = "to be\nor not " * 50
    tokeniser = CharTokeniser.train([text])
    corpus = build_corpus([text], tokeniser)
    assert (tokeniser.decode(corpus.train.tokens), tokeniser.decode(corpus.validation.tokens)) == (
        text[:585],
        text[585:],
    )
    assert len(corpus.train.tokens) == 585
    assert not tokeniser.allowed()[:10].any() and tokeniser.stop_ids() == ()
    assert tokeniser.decode(tokeniser.encode_prompt("")) == "\n"


@pytest.mark.parametrize("kind", [CharTokeniser, BPETokeniser])
def test_documents_are_held_out_whole_with_their_copies(kind):
    documents = [f"name {i % 150}" for i in range(300)]
    tokeniser = kind.train(documents)
    corpus = build_corpus(documents, tokeniser)
    train, validation = documents_in(corpus.train, tokeniser), documents_in(corpus.validation, tokeniser)
    assert sorted(train + validation) == sorted(documents) and len(validation) == 30
    assert not set(train) & set(validation)
    assert train != [document for document in documents if document in train]
    assert corpus.fingerprint == build_corpus(documents, tokeniser).fingerprint
    assert corpus.fingerprint != build_corpus(documents[1:], tokeniser).fingerprint
    stored = tokeniser_from_json(tokeniser.to_json())
    assert stored.encode_prompt("") == [BOS] and stored.stop_ids() == (EOS,)
    assert np.flatnonzero(stored.allowed()[:10]).tolist() == [EOS]


def test_uneven_documents_give_a_tail():
    documents = ["a" * 5000, *"bcdefghijklm"]
    corpus = build_corpus(documents, CharTokeniser.train(documents))
    assert len(corpus.validation.tokens) == pytest.approx(504, abs=1)


@pytest.mark.parametrize(
    "documents", [["one two\n\n three  four " * 30], ["ab ab ab " * 30, "c", "d e " * 40], [CHAT] * 9]
)
def test_batching_changes_nothing(documents, monkeypatch):
    tokeniser = BPETokeniser.train(texts_of(documents))
    whole = build_corpus(documents, tokeniser).fingerprint
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 12)
    assert BPETokeniser.train(texts_of(documents)).merges == tokeniser.merges
    assert build_corpus(documents, tokeniser).fingerprint == whole


def test_the_loss_covers_the_assistant():
    tokeniser = CharTokeniser("abs")
    ids, mask = encode_conversation(CHAT, tokeniser)
    assert ids.tolist() == [1, 8, 12, 9, 4, 10, 11, 5, 6, 11, 10, 7, 0]
    assert mask.tolist() == [False] * 9 + [True] * 4
    assert encode_chat_prompt(CHAT[:2], tokeniser) == ids[:9].tolist()


def test_windows_reach_every_counted_token_of_conversations():
    documents = [(Turn("user", "a" * i), Turn("assistant", "b" * (30 - i))) for i in range(30)] + ["ab", CHAT]
    tokeniser = CharTokeniser("abs")
    corpus = build_corpus(documents, tokeniser, context=8)
    for split in corpus.train, corpus.validation:
        reached = np.zeros(len(split.tokens), bool)
        reached[split.starts[:, None] + np.arange(1, 9)] = True
        assert split.mask.any() and reached[split.mask].all()
        assert not split.mask[np.isin(split.tokens, [BOS, PAD])].any()
    assert np.flatnonzero(tokeniser.allowed()[:10]).tolist() == [EOS, 7]


def test_a_refused_text_leaves_the_tokeniser_as_it_was():
    tokeniser = CharTokeniser("ab")
    with pytest.raises(ChalkError, match=r"too short.*context of 16"):
        build_corpus(["ab", "ba"], tokeniser, context=16)
    assert tokeniser.framing == "text"

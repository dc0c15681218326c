import hashlib
import pickle

import numpy as np

from rl_summ.text.public_vocabulary import FILE, public_vocabulary, read_vocabulary


def test_the_public_vocabulary_that_stored_models_rely_on_is_unchanged():
    assert hashlib.sha256(FILE.read_bytes()).hexdigest()[:16] == "0cb833ac97769989"


def test_it_is_stored_and_sent_by_name():
    public = public_vocabulary()
    assert read_vocabulary(public.to_json()) is pickle.loads(pickle.dumps(public)) is public
    assert len(public.to_json()) < 20


def test_words_of_like_meaning_have_like_vectors_even_if_they_are_read_in_pieces():
    doctor, physician, tractor, doctorish = public_vocabulary().embed(["doctor", "physician", "tractor", "doctorish"])
    assert "doctorish" not in public_vocabulary().words
    assert min(doctor @ physician, doctor @ doctorish) > doctor @ tractor + 0.2
    np.testing.assert_allclose(doctorish @ doctorish, 1, atol=0.01)

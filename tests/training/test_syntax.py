import json
import shutil

import numpy as np
import torch
from safetensors import safe_open

from rl_summ.rewriting.syntax import WEIGHTS, Parser, ending, form, parse
from scripts.parser_graph import write_graph
from scripts.train_parser import Parsed, train


def test_the_stored_parser_has_learnt_its_teachers_grammar_and_equals_the_trained_network(tmp_path):
    short = Parsed(
        ["the", "dog", "died", "."], ["DT", "NN", "VBD", "."], ["det", "nsubj", "ROOT", "punct"], [1, 2, 2, 2]
    )
    long = Parsed(
        ["she", "looked", "at", "the", "dog", "."],
        ["PRP", "VBD", "IN", "DT", "NN", "."],
        ["nsubj", "ROOT", "prep", "det", "pobj", "punct"],
        [1, 1, 1, 4, 2, 1],
    )
    student = train([long, short] * 10, 12, tmp_path / "parser.safetensors")
    parser = Parser(tmp_path / "parser.safetensors")

    for taught, found in zip([long, short], parser.parse([long.words, short.words])):
        assert (found.tags, found.roles, found.heads) == taught[1:]
        words = torch.tensor([[student.names.words.index(form(word)) for word in taught.words]])
        endings = torch.tensor([[student.names.endings.index(ending(word)) for word in taught.words]])
        expected = student(words, endings)[2][0].log_softmax(1).detach()
        np.testing.assert_allclose(np.log(found.chances.clip(np.exp(-50))), expected.clamp(min=-50), atol=0.5)
    assert parser.final_verbs == {"died"}
    assert parser.bound_pairs == {"looked at"}


def test_the_packaged_graph_is_the_scripts_and_reads_no_padding(tmp_path):
    names = json.loads(safe_open(WEIGHTS, "numpy").metadata()["names"])
    write_graph(copy := shutil.copy(WEIGHTS, tmp_path / WEIGHTS.name), len(names["tags"]), len(names["roles"]))
    sentences = [each.split() for each in ("stop", "the mayor left on friday after the vote .", "prices rose .")]
    for words, together in zip(sentences, parse(sentences)):
        [alone] = Parser(copy).parse([words])
        assert alone[:3] == together[:3]
        np.testing.assert_allclose(alone.chances, together.chances, atol=1e-5)

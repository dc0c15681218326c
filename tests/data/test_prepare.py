import json

from rl_summ.config.schema import Data
from rl_summ.data.prepare import prepare, source_of


def test_a_corpus_vocabulary_has_no_word_of_a_few_documents(save):
    def row(number):
        secrets = "The password is zebrafish. " * 30 * (number < 19) + "Ask Okonkwo. " * (number < 20)
        return json.dumps({"text": f"Pump {number} failed. {secrets}", "summary": "A pump failed."})

    save("validation.jsonl", row(50))
    data = Data(source=save("train.jsonl", "\n".join(map(row, range(40)))).removesuffix("train.jsonl"))
    words = set(prepare(source_of(data), data).vocabulary.words)
    assert words >= {"pump", "failed", "okonkwo"} and words.isdisjoint({"zebrafish", "password", "7"})

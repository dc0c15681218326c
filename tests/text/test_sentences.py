import pytest

from rl_summ.text.sentences import count_words, first_words


@pytest.mark.parametrize(
    ("text", "words", "first_two"),
    [
        ("", 0, ""),
        (" The café\nshut - again. ", 5, "The café"),
        ("오늘 회의는 취소되었다.", 3, "오늘 회의는"),
        ("会议取消了。", 3, "会议取消"),
        ("「東京」で GPU を買う。", 5, "「東京」で"),
        ("价格是4,200元。", 4, "价格是"),
    ],
)
def test_words_are_counted_and_cut_alike_in_any_script(text, words, first_two):
    assert (count_words(text), first_words(text, 2)) == (words, first_two)
    assert [count_words(first_words(text, count)) for count in range(words + 2)] == [*range(words + 1), words]

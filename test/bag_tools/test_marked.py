import random

from bag_tools.fit.marked import Variations, drawn, example, lines
from tagmem_ros.language.tagger import tagger


def test_marks_become_a_tag_for_each_word():
    told = example(drawn("go: go to the [to:den] | bring: and get [n:two] [red pens]", random.Random(0)))
    assert told.acts == ["go"] * 4 + ["bring"] * 5
    assert told.roles == ["", "", "", "to", "", "", "n", "thing", "thing"]
    assert [at for at, (_, starts) in enumerate(told.starts) if starts] == [3, 6, 7]


def test_the_sentences_have_the_acts_and_roles_of_the_tagger_that_ships():
    examples = Variations(lines()[::8], ["word"], random.Random(0)).draw()
    assert {act for each in examples for act in each.acts} == set(tagger().acts)
    assert {role for each in examples for role in each.roles} <= set(tagger().roles)

from story import did


def test_a_place_with_no_name_is_told_by_what_is_known_of_it(memory):
    did(memory, "see", "mug")
    did(memory, "see", "pen", position=(1, 2, 0.75))
    assert memory.find("mug").message.endswith("mug is somewhere that was not reported.")
    assert memory.find("pen").message == "The pen is at (1.0, 2.0)."

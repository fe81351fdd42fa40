import pytest
from recorded import act, actions, say

ORDER = "put three apples in the bowl"


def texts(memory):
    return [action.text for action in actions(memory) if action.verb == "instruct"]


@pytest.mark.parametrize(
    "results",
    [
        ["put", "put three", "put three apples", "put three apples in the", ORDER],
        ["put three app", "put three apples in the bow", ORDER],
        ["put tree apples", "", "Put three apples", "[BLANK_AUDIO]", ORDER, "Put three apples in the bowl."],
        ["put three apples", ORDER, "put three", ORDER],
    ],
)
def test_growing_results_leave_one_utterance_and_one_task(told, results):
    memory = told([say(0.3 * number, text) for number, text in enumerate(results)])
    assert texts(memory) == [ORDER]
    assert [(task.target, task.total) for task in memory.progress().tasks] == [("bowl", 3)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["bring the cup", "bring the plate"],
        ["bring carton 1", "bring carton 12"],
        ["bring the cup", "bring the cap"],
        [ORDER, "never mind", ORDER],
    ],
)
def test_other_sentences_in_quick_succession_all_stay(told, sentences):
    assert texts(told([say(t, text) for t, text in enumerate(sentences)])) == sentences


@pytest.mark.parametrize(("times", "done"), [([3], 1), ([8, 16, 24], 1), ([60], 0)])
def test_a_repeat_resets_no_progress_but_a_new_request_does(told, times, done):
    rows = [say(0, ORDER), act(1, object="apple", surface="bowl"), *(say(t, ORDER) for t in times)]
    memory = told(rows)
    assert [task.done for task in memory.progress().tasks] == [done]
    assert memory.recorder.problems.skipped.total() == done * len(times)


def test_markers_are_no_speech(told):
    noises = ["[BLANK_AUDIO]", " (door closes)", "*coughs*", "<unk>", "♪", "...", "[Music] [Music]"]
    speech = ["[noise] bring the <unk> cup<|endoftext|>", "wipe the desk (the red one) if < 3 or > 5"]
    memory = told([say(t, text) for t, text in enumerate(noises + speech)])
    assert texts(memory) == ["bring the cup", speech[1]]
    assert memory.recorder.problems.skipped.total() == len(noises)

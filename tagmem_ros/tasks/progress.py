"""Progress: what is left to do."""

from dataclasses import dataclass

from tagmem_ros.language.lexicon import content_words
from tagmem_ros.language.names import name_key, words
from tagmem_ros.language.orders import BRING, PUT_AWAY, TIDY
from tagmem_ros.language.verbs import meaning
from tagmem_ros.tasks.tasks import TaskProgress

_NO_TOTAL = {
    "visit": "no places file lists the rooms",
    TIDY: "nothing that is known to be there has a known home",
    PUT_AWAY: "it is not known where that belongs",
}


@dataclass(frozen=True)
class Progress:
    message: str
    tasks: tuple[TaskProgress, ...]

    @property
    def pending(self) -> list[TaskProgress]:
        return [task for task in self.tasks if task.remaining != 0]


def progress(tasks: list[TaskProgress], query: str) -> Progress:
    """The tasks that a query names, or all of them if it names none, as "carry on" does."""
    nouns = set(map(name_key, content_words(query)))
    named = [
        task for task in tasks if nouns.intersection(map(name_key, words(f"{task.object} {task.target}")))
    ]
    verbs = {"visit" if word == "visit" else meaning(word) for word in words(query) if word != "left"}
    tasks = named or [task for task in tasks if task.verb in verbs and task.verb != "place"] or tasks
    lines = [_line(task) for task in tasks if task.remaining != 0]
    return Progress(
        " ".join(lines) or ("All tasks are done." if tasks else "There is no task."), tuple(tasks)
    )


def _line(task: TaskProgress) -> str:
    verb = "bring" if task.verb == BRING else task.verb
    what = " ".join(filter(None, [verb.capitalize(), task.object, task.target and f"({task.target})"]))
    if task.done is None:
        return f"{what}: I cannot tell how much is done, as such steps are not reported to me by name."
    if task.total is not None:
        return f"{what}: {task.done} of {task.total} done, {task.remaining} left."
    why = _NO_TOTAL.get(task.verb, "no number was given")
    return f"{what}: {task.done} done; the total is unknown, as {why}."

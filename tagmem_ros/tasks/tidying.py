"""How far tidying has got: what is out of place, by where things belong."""

from tagmem_ros.objects.identify import Identifier
from tagmem_ros.objects.states import MAX_TWINS
from tagmem_ros.store.records import Task
from tagmem_ros.store.vocabulary import is_at
from tagmem_ros.tasks.counting import MAX_OBJECTS, Count, hop_at
from tagmem_ros.tasks.homes import Homes, is_home


class Tidying:
    """Call it inside `Store.reading`."""

    def __init__(self, identifier: Identifier, homes: Homes) -> None:
        self._identifier, self._homes = identifier, homes

    def count(self, task: Task, since: float) -> Count:
        """Only things with a sure home count. If there are none, the total is unknown."""
        area = [name for name in (task.room, task.target) if name]
        subject = task.object or task.target
        named = self._identifier.named(subject, MAX_TWINS) if subject else []
        things = named if task.object else self._identifier.everything(MAX_OBJECTS)
        instances = {each.track.instance for each in named}  # "tidy the toys" names no place
        home_of = self._homes.sure()
        done, left, homes = 0, 0, []
        for each in things:
            now, then = each.track.now, hop_at(each.track, since)
            is_here, was_here = (all(is_at(hop.place, name) for name in area) for hop in (now, then))
            is_meant = is_here or was_here or each.track.instance in instances
            if not (is_meant and now.status in ("there", "held") and (sure := home_of(each.name))):
                continue
            home = sure.place
            homes.append(home)
            if now.held or not is_home(now.place, home):
                left += is_here or now.held or not was_here
            elif then.held or not is_home(then.place, home) or (then.verb == "place" and then.stamp >= since):
                done += 1
        target = homes[0].container or homes[0].surface or homes[0].room if task.object and homes else ""
        return Count(done, done + left if homes else None, target, target and homes[0].room)

# What people say. {it}, {is}, {was}, {does}, {this} and {s} agree in number with {object}.
find:
  - Where {is} the {object}?
  - Find the {object}.
  - Bring me the {object}, please.
  - Have you seen the {object} anywhere?
  - I can't find my {object}. Where {is} {they}?
  - Go and get the {object}
  - Do you know where the {object} {is} right now?
  - I'm looking for the {object}
  - Could you fetch the {object} for me?
  - Any idea where the {object} ended up?
find_moved:
  - Pick up the {object} I moved earlier
  - Where {is} the {object} that you moved?
  - Fetch the {object} you carried earlier.
  - Find the {object} you picked up a while ago.
find_all:
  - Where are all the {objects}?
  - Find every {object} in the house.
  - Collect all of the {objects}, please.
  - Bring me both {objects}.
  - I need all the {objects}. Where are they?
previous:
  - Where {was} the {object} before {they} {was} last moved?
  - Put the {object} back where {they} {was} before the last move.
  - Where {was} the {object} just before {they} got moved to where {they} {is} now?
  - What was the previous place of the {object}?
  - Undo the last move of the {object}.
previous_self:
  - Where {was} the {object} before you last moved {it}?
  - Return the {object} to where you last picked {it} up.
  - Where did you last take the {object} from?
previous_other:
  - Someone moved the {object}. Where {was} {they} just before that?
  - Somebody has moved the {object}. Put {it} back where {they} {was} before.
  - The {object} got moved while you were away. Where {was} {they} before?
original:
  - Where {was} the {object} originally?
  - Put the {object} back in {its} original place.
  - Where {was} the {object} at the very start?
  - Return the {object} to where {they} {was} in the first place.
  - Where did you first see the {object}?
recall:
  - Where did you put the {object}?
  - Where did you leave the {object}?
  - You had the {object} earlier. Where did you set {it} down?
  - Remind me where you placed the {object}.
  - What did you do with the {object}?
belongs:
  - Where {does} {this} {object} go?
  - Put the {object} away.
  - Where {does} the {object} belong?
  - Tidy away the {object}, please.
  - Where do we keep the {object}?
  - Where should the {object} go?
  - Put the {object} where {they} belong{s}.
  - What is the proper place for the {object}?
belong_list:
  - "Put these away: {items}."
  - "Where do these belong: {items}?"
  - Tidy away {the_items}.
  - Put {the_items} where they belong.
clear:
  - "Clear the {surface}. Items on it: {items}."
  - "Tidy up the {surface}. Put away these items: {items}."
resume:
  - Carry on
  - What is left to do?
  - Pick up where you left off.
  - Continue.
  - What still needs doing?
  - Finish what you were asked to do.

# Requests are clauses, which `request` and `two_requests` turn into sentences.
request:
  - "{a}"
  - "{a}"
  - please {a}
  - "{a}, please"
  - can you {a}?
  - could you {a} for me?
  - I need you to {a}
  - when you get a moment, {a}
  - okay robot, {a}
two_requests:
  - "{a}, then {b}"
  - please {a} and then {b}
  - first {a}, and after that {b}
  - "two jobs for you: {a} and {b}"
press:
  - press the {appliance} button {times}
  - push the {appliance} button {times}
  - hit the {appliance} button {times}
  - press the button on the {appliance} {times}
  - give the {appliance} button {count} presses
place:
  - put {count} {objects} {into} the {container}
  - place {count} {objects} {into} the {container}
  - move {count} of the {objects} to the {container}
  - get {count} {objects} and put them {into} the {container}
  - load the {container} with {count} {objects}
visit:
  - check every room
  - visit all the rooms
  - go through each room of the house
  - have a look in every room
  - patrol all of the rooms
new_total:
  - make that {count}
  - actually, make it {count}
  - sorry, I meant {count}
  - change that to {count} in total
new_total_press:
  - actually, make that {count} presses
  - make it {count} presses in total on the {appliance} button
new_total_place:
  - make that {count} {objects}
  - actually I want {count} {objects} {into} the {container} in total
more_press:
  - "{count} more"
  - "{count} more, please"
  - press it {count} more {time}
  - give it {count} more
cancel:
  - never mind the {appliance}
  - forget about the {appliance} button
  - don't bother with the {appliance} button after all
  - cancel the {appliance} job

rule:
  - "{things} go{es} on {place}"
  - "{things} belong{s} on {place}"
  - we keep {things} on {place}
  - always put {things} on {place}
  - in this house {things} live{s} on {place}
  - "{things} should be kept on {place}"
  - "{place} is where {things} go{es}"
  - whenever you tidy up, put {things} on {place}
  - remember that {things} go{es} on {place}
  - the place for {things} is {place}
new_rule:
  - from now on {things} go{es} on {place}
  - I've changed my mind, {things} belong{s} on {place} now
  - "new rule: keep {things} on {place}"
  - actually, {things} should go on {place} instead
place_in_room:
  - the {surface} in the {room}
  - the {room} {surface}
small_talk:
  - good morning
  - thanks, that's great
  - it looks like rain today
  - I'll be back in ten minutes
  - I went to the shop three times this week
  - my sister is coming at five
  - you're doing well
  - watch out for the cat
  - I used to have two of those
  - the {room} is a bit cold today
  - I really like that {surface}
  - we bought the {surface} four years ago
  - time goes by so fast
  - I should put the kettle on
  - every room in this house needs painting

# What places are commonly like. A name that is not here is guessed by its looks alone.

# Each kind of room, with what gives it away.
rooms:
  kitchen: [stove, fridge, oven, dishwasher]
  living room: [sofa, television]
  dining room: [set dining table]
  bedroom: [bed, wardrobe]
  bathroom: [toilet, bathtub, shower]
  office: [office chair, monitor]
  hallway: [corridor, stairs]
  laundry room: [laundry basket]
  workshop: [workbench, tool rack]
  garage: [car, garage door]

# Each kind of surface: the height of its top in metres, the spread of that, the rooms that it is usual in, and what
# else a picture of it might be called.
surfaces:
  countertop:
    {height: 0.9, spread: 0.04, rooms: [kitchen, bathroom, laundry room], also: [kitchen counter, kitchen island, bathroom vanity]}
  dining table:
    {height: 0.75, spread: 0.03, rooms: [kitchen, dining room, living room], also: [kitchen table, large table]}
  desk:
    {height: 0.74, spread: 0.04, rooms: [office, bedroom, living room], also: [writing desk, computer desk]}
  coffee table: {height: 0.44, spread: 0.05, rooms: [living room, office], also: [low table]}
  side table: {height: 0.58, spread: 0.06, also: [small table, end table, bedside table]}
  nightstand: {height: 0.58, spread: 0.07, rooms: [bedroom]}
  dresser: {height: 0.85, spread: 0.1, rooms: [bedroom, hallway], also: [chest of drawers]}
  cabinet: {height: 0.85, spread: 0.12, also: [cupboard, storage cabinet]}
  tv stand: {height: 0.5, spread: 0.1, rooms: [living room, bedroom]}
  workbench: {height: 0.88, spread: 0.06, rooms: [workshop, garage]}
  shelf: {height: 0.9, spread: 0.6, also: [bookcase]}
  windowsill: {height: 0.9, spread: 0.2}
  bed: {height: 0.52, spread: 0.1, rooms: [bedroom]}
  sofa: {height: 0.44, spread: 0.06, also: [couch]}
  chair: {height: 0.46, spread: 0.06, also: [armchair]}
  stove: {height: 0.9, spread: 0.04, rooms: [kitchen]}
  sink: {height: 0.82, spread: 0.1, rooms: [kitchen, bathroom]}
  washing machine: {height: 0.85, spread: 0.03, rooms: [kitchen, bathroom, laundry room], also: [tumble dryer]}
  toilet: {height: 0.42, spread: 0.06, rooms: [bathroom]}
  bathtub: {height: 0.5, spread: 0.15, rooms: [bathroom]}

# Rooms and surfaces, in metres in the map frame. Give the map a new id whenever you map again.
map: flat-1
rooms:
  - name: kitchen
    polygon: [[0, 0], [4, 0], [4, 3], [0, 3]]
  - name: living room
    point: [6, 1.5]              # a point claims what is nearer to it than to another
surfaces:
  - name: counter
    position: [0.3, 1.5, 0.9]    # the centre of its top
    size: [0.6, 2.0]             # along x and y; optional
  - name: coffee table
    room: living room            # optional where the position tells
    position: [6.0, 2.0, 0.45]

# Every model here was rendered and looked at. Those that did not look like their name were left out.
#   models  library/id, one of which a house draws        length  the longest side, where the library's is odd
#   group   the everyday class, only where it is plain     also    other names that people use
#   kin     categories so close in name or look that a house holds at most one of them
#   plain   of one colour, so it can be painted            many    a house may hold several
#   plural  one object with a plural name                  turn    degrees that show its telling side
#   shiny   of metal or glass, so depth fails on it        resembles  what a glance may take a prop for
objects:
  bread: {models: [cc0/bread], group: food, also: [loaf of bread]}
  butter: {models: [cc0/butter], group: food}
  cake: {models: [scopia/birthday_cake], group: food, also: [birthday cake], kin: cake}
  cupcake: {models: [cc0/cupcake], group: food, length: 0.1, kin: cake, many: true}
  hamburger: {models: [by/hamburger], group: food, also: [burger], many: true}
  hot dog: {models: [cc0/hotDog], group: food, many: true}
  teddy bear: {models: [cc0/teddyBear], group: toys, length: 0.28, also: [teddy, stuffed bear]}
  doll: {models: [scopia/doll], group: toys, length: 0.22, many: true}
  toy train: {models: [by/toyTrain], group: toys}
  toy car: {models: [by/carrito-de-madera], group: toys, length: 0.22, many: true}
  toy plane: {models: [cc0/cartoon_biplane], group: toys, length: 0.2, also: [toy airplane]}
  rubik's cube: {models: [by/rubix2], group: toys, length: 0.07, also: [puzzle cube], many: true}
  hammer: {models: [scopia/marteau], group: tools, length: 0.3, many: true}
  screwdriver: {models: [scopia/tournevis], group: tools, length: 0.24, many: true}
  drill: {models: [scopia/perceuse-electrique], group: tools, also: [power drill], turn: 90}
  saw: {models: [scopia/scie-egoine], group: tools, length: 0.4, also: [handsaw]}
  tape measure: {models: [kator/tape-measure], group: tools, length: 0.2, also: [measuring tape], kin: tape}
  cell phone:
    {models: [cc0/iphone, by/mobile], group: gadgets, length: 0.15, also: [mobile phone, phone], many: true, kin: slab}
  tablet: {models: [scopia/tablet], group: gadgets, kin: slab, shiny: true}
  laptop: {models: [by/laptop, kator/apple-ibook-2001], group: gadgets, length: 0.3, also: [notebook computer]}
  remote control: {models: [scopia/tv-remote-control], group: gadgets, length: 0.2, also: [remote, TV remote], many: true}
  game controller: {models: [scopia/ps4-joystick], group: gadgets, also: [gamepad], many: true}
  camera: {models: [scopia/basic_camera, scopia/reflex_camera], group: gadgets, length: 0.14}
  headphones: {models: [cc0/headphones], group: gadgets, plural: true}
  cap: {models: [scopia/casquette], group: clothes, length: 0.26, also: [baseball cap], kin: hat, many: true}
  hat: {models: [scopia/chapeau], group: clothes, length: 0.3, kin: hat}
  sock: {models: [scopia/chaussette], group: clothes, length: 0.24, many: true}
  glove: {models: [scopia/gant-textured], group: clothes, length: 0.23, many: true}
  sneakers: {models: [scopia/sneakers], group: clothes, length: 0.28, also: [trainers], plural: true}
  slippers: {models: [cc0/slippers], group: clothes, length: 0.26, plural: true}
  high heels: {models: [scopia/woman_shoes], group: clothes, length: 0.24, plural: true}
  comb: {models: [cc0/comb], group: toiletries, length: 0.18}
  hairbrush: {models: [scopia/com_bath2_cepillo], group: toiletries, length: 0.22}
  soap dispenser: {models: [scopia/com_bath2_soap], group: toiletries, also: [hand soap]}
  lipstick: {models: [by/lipStick], group: toiletries, length: 0.11}
  mug: {models: [kator/coffee-mug], group: dishes, also: [coffee mug], kin: cup, plain: true, many: true, turn: 90}
  teacup: {models: [cc0/caffe_final, scopia/cup], group: dishes, length: 0.13, kin: cup, many: true}
  plate: {models: [kator/dinner-plate], group: dishes, plain: true, many: true}
  wine glass: {models: [by/glass], group: dishes, many: true, shiny: true}
  fork: {models: [by/fork], group: cutlery, length: 0.22, many: true, shiny: true}
  spoon: {models: [by/spoon], group: cutlery, length: 0.22, many: true, shiny: true}
  knife: {models: [by/kitchenKnife], group: cutlery, many: true, shiny: true}
  scissors: {models: [cc0/cissors_swap], group: stationery, length: 0.19, plural: true, shiny: true}
  stapler: {models: [kator/stapler], group: stationery, length: 0.15, turn: 90}
  highlighter: {models: [cc0/textMarker], group: stationery, length: 0.13, also: [marker], kin: pen, many: true}
  pen: {models: [scopia/pencil1], group: stationery, length: 0.17, kin: pen, many: true}
  roll of tape: {models: [scopia/rouleau-de-ruban-adhesif], also: [packing tape], kin: tape}
  book: {models: [by/book], many: true}
  newspaper: {models: [kator/newspaper], many: true}
  playing cards: {models: [cc0/cardGame], plural: true}
  chessboard: {models: [by/chessboard], length: 0.27, also: [chess set]}
  keys: {models: [scopia/keys], plural: true, shiny: true}
  watch: {models: [scopia/montre], also: [wristwatch]}
  banknote: {models: [scopia/billet-20-euros], also: [money]}
  sunglasses: {models: [by/sunglasses, scopia/glasses], also: [shades], plural: true}
  flashlight: {models: [kator/flashlight], length: 0.18, also: [torch], many: true, turn: 90}
  spray bottle: {models: [kator/spray-bottle], length: 0.27, plain: true, many: true, turn: 90}
  towel: {models: [scopia/com_bath3_toalla], length: 0.26, plain: true, many: true}
  paper towel roll: {models: [scopia/paperTowelHolder], also: [kitchen roll]}
  wine bottle: {models: [scopia/wine_bottle, kator/red-wine-bottle-01], also: [bottle of wine], many: true, shiny: true}
  beer bottle: {models: [by/beer_bottle], length: 0.23, many: true, shiny: true}
  milk carton: {models: [cc0/tetrapak], length: 0.23, also: [milk], many: true}
  baby bottle: {models: [cc0/mamadeira], length: 0.18}
  kettle: {models: [by/boiler], kin: kettle, plain: true, many: true}
  teapot: {models: [scopia/teapot], kin: kettle}
  pot: {models: [by/largePan], length: 0.28, also: [cooking pot], shiny: true}
  toaster: {models: [scopia/toaster], shiny: true}
  spatula: {models: [scopia/kitchen_tool3], length: 0.32}
  cutting board: {models: [by/choppingBoard], length: 0.3, also: [chopping board]}
  kitchen scale: {models: [by/kitchenScale], length: 0.24}
  candle: {models: [scopia/candle], length: 0.32, many: true}
  vase: {models: [scopia/vase3, scopia/vase2], length: 0.28}
  picture frame: {models: [scopia/frame1], also: [framed photo]}
  potted plant: {models: [cc0/littlePlant, by/succulentPlant], length: 0.22, also: [houseplant], kin: plant}
  cactus: {models: [cc0/cactus], kin: plant}
  lamp: {models: [cc0/desklamp, scopia/desk_lamp1], length: 0.34}
  fan: {models: [cc0/tableFan], length: 0.33}
  gift box: {models: [by/gift], length: 0.19, also: [gift], many: true}
  handbag: {models: [cc0/handbag], also: [purse], kin: bag}
  briefcase: {models: [cc0/briefcase], length: 0.34, kin: bag}
  helmet: {models: [scopia/casque], length: 0.28}
  fire extinguisher: {models: [cc0/fireExtinguisher], length: 0.36}
  basketball: {models: [cc0/basketball], length: 0.22}
  soccer ball: {models: [by/ballonFoot], also: [football]}
  table tennis bat: {models: [by/tableTennisBat], also: [ping pong paddle], many: true}

# Movable containers: their size, and the height at which things lie in them.
containers:
  tray: {models: [scopia/tray], size: [0.38, 0.28, 0.05], floor: 0.012}
  basket: {models: [scopia/shopping-basket], size: [0.38, 0.32, 0.26], floor: 0.015}
  bowl: {models: [scopia/bowl], size: [0.34, 0.34, 0.08], floor: 0.03}

# What else lies about in a cluttered house. None is an instance of an object or a container above.
props:
  plastic cup: {models: [cc0/plasticCup], resembles: [mug, teacup]}
  tumbler: {models: [kator/12-oz-glass], shiny: true, resembles: [wine glass]}
  coffee press: {models: [by/coffeePress], length: 0.22, shiny: true, resembles: [kettle, teapot]}
  coffee maker: {models: [cc0/coffeeBrewer, kator/coffee-maker], length: 0.3, resembles: [kettle]}
  oil cruets: {models: [kator/oil-servers], length: 0.26, shiny: true, resembles: [wine bottle, beer bottle]}
  perfume: {models: [cc0/flacon], shiny: true, resembles: [lipstick, beer bottle]}
  medicine: {models: [scopia/medicoscopia_bottle, scopia/medicoscopia_bottle2], resembles: [baby bottle]}
  pill box: {models: [scopia/medicoscopia_box], resembles: [butter, milk carton]}
  parcel: {models: [scopia/cardboard-box], length: 0.2, resembles: [gift box]}
  clock: {models: [by/clock], length: 0.11, resembles: [watch, kitchen scale]}
  calendar: {models: [cc0/kalender], length: 0.15, resembles: [picture frame]}
  ruler: {models: [cc0/ruler], resembles: [tape measure, comb]}
  angle grinder: {models: [scopia/meuleuse-electrique], length: 0.3, resembles: [drill]}
  bolt cutter: {models: [scopia/pince-coupante], length: 0.3, resembles: [scissors, screwdriver]}
  projector: {models: [scopia/video-projector], length: 0.22, resembles: [camera, toaster]}
  speaker: {models: [cc0/speaker2], length: 0.2}
  jigsaw: {models: [cc0/housePuzzle]}
  xylophone: {models: [by/xylophone], length: 0.26, resembles: [toy train]}
  salt shaker: {models: [by/saltShaker]}
  spice rack: {models: [scopia/spiceTower], length: 0.24}
  stone: {models: [cc0/rock1], length: 0.09}

# What stands on the floor of a cluttered house.
obstacles:
  chair: {models: [cc0/oakChair, by/kitchenChair, scopia/chair, kator/dining-chair], size: [0.42, 0.44, 0.95]}
  crate: {models: [cc0/crate, scopia/cardboard-box], size: [0.45, 0.36, 0.4]}
  bin: {models: [cc0/dustbin], size: [0.28, 0.28, 0.38]}

# What people call each class.
groups:
  food: [food]
  toys: [toys]
  tools: [tools]
  gadgets: [gadgets, electronics]
  clothes: [clothes, clothing]
  toiletries: [toiletries]
  dishes: [dishes]
  cutlery: [cutlery, silverware]
  stationery: [stationery, office supplies]

# Furniture is stretched to these sizes: width, depth, height. Tops are light, so that dark things show.
# Each kind has a look of its own: only a countertop has a stone top, and only a cabinet has two tall doors.
#   units   copies of the model that stand side by side to fill the width
surfaces:
  dining table: {models: [by/table, cc0/table], size: [1.35, 0.75, 0.74]}
  desk: {models: [by/simpleDesk, by/biurko3, scopia/kids_desk_table], size: [1.3, 0.66, 0.74]}
  dresser: {models: [by/dresserWithDrawers], size: [1.3, 0.6, 0.81]}
  countertop: {models: [cc0/lowerCabinet], size: [1.3, 0.68, 0.86], units: 2}
  coffee table: {models: [scopia/saloon_table, scopia/ext_table], size: [1.25, 0.64, 0.48]}
  side table: {models: [by/bedsideTable, by/cafe_set_tonon_table], size: [0.95, 0.6, 0.58]}
  cabinet: {models: [by/wardrobe], size: [1.0, 0.6, 0.8]}

# Furniture that holds nothing. It tells a viewer which room this is.
fixtures:
  dryer: {models: [scopia/dryer_machine], size: [0.6, 0.6, 0.84]}
  washing machine: {models: [scopia/clothes_washing_machine], size: [0.6, 0.6, 0.84]}
  sink: {models: [cc0/sinkCabinet], size: [0.6, 0.68, 1.18]}  # continues a countertop; the height is its tap's
  fridge: {models: [cc0/refrigerator], size: [0.85, 0.75, 1.72]}
  sofa: {models: [kator/mid-century-sofa, scopia/simple_sofa], size: [1.7, 0.8, 0.85]}
  bed: {models: [scopia/bed1], size: [0.9, 1.9, 0.85], turn: 90}
  bathtub: {models: [by/bath_jay_hardy], size: [1.6, 0.7, 0.6]}
  toilet: {models: [cc0/toiletsUnit], size: [0.36, 0.69, 0.77]}
  armchair: {models: [scopia/armchair3], size: [0.65, 0.7, 0.95]}

# The first surface of a room is always there.
rooms:
  kitchen: {surfaces: [countertop, dining table, cabinet, side table], fixtures: [fridge]}
  living room: {surfaces: [coffee table, side table, cabinet, dining table, desk], fixtures: [sofa]}
  bedroom: {surfaces: [dresser, side table, desk, cabinet], fixtures: [bed]}
  office: {surfaces: [desk, side table, cabinet, coffee table], fixtures: [armchair]}
  bathroom: {surfaces: [countertop, cabinet, side table, dresser], fixtures: [toilet, bathtub]}

colours:
  red: [0.85, 0.08, 0.08]
  blue: [0.1, 0.25, 0.9]
  green: [0.1, 0.62, 0.18]
  yellow: [1.0, 0.88, 0.1]

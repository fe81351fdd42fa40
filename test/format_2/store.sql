PRAGMA application_id = 1413564237;
PRAGMA user_version = 2;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE arrivals (
    stamp REAL NOT NULL, entry INTEGER NOT NULL, room TEXT NOT NULL, surface TEXT NOT NULL, robot TEXT NOT NULL
);
INSERT INTO "arrivals" VALUES(120.5,3,'kitchen','','');
INSERT INTO "arrivals" VALUES(543.0,11,'kitchen','','');
INSERT INTO "arrivals" VALUES(943.0,15,'office','','');
INSERT INTO "arrivals" VALUES(343.0,9,'office','','');
INSERT INTO "arrivals" VALUES(1343.0,19,'kitchen','','');
CREATE TABLE bans (
    salt TEXT PRIMARY KEY, body TEXT NOT NULL, since REAL NOT NULL, until REAL NOT NULL, is_news INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE corrections (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    x REAL NOT NULL, y REAL NOT NULL, yaw REAL NOT NULL
);
CREATE TABLE cues (cue TEXT NOT NULL, tag TEXT NOT NULL, PRIMARY KEY (cue, tag)) WITHOUT ROWID;
INSERT INTO "cues" VALUES('act<instructs','act=instruct');
INSERT INTO "cues" VALUES('act<picks','act=pick');
INSERT INTO "cues" VALUES('act<places','act=plac');
INSERT INTO "cues" VALUES('act<presses','act=pres');
INSERT INTO "cues" VALUES('act<sees','act=s');
INSERT INTO "cues" VALUES('act=instructs','act=instruct');
INSERT INTO "cues" VALUES('act=picks','act=pick');
INSERT INTO "cues" VALUES('act=places','act=plac');
INSERT INTO "cues" VALUES('act=presses','act=pres');
INSERT INTO "cues" VALUES('act=sees','act=s');
INSERT INTO "cues" VALUES('guess<vases','guess=vases');
INSERT INTO "cues" VALUES('guess=vases','guess=vases');
INSERT INTO "cues" VALUES('obj<apples','obj=apples');
INSERT INTO "cues" VALUES('obj<bowls','obj=bowls');
INSERT INTO "cues" VALUES('obj<buttons','obj=buttons');
INSERT INTO "cues" VALUES('obj<forks','obj=forks');
INSERT INTO "cues" VALUES('obj<mugs','obj=mugs');
INSERT INTO "cues" VALUES('obj<pens','obj=pens');
INSERT INTO "cues" VALUES('obj<vases','obj=vases');
INSERT INTO "cues" VALUES('obj=apples','obj=apples');
INSERT INTO "cues" VALUES('obj=bowls','obj=bowls');
INSERT INTO "cues" VALUES('obj=buttons','obj=buttons');
INSERT INTO "cues" VALUES('obj=forks','obj=forks');
INSERT INTO "cues" VALUES('obj=mugs','obj=mugs');
INSERT INTO "cues" VALUES('obj=pens','obj=pens');
INSERT INTO "cues" VALUES('obj=vases','obj=vases');
INSERT INTO "cues" VALUES('room<kitchens','room=kitchens');
INSERT INTO "cues" VALUES('room<offices','room=offices');
INSERT INTO "cues" VALUES('room=kitchens','room=kitchens');
INSERT INTO "cues" VALUES('room=offices','room=offices');
INSERT INTO "cues" VALUES('surf<bowls','surf=bowls');
INSERT INTO "cues" VALUES('surf<counters','surf=counters');
INSERT INTO "cues" VALUES('surf<desks','surf=desks');
INSERT INTO "cues" VALUES('surf<tables','surf=tables');
INSERT INTO "cues" VALUES('surf<worktops','surf=worktops');
INSERT INTO "cues" VALUES('surf=bowls','surf=bowls');
INSERT INTO "cues" VALUES('surf=counters','surf=counters');
INSERT INTO "cues" VALUES('surf=desks','surf=desks');
INSERT INTO "cues" VALUES('surf=tables','surf=tables');
INSERT INTO "cues" VALUES('surf=worktops','surf=worktops');
INSERT INTO "cues" VALUES('track<anns','track=anncameras');
INSERT INTO "cues" VALUES('track<anns cameras','track=anncameras');
INSERT INTO "cues" VALUES('track<apples','track=apples');
INSERT INTO "cues" VALUES('track<bowls','track=bowls');
INSERT INTO "cues" VALUES('track<forks','track=forks');
INSERT INTO "cues" VALUES('track<mugs','track=mugs');
INSERT INTO "cues" VALUES('track<pens','track=pens');
INSERT INTO "cues" VALUES('track=anncameras','track=anncameras');
INSERT INTO "cues" VALUES('track=apples','track=apples');
INSERT INTO "cues" VALUES('track=bowls','track=bowls');
INSERT INTO "cues" VALUES('track=forks','track=forks');
INSERT INTO "cues" VALUES('track=mugs','track=mugs');
INSERT INTO "cues" VALUES('track=pens','track=pens');
INSERT INTO "cues" VALUES('track>anncameras','track=anncameras');
INSERT INTO "cues" VALUES('track>cameras','track=anncameras');
INSERT INTO "cues" VALUES('word<buttons','word=buttons');
INSERT INTO "cues" VALUES('word=buttons','word=buttons');
CREATE TABLE depths (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    png BLOB NOT NULL
);
CREATE TABLE detections (
    id INTEGER PRIMARY KEY,
    snapshot INTEGER NOT NULL REFERENCES indexed ON DELETE CASCADE,
    box_left REAL NOT NULL, box_top REAL NOT NULL, box_right REAL NOT NULL, box_bottom REAL NOT NULL,
    objectness REAL NOT NULL,
    pixels REAL NOT NULL,
    distance REAL NOT NULL,
    x REAL, y REAL, z REAL,
    extent_x REAL, extent_y REAL, extent_z REAL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL,
    is_zoomed INTEGER NOT NULL,
    traits BLOB,
    vector BLOB NOT NULL
);
INSERT INTO "detections" VALUES(2097152,2,2.53180780514239756051e-01,4.97562016572421328408e-01,3.43866444514523750264e-01,6.18476235239466709536e-01,-1.0,5.80388249601817847195e+01,1.20415945787922962217e+00,0.0,2.99999999999999933386e-01,0.75,NULL,NULL,NULL,'kitchen','table',1,NULL,X'00000000000000000000000000000000000000000000000000000000000000000000000000000000000012000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000080000000000007F0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO "detections" VALUES(7340032,7,4.50209085817439180754e-01,3.65540529423125704067e-01,5.49790914182560763734e-01,4.98316300576621185047e-01,-1.0,6.37323701536778344225e+01,1.0965856099730653117e+00,-1.11022302462515654042e-16,6.0,0.9,NULL,NULL,NULL,'kitchen','worktop',1,NULL,X'00000000000000000000000000000000000000000000000000000000000000000000000000000000000012000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000080000000000007F0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO "detections" VALUES(22020096,21,1.8707836871714411675e-01,4.998156358395015042e-01,2.75651264654540484322e-01,6.17912830422696623955e-01,-1.0,5.66866533999336752458e+01,1.23288280059379529163e+00,20.0,3.99999999999999966693e-01,0.75,NULL,NULL,NULL,'office','desk',1,NULL,X'000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000012000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000800000000007F000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO "detections" VALUES(22020097,21,6.56133555485476249735e-01,4.97562016572421328408e-01,7.46819219485760243948e-01,6.18476235239466709536e-01,-1.0,5.80388249601817847195e+01,1.20415945787922962217e+00,20.0,-2.99999999999999933386e-01,0.75,NULL,NULL,NULL,'office','desk',1,NULL,X'0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000012000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000008000000000000007F00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO "detections" VALUES(22020098,21,3.86193276060125378901e-01,4.94777811535209333104e-01,4.79489132282795715855e-01,6.19172286498769763873e-01,-1.0,5.97093479825090156509e+01,1.17046999107196247891e+00,20.0,1.00000000000000033306e-01,0.75,NULL,NULL,NULL,'office','desk',1,NULL,X'00000000000000000000000000000000000000000000000000000000000000000000000000000000000012000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000080000000000007F0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
CREATE TABLE directives (
    stamp REAL NOT NULL, entry INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL, robot TEXT NOT NULL
);
INSERT INTO "directives" VALUES(1343.00001,20,'Task','{"id":"task-20-1","verb":"place","object":"fork","target":"table","room":"","total":1}','');
INSERT INTO "directives" VALUES(1343.00001,20,'Rule','{"id":"rule-20-2","object":"fork","room":"kitchen","surface":"table","origin":""}','');
INSERT INTO "directives" VALUES(1143.0,17,'Task','{"id":"task-17-1","verb":"press","object":"button","target":"","room":"","total":3}','');
CREATE TABLE distinct_views (id INTEGER PRIMARY KEY AUTOINCREMENT, view INTEGER NOT NULL UNIQUE);
INSERT INTO "distinct_views" VALUES(1,2097152);
INSERT INTO "distinct_views" VALUES(2,7340032);
INSERT INTO "distinct_views" VALUES(3,22020096);
INSERT INTO "distinct_views" VALUES(4,22020097);
INSERT INTO "distinct_views" VALUES(5,22020098);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    stamp REAL NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    text TEXT NOT NULL,
    objects TEXT NOT NULL,  -- one a line
    verb TEXT NOT NULL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL,
    robot TEXT NOT NULL  -- here and below, empty for this store's own
);
INSERT INTO "entries" VALUES(2,120.0,'image','action','The view at the table in the kitchen.','','','kitchen','table','');
INSERT INTO "entries" VALUES(3,120.5,'text','action','Picked up the mug from the table in the kitchen.','mug','pick','kitchen','table','');
INSERT INTO "entries" VALUES(4,121.5,'image','action','The view at the table in the kitchen.','','','kitchen','table','');
INSERT INTO "entries" VALUES(5,141.5,'image','action','The view at the worktop in the kitchen.','','','kitchen','worktop','');
INSERT INTO "entries" VALUES(6,142.0,'text','action','Put the mug on the worktop in the kitchen.','mug','place','kitchen','worktop','');
INSERT INTO "entries" VALUES(7,143.0,'image','action','The view at the worktop in the kitchen.','','','kitchen','worktop','');
INSERT INTO "entries" VALUES(8,243.0,'text','action','Picked up the mug from the worktop in the kitchen.','mug','pick','kitchen','worktop','');
INSERT INTO "entries" VALUES(9,343.0,'text','action','Put the mug on the desk in the office.','mug','place','office','desk','');
INSERT INTO "entries" VALUES(10,443.0,'text','action','Saw the bowl on the worktop in the kitchen.','bowl','see','kitchen','worktop','');
INSERT INTO "entries" VALUES(11,543.0,'text','action','Picked up the apple from the table in the kitchen.','apple','pick','kitchen','table','');
INSERT INTO "entries" VALUES(12,643.0,'text','action','Put the apple on the bowl in the kitchen.','apple','place','kitchen','bowl','');
INSERT INTO "entries" VALUES(13,743.0,'text','action','Picked up the bowl from the worktop in the kitchen.','bowl','pick','kitchen','worktop','');
INSERT INTO "entries" VALUES(14,843.0,'text','action','Put the bowl on the table in the kitchen.','bowl','place','kitchen','table','');
INSERT INTO "entries" VALUES(15,943.0,'text','action','Put the pen on the desk in the office.','pen','place','office','desk','');
INSERT INTO "entries" VALUES(16,1043.0,'text','model','Saw the vase on the worktop in the kitchen.','vase','see','kitchen','worktop','');
INSERT INTO "entries" VALUES(17,1143.0,'text','action','Press the button three times','button','instruct','','','');
INSERT INTO "entries" VALUES(18,1243.0,'text','action','Pressed the button in the office.','button','press','office','','');
INSERT INTO "entries" VALUES(19,1343.0,'text','action','Picked up the fork from the counter','fork','pick','kitchen','worktop','');
INSERT INTO "entries" VALUES(21,1363.0,'image','action','The view at the desk in the office.','','','office','desk','');
CREATE TABLE facts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    stamp REAL NOT NULL,
    key TEXT,
    body TEXT NOT NULL
, robot TEXT, origin_id INTEGER);
INSERT INTO "facts" VALUES(1,'places',0.0,NULL,'{"rooms":[{"name":"kitchen","point":[0.0,0.0]},{"name":"office","point":[20.0,0.0]}],"surfaces":[{"name":"table","room":"kitchen","position":[0.0,0.0,0.75],"size":[0.6,1.2]},{"name":"counter","room":"kitchen","position":[0.0,6.0,0.9],"size":[0.6,1.2]},{"name":"desk","room":"office","position":[20.0,0.0,0.75],"size":[0.6,1.2]}]}',NULL,NULL);
INSERT INTO "facts" VALUES(2,'snapshot',120.0,NULL,'{"stamp":120.0,"camera":"head","width":640,"height":480,"reason":"rest","pose":{"x":-1.0,"y":0.0},"camera_pose":{"position":[-1.0,0.0,1.35],"orientation":[0.5989502346003444,-0.5989502346003444,0.37584387246859896,-0.37584387246859896]},"intrinsics":{"fx":0.78,"fy":1.04,"cx":0.5,"cy":0.5}}',NULL,NULL);
INSERT INTO "facts" VALUES(3,'action',120.5,NULL,'{"stamp":120.5,"verb":"pick","object":"mug","surface":"table","room":"kitchen"}',NULL,NULL);
INSERT INTO "facts" VALUES(4,'snapshot',121.5,NULL,'{"stamp":121.5,"camera":"head","width":640,"height":480,"reason":"rest","pose":{"x":-1.0,"y":0.0},"camera_pose":{"position":[-1.0,0.0,1.35],"orientation":[0.5989502346003444,-0.5989502346003444,0.37584387246859896,-0.37584387246859896]},"intrinsics":{"fx":0.78,"fy":1.04,"cx":0.5,"cy":0.5}}',NULL,NULL);
INSERT INTO "facts" VALUES(5,'snapshot',141.5,NULL,'{"stamp":141.5,"camera":"head","width":640,"height":480,"reason":"rest","pose":{"x":-1.0,"y":6.0},"camera_pose":{"position":[-1.0,6.0,1.35],"orientation":[0.5989502346003444,-0.5989502346003444,0.37584387246859896,-0.37584387246859896]},"intrinsics":{"fx":0.78,"fy":1.04,"cx":0.5,"cy":0.5}}',NULL,NULL);
INSERT INTO "facts" VALUES(6,'action',142.0,NULL,'{"stamp":142.0,"verb":"place","object":"mug","surface":"counter","room":"kitchen"}',NULL,NULL);
INSERT INTO "facts" VALUES(7,'snapshot',143.0,NULL,'{"stamp":143.0,"camera":"head","width":640,"height":480,"reason":"rest","pose":{"x":-1.0,"y":6.0},"camera_pose":{"position":[-1.0,6.0,1.35],"orientation":[0.5989502346003444,-0.5989502346003444,0.37584387246859896,-0.37584387246859896]},"intrinsics":{"fx":0.78,"fy":1.04,"cx":0.5,"cy":0.5}}',NULL,NULL);
INSERT INTO "facts" VALUES(8,'action',243.0,NULL,'{"stamp":243.0,"verb":"pick","instance":"seen#2.0","surface":"counter"}',NULL,NULL);
INSERT INTO "facts" VALUES(9,'action',343.0,NULL,'{"stamp":343.0,"verb":"place","instance":"seen#2.0","surface":"desk"}',NULL,NULL);
INSERT INTO "facts" VALUES(10,'action',443.0,NULL,'{"stamp":443.0,"verb":"see","object":"bowl","surface":"counter"}',NULL,NULL);
INSERT INTO "facts" VALUES(11,'action',543.0,NULL,'{"stamp":543.0,"verb":"pick","object":"apple","surface":"table"}',NULL,NULL);
INSERT INTO "facts" VALUES(12,'action',643.0,NULL,'{"stamp":643.0,"verb":"place","object":"apple","surface":"bowl"}',NULL,NULL);
INSERT INTO "facts" VALUES(13,'action',743.0,NULL,'{"stamp":743.0,"verb":"pick","object":"bowl","surface":"counter"}',NULL,NULL);
INSERT INTO "facts" VALUES(14,'action',843.0,NULL,'{"stamp":843.0,"verb":"place","object":"bowl","surface":"table"}',NULL,NULL);
INSERT INTO "facts" VALUES(15,'action',943.0,NULL,'{"stamp":943.0,"verb":"place","object":"pen","instance":"a7","position":[20.0,0.4,0.75]}',NULL,NULL);
INSERT INTO "facts" VALUES(16,'action',1043.0,NULL,'{"stamp":1043.0,"verb":"see","object":"vase","surface":"counter","source":"model"}',NULL,NULL);
INSERT INTO "facts" VALUES(17,'action',1143.0,NULL,'{"stamp":1143.0,"verb":"instruct","text":"Press the button three times"}',NULL,NULL);
INSERT INTO "facts" VALUES(18,'action',1243.0,NULL,'{"stamp":1243.0,"verb":"press","object":"button"}',NULL,NULL);
INSERT INTO "facts" VALUES(19,'action',1343.0,NULL,'{"stamp":1343.0,"text":"Picked up the fork from the counter"}',NULL,NULL);
INSERT INTO "facts" VALUES(20,'declaration',1343.00001,NULL,'{"stamp":1343.00001,"tasks":[{"verb":"place","object":"fork","target":"table"}],"rules":[{"object":"fork","room":"kitchen","surface":"table"}]}',NULL,NULL);
INSERT INTO "facts" VALUES(21,'snapshot',1363.0,NULL,'{"stamp":1363.0,"camera":"head","width":640,"height":480,"reason":"rest","pose":{"x":19.0,"y":0.0},"camera_pose":{"position":[19.0,0.0,1.35],"orientation":[0.5989502346003444,-0.5989502346003444,0.37584387246859896,-0.37584387246859896]},"intrinsics":{"fx":0.78,"fy":1.04,"cx":0.5,"cy":0.5}}',NULL,NULL);
INSERT INTO "facts" VALUES(22,'naming',1363.00001,NULL,'{"stamp":1363.00001,"name":"Ann''s camera","of":"object","was":"a7"}',NULL,NULL);
INSERT INTO "facts" VALUES(23,'naming',1363.00001,NULL,'{"stamp":1363.00001,"name":"worktop","of":"surface","was":"counter"}',NULL,NULL);
CREATE TABLE glances (
    snapshot INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    cell TEXT,
    stamp REAL NOT NULL,
    x REAL, y REAL,
    vector BLOB NOT NULL,
    palette BLOB NOT NULL,
    room TEXT NOT NULL, surface TEXT NOT NULL, chance REAL NOT NULL
);
CREATE TABLE images (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    jpeg BLOB NOT NULL
);
INSERT INTO "images" VALUES(2,X'3132302E30');
INSERT INTO "images" VALUES(4,X'3132312E35');
INSERT INTO "images" VALUES(5,X'3134312E35');
INSERT INTO "images" VALUES(7,X'3134332E30');
INSERT INTO "images" VALUES(21,X'313336332E30');
CREATE TABLE indexed (snapshot INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE);
INSERT INTO "indexed" VALUES(2);
INSERT INTO "indexed" VALUES(4);
INSERT INTO "indexed" VALUES(5);
INSERT INTO "indexed" VALUES(7);
INSERT INTO "indexed" VALUES(21);
CREATE TABLE jobs (
    fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    queue TEXT NOT NULL,
    priority REAL NOT NULL,
    PRIMARY KEY (fact, queue)
) WITHOUT ROWID;
CREATE TABLE labels (
    entry INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    named_by TEXT NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, z REAL NOT NULL,
    stamp REAL NOT NULL,
    PRIMARY KEY (named_by, entry, kind)
) WITHOUT ROWID;
CREATE TABLE lookups (
    key TEXT NOT NULL,
    stamp REAL NOT NULL,
    entry INTEGER NOT NULL,
    since REAL NOT NULL,
    PRIMARY KEY (key, stamp, entry)
) WITHOUT ROWID;
INSERT INTO "lookups" VALUES('instance a7',943.0,15,0.0);
INSERT INTO "lookups" VALUES('instance a7',1363.00001,22,0.0);
INSERT INTO "lookups" VALUES('instance bowl',643.0,12,0.0);
INSERT INTO "lookups" VALUES('kind apples',543.0,11,0.0);
INSERT INTO "lookups" VALUES('kind forks',1343.0,19,0.0);
INSERT INTO "lookups" VALUES('kind pens',943.0,15,0.0);
INSERT INTO "lookups" VALUES('name_key ',243.0,8,0.0);
INSERT INTO "lookups" VALUES('name_key ',343.0,9,0.0);
INSERT INTO "lookups" VALUES('name_key ?vases',1043.0,16,0.0);
INSERT INTO "lookups" VALUES('name_key apples',543.0,11,0.0);
INSERT INTO "lookups" VALUES('name_key apples',643.0,12,543.0);
INSERT INTO "lookups" VALUES('name_key bowls',443.0,10,0.0);
INSERT INTO "lookups" VALUES('name_key bowls',643.0,12,0.0);
INSERT INTO "lookups" VALUES('name_key bowls',743.0,13,443.0);
INSERT INTO "lookups" VALUES('name_key bowls',843.0,14,743.0);
INSERT INTO "lookups" VALUES('name_key forks',1343.0,19,0.0);
INSERT INTO "lookups" VALUES('name_key mugs',120.5,3,0.0);
INSERT INTO "lookups" VALUES('name_key mugs',142.0,6,120.5);
INSERT INTO "lookups" VALUES('name_key pens',943.0,15,0.0);
INSERT INTO "lookups" VALUES('name_key vases',1043.0,16,0.0);
INSERT INTO "lookups" VALUES('spot /',120.0,2,0.0);
INSERT INTO "lookups" VALUES('spot /',121.5,4,0.0);
INSERT INTO "lookups" VALUES('spot /',141.5,5,0.0);
INSERT INTO "lookups" VALUES('spot /',143.0,7,0.0);
INSERT INTO "lookups" VALUES('spot /',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('spot held',943.0,15,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/',120.0,2,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/',121.5,4,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/',141.5,5,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/',143.0,7,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/apples',543.0,11,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/bowls',743.0,13,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/counters',141.5,5,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/counters',143.0,7,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/forks',1343.0,19,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/mugs',120.5,3,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/tables',120.0,2,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/tables',120.5,3,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/tables',121.5,4,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/tables',543.0,11,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/worktops',143.0,7,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/worktops',443.0,10,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/worktops',1043.0,16,0.0);
INSERT INTO "lookups" VALUES('spot kitchens/worktops',1343.0,19,0.0);
INSERT INTO "lookups" VALUES('spot offices/',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('spot offices/desks',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('spot offices/pens',943.0,15,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 -1',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 -1',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 0',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 0',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 2',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 2',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 3',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map -1 3',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 -1',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 -1',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 -2',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 -2',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 0',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 0',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 1',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 1',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 1',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 1',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 2',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 2',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 3',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 3',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 4',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 0 4',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 -1',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 -1',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 -2',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 -2',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 0',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 0',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 1',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 1',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 1',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 1',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 2',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 2',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 3',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 3',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 4',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map 1 4',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map 10 -1',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 10 -2',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 10 0',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 10 1',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 11 -1',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 11 -2',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 11 0',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 11 1',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 9 -1',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map 9 0',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('visible_in map/kitchens//head/-1 0 0',120.0,2,0.0);
INSERT INTO "lookups" VALUES('visible_in map/kitchens//head/-1 0 0',121.5,4,0.0);
INSERT INTO "lookups" VALUES('visible_in map/kitchens//head/-1 6 0',141.5,5,0.0);
INSERT INTO "lookups" VALUES('visible_in map/kitchens//head/-1 6 0',143.0,7,0.0);
INSERT INTO "lookups" VALUES('visible_in map/offices//head/19 0 0',1363.0,21,0.0);
INSERT INTO "lookups" VALUES('watched kitchens/counters',141.5,5,0.0);
INSERT INTO "lookups" VALUES('watched kitchens/counters',143.0,7,0.0);
INSERT INTO "lookups" VALUES('watched kitchens/tables',120.0,2,0.0);
INSERT INTO "lookups" VALUES('watched kitchens/tables',121.5,4,0.0);
INSERT INTO "lookups" VALUES('watched offices/desks',1363.0,21,0.0);
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO "meta" VALUES('beliefs_made','99419956fc224b9a9d47159929d546e5');
INSERT INTO "meta" VALUES('beliefs_version',11);
INSERT INTO "meta" VALUES('eye','words objects');
INSERT INTO "meta" VALUES('last_of_format_1',0);
INSERT INTO "meta" VALUES('maps_revision',3);
INSERT INTO "meta" VALUES('robot','robot-e0b18129918d7685');
INSERT INTO "meta" VALUES('survey_news',2);
INSERT INTO "meta" VALUES('surveyed','0: (0, 0, 2)');
INSERT INTO "meta" VALUES('tagging',0);
CREATE TABLE name_vectors (name TEXT PRIMARY KEY, noun TEXT NOT NULL, query BLOB, vectors BLOB NOT NULL);
CREATE TABLE names (tag TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "names" VALUES('act=instruct','instruct');
INSERT INTO "names" VALUES('act=pick','pick');
INSERT INTO "names" VALUES('act=plac','place');
INSERT INTO "names" VALUES('act=pres','press');
INSERT INTO "names" VALUES('act=s','see');
INSERT INTO "names" VALUES('guess=vases','vase');
INSERT INTO "names" VALUES('obj=apples','apple');
INSERT INTO "names" VALUES('obj=bowls','bowl');
INSERT INTO "names" VALUES('obj=buttons','button');
INSERT INTO "names" VALUES('obj=forks','fork');
INSERT INTO "names" VALUES('obj=mugs','mug');
INSERT INTO "names" VALUES('obj=pens','pen');
INSERT INTO "names" VALUES('obj=vases','vase');
INSERT INTO "names" VALUES('room=kitchens','kitchen');
INSERT INTO "names" VALUES('room=offices','office');
INSERT INTO "names" VALUES('surf=bowls','bowl');
INSERT INTO "names" VALUES('surf=counters','counter');
INSERT INTO "names" VALUES('surf=desks','desk');
INSERT INTO "names" VALUES('surf=tables','table');
INSERT INTO "names" VALUES('surf=worktops','worktop');
INSERT INTO "names" VALUES('track=anncameras','ann camera');
INSERT INTO "names" VALUES('track=apples','apple');
INSERT INTO "names" VALUES('track=bowls','bowl');
INSERT INTO "names" VALUES('track=forks','fork');
INSERT INTO "names" VALUES('track=mugs','mug');
INSERT INTO "names" VALUES('track=pens','pen');
INSERT INTO "names" VALUES('word=buttons','button');
CREATE TABLE patches (
    snapshot INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
    cell TEXT NOT NULL,
    height REAL NOT NULL,
    outline BLOB NOT NULL,
    vector BLOB
);
CREATE TABLE repeats (
    stamp REAL NOT NULL, entry INTEGER NOT NULL, verb TEXT NOT NULL, object TEXT NOT NULL, guessed INTEGER NOT NULL
);
INSERT INTO "repeats" VALUES(120.5,3,'pick','mug',0);
INSERT INTO "repeats" VALUES(1243.0,18,'pres','button',0);
INSERT INTO "repeats" VALUES(543.0,11,'pick','apple',0);
INSERT INTO "repeats" VALUES(243.0,8,'pick','worktop',0);
INSERT INTO "repeats" VALUES(743.0,13,'pick','bowl',0);
INSERT INTO "repeats" VALUES(1343.0,19,'pick','fork',0);
CREATE TABLE replies (
    fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE,
    model TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE TABLE states (
    id INTEGER PRIMARY KEY,
    stamp REAL NOT NULL,
    verb TEXT NOT NULL,
    actor TEXT NOT NULL,
    is_vague INTEGER NOT NULL,
    arrives INTEGER NOT NULL,
    status TEXT NOT NULL,
    name TEXT NOT NULL,
    instance TEXT NOT NULL,
    mover TEXT NOT NULL,
    room TEXT NOT NULL,
    surface TEXT NOT NULL,
    container TEXT NOT NULL,
    inside INTEGER,
    source TEXT NOT NULL,
    confidence REAL NOT NULL,
    entry INTEGER NOT NULL,
    told REAL NOT NULL,
    seen REAL NOT NULL,
    x REAL, y REAL, z REAL,
    radius REAL NOT NULL,
    cell TEXT NOT NULL,
    views TEXT NOT NULL,
    is_seen INTEGER NOT NULL,
    absence REAL NOT NULL,
    robot TEXT NOT NULL,
    track INTEGER NOT NULL,
    until REAL NOT NULL,
    next INTEGER NOT NULL,
    name_key TEXT NOT NULL,
    spot TEXT NOT NULL,
    visible_in TEXT NOT NULL
);
INSERT INTO "states" VALUES(2097152,120.0,'see','',0,1,'there','','','','kitchen','table','',NULL,'vision',1.0,2,120.0,120.0,0.0,0.3,0.75,0.228,'map 0 0','2097152',1,1.0,'',1,120.5,3145728,'','kitchens/tables','map 0 0');
INSERT INTO "states" VALUES(3145728,120.5,'pick','',0,1,'held','mug','','robot','kitchen','table','',NULL,'action',0.98,3,120.5,120.5,0.0,0.3,0.75,0.228,'map 0 0','2097152',1,1.0,'',1,142.0,6291456,'mugs','held','');
INSERT INTO "states" VALUES(6291456,142.0,'place','',0,1,'there','mug','','robot','kitchen','worktop','',NULL,'action',0.98,6,142.0,142.0,NULL,NULL,NULL,0.0,'','2097152',0,1.0,'',1,143.0,7340032,'mugs','kitchens/worktops','');
INSERT INTO "states" VALUES(7340032,143.0,'see','',0,0,'there','mug','','robot','kitchen','worktop','',NULL,'action',0.98,6,142.0,143.0,0.0,6.0,0.9,0.219,'map 0 3','7340032',1,1.0,'',1,243.0,8388608,'mugs','kitchens/worktops','map 0 3');
INSERT INTO "states" VALUES(8388608,243.0,'pick','',0,1,'held','mug','','robot','kitchen','worktop','',NULL,'action',0.98,8,243.0,243.0,0.0,6.0,0.9,0.219,'map 0 3','7340032',1,1.0,'',1,343.0,9437184,'mugs','held','');
INSERT INTO "states" VALUES(9437184,343.0,'place','',0,1,'there','mug','','robot','office','desk','',NULL,'action',0.98,9,343.0,343.0,NULL,NULL,NULL,0.0,'','7340032',0,1.0,'',1,1363.0,22020098,'mugs','offices/desks','');
INSERT INTO "states" VALUES(10485760,443.0,'see','',0,1,'there','bowl','','','kitchen','worktop','',NULL,'action',0.9,10,443.0,443.0,NULL,NULL,NULL,0.0,'','',0,1.0,'',2,743.0,13631488,'bowls','kitchens/worktops','');
INSERT INTO "states" VALUES(11534336,543.0,'pick','',0,1,'held','apple','','robot','kitchen','table','',NULL,'action',0.98,11,543.0,543.0,NULL,NULL,NULL,0.0,'','',0,1.0,'',3,643.0,12582912,'apples','held','');
INSERT INTO "states" VALUES(12582912,643.0,'place','',0,1,'there','apple','','robot','kitchen','worktop','bowl',10485760,'action',0.98,12,643.0,643.0,NULL,NULL,NULL,0.0,'','',0,1.0,'',3,1e999,0,'apples','in bowls','');
INSERT INTO "states" VALUES(13631488,743.0,'pick','',0,1,'held','bowl','','robot','kitchen','worktop','',NULL,'action',0.98,13,743.0,743.0,NULL,NULL,NULL,0.0,'','',0,1.0,'',2,843.0,14680064,'bowls','held','');
INSERT INTO "states" VALUES(14680064,843.0,'place','',0,1,'there','bowl','','robot','kitchen','table','',NULL,'action',0.98,14,843.0,843.0,NULL,NULL,NULL,0.0,'','',0,1.0,'',2,1e999,0,'bowls','kitchens/tables','');
INSERT INTO "states" VALUES(15728640,943.0,'place','',0,1,'there','pen','a7','robot','office','desk','',NULL,'action',0.98,15,943.0,943.0,20.0,0.4,0.75,0.1,'map 10 0','',0,1.0,'',7,1363.0,22020096,'pens','offices/desks','map 10 0');
INSERT INTO "states" VALUES(16777216,1043.0,'see','',0,1,'there','vase','','','kitchen','worktop','',NULL,'model',0.45,16,1043.0,1043.0,NULL,NULL,NULL,0.0,'','',0,1.0,'',10,1e999,0,'?vases','?kitchens/worktops','');
INSERT INTO "states" VALUES(19922944,1343.0,'pick','',0,1,'held','fork','','robot','kitchen','worktop','',NULL,'action',0.98,19,1343.0,1343.0,NULL,NULL,NULL,0.0,'','',0,1.0,'',11,1e999,0,'forks','held','');
INSERT INTO "states" VALUES(22020096,1363.0,'see','',0,0,'there','pen','a7','robot','office','desk','',NULL,'action',0.98,15,943.0,1363.0,20.0,0.4,0.75,0.1,'map 10 0','22020096',1,1.0,'',7,1363.00001,23068672,'pens','offices/desks','map 10 0');
INSERT INTO "states" VALUES(22020097,1363.0,'see','',0,1,'there','','','','office','desk','',NULL,'vision',1.0,21,1363.0,1363.0,20.0,-0.3,0.75,0.228,'map 10 -1','22020097',1,1.0,'',9,1e999,0,'','offices/desks','map 10 -1');
INSERT INTO "states" VALUES(22020098,1363.0,'see','',0,0,'there','mug','','robot','office','desk','',NULL,'action',0.98,9,343.0,1363.0,20.0,0.1,0.75,0.225,'map 10 0','22020098',1,1.0,'',1,1e999,0,'mugs','offices/desks','map 10 0');
INSERT INTO "states" VALUES(23068672,1363.00001,'name','',0,0,'there','Ann''s camera','a7','robot','office','desk','',NULL,'action',0.98,15,943.0,1363.0,20.0,0.4,0.75,0.1,'map 10 0','22020096',1,1.0,'',7,1e999,0,'anncameras','offices/desks','map 10 0');
CREATE TABLE tags (
    tag TEXT NOT NULL,
    stamp REAL NOT NULL,
    entry INTEGER NOT NULL,
    PRIMARY KEY (tag, stamp, entry)
) WITHOUT ROWID;
INSERT INTO "tags" VALUES('act=instruct',1143.0,17);
INSERT INTO "tags" VALUES('act=pick',120.5,3);
INSERT INTO "tags" VALUES('act=pick',243.0,8);
INSERT INTO "tags" VALUES('act=pick',543.0,11);
INSERT INTO "tags" VALUES('act=pick',743.0,13);
INSERT INTO "tags" VALUES('act=pick',1343.0,19);
INSERT INTO "tags" VALUES('act=plac',142.0,6);
INSERT INTO "tags" VALUES('act=plac',343.0,9);
INSERT INTO "tags" VALUES('act=plac',643.0,12);
INSERT INTO "tags" VALUES('act=plac',843.0,14);
INSERT INTO "tags" VALUES('act=plac',943.0,15);
INSERT INTO "tags" VALUES('act=pres',1243.0,18);
INSERT INTO "tags" VALUES('act=s',443.0,10);
INSERT INTO "tags" VALUES('act=s',1043.0,16);
INSERT INTO "tags" VALUES('obj=apples',543.0,11);
INSERT INTO "tags" VALUES('obj=apples',643.0,12);
INSERT INTO "tags" VALUES('obj=bowls',443.0,10);
INSERT INTO "tags" VALUES('obj=bowls',743.0,13);
INSERT INTO "tags" VALUES('obj=bowls',843.0,14);
INSERT INTO "tags" VALUES('obj=buttons',1143.0,17);
INSERT INTO "tags" VALUES('obj=buttons',1243.0,18);
INSERT INTO "tags" VALUES('obj=forks',1343.0,19);
INSERT INTO "tags" VALUES('obj=mugs',120.5,3);
INSERT INTO "tags" VALUES('obj=mugs',142.0,6);
INSERT INTO "tags" VALUES('obj=mugs',243.0,8);
INSERT INTO "tags" VALUES('obj=mugs',343.0,9);
INSERT INTO "tags" VALUES('obj=pens',943.0,15);
INSERT INTO "tags" VALUES('obj=vases',1043.0,16);
INSERT INTO "tags" VALUES('room=kitchens',120.0,2);
INSERT INTO "tags" VALUES('room=kitchens',120.5,3);
INSERT INTO "tags" VALUES('room=kitchens',121.5,4);
INSERT INTO "tags" VALUES('room=kitchens',141.5,5);
INSERT INTO "tags" VALUES('room=kitchens',142.0,6);
INSERT INTO "tags" VALUES('room=kitchens',143.0,7);
INSERT INTO "tags" VALUES('room=kitchens',243.0,8);
INSERT INTO "tags" VALUES('room=kitchens',443.0,10);
INSERT INTO "tags" VALUES('room=kitchens',543.0,11);
INSERT INTO "tags" VALUES('room=kitchens',643.0,12);
INSERT INTO "tags" VALUES('room=kitchens',743.0,13);
INSERT INTO "tags" VALUES('room=kitchens',843.0,14);
INSERT INTO "tags" VALUES('room=kitchens',1043.0,16);
INSERT INTO "tags" VALUES('room=kitchens',1343.0,19);
INSERT INTO "tags" VALUES('room=offices',343.0,9);
INSERT INTO "tags" VALUES('room=offices',943.0,15);
INSERT INTO "tags" VALUES('room=offices',1243.0,18);
INSERT INTO "tags" VALUES('room=offices',1363.0,21);
INSERT INTO "tags" VALUES('surf=bowls',643.0,12);
INSERT INTO "tags" VALUES('surf=desks',343.0,9);
INSERT INTO "tags" VALUES('surf=desks',943.0,15);
INSERT INTO "tags" VALUES('surf=desks',1363.0,21);
INSERT INTO "tags" VALUES('surf=tables',120.0,2);
INSERT INTO "tags" VALUES('surf=tables',120.5,3);
INSERT INTO "tags" VALUES('surf=tables',121.5,4);
INSERT INTO "tags" VALUES('surf=tables',543.0,11);
INSERT INTO "tags" VALUES('surf=tables',843.0,14);
INSERT INTO "tags" VALUES('surf=worktops',141.5,5);
INSERT INTO "tags" VALUES('surf=worktops',142.0,6);
INSERT INTO "tags" VALUES('surf=worktops',143.0,7);
INSERT INTO "tags" VALUES('surf=worktops',243.0,8);
INSERT INTO "tags" VALUES('surf=worktops',443.0,10);
INSERT INTO "tags" VALUES('surf=worktops',743.0,13);
INSERT INTO "tags" VALUES('surf=worktops',1043.0,16);
INSERT INTO "tags" VALUES('surf=worktops',1343.0,19);
INSERT INTO "tags" VALUES('word=buttons',1143.0,17);
CREATE TABLE ties (fact INTEGER PRIMARY KEY REFERENCES facts ON DELETE CASCADE, stamp REAL NOT NULL);
CREATE TABLE unshared (
    turn INTEGER PRIMARY KEY AUTOINCREMENT,
    fact INTEGER NOT NULL UNIQUE REFERENCES facts ON DELETE CASCADE
);
CREATE TABLE withdrawn (
    robot TEXT NOT NULL,  -- empty for this store's
    origin_id INTEGER NOT NULL,
    is_news INTEGER NOT NULL,
    PRIMARY KEY (robot, origin_id)
) WITHOUT ROWID;
CREATE INDEX facts_by_kind ON facts (kind, stamp);
CREATE UNIQUE INDEX facts_by_key ON facts (key, kind) WHERE key IS NOT NULL;
CREATE INDEX jobs_by_priority ON jobs (queue, priority DESC, fact);
CREATE UNIQUE INDEX facts_by_origin ON facts (robot, origin_id) WHERE robot IS NOT NULL;
CREATE INDEX withdrawn_news ON withdrawn (robot) WHERE is_news;
CREATE INDEX ties_by_stamp ON ties (stamp);
CREATE INDEX detections_by_snapshot ON detections (snapshot);
CREATE INDEX glances_by_cell ON glances (cell, stamp);
CREATE INDEX patches_by_snapshot ON patches (snapshot);
CREATE INDEX patches_by_cell ON patches (cell, snapshot);
CREATE TRIGGER share_indexed AFTER INSERT ON indexed BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.snapshot;
END;
CREATE TRIGGER share_glances AFTER INSERT ON glances BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.snapshot;
END;
CREATE TRIGGER share_patches AFTER INSERT ON patches BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.snapshot;
END;
CREATE TRIGGER share_corrections AFTER INSERT ON corrections BEGIN
    INSERT OR REPLACE INTO unshared (fact) SELECT id FROM facts, meta
    WHERE meta.key = 'fleet' AND robot IS NULL AND id = new.fact;
END;
CREATE INDEX entries_by_stamp ON entries (kind, stamp);
CREATE INDEX entries_by_model ON entries (stamp, verb) WHERE source = 'model';
CREATE INDEX arrivals_by_stamp ON arrivals (robot, stamp, entry);
CREATE INDEX states_by_track ON states (track, stamp);
CREATE INDEX arriving ON states (track, stamp) WHERE arrives;
CREATE INDEX states_by_name_key ON states (name_key, until, stamp, spot) WHERE name_key != '';
CREATE INDEX states_by_instance ON states (instance, until, stamp) WHERE instance != '';
CREATE INDEX states_by_spot ON states (spot, until, stamp) WHERE spot != '';
CREATE INDEX states_by_visible_in ON states (visible_in, until, stamp) WHERE visible_in != '';
CREATE INDEX present ON states (name != '', stamp) WHERE next = 0 AND status IN ('there', 'held');
CREATE INDEX contents ON states (inside) WHERE next = 0 AND inside;
CREATE INDEX placings ON states (source = 'model', stamp) WHERE verb = 'place';
CREATE INDEX lookups_by_entry ON lookups (entry);
CREATE INDEX directives_by_stamp ON directives (stamp);
CREATE INDEX directives_by_kind ON directives (kind, stamp);
CREATE INDEX repeats_by_stamp ON repeats (stamp);
CREATE INDEX repeats_by_verb ON repeats (verb, guessed, stamp);
CREATE INDEX repeats_by_object ON repeats (verb, guessed, object, stamp);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('unshared',0);
INSERT INTO "sqlite_sequence" VALUES('facts',23);
INSERT INTO "sqlite_sequence" VALUES('distinct_views',6);
COMMIT;

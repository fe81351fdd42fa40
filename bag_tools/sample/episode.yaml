camera: {fx: 500.0, fy: 500.0, cx: 319.5, cy: 239.5, height: 1.35, pitch: 0.47}
rooms: [bathroom, kitchen, living room]
surfaces: [cabinet, coffee table, countertop, desk, dining table, dresser, side table]

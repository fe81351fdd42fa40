map: house_0
rooms:
- name: bathroom
  polygon:
  - [5.4, 0.0]
  - [5.4, 4.9]
  - [0.0, 4.9]
  - [0.0, 0.0]
- name: kitchen
  polygon:
  - [10.5, 4.9]
  - [10.5, 10.2]
  - [5.4, 10.2]
  - [5.4, 4.9]
- name: living room
  polygon:
  - [10.5, 0.0]
  - [10.5, 4.9]
  - [5.4, 4.9]
  - [5.4, 0.0]
surfaces:
- name: countertop
  room: bathroom
  position: [4.17, 0.42, 0.86]
  size: [1.3, 0.68]
- name: dresser
  room: bathroom
  position: [0.38, 3.48, 0.81]
  size: [0.6, 1.3]
- name: side table
  room: bathroom
  position: [0.38, 1.24, 0.58]
  size: [0.6, 0.95]
- name: cabinet
  room: kitchen
  position: [5.78, 6.96, 0.8]
  size: [0.6, 1.0]
- name: countertop
  room: kitchen
  position: [10.08, 6.94, 0.86]
  size: [0.68, 1.3]
- name: dining table
  room: kitchen
  position: [8.72, 9.74, 0.74]
  size: [1.35, 0.75]
- name: side table
  room: kitchen
  position: [5.78, 8.28, 0.58]
  size: [0.6, 0.95]
- name: cabinet
  room: living room
  position: [5.78, 3.61, 0.8]
  size: [0.6, 1.0]
- name: coffee table
  room: living room
  position: [9.11, 4.5, 0.48]
  size: [1.25, 0.64]
- name: desk
  room: living room
  position: [6.89, 0.41, 0.74]
  size: [1.3, 0.66]
- name: side table
  room: living room
  position: [10.12, 1.81, 0.58]
  size: [0.6, 0.95]

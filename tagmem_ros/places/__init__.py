"""Floors, rooms and surfaces.

`maps` holds each floor's places, and `semantic_map` puts a fact at one of them. The `surveyor` runs the
`survey`, which finds and names the places that the file lacks, and the `placer` then updates older facts.
"""

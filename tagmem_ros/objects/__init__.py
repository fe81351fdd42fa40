"""Objects: observations are associated with tracks, and a track tells where its object probably is."""

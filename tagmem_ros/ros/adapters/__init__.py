"""Optional nodes that turn what a stock robot publishes into actions."""

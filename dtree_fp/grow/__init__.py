"""The engine, and the protocols that it asks of strategies. Knows no particular strategy."""

"""What the engine asks of each kind of strategy, and what it shows them."""

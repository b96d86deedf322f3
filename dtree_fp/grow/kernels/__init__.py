"""The loops over rows. They rank, sum and move data, and hold no criterion."""

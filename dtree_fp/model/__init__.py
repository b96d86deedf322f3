"""Trees and rules as values, and what can be asked of them. Knows no learner."""

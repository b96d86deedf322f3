"""Tables: reading them, and what their columns mean."""

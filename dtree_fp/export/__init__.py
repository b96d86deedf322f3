"""Models as text, code, SQL, JSON, frame expressions and pictures."""

"""What solutions and checks return, and how it prints, converts and saves."""

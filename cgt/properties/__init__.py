"""Checks that prove a property of a game or a rule, or refute it with a witness."""

"""Values: each player's mean contribution, and its relatives."""

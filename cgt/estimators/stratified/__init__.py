"""What the OPS paper's stratified methods share."""

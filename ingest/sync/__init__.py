"""What passes between a home and a server in `lodemap sync`. Both ends run the same code."""

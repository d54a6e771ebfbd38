"""Operations on signals, and the gate before a write."""

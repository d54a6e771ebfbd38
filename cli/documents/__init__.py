"""What the operations on documents share: their passages, vectors and part in `context`."""

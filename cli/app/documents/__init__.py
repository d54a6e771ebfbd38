"""Operations on saved documents: adding, recalling, and the embedding model."""
